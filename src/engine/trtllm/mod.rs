//! TensorRT-LLM's PyTorch backend. Its settings are nested YAML, of which a few are also flags.

mod draft;
mod options;

use super::{Launch, Outline, Rules, Version};
use crate::deployment::Layout;
use crate::error::Result;
use crate::source::Span;
use options::Options;

pub(super) struct Trtllm;

impl Rules for Trtllm {
    fn newest(&self) -> Version {
        Version(1, 4, 0)
    }

    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let launch = options::with_config_file(launch)?;
        let options = Options::new(&launch);
        let dp_attention = options.is_on("enable_attention_dp")?;
        Ok(Outline { dp_attention, ..Outline::new(layout(&options)?, draft::read(&options)?) })
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at);
        Ok(())
    }
}

fn layout(options: &Options) -> Result<Layout> {
    let gpus = options.flags.ranks("tensor-parallel-size")?;
    let dp = if options.is_on("enable_attention_dp")? { gpus } else { 1 };
    Ok(Layout {
        tp: gpus / dp,
        dp,
        pp: options.flags.ranks("pipeline-parallel-size")?,
        ep: options.flags.ranks("moe-expert-parallel-size")?,
        dcp: 1,
    })
}
