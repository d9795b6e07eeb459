//! SGLang's HiCache, and Mooncake behind it. Source: `HostKVCache` and `hybrid_pool_assembler.py`.

use super::{V1, is_compressed, memory, v};
use crate::catalog::{Attention, DraftMethod, Drafter, Vendor};
use crate::deployment::{
    Cache, HostPool, HostSize, KvFormat, Mirror, Objection, Origin, Topic, Windows, Worker,
};
use crate::engine::flags::{Flags, Given, place, read};
use crate::engine::{Context, Launch, Settings, mooncake};
use crate::error::Result;
use crate::units::{Bytes, GB, GIB};

const SWITCH: &str = "enable-hierarchical-cache";
const STATE_RATIO: &str = "SGLANG_HICACHE_MAMBA_HOST_RATIO";

pub fn add_pools(flags: &Flags, context: Context, worker: &mut Worker) -> Result<()> {
    let Some(switch) = flags.all(SWITCH).next_back().filter(|_| flags.is_on(SWITCH)) else { return Ok(()) };
    let size = flags.get("hicache-size")?;
    let pool = match read(&size, Given::amount)?.filter(|gb| *gb > 0.0) {
        Some(gb) => {
            if let Some(at) = place(&size).filter(|_| needs_ratio(context)) {
                let cause = "SGLang refuses hicache-size for this model's compressed cache";
                worker.objections.push(Objection::new(Topic::FlagRefused, at, cause, "use hicache-ratio"));
            }
            let drafter = worker.draft.as_ref().and_then(|draft| draft.drafter.as_ref());
            let unit = GB * side_pools(context, &worker.cache, worker.layout.tp, drafter);
            HostPool::per_gpu("HiCache", unit * gb, (unit, ""), Origin::new("hicache-size", place(&size)))
        }
        None => {
            let ratio = flags.get("hicache-ratio")?;
            let share = read(&flags.get("hicache-host-memory-fraction")?, Given::fraction)?;
            let size = match read(&ratio, Given::amount)? {
                None if share.is_some() || context.release.version >= v(21) => {
                    HostSize::TimesGpuPoolWithin(2.0, share.unwrap_or(0.8))
                }
                ratio => HostSize::TimesGpuPool(ratio.unwrap_or(2.0)),
            };
            let origin = Origin::new("hicache-ratio", place(&ratio).or(Some(&switch.at)));
            let mirror = Mirror { tokens: compressed_share(flags, context, worker)?, states: 1.0 };
            HostPool { size, mirror, ..HostPool::per_gpu("HiCache", Bytes::ZERO, (GB, ""), origin) }
        }
    };
    let writes_back = flags.known("hicache-write-policy").is_some_and(|policy| policy.text() == "write_back");
    let pool = HostPool { writes_back, ..pool };
    match state_pool(flags, context, &pool)? {
        Some(states) => {
            worker
                .host_pools
                .extend([HostPool { mirror: Mirror { states: 0.0, ..pool.mirror }, ..pool }, states]);
        }
        None => worker.host_pools.push(pool),
    }

    if flags.text("hicache-storage-backend")?.as_deref() == Some("mooncake") {
        let segment = segment(flags)?;
        // Unlike vLLM's, this segment is divided among the ranks.
        let stages = if context.release.version >= v(19) { worker.layout.pp } else { 1 };
        let ranks = f64::from(worker.layout.stage_gpus() * stages);
        let total = read(&segment, |given| {
            mooncake::whole_size(given).ok_or_else(|| given.invalid("a whole size such as 64gb"))
        })?;
        let origin = Origin::new(mooncake::SEGMENT, place(&segment));
        let pool =
            HostPool::per_gpu("Mooncake", total.unwrap_or(GIB * 4.0) / ranks, (GIB / ranks, "gb"), origin);
        worker.host_pools.push(HostPool {
            usable: mooncake::watermark(flags)?,
            stores_once: true,
            networked: true,
            ..pool
        });
    }
    Ok(())
}

