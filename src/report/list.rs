//! The catalog's models and GPUs, and the rules.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Table;
use crate::catalog::{Gpu, Model};
use crate::check::Rule;

pub struct Listing {
    pub table: Table,
    pub json: String,
}

pub fn models(models: &[Arc<Model>]) -> Listing {
    let mut table = Table::new(["model", "also", "layers", "context", "figures", "checkpoints"]);
    let mut entries = Vec::new();
    for model in models {
        let checkpoints: Vec<&str> =
            model.checkpoints.iter().map(|checkpoint| checkpoint.id.as_str()).collect();
        let (layers, context) = (model.layers(), model.context);
        table.row([
            model.name.clone(),
            model.aliases.join(" "),
            layers.to_string(),
            context.to_string(),
            if model.second_hand.is_some() { "second-hand" } else { "published" }.into(),
            checkpoints.join(" "),
        ]);
        entries.push(json!({
            "name": model.name, "aliases": model.aliases, "layers": layers, "context": context,
            "checkpoints": checkpoints, "source": model.source, "second_hand": model.second_hand,
        }));
    }
    Listing { table, json: super::json(json!({ "models": entries })) }
}

pub fn gpus(gpus: &[Arc<Gpu>]) -> Listing {
    let mut table =
        Table::new(["gpu", "memory GiB", "TB/s", "bf16 TFLOPS", "fp8 TFLOPS", "fp4 TFLOPS", "per node"]);
    for gpu in gpus {
        let rates = [Some(gpu.bf16_tflops), gpu.fp8_tflops, gpu.fp4_tflops];
        let rates = rates.map(|rate| rate.map(|rate| format!("{rate:.0}")).unwrap_or_default());
        let sizes = [gpu.name.clone(), format!("{:.1}", gpu.memory_gib), format!("{:.2}", gpu.hbm_tb_s)];
        table.row(sizes.into_iter().chain(rates).chain([gpu.gpus_per_node.to_string()]));
    }
    Listing { table, json: super::json(json!({ "gpus": gpus })) }
}

pub fn rules(rules: &[Rule]) -> Listing {
    let mut table = Table::new(["rule", "class", "finds"]);
    rules.iter().for_each(|rule| table.row([rule.name, rule.class.name(), rule.summary].map(String::from)));
    let entries: Value = rules.iter().map(super::rule::fields).collect();
    Listing { table, json: super::json(json!({ "rules": entries })) }
}
