//! What a new InferenceX entry must say of its engine.

use super::{Engine, Launch, Named, Outline};
use crate::catalog::{DraftMethod, Gpu, Vendor};

impl Launch {
    /// Whether the single-node launcher can match this launch with a row. It knows no stages, and only one
    /// spelling of each engine's DP attention. Source: InferenceX, `infx/srt_slurm/single_node.py`.
    pub fn suits_single_node_row(&self, outline: &Outline) -> bool {
        let value = |name: &str| self.flags.iter().find(|flag| flag.name == name).map(|flag| flag.text());
        let states_dp = if self.engine == Engine::SGLANG {
            value("enable-dp-attention").is_some()
                && value("data-parallel-size") == Some(outline.tp.to_string())
        } else {
            self.engine != Engine::TOKENSPEED
        };
        outline.pp == 1 && outline.pcp == 1 && (!outline.dp_attention || states_dp)
    }
}

impl Engine {
    /// The maker's image of a version, or else of the newest, where its tag is known to exist.
    pub fn known_image(self, wanted: Option<Named>, gpu: &Gpu) -> Option<String> {
        let history = &self.0.history;
        let versions = history.dated.iter().map(|(_, version)| *version).chain([history.newest]);
        let named =
            versions.rev().map(Named::from).filter(|named| wanted.is_none_or(|wanted| wanted == *named));
        let is_for_cuda = |image: &String| image.contains(":cu");
        let mut images = named.map(|named| (self.0.image)(named, gpu));
        images.find(|image| {
            !(image.contains('<')
                || image.ends_with(":latest")
                || (gpu.vendor == Vendor::Amd && is_for_cuda(image)))
        })
    }

    /// Whether the launcher can force a golden acceptance on this draft. Source: `synthetic_acceptance.py`.
    pub fn takes_golden(self, method: DraftMethod) -> bool {
        self != Self::TOKENSPEED || method == DraftMethod::Mtp
    }

    /// A host tier's name in `kv-offload-backend`.
    pub fn offload_label(self, name: &'static str) -> &'static str {
        match name {
            "cpu" if self == Self::VLLM => "vllm-simple",
            "cpu" => "native",
            other => other,
        }
    }

    /// srt-slurm's `frontend` for separate pools without Dynamo.
    pub fn router(self) -> &'static str {
        let routers = [(Self::VLLM, "vllm-router"), (Self::SGLANG, "sglang-router")];
        routers.into_iter().find(|(engine, _)| *engine == self).map_or(self.frontend(), |(_, router)| router)
    }

    pub fn served_name_flag(self) -> Option<&'static str> {
        self.0.interface.model_flags.iter().copied().find(|flag| *flag == "served-model-name")
    }
}
