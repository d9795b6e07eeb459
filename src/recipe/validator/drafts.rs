//! The drafts of agentic points, whose acceptance the launcher forces from a golden curve.

use super::audit::{Audit, Scope};
use crate::catalog::DraftMethod;
use crate::deployment::{Role, Scenario};
use crate::engine::{self, Launch};
use crate::recipe::Point;
use crate::recipe::checkout::Checkout;
use crate::recipe::declared::{Subject, Weight};

pub fn audit(audit: &mut Audit, checkout: &Checkout, points: &[Point]) {
    audit.subject = Subject::Draft;
    let agentic = points.iter().filter(|point| point.id.scenario == Some(Scenario::Agentic));
    let mut seen = std::collections::HashSet::new();
    for point in agentic.filter(|point| seen.insert(&point.id.recipe)) {
        let generator = point.started().find(|pool| pool.role != Role::Prefill);
        let (Some(pool), Some(prefix), Some(name)) = (generator, &point.model_prefix, &point.id.recipe)
        else {
            continue;
        };
        let launch = &pool.launch;
        let draft = engine::outline(launch).ok().and_then(|outline| outline.draft);
        let Some(draft) = draft.filter(|draft| !draft.adaptive) else { continue };
        audit.scope = Scope::Recipe(name.clone());
        chain(audit, launch, prefix, draft.identity.method);
        let Some(holds) = checkout.golden.has_curve(prefix, &draft.identity, launch.engine) else { continue };
        let fix = "draft with the method and sampler of one of this model's identities, or add a curve";
        if let Some(breach) = audit.demand(holds, &launch.at, "no golden curve matches the draft", fix) {
            breach.message += &format!(" of `{prefix}`");
            breach.weight = Weight::Likely;
        }
    }
}

fn chain(audit: &mut Audit, launch: &Launch, prefix: &str, method: DraftMethod) {
    let Some(chain) = &launch.engine.demands().chain else { return };
    if !(chain.models.is_empty() || (chain.models.contains(&prefix) && method == DraftMethod::Mtp)) {
        return;
    }
    let mut demand = |name: &str, wanted: &str, message: String, is_certain: bool| {
        let flag = launch.spelled(name);
        let holds = flag.is_some_and(|flag| flag.text().eq_ignore_ascii_case(wanted));
        let at = flag.map_or(&launch.at, |flag| flag.value_at());
        let breach = audit.demand(holds, at, &message, &format!("set {name} to {wanted}"));
        if let (Some(breach), Some(flag), true) = (breach, flag, is_certain) {
            breach.set(name, flag.text(), wanted);
        }
    };
    if let Some(steps) = launch.spelled(chain.steps).and_then(|flag| flag.text().parse::<u64>().ok()) {
        let message = format!("the launcher needs `{}` to be `{}` + 1", chain.tokens, chain.steps);
        demand(chain.tokens, &steps.saturating_add(1).to_string(), message, true);
    }
    for (name, wanted) in chain.fixed {
        demand(name, wanted, format!("the launcher needs `{name}: {wanted}`"), false);
    }
}
