//! Commands for a shell: those of a plan, and our own.

use super::{counted, plan, safe};
use crate::engine::Command;
use crate::error::{Error, Result};
use crate::plan::{Plan, Request};

pub fn commands(planned: &Plan, request: &Request) -> Result<String> {
    let mut text = format!("# {}\n", safe(&plan::subject(request)));
    text.extend(request.tuner.site.assumptions().iter().map(|guess| format!("# Assumed: {}\n", safe(guess))));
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

/// On one line. A word that is not safe to print is spelled in bytes, as bash and zsh read it.
pub fn own_command(arguments: &[String]) -> String {
    let spelled = |word: &str| {
        let bytes = word.as_bytes().escape_ascii().to_string();
        format!("$'{}'", bytes.replace(':', "\\x3a").replace('#', "\\x23"))
    };
    let words = arguments.iter().map(|word| quoted(word).unwrap_or_else(|_| spelled(word)));
    std::iter::once("sweepcast".into()).chain(words).collect::<Vec<_>>().join(" ")
}

fn quoted(word: &str) -> Result<String> {
    let quoted = shlex::try_quote(word).ok().filter(|_| safe(word) == word);
    quoted
        .map(Into::into)
        .ok_or_else(|| Error::new(format!("`{word}` has a control character, so it is not put in a command")))
}
