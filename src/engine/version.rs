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

/// The version in an image's tag, as in `vllm/vllm-openai:v0.27.1-cu130`.
pub(super) fn in_tag(image: &str) -> Option<Version> {
    let tag = image.split('@').next()?.rsplit_once(':')?.1;
    tag.split(['-', '_']).next()?.parse().ok()
}
