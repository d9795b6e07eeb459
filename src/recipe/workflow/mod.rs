//! Rows that name no `srt-recipe`: a workflow sets variables, and a runner's launcher picks the recipe from them.

mod launcher;
mod multi_node;
mod shell_cluster;
mod single_node;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

pub use self::launcher::Launchers;
use super::master::Row;
use crate::deployment::Scenario;
use crate::source::Tree;
use crate::source::yaml::Document;
pub use multi_node::resolve as multi_node;
pub use single_node::resolve as single_node;

const TEMPLATE: &str = ".github/workflows/benchmark-tmpl.yml";
const GENERATORS: [&str; 2] =
    ["utils/matrix_logic/generate_sweep_configs.py", "utils/matrix-logic/generate_sweep_configs.py"];
/// The only fixed lengths that get an eval job.
const EVAL_LENGTHS: (Option<u32>, Option<u32>) = (Some(8192), Some(1024));

/// The checkout's CI, where it has one. Without it, the newest known behaviour is assumed.
pub struct Workflows {
    template: Option<Arc<Document>>,
    evaluates_agentic: bool,
    evaluates_fixed: bool,
    /// The tokens that `MAX_MODEL_LEN` allows beyond a request's own.
    length_margin: u32,
}

impl Workflows {
    pub fn read(tree: &Tree, home: &str) -> Self {
        let generator = GENERATORS.iter().find_map(|path| tree.read(&Tree::join(home, path).ok()?).ok());
        let text = generator.as_ref().map(|generator| generator.text.as_str());
        let margin = text.and_then(|text| {
            let (_, rest) = text.split_once("isl + osl + ")?;
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        });
        Self {
            template: tree.yaml(TEMPLATE).ok(),
            evaluates_agentic: text.is_none_or(|text| {
                text.contains("include_agentic") && !text.contains("AGENTIC_EVALS_DISABLED = True")
            }),
            evaluates_fixed: text.is_none_or(|text| text.contains("mark_eval_entries")),
            length_margin: margin.unwrap_or(256),
        }
    }

    /// Whether an eval job can be started for this row. By default only some of its concurrencies get one.
    pub fn evaluates(&self, row: &Row) -> bool {
        match row.scenario {
            Scenario::Agentic => self.evaluates_agentic,
            Scenario::Fixed => self.evaluates_fixed && (row.isl, row.osl) == EVAL_LENGTHS,
        }
    }
}
