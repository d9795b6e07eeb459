//! What a job's logs say of how it went: one file, a folder of them, or standard input.

mod lines;
mod messages;
mod pressure;
mod scan;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::Path;

use super::StartupLog;
use crate::engine::{Engine, Fault, Named, Phase, PrintedArguments};
use crate::error::{Error, Result};
use crate::units::Bytes;
use lines::Allowance;
use pressure::Pressure;
use scan::Scan;

#[derive(Clone)]
pub struct JobLog {
    pub name: String,
    pub engine: Option<Engine>,
    pub version: Option<Named>,
    pub arguments: Option<PrintedArguments>,
    /// `None` if it has no memory figures.
    pub startup: Option<StartupLog>,
    /// The benchmark's concurrency.
    pub conc: Option<u32>,
    pub reached: Phase,
    pub failure: Option<Failure>,
    pub pressure: Pressure,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub fault: Fault,
    pub phase: Phase,
    pub file: String,
    pub line: u32,
    pub text: String,
    /// The GiB that were free for a budget, or the blocks of state that there were.
    pub figure: Option<f64>,
    /// The allocation that failed, what was free then, and the GPU's size.
    pub asked: Option<Bytes>,
    pub free: Option<Bytes>,
    pub total: Option<Bytes>,
}

impl Failure {
    /// Zero for a line that names a cause. The higher, the likelier that the line only echoes another.
    fn doubt(&self) -> u8 {
        use Fault::*;
        match self.fault {
            GpuMemory | Budget | Pool | StateBlocks | HostMemory | Arguments | Kernel => 0,
            Value | Killed | Link | Exception => 1,
            Vanished | PeerLost => 2,
            Thrash => 3,
        }
    }
}

impl JobLog {
    /// Of several logs, the one that holds the cause.
    pub fn read(path: &Path) -> Result<Self> {
        let mut logs = Self::all_in(path)?;
        // A benchmark client's own errors say nothing against a server that ran.
        if logs.iter().any(|log| log.engine.is_some()) {
            let is_raised =
                |it: &Failure| matches!(it.fault, Fault::Value | Fault::Exception | Fault::PeerLost);
            logs.retain(|log| log.engine.is_some() || !log.failure.as_ref().is_some_and(is_raised));
        }
        logs.sort_by_key(|log| {
            let failure = log.failure.as_ref();
            (failure.map_or(u8::MAX, Failure::doubt), log.engine.is_none(), failure.map(|it| it.fault))
        });
        let Some(first) = logs.first() else {
            return Err(Error::new(format!(
                "`{}` holds neither an engine's log nor an error",
                path.display()
            )));
        };
        // The scheduler's log may have the cause, and the engine's the launch.
        let server = logs.iter().find(|log| log.engine.is_some()).unwrap_or(first);
        let mut failure = first.failure.clone();
        if let (None, Some(failure)) = (first.engine, &mut failure) {
            failure.phase = server.reached;
        }
        Ok(Self { failure, conc: server.conc.or(logs.iter().find_map(|log| log.conc)), ..server.clone() })
    }

    /// Those that tell of an engine or a failure.
    fn all_in(path: &Path) -> Result<Vec<Self>> {
        let unreadable =
            |path: &Path, cause: io::Error| Error::new(format!("cannot read `{}`: {cause}", path.display()));
        let is_piped = path == Path::new("-");
        let is_folder = !is_piped && path.is_dir();
        let paths = if is_folder { lines::files_in(path) } else { Ok(vec![path.into()]) };
        let (mut logs, mut allowance) = (Vec::new(), Allowance::default());
        for path in paths.map_err(|cause| unreadable(path, cause))? {
            let log = if is_piped {
                Self::scan_within("standard input", io::stdin().lock(), &mut allowance)
            } else {
                lines::open(&path)
                    .and_then(|it| Self::scan_within(&path.to_string_lossy(), it, &mut allowance))
            };
            match log {
                Ok(log) if log.engine.is_some() || log.failure.is_some() => logs.push(log),
                Err(cause) if !is_folder || cause.kind() != io::ErrorKind::InvalidData => {
                    return Err(unreadable(&path, cause));
                }
                _ => {}
            }
        }
        Ok(logs)
    }

    pub fn scan(name: &str, input: impl Read) -> io::Result<Self> {
        Self::scan_within(name, input, &mut Allowance::default())
    }

    fn scan_within(name: &str, input: impl Read, allowance: &mut Allowance) -> io::Result<Self> {
        let mut scan = Scan::new(name);
        lines::each(input, allowance, |number, line| scan.read(number, line))?;
        Ok(scan.finish())
    }
}
