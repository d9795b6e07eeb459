//! Each engine's reading of a typed launch, against values worked out from its rules by hand.

mod atom;
mod needs;
mod sglang;
mod speed;
mod trtllm;
mod unread;
mod vllm;

use super::*;
use crate::catalog::Catalog;
use crate::deployment::{GraphMode, HostSize, Knob, Role, Topic};
use crate::units::{GB, GIB};

fn parse(command: &str) -> Launch {
    let at = Span::command_line(command);
    Launch::from_command(&command.split_whitespace().map(|word| Word::new(word, &at)).collect::<Vec<_>>())
        .unwrap()
}

fn with_context<T>(engine: Engine, model: &str, gpu: &str, version: &str, work: impl Fn(Context) -> T) -> T {
    let catalog = Catalog::builtin().unwrap();
    let gpu = catalog.gpu(gpu).unwrap();
    let weights = catalog.weights(model, None, gpu.vendor).unwrap();
    let release = engine.release(Clues { stated: version.parse().ok(), ..Clues::default() });
    work(Context { weights: Some(&weights), gpu, release: &release, role: Role::Aggregated })
}

fn worker(gpu: &str, version: &str, launch: &Launch) -> Worker {
    with_context(launch.engine, &model_named(launch).unwrap().text, gpu, version, |context| {
        read(launch, context).unwrap()
    })
}

/// Why the launch stops, or nothing.
fn refusals(version: &str, launch: &Launch) -> String {
    refusals_on("b200", version, launch)
}

fn refusals_on(gpu: &str, version: &str, launch: &Launch) -> String {
    let objections = worker(gpu, version, launch).objections;
    objections.into_iter().filter(|it| it.stops_launch()).map(|it| it.message).collect()
}

/// The launch for some settings on a model, GPU and version, and the worker that it starts.
fn written(
    engine: Engine,
    (model, gpu, version): (&str, &str, &str),
    role: Role,
    settings: &Settings,
) -> (Launch, Worker) {
    with_context(engine, model, gpu, version, |context| {
        let context = Context { role, ..context };
        let launch = write(engine, settings, context);
        let worker = read(&launch, context).unwrap();
        (launch, worker)
    })
}

fn with_file(mut launch: Launch, name: &str, text: &str) -> Launch {
    launch
        .files
        .insert(name.into(), Attachment { text: text.into(), lines: Vec::new(), unknown: Vec::new() });
    launch
}

fn flag(launch: &Launch, name: &str) -> Option<String> {
    launch.flags.iter().find(|flag| flag.name == name).map(Flag::text)
}

#[test]
fn sglang_divides_its_totals_among_dp_ranks() {
    let flags =
        "sglang serve --model-path dsr1 --tp 8 --dp 8 --enable-dp-attention --chunked-prefill-size 32k";
    let shared = worker("b200", "0.5.17", &parse(&format!("{flags} --max-running-requests 100")));
    assert_eq!((shared.max_seqs, shared.token_budget, shared.layout.tp), (12, 4000, 1));
    assert_eq!(shared.graphs.full, [1, 2, 4, 8, 12]);
    let starved = worker("b200", "0.5.17", &parse(&format!("{flags} --max-running-requests 4")));
    assert_eq!(starved.objections[0].topic, Topic::NoSlots);
    assert_eq!(worker("b200", "1.0.1", &parse(flags)).objections[0].topic, Topic::FlagRefused);
}

#[test]
fn sglangs_default_fraction_follows_its_reserve() {
    // 512 + 1.5 x 8192 + 2 x 512 + 8 x 128 = 14,848 MiB of 143,155.
    let launch = parse("sglang serve --model-path dsr1 --tp 8 --disable-piecewise-cuda-graph");
    assert_eq!(worker("h200", "0.5.12", &launch).budget.fraction, 0.896);
    assert_eq!(worker("mi355x", "0.5.12", &launch).budget.scale, 0.85);
}

#[test]
fn hicache_size_is_decimal_and_was_taken_twice_by_hybrids() {
    let size = |model: &str, version| {
        let launch = parse(&format!(
            "sglang serve --model-path {model} --tp 8 --enable-hierarchical-cache --hicache-size 100"
        ));
        worker("b300", version, &launch).host_pools[0].size
    };
    assert_eq!(size("dsr1", "0.5.12"), HostSize::PerGpu(GB * 100.0));
    assert_eq!(size("kimik3", "0.5.12"), HostSize::PerGpu(GB * 200.0));
    assert_eq!(size("kimik3", "0.5.17"), HostSize::PerGpu(GB * 100.0));
}

