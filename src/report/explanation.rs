//! The working behind a point's figures.

use super::terminal::labelled;
use super::{Table, counted};
use crate::document::{Derivation, ExplainedCoefficient, ExplainedStep, MemoryTerm, StepTerm, TermWork};

/// Terms below this share of their step are summed in one row.
const SMALL: f64 = 0.005;
/// The coefficients that have a row with their factors.
const MOST_MOVED: usize = 6;

const STEP_RULE: &str = "A row takes each x count x scale. Each is a latency, a wait of hypot(busy, other) - busy, or \
    hypot(bytes / (peak x share), operations / (peak x share)). Scale is 1 / software_efficiency, and for \
    the draft also its passes and draft_cost.";

pub fn text(explanation: &Derivation) -> String {
    let mut text = memory(&explanation.memory);
    if !explanation.steps.is_empty() {
        text += &format!("\n{}", labelled("", STEP_RULE));
        text.extend(explanation.steps.iter().map(step));
        text += &figures(explanation);
        text += &coefficients(explanation);
    }
    text
}

/// Four significant digits, or all before the point.
fn number(value: f64) -> String {
    if value.abs() < 1e-9 {
        return "0".into();
    }
    let decimals = (3.0 - value.abs().log10().floor()).max(0.0) as usize;
    let digits = format!("{value:.decimals$}");
    if decimals == 0 { digits } else { digits.trim_end_matches('0').trim_end_matches('.').into() }
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

fn memory(terms: &[MemoryTerm]) -> String {
    let part = |terms: &[MemoryTerm]| {
        let product =
            |it: &MemoryTerm| format!("{} {} x {}", it.name, number(it.size_gib), number(it.coefficient));
        format!("{}: {}.", terms[0].part, joined(terms.iter().map(product), " + "))
    };
    let role = |terms: &[MemoryTerm]| {
        let parts = joined(terms.chunk_by(|a, b| a.part == b.part).map(part), " ");
        let rule = "activations are the larger of pass and sampler, plus reserved";
        let words = format!("{}, as GiB x coefficient ({rule}). {parts}", terms[0].role);
        format!("\n{}", labelled("memory      ", &words))
    };
    terms.chunk_by(|a, b| a.role == b.role).map(role).collect()
}

fn price(term: &StepTerm) -> String {
    let work = |it: &TermWork, size: f64, unit: &str| {
        let [amount, peak] = [it.amount, it.peak_per_s].map(|value| number(value / size));
        format!("{amount} {unit} / ({peak} x {})", number(it.share))
    };
    let bytes = term.bytes.iter().map(|it| format!("moves {}", work(it, 1e9, "GB")));
    let operations = term.operations.iter().map(|it| work(it, 1e12, "TFLOP"));
    let wait =
        term.wait.iter().map(|it| format!("busy {}, other {}", number(it.busy_ms), number(it.other_ms)));
    joined(bytes.chain(operations).chain(wait), ", ")
}

fn step(step: &ExplainedStep) -> String {
    let batch = [step.sequences, step.prefill_tokens, step.padded_tokens, step.all_tokens].map(number);
    let [sequences, prompt, padded, all] = batch;
    let mut table = Table::new([
        step.name,
        "ms",
        "each",
        "count",
        "scale",
        "work / (peak a second x share)",
        "coefficients",
    ]);
    let (large, small): (Vec<_>, Vec<_>) = step.terms.iter().partition(|term| term.ms >= SMALL * step.ms);
    for term in large {
        let name = if term.part == "draft" { format!("draft: {}", term.name) } else { term.name.into() };
        let shares = term.bytes.iter().chain(&term.operations).map(|it| it.coefficient.clone());
        let names = joined(shares.chain(term.latency.clone()), ", ");
        let [each, count, scale] = [term.each_ms, term.count, term.scale].map(number);
        table.row([name, format!("{:.3}", term.ms), each, count, scale, price(term), names]);
    }
    if !small.is_empty() {
        let ms: f64 = small.iter().map(|term| term.ms).sum();
        table.row([counted(small.len(), "small term"), format!("{ms:.3}")]);
    }
    format!(
        "\n{}= {:.3} ms for {sequences} sequences and {prompt} prompt tokens: {padded} tokens padded, {all} real on all ranks\n",
        table.text(),
        step.ms
    )
}

fn figures(Derivation { figures, caches, loads, .. }: &Derivation) -> String {
    let given = figures.iter().filter(|it| it.formula.is_none());
    let given = given.map(|it| format!("{} {} ({})", it.name, number(it.value), it.meaning));
    let mut text = format!("\n{}", labelled("given       ", &joined(given, "; ")));
    for cache in caches {
        let needs = cache.needs.iter().map(|it| format!("{} x {}", it.share, number(it.need)));
        let [size, hit] = [cache.size, cache.hit].map(number);
        let words = format!(
            "{size} {} hits {hit} = the sum of share x Phi(ln(size / need) / spread) over the pauses, \
             whose share x need is {}",
            cache.unit,
            joined(needs, ", ")
        );
        text += &labelled(&format!("{:<12}", cache.name), &words);
    }
    if !loads.is_empty() {
        let levels = loads.iter().filter(|it| it.chance >= 5e-4);
        let levels = levels.map(|it| format!("{}: {:.3} x {}", it.in_flight, it.chance, number(it.rate)));
        text += &labelled("loads       ", &format!("as in flight: chance x rate. {}", joined(levels, ", ")));
    }
    let mut table = Table::new(["figure", "value", "formula, with times in ms"]);
    for (figure, formula) in figures.iter().filter_map(|it| Some((it, it.formula.as_ref()?))) {
        table.row([figure.name.into(), number(figure.value), format!("{formula}  [{}]", figure.meaning)]);
    }
    format!("{text}\n{}", table.text())
}

fn coefficients(Derivation { coefficients, trend_day, .. }: &Derivation) -> String {
    let moved = |it: &ExplainedCoefficient| (it.value / it.base).ln().abs();
    let mut used: Vec<_> = coefficients.iter().filter(|it| it.used).collect();
    used.sort_by(|a, b| moved(b).total_cmp(&moved(a)));
    let (most, rest) = used.split_at(MOST_MOVED.min(used.len()));
    let mut table =
        Table::new(["coefficient", "value", "base", "strongest factors (of a share: on its odds)"]);
    for it in most {
        let factors =
            it.factors.iter().take(2).map(|it| format!("x{:.2} {}", it.factor.powf(it.power), it.key));
        table.row([it.name.clone(), number(it.value), number(it.base), joined(factors, "; ")]);
    }
    let mut rest: Vec<_> =
        rest.iter().map(|it| format!("{} {} ({})", it.name, number(it.value), number(it.base))).collect();
    rest.sort();
    let trend = trend_day.as_ref().map_or("none applies".into(), |day| format!("taken at a build of {day}"));
    let rest = labelled("others      ", &format!("as value (base): {}", rest.join(", ")));
    format!("\n{}{rest}{}", table.text(), labelled("trend       ", &trend))
}
