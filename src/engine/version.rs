//! Engine versions, and how sure we are of one.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl FromStr for Version {
    type Err = String;

    /// Takes `0.26`, `v0.5.12` and `1.3.0rc4`.
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next();
        let parts: Vec<u32> =
            digits.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        match parts[..] {
            [major, minor] => Ok(Self(major, minor, 0)),
            [major, minor, patch, ..] => Ok(Self(major, minor, patch)),
            _ => Err(format!("`{text}` is not a version such as 0.27 or 0.5.12")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(major, minor, 0) => write!(f, "{major}.{minor}"),
            Self(major, minor, patch) => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// Why this version, where nothing stated it.
    pub assumed: Option<String>,
}

/// What can tell a launch's version, the surest first.
#[derive(Clone, Copy, Default)]
pub struct Clues<'a> {
    pub stated: Option<Version>,
    pub image: Option<&'a str>,
    /// The commit's date, as yyyymmdd.
    pub date: Option<u32>,
}

/// An engine's releases whose rules we know.
pub(super) struct History {
    /// Ascending by the day, as yyyymmdd, on which each first appeared in InferenceX.
    pub dated: &'static [(u32, Version)],
    /// The last day that `dated` is complete for.
    pub until: u32,
    pub newest: Version,
}

impl History {
    pub fn release(&self, engine: &str, clues: Clues) -> Release {
        let assume = |version: Version, why: &str| Release {
            version,
            assumed: Some(format!("{engine} {version}, {why}")),
        };
        // An engine with no dated releases has one set of rules.
        if self.dated.is_empty() {
            return Release { version: self.newest, assumed: None };
        }
        let tag = clues.image.and_then(|image| Some(image.split('@').next()?.rsplit_once([':', '#'])?.1));
        // Dynamo's images carry Dynamo's version, not the engine's.
        let tagged = tag.filter(|_| !clues.image.is_some_and(|image| image.contains("ai-dynamo")));
        let tagged = tagged.and_then(|tag| tag.split(['-', '_']).next()?.parse::<Version>().ok());
        if let Some(version) = clues.stated.or(tagged.filter(|version| version.0 <= self.newest.0 + 1)) {
            return match (version.0, version.1) > (self.newest.0, self.newest.1) {
                true => assume(self.newest, &format!("the newest known, for {version}")),
                false => Release { version, assumed: None },
            };
        }
        let date = tag.and_then(date_in).map(|date| (date, "by the date in the image's tag"));
        match date.or(clues.date.map(|date| (date, "by the commit's date"))) {
            Some((date, why)) if date <= self.until => {
                let released = self.dated.iter().rfind(|(day, _)| *day <= date).or(self.dated.first());
                assume(released.map_or(self.newest, |(_, version)| *version), why)
            }
            _ => assume(self.newest, "the newest known"),
        }
    }
}

fn date_in(tag: &str) -> Option<u32> {
    let numbers =
        tag.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|part| part.get(..8)?.parse::<u32>().ok());
    numbers
        .into_iter()
        .find(|date| (2024..2100).contains(&(date / 10_000)) && (1..=12).contains(&(date / 100 % 100)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Engine;

    fn release(engine: Engine, image: &str, date: Option<u32>) -> (String, bool) {
        let release = engine.release(Clues { stated: None, image: Some(image), date });
        (release.version.to_string(), release.assumed.is_some())
    }

    #[test]
    fn a_tag_wins_over_its_date_which_wins_over_the_commits() {
        let july = Some(20260712);
        assert_eq!(release(Engine::Vllm, "vllm/vllm-openai:v0.21.0-cu130", july), ("0.21".into(), false));
        assert_eq!(
            release(Engine::Sglang, "lmsysorg/sglang:nightly-dev-20260520-ab12", july),
            ("0.5.12".into(), true)
        );
        assert_eq!(release(Engine::Vllm, "vllm/vllm-openai:nightly-3696c77", july), ("0.25".into(), true));
    }

    #[test]
    fn dynamos_version_is_not_the_engines_and_a_future_one_is_the_newest_known() {
        let dynamo = "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.0.1";
        assert_eq!(release(Engine::Vllm, dynamo, Some(20260410)), ("0.19".into(), true));
        assert_eq!(release(Engine::Vllm, "vllm/vllm-openai:v0.99.0", None), ("0.35".into(), true));
    }
}
