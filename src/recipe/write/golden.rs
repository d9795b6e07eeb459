//! An acceptance curve as InferenceX keeps it: its lengths, and the drafts that select it.

use serde_json::json;

use super::{Sweep, yaml};
use crate::catalog::Curve;
use crate::error::Result;
use crate::source::output::file_name;

pub const IDENTITIES: &str = "infx/golden_al_distribution/identities.yaml";

/// How a curve was measured, apart from the engine and the draft.
const COLLECTED: [&str; 7] = [
    "draft_sample",
    "verify",
    "adaptive",
    "topology",
    "draft_precision",
    "draft_kv_cache_dtype",
    "kv_cache_dtype",
];

pub fn files(sweep: &Sweep, curve: &Curve) -> Result<[(String, String); 2]> {
    let short = |id: &str| file_name(id.rsplit('/').next().unwrap_or(id)).to_lowercase().replace('_', "-");
    let (model, method) = (short(&sweep.model), curve.method.name());
    let draft = sweep.draft_model.as_deref().unwrap_or("native");
    let [sampler, verifier] =
        [&curve.sampler, &curve.verifier].map(|it| short(it.as_deref().unwrap_or("default")));
    let name = format!("{model}__{method}__{}__{sampler}-{verifier}", short(draft));

    // It is the folder's only curve, so nothing more is needed to tell it from others.
    let select = json!({"model_prefixes": [sweep.model_prefix], "method": method});
    let mut collection = json!({"engine": sweep.engine().name(), "draft": draft});
    for key in COLLECTED {
        collection[key] = json!({"value": null, "source": "default"});
    }
    for (key, value) in [("draft_sample", &curve.sampler), ("verify", &curve.verifier)] {
        if let Some(value) = value {
            collection[key] = json!({"value": value, "source": "explicit"});
        }
    }
    let identity =
        yaml::comment("A stand-in for InferenceX's own file, which records how each curve was collected.")
            + &yaml::text(&json!({&name: {"select": select, "collection": collection}}))?;

    let mut modes = json!({"thinking_on": curve.thinking_on});
    if !curve.thinking_off.is_empty() {
        modes["thinking_off"] = json!(curve.thinking_off);
    }
    let lengths = yaml::comment(&format!("Source: {}", curve.source)) + &yaml::text(&json!({model: modes}))?;
    Ok([(IDENTITIES.replace("identities", &name), lengths), (IDENTITIES.into(), identity)])
}
