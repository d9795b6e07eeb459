use crate::advise::draft;
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::check::sessions::agentic;
use crate::check::{Finding, Severity};
use crate::cost::steady::Cap;
use crate::deployment::Knob;
use crate::study::Vary;

pub const RULE: Rule = Rule {
    name: "draft-length",
    class: Class::DraftLength,
    summary: "another draft length, or none, is clearly better at this load",
    why: "Each further draft token is accepted less often, and costs more as the batch grows. A length is reported \
          only if another gives both more throughput and more speed end to end, by more than the forecast's \
          own interval. Both are priced with a graph for every batch.",
    bad: Example::Command(
        "--gpu b200 --conc 512 -- vllm serve deepseek-ai/DeepSeek-R1-0528 -tp 8 \
         --speculative-config '{\"method\": \"mtp\", \"num_speculative_tokens\": 15}'",
    ),
    good: Example::Command(
        "--gpu b200 --conc 512 -- vllm serve deepseek-ai/DeepSeek-R1-0528 -tp 8 \
         --speculative-config '{\"method\": \"mtp\", \"num_speculative_tokens\": 2}'",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

const MORE_HITS: f64 = 0.05;
/// From this chance of a hit, more cache changes nothing.
const ALL_HITS: f64 = 0.99;

fn check(subject: &Subject) -> Option<Finding> {
    let (study, worker) = (subject.pool.study, subject.pool.worker);
    let (draft, traffic) = (worker.decoding_draft()?, study.expected()?);
    let (c, interval) = (&study.assessment.coefficients, study.assessment.interval);
    // Forecasts of sessions are dear. A clear gain needs a quicker pace or more cache hits, so most points need none.
    let pace = |len: u32| study.sized_with(Vary::DraftLen(draft, len)).pace(traffic, c);
    let promising = pace(draft.len)? * interval.sqrt();
    let misses = agentic(study).is_some() && traffic.hit < ALL_HITS;
    let mut hopeful = draft::known_lengths(study, draft);
    // Only a shorter draft leaves more room for the cache.
    hopeful.retain(|len| (misses && *len < draft.len) || pace(*len) >= Some(promising));
    if hopeful.is_empty() {
        return None;
    }
    let now = study.with(Vary::DraftLen(draft, draft.len)).expected()?.clone();
    let (len, best) = draft::best_of(&hopeful, study, draft)?;
    let throughput = best.tput_per_gpu / now.tput_per_gpu;
    let speed = best.end_to_end_interactivity() / now.end_to_end_interactivity();
    if throughput.min(speed) <= interval {
        return None;
    }
    let (better, fix) = match len {
        0 => ("no drafting".into(), "move this point to a row and a recipe that do not draft".into()),
        _ => (format!("draft length {len}"), format!("give this point a recipe that drafts {len} tokens")),
    };
    let conc = study.conc()?;
    let message = format!("at concurrency {conc}, {better} is clearly better than length {}", draft.len);
    let detail = format!(
        "with {:.2} tokens a step instead of {:.2}, throughput is {throughput:.2} times and end-to-end speed \
         {speed:.2} times as high; the forecast is good to a factor of {interval:.2}",
        best.accepted, now.accepted,
    );
    // A gain that comes from the KV that drafting takes is only as sure as the pool's size.
    let by_memory = now.typical.cap == Some(Cap::KvPool) || best.hit - now.hit > MORE_HITS;
    let severity = if by_memory { Severity::Note } else { Severity::Warning };
    let finding = RULE.finding(severity, worker.place(Knob::DraftLen), message, fix);
    Some(finding.because(detail).harm(throughput * speed).advised_by(&[draft::propose]))
}
