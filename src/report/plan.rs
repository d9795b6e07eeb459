//! A plan as a table with its reasons, and as JSON.

use serde_json::{Value, json};

use super::terminal::labelled;
use super::{BOLD, Table, counted, paint, safe};
use crate::cost::acceptance::RuleOfThumb;
use crate::deployment::Role;
use crate::engine::{Offload, Settings};
use crate::plan::{HostTier, Plan, PlannedPoint, Rejection, Request};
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

/// With `why`, every layout that lost is listed.
pub fn text(plan: &Plan, request: &Request, why: bool) -> String {
    let title = paint(BOLD, &safe(&subject(request)));
    let losers =
        |heading| losers(plan, heading, why).map(|it| format!("\n{}", it.text())).unwrap_or_default();
    if plan.points.is_empty() {
        return format!(
            "{title}\n\n{}{}{}",
            labelled("", &nothing_fits(plan, request)),
            super::terminal::assumed(&request.tuner.site.assumptions()),
            losers("what is short")
        );
    }
    let reasons: String = reasons(plan, request)
        .iter()
        .map(|(heading, text)| labelled(&format!("{heading:9}"), text))
        .collect();
    format!(
        "{title}\n\n{}\n{reasons}{}",
        table(plan, request).text(),
        if why { losers("why it lost") } else { String::new() }
    )
}

pub(super) fn table(plan: &Plan, request: &Request) -> Table {
    let mut table = Table::new(HEADER.into_iter().chain(request.price.map(|_| "cost/Mtok")));
    for point in &plan.points {
        let cost = request.cost_per_million(point.tuned.forecast.tput_per_gpu);
        table.row(row(point).into_iter().chain(cost.map(|cost| format!("{cost:.3}"))));
        if let Some((settings, pool)) = point.tuned.prefill.as_ref().zip(point.pools.first()) {
            let layout = format!("+ {} x {} prefill", pool.count, settings.layout);
            table.row([String::new(), layout].into_iter().chain(cells(settings)));
        }
    }
    table
}

/// Every layout that lost, or only the largest of those that cannot run.
pub(super) fn losers(plan: &Plan, heading: &str, all: bool) -> Option<Table> {
    let most = plan.rejected.iter().map(|rejection| rejection.layout.gpus()).max()?;
    let mut table = Table::new(["layout", heading]);
    let shown = plan.rejected.iter().filter(|it| all || (!it.runs && it.layout.gpus() == most));
    shown.for_each(|rejection| table.row([loser(rejection), rejection.reason.clone()]));
    Some(table)
}

pub fn nothing_fits(plan: &Plan, request: &Request) -> String {
    let (site, most) = (request.tuner.site, request.space.most_gpus);
    let room =
        if most == site.host.gpus_per_node { "one node".into() } else { counted(most as usize, "GPU") };
    let verdict = match plan.rejected.is_empty() {
        true => {
            format!("{} has no layout of this model with the pinned sizes on {room}.", site.engine.title())
        }
        false => format!("Nothing fits on {room}."),
    };
    let advice = plan.smallest.map_or("No other layout would work either.".into(), |layout| {
        let option =
            if layout.gpus() > most { format!(" (--max-gpus {})", layout.gpus()) } else { String::new() };
        format!(
            "The smallest setup that works is {layout} on {}{option}.",
            counted(layout.gpus() as usize, "GPU")
        )
    });
    format!("{verdict} {advice}")
}

fn loser(Rejection { layout, role, prefill, .. }: &Rejection) -> String {
    match (role, prefill) {
        (_, Some(prefill)) => format!("{layout} decode + {prefill} prefill"),
        (Role::Prefill, None) => format!("{layout} prefill"),
        _ => layout.to_string(),
    }
}

/// The workers that decode.
pub fn arrangement(point: &PlannedPoint) -> String {
    let layout = point.tuned.settings.layout;
    match point.pools.as_slice() {
        [_, decode] => format!("{} x {layout} decode", decode.count),
        _ => layout.to_string(),
    }
}

