//! Results as InferenceX publishes them: `agg_bmk.json`, the dashboard's API and the dashboard's CSV.
//!
//! All three are read under the flat names of the API. Their times are in seconds.

use super::fields::Fields;
use super::{Described, Figures, Pools, Shape};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::units::Seconds;

pub const NEEDED_COLUMNS: &[&str] = &["hardware", "concurrency", "isl", "osl", "tp"];

/// The flat name of a nested JSON field.
pub fn name_of_path(path: &str) -> String {
    match path.strip_prefix("request_metrics.latency.").and_then(|rest| rest.split_once('.')) {
        Some((figure, "p50")) => format!("median_{figure}"),
        Some((figure, statistic)) => format!("{statistic}_{figure}"),
        None if path == "request_metrics.throughput.per_gpu.total_tput_tps" => "tput_per_gpu".into(),
        None if path == "request_metrics.tokens.input.mean" => "mean_input_tokens".into(),
        None if path.starts_with("server_metrics.cache.") => path.replace("_metrics.cache.", "_"),
        None => path.strip_prefix("metrics.").unwrap_or(path).into(),
    }
}

/// The flat name of a column of the dashboard's CSV, given in lower case.
pub fn name_of_column(title: &str) -> String {
    match title {
        "concurrency" => "conc".into(),
        "disaggregated" => "disagg".into(),
        "throughput/chip (tok/s)" | "throughput/gpu (tok/s)" => "tput_per_gpu".into(),
        "token throughput per chip (tok/s/chip)" => "tput_per_gpu".into(),
        _ => title.trim_end_matches(" (s)").replace("interactivity (tok/s/user)", "intvty").replace(' ', "_"),
    }
}

fn is_agentic(fields: &Fields) -> bool {
    match fields.text(fields.first(&["scenario_type", "benchmark_type"])) {
        Some(kind) => kind.to_lowercase().starts_with("agentic"),
        None => fields.text("isl").is_none() && fields.text("osl").is_none(),
    }
}

pub fn describe(fields: &Fields, catalog: &Catalog) -> Result<Described> {
    let is_on = |names: &[&str]| {
        let value = fields.text(fields.first(names)).map(str::to_lowercase);
        value.is_some_and(|value| !super::fields::is_off(&value))
    };
    let model = model(fields, catalog)?;
    let (pools, gpus) = topology(fields)?;
    let offloads = is_on(&["kv_offloading", "offload_mode"]);
    let backend = fields.first(&["kv_offload_backend.name", "kv_offload_backend"]);
    Ok(Described {
        model,
        gpu: fields.required(fields.first(&["hw", "hardware"]))?.into(),
        framework: fields.required("framework")?.to_lowercase(),
        precision: fields.text("precision").map(str::to_lowercase),
        lengths: if is_agentic(fields) { None } else { Some(fields.lengths()?) },
        conc: fields.conc()?,
        drafts: is_on(&["spec_decoding", "spec_method"]),
        draft_len: None,
        accept_len: None,
        pools,
        gpus,
        offload: offloads.then(|| fields.offloading(backend, "allocated_cpu_dram_gb")).transpose()?,
        date: fields.day("date")?,
        image: fields.text("image").map(String::from),
        recipe: None,
    })
}

/// The family's name: the dashboard names a model after one checkpoint, whatever the row's precision.
fn model(fields: &Fields, catalog: &Catalog) -> Result<String> {
    let family = |name| Some(catalog.model(fields.text(name)?).ok()?.name.clone());
    match family("infmax_model_prefix").or_else(|| family("model")) {
        Some(family) => Ok(family),
        None => fields.required(fields.first(&["model", "infmax_model_prefix"])).map(String::from),
    }
}

/// The pools, and the GPU total where the row has one to trust.
fn topology(fields: &Fields) -> Result<(Pools, Option<u32>)> {
    let count = |name: &str| fields.whole(name, 0, 1 << 14);
    let is_stated = |name: &str| Ok::<_, Error>(count(name)?.is_some_and(|count| count > 0));
    // A multi-node row writes aggregated workers as prefill workers with no decode workers.
    let prefill_only = count("decode_num_workers")? == Some(0) && is_stated("prefill_num_workers")?;
    if fields.switch("disagg")? == Some(true) && !prefill_only {
        if fields.text("prefill_tp").is_none() {
            let cause = "a disaggregated row needs its workers' sizes, which agg_bmk.json and the API give";
            return Err(Error::at(fields.at, cause));
        }
        let pools =
            Pools::Disaggregated { prefill: shape(fields, "prefill_")?, decode: shape(fields, "decode_")? };
        let both =
            count("num_prefill_gpu")?.zip(count("num_decode_gpu")?).map(|(prefill, decode)| prefill + decode);
        return Ok((pools, count("num_gpus")?.or(both).filter(|gpus| *gpus > 0)));
    }
    // `tp` may be a sum over roles, and the GPU count is repeated under each role.
    let role = match (is_stated("prefill_tp")?, is_stated("decode_tp")?) {
        (true, _) => "prefill_",
        (false, true) => "decode_",
        (false, false) => "",
    };
    Ok((Pools::Aggregated(shape(fields, role)?), count("num_gpus")?.filter(|gpus| *gpus > 0)))
}

fn shape(fields: &Fields, role: &str) -> Result<Shape> {
    let own = |name: &str| format!("{role}{name}");
    let size = |name: &str| Ok::<_, Error>(fields.whole(name, 0, 1024)?.unwrap_or(1).max(1));
    let own_or_shared = |name: &str| size(fields.first(&[&own(name), name]));
    if own_or_shared("pcp_size")? > 1 {
        return Err(Error::at(fields.at, "prefill context parallelism is not modelled"));
    }
    Ok(Shape {
        workers: size(&own("num_workers"))?,
        tp: fields.whole(&own("tp"), 1, 1024)?.ok_or_else(|| fields.missing(&own("tp")))?,
        pp: own_or_shared("pp")?,
        ep: size(&own("ep"))?,
        dcp: own_or_shared("dcp_size")?,
        dp_attention: fields.switch(&own("dp_attention"))?.unwrap_or(false),
    })
}

pub fn figures(fields: &Fields) -> Result<Figures> {
    if ["num_requests_successful", "total_requests_completed"].iter().any(|name| fields.is_zero(name)) {
        return Err(Error::at(fields.at, "no request succeeded"));
    }
    // Zero stands for a figure that was not measured.
    let figure = |name: &str| if fields.is_zero(name) { Ok(None) } else { fields.positive(name) };
    // A fixed-length run's ITL is the gap between chunks, which hold several tokens with drafting.
    let per_token: &[&str] = if is_agentic(fields) {
        &["full_response_itl", "itl", "tpot"]
    } else {
        &["full_response_itl", "tpot"]
    };
    let tpot = |statistic: &str| -> Result<Option<Seconds>> {
        for name in per_token {
            if let Some(time) = figure(&format!("{statistic}_{name}"))? {
                return Ok(Some(Seconds(time)));
            }
        }
        Ok(figure(&format!("{statistic}_intvty"))?.map(|rate| Seconds(1.0 / rate)))
    };
    let (gpu_hit, hit) = fields.hits("server_gpu_cache_hit_rate", "server_cpu_cache_hit_rate")?;
    Ok(Figures {
        tput_per_gpu: figure("tput_per_gpu")?,
        tpot: tpot("median")?,
        tpot_p90: tpot("p90")?,
        ttft: figure("median_ttft")?.map(Seconds),
        gpu_hit,
        hit,
        mean_input: figure("mean_input_tokens")?,
    })
}
