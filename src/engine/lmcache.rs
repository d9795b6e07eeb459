//! LMCache's host pool. Source: its `local_cpu_backend.py` and `distributed/config.py`, 0.4.5 and 0.5.7.

use super::flags::{Flags, Given, place, read};
use super::launch::split_flags;
use super::{Context, Word};
use crate::deployment::{HostPool, HostSize, Objection, Origin, Topic, Worker};
use crate::error::{Error, Result};
use crate::source::{File, yaml};
use crate::units::{Bytes, GIB};

pub const FILE_VARIABLE: &str = "LMCACHE_CONFIG_FILE";
const LOCAL_SIZE: &str = "LMCACHE_MAX_LOCAL_CPU_SIZE";
const FILE_SIZE: &str = "max_local_cpu_size";
const SERVER_SIZE: &str = "l1-size-gb";
/// A server evicts from this share of its pool. A worker's own pool evicts only when it is full.
const SERVER_WATERMARK: f64 = 0.8;
/// Scripts that ask the host for a size fit the pool into `/dev/shm`, which is half of its memory.
const FITTED_SHARE: f64 = 0.45;

/// A server beside the engine holds one pool for the node; otherwise each worker has its own.
/// `shared` is whether a server's pool is in shared memory unless it says otherwise, as it is before 0.5.5.
pub fn pool(flags: &Flags, context: Context, shared: bool, worker: &mut Worker) -> Result<Option<HostPool>> {
    for command in &flags.launch.companions {
        let (_, options) = split_flags(command);
        if let Some(flag) = options.iter().rfind(|flag| flag.name == SERVER_SIZE) {
            let at = flag.value_at();
            let unit = (GIB / f64::from(worker.layout.gpus()), "");
            let pool = HostPool::per_gpu("LMCache", Bytes::ZERO, unit, Origin::new(SERVER_SIZE, Some(at)));
            let name = options.iter().rfind(|flag| flag.name == "shm-name");
            let shared_memory = name.map_or(shared, |name| !name.text().is_empty());
            let size = match flags.given(flag) {
                Ok(size) => HostSize::PerNode(GIB * size.amount()?),
                Err(unknown) => {
                    let guess = format!(
                        "an LMCache pool of {:.0}% of host memory, as {}",
                        100.0 * FITTED_SHARE,
                        unknown.cause
                    );
                    worker.objections.push(Objection::new(
                        Topic::Guessed,
                        at,
                        guess,
                        "write the size as a number",
                    ));
                    HostSize::TimesGpuPoolWithin(f64::from(u16::MAX), FITTED_SHARE)
                }
            };
            let watermark = options.iter().rfind(|flag| flag.name == "eviction-trigger-watermark");
            let watermark = watermark.and_then(|flag| flags.given(flag).ok());
            let usable = read(&watermark, Given::fraction)?.unwrap_or(SERVER_WATERMARK);
            return Ok(Some(HostPool { size, usable, stores_once: true, shared_memory, ..pool }));
        }
    }
    worker.budget.extra_buffers += gpu_buffer(flags)?;
    let (name, size) = match flags.env(LOCAL_SIZE)? {
        Some(size) => (LOCAL_SIZE, Some(size)),
        None => (FILE_SIZE, in_file(flags, FILE_SIZE)?),
    };
    // With MLA only the first rank of a TP group saves.
    let latent = context.model().is_some_and(|model| model.has_latent_cache());
    let unit = GIB / if latent { f64::from(worker.layout.tp) } else { 1.0 };
    let pool =
        |gib: f64| HostPool::per_gpu("LMCache", unit * gib, (unit, ""), Origin::new(name, place(&size)));
    Ok(read(&size, Given::amount)?.map(|gib| HostPool { stores_once: true, ..pool(gib) }))
}

pub fn is_server(command: &[Word]) -> bool {
    split_flags(command).1.iter().any(|flag| flag.name == SERVER_SIZE)
}

/// The buffer through which each worker hands its cache over, where that is on the GPU. Source: `pd_backend.py`.
fn gpu_buffer(flags: &Flags) -> Result<Bytes> {
    let setting = |key: &str| match flags.env(&format!("LMCACHE_{}", key.to_uppercase()))? {
        None => in_file(flags, key),
        given => Ok(given),
    };
    let on_gpu = setting("enable_pd")?.is_some_and(|given| given.is_true())
        && setting("pd_buffer_device")?.is_some_and(|device| device.text() != "cpu");
    if !on_gpu {
        return Ok(Bytes::ZERO);
    }
    Ok(read(&setting("pd_buffer_size")?, Given::amount)?.map_or(Bytes::ZERO, Bytes))
}

/// A key of its configuration file, if that file is at hand.
fn in_file(flags: &Flags, key: &str) -> Result<Option<Given>> {
    let launch = flags.launch;
    let name = launch.env.get(FILE_VARIABLE).and_then(|path| path.text.rsplit('/').next());
    let Some((name, file)) = name.and_then(|name| launch.files.get_key_value(name)) else { return Ok(None) };
    let index = file.text.lines().position(|line| line.trim_start_matches([' ', '"']).starts_with(key));
    if file.unknown.iter().any(|(line, _)| Some(*line) == index) {
        return Ok(None);
    }
    let at = index.and_then(|index| file.lines.get(index)).unwrap_or(&launch.at);
    let document = yaml::parse(&File::new(name, file.text.as_str()))
        .map_err(|error| Error::at(at, format!("{name}: {}", error.cause)))?;
    let value = document.root.get(key).filter(|value| !value.is_null());
    Ok(value.map(|value| flags.value(key, value.to_text(), at)))
}
