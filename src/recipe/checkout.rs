//! Where an InferenceX checkout keeps its files, and the facts that all its points share.

use std::sync::Arc;

use super::budget::Budget;
use super::clusters::Clusters;
use super::golden::Golden;
use super::shell::Scripts;
use super::workflow::{Launchers, Workflows};
use crate::catalog::Catalog;
use crate::error::Error;
use crate::source::{File, Tree};

/// The folder that holds the benchmarks in today's layout.
pub const PROJECT_FOLDER: &str = "inferencex-e2e";

pub const CHANGELOG: &str = "perf-changelog.yaml";
pub const CONFIG_FOLDERS: [&str; 2] = ["configs", ".github/configs"];
const CURVE_FOLDERS: [&str; 2] = ["infx/golden_al_distribution", "golden_al_distribution"];

pub struct Checkout<'a> {
    pub tree: &'a Tree,
    /// The folder that holds `configs` and `benchmarks`; empty for the root.
    pub home: &'static str,
    pub clusters: Clusters<'a>,
    pub golden: Golden<'a>,
    pub launchers: Launchers,
    pub workflows: Workflows,
    pub scripts: Scripts<'a>,
    /// A checkout of srt-slurm, for the recipes that live there.
    pub srt_slurm: Option<&'a Tree>,
    pub budget: Budget,
    /// Why `runners.yaml` cannot be read. The catalog's clusters then stand in.
    pub runners_fault: Option<Error>,
}

impl<'a> Checkout<'a> {
    pub fn open(tree: &'a Tree, srt_slurm: Option<&'a Tree>, catalog: &'a Catalog) -> Self {
        let home = if tree.exists(PROJECT_FOLDER) { PROJECT_FOLDER } else { "" };
        let first = |paths: [String; 2]| {
            paths.iter().filter_map(|path| Tree::join(home, path).ok()).find(|path| tree.exists(path))
        };
        let runners = first(CONFIG_FOLDERS.map(|folder| format!("{folder}/runners.yaml")));
        let runners = runners.map(|path| tree.mapping(&path)).transpose();
        let golden = Golden::read(tree, first(CURVE_FOLDERS.map(String::from)).as_deref(), catalog);
        let (launchers, workflows) = (Launchers::read(tree, home), Workflows::read(tree, home));
        Self {
            tree,
            runners_fault: runners.as_ref().err().cloned(),
            home,
            clusters: Clusters::new(runners.unwrap_or_default(), catalog),
            golden,
            launchers,
            workflows,
            scripts: Scripts::new(tree),
            srt_slurm,
            budget: Budget::default(),
        }
    }

    pub fn changelog(&self) -> Option<Arc<File>> {
        [self.home, ""].iter().find_map(|home| self.tree.read(&Tree::join(home, CHANGELOG).ok()?).ok())
    }

    pub fn master_paths(&self) -> Vec<String> {
        let folders = CONFIG_FOLDERS.iter().filter_map(|folder| Tree::join(self.home, folder).ok());
        let is_master = |path: &String| path.ends_with("master.yaml") || path.ends_with("master.yml");
        folders.flat_map(|folder| self.tree.list(&folder)).filter(is_master).collect()
    }
}
