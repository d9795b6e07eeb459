//! Settings that stop SGLang at start-up whatever the memory. Source: `server_args.py` and `arg_groups/`.

use super::{V1, v};
use crate::catalog::{DraftMethod, Vendor};
use crate::deployment::{Knob, Objection, Role, Topic, Worker};
use crate::engine::flags::{Flags, Given, read};
use crate::engine::{Context, Version};
use crate::error::Result;

const REMOVED: &[(&str, Version, &str)] = &[
    ("cuda-graph-max-bs", v(20), "use --cuda-graph-max-bs-decode"),
    ("cuda-graph-bs", v(20), "use --cuda-graph-bs-decode"),
    ("disable-piecewise-cuda-graph", v(20), "use --disable-prefill-cuda-graph"),
    ("nsa-decode-backend", v(20), "use --dsa-decode-backend"),
    ("nsa-prefill-backend", v(20), "use --dsa-prefill-backend"),
    ("mamba-scheduler-strategy", v(20), "use --mamba-radix-cache-strategy"),
    ("enable-dp-attention", V1, "give the DP size as --attn-dp-size, in place of --dp-size and this flag"),
    ("disable-cuda-graph", V1, "use --disable-decode-cuda-graph and --disable-prefill-cuda-graph"),
    ("enable-flashinfer-allreduce-fusion", V1, "use --flashinfer-allreduce-fusion-backend auto"),
    ("disable-fast-image-processor", V1, "use --image-processor-backend pil"),
    ("monokernel-backend", V1, "use --enable-amd-monokernel or --enable-nvidia-megakernel"),
    ("disable-outlines-disk-cache", V1, "remove it"),
    ("show-time-cost", V1, "remove it"),
    ("triton-attention-reduce-in-fp32", V1, "remove it"),
];

pub fn add(flags: &Flags, context: Context, worker: &mut Worker) -> Result<()> {
    let mut found = flags.removed(context.release, REMOVED);
    found.extend(sizes(flags, worker)?);
    found.extend(drafting(flags, context.release.version, worker)?);
    found.extend(split_host_cache(flags, context, worker));
    let uncached =
        flags.all("disable-radix-cache").next_back().filter(|_| flags.is_on("disable-radix-cache"));
    if let Some(flag) =
        uncached.filter(|_| flags.is_on("enable-hierarchical-cache") && worker.role != Role::Decode)
    {
        let cause = "HiCache needs the radix cache, which is off";
        found.push(Objection::new(Topic::Refused, &flag.at, cause, "remove --disable-radix-cache"));
    }
    worker.objections.extend(found);
    Ok(())
}

fn sizes(flags: &Flags, worker: &Worker) -> Result<Vec<Objection>> {
    let (gpus, dp) = (flags.ranks("tp-size")?, worker.layout.dp);
    let mut found = Vec::new();
    let mut refuse = |knob, cause: String, fix: String| {
        found.push(Objection::new(Topic::Refused, &worker.place(knob), cause, fix));
    };
    if gpus % dp != 0 {
        let cause = format!("a DP size of {dp} does not divide tp-size {gpus}, which counts all of its GPUs");
        refuse(Knob::Layout, cause, format!("set tp-size to a multiple of {dp}"));
    }
    if flags.ranks("attn-dp-size")? > 1 && flags.ranks("dp-size")? > 1 && !flags.is_on("enable-dp-attention")
    {
        refuse(
            Knob::Layout,
            "dp-size starts replicas, which cannot have attn-dp-size".into(),
            "remove dp-size".into(),
        );
    }
    let chunk = read(&flags.get("chunked-prefill-size")?, Given::number)?.filter(|chunk| *chunk > 0.0);
    let page = read(&flags.get("page-size")?, Given::count)?
        .filter(|_| chunk.is_some() && worker.role != Role::Decode);
    if let Some(page) = page.filter(|page| !worker.token_budget.is_multiple_of(*page)) {
        let cause =
            format!("a rank's chunk of {} tokens is not a multiple of page-size {page}", worker.token_budget);
        let fix = format!("set chunked-prefill-size to a multiple of {}", u64::from(page) * u64::from(dp));
        refuse(Knob::TokenBudget, cause, fix);
    }
    Ok(found)
}

/// Under DCP, HiCache can place only an MLA cache, and only some drafts'. Source: `hicache_hook.py`.
fn split_host_cache(flags: &Flags, context: Context, worker: &Worker) -> Option<Objection> {
    let applies =
        context.release.version >= V1 && worker.layout.dcp > 1 && flags.is_on("enable-hierarchical-cache");
    let model = context.model().filter(|_| applies)?;
    let sparse_on_rocm =
        context.gpu.vendor == Vendor::Amd && context.model_is(&["deepseek_v32", "glm_moe_dsa"]);
    let what = match worker.draft.as_ref().map(|draft| draft.identity.method) {
        _ if !model.has_latent_cache() => "a model without MLA".into(),
        None | Some(DraftMethod::Dspark | DraftMethod::Dflash) => return None,
        Some(DraftMethod::Mtp) if sparse_on_rocm => return None,
        Some(method) => format!("{} drafting", method.name()),
    };
    let cause = format!("HiCache with DCP does not work with {what}");
    Some(Objection::new(Topic::Refused, &worker.place(Knob::Layout), cause, "set dcp-size to 1").by_version())
}

/// Whether a method needs `--enable-dp-lm-head` under DP attention.
pub fn needs_own_head(method: DraftMethod, version: Version) -> bool {
    method == DraftMethod::Dspark || (method == DraftMethod::Dflash && version >= v(23))
}

fn drafting(flags: &Flags, version: Version, worker: &Worker) -> Result<Option<Objection>> {
    let Some(method) = worker.draft.as_ref().map(|draft| draft.identity.method) else { return Ok(None) };
    let (name, layout) = (method.name(), worker.layout);
    let opted_in =
        method == DraftMethod::Mtp && flags.env("SGLANG_ENABLE_PP_SPEC")?.is_some_and(|it| it.is_true());
    let (cause, fix) = if layout.dp > 1
        && needs_own_head(method, version)
        && !flags.is_on("enable-dp-lm-head")
    {
        (format!("{name} with DP attention needs a head on each rank"), "add --enable-dp-lm-head")
    } else if layout.dp > 1 && matches!(method, DraftMethod::Standalone | DraftMethod::Ngram) {
        (format!("{name} drafting does not work with DP attention"), "use TP attention, or another method")
    } else if version >= V1 && layout.pp > 1 && worker.role != Role::Prefill && !opted_in {
        (
            format!("{name} drafting with PP works only on prefill workers"),
            "set pp-size to 1, or do not draft",
        )
    } else {
        return Ok(None);
    };
    Ok(Some(Objection::new(Topic::Refused, &worker.place(Knob::DraftLen), cause, fix).by_version()))
}
