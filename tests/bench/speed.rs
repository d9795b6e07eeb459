//! Times the real binary, start-up included: `cargo bench --bench speed [-- CHECKOUT]`.

mod inputs;
mod jobs;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const RUNS: usize = 5;
const ENTRIES: usize = 200;
const ROWS: usize = 10_000;
const LOG_LINES: usize = 200_000;
const PODS: usize = 200;

/// Medians over the runs.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    /// User and system time of all threads.
    cpu_seconds: f64,
    mib: f64,
}

fn run(folder: &Path, line: &str) -> Cost {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sweepcast"));
    command.args(line.split(' ')).current_dir(folder).stdout(Stdio::null());
    let start = Instant::now();
    let used = command.spawn().and_then(|mut child| child.wait4()).unwrap();
    assert!(matches!(used.status.code(), Some(0 | 1)), "`{line}` failed");
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        mib: used.rusage.maxrss as f64 / f64::from(1 << 20),
    }
}

fn measure(title: &str, folder: &Path, line: &str) -> Cost {
    let runs = [(); RUNS].map(|()| run(folder, line));
    let median = |mut values: [f64; RUNS]| *values.select_nth_unstable_by(RUNS / 2, f64::total_cmp).1;
    let cost = Cost {
        seconds: median(runs.map(|run| run.seconds)),
        cpu_seconds: median(runs.map(|run| run.cpu_seconds)),
        mib: median(runs.map(|run| run.mib)),
    };
    println!(
        "{title:<44}{:>9.1} ms{:>9.1} ms of CPU{:>7.0} MiB",
        cost.seconds * 1e3,
        cost.cpu_seconds * 1e3,
        cost.mib
    );
    cost
}

fn scaling([small, large]: [Cost; 2]) {
    let (time, memory) = (large.seconds / small.seconds, large.mib / small.mib);
    let cpu = large.cpu_seconds / small.cpu_seconds;
    println!(
        "  ten times the input takes {time:.1} times the time, {cpu:.1} the CPU and {memory:.1} the memory"
    );
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let here = scratch.path();
    println!("Medians of {RUNS} runs on {} threads", rayon::current_num_threads());
    for checkout in std::env::args().skip(1).filter(|word| !word.starts_with('-')) {
        measure(&format!("check {checkout}"), Path::new(&checkout), "check");
        measure(&format!("ladder --format json {checkout}"), Path::new(&checkout), "ladder --format json");
    }
    scaling([ENTRIES, 10 * ENTRIES].map(|entries| {
        let root = here.join(entries.to_string());
        inputs::checkout(&root, entries);
        measure(&format!("check, {} generated points", entries * inputs::POINTS_AN_ENTRY), &root, "check")
    }));
    let tables = [ROWS, 10 * ROWS].map(|rows| {
        inputs::table(&here.join("rows.csv"), rows);
        measure(&format!("predict --table, {rows} rows"), here, "predict --table rows.csv --format csv")
    });
    scaling(tables);
    println!("  {:.0} rows a second on the smaller", ROWS as f64 / tables[0].seconds);
    scaling([LOG_LINES, 10 * LOG_LINES].map(|lines| {
        jobs::log(&here.join("job.log"), lines);
        measure(&format!("diagnose, {lines} lines"), here, "diagnose job.log --gpu h200")
    }));
    // The larger share gets an edit in every pod.
    for (command, share) in [("check", 0.8), ("check --diff", 0.999)] {
        scaling([PODS, 10 * PODS].map(|pods| {
            jobs::pods(&here.join("pods.yaml"), pods, share);
            measure(&format!("{command}, {pods} pods"), here, &format!("{command} pods.yaml --gpu h200"))
        }));
    }
    let launch = "--gpu b300 --conc 16 --workload agentic -- vllm serve moonshotai/Kimi-K3 -tp 8";
    measure("predict, one agentic launch", here, &format!("predict {launch}"));
    measure("simulate, an hour of that launch", here, &format!("simulate {launch}"));
    measure("plan, Kimi-K3 on B300", here, "plan --model kimi-k3 --gpu b300 --kv-offload mooncake");
    let wide = "plan --model deepseek-r1 --gpu gb200 --engine sglang --isl 8192 --osl 1024 --max-gpus 72";
    measure("plan, DeepSeek-R1 on up to 72 GB200s", here, wide);
}
