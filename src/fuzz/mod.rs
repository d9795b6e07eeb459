//! What the fuzzers in `tests/fuzz` and the property tests call. Each entry takes any bytes as far as a command
//! would, and panics on a figure that is not finite or on a broken invariant. An input holds several files,
//! parted by `%%` lines.

mod edits;
mod logs;
mod manifests;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::Sweepcast;
use crate::catalog::{Calibration, Catalog};
use crate::check::{CheckResult, Levels, Silencing};
use crate::cost::{Assessment, Oracle};
use crate::deployment::Scenario;
use crate::document;
use crate::engine::{self, Attachment, Launch, Word};
use crate::fit::Sample;
use crate::fit::memory::{Correction, Stated};
use crate::recipe::{self, Options, Point, Target, changelog};
use crate::report::calibration::corrections;
use crate::report::{findings, points, prediction};
use crate::results::{self, StartupLog};
use crate::source::{self, File, Span};

/// Gives the number of points, rows or sessions that were read to the end.
pub type Entry = fn(&[u8]) -> usize;

/// By the name of their folder of seeds.
pub const TARGETS: [(&str, Entry); 7] = [
    ("yaml", yaml),
    ("shell", shell),
    ("flags", flags),
    ("results", results),
    ("logs", logs::logs),
    ("manifests", manifests::manifests),
    ("edits", edits::edits),
];

/// More of one input's points would only make each run slower.
const JUDGED: usize = 2;
const PARTING: &[u8] = b"\n%%\n";

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::builtin().unwrap());
static SWEEPCAST: LazyLock<Sweepcast> = LazyLock::new(|| Sweepcast::new().unwrap());

/// A master config or a recipe, and the files of its checkout. Or one of our own files, and a launch to use it.
fn yaml(input: &[u8]) -> usize {
    let [first, second, runners, curve, log] = parts(input);
    if first.starts_with(b"schema") {
        return own_catalog(first).map_or(0, |catalog| judge(launch(second, b""), &catalog, input));
    }
    let dir = folder(&[
        ("configs/a-master.yaml", first),
        ("recipe.yaml", second),
        ("configs/runners.yaml", runners),
        ("golden_al_distribution/dsv4_mtp.yaml", curve),
    ]);
    _ = source::decode("log", log).map(|log| changelog::new_entries(None, &log));
    let target = Target { path: dir.path().join("configs/a-master.yaml"), ..Target::default() };
    recipe::read(&target, &CATALOG).map_or(0, |reading| judge(reading.points, &CATALOG, input))
}

fn own_catalog(bytes: &[u8]) -> Option<Catalog> {
    let (file, mut catalog) = (source::decode("own.yaml", bytes).ok()?, CATALOG.clone());
    match Calibration::read(&file, &catalog.calibration) {
        Ok(calibration) => catalog.calibrate(calibration),
        Err(_) => catalog.add_files(vec![file]).ok()?,
    }
    Some(catalog)
}

/// A script, and a `lib.sh` for it to source.
fn shell(input: &[u8]) -> usize {
    let [script, library] = parts(input);
    // The repository marks the edge of what the script may read.
    let dir = folder(&[("run.sh", script), ("lib.sh", library), (".git", b"-")]);
    let env = [("MODEL", "Qwen/Qwen3-32B"), ("TP", "2"), ("CONC", "8"), ("ISL", "1024"), ("OSL", "256")];
    let env = env.map(|(name, value)| (name.into(), value.into())).into();
    let target = Target { path: dir.path().join("run.sh"), env, ..Target::default() };
    let Ok(reading) = recipe::read(&target, &CATALOG) else { return 0 };
    judge(
        reading.points.into_iter().map(|point| Point { gpu: Some("h200".into()), ..point }),
        &CATALOG,
        input,
    )
}

/// A launch, and the configuration file that it names.
fn flags(input: &[u8]) -> usize {
    let [command, attached] = parts(input);
    judge(launch(command, attached), &CATALOG, input)
}

