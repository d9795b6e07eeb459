//! Which model runner vLLM picks, and which kinds of graph it ends up capturing. Source: `config/vllm.py`.

use super::{Reading, v};
use crate::catalog::{DraftMethod, Vendor};
use crate::deployment::{Objection, Topic, Worker};
use crate::engine::DraftRequest;
use crate::engine::flags::{Given, place};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    None,
    Piecewise,
    Full,
    FullDecodeOnly,
    FullAndPiecewise,
}

impl Mode {
    pub fn has_piecewise(self) -> bool {
        matches!(self, Self::Piecewise | Self::FullAndPiecewise)
    }

    pub fn has_full(self) -> bool {
        matches!(self, Self::Full | Self::FullDecodeOnly | Self::FullAndPiecewise)
    }
}

pub fn uses_v2_runner(reading: &Reading, draft: Option<&DraftRequest>) -> Result<bool> {
    let Reading { flags, context, version, .. } = reading;
    if *version >= v(34) {
        return Ok(true);
    }
    if let Some(choice) = flags.env("VLLM_USE_V2_MODEL_RUNNER")? {
        return Ok(choice.is_true());
    }
    let rocm = context.gpu.vendor == Vendor::Amd;
    let method = draft.map(|draft| draft.identity.method);
    let dense = context.model().is_some_and(|model| model.moe().is_none() && !model.has_linear_attention());
    let wanted = match version.1 {
        ..22 => false,
        22..25 => {
            context.model_is(&["qwen3"]) || (*version >= v(23) && context.model_is(&["llama", "mistral"]))
        }
        25..29 => {
            dense
                || method == Some(DraftMethod::Dspark)
                // The builds that ran this model before 0.27 used V2 too: their logs reserve nothing for graphs.
                || (context.model_is(&["kimi_k3"]) && (!rocm || *version >= v(28)))
                || (context.model_is(&["deepseek_v4"]) && *version >= v(28) && !rocm)
        }
        minor => {
            let deepseek = context.model_is(&["deepseek_v32", "deepseek_v4"]) && minor <= 31;
            let glm = context.model_is(&["glm_moe_dsa"]) && (30..=31).contains(&minor);
            !(rocm && (deepseek || glm))
        }
    };
    let needs_v1 =
        sequence_parallel(reading) || flags.is_on("enable-dbo") || method == Some(DraftMethod::Ngram);
    Ok(wanted && !(needs_v1 && *version < v(29)))
}

pub fn sequence_parallel(reading: &Reading) -> bool {
    let key = |name| reading.compilation(name).is_some_and(|given| given.is_true());
    key("pass_config.enable_sp") || key("pass_config.enable_sequence_parallelism")
}

/// Such models get piecewise graphs without compilation. Source: `default_breakable_cudagraph_architectures`.
fn breaks_graphs_by_default(Reading { context, version, .. }: &Reading) -> bool {
    let since = |minor, model_types: &[&str]| *version >= v(minor) && context.model_is(model_types);
    if context.gpu.vendor == Vendor::Amd && *version >= v(30) {
        return since(30, &["deepseek_v41"]) || since(35, &["qwen3_5_moe"]);
    }
    since(22, &["deepseek_v4", "kimi_k3", "minimax_m3"])
        || since(29, &["glm_moe_dsa"])
        || (since(29, &["deepseek_v32"]) && context.gpu.vendor == Vendor::Nvidia)
        || since(30, &["deepseek_v41", "glm5_next", "qwen4_exp"])
        || since(34, &["qwen3_5_moe", "muse_spark"])
}

fn breaks_graphs(reading: &Reading) -> Result<bool> {
    Ok(match reading.flags.env("VLLM_USE_BREAKABLE_CUDAGRAPH")? {
        Some(given) => given.is_true() && reading.version >= v(22),
        None => breaks_graphs_by_default(reading),
    })
}

fn level(Reading { flags, .. }: &Reading) -> Result<String> {
    Ok(match flags.text("optimization-level")?.or(flags.text("O")?) {
        Some(level) => level,
        None => ["0", "1"].into_iter().find(|n| flags.is_on(&format!("O{n}"))).unwrap_or("2").into(),
    })
}

fn compiler(reading: &Reading) -> Option<Given> {
    reading.compilation("mode").or(reading.compilation("level"))
}

fn compiles(reading: &Reading) -> Result<bool> {
    let is_asked = match compiler(reading) {
        Some(mode) => matches!(&*mode.text().to_uppercase(), "3" | "VLLM_COMPILE"),
        None => level(reading)? != "0",
    };
    Ok(is_asked && !breaks_graphs(reading)?)
}

/// The mode in effect. Where it is less than the one asked for, the worker gets an objection.
pub fn resolve(reading: &Reading, worker: &mut Worker) -> Result<Mode> {
    let Reading { flags, version, .. } = reading;
    if flags.is_on("enforce-eager") {
        return Ok(Mode::None);
    }
    let level = level(reading)?;
    let given = reading.compilation("cudagraph_mode");
    let asked = match &given {
        Some(given) => match given.text().to_uppercase().as_str() {
            "NONE" | "0" => Mode::None,
            "PIECEWISE" | "1" => Mode::Piecewise,
            "FULL" | "2" => Mode::Full,
            "FULL_DECODE_ONLY" => Mode::FullDecodeOnly,
            "FULL_AND_PIECEWISE" => Mode::FullAndPiecewise,
            _ => {
                return Err(given
                    .invalid("NONE, PIECEWISE, FULL, FULL_DECODE_ONLY or FULL_AND_PIECEWISE")
                    .expecting("a mode, such as FULL_AND_PIECEWISE"));
            }
        },
        None if level == "0" => Mode::None,
        None if level == "1" => Mode::Piecewise,
        None => Mode::FullAndPiecewise,
    };

    let (breakable, compiler, compiles) = (breaks_graphs(reading)?, compiler(reading), compiles(reading)?);
    let mut lose = |at: Option<&_>, cause: &str, fix: &str| {
        worker
            .objections
            .push(Objection::new(Topic::ModeLost, at.unwrap_or(&flags.launch.at), cause, fix).by_version());
    };
    if asked.has_piecewise() && !compiles && !breakable {
        if *version >= v(30) && asked.has_full() {
            return Ok(Mode::FullDecodeOnly);
        }
        let cause = "piecewise graphs need compilation, which is off, so vLLM captures no graphs at all";
        lose(place(&compiler), cause, "set cudagraph_mode to FULL_DECODE_ONLY, or remove \"mode\": 0");
        return Ok(Mode::None);
    }
    let backend =
        flags.get("all2all-backend")?.or(flags.env("VLLM_ALL2ALL_BACKEND")?.filter(|_| *version < v(16)));
    let high_throughput = backend.as_ref().is_some_and(|backend| backend.text() == "deepep_high_throughput");
    if asked != Mode::None && compiles && high_throughput && worker.layout.dp > 1 {
        let cause = "deepep_high_throughput with data parallelism turns CUDA graphs off";
        lose(place(&backend), cause, "use deepep_low_latency on workers that decode");
        return Ok(Mode::None);
    }
    Ok(asked)
}
