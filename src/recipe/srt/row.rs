//! From a master row to the launches of the recipe that it names.

use super::matching::Wanted;
use super::roles;
use super::variants::{self, Variant};
use crate::deployment::{Role, Scenario};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::recipe::checkout::Checkout;
use crate::recipe::master::{Row, Sweep};
use crate::recipe::point::Resolution;
use crate::recipe::{Pool, Status};
use crate::source::Tree;

/// A row's candidate variants, expanded once for all its concurrencies.
pub struct RowRecipe<'a> {
    checkout: &'a Checkout<'a>,
    sweep: &'a Sweep,
    row: &'a Row,
    /// The recipe's path and the row's own selector, for points that get no further.
    name: Option<String>,
    candidates: Resolution<(Engine, Vec<Variant>)>,
}

impl<'a> RowRecipe<'a> {
    pub fn open(checkout: &'a Checkout<'a>, sweep: &'a Sweep, row: &'a Row) -> Self {
        let name = row.recipe.as_ref().map(|reference| locate(checkout, sweep, reference)).transpose();
        let candidates = roles::engine_named(&sweep.framework).and_then(|engine| {
            let at_row = |error: Error| error.or_at(&row.at);
            let name = name.clone().map_err(at_row)?;
            let name = name.ok_or_else(|| Status::Skipped("the row names no `srt-recipe`".into()))?;
            Ok((engine, expand(checkout, sweep, row, &name).map_err(at_row)?))
        });
        Self { checkout, sweep, row, name: name.ok().flatten(), candidates }
    }

    /// The name of the variant that serves a concurrency, and what it launches.
    pub fn resolve(&self, conc: u32) -> (Option<String>, Status) {
        match self.choose(conc) {
            Ok((variant, pools)) => {
                (Some(variant.name()), self.bind(pools).map_or_else(Status::Broken, Status::Resolved))
            }
            Err(status) => (self.name.clone(), status),
        }
    }

    fn choose(&self, conc: u32) -> Resolution<(&Variant, Vec<Pool>)> {
        let (engine, variants) = self.candidates.as_ref().map_err(Status::clone)?;
        let cause = match variants.as_slice() {
            [] => "the recipe has only a `base`; select it with `:base`".into(),
            [variant] if self.sweep.multinode => {
                return Ok((variant, roles::pools(&variant.recipe, Some(*engine))?));
            }
            several if self.sweep.multinode => {
                format!("a multi-node row must select one variant, and this recipe has {}", several.len())
            }
            _ => return Wanted { sweep: self.sweep, row: self.row, engine: *engine, conc }.choose(variants),
        };
        Err(Error::at(&self.row.at, cause).into())
    }

    /// Applies what the launcher writes into a recipe: worker sizes and the acceptance length.
    fn bind(&self, mut pools: Vec<Pool>) -> Result<Vec<Pool>> {
        for pool in &mut pools {
            // Older rows describe aggregated workers as `prefill`, with no decode workers.
            let stand_in = self.row.shape(Role::Prefill).filter(|_| pool.role == Role::Aggregated);
            let Some(shape) = self.row.shape(pool.role).or(stand_in) else { continue };
            if shape.stated_gpus.is_some() || !self.sweep.multinode {
                (pool.count, pool.gpus) = (shape.workers, Some(shape.gpus()));
            }
            pool.gpus.get_or_insert(shape.gpus());
        }
        pools.retain(|pool| pool.count > 0);
        if pools.is_empty() {
            return Err(Error::at(&self.row.at, "the row starts no workers"));
        }
        if self.row.scenario == Scenario::Agentic && self.row.drafts {
            let prefix = self.sweep.model_prefix.as_deref().unwrap_or_default();
            self.checkout.golden.inject(&mut pools, prefix, &self.row.at)?;
        }
        Ok(pools)
    }
}

/// A reference starts at the entry's `srt-recipe-dir`, or without one at the folder that holds `benchmarks`.
fn locate(checkout: &Checkout, sweep: &Sweep, reference: &str) -> Result<String> {
    let Some(dir) = &sweep.recipe_dir else { return Tree::join(checkout.home, reference) };
    let kind = if sweep.multinode { "multi_node" } else { "single_node" };
    let recipes = format!("{}/benchmarks/{kind}/srt-slurm-recipes", checkout.home);
    Tree::join(&Tree::join(&recipes, dir)?, reference)
}

/// The selected variants, each laid over the block that all recipes of its kind share.
fn expand(checkout: &Checkout, sweep: &Sweep, row: &Row, name: &str) -> Result<Vec<Variant>> {
    let (path, selector) =
        name.split_once(':').map_or((name, None), |(path, selector)| (path, Some(selector)));
    let mut variants = variants::select(&checkout.tree.yaml(path)?.root, selector)?;
    let common = match (row.scenario, sweep.multinode) {
        (Scenario::Agentic, _) => "agentic",
        (Scenario::Fixed, false) => "fixed-sequence-single",
        (Scenario::Fixed, true) => "fixed-sequence-multi",
    };
    let common = Tree::join(checkout.home, &format!("configs/srt-recipes/{common}.yaml"))?;
    if checkout.tree.exists(&common) {
        let common = checkout.tree.yaml(&common)?;
        for variant in &mut variants {
            variant.recipe = variants::merge(&common.root, &variant.recipe);
        }
    }
    Ok(variants)
}
