use crate::advise::concurrency;
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::check::sessions::{agentic, retreat};
use crate::check::{Finding, Severity};
use crate::cost::forecast::Forecast;
use crate::cost::steady::Cap;
use crate::deployment::{Knob, Role};
use crate::units::Seconds;

pub const RULE: Rule = Rule {
    name: "pool-overrun",
    class: Class::KvThrash,
    summary: "the requests in flight alone need far more than the KV pool",
    why: "A host tier keeps idle prefixes, but a running request needs its whole context on the GPU. The rest \
          wait or are preempted, so the first token takes minutes and throughput stops growing. Requests of \
          fixed length only queue, and are not judged.",
    bad: Example::Recipe(
        "engine: {type: vllm}\nmodel: {path: moonshotai/Kimi-K3}\nresources: {gpu_type: b300}\n\
         roles:\n  agg: {args: {tensor-parallel-size: 8, enable-prefix-caching: true, kv-offloading-size: 2400}}\n\
         benchmark: {env: {KV_OFFLOADING: dram, CONC: 32}}\n",
    ),
    good: Example::Recipe(
        "engine: {type: vllm}\nmodel: {path: moonshotai/Kimi-K3}\nresources: {gpu_type: b300}\n\
         roles:\n  agg: {args: {tensor-parallel-size: 8, enable-prefix-caching: true, kv-offloading-size: 2400}}\n\
         benchmark: {env: {KV_OFFLOADING: dram, CONC: 8}}\n",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// A shorter wait for the first token is a trade that an author may have chosen.
const LONG_WAIT: Seconds = Seconds(30.0);

fn check(subject: &Subject) -> Option<Finding> {
    let worker = subject.pool.worker;
    let (conc, forecast) = agentic(subject.pool.study)?;
    let full = |forecast: &Forecast| forecast.typical.cap == Some(Cap::KvPool);
    if worker.role == Role::Prefill {
        return None;
    }
    let overrun = concurrency::overrun(worker, subject.pool.sized, forecast)?;
    let places = forecast.in_flight / overrun;
    let message =
        format!("at concurrency {conc}, the requests in flight need {overrun:.1} times the KV pool");
    let detail = format!(
        "about {:.0} are in flight, and the pool runs {places:.0} of {:.0} tokens; the first token takes {}",
        forecast.in_flight,
        forecast.request.context(),
        forecast.ttft,
    );
    let severity = if forecast.ttft >= LONG_WAIT { Severity::Warning } else { Severity::Note };
    let fix = retreat(subject.pool.study, |forecast| !full(forecast));
    Some(RULE.finding(severity, worker.place(Knob::Layout), message, fix).because(detail).harm(overrun))
}