/// The JSON's fields, without those that nest.
pub fn flat_table(plans: &[(Plan, Request)]) -> Table {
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
    const LATER: [&str; 2] = ["dram_utilization", "cost_per_million_tokens"];
    let mut table = Table::new(["layout"].into_iter().chain(FIELDS).chain(LATER).chain([
        "decode_workers",
        "prefill_workers",
        "prefill_layout",
    ]));
    for (point, request) in
        plans.iter().flat_map(|(plan, request)| plan.points.iter().map(move |it| (it, request)))
    {
        let fields = fields(point, request);
        let cells = FIELDS.into_iter().chain(LATER).map(|name| match &fields[name] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        });
        let pools = point.tuned.prefill.iter().flat_map(|prefill| {
            point.pools.iter().rev().map(|pool| pool.count.to_string()).chain([prefill.layout.to_string()])
        });
        table.row([point.tuned.settings.layout.to_string()].into_iter().chain(cells).chain(pools));
    }
    table
}

fn row(point: &PlannedPoint) -> Vec<String> {
    let forecast = &point.tuned.forecast;
    let results = [
        format!("{:.0}", forecast.tput_per_gpu),
        format!("{:.0}", forecast.interactivity()),
        forecast.limit().name().into(),
    ];
    [point.conc.to_string(), arrangement(point)]
        .into_iter()
        .chain(cells(&point.tuned.settings))
        .chain(results)
        .collect()
}

fn cells(settings: &Settings) -> [String; 5] {
    [
        Some(settings.draft.as_ref().map_or(0, |(_, len)| *len).to_string()),
        settings.max_seqs.map(|seqs| seqs.to_string()),
        settings.ladder.as_deref().map(short_ladder),
        settings.fraction.map(|fraction| format!("{fraction:.2}")),
        settings.offload.map(|(_, size)| format!("{size:.0}")),
    ]
    .map(|cell| cell.unwrap_or("-".into()))
}

fn short_ladder(sizes: &[u32]) -> String {
    match sizes {
        [first, second, _, .., last] => format!("{first},{second}..{last} ({})", sizes.len()),
        few => few.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
    }
}

/// Why the sweep looks as it does: a heading and a sentence or two for each choice.
pub(super) fn reasons(plan: &Plan, request: &Request) -> Vec<(&'static str, String)> {
    let (Some(light), Some(heavy)) = (plan.points.first(), plan.points.last()) else { return Vec::new() };
    let reasons = [
        ("Layout", layouts(plan)),
        ("Draft", break_evens(plan).or_else(|| drafting(light, heavy, request.rule_of_thumb))),
        ("Ladder", Some(ladder(heavy))),
        ("Memory", memory(heavy)),
        ("Offload", offload(heavy)),
        ("Range", range(plan).or_else(|| unserved(plan))),
        ("Error", Some(error(heavy))),
        ("Caution", caution(plan)),
    ];
    let reasons = reasons.into_iter().filter_map(|(heading, text)| Some((heading, text?)));
    reasons.chain(super::plan_running::reasons(plan, request)).collect()
}

fn layouts(plan: &Plan) -> Option<String> {
    let cannot_run = plan
        .rejected
        .iter()
        .filter(|rejection| !rejection.runs)
        .min_by_key(|r| std::cmp::Reverse(r.layout.tp));
    let beaten = plan.rejected.iter().find(|rejection| rejection.runs);
    let lines: Vec<String> =
        cannot_run.into_iter().chain(beaten).map(|r| format!("{}: {}.", loser(r), r.reason)).collect();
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
        let (conc, give) = (point.conc, if draft_len == 1 { "token gives" } else { "tokens give" });
        Some(format!(
            "At {conc}, {draft_len} {give} {speedup:.2}x (acceptance {acceptance:.2}, break-even {break_even:.2})."
        ))
    };
    let source = if rule.is_some() { "Your rule of thumb" } else { "As a rule of thumb there" };
    let rule = heavy.implied.map(|RuleOfThumb { m, f }| format!("{source}: m = {m:.2}, f = {f:.2}."));
    let mut sentences: Vec<String> = [describe(light), describe(heavy), rule].into_iter().flatten().collect();
    sentences.dedup();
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
    let HostTier { setting, value, gib_per_gpu, dram_utilization } = point.host_tier.as_ref()?;
    let host = &point.tuned.assessment.system.sized.last()?.host;
    Some(format!(
        "At {}, {setting} is {value}, which is {gib_per_gpu:.0} GiB for each GPU. With buffers, {} of them leave {:.0} of {:.0}: dram-utilization {:.2}.",
        point.conc,
        host.gpus,
        host.left()?,
        host.limit?,
        (*dram_utilization)?
    ))
}

