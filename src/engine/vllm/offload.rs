//! vLLM's KV connectors, and the host memory that each takes. Source: `distributed/kv_transfer/kv_connector/v1/`.

use super::{Reading, spelling, v};
use crate::deployment::{HostPool, HostSize, Objection, Origin, Topic, Worker};
use crate::engine::flags::{Given, place, read};
use crate::engine::{lmcache, mooncake};
use crate::error::Result;
use crate::units::{Bytes, GB, GIB};

/// The configured connectors, those inside a `MultiConnector` included.
pub fn connectors(reading: &Reading) -> Result<Vec<Given>> {
    let Some(config) = spelling::config(&reading.flags, "kv-transfer-config")? else { return Ok(Vec::new()) };
    let nested = config.key("kv_connector_extra_config.connectors");
    Ok(match nested.as_ref().and_then(|list| list.value.as_array()) {
        Some(list) => list.iter().map(|value| Given { value: value.clone(), ..config.clone() }).collect(),
        None => vec![config],
    })
}

pub fn add_pools(reading: &Reading, worker: &mut Worker) -> Result<()> {
    let flags = &reading.flags;
    // These sizes are for one DP rank, and its GPUs split them.
    let sharers = f64::from(worker.layout.tp * worker.layout.pp);
    for connector in connectors(reading)? {
        let extra = |key: &str| connector.key(&format!("kv_connector_extra_config.{key}"));
        let name = connector.key("kv_connector").map(|name| name.text()).unwrap_or_default();
        let pool = match name.as_str() {
            "MooncakeStoreConnector" => {
                let on_gpu = gpu_segment(extra("hbm_pool.segment_size"), worker)?;
                worker.budget.extra_buffers += on_gpu;
                mooncake_pool(reading, worker)?.map(|pool| HostPool { on_gpu, ..pool })
            }
            // No other connector reads the size. A receiver fills it under load.
            "P2pNcclConnector" => {
                if connector.key("kv_role").is_none_or(|role| role.text() != "kv_producer") {
                    let size = read(&connector.key("kv_buffer_size"), Given::amount)?;
                    worker.budget.extra_buffers += size.map_or(GB, Bytes);
                }
                None
            }
            "SimpleCPUOffloadConnector" | "OffloadingConnector" => {
                let (setting, sharers) = match extra("cpu_bytes_to_use_per_rank") {
                    Some(_) => ("cpu_bytes_to_use_per_rank", 1.0),
                    None => ("cpu_bytes_to_use", sharers),
                };
                let size = read(&extra(setting), Given::amount)?.map_or(GIB * 8.0, Bytes);
                let origin = Origin::new(setting, Some(&connector.at));
                let pool =
                    HostPool::per_gpu("CPU offload", size / sharers, (Bytes(1.0 / sharers), ""), origin);
                let shared_memory = name == "OffloadingConnector";
                let is_lazy = extra("lazy_offload").is_some_and(|given| given.is_true());
                Some(HostPool { shared_memory, writes_back: is_lazy && !shared_memory, ..pool })
            }
            name if name.starts_with("LMCache") => {
                // A launch does not name LMCache's version; 0.5.5 is taken to come with vLLM 0.30.
                lmcache::pool(flags, reading.context, reading.version < v(30), worker)?
            }
            _ => None,
        };
        worker.host_pools.extend(pool);
    }
    let size = flags.get("kv-offloading-size")?;
    let lmcache = flags.text("kv-offloading-backend")?.as_deref() == Some("lmcache");
    if let Some(gib) = read(&size, Given::amount)?.filter(|_| !lmcache || reading.version < v(23)) {
        let origin = Origin::new("kv-offloading-size", place(&size));
        let simple = flags.env("VLLM_USE_SIMPLE_KV_OFFLOAD")?.is_some_and(|given| given.is_true());
        let pool = HostPool::per_gpu("CPU offload", GIB * gib / sharers, (GIB / sharers, ""), origin);
        // The flag replaces whatever connector was configured.
        worker.host_pools = vec![HostPool { shared_memory: !simple && !lmcache, ..pool }];
    }
    Ok(())
}

/// A segment of the store in each GPU's own memory, beside its KV pool.
fn gpu_segment(size: Option<Given>, worker: &mut Worker) -> Result<Bytes> {
    let Some(size) = size else { return Ok(Bytes::ZERO) };
    if size.text() == "auto" {
        let guess = "that Mooncake's GPU segment takes only memory that is spare";
        worker.objections.push(Objection::new(Topic::Guessed, &size.at, guess, "write the size as a number"));
        return Ok(Bytes::ZERO);
    }
    mooncake::size(&size).ok_or_else(|| size.invalid("auto, or a size in bytes, KB, MB or GB"))
}

/// Every GPU worker opens a store with the full segment and buffer.
fn mooncake_pool(reading: &Reading, worker: &mut Worker) -> Result<Option<HostPool>> {
    let launch = reading.flags.launch;
    let mut size = |given: &Option<Given>| {
        let Some(given) = given else { return GIB * 4.0 };
        mooncake::size(given).unwrap_or_else(|| {
            let cause = format!("Mooncake cannot read `{}` as a size", given.text());
            let fix = "write an integer, or a number with B, KB, MB or GB (which it reads as GiB)";
            worker.objections.push(Objection::new(Topic::Refused, &given.at, cause, fix));
            Bytes::ZERO
        })
    };
    let segment = mooncake::setting(launch, mooncake::SEGMENT)?;
    let origin = Origin::new(mooncake::SEGMENT, place(&segment));
    let pool = HostPool::per_gpu("Mooncake", size(&segment), (GIB, "GB"), origin);
    let buffer = size(&mooncake::setting(launch, "local_buffer_size")?);
    worker.objections.extend(wrong_mode(reading, &segment)?);
    if pool.size == HostSize::PerGpu(Bytes::ZERO)
        && let Some(owned) = mooncake::owned_pool(&reading.flags, worker.layout.gpus())?
    {
        return Ok(Some(HostPool { buffer, ..owned }));
    }
    Ok(Some(HostPool {
        buffer,
        usable: mooncake::watermark(&reading.flags)?,
        stores_once: true,
        networked: true,
        ..pool
    }))
}

/// An embedded store needs a segment, and one in a process of its own allows none.
fn wrong_mode(reading: &Reading, segment: &Option<Given>) -> Result<Option<Objection>> {
    let Some(segment) = segment.as_ref().filter(|_| reading.version >= v(22)) else { return Ok(None) };
    let mode = mooncake::setting(reading.flags.launch, "mode")?.map_or("embedded".into(), |mode| mode.text());
    let fix = match (mode.as_str(), mooncake::size(segment)) {
        ("embedded", Some(Bytes(0.0))) => "give it a size, or set mode to standalone-store",
        ("standalone-store", Some(size)) if size > Bytes::ZERO => "set it to 0, or set mode to embedded",
        _ => return Ok(None),
    };
    let cause = format!("Mooncake's {mode} mode refuses a {} of {}", mooncake::SEGMENT, segment.text());
    Ok(Some(Objection::new(Topic::Refused, &segment.at, cause, fix).by_version()))
}
