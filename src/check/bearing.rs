//! Which of a changed point's differences its figures take in.

use super::Outlook;
use crate::deployment::{Knob, Role};
use crate::recipe::diff::Difference;
use crate::recipe::facts;
use crate::study::{PoolStudy, Study};

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    Fraction,
    DraftLen,
    /// Any other size or limit that the formulas take as it is.
    Knob,
    /// The model reads it, and a figure of the point moved.
    Read,
    /// A variable or a file's key beside others that moved a figure.
    Unknown,
    /// It only describes the run.
    Label,
    Unmodelled,
}

impl Bearing {
    /// One for each difference. All are unknown unless both revisions were studied.
    pub(super) fn of_all(differences: &[Difference], studies: Option<[&Study; 2]>) -> Vec<Self> {
        let Some(studies) = studies else { return vec![Self::Unknown; differences.len()] };
        let [before, after] = studies.map(Outlook::of);
        let moved = before.speed != after.speed || before.headroom != after.headroom;
        let of = |difference: &Difference| match Self::of(&difference.name, studies) {
            Self::Read | Self::Unknown if !moved => Self::Unmodelled,
            bearing => bearing,
        };
        differences.iter().map(of).collect()
    }

    fn of(name: &str, studies: [&Study; 2]) -> Self {
        let build = |study: &Study| (study.site.release.version, study.site.release.built);
        match name {
            // An image counts only through its engine's version and age.
            "image" if build(studies[0]) == build(studies[1]) => return Self::Unmodelled,
            "image" | "model" | "precision" | "runner" => return Self::Read,
            _ if facts::is_label(name) => return Self::Label,
            _ => {}
        }
        let of_role = |role: Role| Some((role, name.strip_prefix(role.name())?.strip_prefix(' ')?));
        let (role, setting) =
            of_role(Role::Prefill).or(of_role(Role::Decode)).unwrap_or((Role::Aggregated, name));
        let pools = studies.into_iter().flat_map(Study::pools).filter(|pool| pool.worker.role == role);
        let found: Vec<Self> = pools.filter_map(|pool| Self::in_pool(setting, pool)).collect();
        let is_read = setting.starts_with("--") || setting == "workers";
        found.into_iter().min().unwrap_or(if is_read { Self::Read } else { Self::Unknown })
    }

    /// `setting` is a flag, a variable or a file's name, with any keys after dots.
    fn in_pool(setting: &str, PoolStudy { worker, launch, .. }: PoolStudy) -> Option<Self> {
        let in_file =
            launch.files.keys().find_map(|file| setting.strip_prefix(file.as_str())?.strip_prefix('.'));
        let path = format!(".{}.", in_file.unwrap_or(setting).trim_start_matches('-').replace('_', "-"));
        let dotted = |name: &str| format!(".{}.", name.replace('_', "-"));
        if worker.unread.iter().any(|flag| path.starts_with(&dotted(&flag.name))) {
            return Some(Self::Unmodelled);
        }
        match worker.origins.iter().find(|(_, origin)| path.ends_with(&dotted(origin.name))) {
            Some((Knob::Fraction, _)) => Some(Self::Fraction),
            Some((Knob::DraftLen, _)) => Some(Self::DraftLen),
            Some(_) => Some(Self::Knob),
            None => {
                let sizes_a_pool =
                    worker.host_pools.iter().any(|pool| path.ends_with(&dotted(pool.origin.name)));
                sizes_a_pool.then_some(Self::Knob)
            }
        }
    }

    pub fn is_modelled(self) -> bool {
        self <= Self::Read
    }
}
