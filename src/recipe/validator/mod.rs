//! What InferenceX's validator and launcher refuse, in a checkout of today's layout.
//! Source: `infx/matrix/validation.py`, `infx/srt_slurm/` and `infx/workflows/validate_perf_changelog.py`.

mod audit;
mod changelog;
mod drafts;
mod entry;
mod identities;
mod recipe;

use rayon::prelude::*;

use self::audit::{Audit, Scope, upheld};
use super::Point;
use super::checkout::Checkout;
use super::declared::Subject;
use super::entries::{Entries, Listed};

/// Gives each point the breaches of its entry, its row and its recipe.
pub fn validate(checkout: &Checkout, entries: &Entries, points: &mut [Point]) {
    let has_folder = entries.all.iter().filter(|it| it.entry.node.get(entry::RECIPE_FOLDER).is_some());
    if 2 * has_folder.count() <= entries.all.len() || checkout.clusters.labels().next().is_none() {
        return;
    }
    let mut found = Vec::new();
    // The masters change their form one at a time.
    for master in entries.all.chunk_by(|a, b| a.entry.key_at.file.path == b.entry.key_at.file.path) {
        let states_gpus =
            2 * master.iter().filter(|it| entry::states_gpus(&it.entry.node)).count() > master.len();
        let audit = |listed: &&Listed| {
            let mut audit = Audit::new(Subject::Entry);
            if entry::audit(&mut audit, checkout, listed.entry, states_gpus) {
                let own = listed.points(checkout, points);
                recipe::audit(&mut audit, checkout, &listed.entry.node, own);
                drafts::audit(&mut audit, checkout, own);
            }
            audit
        };
        let (read, unread): (Vec<&Listed>, Vec<&Listed>) = master.iter().partition(|it| !it.read.is_empty());
        let mut audits: Vec<Audit> = read.par_iter().map(audit).collect();
        if audits.iter().any(Audit::has_breach) {
            audits.par_extend(unread.par_iter().map(audit));
        }
        found.extend(read.iter().map(|listed| listed.read.clone()).zip(upheld(audits)));
    }
    for (range, breaches) in found {
        for point in points.get_mut(range).unwrap_or_default() {
            let own: Vec<_> = breaches.iter().filter(|(scope, _)| scope.holds(point)).collect();
            point.declared.breaches.extend(own.into_iter().map(|(_, breach)| breach.clone()));
        }
    }
    // These files belong to no one point.
    let shared = [identities::audits(checkout, points), changelog::audits(checkout, entries)];
    let breaches = shared.into_iter().flat_map(upheld).flatten().filter(|(scope, _)| *scope != Scope::Merged);
    if let Some(first) = points.first_mut() {
        first.declared.breaches.extend(breaches.map(|(_, breach)| breach));
    }
}
