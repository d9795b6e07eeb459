//! Agent sessions against the caches that hold their contexts.

use super::rule::Subject;
use crate::cost::forecast::Forecast;
use crate::deployment::{Load, Workload};

/// The concurrency and forecast of a point that serves agent sessions.
pub fn agentic<'a>(subject: &Subject<'a>) -> Option<(u32, &'a Forecast)> {
    let load = subject.deployment().load.as_ref()?;
    matches!(load.workload, Workload::Agentic(_)).then_some(load.conc).zip(subject.running_forecast())
}

/// Advice with the highest concurrency below the point's own whose forecast is healthy.
pub fn retreat(subject: &Subject, conc: u32, healthy: impl Fn(&Forecast) -> bool) -> String {
    let (mut good, mut bad) = (0, conc);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        let mut deployment = subject.deployment().clone();
        deployment.load = deployment.load.map(|load| Load { conc: middle, ..load });
        let holds = subject.forecast_of(deployment).is_some_and(|forecast| healthy(&forecast));
        *(if holds { &mut good } else { &mut bad }) = middle;
    }
    match good {
        0 => "use more GPUs".into(),
        _ => format!("stop this layout at concurrency {good}"),
    }
}
