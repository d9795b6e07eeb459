//! One name for each kernel backend, however an engine spells it.

use super::flags::Given;

const LONGEST_NAME: usize = 48;

/// `None` for a value that leaves the choice to the engine.
fn plain(given: Option<Given>) -> Option<String> {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let name: String = given?.text().trim().chars().take(LONGEST_NAME).map(letter).collect();
    if matches!(name.as_str(), "" | "auto" | "none" | "standard") { None } else { Some(name) }
}

pub fn attention(given: Option<Given>) -> Option<String> {
    let name = plain(given)?;
    Some(String::from(match name.as_str() {
        "triton_attn" => "triton",
        "fa3" | "fa4" => "flash_attn",
        "rocm_aiter_fa" | "rocm_aiter_mla" | "rocm_aiter_unified_attn" => "aiter",
        "flashinfer_mla" => "trtllm_mla",
        "compressed" => "dsv4",
        "nsa" => "dsa",
        other => other,
    }))
}

/// FlashInfer's expert kernels are TensorRT-LLM's.
pub fn experts(given: Option<Given>) -> Option<String> {
    let name = plain(given)?;
    Some(String::from(match name.as_str() {
        "flashinfer_trtllm" | "flashinfer_trtllm_routed" => "trtllm",
        "flashinfer_cutlass" => "cutlass",
        "flashinfer_cutedsl" => "cutedsl",
        "deepgemm" => "deep_gemm",
        other if other.contains("mega") => MEGA_MOE,
        other => other,
    }))
}

/// One kernel that exchanges tokens and runs their experts. It counts as a backend of the experts.
pub const MEGA_MOE: &str = "mega_moe";

pub fn exchange(given: Option<Given>) -> Option<String> {
    let name = plain(given)?;
    Some(String::from(match name.as_str() {
        // Gathering every token is what engines do without a backend.
        "allgather_reducescatter" | "agrs" => return None,
        other if other.contains("mega") => return None,
        other if other.starts_with("flashinfer") => "flashinfer",
        other if other.starts_with("deepep") => "deepep",
        other if other.starts_with("mori") => "mori",
        other => other,
    }))
}
