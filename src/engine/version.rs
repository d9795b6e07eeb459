//! Engine versions, and how sure we are of one.

use std::fmt;
use std::str::FromStr;

use crate::catalog::Day;

/// Without a `v`, a tag that starts higher is a version of ROCm or CUDA, or a year.
const LARGEST_BARE_MAJOR: u32 = 5;
/// What a release's tag may say beside its version, without their numbers.
const PLATFORM_WORDS: &[&str] = &[
    "", "aarch", "amd", "arm", "cu", "cuda", "latest", "mi", "post", "py", "pytorch", "release", "rocm",
    "runtime", "ubuntu",
];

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

/// A version as a user or a tag gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Named {
    pub version: Version,
    /// The number after `rc`.
    pub(super) candidate: Option<u32>,
}

impl From<Version> for Named {
    fn from(version: Version) -> Self {
        Self { version, candidate: None }
    }
}

impl FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let candidate = text.split_once("rc").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        Ok(Self { version: text.parse()?, candidate })
    }
}

#[derive(Clone, Debug)]
pub struct Release {
    /// The version whose rules apply.
    pub version: Version,
    /// What the user or the image's tag says, which may be newer than any rules.
    pub named: Option<Version>,
    /// The number after `rc` in what named it.
    pub(super) candidate: Option<u32>,
    /// Why these rules, where they are not those of a named version.
    pub assumed: Option<String>,
    /// About when the engine was built, where anything tells.
    pub built: Option<Day>,
    /// Whether the image is a nightly, a fork or a model's own build.
    is_own_build: bool,
}

/// What can tell a launch's version, the surest first.
#[derive(Clone, Copy, Default)]
pub struct Clues<'a> {
    pub stated: Option<Named>,
    pub image: Option<&'a str>,
    /// The day on which the checkout got the image, or else its own last day, as yyyymmdd.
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

impl Release {
    /// Whether nothing named a version, so that the real one may be older.
    pub fn is_guess(&self) -> bool {
        self.named.is_none() && self.assumed.is_some()
    }

    /// Whether the engine that runs may take what these rules refuse.
    pub fn may_differ(&self) -> bool {
        self.is_guess() || self.is_own_build
    }
}

impl History {
    /// Whether the version is in one of this engine's series of releases.
    pub fn numbers(&self, Version(major, minor, _): Version) -> bool {
        let known = || self.dated.iter().map(|(_, version)| *version).chain([self.newest]);
        let minors = || known().filter(|version| version.0 == major).map(|version| version.1);
        minors().any(|known| known <= minor) && minors().any(|known| known >= minor)
    }

    /// The day of the latest dated release up to this one. A version after all of them has none.
    fn first_day(&self, named: Version) -> Option<u32> {
        let later = self.dated.iter().position(|(_, version)| *version >= named)?;
        let is_listed = self.dated[later].1 == named;
        Some(self.dated[if is_listed { later } else { later.saturating_sub(1) }].0)
    }

    pub fn release(&self, engine: &str, clues: Clues) -> Release {
        let tag = clues.image.and_then(tag_of);
        let release = |version: Version, why: Option<&str>| Release {
            version,
            named: None,
            candidate: None,
            assumed: why.map(|why| format!("{engine} {version}, {why}")),
            built: tag.and_then(date_in).or(clues.date).map(Day),
            is_own_build: tag.is_some_and(|tag| !is_release_tag(tag, engine)),
        };
        if let Some(Named { version: named, candidate }) =
            clues.stated.or_else(|| version_in(own_tag(clues.image?)?, engine))
        {
            let why = (named > self.newest).then(|| format!("the newest known, for {named}"));
            return Release {
                named: Some(named),
                candidate,
                built: tag.and_then(date_in).or(self.first_day(named)).or(clues.date).map(Day),
                ..release(named.min(self.newest), why.as_deref())
            };
        }
        // Where no release is dated, nearly every rule holds for all of them.
        if self.dated.is_empty() {
            return release(self.newest, None);
        }
        let date = tag.and_then(date_in).map(|date| (date, "by the date in the image's tag"));
        match date.or(clues.date.map(|date| (date, "by its date in the checkout"))) {
            Some((date, why)) if date <= self.until => {
                let released = self.dated.iter().rfind(|(day, _)| *day <= date).or(self.dated.first());
                release(released.map_or(self.newest, |(_, version)| *version), Some(why))
            }
            _ => release(self.newest, Some("the newest known")),
        }
    }
}

fn tag_of(image: &str) -> Option<&str> {
    let (_, tag) = image.split('@').next()?.rsplit_once([':', '#'])?;
    // What follows a registry's port is no tag.
    (!tag.contains('/')).then_some(tag)
}

