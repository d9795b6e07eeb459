//! The launchers in `runners/`. They are mostly cluster set-up, so most rows need only their naming habits.

use std::collections::HashSet;

use crate::recipe::clusters::Clusters;
use crate::source::Tree;

const NAMING: &str = "_${PRECISION}_";

pub struct Launchers(Vec<Launcher>);

pub struct Launcher {
    /// `X` in `launch_X.sh`.
    pub name: String,
    pub path: String,
    /// Without comments.
    code: String,
    /// Its `cp` commands, each on one line.
    copies: Vec<String>,
    /// Its lines that name a script after the precision.
    namings: Vec<String>,
    /// Each `X` of a `/X/d`, by which `sed` deletes lines.
    deleted: HashSet<String>,
    pub starts_container: bool,
}

impl Launchers {
    pub fn read(tree: &Tree, home: &str) -> Self {
        let paths = Tree::join(home, "runners").map(|folder| tree.list(&folder)).unwrap_or_default();
        let launcher = |path: &String| {
            let name = path.rsplit('/').next()?.strip_prefix("launch_")?.strip_suffix(".sh")?;
            Some(Launcher::new(name, path, &tree.read(path).ok()?.text))
        };
        Self(paths.iter().filter_map(launcher).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A machine `X_n` runs `launch_X.sh`. A label that lists no machines is matched by name.
    pub fn serving(&self, label: &str, clusters: &Clusters) -> Vec<&Launcher> {
        let kinds: Vec<&str> =
            clusters.machines(label).filter_map(|machine| machine.split('_').next()).collect();
        let mut found: Vec<_> =
            self.0.iter().filter(|launcher| kinds.contains(&launcher.name.as_str())).collect();
        let mut name = Some(label.trim_start_matches("cluster:"));
        while found.is_empty()
            && let Some(start) = name
        {
            found.extend(self.0.iter().filter(|launcher| launcher.name.starts_with(start)));
            name = start.rsplit_once('-').map(|(shorter, _)| shorter);
        }
        // A container launcher drops variables, so the others show more of what the author meant.
        found.sort_by_key(|launcher| launcher.starts_container);
        found
    }
}

impl Launcher {
    fn new(name: &str, path: &str, text: &str) -> Self {
        let lines = || text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let (code, joined) = (lines().collect::<Vec<_>>().join("\n"), text.replace("\\\n", " "));
        let pieces: Vec<_> = code.split('/').skip(1).collect();
        let deleted =
            pieces.windows(2).filter(|pair| pair[1].starts_with('d')).map(|pair| pair[0].into()).collect();
        Self {
            name: name.into(),
            path: path.into(),
            copies: joined
                .lines()
                .filter_map(|line| line.trim().strip_prefix("cp "))
                .map(String::from)
                .collect(),
            namings: lines().filter(|line| line.contains(NAMING)).map(String::from).collect(),
            deleted,
            starts_container: code.contains("docker run"),
            code,
        }
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.code.contains(words)
    }

    pub fn deletes(&self, name: &str) -> bool {
        self.deleted.contains(name)
    }

    /// What follows `<prefix>_<precision>_` in the names of the scripts it tries, in order.
    pub fn script_endings(&self, framework: &str, spec_decoding: &str) -> Vec<String> {
        let mut names = self.namings.iter().filter_map(|line| Some(line.split_once(NAMING)?.1));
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
        self.namings.iter().any(|line| line.contains(ending))
    }

    /// Where a file of srt-slurm's `recipes/` comes from, if the launcher copies a folder over it.
    pub fn sources_of(&self, path: &str) -> Vec<String> {
        let source = |operands: &String| {
            let mut words = operands.split_whitespace().map(|word| word.trim_matches('"'));
            let from = words.find_map(|word| word.strip_prefix("$GITHUB_WORKSPACE/"))?;
            let below = path.strip_prefix(words.next()?.trim_end_matches('/'))?;
            (below.is_empty() || below.starts_with('/')).then(|| format!("{from}{below}"))
        };
        self.copies.iter().filter_map(source).collect()
    }
}
