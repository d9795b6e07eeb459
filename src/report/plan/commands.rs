//! A plan as commands for a shell.

use super::{arrangement, comment, nothing_fits, subject};
use crate::engine::Command;
use crate::error::Result;
use crate::plan::{Plan, Request};
use crate::report::shell::quoted;
use crate::report::{counted, safe};

pub fn commands(plan: &Plan, request: &Request) -> Result<String> {
    let mut text = format!("# {}\n", safe(&subject(request)));
    text.extend(request.tuner.site.assumptions().iter().map(|guess| format!("# Assumed: {}\n", safe(guess))));
    if plan.points.is_empty() {
        text += &format!("# {}\n", safe(&nothing_fits(plan, request)));
    }
    for point in &plan.points {
        text += &format!("\n# Concurrency {}, {}; {}\n", point.conc, arrangement(point), comment(point));
        for pool in &point.pools {
            let gpus = pool.gpus.unwrap_or(1);
            if point.pools.len() > 1 || gpus > request.tuner.site.host.gpus_per_node {
                let workers = counted(pool.count as usize, &format!("{} worker", pool.role.name()));
                text += &format!("# {workers} of {gpus} GPUs; add your nodes' addresses, ranks and ports\n");
            }
            let Command { files, env, words } = Command::new(&pool.launch, pool.role);
            for (name, contents) in &files {
                text += &format!("printf '%s\\n' {} > {}\n", quoted(contents)?, quoted(name)?);
            }
            for (name, value) in &env {
                text += &format!("{name}={} ", quoted(value)?);
            }
            text += &(words.iter().map(|word| quoted(word)).collect::<Result<Vec<_>>>()?.join(" ") + "\n");
        }
    }
    Ok(text)
}