#[test]
fn tensorrt_without_padding_has_no_graph_between_its_sizes() {
    let bare = worker("h200", "", &parse("trtllm-serve dsr1 --tp_size 8 --max_batch_size 100"));
    assert_eq!(
        [32, 33, 64].map(|n| bare.graphs.decode(n).mode),
        [GraphMode::Full, GraphMode::Eager, GraphMode::Full]
    );
    let padded =
        parse(r#"trtllm-serve dsr1 --max_batch_size 100 --cuda_graph_config {"enable_padding":true}"#);
    assert_eq!([33, 97].map(|n| worker("h200", "", &padded).graphs.decode(n).padded), [40, 100]);
}

#[test]
fn atom_counts_requests_and_does_not_add_its_limit() {
    let flags = "--max-num-seqs 20 --method mtp --num-speculative-tokens 3 --spec-decode-acceptance-rate 0.5";
    let atom = worker(
        "mi355x",
        "",
        &parse(&format!("python3 -m atom.entrypoints.openai_server --model dsr1 -tp 8 {flags}")),
    );
    assert_eq!(atom.graphs.full, [4, 8, 16, 32, 64]);
    assert_eq!(atom.draft.unwrap().pinned, Some(2.5));
}

#[test]
fn every_engine_reads_back_what_it_writes() {
    for engine in Engine::ALL {
        let layout = Layout { tp: 1, dp: 8, pp: 1, ep: 8, dcp: 1 };
        let gpu = if engine.runs_on(crate::catalog::Vendor::Nvidia) { "b200" } else { "mi355x" };
        let back = with_context(engine, "dsr1", gpu, "", |context| {
            let settings = Settings {
                draft: Some((context.weights.unwrap().model.drafts[0].clone(), 2)),
                max_seqs: Some(12),
                token_budget: Some(4096),
                max_len: Some(9000),
                fraction: Some(0.81),
                ladder: Some(vec![3, 12, 36]),
                ..Settings::new(layout)
            };
            read(&write(engine, &settings, context), context).unwrap()
        });
        assert_eq!((back.layout, back.draft_len(), back.max_seqs), (layout, 2, 12), "{engine:?}");
        assert_eq!((back.token_budget, back.max_len, back.budget.fraction), (4096, 9000, 0.81), "{engine:?}");
        assert!(back.graphs.full == [3, 12, 36] && back.objections.is_empty(), "{engine:?}");
    }
}

#[test]
fn a_what_if_replaces_any_spelling_and_keeps_the_rest_of_a_map() {
    let mut launch =
        parse(r#"vllm serve dsr1 -tp 4 --max_num_seqs 8 -sc {"method":"mtp","num_speculative_tokens":1}"#);
    for change in [
        "tensor-parallel-size=8",
        "max-num-seqs=",
        "speculative-config.num_speculative_tokens=3",
        "kv-offloading-size=80",
    ] {
        change.parse::<WhatIf>().unwrap().apply(&mut launch).unwrap();
    }
    let changed = worker("b200", "0.27", &launch);
    assert_eq!((changed.layout.tp, changed.max_seqs, changed.draft_len()), (8, 1024, 3));
    assert_eq!(changed.host_pools[0].size, HostSize::PerGpu(GIB * 10.0));
    assert_eq!(changed.place(Knob::Layout).source_line(), "--set tensor-parallel-size=8");
}

#[test]
fn an_image_keeps_its_candidate_and_invents_no_tag() {
    for (engine, gpu, version, tag) in [
        (Engine::TRTLLM, "b200", "1.3.0rc18", ":1.3.0rc18"),
        (Engine::TRTLLM, "b200", "1.2.1", ":1.2.1"),
        (Engine::TRTLLM, "b200", "", ":1.4.0rc1"),
        (Engine::SGLANG, "mi325x", "0.5.22", ":v0.5.22-rocm720-mi30x"),
        (Engine::SGLANG, "mi355x", "1.0.1", ":v1.0.1-<rocm>-mi35x"),
        (Engine::ATOM, "mi355x", "0.1.3", "_atom0.1.3"),
    ] {
        let image = with_context(engine, "dsr1", gpu, version, |it| engine.image(it.release, it.gpu));
        assert!(image.ends_with(tag), "{image}");
    }
}