fn unserved(plan: &Plan) -> Option<String> {
    let concs: Vec<String> = plan.unserved.iter().map(u32::to_string).collect();
    (!concs.is_empty()).then(|| {
        format!("No layout serves concurrency {} within its memory and the limits.", concs.join(", "))
    })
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
    let segment = |settings: &Settings| {
        settings.offload.filter(|(tool, _)| *tool == Offload::Mooncake).map(|(_, size)| size.gib())
    };
    let prefill = point.tuned.prefill.as_ref().zip(point.pools.first()).map(|(settings, pool)| {
        json!({
            "workers": pool.count,
            "layout": settings.layout,
            "max_num_seqs": settings.max_seqs,
            "max_num_batched_tokens": settings.token_budget,
            "capture_sizes": settings.ladder,
            "gpu_memory_utilization": settings.fraction,
        })
    });
    json!({
        "gpu": request.tuner.site.gpu.name,
        "gpus": point.tuned.gpus(),
        "workers": point.pools.last().map(|pool| pool.count),
        "prefill": prefill,
        "layout": settings.layout,
        "conc": point.conc,
        "draft_len": point.draft_len(),
        "max_num_seqs": settings.max_seqs,
        "max_num_batched_tokens": settings.token_budget,
        "capture_sizes": settings.ladder,
        "gpu_memory_utilization": settings.fraction,
        "mooncake_segment_gib": segment(point.tuned.prefill.as_ref().unwrap_or(settings)),
        "offload": point.host_tier,
        "dram_utilization": point.host_tier.as_ref().and_then(|tier| tier.dram_utilization),
        "cost_per_million_tokens": request.cost_per_million(forecast.tput_per_gpu),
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

pub fn document(plan: &Plan, request: &Request) -> Value {
    let site = request.tuner.site;
    let rejected = plan.rejected.iter().map(|Rejection { layout, role, prefill, runs, reason }| {
        json!({"layout": layout, "role": role.name(), "prefill_layout": prefill, "runs": runs, "reason": reason})
    });
    let reasons = reasons(plan, request).into_iter().map(|(_, text)| text);
    json!({
        "model": site.weights.model.name,
        "gpu": site.gpu.name,
        "engine": site.engine.name(),
        "engine_version": site.release.version.to_string(),
        "assumptions": site.assumptions(),
        "points": plan.points.iter().map(|point| fields(point, request)).collect::<Vec<_>>(),
        "rejected": rejected.collect::<Vec<_>>(),
        "smallest_setup": plan.smallest.map(|layout| json!({"gpus": layout.gpus(), "layout": layout})),
        "unserved": plan.unserved,
        "running": super::plan_running::json(plan, request),
        "reasons": reasons.chain(plan.points.is_empty().then(|| nothing_fits(plan, request))).collect::<Vec<_>>(),
    })
}

/// The forecast in a few words, for a recipe's comment.
pub fn comment(point: &PlannedPoint) -> String {
    let forecast = &point.tuned.forecast;
    format!("forecast: {:.0} tok/s/GPU, {:.0} tok/s/user", forecast.tput_per_gpu, forecast.interactivity())
}
