//! A single-node row, served by the shell script that its launcher names after it.

use super::launcher::Launcher;
use super::variables::{Job, Variables};
use crate::deployment::{Role, Scenario};
use crate::error::{Error, Result};
use crate::recipe::checkout::Checkout;
use crate::recipe::master::{Row, Sweep};
use crate::recipe::point::{Outcome, Resolution};
use crate::recipe::{Pool, Status, shell};
use crate::source::Tree;

pub fn resolve<'a>(
    checkout: &'a Checkout,
    sweep: &'a Sweep,
    row: &'a Row,
) -> impl Iterator<Item = Outcome> + 'a {
    let script = locate(checkout, sweep, row);
    let mut runaway: Option<Outcome> = None;
    let mut variables = None;
    let point = move |conc: &u32| {
        let (launcher, path) = match (&script, &runaway) {
            (_, Some(outcome)) => return outcome.clone(),
            (Ok(found), None) => found,
            (Err(status), None) => return Outcome::new(None, status.clone()),
        };
        let mut read = |eval| {
            let job = Job { sweep, row, launcher, conc: *conc, eval };
            served(checkout, path, &job, &mut variables)
                .unwrap_or_else(|status| Outcome::new(Some(path.clone()), status))
        };
        let mut outcome = read(false);
        if outcome.pins_acceptance() && checkout.workflows.evaluates(row) {
            outcome.set_eval(read(true).status);
        }
        // One endless loop must not use up the budget of the whole checkout.
        if matches!(&outcome.status, Status::Skipped(why) if why.contains(shell::TOO_MANY_STEPS)) {
            runaway = Some(outcome.clone());
        }
        outcome
    };
    row.concs.iter().map(point)
}

/// `variables` are those of the row's previous job, if there was one.
fn served(
    checkout: &Checkout,
    path: &str,
    job: &Job,
    variables: &mut Option<Variables>,
) -> Resolution<Outcome> {
    let at = &job.row.at;
    let shape = job.row.shape(Role::Aggregated);
    let shape =
        shape.ok_or_else(|| Error::at(at, "a row with `prefill` or `decode` needs `multinode: true`"))?;
    checkout.tree.read(path).map_err(|error| error.or_at(at))?;
    let variables = variables.get_or_insert_with(|| job.variables(&checkout.workflows, shape));
    job.take_over(variables);
    let shell::Evaluation { launches, guesses, .. } =
        checkout.scripts.launches(path, variables, &checkout.budget)?;
    let [launch] = <[_; 1]>::try_from(launches).map_err(|launches| {
        Status::Skipped(format!(
            "the script starts {} engines, and how they share GPUs is not known",
            launches.len()
        ))
    })?;
    let pool = Pool { role: Role::Aggregated, count: 1, gpus: Some(shape.gpus()), launch };
    Ok(Outcome { guesses, ..Outcome::new(Some(path.into()), Status::Resolved(vec![pool])) })
}

/// The first script that a launcher of the row's runner finds, else the last that it would try.
fn locate<'a>(checkout: &'a Checkout, sweep: &Sweep, row: &Row) -> Resolution<(&'a Launcher, String)> {
    let (Some(prefix), Some(precision)) = (&sweep.model_prefix, &sweep.precision) else {
        return Err(Error::at(&sweep.entry.at, "the entry needs `model-prefix` and `precision`").into());
    };
    let prefix = prefix.split('_').next().unwrap_or(prefix);
    let folder = folder(checkout, row.scenario)?;
    let mut tried = Vec::new();
    for launcher in checkout.launchers.serving(&sweep.runner, &checkout.clusters) {
        for ending in launcher.script_endings(&sweep.framework, &row.spec_decoding) {
            let path = Tree::join(&folder, &format!("{prefix}_{precision}_{ending}"));
            tried.push((launcher, path.map_err(|error| error.or_at(&row.at))?));
        }
    }
    let found = tried.iter().find(|(_, path)| checkout.tree.exists(path)).or(tried.last());
    found.cloned().ok_or_else(|| Status::Skipped(format!("no launcher of `{}` names a script", sweep.runner)))
}

fn folder(checkout: &Checkout, scenario: Scenario) -> Result<String> {
    let folders: &[&str] = match scenario {
        Scenario::Agentic => &["benchmarks/single_node/agentic"],
        Scenario::Fixed => &["benchmarks/single_node/fixed_seq_len", "benchmarks/single_node", "benchmarks"],
    };
    let exists =
        |folder: &&&str| Tree::join(checkout.home, folder).is_ok_and(|path| checkout.tree.exists(&path));
    Tree::join(checkout.home, folders.iter().find(exists).or(folders.first()).unwrap_or(&""))
}
