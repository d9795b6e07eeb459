//! What a new InferenceX entry must say of its engine.

use super::{Engine, Launch, Named, Offload, Outline};
use crate::catalog::{DraftMethod, Gpu, Vendor};

pub(super) struct Submitting {
    /// srt-slurm's `frontend` for separate pools without Dynamo.
    pub router: &'static str,
    /// What `kv-offload-backend` calls its own host tier, where that is not the tier's name.
    pub own_pool_label: Option<&'static str>,
    /// The one kind of draft whose acceptance the launcher can force, if it cannot force all.
    pub golden_only: Option<DraftMethod>,
    /// The flags by which the single-node launcher knows DP attention: switches, or the worker's GPU count.
    /// `None` if it never does.
    pub single_node_dp: Option<&'static [&'static str]>,
    /// Whether its image holds only its dependencies.
    pub needs_setup_script: bool,
}

impl Launch {
    /// Whether the single-node launcher can match this launch with a row. It knows no stages, and only one
    /// spelling of each engine's DP attention. Source: InferenceX, `infx/srt_slurm/single_node.py`.
    pub fn suits_single_node_row(&self, outline: &Outline) -> bool {
        let states = |name: &&str| {
            self.spelled(name).is_some_and(|flag| {
                flag.values.is_empty() || ["true".into(), outline.tp.to_string()].contains(&flag.text())
            })
        };
        let states_dp = self.engine.submitting().single_node_dp.is_some_and(|flags| flags.iter().all(states));
        outline.pp == 1 && outline.pcp == 1 && (!outline.dp_attention || states_dp)
    }
}

impl Engine {
    fn submitting(self) -> &'static Submitting {
        &self.0.inferencex.submitting
    }

    pub fn needs_setup_script(self) -> bool {
        self.submitting().needs_setup_script
    }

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
        self.submitting().golden_only.is_none_or(|only| only == method)
    }

    /// A host tier's name in `kv-offload-backend`.
    pub fn offload_label(self, name: &'static str) -> &'static str {
        if name == Offload::Mooncake.name() { name } else { self.submitting().own_pool_label.unwrap_or(name) }
    }

    pub fn router(self) -> &'static str {
        self.submitting().router
    }

    pub fn served_name_flag(self) -> Option<&'static str> {
        self.0.interface.model_flags.iter().copied().find(|flag| *flag == "served-model-name")
    }
}
