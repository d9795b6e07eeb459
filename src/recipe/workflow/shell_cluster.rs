//! A multi-node row that names no srt-slurm recipe: its launcher is evaluated for one node of each role.

use super::variables::Job;
use crate::deployment::Role;
use crate::engine::{Launch, Word};
use crate::recipe::checkout::Checkout;
use crate::recipe::master::{Row, Sweep};
use crate::recipe::point::{Outcome, Resolution};
use crate::recipe::shell::PLACEHOLDER;
use crate::recipe::{Pool, Status};

pub fn resolve(checkout: &Checkout, sweep: &Sweep, row: &Row, concs: &[u32]) -> Outcome {
    let read = |eval| {
        read(checkout, sweep, row, concs, eval).unwrap_or_else(|status| match status {
            Status::Skipped(why) => {
                let reason = format!("`{}` starts without srt-slurm, and {why}", sweep.framework);
                Outcome::new(None, Status::Skipped(reason))
            }
            other => Outcome::new(None, other),
        })
    };
    let mut outcome = read(false);
    if outcome.pins_acceptance() && checkout.workflows.evaluates(row) {
        outcome.set_eval(read(true).status);
    }
    outcome
}

fn read(checkout: &Checkout, sweep: &Sweep, row: &Row, concs: &[u32], eval: bool) -> Resolution<Outcome> {
    let launchers = checkout.launchers.serving(&sweep.runner, &checkout.clusters);
    // Of a label's launchers, one that knows of several nodes.
    let launcher = launchers.iter().find(|launcher| launcher.mentions("multi_node")).or(launchers.first());
    let launcher = launcher.ok_or_else(|| Status::Skipped(format!("`{}` has no launcher", sweep.runner)))?;
    let job = Job { sweep, row, launcher, conc: concs.last().copied().unwrap_or(1), eval };
    let (mut pools, mut guesses, mut rank) = (Vec::new(), Vec::new(), 0_u32);
    let shapes: Vec<_> = row.shapes.iter().filter(|shape| shape.workers > 0).collect();
    for shape in &shapes {
        let mut variables = job.cluster_variables(&checkout.workflows, shape, concs);
        variables.insert("SLURM_PROCID".into(), Word::new(rank.to_string(), &row.at));
        let found = checkout.scripts.launch_on_node(&launcher.path, &variables, &checkout.budget)?;
        let role = if shapes.len() == 1 { Role::Aggregated } else { shape.role };
        for mut launch in found.launches {
            let repeats = pools.iter().any(|pool: &Pool| flags_of(&pool.launch) == flags_of(&launch));
            if repeats || takes_other_role(&launch, role) {
                return Err(Status::Skipped(format!("node {rank} does not start a {} worker", role.name())));
            }
            launch.flags.iter_mut().flat_map(|flag| &mut flag.values).for_each(settle_addresses);
            place(&mut launch, role, &found.looked_up);
            pools.push(Pool { role, count: shape.workers, gpus: None, launch });
        }
        guesses.extend(found.guesses);
        // Prefill's nodes come first, and no node starts two workers.
        let nodes = row.settings.get("PREFILL_NODES").and_then(|word| word.text.parse().ok());
        rank = shape.workers.max(nodes.unwrap_or(0));
    }
    guesses.sort();
    guesses.dedup();
    Ok(Outcome { guesses, ..Outcome::new(Some(launcher.path.clone()), Status::Resolved(pools)) })
}

/// A JSON value is known well enough if only the addresses in it are not.
fn settle_addresses(word: &mut Word) {
    let Ok(serde_json::Value::Object(entries)) = serde_json::from_str(&word.text) else { return };
    let is_address = |key: &str| {
        ["ip", "host", "hostname", "addr", "address"].iter().any(|end| key.rsplit('_').next() == Some(end))
    };
    if entries.iter().all(|(key, value)| is_address(key) || !value.to_string().contains(PLACEHOLDER)) {
        word.unknown = None;
    }
}

fn flags_of(launch: &Launch) -> Vec<(&str, String)> {
    launch.flags.iter().map(|flag| (flag.name.as_str(), flag.text())).collect()
}

/// Whether a flag's value names the opposite role, and none names its own.
fn takes_other_role(launch: &Launch, role: Role) -> bool {
    let other = if role == Role::Decode { Role::Prefill } else { Role::Decode };
    let names = |role: Role| launch.flags.iter().any(|flag| flag.text() == role.name());
    names(other) && !names(role)
}

/// Points each flag at the line of YAML that it came from, which is lost when a command is passed on as text.
fn place(launch: &mut Launch, role: Role, looked_up: &[(String, Word)]) {
    let looked_up: Vec<_> = (looked_up.iter())
        .map(|(key, word)| (key.replace('_', "-"), word.text.replace('\n', " ") + " ", word))
        .collect();
    for flag in &mut launch.flags {
        let (value, written) = (flag.text(), format!("--{} {} ", flag.name, flag.text()).replace("  ", " "));
        let mut sources = looked_up
            .iter()
            .filter(|(key, line, word)| (*key == flag.name && word.text == value) || line.contains(&written));
        // Prefill's settings are read before decode's.
        let source = if role == Role::Decode { sources.next_back() } else { sources.next() };
        if let Some((_, _, word)) = source {
            flag.at = word.at.clone();
            flag.values.iter_mut().for_each(|value| value.at = word.at.clone());
        }
    }
}
