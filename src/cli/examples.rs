//! The examples that `--help` ends with. The tests run each one.

use clap::Command;

const EXAMPLES: &[&str] = &[
    "plan --model kimi-k3 --gpu b300 --workload agentic --kv-offload mooncake",
    "plan --model qwen3-32b --gpu h200,b200 --isl 8192 --osl 1024 --out sweep",
    "plan InferenceX --config qwen3-32b-h200",
    "check InferenceX --base main",
    "check launch.sh --gpu h200 --env CONC=64",
    "check --gpu b300 -- vllm serve moonshotai/Kimi-K3 --tensor-parallel-size 8",
    "diagnose job.log --gpu h200",
    "diagnose job.log InferenceX --config qwen3-32b-h200",
    "report InferenceX --config 'qwen3-*' --out review",
    "report --model qwen3-32b --gpu h200 --isl 8192 --osl 1024 --out review",
    "predict --gpu h200 --conc 32 --isl 8192 --osl 1024 -- vllm serve Qwen/Qwen3-32B -tp 2",
    "predict recipe.yaml --set max-num-seqs=128",
    "predict InferenceX --config qwen3-32b-h200 --conc 8",
    "predict --table points.csv --format csv",
    "simulate --gpu h200 --conc 16 --isl 1024 --osl 256 -- vllm serve Qwen/Qwen3-32B",
    "ladder --gpu h200 -- vllm serve Qwen/Qwen3-32B --max-num-seqs 48",
    "points InferenceX --config 'qwen3-*' --format json",
    "import config.json --name my-model --out catalog/my-model.yaml",
    "calibrate agg_bmk.json --out ours.yaml",
    "list gpus",
    "explain gpu-headroom",
    "schema points",
    "completions bash > sweepcast.bash",
];
/// The commands whose first example the overview shows.
const FIRST_STEPS: [&str; 3] = ["plan", "check", "predict"];
const EXIT_STATUS: &str = "Exit status: 0 done, 1 a problem was found, 2 the input is unusable.\n\
                           Set NO_COLOR to turn colour off.";

pub fn add(cli: Command) -> Command {
    let overview =
        format!("{}\n\n{EXIT_STATUS}", listed(FIRST_STEPS.iter().flat_map(|name| of(name).next())));
    cli.after_help(overview).mut_subcommands(|command| {
        let own = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
        let help = own + &listed(of(command.get_name()));
        command.after_help(help)
    })
}

fn of(command: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().copied().filter(move |example| example.split(' ').next() == Some(command))
}

fn listed<'a>(examples: impl Iterator<Item = &'a str>) -> String {
    examples.fold("Examples:".into(), |text, example| format!("{text}\n  sweepcast {example}"))
}
