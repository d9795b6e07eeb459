use crate::advise::cliff;
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::check::sessions::{agentic, retreat};
use crate::check::{Finding, Severity};
use crate::cost::forecast::Forecast;
use crate::deployment::{Knob, Role};

pub const RULE: Rule = Rule {
    name: "cache-cliff",
    class: Class::KvThrash,
    summary: "the sessions' contexts do not fit in the prefix cache",
    why: "An idle session still needs its context cached for its next turn. Sessions take turns, so once they do \
          not all fit, each evicts the next one's prefix and nearly every prompt is prefilled whole. The forecast \
          gives the region of this cliff, not its exact place, so a point that a late cliff would spare gets a note.",
    bad: Example::Recipe(
        "engine: {type: vllm}\nmodel: {path: moonshotai/Kimi-K3}\nresources: {gpu_type: b300}\n\
         roles:\n  agg: {args: {tensor-parallel-size: 8, enable-prefix-caching: true}}\n\
         benchmark: {env: {KV_OFFLOADING: none, CONC: 64}}\n",
    ),
    good: Example::Recipe(
        "engine: {type: vllm}\nmodel: {path: moonshotai/Kimi-K3}\nresources: {gpu_type: b300}\n\
         roles:\n  agg: {args: {tensor-parallel-size: 8, enable-prefix-caching: true}}\n\
         benchmark: {env: {KV_OFFLOADING: none, CONC: 4}}\n",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

fn check(subject: &Subject) -> Option<Finding> {
    let (worker, sized) = (subject.pool.worker, subject.pool.sized);
    let (conc, forecast) = agentic(subject.pool.study)?;
    if worker.role == Role::Decode || !worker.cache.prefix_caching || !forecast.has_fallen() {
        return None;
    }
    let message = format!(
        "at concurrency {conc}, only about {:.0}% of prefixes are still cached",
        100.0 * forecast.hit
    );
    let detail = format!(
        "a context of {:.0} tokens takes {}; each of {} ranks has {} for contexts on the GPU and {} on the host, \
         which holds copies",
        forecast.request.input,
        sized.ledger.footprint.idle(forecast.request.input),
        worker.ranks(),
        sized.ledger.token_pool(worker),
        sized.host.cache,
    );
    let tier = match worker.host_pools.first() {
        Some(pool) => format!("raise {}", pool.origin.name),
        None => "offload KV to host memory".into(),
    };
    let fix = format!("{}, or {tier}", retreat(subject.pool.study, Forecast::is_well_cached));
    let late =
        cliff::moved(&subject.pool.study.assessment, subject.pool.oracle().calibration.cliff_interval())?;
    let (severity, fix) = if late.has_fallen() {
        (Severity::Warning, fix)
    } else {
        (Severity::Note, format!("keep it to find the cliff, which may come later; to be safe, {fix}"))
    };
    let finding = RULE.finding(severity, worker.place(Knob::Layout), message, fix);
    Some(finding.because(detail).harm(1.0 - forecast.hit))
}
