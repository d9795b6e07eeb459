//! The memory figures in the start-up log of vLLM or SGLang. Both mean GiB, whichever unit they print.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex_lite::Regex;

use crate::engine::{Engine, PrintedArguments, Version};
use crate::error::{Error, Result};
use crate::source::{File, Span};
use crate::units::{Bytes, GIB};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Weights,
    Pool,
    Graphs,
    FreeAtStart,
}

/// The words that mark a line, and the words before each of its sizes.
const LINES: [(Engine, Term, &str, &str); 7] = [
    (Engine::Vllm, Term::Weights, "Model loading took", "loading took "),
    (Engine::Vllm, Term::Pool, "Available KV cache memory:", "cache memory: "),
    (Engine::Vllm, Term::Graphs, "Graph capturing finished", ", took "),
    (Engine::Sglang, Term::FreeAtStart, "Load weight begin.", "avail mem="),
    (Engine::Sglang, Term::Weights, "Load weight end.", "mem usage="),
    (Engine::Sglang, Term::Pool, "Cache is allocated.", " size: "),
    (Engine::Sglang, Term::Graphs, "graph end.", "mem usage="),
];
const BANNERS: [&str; 3] = ["LLM engine (v", "vLLM API server version ", "vLLM server version "];
const OTHER_SIGNS: [&str; 3] = ["(APIServer pid=", "(EngineCore", "Init torch distributed"];

/// A size, and the line that gave it.
#[derive(Clone, Debug)]
pub struct Logged {
    pub size: Bytes,
    pub at: Span,
}

/// Each figure is that of the rank where it leaves the least room.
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
        let marks = LINES.map(|(_, _, mark, _)| mark).into_iter().chain(BANNERS).chain(OTHER_SIGNS);
        marks.chain(PrintedArguments::marks()).any(|mark| file.text.contains(mark))
    }

    pub fn read(file: &Arc<File>) -> Result<Self> {
        let pattern = |text| Regex::new(text).map_err(|cause| Error::new(cause.to_string()));
        let (colour, rank) = (pattern(r"\x1b\[[0-9;]*[A-Za-z]")?, pattern(r"( [A-Z_]+P\d+)+\]")?);
        let (mut version, mut arguments, mut engine) = (None, None, None);
        let mut figures = BTreeMap::<(Term, String), Logged>::new();
        for (number, line) in (1..).zip(file.text.lines()) {
            let line = if line.contains('\x1b') { colour.replace_all(line, "") } else { line.into() };
            let at = Span::new(file, number);
            if let Some(printed) = PrintedArguments::find(&line, &at) {
                if engine.is_some() {
                    return Err(Error::at(&at, "a second launch starts here; give each its own file"));
                }
                arguments = Some(printed);
                continue;
            }
            version = version.or_else(|| BANNERS.iter().find_map(|mark| release(line.split_once(mark)?.1)));
            let Some((writer, term, _, before)) = LINES.into_iter().find(|(.., mark, _)| line.contains(mark))
            else {
                continue;
            };
            let Some(size) = sum_of_sizes(&line, before, &at)? else { continue };
            engine = Some(writer);
            // An SGLang rank logs its drafter, and each pool and kind of graph, on a line of its own.
            let owner = match writer {
                Engine::Sglang => rank.find(&line).map_or("", |found| found.as_str()).into(),
                _ => number.to_string(),
            };
            let more = if term == Term::FreeAtStart { Bytes::ZERO } else { size };
            figures.entry((term, owner)).and_modify(|sum| sum.size += more).or_insert(Logged { size, at });
        }
        let of =
            |wanted| figures.iter().filter(move |((term, _), _)| *term == wanted).map(|(_, figure)| figure);
        let by_size = |a: &&Logged, b: &&Logged| a.size.0.total_cmp(&b.size.0);
        let at = Span::new(file, 1);
        let Some((engine, weights)) = engine.zip(of(Term::Weights).max_by(by_size)) else {
            let cause = "this log has no memory figures: it lacks `Model loading took` or `Load weight end`";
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
