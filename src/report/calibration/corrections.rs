//! The memory ledger before and after a start-up log corrected it.

use crate::document::{CorrectedLedger, MemoryCorrection};
use crate::report::terminal::{assumed, labelled};
use crate::report::{Table, ledger};

pub fn table(MemoryCorrection { before, logged, after, .. }: &MemoryCorrection) -> Table {
    let mut table = Table::new(["GiB a GPU", "before", "logged", "after"]);
    let terms = |it: &CorrectedLedger| {
        ledger::titled(it.terms).into_iter().chain([("spread of the pool", it.kv_spread_gib)])
    };
    for ((title, before), (_, after)) in terms(before).zip(terms(after)) {
        let logged = match title {
            ledger::WEIGHTS => Some(logged.weights_gib),
            ledger::KV => logged.kv_gib,
            ledger::GRAPHS => logged.graph_gib,
            _ => None,
        };
        let cells =
            [Some(before), logged, Some(after)].map(|gib| gib.map_or("-".into(), |gib| format!("{gib:.2}")));
        table.row([title.into()].into_iter().chain(cells));
    }
    table
}

pub fn text(correction: &MemoryCorrection) -> String {
    let MemoryCorrection { file, key, factors, assumptions, failure, .. } = correction;
    let mut title = labelled("", &format!("{}: {key}", file.as_deref().unwrap_or_default()));
    if let Some(failure) = failure {
        title +=
            &labelled("this job failed: ", &format!("{failure}. Only `sweepcast diagnose` learns from that"));
    }
    let factors: Vec<String> = factors.iter().map(|(name, factor)| format!("{name} {factor:.3}")).collect();
    format!(
        "{title}{}\n{}\nFactors: {}.\n\n",
        assumed(assumptions),
        table(correction).text(),
        factors.join(", ")
    )
}
