//! Inputs of any size, in which no two entries share a recipe.

use std::fs;
use std::path::Path;

pub const POINTS_AN_ENTRY: usize = 10;
const STACKS: [(&str, &str); 3] =
    [("Qwen/Qwen3-32B", "h200"), ("deepseek-ai/DeepSeek-R1-0528", "b200"), ("moonshotai/Kimi-K3", "b300")];

/// Half of its entries are shell scripts and half YAML recipes. Half draft, and a third serve agent sessions.
pub fn checkout(root: &Path, entries: usize) {
    let write = |path: &str, text: &str| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let helpers: String =
        (0..100).map(|n| format!("helper_{n}() {{\n  echo \"step {n}: $1\"\n}}\n")).collect();
    write("benchmarks/library.sh", &helpers);
    write("runners/launch_all.sh", "bash \"${PREFIX}_${PRECISION}_any.sh\"\n");
    write("configs/runners.yaml", "labels: {h200: [all_0], b200: [all_1], b300: [all_2]}\n");
    let mut master = String::new();
    for n in 0..entries {
        let (model, gpu) = STACKS[n % 3];
        let (drafts, agentic, scripted) = (n % 3 == 1 || n % 6 == 2, n % 3 == 2, n / 6 % 2 == 0);
        let method = if agentic { "dspark" } else { "mtp" };
        let draft = format!(r#"'{{"method": "{method}", "num_speculative_tokens": 3}}'"#);
        let mut flags =
            vec![("tensor-parallel-size", "8".into()), ("max-num-seqs", (64 + n % 64).to_string())];
        flags.extend(drafts.then_some(("speculative-config", draft)));
        let mut row = format!("spec-decoding: {}, ", if drafts { "mtp" } else { "none" });
        if scripted {
            let folder = if agentic { "agentic" } else { "fixed_seq_len" };
            let words: String =
                flags.iter().map(|(name, value)| format!("ARGS+=(--{name} {value})\n")).collect();
            let script = format!(
                "source benchmarks/library.sh\nSHARE=0.92\nif (( CONC > 16 )); then SHARE=0.9; fi\n{words}\
                 helper_1 start\nvllm serve \"$MODEL\" --gpu-memory-utilization $SHARE \"${{ARGS[@]}}\"\n"
            );
            write(&format!("benchmarks/single_node/{folder}/m{n}_fp4_any.sh"), &script);
            row += "tp: 8";
        } else {
            let args: String = flags.iter().map(|(name, value)| format!("      {name}: {value}\n")).collect();
            write(&format!("recipes/{n}.yaml"), &format!("engine: vllm\nroles:\n  agg:\n    args:\n{args}"));
            row += &format!("worker: {{tp: 8}}, srt-recipe: recipes/{n}.yaml");
        }
        let scenario = if agentic {
            "agentic-coding:\n    - "
        } else {
            "fixed-seq-len:\n    - isl: 8192\n      osl: 1024\n      "
        };
        master += &format!(
            "entry-{n}:\n  model: {model}\n  model-prefix: m{n}\n  precision: fp4\n  runner: {gpu}\n  framework: vllm\n  \
             multinode: {}\n  scenarios:\n    {scenario}search-space:\n      \
             - {{conc-list: [1, 2, 4, 8, 12, 16, 24, 32, 48, 64], {row}}}\n",
            !scripted
        );
    }
    write("configs/bench-master.yaml", &master);
}

/// The rows of `tests/grid.csv` that serve fixed lengths, with one in a hundred agentic as in published results.
pub fn table(path: &Path, rows: usize) {
    let mut grid = include_str!("../grid.csv").lines();
    let header = grid.next().unwrap();
    let (agentic, fixed): (Vec<&str>, Vec<&str>) = grid.partition(|row| row.contains(",agentic,"));
    let row = |n: usize| {
        if n.is_multiple_of(100) { agentic[n / 100 % agentic.len()] } else { fixed[n % fixed.len()] }
    };
    fs::write(path, [header].into_iter().chain((0..rows).map(row)).collect::<Vec<_>>().join("\n")).unwrap();
}
