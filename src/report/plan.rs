//! A plan as a table with its reasons, and as JSON.

use serde_json::{Value, json};

use super::terminal::labelled;
use super::{BOLD, Table, paint, safe};
use crate::cost::acceptance::RuleOfThumb;
use crate::plan::{Plan, PlannedPoint, Request};
use crate::tune::draft::DraftOption;
use crate::tune::extrapolation;

const HEADER: [&str; 10] = [
    "conc",
    "layout",
    "draft",
    "max seqs",
    "capture sizes",
    "mem util",
    "segment",
    "tok/s/GPU",
    "tok/s/user",
    "limit",
];

/// What the plan is for, in one line.
pub fn subject(request: &Request) -> String {
    let site = request.tuner.site;
    let workload =
        request.workload.lengths().map_or("agentic".into(), |(isl, osl)| format!("{isl} in, {osl} out"));
    let offload = request.tuner.offload.map(|tool| format!(", {} offload", tool.name())).unwrap_or_default();
    let (model, precision) = (&site.weights.model.name, site.weights.checkpoint.precision());
    let gpu = site.gpu.name.to_uppercase();
    format!(
        "{model} ({precision}) on {gpu}, {} {}, {workload}{offload}",
        site.engine.title(),
        site.release.version
    )
}

pub fn text(plan: &Plan, request: &Request) -> String {
    let title = paint(BOLD, &safe(&subject(request)));
    if plan.points.is_empty() {
        let mut table = Table::new(["layout", "what is short"]);
        let most = plan.rejected.iter().map(|rejection| rejection.layout.gpus()).max();
        for rejection in plan.rejected.iter().filter(|rejection| Some(rejection.layout.gpus()) == most) {
            table.row([rejection.layout.to_string(), rejection.reason.clone()]);
        }
        return format!("{title}\n\nNothing fits on one node.\n\n{}", table.text());
    }
    let mut table = Table::new(HEADER);
    plan.points.iter().for_each(|point| table.row(row(point)));
    let reasons: String = reasons(plan, request)
        .iter()
        .map(|(heading, text)| labelled(&format!("{heading:9}"), text))
        .collect();
    format!("{title}\n\n{}\n{reasons}", table.text())
}

/// The JSON's fields, without those that nest.
pub fn flat_table(plan: &Plan, request: &Request) -> Table {
    const FIELDS: [&str; 14] = [
        "gpu",
        "gpus",
        "conc",
        "draft_len",
        "max_num_seqs",
        "capture_sizes",
        "gpu_memory_utilization",
        "mooncake_segment_gib",
        "tput_per_gpu",
        "tput_low",
        "tput_high",
        "tpot_ms",
        "ttft_ms",
        "limit",
    ];
    let mut table = Table::new(["layout"].into_iter().chain(FIELDS));
    for point in &plan.points {
        let fields = fields(point, request);
        let cells = FIELDS.map(|name| match &fields[name] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        });
        table.row([point.tuned.settings.layout.to_string()].into_iter().chain(cells));
    }
    table
}

fn row(point: &PlannedPoint) -> Vec<String> {
    let (settings, forecast) = (&point.tuned.settings, &point.tuned.forecast);
    let or_dash = |value: Option<String>| value.unwrap_or("-".into());
    vec![
        point.conc.to_string(),
        settings.layout.to_string(),
        point.draft_len().to_string(),
        or_dash(settings.max_seqs.map(|seqs| seqs.to_string())),
        or_dash(settings.ladder.as_deref().map(short_ladder)),
        or_dash(settings.fraction.map(|fraction| format!("{fraction:.2}"))),
        or_dash(settings.offload.map(|(_, size)| format!("{size:.0}"))),
        format!("{:.0}", forecast.tput_per_gpu),
        format!("{:.0}", forecast.interactivity()),
        forecast.limit().name().into(),
    ]
}

fn short_ladder(sizes: &[u32]) -> String {
    match sizes {
        [first, second, _, .., last] => format!("{first},{second}..{last} ({})", sizes.len()),
        few => few.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
    }
}

/// Why the sweep looks as it does: a heading and a sentence or two for each choice.
fn reasons(plan: &Plan, request: &Request) -> Vec<(&'static str, String)> {
    let (Some(light), Some(heavy)) = (plan.points.first(), plan.points.last()) else { return Vec::new() };
    let reasons = [
        ("Layout", layouts(plan)),
        ("Draft", break_evens(plan).or_else(|| drafting(light, heavy, request.rule_of_thumb))),
        ("Ladder", Some(ladder(heavy))),
        ("Memory", memory(heavy)),
        ("Offload", offload(heavy)),
        ("Range", range(plan)),
        ("Error", Some(error(heavy))),
        ("Caution", caution(plan)),
    ];
    reasons.into_iter().filter_map(|(heading, text)| Some((heading, text?))).collect()
}

fn layouts(plan: &Plan) -> Option<String> {
    let cannot_run = plan
        .rejected
        .iter()
        .filter(|rejection| !rejection.runs)
        .min_by_key(|r| std::cmp::Reverse(r.layout.tp));
    let beaten = plan.rejected.iter().find(|rejection| rejection.runs);
    let lines: Vec<String> =
        cannot_run.into_iter().chain(beaten).map(|r| format!("{}: {}.", r.layout, r.reason)).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}

fn break_evens(plan: &Plan) -> Option<String> {
    let mut points = plan.points.iter().filter(|point| !point.break_evens.is_empty());
    let describe = |point: &PlannedPoint| {
        let lengths: Vec<String> = point
            .break_evens
            .iter()
            .map(|one| format!("{:.2} for {}", one.break_even, one.draft_len))
            .collect();
        format!(" At {}: {} tokens.", point.conc, lengths.join(", "))
    };
    let ends: String = [points.next()?].into_iter().chain(points.next_back()).map(describe).collect();
    Some(format!(
        "None is chosen, as no acceptance curve is known. Drafting pays above these acceptance lengths.{ends}"
    ))
}

