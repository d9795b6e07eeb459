//! Which number format a quantisation config gives each part of a model.

use serde_json::Value;

use crate::catalog::{Checkpoint, Format};

/// `None` for a scheme that is not known.
pub fn checkpoint(scheme: &Value, layers: u32) -> Option<Checkpoint> {
    let fp8_kv = scheme["kv_cache_quant_algo"] == "FP8" || scheme["kv_cache_scheme"]["num_bits"] == 8;
    if let Some(modules) = scheme["quantized_layers"].as_object() {
        let of = |part: &str| {
            let (_, module) = modules.iter().find(|(name, _)| name.contains(part))?;
            Format::named_in(module["quant_algo"].as_str()?)
        };
        return Some(Checkpoint {
            experts: of(".experts").or_else(|| of(".mlp."))?,
            shared: of("shared_expert").unwrap_or_default(),
            attention: of("self_attn").unwrap_or_default(),
            fp8_kv,
            ..Checkpoint::default()
        });
    }
    let format = format(scheme)?;
    let lists = ["ignore", "exclude", "exclude_modules", "modules_to_not_convert", "ignored_layers"];
    let patterns = lists.iter().filter_map(|list| scheme[list].as_array()).flatten();
    let spared: Vec<&str> =
        patterns.filter_map(Value::as_str).map(|name| name.trim_end_matches(['*', '.', '$'])).collect();
    // The first and last layers are often exceptions, so a few in the middle stand for all.
    let typical =
        |name: &&&str| layer_of(name).is_none_or(|layer| (layers / 2..layers / 2 + 4).contains(&layer));
    let unless_spared = |endings: &[&str]| {
        let is_spared =
            spared.iter().filter(typical).any(|name| endings.iter().any(|end| name.ends_with(end)));
        if is_spared { Format::Bf16 } else { format }
    };
    let attention = unless_spared(&["self_attn", ".q_proj", ".q_b_proj"]);
    let output = unless_spared(&["self_attn", ".o_proj"]);
    let draft_layer = format!("layers.{layers}");
    let is_draft = |name: &&str| ["mtp", "mtp.layers.0"].contains(name) || name.ends_with(&draft_layer);
    Some(Checkpoint {
        experts: format,
        shared: unless_spared(&[
            "shared_expert",
            "shared_experts",
            "shared_expert.up_proj",
            "shared_experts.up_proj",
        ]),
        attention,
        attention_output: (output != attention).then_some(output),
        draft: spared.iter().any(is_draft).then_some(Format::Bf16),
        fp8_kv,
        ..Checkpoint::default()
    })
}

fn layer_of(module: &str) -> Option<u32> {
    module.split_once("layers.")?.1.split('.').next()?.parse().ok()
}

fn format(scheme: &Value) -> Option<Format> {
    if let Some(group) = scheme["config_groups"].as_object().and_then(|groups| groups.values().next()) {
        let weights = &group["weights"];
        return match (
            weights["num_bits"].as_u64()?,
            weights["type"].as_str()?,
            weights["group_size"].as_u64(),
        ) {
            (4, "int", _) => Some(Format::Int4),
            (4, _, Some(16)) => Some(Format::Nvfp4),
            (4, ..) => Some(Format::Mxfp4),
            (8, "float", Some(32)) => Some(Format::Mxfp8),
            (8, ..) => Some(Format::Fp8),
            _ => None,
        };
    }
    match scheme["global_quant_config"]["weight"]["dtype"].as_str() {
        Some("fp4") => Some(Format::Mxfp4),
        Some(other) => Format::named_in(other),
        None if scheme["bits"].as_u64().is_some_and(|bits| bits != 4) => None,
        None => Format::named_in(scheme["quant_algo"].as_str().or(scheme["quant_method"].as_str())?),
    }
}
