//! What drafting gains, what it must accept, and what it costs a step.

use super::{DARK, Drawn, GREY, axis, spread};
use crate::cost::acceptance::Basis;
use crate::cost::bill::StepTime;
use crate::plan::profile::{Profile, Profiled};
use crate::report::plot::{Axis, Figure, Rule, Series, Style};
use crate::units::Seconds;

const NO_DRAFT: &str = "No draft of this model is known, or none fits.";
const NO_LOAD: &str = "Drafting is compared under a load, and no point has a forecast.";

fn why_none(profile: &Profile, otherwise: &'static str) -> &'static str {
    match profile.points.iter().any(|point| point.forecast().is_some()) {
        _ if profile.draft.is_none() => NO_DRAFT,
        true => otherwise,
        false => NO_LOAD,
    }
}

fn draft_len(point: &Profiled) -> u32 {
    point.decoder().map_or(0, |worker| worker.draft_len())
}

pub fn speedup(profile: &Profile) -> Drawn {
    let shown = spread(profile.points.iter().filter(|point| point.drafts.len() > 1).collect());
    let (Some(light), Some(heavy)) = (shown.first(), shown.last()) else {
        return Err(why_none(profile, "No speed-up is drawn, as this draft's acceptance is not known."));
    };
    let best = |point: &Profiled| {
        let most = point.drafts.iter().map(|option| option.speedup).fold(1.0, f64::max);
        format!("{most:.1}x at {}", point.label)
    };
    let gives = if shown.iter().any(|point| draft_len(point) > 0) { "gives" } else { "would give" };
    let ends = if shown.len() > 1 { format!("{} and {}", best(light), best(heavy)) } else { best(light) };
    let lines = shown.iter().map(|point| Series {
        label: point.label.clone(),
        points: point.drafts.iter().map(|option| (option.draft_len.into(), option.speedup)).collect(),
        ..Series::default()
    });
    let in_use = shown.iter().filter_map(|point| {
        let option = point.drafts.iter().find(|option| option.draft_len == draft_len(point))?;
        Some((option.draft_len.into(), option.speedup))
    });
    Ok(Figure {
        name: "draft-speedup".into(),
        title: format!("Drafting {gives} up to {ends}"),
        caption: "Speed is end to end, with the wait for the first token. Each line is one concurrency, and its ring is the length \
                  that the sweep runs. Below break-even, drafting slows users down."
            .into(),
x: axis("draft length, tokens"),
        y: Axis { from_zero: false, ..axis("speed-up over no drafting, x") },
        series: lines.chain([Series::rings("length in use", in_use.collect())]).collect(),
        rules: vec![Rule { label: "break-even".into(), at: 1.0, vertical: false }],
        ..Figure::default()
    })
}

fn break_evens(point: &Profiled) -> Vec<(f64, f64)> {
    let ranked = point.drafts.iter().map(|option| (option.draft_len, option.break_even));
    let all = ranked.chain(point.break_evens.iter().map(|one| (one.draft_len, one.break_even)));
    all.filter(|(len, _)| *len > 0).map(|(len, break_even)| (len.into(), break_even)).collect()
}

/// Golden values apart from fitted ones, or else what the forecast assumes.
fn acceptance_series(profile: &Profile, light: &Profiled) -> Vec<Series> {
    let curve = profile.golden_curve();
    let series = |label: &str, style, colour, points| Series {
        label: label.into(),
        style,
        colour: Some(colour),
        points,
        ..Series::default()
    };
    let of = |kept: fn(Basis) -> bool| {
        curve.iter().filter(|it| kept(it.basis)).map(|it| (f64::from(it.draft_len), it.length)).collect()
    };
    let assumed = light.drafts.iter().filter(|option| option.draft_len > 0 && curve.is_empty());
    let assumed = assumed.map(|option| (option.draft_len.into(), option.acceptance)).collect();
    let fixed = light.deployment().load.as_ref().is_some_and(|load| load.workload.lengths().is_some());
    vec![
        series("", Style::Curve, GREY, of(|_| true)),
        series("golden, measured", Style::Dots, 0, of(|basis| basis == Basis::Golden)),
        series("fitted, not measured", Style::Rings, 0, of(|basis| basis != Basis::Golden)),
        series(if fixed { "fitted, on random prompts" } else { "as given" }, Style::Line, 0, assumed),
    ]
}

pub fn acceptance(profile: &Profile) -> Drawn {
    let priced: Vec<_> = profile.points.iter().filter(|point| !break_evens(point).is_empty()).collect();
    let (Some(light), Some(heavy)) = (priced.first(), priced.last()) else {
        return Err(why_none(profile, NO_DRAFT));
    };
    let telling = priced.iter().rfind(|point| draft_len(point) > 0).unwrap_or(heavy);
    let mut loads = vec![heavy, telling, light];
    loads.dedup_by_key(|point| &point.label);
    let needed = loads.into_iter().zip([5, 1, 2]).map(|(point, colour)| Series {
        label: format!("break-even at {}", point.label),
        style: Style::Dashed,
        points: break_evens(point),
        colour: Some(colour),
        ..Series::default()
    });
    let len = draft_len(telling).max(1);
    let title = match telling.drafts.iter().find(|option| option.draft_len == len) {
        Some(option) => format!(
            "At {}, a draft of {len} yields {:.2} tokens a step and breaks even at {:.2}",
            telling.label, option.acceptance, option.break_even
        ),
        None => format!(
            "At {}, a draft of {len} must yield {:.2} tokens a step to pay",
            telling.label,
            break_evens(telling).iter().find(|it| it.0 >= f64::from(len)).map_or(1.0, |it| it.1)
        ),
    };
    let series = acceptance_series(profile, light).into_iter().chain(needed);
    Ok(Figure {
        name: "acceptance".into(),
        title,
        caption:
            "A draft length pays where its acceptance lies above the break-even line of that load. The gap \
                  is how far real traffic can fall short of the curve before drafting loses."
                .into(),
        x: Axis { from_zero: false, ..axis("draft length, tokens") },
        y: axis("acceptance length, tokens a step"),
        series: series.filter(|series| !series.points.is_empty()).collect(),
        ..Figure::default()
    })
}

type Part = (&'static str, fn(&StepTime) -> Seconds);

const PARTS: [Part; 6] = [
    ("dense layers", |step| step.dense),
    ("experts", |step| step.experts),
    ("attention", |step| step.attention),
    ("collectives", |step| step.communication),
    ("overhead", |step| step.overhead),
    ("drafting", |step| step.draft),
];

pub fn step_time(profile: &Profile) -> Drawn {
    let timed = profile.points.iter().filter_map(|point| Some((point, point.steps.as_ref()?)));
    let (Some((light, few)), Some((heavy, many))) =
        (timed.clone().min_by_key(|(_, steps)| steps.batch), timed.max_by_key(|(_, steps)| steps.batch))
    else {
        return Err(why_none(profile, NO_DRAFT));
    };
    let (Some(plain), Some(widest)) = (many.times.first(), many.times.last()) else { return Err(NO_DRAFT) };
    let by_width = |times: &[StepTime], part: fn(&StepTime) -> Seconds| {
        (0..).zip(times).map(|(len, step)| (f64::from(len), part(step).ms())).collect()
    };
    let present = PARTS.into_iter().enumerate().filter(|(_, (_, part))| part(widest) > Seconds::ZERO);
    let bars = present.map(|(colour, (label, part))| Series {
        label: label.into(),
        style: Style::Stack,
        points: by_width(&many.times, part),
        colour: Some(colour),
        ..Series::default()
    });
    let lightest = (few.batch < many.batch).then(|| Series {
        label: format!("whole step at {}, batch of {}", light.label, few.batch),
        points: by_width(&few.times, StepTime::total),
        colour: Some(DARK),
        ..Series::default()
    });
    let growth = |(_, part): &Part| (part(widest) - part(plain)).0;
    let grows_most = PARTS.iter().max_by(|a, b| growth(a).total_cmp(&growth(b))).map_or("", |part| part.0);
    Ok(Figure {
        name: "step-time".into(),
        title: format!(
            "At {}, verifying {} tokens takes {:.1}x as long as 1; the largest rise is in {grows_most}",
            heavy.label,
            many.times.len(),
            widest.total() / plain.total()
        ),
        caption: format!(
            "Each bar is one decode step of {} on a rank, with no padding. The slower the bars grow, the \
             cheaper a draft.",
            crate::report::counted(many.batch as usize, "sequence")
        ),
        x: Axis {
            categories: (1..=many.times.len()).map(|width| width.to_string()).collect(),
            ..axis("verify width: draft length + 1, tokens")
        },
        y: axis("step time, ms"),
        series: bars.chain(lightest).collect(),
        ..Figure::default()
    })
}
