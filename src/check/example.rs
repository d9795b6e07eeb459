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

pub(super) use {checkout, recipe};
