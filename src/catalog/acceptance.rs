//! Golden acceptance curves: tokens gained per step by draft length, as measured for one draft.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The longest that any file may state.
pub const LONGEST_DRAFT: u32 = 64;

/// Draft length to mean tokens per step, the target's own token included.
pub type Lengths = BTreeMap<u32, f64>;

/// A step gives the target's own token, and at most the whole draft with it.
pub fn is_possible(draft_len: u32, tokens: f64) -> bool {
    (1..=LONGEST_DRAFT).contains(&draft_len) && (1.0..=f64::from(draft_len) + 1.0).contains(&tokens)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DraftMethod {
    Mtp,
    Eagle3,
    Dspark,
    Dflash,
    /// A whole smaller model.
    Standalone,
    /// Looks drafts up in the prompt, with no weights.
    Ngram,
}

impl DraftMethod {
    /// Reads any engine's name for a method. `eagle` and `nextn` run a model's own MTP layer.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "eagle3" => Some(Self::Eagle3),
            "dspark" => Some(Self::Dspark),
            "dflash" => Some(Self::Dflash),
            "draft_model" | "standalone" | "drafttarget" => Some(Self::Standalone),
            "ngram" | "ngram_gpu" | "suffix" => Some(Self::Ngram),
            "eagle" | "nextn" => Some(Self::Mtp),
            other => other.ends_with("mtp").then_some(Self::Mtp),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mtp => "mtp",
            Self::Eagle3 => "eagle3",
            Self::Dspark => "dspark",
            Self::Dflash => "dflash",
            Self::Standalone => "standalone",
            Self::Ngram => "ngram",
        }
    }
}

/// What a launch says of its drafting, which decides the curve that applies.
#[derive(Clone, Debug, PartialEq)]
pub struct DraftIdentity {
    pub method: DraftMethod,
    /// The draft checkpoint's id or path.
    pub model: Option<String>,
    /// How drafts are sampled: `greedy` or `probabilistic`.
    pub sampler: Option<String>,
    /// How they are verified, such as `block`.
    pub verifier: Option<String>,
    pub kv_dtype: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curve {
    pub name: String,
    /// Catalog names or InferenceX prefixes.
    pub models: Vec<String>,
    pub method: DraftMethod,
    /// Part of the draft checkpoint's name. This and the next three narrow the match when given.
    #[serde(default)]
    pub draft: Option<String>,
    #[serde(default)]
    pub sampler: Option<String>,
    #[serde(default)]
    pub verifier: Option<String>,
    #[serde(default)]
    pub kv_dtype: Option<String>,
    pub thinking_on: Lengths,
    #[serde(default)]
    pub thinking_off: Lengths,
    pub source: String,
}

impl Curve {
    pub(super) fn validate(&self) -> Result<(), String> {
        let possible = |(len, tokens): (&u32, &f64)| is_possible(*len, *tokens);
        let sound =
            !self.thinking_on.is_empty() && self.thinking_on.iter().chain(&self.thinking_off).all(possible);
        sound.then_some(()).ok_or_else(|| {
            format!(
                "curve `{}` needs lengths K from 1 to {LONGEST_DRAFT}, each with 1 to K + 1 tokens",
                self.name
            )
        })
    }

    /// How many optional keys the match rests on; `None` if the curve is for something else.
    fn specificity(&self, model_names: &[&str], draft: &DraftIdentity) -> Option<usize> {
        let for_model = self.models.iter().any(|name| model_names.contains(&name.as_str()));
        let keys = [
            (&self.draft, &draft.model),
            (&self.sampler, &draft.sampler),
            (&self.verifier, &draft.verifier),
            (&self.kv_dtype, &draft.kv_dtype),
        ];
        let holds = |wanted: &String, given: &Option<String>| {
            given.as_ref().is_some_and(|given| given.to_lowercase().contains(&wanted.to_lowercase()))
        };
        let matches =
            keys.iter().all(|(wanted, given)| wanted.as_ref().is_none_or(|wanted| holds(wanted, given)));
        (for_model && self.method == draft.method && matches)
            .then(|| keys.iter().filter(|(wanted, _)| wanted.is_some()).count())
    }
}

/// The curves that match on the most keys. More than one is a tie.
pub fn closest_curves<'a>(
    curves: &'a [Curve],
    model_names: &[&str],
    draft: &DraftIdentity,
) -> Vec<&'a Curve> {
    let best = curves.iter().filter_map(|curve| curve.specificity(model_names, draft)).max();
    curves.iter().filter(|curve| best.is_some() && curve.specificity(model_names, draft) == best).collect()
}