/// A line of `GPU IMAGE CONC [ISL OSL]`, then variables and a command, split at white space.
fn launch(command: &[u8], attached: &[u8]) -> Option<Point> {
    let (load, command) = str::from_utf8(command).ok()?.split_once('\n')?;
    let at = Span::command_line(command);
    let words: Vec<Word> = command.split_whitespace().map(|word| Word::new(word, &at)).collect();
    let mut launch = Launch::from_command(&words)?;
    let variables = words.iter().map_while(|word| word.text.split_once('='));
    launch.env = variables.map(|(name, value)| (name.into(), Word::new(value, &at))).collect();
    let text = String::from_utf8_lossy(attached);
    for path in engine::attachment_paths(&launch) {
        let file = Attachment { text: text.to_string(), lines: Vec::new(), unknown: Vec::new() };
        launch.files.insert(path, file);
    }
    let mut load = load.split(' ');
    let (gpu, image) = (load.next().map(String::from), load.next().map(String::from));
    let mut point = Point { gpu, image, ..recipe::from_launch(launch) };
    [point.id.conc, point.id.isl, point.id.osl] = [(); 3].map(|()| load.next()?.parse().ok());
    point.id.scenario = Some(if point.id.isl.is_some() { Scenario::Fixed } else { Scenario::Agentic });
    Some(point)
}

/// Benchmark results, a start-up log or traces.
fn results(input: &[u8]) -> usize {
    let sessions = results::parse_traces(Path::new("traces"), input, &mut 0).unwrap_or_default();
    assert_finite(&sessions);
    sessions.len() + source::decode("results", input).map_or(0, |file| startup_log(&file) + rows(&file))
}

fn startup_log(file: &std::sync::Arc<File>) -> usize {
    let stated = Stated { gpu: "b200", command: &[], options: Options::default() };
    let log = StartupLog::recognises(file).then(|| StartupLog::read(file).ok()).flatten();
    let Some(correction) = log.and_then(|log| Correction::new(log, &stated, &CATALOG).ok()) else { return 0 };
    assert_finite(&(correction.factors, &correction.after));
    assert_no_new_oddity(
        &corrections::text(&document::MemoryCorrection::new(&correction)),
        file.text.as_bytes(),
    );
    1
}

fn rows(file: &std::sync::Arc<File>) -> usize {
    let rows = results::read(file, &CATALOG).unwrap_or_default();
    let samples = rows.iter().take(JUDGED).filter_map(|row| Sample::new(row, None, &CATALOG).ok());
    let assess = |sample: Sample| {
        assert_finite(&sample.measured);
        assert_sound(&Oracle::new(&CATALOG).assess(sample.system.deployment));
    };
    samples.map(assess).count()
}

/// Does what `points`, `predict` and `check` do.
fn judge(found: impl IntoIterator<Item = Point>, catalog: &Catalog, input: &[u8]) -> usize {
    let found: Vec<Point> = found.into_iter().take(JUDGED).collect();
    let mut shown = points::text(&document::Points::new(&found));
    let judged = crate::study::all(found, catalog, &Options::default());
    judged.iter().flat_map(|(_, study)| study).for_each(|study| assert_sound(&study.assessment));
    let verdict = CheckResult::new(&judged, &Silencing { levels: Levels::default(), partial: false });
    shown.extend([
        prediction::text(&document::Predictions::new(&judged)),
        findings::text(&document::Check::new(&verdict, Default::default())),
    ]);
    assert_no_new_oddity(&shown, input);
    verdict.checked.len()
}

fn assert_sound(assessment: &Assessment) {
    assert_finite(&(&assessment.forecast, assessment.interval));
    assessment.system.sized.iter().for_each(|sized| assert_finite(&sized.ledger));
}

fn assert_finite(figures: &impl Debug) {
    assert_no_new_oddity(&format!("{figures:?}"), b"");
}

/// A message may quote a `NaN` or `inf` of the input.
fn assert_no_new_oddity(shown: &str, input: &[u8]) {
    for odd in ["NaN", "inf"] {
        let is_word = |(start, _): &(usize, &str)| {
            let in_word = |c: char| c.is_alphanumeric() && c != 'x';
            !shown[..*start].ends_with(in_word) && !shown[start + odd.len()..].starts_with(in_word)
        };
        let is_quoted = || input.windows(odd.len()).any(|word| word.eq_ignore_ascii_case(odd.as_bytes()));
        assert!(!shown.match_indices(odd).any(|found| is_word(&found)) || is_quoted(), "{odd} in {shown}");
    }
}

fn parts<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    [(); N].map(|()| {
        let end = input.windows(PARTING.len()).position(|window| window == PARTING).unwrap_or(input.len());
        let (part, rest) = input.split_at(end);
        input = rest.get(PARTING.len()..).unwrap_or_default();
        part
    })
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, bytes) in files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    dir
}

/// As Windows saves it.
fn with_mark_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The input as text, if it has no control character, mark or line end that another way of saving would disturb.
fn clean(input: &[u8]) -> Option<&str> {
    let is_odd = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{feff}';
    str::from_utf8(input).ok().filter(|text| !text.contains(is_odd))
}
