//! What InferenceX's launcher demands of a recipe's flags, beyond what the engine does.
//! Source: `single_node.py` and `synthetic_acceptance.py` in its `infx/srt_slurm`, and srt-slurm's backends.

use super::{Engine, Flag, Launch, config_file};

/// Flags go by the spelling that a recipe has, since the launcher knows no aliases.
pub struct Demands {
    /// Layout flags that it passes over when it matches a single-node point, each with the one that it reads.
    pub unread: &'static [(&'static str, &'static str)],
    /// Layout flags that a single-node recipe must state, even at their defaults.
    pub stated: &'static [&'static str],
    /// Flags that it sets itself.
    pub reserved: &'static [&'static str],
    /// Whether it runs only behind its own frontend, with each worker on one node.
    pub is_confined: bool,
    pub chain: Option<Chain>,
}

/// An agentic point's MTP draft must be one chain: as many tokens as steps, and one more.
pub struct Chain {
    /// The model prefixes that this holds for. Empty for all.
    pub models: &'static [&'static str],
    pub steps: &'static str,
    pub tokens: &'static str,
    /// Flags that must have these values.
    pub fixed: &'static [(&'static str, &'static str)],
}

impl Engine {
    pub fn demands(self) -> &'static Demands {
        &self.0.inferencex.demands
    }
}

impl Launch {
    /// The last flag of exactly this spelling.
    pub fn spelled(&self, name: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.name == name)
    }

    /// Each flag and variable that is set: a name that all its spellings share, and its spelling here.
    pub fn setting_names(&self) -> Vec<(String, String)> {
        let in_file = config_file::flags(self, self.engine.0.interface.file_flags).ok().flatten();
        let names = |flag: &Flag| {
            let head = flag.name.split('.').next().unwrap_or_default();
            (self.engine.full_name(&head.replace('_', "-")), head.to_owned())
        };
        let flags = self.flags.iter().chain(in_file.iter().flatten()).map(names);
        flags.chain(self.env.keys().map(|name| (name.clone(), name.clone()))).collect()
    }
}
