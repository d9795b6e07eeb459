//! Small recipes and checkouts for the rules' examples.

/// A vLLM recipe for DeepSeek-V4 with these roles, and then these top-level lines.
macro_rules! recipe {
    ([$($role:expr),+] $(, $line:expr)*) => {
        concat!(
            "engine: vllm\nmodel: {path: deepseek-ai/DeepSeek-V4-Pro}\n",
            "resources: {gpu_type: b300, gpus_per_node: 8}\nroles:\n",
            $("  ", $role, "\n",)+
            $($line, "\n",)*
        )
    };
}

/// A multi-node entry whose agentic rows have these fields, and its recipe.
macro_rules! checkout {
    ([$($row:expr),+], $($recipe:tt)+) => {
        $crate::check::Example::Checkout {
            master: concat!(
                "example:\n  model: deepseek-ai/DeepSeek-V4-Pro\n  model-prefix: dsv4\n  runner: b300\n",
                "  framework: vllm\n  multinode: true\n  scenarios:\n    agentic-coding:\n    - search-space:\n",
                $("      - {srt-recipe: recipe.yaml, ", $row, "}\n",)+
            ),
            recipe: $crate::check::example::recipe!($($recipe)+),
        }
    };
}

/// A one-row checkout, a replacement in its master config, and the entry that this adds to the changelog.
macro_rules! change {
    ($before:literal => $after:literal, $changelog:literal) => {
        match $crate::check::example::checkout!(
            ["conc-list: [8], worker: {tp: 8}"],
            ["agg: {args: {tensor-parallel-size: 8}}"]
        ) {
            $crate::check::Example::Checkout { master, recipe } => $crate::check::Example::Change {
                master,
                recipe,
                edit: [$before, $after],
                changelog: $changelog,
            },
            other => other,
        }
    };
}

/// A checkout in today's layout: its one row's last fields, its recipe's last flags, and further files.
macro_rules! today {
    ($row:literal, $flags:literal $(, $path:literal => $text:expr)*) => {
        $crate::check::Example::Files(&[
            ["inferencex-e2e/configs/runners.yaml", "labels: {'cluster:b300-dsxe': [b300-dsxe_00]}\n"],
            [
                "inferencex-e2e/configs/example-master.yaml",
                concat!(
                    "example:\n  image: lmsysorg/sglang:v0.5.22\n  model: Qwen/Qwen3.5-397B-A17B-FP8\n",
                    "  model-prefix: qwen3.5\n  precision: fp8\n  framework: sglang\n  runner: cluster:b300-dsxe\n",
                    "  multinode: false\n  srt-recipe-dir: example\n  scenarios:\n    agentic-coding:\n",
                    "    - search-space:\n",
                    "      - {srt-recipe: recipe.yaml, conc-list: [8], gpus-per-worker: 4, tp: 4, ", $row, "}\n",
                ),
            ],
            [
                "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/example/recipe.yaml",
                concat!(
                    "schema: 2\nengine: sglang\nfrontend: {type: sglang}\nroles:\n  agg: {args: {", $flags, "}}\n"
                ),
            ],
            $([concat!("inferencex-e2e/", $path), $text],)*
        ])
    };
}

/// Two entries whose recipe has a parser, and a third whose recipe has these flags.
macro_rules! family {
    ($flags:literal) => {
        $crate::check::Example::Files(&[
            [
                "configs/example-master.yaml",
                "first: &first\n  model: Qwen/Qwen3-32B\n  runner: h200\n  framework: vllm\n  scenarios:\n    \
                 agentic-coding: [search-space: [{srt-recipe: merged.yaml, conc-list: [1], tp: 2}]]\n\
                 second: {<<: *first, runner: b200}\n\
                 third:\n  <<: *first\n  runner: b300\n  scenarios:\n    \
                 agentic-coding: [search-space: [{srt-recipe: new.yaml, conc-list: [1], tp: 2}]]\n",
            ],
            ["merged.yaml", "roles: {agg: {args: {tensor-parallel-size: 2, reasoning-parser: qwen3}}}\n"],
            ["new.yaml", concat!("roles: {agg: {args: {", $flags, "}}}\n")],
        ])
    };
}

pub(super) use {change, checkout, family, recipe, today};
