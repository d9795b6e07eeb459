//! A GPU's size and peak rates.

use serde::{Deserialize, Serialize};

use super::Format;
use crate::units::{Bytes, BytesPerSec, FlopsPerSec, GIB};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Nvidia,
    Amd,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gpu {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub vendor: Vendor,
    /// `sm90`, `sm100`, `gfx950`: GPUs of one architecture run the same kernels.
    pub architecture: String,
    /// As the runtime reports it, which is less than the data sheet's.
    pub memory_gib: f64,
    pub hbm_tb_s: f64,
    /// Dense peaks. A format that the GPU lacks runs at the bf16 rate.
    pub bf16_tflops: f64,
    pub fp8_tflops: Option<f64>,
    pub fp4_tflops: Option<f64>,
    /// One direction, for each GPU.
    pub scale_up_gb_s: f64,
    pub scale_out_gb_s: f64,
    pub host_link_gb_s: f64,
    /// GPUs that share the scale-up fabric.
    pub domain: u32,
    pub gpus_per_node: u32,
    pub source: String,
}

impl Gpu {
    pub fn memory(&self) -> Bytes {
        GIB * self.memory_gib
    }

    pub fn bandwidth(&self) -> BytesPerSec {
        BytesPerSec(self.hbm_tb_s * 1e12)
    }

    /// NVIDIA's superchips pair the GPU with a Grace CPU, and are named for it.
    pub fn has_arm_host(&self) -> bool {
        self.name.starts_with("gb") || self.name.starts_with("gh")
    }

    pub fn peak(&self, format: Format) -> FlopsPerSec {
        let tflops = match format {
            Format::Bf16 | Format::Int4 | Format::Int4G128 => None,
            Format::Fp8 | Format::Mxfp8 => self.fp8_tflops,
            Format::Nvfp4 | Format::Mxfp4 => self.fp4_tflops,
        };
        FlopsPerSec(tflops.unwrap_or(self.bf16_tflops) * 1e12)
    }

    /// The rate at which each of `gpus` ranks can send to the others.
    /// Past one domain, the share of traffic that leaves it goes at the network's rate.
    pub fn link(&self, gpus: u32) -> BytesPerSec {
        let outside = (1.0 - f64::from(self.domain) / f64::from(gpus)).max(0.0);
        BytesPerSec(1e9 / ((1.0 - outside) / self.scale_up_gb_s + outside / self.scale_out_gb_s))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let required =
            [self.memory_gib, self.hbm_tb_s, self.bf16_tflops, self.scale_up_gb_s, self.scale_out_gb_s];
        let others = [self.host_link_gb_s, f64::from(self.domain), f64::from(self.gpus_per_node)];
        let mut figures = required.into_iter().chain(others).chain(self.fp8_tflops).chain(self.fp4_tflops);
        match figures.all(|figure| (1e-3..1e7).contains(&figure)) {
            true => Ok(()),
            false => {
                Err(format!("GPU `{}`: every figure must be above zero and below ten million", self.name))
            }
        }
    }
}
