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

pub(super) use {change, checkout, recipe};
