//! The memory figures in an engine's start-up log. They are GiB, whichever unit is printed.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex_lite::Regex;

use crate::engine::{Engine, LoggedTerm as Term, PrintedArguments, Version};
use crate::error::{Error, Result};
use crate::source::{File, Span};
use crate::units::{Bytes, GIB};

/// A size, and the line that gave it.
#[derive(Clone, Debug)]
pub struct Logged {
    pub size: Bytes,
    pub at: Span,
}

/// Each figure is that of the rank where it leaves the least room.
#[derive(Clone)]
pub struct StartupLog {
    pub at: Span,
    pub engine: Engine,
    pub version: Option<Version>,
    pub arguments: Option<PrintedArguments>,
    pub weights: Logged,
    pub pool: Option<Logged>,
    pub graphs: Option<Logged>,
    pub free_at_start: Option<Logged>,
}

impl StartupLog {
    pub fn recognises(file: &File) -> bool {
        Engine::log_formats().flat_map(|(_, format)| format.marks()).any(|mark| file.text.contains(mark))
    }

    /// The first version that a banner in this text gives.
    pub fn version_in(text: &str) -> Option<Version> {
        let banners = || Engine::log_formats().flat_map(|(_, format)| format.banners);
        text.lines().find_map(|line| banners().find_map(|mark| release(line.split_once(mark)?.1)))
    }

    pub fn read(file: &Arc<File>) -> Result<Self> {
        Self::from_lines(file, (1..).zip(file.text.lines()))
    }

    /// From some of a file's lines, each with its number.
    pub(super) fn from_lines<'a>(
        file: &Arc<File>,
        lines: impl Iterator<Item = (u32, &'a str)>,
    ) -> Result<Self> {
        let pattern = |text| Regex::new(text).map_err(|cause| Error::new(cause.to_string()));
        let colour = pattern(r"\x1b\[[0-9;]*[A-Za-z]")?;
        let mut size_lines = Vec::new();
        for (engine, format) in Engine::log_formats() {
            let rank = format.rank.map(pattern).transpose()?;
            size_lines.extend(format.sizes.iter().map(|form| (engine, form, rank.clone())));
        }
        let (mut version, mut arguments, mut engine) = (None, None, None);
        let mut figures = BTreeMap::<(Term, String), Logged>::new();
        for (index, (number, line)) in lines.enumerate() {
            let line = if line.contains('\x1b') { colour.replace_all(line, "") } else { line.into() };
            let at = Span::new(file, number);
            if let Some(printed) = PrintedArguments::find(&line, &at) {
                if engine.is_some() {
                    return Err(Error::at(&at, "a second launch starts here; give each its own file"));
                }
                arguments = Some(printed);
                continue;
            }
            version = version.or_else(|| Self::version_in(&line));
            let Some((writer, form, rank)) = size_lines.iter().find(|(_, form, _)| line.contains(form.mark))
            else {
                continue;
            };
            let Some(size) = sum_of_sizes(&line, form.before, &at)? else { continue };
            engine = Some(*writer);
            let owner = match rank {
                Some(rank) => rank.find(&line).map_or("", |found| found.as_str()).into(),
                None => index.to_string(),
            };
            let term = form.term;
            let more = if term == Term::FreeAtStart { Bytes::ZERO } else { size };
            figures.entry((term, owner)).and_modify(|sum| sum.size += more).or_insert(Logged { size, at });
        }
        let of =
            |wanted| figures.iter().filter(move |((term, _), _)| *term == wanted).map(|(_, figure)| figure);
        let by_size = |a: &&Logged, b: &&Logged| a.size.0.total_cmp(&b.size.0);
        let at = Span::new(file, 1);
        let Some((engine, weights)) = engine.zip(of(Term::Weights).max_by(by_size)) else {
            let weights = size_lines.iter().filter(|(_, form, _)| form.term == Term::Weights);
            let marks: Vec<_> = weights.map(|(_, form, _)| form.mark.trim_end_matches('.')).collect();
            let cause = format!("this log has no memory figures: it lacks `{}`", marks.join("` or `"));
            return Err(Error::at(&at, cause));
        };
        Ok(Self {
            at,
            engine,
            version: version.or(arguments.as_ref().and_then(PrintedArguments::latest_version)),
            arguments,
            weights: weights.clone(),
            pool: of(Term::Pool).min_by(by_size).cloned(),
            graphs: of(Term::Graphs).max_by(by_size).cloned(),
            free_at_start: of(Term::FreeAtStart).min_by(by_size).cloned(),
        })
    }
}

/// A build without tags calls itself 0.1.dev, which says nothing.
fn release(text: &str) -> Option<Version> {
    text.parse().ok().filter(|version| *version > Version(0, 1, 0))
}

fn sum_of_sizes(line: &str, before: &str, at: &Span) -> Result<Option<Bytes>> {
    let size = |rest: &str| {
        let number = rest.split_once('G').and_then(|(number, _)| number.trim().parse::<f64>().ok());
        let number = number.filter(|gib| gib.abs() < 1e5);
        number
            .map(|gib| GIB * gib)
            .ok_or_else(|| Error::at(at, format!("no size in GiB follows `{}`", before.trim())))
    };
    let sizes = line.split(before).skip(1).map(size).collect::<Result<Vec<_>>>()?;
    Ok(sizes.into_iter().reduce(|sum, size| sum + size))
}
