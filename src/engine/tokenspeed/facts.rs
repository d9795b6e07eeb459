//! What is plainly true of TokenSpeed.

use super::{SPELLING, TokenSpeed};
use crate::catalog::DraftMethod;
use crate::catalog::Vendor;
use crate::engine::demands::{Chain, Demands};
use crate::engine::facts::{Drafting, ExpertSetting, Facts, InInferenceX, Interface, Options};
use crate::engine::refusals::Leeway;
use crate::engine::run_format::RunFormat;
use crate::engine::sizing::Sizing;
use crate::engine::submission::Submitting;
use crate::engine::version::History;
use crate::engine::{Engine, Offload, Version};

impl Engine {
    pub const TOKENSPEED: Self = Self(&FACTS);
}

static FACTS: Facts = Facts {
    name: "tokenspeed",
    title: "TokenSpeed",
    rules: &TokenSpeed,
    history: History { dated: &[], until: 0, newest: Version(0, 1, 1) },
    // The image holds its dependencies alone. A recipe's setup script installs the engine.
    image: |_, _| "ghcr.io/lightseekorg/tokenspeed-runner:cu130-torch-2.14.0-flashinfer-0.7.4".into(),
    vendors: &[Vendor::Nvidia, Vendor::Amd],
    leeway: Leeway::LENIENT,
    interface: Interface {
        entry_points: &[&["tokenspeed", "serve"], &["ts", "serve"]],
        program: &["tokenspeed", "serve"],
        spelling: &SPELLING,
        options: Options::Flags,
        model_flags: &["model", "model-path", "served-model-name"],
        file_flags: &[],
        file_variables: &[],
        size_flags: &["attn-tp-size", "data-parallel-size", "ep-size", "world-size"],
        sizing: &[(Sizing::PoolTokens, "max-total-tokens"), (Sizing::Dcp, "decode-context-parallel-size")],
        images: &[],
        node_flags: &["nnodes"],
        role_flag: Some("disaggregation-mode"),
    },
    drafting: Drafting {
        uncounted_tokens: 0.0,
        states_sampler: false,
        schedule_setting: |_, _| None,
        truncates: |_| false,
    },
    disaggregates: false,
    offloads: &[Offload::Own("kvstore")],
    inferencex: InInferenceX {
        framework: "tokenspeed",
        other_labels: &[],
        states_width: true,
        experts: ExpertSetting::Width,
        pins_every_role: false,
        is_implied: false,
        frontend: "smg",
        gets_connector: false,
        submitting: Submitting {
            router: "smg",
            own_pool_label: None,
            golden_only: Some(DraftMethod::Mtp),
            single_node_dp: None,
            needs_setup_script: true,
        },
        demands: Demands {
            unread: &[],
            stated: &[],
            reserved: &[],
            is_confined: false,
            chain: Some(Chain {
                models: &[],
                steps: "speculative-num-steps",
                tokens: "speculative-num-draft-tokens",
                fixed: &[("speculative-algorithm", "MTP"), ("speculative-eagle-topk", "1")],
            }),
        },
    },
    log: None,
    run: RunFormat::UNREAD,
};
