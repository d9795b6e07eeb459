//! The memory ledger before and after a start-up log corrected it.

use serde_json::{Map, Value, json};

use crate::cost::gpu_memory::Ledger;
use crate::fit::memory::Correction;
use crate::report::Table;
use crate::report::document::object;
use crate::report::prediction::ledger_terms;
use crate::report::terminal::labelled;
use crate::results::StartupLog;

fn logged_gib(log: &StartupLog, key: &str) -> Option<f64> {
    let logged = match key {
        "weights_gib" => Some(&log.weights),
        "kv_gib" => log.pool.as_ref(),
        "graph_gib" => log.graphs.as_ref(),
        _ => None,
    };
    logged.map(|logged| logged.size.gib())
}

pub fn text(correction: &Correction) -> String {
    let Correction { log, deployment, key, factors, before, after } = correction;
    let mut table = Table::new(["GiB a GPU", "before", "logged", "after"]);
    let spread = |ledger: &Ledger| ("", "spread of the pool", ledger.kv_spread);
    let terms = |ledger| ledger_terms(ledger).into_iter().chain([spread(ledger)]);
    for ((key, title, before), (.., after)) in terms(before).zip(terms(after)) {
        let figures = [Some(before.gib()), logged_gib(log, key), Some(after.gib())];
        let cells = figures.map(|gib| gib.map_or("-".into(), |gib| format!("{gib:.2}")));
        table.row([title.into()].into_iter().chain(cells));
    }
    let mut text = labelled("", &format!("{}: {key}", log.at.path().unwrap_or_default()));
    text.extend(deployment.assumptions.iter().map(|guess| labelled("assumed: ", guess)));
    let factors = factors.named().map(|(name, factor)| format!("{name} {factor:.3}"));
    format!("{text}\n{}\nFactors: {}.\n\n", table.text(), factors.join(", "))
}

pub fn json(correction: &Correction) -> Value {
    let Correction { log, deployment, key, factors, before, after } = correction;
    let terms = |ledger: &Ledger| {
        let terms = ledger_terms(ledger).map(|(key, _, size)| (key, size.gib()));
        object(terms.into_iter().chain([("kv_spread_gib", ledger.kv_spread.gib())]))
    };
    let logged = ledger_terms(after)
        .into_iter()
        .filter_map(|(key, ..)| Some((key.into(), logged_gib(log, key)?.into())));
    json!({
        "file": log.at.path(), "key": key, "factors": factors, "assumptions": deployment.assumptions,
        "before": terms(before), "logged": logged.collect::<Map<_, _>>(), "after": terms(after),
    })
}

/// The whole report, where there are logs and no results.
pub fn alone_text(corrections: &[Correction], written: Option<&str>) -> String {
    let end = written.map_or("Nothing was written; give `--out FILE`.".into(), |path| {
        format!("Wrote {path}; load it with --calibration.")
    });
    corrections.iter().map(text).collect::<String>() + &labelled("", &end)
}

pub fn alone_json(corrections: &[Correction], source: &str, written: Option<&str>) -> String {
    let memory: Value = corrections.iter().map(json).collect();
    crate::report::json(json!({"rows": 0, "source": source, "out": written, "memory": memory}))
}
