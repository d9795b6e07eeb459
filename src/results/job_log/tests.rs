use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const START: &str = "INFO non-default args: {'model_tag': 'Qwen/Qwen3-32B'}";
const WEIGHTS: &str = "INFO Model loading took 30.5 GiB";
const READY: &str = "INFO init engine (profile, create kv cache, warmup model) took 9 s";
const OOM: &str = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB.";

/// Lines after the start, with the index of the one that tells the cause, its kind and its phase.
type Story = (&'static [&'static str], Option<(usize, Fault, Phase)>);

const STORIES: [Story; 6] = [
    (&[READY, "RuntimeError: Connection closed by peer", OOM], Some((2, Fault::GpuMemory, Phase::Serving))),
    (&["  File \"x.py\", in capture_model", OOM, "Killed"], Some((1, Fault::GpuMemory, Phase::Capture))),
    (&["ValueError: No available memory for the cache blocks."], Some((0, Fault::Pool, Phase::Start))),
    (&["AssertionError", "Worker proc died unexpectedly"], Some((0, Fault::Exception, Phase::Profile))),
    (&[READY, "ERROR ValueError: the prompt is too long"], None),
    (&[READY, "== Serving Benchmark Result ==", "Killed"], None),
];
const NOISE: [&str; 6] = [
    "",
    "Loading shards: 10%\rLoading shards: 90% 显存",
    "WARNING CUDA out of memory, so this tactic is skipped",
    "+ grep -q 'CUDA out of memory' server.log",
    "++ grep -c OOMKilled",
    "INFO \"POST /v1/completions HTTP/1.1\" 200 OK",
];
const PREFIXES: [&str; 6] = [
    "",
    "2026-03-02T10:00:00.1Z ",
    " 3: ",
    "chat-1  | ",
    "\x1b[36m2: \x1b[0m",
    "job\tstep\t2026-03-02T10:00:00Z ",
];

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]
    #[test]
    fn prefixes_noise_and_the_way_of_saving_never_change_the_verdict(
        (story, cause) in select(STORIES.to_vec()),
        prefix in select(PREFIXES.to_vec()),
        noise in prop::collection::vec(prop::collection::vec(select(NOISE.to_vec()), 0..3), 5),
        end in select(vec!["\n", "\r\n", "  \n", "\x1b[0m\n"]),
        space in select(vec![" ", "\u{a0}"]),
        (is_wide, is_packed) in any::<(bool, bool)>(),
    ) {
        let (mut lines, mut numbers) = (Vec::new(), Vec::new());
        for (line, noise) in [START, WEIGHTS].iter().chain(story).zip(&noise) {
            lines.extend(noise.iter().chain([line]).map(|line| format!("{prefix}{line}").replace(' ', space)));
            numbers.push(lines.len() as u32);
        }
        let text = lines.join(end);
        let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let bytes: Vec<u8> = if is_wide { wide } else { text.into() };
        let log = JobLog::scan("log", (if is_packed { packed(&bytes) } else { bytes }).as_slice()).unwrap();
        prop_assert_eq!(
            log.failure.map(|it| (it.line, it.fault, it.phase)),
            cause.map(|(index, fault, phase)| (numbers[index + 2], fault, phase))
        );
        let weights = log.startup.unwrap().weights;
        prop_assert_eq!((weights.size.gib(), weights.at.line), (30.5, numbers[1]));
    }
}

#[test]
fn a_start_far_down_a_log_or_within_a_progress_bar_keeps_its_figures_and_their_lines() {
    let text =
        format!("{}{START}\n{WEIGHTS}\r{WEIGHTS}\nAvailable KV cache memory: 9 GiB", "\n".repeat(5 << 20));
    let log = JobLog::scan("log", text.as_bytes()).unwrap();
    let startup = log.startup.unwrap();
    assert!(log.arguments.is_some());
    assert_eq!((startup.weights.size.gib(), startup.pool.unwrap().at.line), (30.5, (5 << 20) + 3));
}

#[test]
fn a_log_counts_against_the_limits_as_it_is_unpacked() {
    let bomb = packed("a\n".repeat(50_000).as_bytes());
    for (bytes, lines, fits) in [(100_000, 50_000, true), (99_999, 50_000, false), (100_000, 49_999, false)] {
        let log = JobLog::scan_within("log", bomb.as_slice(), &mut Allowance { bytes, lines });
        assert_eq!(
            log.err().map(|cause| cause.to_string().contains("hold more than")),
            (!fits).then_some(true)
        );
    }
}

#[test]
fn a_long_line_is_cut_between_characters_and_the_next_is_read() {
    let text = format!("x{} {OOM}\n{OOM}", "显".repeat(30_000));
    assert_eq!(JobLog::scan("log", text.as_bytes()).unwrap().failure.unwrap().line, 2);
}
