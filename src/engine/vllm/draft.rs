//! vLLM's speculative config, and its synthetic acceptance. Source: `config/speculative.py`.

use super::spelling::{self, SPELLING};
use crate::catalog::{DraftIdentity, DraftMethod};
use crate::deployment::Origin;
use crate::engine::flags::{self, Flags, Given, LARGEST_DRAFT, place};
use crate::engine::{DraftRequest, Flag, Launch, Word};
use crate::error::Result;
use crate::source::Span;

pub const CONFIG: &str = "speculative-config";
pub const LENGTH: &str = "synthetic_acceptance_length";

pub fn read(flags: &Flags) -> Result<Option<DraftRequest>> {
    let config = spelling::config(flags, CONFIG)?;
    let key =
        |name: &str| config.as_ref().and_then(|it| it.key(name).or_else(|| it.key(&name.replace('_', "-"))));
    let text = |name: &str| key(name).map(|given| given.text());
    let len = key("num_speculative_tokens").or(flags.get("spec-tokens")?);
    if config.is_none() && len.is_none() {
        return Ok(None);
    }
    let model = text("model").or(flags.text("spec-model")?);
    let method = text("method").or(flags.text("spec-method")?).and_then(|name| DraftMethod::from_name(&name));
    let by_name = || model.as_ref()?.split(['/', '-', '_']).find_map(DraftMethod::from_name);
    let fallback = if model.is_some() { DraftMethod::Standalone } else { DraftMethod::Mtp };
    let synthetic = text("rejection_sample_method").as_deref() == Some("synthetic");
    let rates = key("synthetic_acceptance_rates").and_then(|rates| {
        Some(1.0 + rates.value.as_array()?.iter().filter_map(serde_json::Value::as_f64).sum::<f64>())
    });
    let pinned = flags::read(&key(LENGTH), Given::number)?.or(rates).filter(|_| synthetic);
    let injected = flags.all(CONFIG).flat_map(|flag| &flag.inner).find(|(name, _)| name == LENGTH);
    Ok(Some(DraftRequest {
        identity: DraftIdentity {
            method: method.or_else(by_name).unwrap_or(fallback),
            model,
            sampler: text("draft_sample_method"),
            verifier: text("rejection_sample_method").filter(|_| !synthetic),
            kv_dtype: text("kv_cache_dtype"),
        },
        len: flags::read(&len, |given| given.whole(0, LARGEST_DRAFT))?.unwrap_or(1),
        adaptive: key("enable_adaptive_verification").is_some_and(|given| given.is_true()),
        pinned,
        len_origin: Origin::new("num_speculative_tokens", place(&len).or(place(&config))),
        pinned_origin: Origin::new(LENGTH, injected.map(|(_, at)| at).or(place(&config))),
    }))
}

pub fn inject(launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
    let Some(mut config) = spelling::config(&Flags::new(launch, &SPELLING), CONFIG)? else { return Ok(()) };
    if let Some(map) = config.value.as_object_mut() {
        map.shift_remove("synthetic_acceptance_rates");
        map.insert("rejection_sample_method".into(), "synthetic".into());
        map.insert(LENGTH.into(), length.into());
    }
    let is_config = |flag: &Flag| SPELLING.full_name(&flag.name) == CONFIG;
    let position = launch.flags.iter().position(is_config).unwrap_or(0);
    let spelled = launch.flags.iter().rfind(|flag| is_config(flag) && !flag.name.contains('.'));
    let name = spelled.map_or(CONFIG, |flag| &flag.name);
    let mut flag = Flag::new(name, vec![Word::new(config.text(), &config.at)], &config.at);
    flag.inner.push((LENGTH.into(), at.clone()));
    launch.flags.retain(|flag| !is_config(flag));
    launch.flags.insert(position, flag);
    Ok(())
}
