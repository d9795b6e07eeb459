//! The batch that runs against the batch that was asked for.

use super::{DARK, Drawn, axis};
use crate::plan::LadderCost;
use crate::plan::profile::{Ladders, Profile};
use crate::report::plot::{Figure, Rule, Series, Style};

/// Batch sizes rarer than this share of steps do not widen the figure.
const RARE: f64 = 1e-4;
/// Losses closer than this count as the same, so that the heavier point is drawn.
const SAME_LOSS: f64 = 0.005;
const FEWEST_SIZES: usize = 16;

pub fn padding(profile: &Profile) -> Drawn {
    let all = profile.points.iter().filter_map(|point| Some((point, point.ladders.as_ref()?)));
    let (point, Ladders { shares, own, default }) = all
        .max_by_key(|(point, ladders)| (point.starts, (ladders.own.loss / SAME_LOSS) as i64))
        .ok_or("No worker decodes.")?;
    let common = shares.iter().rposition(|share| *share > RARE).map_or(shares.len(), |last| last + 1);
    let reach = (common + common / 2).max(FEWEST_SIZES).min(shares.len());
    let by_size = |label: &str, style, colour, values: &mut dyn Iterator<Item = f64>| Series {
        label: label.into(),
        style,
        points: (1..).map(f64::from).zip(values).take(reach).collect(),
        colour: Some(colour),
        ..Series::default()
    };
    // A tread ends at the size that it runs, so it starts at the batch before.
    let steps = |label, colour, ladder: &LadderCost| {
        let mut treads =
            by_size(label, Style::Steps, colour, &mut ladder.padded.iter().copied().map(f64::from));
        let end = treads.points.last().copied();
        treads.points = treads.points.iter().map(|(seqs, tokens)| (seqs - 1.0, *tokens)).chain(end).collect();
        treads
    };
    let width = point.decoder().map_or(1, |worker| worker.width());
    let other = default.as_ref().filter(|default| default.padded != own.padded);
    let series = [
        (point.assessment.forecast.is_some())
            .then(|| by_size("share of steps", Style::Backdrop, 0, &mut shares.iter().copied())),
        other.map(|default| steps("engine's default", 1, default)),
        Some(steps("this ladder", 0, own)),
        Some(by_size("real tokens", Style::Dashed, DARK, &mut (1..).map(|seqs| f64::from(seqs * width)))),
    ];
    let against = other.map(|it| format!(", against {:.1}% by default", 100.0 * it.loss)).unwrap_or_default();
    let histogram = match point.assessment.forecast {
        Some(_) => "It matters only where the grey histogram says that steps occur.",
        None => "With no load given, every batch size counts the same.",
    };
    Ok(Figure {
        name: "padding".into(),
        title: format!(
            "At {}, padding and missing graphs cost {:.1}% of decode time{against}",
            point.label,
            100.0 * own.loss
        ),
        caption: format!(
            "A batch runs at the next captured size, so the gap above the dashed line is wasted work. {histogram}"
        ),
        x: axis("sequences in the batch of one rank"),
        y: axis("tokens run, padding included"),
        series: series.into_iter().flatten().collect(),
        rules: Vec::from_iter(own.first_uncaptured.filter(|seqs| *seqs as usize <= reach).map(|seqs| Rule {
            label: "first batch with no full graph".into(),
            at: seqs.into(),
            vertical: true,
        })),
        ..Figure::default()
    })
}
