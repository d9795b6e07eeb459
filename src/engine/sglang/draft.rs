//! SGLang's drafting flags, and its simulated acceptance. Source: `arg_groups/speculative_hook.py`.

use crate::catalog::{DraftIdentity, DraftMethod};
use crate::deployment::Origin;
use crate::engine::flags::{self, Flags, Given, LARGEST_DRAFT, place};
use crate::engine::{DraftRequest, Launch, Word};
use crate::error::Result;
use crate::source::Span;

const LENGTH: &str = "SGLANG_SIMULATE_ACC_LEN";

pub fn read(flags: &Flags) -> Result<Option<DraftRequest>> {
    let Some(algorithm) = flags.get("speculative-algorithm")? else { return Ok(None) };
    let Some(method) = DraftMethod::from_name(&algorithm.text()) else {
        return if algorithm.text().eq_ignore_ascii_case("none") {
            Ok(None)
        } else {
            Err(algorithm.invalid("a known method"))
        };
    };
    let tree = flags.ranks("speculative-eagle-topk")? > 1;
    // The flags that can set the length, what each counts beyond the draft, and the default length.
    const VERIFIED: (&str, u32) = ("speculative-num-draft-tokens", 1);
    let (usual, other, default) = match method {
        DraftMethod::Dspark => (("speculative-dspark-block-size", 0), Some(VERIFIED), 7),
        DraftMethod::Dflash => (VERIFIED, Some(("speculative-dflash-block-size", 1)), 15),
        DraftMethod::Ngram => (VERIFIED, None, 11),
        _ if tree => (VERIFIED, None, 3),
        _ => (("speculative-num-steps", 0), None, 3),
    };
    let is_given = |(name, _): &(&str, u32)| flags.all(name).next().is_some();
    let (name, extra) = other.filter(|other| is_given(other) && !is_given(&usual)).unwrap_or(usual);
    let given = flags.get(name)?;
    let len =
        flags::read(&given, |given| given.whole(1 + extra, LARGEST_DRAFT))?.map_or(default, |n| n - extra);
    let simulated = flags.env(LENGTH)?;
    Ok(Some(DraftRequest {
        identity: DraftIdentity {
            method,
            model: flags.all("speculative-draft-model-path").next_back().map(|flag| flag.text()),
            sampler: None,
            verifier: None,
            kv_dtype: None,
        },
        len,
        adaptive: false,
        pinned: flags::read(&simulated, Given::number)?.filter(|length| *length > 0.0),
        len_origin: Origin::new(name, place(&given).or(Some(&algorithm.at))),
        pinned_origin: Origin::new(LENGTH, place(&simulated)),
    }))
}

pub fn inject(launch: &mut Launch, length: f64, at: &Span) {
    launch.env.insert(LENGTH.into(), Word::new(length.to_string(), at));
    launch.env.insert("SGLANG_SIMULATE_ACC_METHOD".into(), Word::new("match-expected", at));
    launch.env.insert("SGLANG_SIMULATE_ACC_TOKEN_MODE".into(), Word::new("real-draft-token", at));
}
