//! A plan as commands for a shell.

use super::{arrangement, comment};
use crate::document::{Plan, PlannedLaunch, PlannedPoint, Plans};
use crate::error::Result;
use crate::report::shell::quoted;
use crate::report::{counted, safe};

pub fn commands(plans: &Plans) -> Result<String> {
    if let Some(like) = &plans.like {
        let points: Vec<_> = plans.points.iter().collect();
        return Ok(format!("# {}\n{}", safe(&like.subject), of_points(&points, like.gpus_per_node)?));
    }
    Ok(plans.each().map(|(plan, points)| of_plan(plan, &points)).collect::<Result<Vec<_>>>()?.join("\n"))
}

fn of_plan(plan: &Plan, points: &[&PlannedPoint]) -> Result<String> {
    let mut text = format!("# {}\n", safe(&plan.subject));
    text.extend(plan.assumptions.iter().map(|guess| format!("# Assumed: {}\n", safe(guess))));
    if points.is_empty() {
        text += &format!("# {}\n", safe(&plan.reasons.join(" ")));
    }
    Ok(text + &of_points(points, plan.gpus_per_node)?)
}

fn of_points(points: &[&PlannedPoint], gpus_per_node: u32) -> Result<String> {
    let mut text = String::new();
    for point in points {
        text += &format!("\n# Concurrency {}, {}; {}\n", point.conc, arrangement(point), comment(point));
        for PlannedLaunch { role, workers, gpus, files, env, command } in &point.launches {
            if point.launches.len() > 1 || *gpus > gpus_per_node {
                let workers = counted(*workers as usize, &format!("{role} worker"));
                text += &format!("# {workers} of {gpus} GPUs; add your nodes' addresses, ranks and ports\n");
            }
            for (name, contents) in files {
                text += &format!("printf '%s\\n' {} > {}\n", quoted(contents)?, quoted(name)?);
            }
            for (name, value) in env {
                text += &format!("{name}={} ", quoted(value)?);
            }
            text += &(command.iter().map(|word| quoted(word)).collect::<Result<Vec<_>>>()?.join(" ") + "\n");
        }
    }
    Ok(text)
}
