//! A plan as commands for a shell.

use super::{counted, plan, safe};
use crate::engine::Command;
use crate::error::{Error, Result};
use crate::plan::{Plan, Request};

pub fn commands(planned: &Plan, request: &Request) -> Result<String> {
    let mut text = format!("# {}\n", safe(&plan::subject(request)));
    if planned.points.is_empty() {
        text += &format!("# {}\n", safe(&plan::nothing_fits(planned, request)));
    }
    for point in &planned.points {
        text += &format!(
            "\n# Concurrency {}, {}; {}\n",
            point.conc,
            plan::arrangement(point),
            plan::comment(point)
        );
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

fn quoted(word: &str) -> Result<String> {
    let quoted = shlex::try_quote(word).ok().filter(|_| safe(word) == word);
    quoted
        .map(Into::into)
        .ok_or_else(|| Error::new(format!("`{word}` has a control character, so it is not put in a command")))
}