/// From 1.0, recurrent states can have a ratio of their own on gfx950. Source: `pool_host/rocm_budget.py`.
fn state_pool(flags: &Flags, context: Context, tokens: &HostPool) -> Result<Option<HostPool>> {
    let is_read = context.gpu.architecture == "gfx950"
        && (context.release.version >= V1 || context.release.may_differ());
    if !is_read
        || !tokens.is_estimated()
        || !context.model().is_some_and(|model| model.has_linear_attention())
    {
        return Ok(None);
    }
    let ratio = flags.env(STATE_RATIO)?;
    Ok(read(&ratio, Given::amount)?.map(|times| HostPool {
        size: HostSize::TimesGpuPool(times),
        mirror: Mirror { tokens: 0.0, states: 1.0 },
        origin: Origin::new(STATE_RATIO, place(&ratio)),
        ..tokens.clone()
    }))
}

/// The host bytes for each byte that DeepSeek-V4's GPU pool was sized for; 1 for other caches.
///
/// Before 0.5.21 the GPU has a ring of compressor states for each 128 window tokens, and the host one for each 256.
/// The rings of the layers that pool 128 tokens left the host in 0.5.13, and this part of the GPU's pool in 0.5.15.
/// ROCm's unified cache copies only pooled entries, in bf16, and was sized like the usual one before 0.5.20.
/// Source: `DSV4PoolConfigurator` and `build_deepseek_v4_hicache_stack`.
fn compressed_share(flags: &Flags, context: Context, worker: &Worker) -> Result<f64> {
    let version = context.release.version;
    let (Some(model), Windows::Reserved(window_share)) = (context.model(), worker.cache.windows) else {
        return Ok(1.0);
    };
    let unified = context.gpu.vendor == Vendor::Amd
        && flags.env("SGLANG_HACK_FLASHMLA_BACKEND")?.is_some_and(|name| name.text() == "unified_kv_triton");
    if !is_compressed(context) || version >= v(if unified { 20 } else { 21 }) {
        return Ok(1.0);
    }
    let online = flags.env("SGLANG_OPT_USE_ONLINE_COMPRESS")?.is_some_and(|given| given.is_true());
    let rings = if worker.draft.is_some() { 2.0 } else { 1.0 };
    let (mut gpu, mut host) = (0.0, 0.0);
    for group in &model.attention {
        let Some(layer) = group.compressed() else { continue };
        let entry = f64::from(layer.head_dim + 64 + 8);
        let windows = window_share * entry * f64::from(layer.layers);
        let ratio = layer.ratio.unwrap_or(1);
        let owners = f64::from(layer.compressing_layers());
        let keys = layer.sparse.as_ref().map_or(0.0, |indexer| f64::from(indexer.dim + 4));
        let pooled =
            |entry: f64| (entry * owners + keys * f64::from(group.indexer_layers())) / f64::from(ratio);
        // An fp32 value and gate for each token of the ring.
        let ring = rings * f64::from(ratio * layer.overlap()) * 8.0 * f64::from(layer.compressor_width());
        let states = |page: f64, long_until: u32| {
            let is_kept = layer.overlap() > 1 || (!online && version < v(long_until));
            if is_kept { window_share * owners * ring / page } else { 0.0 }
        };
        gpu += windows + pooled(entry) + states(128.0, 15);
        host += if unified {
            pooled(2.0 * f64::from(layer.head_dim))
        } else {
            windows + pooled(entry) + states(256.0, 13)
        };
    }
    Ok(if gpu > 0.0 { host / gpu } else { 1.0 })
}

