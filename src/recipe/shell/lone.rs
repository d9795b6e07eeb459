//! A script named on the command line, as one point for each engine that it starts.

use std::path::Path;

use indexmap::IndexMap;

use super::Scripts;
use crate::deployment::{Role, Scenario};
use crate::engine::Word;
use crate::error::{Error, Result};
use crate::recipe::{Point, PointId, Pool, Status};
use crate::source::{self, Span, Tree};

pub fn is_script(path: &Path) -> bool {
    let has_shebang =
        |text: &str| text.starts_with("#!") && text.lines().take(1).any(|line| line.contains("sh"));
    match path.extension() {
        Some(extension) => ["sh", "bash", "sbatch", "slurm"].iter().any(|known| extension == *known),
        None => source::read_file(path).is_ok_and(|file| has_shebang(&file.text)),
    }
}

/// The folder that a script may read: its repository, else the current folder if it is inside, else its own.
pub fn root_of(script: &Path) -> &Path {
    let current = Path::new(".").canonicalize().ok();
    let folders = || script.ancestors().skip(1);
    folders()
        .find(|folder| folder.join(".git").exists())
        .or_else(|| folders().find(|folder| Some(*folder) == current.as_deref()))
        .or_else(|| folders().next())
        .unwrap_or(script)
}

pub fn lone_points(tree: &Tree, path: &str, settings: &[(String, String)]) -> Result<Vec<Point>> {
    let located = |(name, value): &(String, String)| {
        (name.clone(), Word::new(value, &Span::command_line(&format!("--env {name}={value}"))))
    };
    let env: IndexMap<String, Word> = settings.iter().map(located).collect();
    let count = |name: &str| match env.get(name).map(|word| word.text.parse::<u32>()).transpose() {
        Ok(count) => Ok(count.filter(|count| *count > 0)),
        Err(_) => Err(Error::new(format!("`--env {name}` needs a whole number"))),
    };
    let lengths = count("ISL")?.zip(count("OSL")?);
    let id = PointId {
        scenario: lengths.map(|_| Scenario::Fixed),
        isl: lengths.map(|(isl, _)| isl),
        osl: lengths.map(|(_, osl)| osl),
        conc: count("CONC")?,
        recipe: Some(path.into()),
        ..PointId::default()
    };
    let points = Scripts::new(tree).launches(path, &env)?.into_iter().map(|launch| {
        let at = launch.at.clone();
        let pool = Pool { role: Role::Aggregated, count: 1, gpus: None, launch };
        Point { id: id.clone(), date: tree.date(), ..Point::new(&at, Status::Resolved(vec![pool])) }
    });
    Ok(points.collect())
}
