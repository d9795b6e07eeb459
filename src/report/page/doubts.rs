//! Risks that are no rule's finding, but that a review should not miss.

use indexmap::IndexSet;

use super::{Charted, Risk};
use crate::document::{Finding, PointId};
use crate::report::first_few;

/// A guessed engine version, which every figure rests on.
pub fn guessed_version(sweeps: &[&Charted]) -> Option<Risk> {
    let guesses: IndexSet<&String> =
        sweeps.iter().flat_map(|sweep| &sweep.profile.guessed_versions).collect();
    if guesses.is_empty() {
        return None;
    }
    let guesses = first_few(guesses.into_iter().cloned(), "; ");
    let why = "Versions differ in how they size memory, in their defaults and in speed, so every figure and \
               verdict here rests on the guess.";
    Some(Risk {
        details: vec![
            ("Why", why.into()),
            ("Fix", "give the version that will run with `--engine-version`".into()),
        ],
        ..Risk::note("guessed version", format!("the engine's version is a guess: {guesses}"))
    })
}

/// Points whose memory is tight, but that `check` has no warning for. The worst that has not run is named.
pub fn thin_headroom(sweeps: &[(&str, &Charted)], found: &[Finding]) -> Option<Risk> {
    let warned = found.iter().filter(|finding| finding.class == "gpu-headroom");
    let warned: Vec<&PointId> = warned.flat_map(|finding| finding.ids()).collect();
    let (mut thin, mut lists) = (Vec::new(), Vec::new());
    for (name, sweep) in sweeps {
        let of = if sweeps.len() > 1 { format!(" of {name}") } else { String::new() };
        let mut own: Vec<_> = sweep.profile.thin().collect();
        own.retain(|(point, _)| !warned.contains(&&PointId::new(&point.id)));
        if !own.is_empty() {
            lists.push(first_few(own.iter().map(|(point, _)| point.label.clone()), ", ") + &of);
        }
        thin.extend(
            own.into_iter().map(|(point, ledger)| {
                (format!("{}{of}", point.label), point.assessment.is_measured(), ledger)
            }),
        );
    }
    let (worst, ran, ledger) =
        thin.iter().min_by(|a, b| a.1.cmp(&b.1).then(a.2.safety().total_cmp(&b.2.safety())))?;
    let (outlook, fix) = if *ran {
        (
            "it has run, but a small change could end that".into(),
            "lower its memory fraction with any other edit",
        )
    } else {
        (
            format!("a {:.0}% chance of running out", 100.0 * ledger.risk()),
            "run that point first, or lower its memory fraction",
        )
    };
    let message = format!(
        "{worst} has {} of GPU memory to spare, give or take {}: {outlook}",
        ledger.headroom, ledger.spread
    );
    let mut details = vec![("Fix", fix.into())];
    details.extend((thin.len() > 1).then(|| ("Points", lists.join("; "))));
    Some(Risk { details, ..Risk::note("thin headroom", message) })
}
