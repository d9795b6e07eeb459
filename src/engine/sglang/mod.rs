//! SGLang, as read from the source of 0.5.9 to 1.0.1.

mod draft;
mod spelling;

use super::flags::Flags;
use super::{Launch, Outline, Rules, Version};
use crate::deployment::Layout;
use crate::error::Result;
use crate::source::Span;
use spelling::SPELLING;

pub(super) struct Sglang;

impl Rules for Sglang {
    fn newest(&self) -> Version {
        Version(1, 0, 1)
    }

    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let flags = Flags::new(launch, &SPELLING);
        Ok(Outline::new(layout(&flags)?, draft::read(&flags)?))
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at);
        Ok(())
    }
}

/// `tp-size` counts every GPU of a stage; DP attention splits them into ranks.
fn layout(flags: &Flags) -> Result<Layout> {
    let gpus = flags.ranks("tp-size")?;
    let dp = if flags.is_on("enable-dp-attention") {
        flags.ranks("dp-size")?
    } else {
        flags.ranks("attn-dp-size")?
    };
    let all_to_all = flags.text("moe-a2a-backend")?.is_some_and(|backend| backend != "none");
    Ok(Layout {
        tp: (gpus / dp).max(1),
        dp,
        pp: flags.ranks("pp-size")?,
        ep: if all_to_all { gpus } else { flags.ranks("ep-size")? },
        dcp: flags.ranks("dcp-size")?,
    })
}
