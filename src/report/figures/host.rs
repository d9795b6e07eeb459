//! A node's memory, and the cache hits that it buys.

use super::{DARK, Drawn, axis, percent_axis, point_axis, spread};
use crate::cost::host_memory::HostLedger;
use crate::plan::profile::Profile;
use crate::report::plot::{Figure, Rule, Series, Style};
use crate::units::Bytes;

const NEARLY_ALL: f64 = 0.995;
const NO_POOL: &str = "No point keeps a cache or weights in host memory.";

/// For each point, the workers that take most of a node.
fn fullest(profile: &Profile) -> Vec<(&str, &HostLedger)> {
    let hosts = profile.points.iter().filter_map(|point| {
        let hosts = point.assessment.system.sized.iter().map(|sized| &sized.host);
        Some((point.label.as_str(), hosts.max_by(|a, b| a.pools.0.total_cmp(&b.pools.0))?))
    });
    hosts.filter(|(_, host)| host.pools > Bytes::ZERO).collect()
}

pub fn ledger(profile: &Profile) -> Drawn {
    let hosts = fullest(profile);
    let (_, first) = hosts.first().ok_or(NO_POOL)?;
    let series = |label: &str, style, colour, term: fn(&HostLedger) -> Option<Bytes>| Series {
        label: label.into(),
        style,
        points: (0..).zip(&hosts).filter_map(|(i, it)| Some((f64::from(i), term(it.1)?.gib()))).collect(),
        colour: Some(colour),
        ..Series::default()
    };
    let shared = first.limit.filter(|_| hosts.iter().all(|(_, host)| host.limit == first.limit));
    let limit = shared.map_or_else(
        || series("what its GPUs may use", Style::Rings, DARK, |host| host.limit),
        |limit| Series::limit(format!("host memory, {limit:.0}"), limit.gib(), hosts.len()),
    );
    let bars = [
        series("pools and their buffers", Style::Stack, 0, |host| Some(host.pools)),
        series("margin for the processes", Style::Stack, 1, |host| Some(host.margin)),
    ];
    let left = hosts.iter().filter_map(|(label, host)| Some((label, host.left()?)));
    Ok(Figure {
        name: "host-memory".into(),
        title: match left.min_by(|a, b| a.1.0.total_cmp(&b.1.0)) {
            Some((label, left)) if left < Bytes::ZERO => {
                format!("The pools of {label} need {:.0} more than the node has", left * -1.0)
            }
            Some((label, left)) => format!("The pools leave at least {left:.0} of a node, at {label}"),
            None => "The node's memory is not known, so the pools have no limit here".into(),
        },
        caption:
            "Each bar is one node, with the pools of all its GPU workers. Pools past the limit cannot be \
                  allocated; a margin past it means that the run may be killed under load."
                .into(),
        x: point_axis(hosts.iter().map(|(label, _)| *label)),
        y: axis("GiB on one node"),
        series: bars.into_iter().chain(Some(limit).filter(|it| !it.points.is_empty())).collect(),
        ..Figure::default()
    })
}

pub fn hit_rate(profile: &Profile) -> Drawn {
    let all: Vec<_> = profile.points.iter().filter_map(|it| Some((&it.label, it.hits.as_ref()?))).collect();
    let Some(&(label, neediest)) = all.iter().rev().min_by(|a, b| a.1.without.total_cmp(&b.1.without)) else {
        let no_sessions = "No hit rate is drawn: only running sessions reuse prefixes from a host pool.";
        return Err(if fullest(profile).is_empty() { NO_POOL } else { no_sessions });
    };
    // Curves that never leave the top would only hide each other.
    let heaviest = all.last().map(|it| it.0);
    let telling =
        all.into_iter().filter(|it| it.0 == label || Some(it.0) == heaviest || it.1.without < NEARLY_ALL);
    let shown = spread(telling.collect());
    let place = |(size, hit): (Bytes, f64)| (size.gib(), 100.0 * hit);
    let lines = shown.iter().map(|(label, hits)| Series {
        label: (*label).clone(),
        style: Style::Curve,
        points: hits.rates.iter().copied().map(place).collect(),
        ..Series::default()
    });
    let in_use = Series::rings("size in use", shown.iter().map(|(_, hits)| place(hits.chosen)).collect());
    let beyond = profile.heavier.iter().map(|(conc, hits)| Series {
        label: format!("c{conc}, past the sweep"),
        style: Style::Dashed,
        points: hits.rates.iter().copied().map(place).collect(),
        ..Series::default()
    });
    let ((size, hit), without) = (place(neediest.chosen), 100.0 * neediest.without);
    Ok(Figure {
        name: "hit-rate".into(),
        title: match neediest.without < NEARLY_ALL {
            true => format!(
                "At {label}, {size:.0} GiB for each GPU keeps {hit:.0}% of prefixes, against {without:.0}% with none"
            ),
            false => format!(
                "Up to {label}, the GPUs alone keep {without:.0}% of prefixes, so the host pool is a reserve"
            ),
        },
        caption: "Each curve is one concurrency, and its ring is the size in use. A ring should sit on the \
                  plateau: left of the cliff, sessions prefill their whole history again."
            .into(),
        x: axis(&format!("host pool for each GPU ({}), GiB", neediest.setting)),
        y: percent_axis("turns whose prefix is cached, %"),
        series: lines.chain(beyond).chain([in_use]).collect(),
        rules: Vec::from_iter(neediest.largest.map(|largest| Rule {
            label: format!("the most that fits, {largest:.0}"),
            at: largest.gib(),
            vertical: true,
        })),
        ..Figure::default()
    })
}