/// Dynamo's images carry Dynamo's version, not the engine's.
fn own_tag(image: &str) -> Option<&str> {
    if image.contains("ai-dynamo") { None } else { tag_of(image) }
}

/// Whether an image's tag starts with its engine's version.
pub fn names_version(image: &str) -> bool {
    own_tag(image).and_then(|tag| version_in(tag.split(['-', '_']).next()?, "")).is_some()
}

/// The day in an image's tag, as yyyymmdd.
pub fn image_date(image: &str) -> Option<u32> {
    date_in(tag_of(image)?)
}

/// Whether a tag holds only a version and a platform. A date, a commit or any other word marks another build.
fn is_release_tag(tag: &str, engine: &str) -> bool {
    let name = engine.to_lowercase();
    let is_plain = |part: &str| {
        let part = part.strip_prefix(&name).unwrap_or(part);
        let mut words = part.split(|c: char| c.is_ascii_digit() || c == '.');
        words.all(|word| PLATFORM_WORDS.contains(&word) || ["v", "rc", "x"].contains(&word))
    };
    date_in(tag).is_none() && tag.split(['-', '_']).all(is_plain)
}

/// The version that starts a tag or follows the engine's name in it.
fn version_in(tag: &str, engine: &str) -> Option<Named> {
    let name = engine.to_lowercase();
    tag.split(['-', '_']).enumerate().find_map(|(index, part)| {
        let text = part.strip_prefix(&name).or((index == 0).then_some(part))?;
        let named: Named = text.parse().ok()?;
        (text.starts_with('v') || named.version.0 <= LARGEST_BARE_MAJOR).then_some(named)
    })
}

fn date_in(tag: &str) -> Option<u32> {
    let numbers =
        tag.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.get(..8)?.parse::<u32>().ok());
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
    fn a_version_belongs_to_the_engine_that_had_it() {
        let foreign =
            |version| [Engine::VLLM, Engine::SGLANG].map(|engine| engine.is_another_engines_version(version));
        assert_eq!(foreign(Version(0, 30, 1)), [false, true]);
        assert_eq!(foreign(Version(0, 5, 12)), [true, false]);
        assert_eq!(foreign(Version(7, 0, 0)), [false, false]);
    }

    #[test]
    fn a_tag_wins_over_its_date_which_wins_over_the_commits() {
        let july = Some(20260712);
        assert_eq!(release(Engine::VLLM, "vllm/vllm-openai:v0.21.0-cu130", july), ("0.21".into(), false));
        assert_eq!(
            release(Engine::SGLANG, "lmsysorg/sglang:nightly-dev-20260520-ab12", july),
            ("0.5.12".into(), true)
        );
        assert_eq!(release(Engine::VLLM, "vllm/vllm-openai:nightly-3696c77", july), ("0.25".into(), true));
    }

    #[test]
    fn dynamos_version_is_not_the_engines_and_a_future_one_is_the_newest_known() {
        let dynamo = "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.0.1";
        assert_eq!(release(Engine::VLLM, dynamo, Some(20260410)), ("0.19".into(), true));
        assert_eq!(release(Engine::VLLM, "vllm/vllm-openai:v0.99.0", None), ("0.35".into(), true));
    }

    #[test]
    fn a_newer_tag_of_any_engine_gets_the_newest_rules_and_says_so() {
        for (engine, image, said) in [
            (Engine::VLLM, "vllm/vllm-openai:v0.35.1", "vLLM 0.35, the newest known, for 0.35.1"),
            (Engine::VLLM, "vllm/vllm-openai:v2.0", "vLLM 0.35, the newest known, for 2.0"),
            (Engine::SGLANG, "lmsysorg/sglang:v12.1.0", "SGLang 1.0.1, the newest known, for 12.1"),
            (
                Engine::TRTLLM,
                "nvcr.io#nvidia/release:3.0.0rc2",
                "TensorRT-LLM 1.4, the newest known, for 3.0",
            ),
            (Engine::ATOM, "rocm/atom:rocm7.2_atom0.2.post", "ATOM 0.1.6, the newest known, for 0.2"),
        ] {
            let release = engine.release(Clues { stated: None, image: Some(image), date: Some(20260301) });
            assert_eq!((release.assumed.as_deref(), release.is_guess()), (Some(said), false));
        }
    }

    #[test]
    fn a_year_in_a_tag_is_no_version() {
        assert_eq!(
            release(Engine::VLLM, "nvcr.io/nvidia/vllm:26.03-py3", Some(20260410)),
            ("0.19".into(), true)
        );
    }
}
