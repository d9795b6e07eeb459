//! Plans for several GPUs in one document.

use serde_json::{Value, json};

use crate::plan::{Comparison, Plan, Request};
use crate::report::{self, BOLD, Table, paint};

pub fn text(comparison: &Comparison) -> String {
    if comparison.gpus.is_empty() {
        return String::new();
    }
    format!("\n{}\n\n{}", paint(BOLD, "Comparison"), table(comparison).text())
}

pub fn table(comparison: &Comparison) -> Table {
    let common = format!("tok/s/GPU at {:.0} tok/s/user", comparison.tokens_per_user);
    let priced = comparison.gpus.iter().any(|gpu| gpu.cost_per_million_tokens.is_some());
    let header = ["GPU", "most tok/s/GPU", "most tok/s/user", &common];
    let mut table = Table::new(header.into_iter().chain(priced.then_some("cost/Mtok there")));
    for gpu in &comparison.gpus {
        let figures = [gpu.most_tput_per_gpu, gpu.most_tokens_per_user, gpu.tput_per_gpu]
            .map(|figure| format!("{figure:.0}"));
        let cost = gpu.cost_per_million_tokens.map(|cost| format!("{cost:.3}"));
        table.row([gpu.gpu.to_uppercase()].into_iter().chain(figures).chain(cost));
    }
    table
}

pub fn json(plans: &[(Plan, Request)], comparison: &Comparison) -> String {
    let mut documents: Vec<Value> =
        plans.iter().map(|(plan, request)| super::document(plan, request)).collect();
    let lists = documents.iter_mut().filter_map(|document| document.as_object_mut()?.shift_remove("points"));
    let points: Vec<Value> = lists.filter_map(|list| list.as_array().cloned()).flatten().collect();
    report::json(json!({"points": points, "plans": documents, "comparison": comparison}))
}
