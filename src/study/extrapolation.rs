//! Where a forecast rests on something that was never measured.

use indexmap::IndexSet;

use crate::cost::Assessment;
use crate::cost::acceptance::{self, Basis};
use crate::deployment::Workload;

/// The reasons why a forecast is an extrapolation; none when it is not.
pub fn reasons(assessment: &Assessment) -> Vec<String> {
    if assessment.is_measured() {
        return Vec::new();
    }
    let stack = assessment.novelty.caveat().map(String::from);
    let trend = assessment.outgrown.map(|last| {
        format!(
            "this model, GPU and engine were last measured in {}, and are taken to have sped up as others did",
            last.month()
        )
    });
    let pipelined = assessment.system.deployment.workers.iter().any(|worker| worker.layout.pp > 1);
    let pipeline = pipelined.then(|| "the built-in calibration has few results with pipeline stages".into());
    stack
        .into_iter()
        .chain(trend)
        .chain(pipeline)
        .chain(unmeasured_acceptance(assessment))
        .chain(unmodelled(assessment))
        .collect()
}

fn unmodelled(assessment: &Assessment) -> Option<String> {
    let unread = assessment.system.deployment.workers.iter().flat_map(|worker| &worker.unread);
    let names: IndexSet<&str> =
        unread.filter(|flag| flag.moves.is_some()).map(|flag| flag.name.as_str()).collect();
    (!names.is_empty()).then(|| format!("the effect of {} is not modelled", Vec::from_iter(names).join(", ")))
}

/// Only sessions use golden lengths: on random prompts, acceptance is a calibrated coefficient.
fn unmeasured_acceptance(assessment: &Assessment) -> Option<String> {
    let deployment = &assessment.system.deployment;
    let Workload::Agentic(_) = deployment.load.as_ref()?.workload else { return None };
    let draft = deployment.workers.get(deployment.decoder()?)?.draft.as_ref()?;
    let Some(curve) = &draft.golden else {
        return draft.pinned.is_none().then(|| "no golden acceptance length is known for this draft".into());
    };
    let (length, basis) = acceptance::length(&curve.thinking_on, draft.len);
    let place = match basis {
        Basis::Golden => return None,
        Basis::Fitted => "between",
        Basis::Extrapolated => "beyond",
    };
    (draft.pinned.is_none_or(|pinned| acceptance::same(pinned, length)))
        .then(|| format!("the acceptance length at draft length {} is fitted {place} golden ones", draft.len))
}