fn drafting(light: &PlannedPoint, heavy: &PlannedPoint, rule: Option<RuleOfThumb>) -> Option<String> {
    let describe = |point: &PlannedPoint| {
        let drafted = point.drafts.iter().filter(|option| option.draft_len > 0);
        let best = drafted.clone().max_by(|a, b| a.speedup.total_cmp(&b.speedup));
        let DraftOption { draft_len, acceptance, break_even, speedup, .. } =
            *drafted.clone().find(|option| option.draft_len == point.draft_len()).or(best)?;
        let conc = point.conc;
        Some(format!(
            "At {conc}, {draft_len} tokens give {speedup:.2}x (acceptance {acceptance:.2}, break-even {break_even:.2})."
        ))
    };
    let source = if rule.is_some() { "Your rule of thumb" } else { "As a rule of thumb there" };
    let rule = heavy.implied.map(|RuleOfThumb { m, f }| format!("{source}: m = {m:.2}, f = {f:.2}."));
    let sentences: Vec<String> = [describe(light), describe(heavy), rule].into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn ladder(point: &PlannedPoint) -> String {
    format!(
        "Sizes count tokens, and each ladder holds its fullest batch. At {}, padding costs {:.1}% of decode time.",
        point.conc,
        100.0 * point.ladder.loss
    )
}

fn memory(point: &PlannedPoint) -> Option<String> {
    let ledger = &point.tuned.assessment.system.sized.first()?.ledger;
    Some(format!(
        "At {}, each GPU holds {:.0} of weights and {:.0} of KV and state, with {} free at the peak.",
        point.conc,
        ledger.weights.total(),
        ledger.kv,
        ledger.headroom
    ))
}

fn offload(point: &PlannedPoint) -> Option<String> {
    let (_, segment) = point.tuned.settings.offload?;
    let host = &point.tuned.assessment.system.sized.first()?.host;
    Some(format!(
        "Write the segment as {:.0}GB: it is for each GPU and read as GiB. {} of them and their buffers leave {:.0} of {:.0}.",
        segment.gib(),
        host.gpus,
        host.left()?,
        host.limit?
    ))
}

fn range(plan: &Plan) -> Option<String> {
    let (conc, forecast) = plan.beyond.as_ref()?;
    Some(format!(
        "Concurrency {conc} would give {:.0} tok/s/GPU with a first token after {}; the limit there is {}.",
        forecast.tput_per_gpu,
        forecast.ttft,
        forecast.limit().name()
    ))
}

fn error(point: &PlannedPoint) -> String {
    let assessment = &point.tuned.assessment;
    let assumed: String =
        assessment.system.deployment.assumptions.iter().map(|a| format!(" Assumed: {a}.")).collect();
    format!(
        "Four times in five, throughput is within a factor of {:.2} of the forecast.{assumed}",
        assessment.interval
    )
}

fn caution(plan: &Plan) -> Option<String> {
    let reasons = plan.points.iter().flat_map(|point| extrapolation::reasons(&point.tuned.assessment));
    let reasons: Vec<String> = super::terminal::tally(reasons).into_keys().collect();
    (!reasons.is_empty()).then(|| format!("This is an extrapolation: {}.", reasons.join("; ")))
}

fn fields(point: &PlannedPoint, request: &Request) -> Value {
    let (settings, forecast, interval) =
        (&point.tuned.settings, &point.tuned.forecast, point.tuned.assessment.interval);
    json!({
        "gpu": request.tuner.site.gpu.name,
        "gpus": settings.layout.gpus(),
        "layout": settings.layout,
        "conc": point.conc,
        "draft_len": point.draft_len(),
        "max_num_seqs": settings.max_seqs,
        "max_num_batched_tokens": settings.token_budget,
        "capture_sizes": settings.ladder,
        "gpu_memory_utilization": settings.fraction,
        "mooncake_segment_gib": settings.offload.map(|(_, size)| size.gib()),
        "tput_per_gpu": forecast.tput_per_gpu,
        "tput_low": forecast.tput_per_gpu / interval,
        "tput_high": forecast.tput_per_gpu * interval,
        "tpot_ms": forecast.tpot.ms(),
        "ttft_ms": forecast.ttft.ms(),
        "tokens_per_user": forecast.interactivity(),
        "limit": forecast.limit(),
        "novelty": point.tuned.assessment.novelty,
        "extrapolation": extrapolation::reasons(&point.tuned.assessment),
        "padding_loss": point.ladder.loss,
        "drafts": point.drafts,
        "break_evens": point.break_evens,
        "rule_of_thumb": point.implied,
    })
}

pub fn json(plan: &Plan, request: &Request) -> String {
    let site = request.tuner.site;
    let rejected =
        plan.rejected.iter().map(|rejection| json!({"layout": rejection.layout, "reason": rejection.reason}));
    super::json(json!({
        "model": site.weights.model.name,
        "engine": site.engine.name(),
        "engine_version": site.release.version.to_string(),
        "points": plan.points.iter().map(|point| fields(point, request)).collect::<Vec<_>>(),
        "rejected": rejected.collect::<Vec<_>>(),
        "reasons": reasons(plan, request).into_iter().map(|(_, text)| text).collect::<Vec<_>>(),
    }))
}

/// The forecast in a few words, for a recipe's comment.
pub fn comment(point: &PlannedPoint) -> String {
    let forecast = &point.tuned.forecast;
    format!("forecast: {:.0} tok/s/GPU, {:.0} tok/s/user", forecast.tput_per_gpu, forecast.interactivity())
}
