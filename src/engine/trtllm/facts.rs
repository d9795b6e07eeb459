//! What is plainly true of TensorRT-LLM.

use super::Trtllm;
use super::options::{FILE_FLAGS, SPELLING, inline_config_file};
use crate::catalog::{Gpu, Vendor};
use crate::engine::demands::Demands;
use crate::engine::facts::{Drafting, ExpertSetting, Facts, InInferenceX, Interface, Options};
use crate::engine::refusals::Leeway;
use crate::engine::sizing::Sizing;
use crate::engine::submission::Submitting;
use crate::engine::version::History;
use crate::engine::{Engine, Named, Offload, Version};

impl Engine {
    pub const TRTLLM: Self = Self(&FACTS);
}

static FACTS: Facts = Facts {
    name: "trtllm",
    title: "TensorRT-LLM",
    rules: &Trtllm,
    history: History { dated: &[], until: 0, newest: Version(1, 4, 0) },
    image,
    vendors: &[Vendor::Nvidia],
    leeway: Leeway::LENIENT,
    interface: Interface {
        entry_points: &[&["trtllm-serve"], &["trtllm-serve", "serve"]],
        program: &["trtllm-serve"],
        spelling: &SPELLING,
        options: Options::Nested { file_flag: "extra_llm_api_options", inline: inline_config_file },
        model_flags: &["model", "model-path", "served-model-name"],
        file_flags: &FILE_FLAGS,
        file_variables: &[],
        size_flags: &["tensor-parallel-size", "moe-expert-parallel-size"],
        sizing: &[(Sizing::PoolTokens, "kv_cache_config.max_tokens")],
        images: &[],
        node_flags: &[],
        role_flag: None,
    },
    drafting: Drafting {
        // It counts accepted drafts only.
        uncounted_tokens: 1.0,
        states_sampler: false,
        schedule_setting: |_, _| None,
        truncates: |_| false,
    },
    disaggregates: true,
    offloads: &[Offload::Own("cpu")],
    inferencex: InInferenceX {
        framework: "trt",
        other_labels: &["tensorrt"],
        states_width: true,
        experts: ExpertSetting::Width,
        pins_every_role: false,
        is_implied: false,
        frontend: "trtllm_serve",
        gets_connector: false,
        submitting: Submitting {
            router: "trtllm_serve",
            own_pool_label: Some("native"),
            golden_only: None,
            single_node_dp: Some(&[]),
            needs_setup_script: false,
        },
        demands: Demands {
            unread: &[],
            stated: &["tensor_parallel_size", "moe_expert_parallel_size"],
            reserved: &[],
            is_confined: false,
            chain: None,
        },
    },
    log: None,
    run: super::log::RUN,
};

/// 1.3 and 1.4 exist only as candidates, so each stands for one that InferenceX has run.
fn image(named: Named, _: &Gpu) -> String {
    let usual = match named.version {
        Version(1, 3, 0) => Some(24),
        Version(1, 4, 0) => Some(1),
        _ => None,
    };
    let suffix = named.candidate.or(usual).map(|number| format!("rc{number}")).unwrap_or_default();
    let Version(major, minor, patch) = named.version;
    format!("nvcr.io/nvidia/tensorrt-llm/release:{major}.{minor}.{patch}{suffix}")
}
