//! What `--why` says of a table's columns.

use crate::report::terminal::labelled;
use crate::report::{BOLD, Table, paint};

const MEANINGS: [(&str, &str); 13] = [
    ("conc", "Concurrency: open requests, or live sessions when agentic."),
    (
        "layout",
        "How GPUs share the model. TP splits each layer, PP the stack of layers, EP the experts, DP the requests, \
         and DCP each request's cache.",
    ),
    ("draft", "Tokens that speculative decoding proposes in each step."),
    ("max seqs", "The most requests in one batch."),
    (
        "capture sizes",
        "The batch sizes that get a CUDA graph, and how many they are. A batch is padded to the next.",
    ),
    ("mem util", "The share of GPU memory that the engine may take."),
    ("host cache", "Host memory for each GPU, which keeps the prompts that no longer fit on it."),
    ("tok/s/GPU", "Input and output tokens a second for each GPU, cached input included."),
    ("tok/s/user", "1 / the median time for an output token (TPOT)."),
    ("p90 interactivity", "1 / the TPOT that nine requests in ten keep within."),
    ("end to end", "The same with the wait for the first token counted. Points are compared by this."),
    ("limit", "What holds the throughput back."),
    ("verdict", "A point is on the frontier if no other has more throughput and is also faster end to end."),
];

pub fn legend(table: &Table) -> String {
    let shown = MEANINGS.iter().filter(|(name, _)| table.header().iter().any(|title| title == name));
    let lines: String = shown.map(|(name, meaning)| labelled(&format!("{name:19}"), meaning)).collect();
    format!("{}\n{lines}", paint(BOLD, "Columns"))
}
