//! What is plainly true of ATOM.

use super::{AUGUST, Atom, SPELLING, v};
use crate::catalog::{Gpu, Vendor};
use crate::engine::demands::Demands;
use crate::engine::facts::{Drafting, ExpertSetting, Facts, InInferenceX, Interface, Options};
use crate::engine::refusals::Leeway;
use crate::engine::run_format::RunFormat;
use crate::engine::sizing::Sizing;
use crate::engine::submission::Submitting;
use crate::engine::version::History;
use crate::engine::{Engine, Named, Version};

impl Engine {
    pub const ATOM: Self = Self(&FACTS);
}

static FACTS: Facts = Facts {
    name: "atom",
    title: "ATOM",
    rules: &Atom,
    history: History { dated: TAGGED, until: 20260822, newest: AUGUST },
    image,
    vendors: &[Vendor::Amd],
    leeway: Leeway::LENIENT,
    interface: Interface {
        entry_points: &[&["atom.entrypoints.openai_server"]],
        program: &["python3", "-m", "atom.entrypoints.openai_server", "--model"],
        spelling: &SPELLING,
        options: Options::Flags,
        model_flags: &["model", "served-model-name"],
        file_flags: &[],
        file_variables: &[],
        size_flags: &["tensor-parallel-size", "data-parallel-size"],
        sizing: &[(Sizing::Dcp, "decode-context-parallel-size")],
        images: &[],
        node_flags: &[],
        role_flag: None,
    },
    drafting: Drafting {
        uncounted_tokens: 0.0,
        states_sampler: false,
        schedule_setting: |_, _| None,
        truncates: |_| false,
    },
    disaggregates: false,
    offloads: &[],
    inferencex: InInferenceX {
        framework: "atom",
        other_labels: &[],
        states_width: false,
        experts: ExpertSetting::Switch,
        pins_every_role: false,
        is_implied: false,
        frontend: "atomesh",
        gets_connector: false,
        submitting: Submitting {
            router: "atomesh",
            own_pool_label: None,
            golden_only: None,
            single_node_dp: Some(&[]),
            needs_setup_script: false,
        },
        demands: Demands {
            unread: &[],
            stated: &[],
            reserved: &["tp", "tensor-parallel-size", "model", "host", "server-port", "kv-transfer-config"],
            is_confined: true,
            chain: None,
        },
    },
    log: None,
    run: RunFormat::UNREAD,
};

/// The days of its git tags. 0.1.6 has only a candidate.
const TAGGED: &[(u32, Version)] =
    &[(20260329, v(2)), (20260530, v(3)), (20260603, v(4)), (20260622, v(5)), (20260702, AUGUST)];

/// The nearest image that InferenceX has run. Its tags cannot be told from the version alone.
fn image(named: Named, _: &Gpu) -> String {
    let release =
        |rocm, atom| format!("rocm/atom:rocm{rocm}_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom{atom}");
    match named.version {
        version if version <= v(2) => release("7.2.2", "0.1.2.post"),
        version if version == v(3) => release("7.2.4", "0.1.3"),
        version if version == v(4) => release("7.2.4", "0.1.4_202607091539"),
        version if version == v(5) => "rocm/atom-dev:nightly_202607011530".into(),
        AUGUST => "rocm/atom-dev:nightly_202608201032".into(),
        _ => "rocm/atom-dev:latest".into(),
    }
}
