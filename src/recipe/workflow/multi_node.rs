//! A multi-node row whose `additional-settings` name an srt-slurm recipe in `CONFIG_FILE`.

use std::iter::repeat_n;

use super::launcher::Launcher;
use super::shell_cluster;
use crate::deployment::Scenario;
use crate::engine::{self, Word};
use crate::error::{Error, Result};
use crate::recipe::checkout::Checkout;
use crate::recipe::master::{Row, Sweep};
use crate::recipe::point::{Outcome, Resolution};
use crate::recipe::{Pool, Status, srt};
use crate::source::Tree;

const RECIPE_FOLDERS: [&str; 2] =
    ["benchmarks/multi_node/srt-slurm-recipes", "benchmarks/multi_node/srt_slurm_recipes"];
const INJECTOR: &str = "runners/inject_synthetic_acceptance.py";

/// One for each of the row's concurrencies.
pub fn resolve<'a>(
    checkout: &'a Checkout,
    sweep: &'a Sweep,
    row: &'a Row,
) -> Box<dyn Iterator<Item = Outcome> + 'a> {
    let own_launcher = ["llmd", "llm-d", "tilert"].iter().any(|name| sweep.framework.contains(name));
    match row.settings.get("CONFIG_FILE") {
        Some(reference) if !own_launcher => {
            Box::new(repeat_n(from_recipe(checkout, sweep, row, reference), row.concs.len()))
        }
        // Each load of an agentic row is a job of its own.
        _ if row.scenario == Scenario::Agentic => Box::new(
            row.concs.chunks(1).map(move |concs| shell_cluster::resolve(checkout, sweep, row, concs)),
        ),
        _ => Box::new(repeat_n(shell_cluster::resolve(checkout, sweep, row, &row.concs), row.concs.len())),
    }
}

/// One deployment serves all of the row's concurrencies.
fn from_recipe(checkout: &Checkout, sweep: &Sweep, row: &Row, reference: &Word) -> Outcome {
    let job = Job { checkout, row, launchers: checkout.launchers.serving(&sweep.runner, &checkout.clusters) };
    let mut outcome = job.read(reference, true);
    if outcome.pins_acceptance() && checkout.workflows.evaluates(row) {
        let own = if job.launcher_mentions("EVAL_CONFIG_FILE") {
            row.settings.get("EVAL_CONFIG_FILE")
        } else {
            None
        };
        let injector = Tree::join(checkout.home, INJECTOR).and_then(|path| checkout.tree.read(&path));
        let injects = injector.is_ok_and(|injector| !injector.text.contains("EVAL_ONLY"));
        let mut eval = job.read(own.unwrap_or(reference), injects).status;
        if let Status::Resolved(pools) = &mut eval {
            // Some launchers delete a variable's line from the recipe with `sed` before an eval job.
            let deleted = |name: &str| job.launchers.iter().any(|launcher| launcher.deletes(name));
            pools.iter_mut().for_each(|pool| pool.launch.env.retain(|name, _| !deleted(name)));
        }
        outcome.set_eval(eval);
    }
    outcome
}

struct Job<'a> {
    checkout: &'a Checkout<'a>,
    row: &'a Row,
    launchers: Vec<&'a Launcher>,
}

impl Job<'_> {
    fn launcher_mentions(&self, words: &str) -> bool {
        self.launchers.iter().any(|launcher| launcher.mentions(words))
    }

    fn read(&self, reference: &Word, injects: bool) -> Outcome {
        let (path, selector) = srt::split_selector(&reference.text);
        let mut outcome = match self.locate(path) {
            Ok((tree, path)) => srt::only_variant(tree, &path, selector, &self.checkout.budget),
            Err(status) => Outcome::new(Some(reference.text.clone()), status),
        };
        if let Status::Resolved(pools) = &mut outcome.status
            && injects
            && let Err(status) = self.inject(pools)
        {
            outcome.status = status;
        }
        if let Status::Broken(error) = &mut outcome.status {
            error.at.get_or_insert_with(|| reference.at.clone());
        }
        outcome
    }

    /// The launcher clones srt-slurm and copies the checkout's recipes over its own.
    fn locate(&self, path: &str) -> Resolution<(&Tree, String)> {
        let Checkout { tree, home, srt_slurm, .. } = self.checkout;
        let below = path.strip_prefix("recipes/");
        let copied = self.launchers.iter().flat_map(|launcher| launcher.sources_of(path));
        let mirrored =
            below.into_iter().flat_map(|below| RECIPE_FOLDERS.map(|folder| format!("{folder}/{below}")));
        let places = copied.chain(mirrored).chain([path.to_owned()]).map(|place| Tree::join(home, &place));
        let places = places.collect::<Result<Vec<_>>>()?;
        if let Some(place) = places.iter().find(|place| tree.exists(place)) {
            return Ok((tree, place.clone()));
        }
        if let Some(other) = srt_slurm.filter(|other| other.exists(path)) {
            return Ok((other, path.into()));
        }
        // A recipe whose neighbours are here was meant to be here too.
        let has_folder =
            |place: &&String| place.rsplit_once('/').is_some_and(|(folder, _)| tree.exists(folder));
        match places.iter().find(has_folder) {
            Some(place) => Ok((tree, place.clone())),
            None if path.starts_with("benchmarks/") => Ok((tree, Tree::join(home, path)?)),
            None => Err(Status::Skipped(
                match srt_slurm {
                    Some(_) => {
                        "the recipe is not in this checkout of srt-slurm; the launcher may use another branch"
                    }
                    None => {
                        "the recipe is in the srt-slurm repository; name a checkout of it with `--srt-slurm`"
                    }
                }
                .into(),
            )),
        }
    }

    fn inject(&self, pools: &mut [Pool]) -> Resolution<()> {
        let asked = self.row.settings.get("SYNTHETIC_ACCEPTANCE").is_some_and(|word| word.text == "true");
        if !asked || !self.launcher_mentions("inject_synthetic_acceptance") {
            return Ok(());
        }
        let Some(stated) = self.row.settings.get("SYNTHETIC_ACCEPTANCE_LENGTH") else {
            let reason =
                "the launcher looks up the acceptance length, as no `SYNTHETIC_ACCEPTANCE_LENGTH` is set";
            return Err(Status::Skipped(reason.into()));
        };
        let length = stated.text.trim().parse().ok().filter(|length: &f64| length.is_finite());
        let length =
            length.ok_or_else(|| Error::at(&stated.at, "`SYNTHETIC_ACCEPTANCE_LENGTH` must be a number"))?;
        for pool in pools {
            if pool.launch.engine.pins_every_role() || engine::outline(&pool.launch)?.draft.is_some() {
                engine::inject_acceptance(&mut pool.launch, length, &stated.at)?;
            }
        }
        Ok(())
    }
}
