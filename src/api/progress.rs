//! A progress bar for work that can take minutes.

#[cfg(feature = "cli")]
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Drawn only when stderr is a terminal, and cleared when it is dropped.
pub struct Progress(#[cfg(feature = "cli")] ProgressBar);

#[cfg(feature = "cli")]
impl Progress {
    pub fn new(doing: &'static str, steps: usize, shown: bool) -> Self {
        let bar = if shown { ProgressBar::new(steps as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%, {eta} left");
        let bar = bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self(bar.with_message(doing).with_finish(ProgressFinish::AndClear))
    }

    pub fn step(&self) {
        self.0.inc(1);
    }
}

#[cfg(not(feature = "cli"))]
impl Progress {
    pub fn new(_: &'static str, _: usize, _: bool) -> Self {
        Self()
    }

    pub fn step(&self) {}
}
