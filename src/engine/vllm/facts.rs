//! What is plainly true of vLLM.

use super::{SPELLING, Vllm, log, v};
use crate::catalog::{Gpu, Vendor};
use crate::deployment::Layout;
use crate::engine::demands::Demands;
use crate::engine::facts::{Drafting, ExpertSetting, Facts, InInferenceX, Interface, Options};
use crate::engine::refusals::{ExpertSplit, Leeway};
use crate::engine::sizing::Sizing;
use crate::engine::submission::Submitting;
use crate::engine::version::History;
use crate::engine::{Engine, Flag, Named, Offload, Version};

impl Engine {
    pub const VLLM: Self = Self(&FACTS);
}

pub(super) static FACTS: Facts = Facts {
    name: "vllm",
    title: "vLLM",
    rules: &Vllm,
    history: History { dated: DATED, until: 20261115, newest: v(35) },
    image,
    vendors: &[Vendor::Nvidia, Vendor::Amd],
    // Source: `config/model.py`, `model_executor/layers/fused_moe/layer.py`.
    leeway: Leeway {
        longer_context: &["VLLM_ALLOW_LONG_MAX_MODEL_LEN", "hf-overrides", "hf-config-path", "rope-scaling"],
        fewer_head_ranks: &[],
        experts: ExpertSplit::EvenWith("enable-eplb"),
        redundant_experts: Some("eplb-config.num_redundant_experts"),
    },
    interface: Interface {
        entry_points: &[&["vllm", "serve"], &["vllm.entrypoints.openai.api_server"], &["dynamo.vllm"]],
        program: &["vllm", "serve"],
        spelling: &SPELLING,
        options: Options::Flags,
        model_flags: &["model", "served-model-name"],
        file_flags: &["config"],
        file_variables: &[],
        size_flags: &["tensor-parallel-size", "data-parallel-size"],
        sizing: &[
            (Sizing::PoolBytes, "kv-cache-memory-bytes"),
            (Sizing::GpuSegment, "segment_size"),
            (Sizing::Dcp, "decode-context-parallel-size"),
            (Sizing::Peers, "engram-config.peer_group_size"),
            (Sizing::NodeList, "numa-bind-nodes"),
        ],
        images: &["vllm-openai", "rhaiis/vllm-", "llm-d-cuda", "llm-d-rocm"],
        node_flags: &[
            "nnodes",
            "data-parallel-size-local",
            "data-parallel-rank",
            "data-parallel-address",
            "data-parallel-backend=ray",
            "distributed-executor-backend=ray",
            "distributed-executor-backend=external_launcher",
        ],
        role_flag: None,
    },
    drafting: Drafting { uncounted_tokens: 0.0, states_sampler: true, schedule_setting, truncates },
    disaggregates: true,
    offloads: &[Offload::Mooncake, Offload::Own("cpu")],
    inferencex: InInferenceX {
        framework: "vllm",
        other_labels: &[],
        states_width: true,
        experts: ExpertSetting::Switch,
        pins_every_role: false,
        is_implied: false,
        frontend: "vllm",
        gets_connector: true,
        submitting: Submitting {
            router: "vllm-router",
            own_pool_label: Some("vllm-simple"),
            golden_only: None,
            single_node_dp: Some(&[]),
            needs_setup_script: false,
        },
        demands: Demands {
            unread: &[
                ("tp", "tensor-parallel-size"),
                ("dp", "data-parallel-size"),
                ("dcp", "decode-context-parallel-size"),
            ],
            stated: &[],
            reserved: &[],
            is_confined: false,
            chain: None,
        },
    },
    log: Some(log::FORMAT),
    run: log::RUN,
};

const DATED: &[(u32, Version)] = &[
    (20251103, v(11)),
    (20251210, v(12)),
    (20251230, v(13)),
    (20260121, v(14)),
    (20260218, v(15)),
    (20260220, v(16)),
    (20260310, v(17)),
    (20260325, v(18)),
    (20260402, v(19)),
    (20260427, v(20)),
    (20260516, v(21)),
    (20260529, v(22)),
    (20260617, v(23)),
    (20260703, v(24)),
    (20260710, v(25)),
    (20260731, v(26)),
    (20260811, v(27)),
    // From here, the first day on which each is known to have been out.
    (20260827, v(28)),
    (20260913, v(29)),
    (20260930, v(30)),
    (20261005, v(31)),
    (20261018, v(32)),
    (20261102, v(33)),
];

fn image(named: Named, gpu: &Gpu) -> String {
    let (Version(major, minor, patch), vendor) = (named.version, gpu.vendor);
    format!("vllm/vllm-openai{}:v{major}.{minor}.{patch}", if vendor == Vendor::Amd { "-rocm" } else { "" })
}

/// It is ignored under DP.
fn schedule_setting(version: Version, layout: Layout) -> Option<&'static str> {
    (version >= v(24) && layout.dp == 1).then_some("num_speculative_tokens_per_batch_size")
}

/// Kimi's parsers are known to.
fn truncates(flag: &Flag) -> bool {
    let name = flag.name.replace('_', "-");
    let is_parser = matches!(name.trim_start_matches("dyn-"), "tool-call-parser" | "reasoning-parser");
    is_parser && flag.text().starts_with("kimi")
}