/// The backend's extra config counts if it names a server, and then nothing else does.
fn segment(flags: &Flags) -> Result<Option<Given>> {
    let extra =
        flags.all("hicache-storage-backend-extra-config").next_back().and_then(|flag| flags.json(flag).ok());
    let names_server =
        |extra: &Given| extra.key("master_server_address").or(extra.key("client_server_address")).is_some();
    Ok(match extra.filter(names_server) {
        Some(extra) => extra.key(mooncake::SEGMENT),
        None => {
            mooncake::setting(flags.launch, mooncake::SEGMENT)?.or(flags.env("MOONCAKE_GLOBAL_SEGMENT_SIZE")?)
        }
    })
}

fn needs_ratio(context: Context) -> bool {
    context.model_is(&["deepseek_v4"])
}

/// Rounded down, so that the pool and its side pools stay within the planned size.
pub fn write(launch: &mut Launch, settings: &Settings, context: Context) {
    let Some((_, size)) = settings.offload else { return };
    launch.switch(SWITCH, true);
    if needs_ratio(context) {
        launch.set(
            "hicache-ratio",
            settings.gpu_pool.map(|pool| ((100.0 * (size / pool)).floor() / 100.0).max(0.01)),
        );
    } else {
        let drafter = settings.draft.as_ref().map(|(drafter, _)| drafter);
        let cache = Cache { index_every_layer: context.release.version < v(22), ..Cache::new(KvFormat::Fp8) };
        let factor = side_pools(context, &cache, settings.layout.tp, drafter);
        launch.set("hicache-size", Some((size / GB / factor).floor().max(1.0)));
    }
}

/// `hicache-size` sizes the KV pool alone. Indexer keys come on top, as does a draft's cache.
/// Before 0.5.17, states and windows each take the size again. From 0.5.18 the layers of an MTP draft are packed
/// into the pool. The size covers everything for MiniMax-M3.1's NVFP4 cache, and the keys of a hybrid's GQA layers.
fn side_pools(context: Context, cache: &Cache, tp: u32, drafter: Option<&Drafter>) -> f64 {
    let Some(model) = context.model() else { return 1.0 };
    if memory::packs_nvfp4(context) {
        return 1.0;
    }
    let index = model.attention.iter().find_map(|group| match group {
        Attention::Mla(mla) => {
            let entry = if cache.packed && cache.format == KvFormat::Fp8 {
                f64::from(mla.kv_rank + mla.kv_rank / 32 + 2 * mla.rope_dim)
            } else {
                cache.format.size().0 * f64::from(mla.kv_rank + mla.rope_dim)
            };
            let keyed = if cache.index_every_layer { mla.layers } else { group.indexer_layers() };
            let share = f64::from(keyed) / f64::from(mla.layers.max(1));
            mla.sparse.as_ref().map(|indexer| share * f64::from(indexer.dim + 4) / entry)
        }
        Attention::Gqa(gqa) if !model.has_linear_attention() => {
            let values = 2.0 * f64::from((gqa.kv_heads / tp).max(1)) * f64::from(gqa.head_dim);
            let share = f64::from(gqa.layers) / f64::from(model.layers());
            gqa.sparse.as_ref().map(|indexer| share * f64::from(indexer.dim) / values)
        }
        Attention::Gqa(_) | Attention::Compressed(_) | Attention::Linear(_) => None,
    });
    let cached: u32 = model.attention.iter().filter(|group| !group.is_linear()).map(Attention::layers).sum();
    let is_packed =
        |drafter: &Drafter| drafter.method == DraftMethod::Mtp && context.release.version >= v(18);
    let apart = drafter.filter(|drafter| !is_packed(drafter));
    let draft = f64::from(apart.map_or(0, |drafter| drafter.layers)) / f64::from(cached.max(1));
    let has_windows = cache.windows != Windows::Whole
        && model.attention.iter().any(|group| group.gqa().is_some_and(|gqa| gqa.window.is_some()));
    let repeats = u8::from(model.has_linear_attention()) + u8::from(has_windows);
    let again = if context.release.version < v(17) { f64::from(repeats) } else { 0.0 };
    1.0 + index.unwrap_or(0.0) + draft + again
}
