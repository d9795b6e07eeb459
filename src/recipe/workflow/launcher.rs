//! The launchers in `runners/`. They are mostly cluster set-up, so only their naming habits are read.

use std::sync::Arc;

use crate::recipe::clusters::Clusters;
use crate::source::{File, Tree};

pub struct Launchers(Vec<Launcher>);

pub struct Launcher {
    /// `X` in `launch_X.sh`.
    pub name: String,
    pub file: Arc<File>,
}

impl Launchers {
    pub fn read(tree: &Tree, home: &str) -> Self {
        let paths = Tree::join(home, "runners").map(|folder| tree.list(&folder)).unwrap_or_default();
        let launcher = |path: &String| {
            let name = path.rsplit('/').next()?.strip_prefix("launch_")?.strip_suffix(".sh")?;
            Some(Launcher { name: name.into(), file: tree.read(path).ok()? })
        };
        Self(paths.iter().filter_map(launcher).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A machine `X_n` runs `launch_X.sh`. A label that lists no machines is matched by name.
    pub fn serving(&self, label: &str, clusters: &Clusters) -> Vec<&Launcher> {
        let runs = |launcher: &&Launcher| {
            clusters.machines(label).any(|machine| machine.split('_').next() == Some(&launcher.name))
        };
        let mut found: Vec<_> = self.0.iter().filter(runs).collect();
        let mut name = Some(label.trim_start_matches("cluster:"));
        while let Some(start) = name.filter(|_| found.is_empty()) {
            found.extend(self.0.iter().filter(|launcher| launcher.name.starts_with(start)));
            name = start.rsplit_once('-').map(|(shorter, _)| shorter);
        }
        // A container launcher drops variables, so the others show more of what the author meant.
        found.sort_by_key(|launcher| launcher.starts_container());
        found
    }
}

impl Launcher {
    pub fn mentions(&self, words: &str) -> bool {
        self.code().any(|line| line.contains(words))
    }

    pub fn starts_container(&self) -> bool {
        self.mentions("docker run")
    }

    fn code(&self) -> impl Iterator<Item = &str> {
        self.file.text.lines().filter(|line| !line.trim_start().starts_with('#'))
    }

    /// What follows `<prefix>_<precision>_` in the names of the scripts it tries, in order.
    pub fn script_endings(&self, framework: &str, spec_decoding: &str) -> Vec<String> {
        let mut names = self.code().filter_map(|line| Some(line.split_once("_${PRECISION}_")?.1));
        let gpu = names.find_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
        let Some(gpu) = gpu.filter(|gpu| !gpu.is_empty()) else { return Vec::new() };
        let drafts = if spec_decoding == "mtp" && self.mentions("_mtp") { "_mtp" } else { "" };
        let tag = format!("_{framework}");
        let plain = if self.mentions(&format!("'{tag}'")) { tag.as_str() } else { "" };
        let kind = ["_docker.sh", "_slurm.sh"].into_iter().find(|kind| self.ends_name_with(kind));
        let tries_tag = ["_${FRAMEWORK}${SPEC_SUFFIX", "_${FRAMEWORK:-}${SPEC_SUFFIX"];
        let tagged = tries_tag.iter().any(|words| self.mentions(words)).then_some(tag.as_str());
        let mut endings: Vec<_> = (tagged.into_iter().chain([plain]))
            .map(|tag| format!("{gpu}{tag}{drafts}{}", kind.unwrap_or(".sh")))
            .collect();
        endings.dedup();
        endings
    }

    fn ends_name_with(&self, ending: &str) -> bool {
        self.code().any(|line| line.contains("_${PRECISION}_") && line.contains(ending))
    }

    /// Where a file of srt-slurm's `recipes/` comes from, if the launcher copies a folder over it.
    pub fn sources_of(&self, path: &str) -> Vec<String> {
        let text = self.file.text.replace("\\\n", " ");
        let source = |line: &str| {
            let mut words =
                line.trim().strip_prefix("cp ")?.split_whitespace().map(|word| word.trim_matches('"'));
            let from = words.find_map(|word| word.strip_prefix("$GITHUB_WORKSPACE/"))?;
            let below = path.strip_prefix(words.next()?.trim_end_matches('/'))?;
            (below.is_empty() || below.starts_with('/')).then(|| format!("{from}{below}"))
        };
        text.lines().filter_map(source).collect()
    }
}
