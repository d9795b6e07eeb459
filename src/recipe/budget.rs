//! What reading one target may cost in all, since a short master config can ask for the same work 50,000 times.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::declared::RepeatedKey;
use super::{Point, Pool, Status};
use crate::engine::Word;
use crate::error::{Error, Result};
use crate::source::Span;

/// Copying this much text costs one step, which bounds memory as well as time.
pub const BYTES_PER_STEP: usize = 64;
/// A point that takes no more than this is not counted, so that a large sweep of ordinary points is never refused.
const FREE_STEPS: usize = 50_000;
const MAX_STEPS: usize = 3_000_000;
const MAX_KEPT_MIB: usize = 256;
const WORD_BYTES: usize = 32;

/// Only sums are kept, so whether it runs out does not depend on the order of the threads.
#[derive(Default)]
pub struct Budget {
    steps: AtomicUsize,
    kept_bytes: AtomicUsize,
}

/// The steps of one point, or of what a row's points share.
pub struct Meter<'a> {
    budget: &'a Budget,
    steps: usize,
}

impl Budget {
    pub fn meter(&self) -> Meter<'_> {
        Meter { budget: self, steps: 0 }
    }

    /// `shared` is the size of what the point prints but does not own.
    pub fn keep(&self, point: &Point, shared: usize) -> Result<()> {
        self.keep_bytes(point_bytes(point) + shared, &point.at)
    }

    pub fn keep_bytes(&self, bytes: usize, at: &Span) -> Result<()> {
        self.kept_bytes.fetch_add(bytes, Relaxed);
        self.check().map_err(|error| error.or_at(at))
    }

    pub fn check(&self) -> Result<()> {
        if self.steps.load(Relaxed) > MAX_STEPS {
            return Err(Error::new("the points up to here take too many steps to read"));
        }
        if self.kept_bytes.load(Relaxed) > MAX_KEPT_MIB << 20 {
            return Err(Error::new(format!("the points up to here hold more than {MAX_KEPT_MIB} MiB")));
        }
        Ok(())
    }

    pub fn reset(&self) {
        self.steps.store(0, Relaxed);
        self.kept_bytes.store(0, Relaxed);
    }
}

impl Meter<'_> {
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        let counted = if self.steps > FREE_STEPS { self.steps } else { 0 };
        self.steps += steps.min(MAX_STEPS + 1);
        if self.steps <= FREE_STEPS {
            return Ok(());
        }
        self.budget.steps.fetch_add(self.steps - counted, Relaxed);
        self.budget.check()
    }
}

fn point_bytes(point: &Point) -> usize {
    let Point { id, declared, .. } = point;
    let outcome = match &point.status {
        Status::Resolved(pools) => pools.iter().map(pool_bytes).sum(),
        Status::Skipped(cause) | Status::Broken(Error { cause, .. }) => cause.len(),
    };
    let eval: usize = point.eval.iter().flatten().map(pool_bytes).sum();
    let of_entry = [&point.model, &point.model_prefix, &point.precision, &point.framework, &point.image];
    let of_row = declared.row.iter().flat_map(|row| [&row.offload, &row.offload_backend]);
    let names = of_entry.into_iter().chain([&point.gpu, &id.config, &id.recipe]).chain(of_row).flatten();
    let repeated = point.repeated_keys.iter().map(RepeatedKey::bytes);
    let concs = (declared.row.iter().map(|row| &row.concs))
        .chain(declared.recipe.concurrencies.iter().map(|stated| &stated.value));
    let concs: usize = concs.map(|concs| concs.len() * WORD_BYTES).sum();
    outcome + eval + concs + names.map(String::len).chain(repeated).sum::<usize>()
}

fn pool_bytes(Pool { launch, .. }: &Pool) -> usize {
    let values = launch.flags.iter().flat_map(|flag| &flag.values).chain(launch.env.values());
    let words = values.chain(&launch.model).chain(launch.companions.iter().flatten());
    let inner = launch.flags.iter().flat_map(|flag| &flag.inner).map(|(path, _)| path);
    let names = launch.flags.iter().map(|flag| &flag.name).chain(inner).chain(launch.env.keys());
    let files = launch.files.values().map(|file| file.text.len() + WORD_BYTES * file.lines.len());
    let word_bytes = |word: &Word| WORD_BYTES + word.text.len();
    words.map(word_bytes).chain(names.map(String::len)).chain(files).sum()
}

/// What it costs to build these pools.
pub fn steps_of(pools: &[Pool]) -> usize {
    pools.iter().map(pool_bytes).sum::<usize>() / WORD_BYTES
}
