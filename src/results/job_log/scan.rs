//! One log, line by line: how far the engine came, and the first cause of its end.

use super::{Failure, JobLog, Pressure, StartupLog, messages};
use crate::engine::{Engine, Fault, Named, Phase, PrintedArguments, RunFormat};
use crate::source::{File, Span};
use crate::wording::clipped;

/// The most that is kept of the lines about the start.
const EXCERPT_BYTES: usize = 4 << 20;
const QUOTED_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct Scan {
    name: String,
    engine: Option<Engine>,
    /// The lines about the first launch's start, each with its number.
    excerpt: Vec<(u32, String)>,
    excerpt_bytes: usize,
    arguments: Option<PrintedArguments>,
    version: Option<Named>,
    has_sizes: bool,
    has_second_launch: bool,
    conc: Option<u32>,
    reached: Phase,
    traced: Option<Phase>,
    is_dying: bool,
    is_over: bool,
    failure: Option<Failure>,
    pressure: Pressure,
    strained: Option<Failure>,
}

impl Scan {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether later lines can still matter.
    pub fn read(&mut self, number: u32, line: &str) -> bool {
        self.engine = self.engine.or_else(|| Engine::that_logged(line));
        self.conc = self.conc.or_else(|| messages::concurrency(line));
        self.is_over |= messages::is_end(line);
        self.keep(number, line);
        let format = self.engine.map(Engine::run_format);
        if format.is_some_and(|format| self.follow(number, line, format)) || messages::is_remark(line) {
            return true;
        }
        if let Some(format) = format {
            let banner = || format.banners.iter().find_map(|mark| line.split_once(mark)?.1.parse().ok());
            self.version = self.version.or_else(banner);
            let frames = format.frames.iter().filter(|(_, mark)| line.contains(mark));
            self.traced = self.traced.max(frames.map(|(phase, _)| *phase).max());
            self.is_dying |= format.fatal.iter().any(|mark| line.contains(mark));
        }
        if line.contains("Application startup complete") {
            self.advance(Phase::Serving);
        }
        if let Some((fault, figure)) = messages::fault(line) {
            self.report(Failure { figure, ..self.failure_at(fault, number, line) });
        }
        self.failure.as_ref().is_none_or(|failure| failure.doubt() > 0)
    }

    fn keep(&mut self, number: u32, line: &str) {
        let Some((_, format)) = Engine::log_formats().find(|(engine, _)| Some(*engine) == self.engine) else {
            return;
        };
        if self.excerpt_bytes > EXCERPT_BYTES || self.has_second_launch {
            return;
        }
        let is_size = format.sizes.iter().any(|size| line.contains(size.mark));
        if is_size || format.banners.iter().any(|mark| line.contains(mark)) {
            self.has_sizes |= is_size;
            self.excerpt.push((number, line.into()));
            self.excerpt_bytes += line.len();
        } else if line.contains(format.arguments_mark()) {
            self.has_second_launch = self.has_sizes;
            if self.arguments.is_none() {
                self.arguments = PrintedArguments::find(line, &Span::new(&File::new(&self.name, ""), number));
            }
        }
    }

    /// Whether the line is one of progress or of statistics.
    fn follow(&mut self, number: u32, line: &str, format: &RunFormat) -> bool {
        if let Some(is_strained) = format.statistics.as_ref().and_then(|it| self.pressure.read(line, it)) {
            self.advance(Phase::Serving);
            if is_strained {
                self.strained = Some(self.failure_at(Fault::Thrash, number, line));
            }
            return true;
        }
        if let Some((phase, _)) = format.progress.iter().find(|(_, mark)| line.contains(mark)) {
            self.advance(*phase);
        }
        false
    }

    /// An engine that goes on has got over the errors that it printed.
    fn advance(&mut self, phase: Phase) {
        if self.is_dying || (self.reached == Phase::Serving && phase != Phase::Serving) {
            return;
        }
        let is_ready = phase == Phase::Serving;
        self.failure.take_if(|failure| is_ready || failure.fault == Fault::Exception);
        if phase != self.reached {
            self.traced = None;
        }
        self.reached = phase;
    }

    fn report(&mut self, failure: Failure) {
        let is_raised = matches!(failure.fault, Fault::Value | Fault::Exception | Fault::PeerLost);
        let ends_a_request =
            is_raised && self.reached == Phase::Serving && !self.is_dying && self.traced.is_none();
        if ends_a_request || (self.is_over && failure.doubt() > 0) {
            return;
        }
        self.is_dying |= matches!(failure.fault, Fault::Killed | Fault::Vanished);
        if self.failure.as_ref().is_none_or(|first| failure.doubt() < first.doubt()) {
            self.failure = Some(failure);
        }
    }

    fn failure_at(&self, fault: Fault, number: u32, line: &str) -> Failure {
        let phase = match fault {
            Fault::Budget | Fault::StateBlocks | Fault::Arguments => Phase::Start,
            Fault::Pool | Fault::Value if self.reached != Phase::Serving => Phase::Start,
            Fault::Thrash => Phase::Serving,
            _ => self.traced.unwrap_or(self.reached),
        };
        Failure {
            fault,
            phase,
            file: self.name.clone(),
            line: number,
            text: clipped(line.trim(), QUOTED_CHARACTERS),
            figure: None,
            asked: messages::size_after(line, "Tried to allocate "),
            free: messages::size_after(line, " of which "),
            total: messages::size_after(line, "total capacity of "),
        }
    }

    pub fn finish(self) -> JobLog {
        let latest = self.arguments.as_ref().and_then(PrintedArguments::latest_version);
        let lines = || self.excerpt.iter().map(|(number, line)| (*number, line.as_str()));
        let announced = lines().find_map(|(_, line)| StartupLog::version_in(line));
        let version = self.version.or(announced.or(latest).map(Into::into));
        let startup = self.has_sizes.then(|| StartupLog::from_lines(&File::new(&self.name, ""), lines()));
        let strained = if self.pressure.thrashing().is_some() { self.strained } else { None };
        JobLog {
            startup: startup.and_then(Result::ok),
            name: self.name,
            engine: self.engine,
            version,
            arguments: self.arguments,
            conc: self.conc,
            reached: self.reached,
            failure: self.failure.or(strained),
            pressure: self.pressure,
        }
    }
}
