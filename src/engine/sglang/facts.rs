//! What is plainly true of SGLang.

use super::{SPELLING, Sglang, image, log, v};
use crate::catalog::Vendor;
use crate::engine::demands::{Chain, Demands};
use crate::engine::facts::{Drafting, ExpertSetting, Facts, InInferenceX, Interface, Options};
use crate::engine::refusals::{ExpertSplit, Leeway};
use crate::engine::sizing::Sizing;
use crate::engine::submission::Submitting;
use crate::engine::version::History;
use crate::engine::{Engine, Offload, Version};

impl Engine {
    pub const SGLANG: Self = Self(&FACTS);
}

static FACTS: Facts = Facts {
    name: "sglang",
    title: "SGLang",
    rules: &Sglang,
    history: History { dated: DATED, until: 20261115, newest: Version(1, 0, 1) },
    image: image::of,
    vendors: &[Vendor::Nvidia, Vendor::Amd],
    // Source: `configs/model_config.py`, `layers/moe/fused_moe_triton/layer.py`.
    leeway: Leeway {
        longer_context: &["SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", "json-model-override-args"],
        fewer_head_ranks: &[
            "attn-cp-size",
            "enable-prefill-cp",
            "enable-dsa-prefill-context-parallel",
            "enable-nsa-prefill-context-parallel",
        ],
        experts: ExpertSplit::Even,
        redundant_experts: Some("ep-num-redundant-experts"),
    },
    interface: Interface {
        entry_points: &[&["sglang", "serve"], &["sglang.launch_server"], &["dynamo.sglang"]],
        program: &["python3", "-m", "sglang.launch_server", "--model-path"],
        spelling: &SPELLING,
        options: Options::Flags,
        model_flags: &["model", "model-path", "served-model-name"],
        file_flags: &["config"],
        file_variables: &["SGLANG_HICACHE_MOONCAKE_CONFIG_PATH"],
        size_flags: &["tp-size", "dp-size", "attn-dp-size", "ep-size"],
        sizing: &[(Sizing::PoolTokens, "max-total-tokens"), (Sizing::Dcp, "dcp-size")],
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
    disaggregates: true,
    offloads: &[Offload::Own("hicache")],
    inferencex: InInferenceX {
        framework: "sglang",
        other_labels: &[],
        states_width: true,
        experts: ExpertSetting::Width,
        pins_every_role: true,
        is_implied: true,
        frontend: "sglang",
        gets_connector: false,
        submitting: Submitting {
            router: "sglang-router",
            own_pool_label: None,
            golden_only: None,
            single_node_dp: Some(&["enable-dp-attention", "data-parallel-size"]),
            needs_setup_script: false,
        },
        demands: Demands {
            unread: &[
                ("tp", "tensor-parallel-size"),
                ("tp-size", "tensor-parallel-size"),
                ("dp", "data-parallel-size"),
                ("dp-size", "data-parallel-size"),
                ("attn-dp-size", "data-parallel-size"),
                ("ep", "expert-parallel-size"),
            ],
            stated: &["tensor-parallel-size"],
            reserved: &[],
            is_confined: false,
            chain: Some(Chain {
                models: &["qwen3.5"],
                steps: "speculative-num-steps",
                tokens: "speculative-num-draft-tokens",
                fixed: &[],
            }),
        },
    },
    log: Some(log::FORMAT),
    run: log::RUN,
};

const DATED: &[(u32, Version)] = &[
    (20251109, v(5)),
    (20251204, v(6)),
    (20260122, v(7)),
    (20260127, v(8)),
    (20260225, v(9)),
    (20260413, v(10)),
    (20260511, v(11)),
    (20260517, v(12)),
    (20260611, v(13)),
    (20260704, v(14)),
    (20260718, v(15)),
    (20260726, v(16)),
    (20260811, v(17)),
    // No day is known for 0.5.18 or 0.5.21.
    (20260913, v(19)),
    (20260927, v(20)),
    (20261020, v(22)),
    (20261031, v(23)),
];
