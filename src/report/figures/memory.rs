//! One GPU's memory: where it goes, and how likely it is to run out.

use super::{Drawn, MOST_LINES, axis, percent_axis, point_axis};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::Role;
use crate::plan::profile::{Profile, Risk};
use crate::report::plot::{Axis, Figure, Rule, Series, Style};
use crate::units::Bytes;

type Term = (&'static str, fn(&Ledger) -> Bytes);

const TERMS: [Term; 7] = [
    ("routed experts", |ledger| ledger.loaded_parts().0),
    ("other weights", |ledger| ledger.loaded_parts().1),
    ("draft", |ledger| ledger.weights.draft),
    ("KV and state", |ledger| ledger.kv.max(Bytes::ZERO)),
    ("activations", |ledger| ledger.activations),
    ("graphs", |ledger| ledger.graphs),
    ("runtime and late workspaces", |ledger| ledger.context + ledger.runtime + ledger.late),
];

/// One figure for the workers that decode, and one for those that only prefill.
pub fn ledgers(profile: &Profile) -> impl Iterator<Item = Figure> {
    let of = |prefill: bool| -> Vec<(&str, &Ledger)> {
        let pools = profile.points.iter().flat_map(|point| {
            let pools = point.assessment.system.pools();
            let kept = pools.filter(move |(worker, _)| (worker.role == Role::Prefill) == prefill);
            kept.map(|(_, sized)| (point.label.as_str(), &sized.ledger))
        });
        pools.collect()
    };
    let (decoding, prefilling) = (of(false), of(true));
    let gpu = if prefilling.is_empty() { "GPU" } else { "decode GPU" };
    let proviso = proviso(profile);
    [
        ledger("memory-ledger", gpu, &decoding, proviso),
        ledger("memory-ledger-prefill", "prefill GPU", &prefilling, proviso),
    ]
    .into_iter()
    .flatten()
}

/// Ends a title that would otherwise reassure.
fn proviso(profile: &Profile) -> &'static str {
    match (!profile.guessed_versions.is_empty(), profile.guessed_sizes) {
        (true, true) => ", if the guessed engine version and model sizes are right",
        (true, false) => ", if the guessed engine version is right",
        (false, true) => ", if the guessed model sizes are right",
        (false, false) => "",
    }
}

fn ledger(name: &str, gpu: &str, ledgers: &[(&str, &Ledger)], proviso: &str) -> Option<Figure> {
    let (fullest, least) = ledgers.iter().min_by(|a, b| a.1.headroom.0.total_cmp(&b.1.headroom.0))?;
    let used =
        TERMS.into_iter().enumerate().filter(|(_, (_, term))| ledgers.iter().any(|it| term(it.1).0 > 0.0));
    let bars = used.map(|(colour, (label, term))| Series {
        label: label.into(),
        style: Style::Stack,
        points: (0..).zip(ledgers).map(|(i, (_, ledger))| (f64::from(i), term(ledger).gib())).collect(),
        colour: Some(colour),
        ..Series::default()
    });
    let Ledger { total, headroom, .. } = least;
    Some(Figure {
        name: name.into(),
        title: match ledgers.iter().find(|(_, ledger)| ledger.kv <= Bytes::ZERO) {
            _ if *headroom < Bytes::ZERO => {
                format!("At its peak, {fullest} needs {} more than a {gpu} has", *headroom * -1.0)
            }
            Some((label, _)) => format!("At {label}, the budget of a {gpu} leaves nothing for KV"),
            None => format!("Every point leaves at least {headroom} of each {gpu} free at its peak{proviso}"),
        },
        caption: format!(
            "Each bar is one {gpu} at its fullest moment, and must stay under the dashed line. The KV pool \
             takes what the engine's budget leaves, so the slices above it decide whether a run survives."
        ),
        x: point_axis(ledgers.iter().map(|(label, _)| *label)),
        y: axis("GiB on one GPU"),
        series: bars
            .chain([Series::limit(format!("GPU memory, {total}"), total.gib(), ledgers.len())])
            .collect(),
        ..Figure::default()
    })
}

pub fn risk(profile: &Profile) -> Drawn {
    let worst = profile.risks.first().ok_or("No point could be read.")?;
    let percent = |(fraction, risk): (f64, f64)| (fraction, 100.0 * risk);
    let name = |Risk { label, role, layout, .. }: &Risk| match role {
        Role::Aggregated => format!("{layout} at {label}"),
        _ => format!("{layout} {} at {label}", role.name()),
    };
    let shown = profile.risks.iter().take(MOST_LINES);
    let lines = shown.clone().map(|risk| Series {
        label: name(risk),
        style: Style::Curve,
        points: risk.curve.iter().copied().map(percent).collect(),
        ..Series::default()
    });
    let in_use = Series::rings("fraction in use", shown.map(|risk| percent(risk.chosen)).collect());
    let (fraction, chance) = percent(worst.chosen);
    let chance = if chance < 1.0 { "under 1%".into() } else { format!("{chance:.0}%") };
    let proviso = proviso(profile);
    let accepted = 100.0 * profile.accepted_risk;
    Ok(Figure {
        name: "memory-risk".into(),
        title: match profile.risks.iter().flat_map(|risk| &risk.curve).all(|it| it.1 < profile.accepted_risk)
        {
            true => {
                format!("The KV pool stops growing in time to keep the risk low at any utilisation{proviso}")
            }
            false => {
                format!(
                    "The tightest point, {}, runs at {fraction:.2} with a risk of {chance}{proviso}",
                    worst.label
                )
            }
        },
        caption:
            "Each curve is the fullest point of one layout, and its ring is the setting in use. A ring on \
                  the flat part is safe; one on the slope is a bet on terms that are only estimated."
                .into(),
        x: Axis { from_zero: false, ..axis("GPU memory utilisation, the engine's fraction") },
        y: percent_axis("chance of running out of memory, %"),
        series: lines.chain([in_use]).collect(),
        rules: vec![Rule { label: format!("accepted risk, {accepted:.1}%"), at: accepted, vertical: false }],
        ..Figure::default()
    })
}
