//! The variables that a job's script starts with, each at the master line that it comes from.

use indexmap::IndexMap;

use super::Workflows;
use super::launcher::Launcher;
use crate::deployment::Scenario;
use crate::engine::Word;
use crate::recipe::Shape;
use crate::recipe::master::{Row, Sweep};
use crate::source::yaml::Node;

pub type Variables = IndexMap<String, Word>;

pub struct Job<'a> {
    pub sweep: &'a Sweep,
    pub row: &'a Row,
    pub launcher: &'a Launcher,
    pub conc: u32,
    pub eval: bool,
}

impl Job<'_> {
    pub fn variables(&self, workflows: &Workflows, shape: &Shape) -> Variables {
        let mut inputs = self.inputs(workflows, shape);
        let template = workflows.template.as_ref().map(|template| &template.root);
        let mut variables = match template.zip(template.and_then(|root| root.get("env")?.as_map())) {
            // The template says which variables existed at the time.
            Some((root, names)) => (names.iter())
                .map(|(name, entry)| {
                    (name.clone(), inputs.swap_remove(name).unwrap_or_else(|| preset(root, &entry.node)))
                })
                .collect(),
            None => inputs,
        };
        variables.extend(self.set_by_runner(shape));
        // A container gets only the variables that its launcher lists.
        if self.launcher.starts_container {
            variables.retain(|name, _| self.launcher.mentions(name));
        }
        variables
    }

    /// Turns the variables of another job of the same row into this one's.
    pub fn take_over(&self, variables: &mut Variables) {
        let (conc, eval) = (self.conc.to_string(), self.eval.to_string());
        for (name, text) in
            [("EXP_NAME", self.name()), ("CONC", conc), ("RUN_EVAL", eval.clone()), ("EVAL_ONLY", eval)]
        {
            if let Some(word) = variables.get_mut(name) {
                word.text = text;
            }
        }
    }

    /// Those of a multi-node job that serves these concurrencies. The row's own settings come last.
    pub fn cluster_variables(&self, workflows: &Workflows, shape: &Shape, concs: &[u32]) -> Variables {
        let mut variables = self.inputs(workflows, shape);
        for single in ["TP", "PP_SIZE", "DCP_SIZE", "PCP_SIZE", "EP_SIZE", "DP_ATTENTION"] {
            variables.swap_remove(single);
        }
        let list = concs.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
        let job = [
            ("IS_MULTINODE", "true".into()),
            ("CONC_LIST", list),
            ("RUNNER_NAME", format!("{}_0", self.launcher.name)),
            ("RUNNER_TYPE", self.sweep.runner.clone()),
            ("RESULT_FILENAME", "result".into()),
            ("GITHUB_WORKSPACE", "/workspace".into()),
        ];
        variables.extend(job.map(|(name, text)| (name.into(), Word::new(text, &self.row.at))));
        for shape in &self.row.shapes {
            let role = shape.role.name().to_uppercase();
            let sizes = [
                ("NUM_WORKERS", shape.workers.to_string()),
                ("TP", shape.tp.to_string()),
                ("EP", shape.ep.to_string()),
                ("DP_ATTN", shape.dp_attention.to_string()),
                ("PP_SIZE", shape.pp.to_string()),
                ("DCP_SIZE", shape.dcp.to_string()),
                ("PCP_SIZE", shape.pcp.to_string()),
            ];
            variables
                .extend(sizes.map(|(name, text)| (format!("{role}_{name}"), Word::new(text, &shape.at))));
        }
        variables.extend(self.row.settings.clone());
        variables
    }

    fn stated(&self, key: &str) -> Option<&Node> {
        [&self.row.node, &self.row.block, &self.sweep.entry].into_iter().find_map(|node| node.get(key))
    }

    fn name(&self) -> String {
        format!("{}_conc{}", self.stated("model-prefix").map(Node::to_text).unwrap_or_default(), self.conc)
    }

    fn inputs(&self, workflows: &Workflows, shape: &Shape) -> Variables {
        let Self { sweep, row, .. } = self;
        let agentic = row.scenario == Scenario::Agentic;
        let stated = |key: &str| self.stated(key);
        let written = |key: &str| stated(key).map(Node::to_text).unwrap_or_default();
        let either = |yes: &str, no: &str| if agentic { yes } else { no }.to_owned();
        let (isl, osl) = (row.isl.unwrap_or(0), row.osl.unwrap_or(0));
        let max_len =
            if agentic { 0 } else { isl.saturating_add(osl).saturating_add(workflows.length_margin) };
        let conc_key = if stated("conc-list").is_some() { "conc-list" } else { "conc-start" };
        let backend = stated("kv-offload-backend").filter(|backend| backend.as_map().is_some());
        let mut values = vec![
            ("MODEL", "model", sweep.model.clone()),
            ("MODEL_PREFIX", "model-prefix", written("model-prefix")),
            ("EXP_NAME", "model-prefix", self.name()),
            ("IMAGE", "image", written("image")),
            ("FRAMEWORK", "framework", sweep.framework.clone()),
            ("PRECISION", "precision", written("precision")),
            ("DISAGG", "disagg", sweep.disagg.to_string()),
            ("ISL", "isl", isl.to_string()),
            ("OSL", "osl", osl.to_string()),
            ("MAX_MODEL_LEN", "isl", max_len.to_string()),
            ("TP", "tp", shape.tp.to_string()),
            ("PP_SIZE", "pp", shape.pp.to_string()),
            ("DCP_SIZE", "dcp-size", shape.dcp.to_string()),
            ("PCP_SIZE", "pcp-size", shape.pcp.to_string()),
            ("EP_SIZE", "ep", shape.ep.to_string()),
            ("DP_ATTENTION", "dp-attn", shape.dp_attention.to_string()),
            ("CONC", conc_key, self.conc.to_string()),
            ("SPEC_DECODING", "spec-decoding", row.spec_decoding.clone()),
            ("RUN_EVAL", "", self.eval.to_string()),
            ("EVAL_ONLY", "", self.eval.to_string()),
            ("SCENARIO_TYPE", "", either("agentic-coding", "fixed-seq-len")),
            ("SCENARIO_SUBDIR", "", either("agentic/", "fixed_seq_len/")),
            ("IS_AGENTIC", "", either("1", "0")),
            ("OFFLOADING", "offloading", row.kv_offloading.clone()),
            ("KV_OFFLOADING", "kv-offloading", either(&row.kv_offloading, "")),
            ("KV_OFFLOAD_BACKEND", "kv-offload-backend", row.offload_backend.clone().unwrap_or_default()),
            (
                "KV_OFFLOAD_BACKEND_METADATA",
                "kv-offload-backend",
                backend.map(Node::to_text).unwrap_or_default(),
            ),
            ("ROUTER_METADATA", "router", written("router")),
            ("KV_P2P_TRANSFER", "kv-p2p-transfer", written("kv-p2p-transfer")),
            ("REQUIRE_POWER", "", "0".into()),
            ("AIPERF_EXPERIMENTAL_FAST", "", "0".into()),
            ("RANDOM_RANGE_RATIO", "", "0.8".into()),
            ("RESULT_DIR", "", "/workspace/results".into()),
            ("DURATION", "duration", stated("duration").map_or_else(|| "3600".into(), Node::to_text)),
        ];
        let no_budget = (row.kv_offloading == "none" && stated("offloading").is_none()).then_some(0);
        let budget = row.dram_budget_gb(sweep).or(no_budget);
        values.extend(budget.map(|gb| ("TOTAL_CPU_DRAM_GB", "dram-utilization", gb.to_string())));
        let word = |key, text| Word::new(text, stated(key).map_or(&row.at, |node| &node.at));
        values.into_iter().map(|(name, key, text)| (name.into(), word(key, text))).collect()
    }

    fn set_by_runner(&self, shape: &Shape) -> impl Iterator<Item = (String, Word)> {
        let Self { sweep, row, launcher, .. } = self;
        let mut values = vec![
            ("GPU_COUNT", shape.gpus().to_string()),
            ("RUNNER_NAME", format!("{}_0", launcher.name)),
            ("RUNNER_TYPE", sweep.runner.clone()),
            ("RESULT_FILENAME", "result".into()),
            ("GITHUB_WORKSPACE", "/workspace".into()),
            ("PORT", "8888".into()),
        ];
        if launcher.mentions("export MODEL_PATH=") {
            values.push((
                "MODEL_PATH",
                format!("/models/{}", sweep.model.rsplit('/').next().unwrap_or_default()),
            ));
        }
        if launcher.mentions("PORT_OFFSET") {
            values.push(("PORT_OFFSET", "0".into()));
        }
        values.into_iter().map(|(name, text)| (name.into(), Word::new(text, &row.at)))
    }
}

/// A variable that no row sets: a literal, an input's default, or something only the CI knows.
fn preset(template: &Node, value: &Node) -> Word {
    let text = value.to_text();
    let Some(expression) = text.strip_prefix("${{") else { return Word::new(text, &value.at) };
    let input = expression.trim_end_matches('}').trim().strip_prefix("inputs.");
    // YAML reads the key `on` as true.
    match input.and_then(|name| template.find(&["true", "workflow_call", "inputs", name])) {
        Some(input) => input
            .get("default")
            .map_or_else(|| Word::new("", &value.at), |node| Word::new(node.to_text(), &node.at)),
        None => {
            Word { unknown: Some("the workflow sets it at run time".into()), ..Word::new(text, &value.at) }
        }
    }
}
