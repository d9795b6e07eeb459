//! libFuzzer on the entry point that `FUZZ_TARGET` names. `run` builds and starts it.
#![no_main]

use std::sync::LazyLock;

use sweepcast::fuzz::{Entry, TARGETS};

static ENTRY: LazyLock<Entry> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("FUZZ_TARGET names no target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ENTRY(input);
});
