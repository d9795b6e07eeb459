//! A CSV table of points, with or without their measurements. `docs/calibration.md` lists the columns.

use super::fields::{Fields, is_off};
use super::{Described, Figures, Pools, RecipeName, Shape};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::units::Seconds;

pub const NEEDED_COLUMNS: &[&str] = &["gpu", "conc"];

/// What other tools call our columns.
const OTHER_NAMES: [(&str, &str); 17] = [
    ("model", "model_name model_id"),
    ("gpu", "hw gpu_type accelerator device"),
    ("framework", "engine backend"),
    ("precision", "quantization quant dtype"),
    ("isl", "input_len input_length input_tokens prompt_len prompt_tokens"),
    ("osl", "output_len output_length output_tokens"),
    ("conc", "concurrency max_concurrency clients"),
    ("tp", "tp_size tensor_parallel tensor_parallel_size"),
    ("pp", "pp_size pipeline_parallel_size"),
    ("ep", "ep_size expert_parallel_size"),
    ("dp_attn", "dp_attention enable_dp_attention attention_dp"),
    ("spec_method", "spec_decoding speculative_method speculative_decoding spec"),
    ("draft_len", "draft_length num_speculative_tokens"),
    ("gpus", "num_gpus gpu_count"),
    ("tput_per_gpu", "throughput_per_gpu"),
    ("tpot_ms", "median_tpot_ms"),
    ("ttft_ms", "median_ttft_ms"),
];
/// The columns that have no other name. Those of a layout also count after `prefill_` or `decode_`.
const COLUMNS: &str = "id scenario disagg workers dcp kv_offload accept_len tpot_p90_ms date image \
    offload_backend dram_gb rev config arm gpu_cache_hit cpu_cache_hit mean_isl";
/// No engine makes a token, or answers, this quickly. A time below it is in seconds.
const LEAST_MS: f64 = 0.3;
/// A time for each token this many times what the throughput allows is in microseconds.
const TOO_SLOW: f64 = 50.0;

/// Our name for a column's title.
pub fn column(title: &str) -> String {
    let name = title.replace([' ', '-'], "_");
    let known = OTHER_NAMES.iter().find(|(_, others)| others.split(' ').any(|other| other == name));
    known.map_or(name, |(ours, _)| (*ours).into())
}

pub fn is_read(name: &str) -> bool {
    let name = name.trim_start_matches("prefill_").trim_start_matches("decode_");
    OTHER_NAMES.iter().map(|(ours, _)| *ours).chain(COLUMNS.split(' ')).any(|known| known == name)
}

pub fn describe(fields: &Fields) -> Result<Described> {
    let shape = |prefix: &str| -> Result<Shape> {
        let size =
            |name: &str| Ok::<_, Error>(fields.whole(&format!("{prefix}{name}"), 1, 1024)?.unwrap_or(1));
        fields.required(&format!("{prefix}tp"))?;
        Ok(Shape {
            workers: size("workers")?,
            tp: size("tp")?,
            pp: size("pp")?,
            ep: size("ep")?,
            dcp: fields.whole("dcp", 1, 1024)?.unwrap_or(1),
            dp_attention: fields.switch(&format!("{prefix}dp_attn"))?.unwrap_or(false),
        })
    };
    let agentic =
        fields.text("scenario").is_some_and(|scenario| scenario.to_lowercase().starts_with("agentic"));
    let draft_len = fields.whole("draft_len", 0, 64)?.filter(|len| *len > 0);
    let names_backend = fields.text("offload_backend").is_some_and(|backend| !is_off(backend));
    let offloads = fields.switch("kv_offload")?.unwrap_or(names_backend);
    Ok(Described {
        model: fields.required("model")?.into(),
        gpu: fields.required("gpu")?.into(),
        framework: fields.text("framework").unwrap_or(Engine::default().name()).into(),
        precision: fields.text("precision").map(String::from),
        lengths: if agentic { None } else { Some(fields.lengths()?) },
        conc: fields.conc()?,
        drafts: fields.text("spec_method").map_or(draft_len.is_some(), |method| !is_off(method))
            && !fields.is_zero("draft_len"),
        draft_len,
        accept_len: fields.positive("accept_len")?,
        pools: if fields.switch("disagg")?.unwrap_or(false) {
            Pools::Disaggregated { prefill: shape("prefill_")?, decode: shape("decode_")? }
        } else {
            Pools::Aggregated(shape("")?)
        },
        gpus: fields.whole("gpus", 1, 1 << 14)?,
        offload: offloads.then(|| fields.offloading("offload_backend", "dram_gb")).transpose()?,
        date: fields.day("date")?,
        image: fields.text("image").map(String::from),
        recipe: recipe_name(fields)?,
    })
}

fn recipe_name(fields: &Fields) -> Result<Option<RecipeName>> {
    let Some(config) = fields.text("config") else { return Ok(None) };
    let arm = fields.text("arm").map(serde_json::from_str).transpose();
    let arm = arm.map_err(|cause| Error::at(fields.at, format!("`arm` is not JSON: {cause}")))?;
    Ok(Some(RecipeName { rev: fields.text("rev").map(String::from), config: config.into(), arm }))
}

pub fn figures(fields: &Fields) -> Result<Figures> {
    let wrong_unit = |name: &str, ms: f64, unit: &str| {
        Error::at(fields.at, format!("`{name}` is {ms}, which looks like {unit}; give milliseconds"))
    };
    let time = |name, least: f64| match fields.positive(name)? {
        Some(ms) if ms < least => Err(wrong_unit(name, ms, "seconds")),
        ms => Ok(ms.map(|ms| Seconds(ms / 1e3))),
    };
    let tpot = time("tpot_ms", LEAST_MS)?;
    let tput_per_gpu = fields.positive("tput_per_gpu")?;
    // Little's law, on one GPU or more: a client gets at least `throughput x osl / (isl + osl) / conc` tokens a second.
    if let (Some(tpot), Some(tput), Ok((isl, osl)), Ok(conc)) =
        (tpot, tput_per_gpu, fields.lengths(), fields.conc())
        && tpot.0 * tput * f64::from(osl) > TOO_SLOW * f64::from(conc) * f64::from(isl + osl)
    {
        return Err(wrong_unit("tpot_ms", tpot.ms(), "microseconds"));
    }
    // The first token takes a step, like any other.
    let least_ttft = tpot.map_or(1.0, |tpot| (tpot.ms() / 5.0).max(1.0));
    let (gpu_hit, hit) = fields.hits("gpu_cache_hit", "cpu_cache_hit")?;
    Ok(Figures {
        tput_per_gpu,
        tpot,
        tpot_p90: time("tpot_p90_ms", LEAST_MS)?,
        ttft: time("ttft_ms", least_ttft)?,
        gpu_hit,
        hit,
        mean_input: fields.positive("mean_isl")?,
    })
}
