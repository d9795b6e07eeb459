//! A new sweep as an addition to a checkout, and what it leaves to its author.

use super::{Addition, Dialect, Entry, Names, Sweep, entries};
use crate::engine::MOONCAKE_CONFIG;
use crate::error::Result;
use crate::wording::counted;

impl Sweep {
    /// Adds the entries, their recipes and a changelog entry. Gives what the author must still choose.
    pub fn add_to(&self, checkout: &mut Addition) -> Result<Vec<String>> {
        let master = checkout.master_of(self.vendor);
        let dialect = Dialect::of(checkout, &master)?;
        let is_taken = |name: &str| checkout.has_key(name) || checkout.is_taken(&checkout.at_home(name));
        let entries = entries(self, &dialect, Names::new(&is_taken))?;
        for Entry { key, text, recipes, .. } in &entries {
            checkout.add_entry(&master, key, text)?;
            for (path, text) in recipes {
                checkout.add_file(&checkout.at_home(path), text)?;
            }
        }
        let keys: Vec<_> = entries.iter().map(|entry| entry.key.clone()).collect();
        let agentic = self.points.iter().all(|point| point.lengths.is_none());
        let scenario = if agentic { "agentic-coding" } else { "fixed-seq-len" };
        checkout.add_changelog(&keys, &[scenario], &[self.summary()])?;
        Ok(self.to_choose(&entries, agentic))
    }

    fn summary(&self) -> String {
        let Self { model, cluster, .. } = self;
        let concs = || self.points.iter().map(|point| point.conc);
        let (least, most) = (concs().min().unwrap_or(0), concs().max().unwrap_or(0));
        let range = if least == most { least.to_string() } else { format!("{least} to {most}") };
        let engine = self.engine().title();
        let points = counted(self.points.len(), "point");
        format!(
            "Add {model} on {} with {engine}: {points}, at concurrency {range}.",
            cluster.gpu.to_uppercase()
        )
    }

    fn to_choose(&self, entries: &[Entry], agentic: bool) -> Vec<String> {
        let pools = || self.points.iter().flat_map(|point| &point.pools);
        let items = [
            (
                true,
                "Choose the attention, MoE and all-to-all backends and their variables. The forecast assumes tuned ones.",
            ),
            (true, "Set the reasoning and tool-call parsers that the evals need."),
            (
                true,
                "Give the health check time to load the weights, and confirm that the image serves this model.",
            ),
            (agentic, "Set a stream interval; agentic recipes use 20 to 60."),
            (
                self.engine().needs_setup_script(),
                "Add the `setup_script` that installs the engine; its image holds only the dependencies.",
            ),
            (
                entries.iter().any(|entry| entry.kind.disagg),
                "Choose the router's version and policy, and the network devices that move KV.",
            ),
            (
                pools().any(|pool| pool.launch.files.contains_key(MOONCAKE_CONFIG)),
                "Choose Mooncake's version and network devices.",
            ),
        ];
        items.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).collect()
    }
}
