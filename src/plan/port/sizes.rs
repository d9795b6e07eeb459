//! What the new hardware needs of each launch's settings. The values are the advisers'.

use super::edits::{Change, Request, Scope};
use super::{Porter, pools};
use crate::advise::{Adviser, Need, Sweep, batch_limit, fraction, host_pool, pinned_pool};
use crate::catalog::Gpu;
use crate::check::{CheckResult, Severity, Silencing};
use crate::engine::{self, LineEdit};
use crate::error::Result;
use crate::study::{PoolStudy, Studied};
use crate::units::Bytes;

/// One edit can bring out another fault, as a successor of a refused flag does.
const ROUNDS: usize = 3;

impl Porter<'_> {
    /// Leaves out what is tied to the old GPU.
    pub(super) fn untie(&mut self, from: &Gpu) -> Result<()> {
        // A variant's line may hide the base's.
        for _ in 0..ROUNDS {
            let before = self.edits.changes.len();
            self.edit(|points| pools(points).flat_map(|(_, pool)| tied(pool, from)).collect())?;
            if self.edits.changes.len() == before {
                break;
            }
            self.copy.drop_empty_variables();
            self.read()?;
        }
        Ok(())
    }

    /// Gives flags the names that the image's version of the engine has for them.
    pub(super) fn respell(&mut self) -> Result<()> {
        let before = self.edits.changes.len();
        for (_, pool) in pools(&self.points) {
            let certain = pool.worker.objections.iter().filter(|it| pool.worker.doubt_about(it).is_none());
            for refusal in certain {
                let Some((old, new)) = engine::renamed(refusal) else { continue };
                if self.copy.respell(&refusal.at, old, new) {
                    self.edits.changes.push(Change {
                        file: refusal.at.file.path.clone(),
                        role: None,
                        setting: old.into(),
                        from: Some(old.into()),
                        to: new.into(),
                        reason: refusal.message.clone(),
                    });
                }
            }
        }
        if self.edits.changes.len() > before { self.read() } else { Ok(()) }
    }

    /// Graphs come first, since fewer of them leave more for the pool. The entry has run with its margins, so those
    /// are widened only where the new hardware has less.
    pub(super) fn resize(&mut self) -> Result<()> {
        let (added, is_roomier) = (self.added, self.is_roomier);
        let for_gpu = |_: PoolStudy, need: Need| {
            need == Need::Survival || (need == Need::Margin && added < Bytes::ZERO)
        };
        self.advise(batch_limit::propose, for_gpu)?;
        let reason = format!(
            "the GPU has {:.0} {}",
            Bytes(added.0.abs()),
            if added < Bytes::ZERO { "less" } else { "more" }
        );
        self.edit(|points| {
            let edits = pools(points).flat_map(|(_, pool)| pinned_pool::resized(pool, added));
            edits.map(|edit| Scope::Smallest.asks(edit, &reason)).collect()
        })?;
        self.advise(fraction::propose, for_gpu)?;
        self.advise(host_pool::propose, |pool, need| match need {
            Need::Survival => true,
            Need::Margin => !is_roomier,
            Need::Speed => pool.study.expected().is_some_and(|forecast| forecast.is_near_cliff()),
        })
    }

    /// Makes each pool's first proposal that is wanted.
    pub(super) fn advise(
        &mut self,
        adviser: Adviser,
        is_wanted: impl Fn(PoolStudy, Need) -> bool,
    ) -> Result<()> {
        self.edit(|points| {
            let (sweep, mut requests) = (Sweep::new(points), Vec::new());
            for (_, pool) in pools(points) {
                if let Some(proposal) = adviser(pool, &sweep).into_iter().find(|it| is_wanted(pool, it.need))
                {
                    requests.extend(
                        proposal.edits.into_iter().map(|edit| Scope::Largest.asks(edit, &proposal.reason)),
                    );
                }
            }
            requests
        })
    }

    /// Makes the edits that `check --fix` would for warnings and errors.
    pub(super) fn mend(&mut self) -> Result<()> {
        let silencing = self.silencing;
        for _ in 0..ROUNDS {
            let before = self.edits.changes.len();
            self.edit(|points| fixes(points, silencing))?;
            if self.edits.changes.len() == before {
                break;
            }
        }
        Ok(())
    }
}

fn tied<'a>(pool: PoolStudy, from: &Gpu) -> Vec<Request<'a>> {
    let site = &pool.study.site;
    let role = pool.worker.role;
    let removal = |(name, why): (String, String)| {
        Scope::Largest.asks(LineEdit::new(pool.launch, role, &name, ""), &why)
    };
    let requests = engine::left_out(pool.launch, from, &site.gpu, &site.release).into_iter().map(removal);
    requests.filter(|request| request.edit.old.is_some()).map(Request::removing).collect()
}

fn fixes<'a>(points: &[Studied], silencing: &Silencing) -> Vec<Request<'a>> {
    let mut requests = Vec::new();
    for finding in CheckResult::new(points, silencing).findings {
        if finding.severity > Severity::Note {
            requests
                .extend(finding.edits.into_iter().map(|edit| Scope::Largest.asks(edit, &finding.message)));
        }
    }
    requests
}
