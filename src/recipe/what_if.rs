//! Applying `--set` to a point.

use super::{Point, Status};
use crate::catalog::{Catalog, closest_curves};
use crate::engine::{self, Launch, WhatIf};
use crate::error::Result;

impl Point {
    /// Changes the launches of the roles that each setting names. Returns whether any was changed.
    pub fn change(&mut self, settings: &[WhatIf], catalog: &Catalog) -> Result<bool> {
        let Status::Resolved(mut pools) = self.status.clone() else { return Ok(false) };
        let mut changed = false;
        for pool in &mut pools {
            let before = engine::outline(&pool.launch).ok().and_then(|outline| outline.draft);
            for setting in settings.iter().filter(|setting| setting.role.is_none_or(|role| role == pool.role))
            {
                setting.apply(&mut pool.launch)?;
                changed = true;
            }
            if let Some(before) = before {
                self.follow_draft_length(&mut pool.launch, (before.len, before.pinned), catalog)?;
            }
        }
        self.status = Status::Resolved(pools);
        Ok(changed)
    }

    /// A pinned acceptance belongs to one draft length, so a new length gets its own golden value.
    fn follow_draft_length(
        &self,
        launch: &mut Launch,
        old: (u32, Option<f64>),
        catalog: &Catalog,
    ) -> Result<()> {
        let draft = engine::outline(launch)?.draft;
        let stale =
            draft.filter(|draft| draft.len != old.0 && draft.pinned.is_some() && draft.pinned == old.1);
        let Some((draft, prefix)) = stale.zip(self.model_prefix.as_deref()) else { return Ok(()) };
        let golden = [&self.curves[..], &catalog.curves].into_iter().find_map(|curves| {
            closest_curves(curves, &[prefix], &draft.identity).first()?.thinking_on.get(&draft.len).copied()
        });
        golden.map_or(Ok(()), |length| engine::inject_acceptance(launch, length, &self.at))
    }
}
