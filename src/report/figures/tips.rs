//! What a point says of itself when it is hovered or focused. The first line is a heading.

use super::arms::{arrangement, drafting, offload_name};
use crate::cost::system::SizedPool;
use crate::deployment::{Role, Worker};
use crate::plan::measured::Measured;
use crate::plan::profile::Profiled;
use crate::report::{counted, wording};
use crate::results::{Described, Pools, Shape};
use crate::study::described;
use crate::units::Seconds;

/// Characters of a name from a recipe or a table.
const LONGEST_NAME: usize = 70;

/// `whose` tells it from the points of another sweep or revision.
pub fn of_point(whose: &str, point: &Profiled) -> Vec<String> {
    let gpus = counted(point.deployment().gpus() as usize, "GPU");
    let mut lines =
        vec![format!("{whose}{}: {}, {}, {gpus}", point.label, arrangement(point), drafting(point))];
    lines.extend(point.assessment.system.pools().flat_map(|(worker, sized)| settings(worker, sized)));
    if let Some(forecast) = point.forecast() {
        let source = if point.assessment.is_measured() { "Measured" } else { "Forecast" };
        let figures = speeds(Some(forecast.tput_per_gpu), Some(forecast.tpot), Some(forecast.tpot_p90));
        lines.push(format!("{source}: {figures}"));
    }
    let file = point.id.recipe.as_deref().map(wording::file_name);
    lines.extend(file.map(|file| wording::clipped(file, LONGEST_NAME)));
    lines
}

fn settings(worker: &Worker, sized: &SizedPool) -> Vec<String> {
    let role =
        if worker.role == Role::Aggregated { String::new() } else { format!("{}: ", worker.role.name()) };
    let memory = match worker.budget.pinned {
        Some(pinned) => format!("KV pool pinned at {pinned}"),
        None => format!("memory fraction {}", worker.budget.fraction),
    };
    let mut lines = vec![
        format!("{role}max seqs {}, token budget {}", worker.max_seqs, worker.token_budget),
        format!("{role}{memory}, headroom {}", sized.ledger.headroom),
    ];
    if let Some(pool) = worker.host_pools.first() {
        lines.push(format!("{role}{}, {:.0} a node", offload_name(pool), sized.host.pools));
    }
    lines
}

pub fn of_row(Measured { point, figures, .. }: &Measured) -> Vec<String> {
    let mut lines = vec![
        format!("Result at concurrency {}: {}", point.conc, arm_of_row(point)),
        speeds(figures.tput_per_gpu, figures.tpot, figures.tpot_p90),
    ];
    lines.extend(point.image.as_deref().map(|image| wording::clipped(image, LONGEST_NAME)));
    lines
}

/// Its layout, drafting and offload.
pub fn arm_of_row(row: &Described) -> String {
    let pool = |shape: Shape| format!("{} x {}", shape.workers, described::layout(shape));
    let layout = match row.pools {
        Pools::Aggregated(shape) if shape.workers == 1 => described::layout(shape).to_string(),
        Pools::Aggregated(shape) => pool(shape),
        Pools::Disaggregated { prefill, decode } => {
            format!("{} prefill + {} decode", pool(prefill), pool(decode))
        }
    };
    let draft = match row.draft_len {
        _ if !row.drafts => "no draft".into(),
        Some(len) => format!("draft {len}"),
        None => "drafting".to_owned(),
    };
    format!("{layout}, {draft}{}", if row.offload.is_some() { ", offload" } else { "" })
}

fn speeds(throughput: Option<f64>, tpot: Option<Seconds>, tpot_p90: Option<Seconds>) -> String {
    let parts = [
        throughput.map(|tput| format!("{tput:.0} tok/s/GPU")),
        tpot.map(|tpot| format!("{:.0} tok/s/user", 1.0 / tpot.0)),
        tpot_p90.map(|tpot| format!("p90 interactivity {:.0}", 1.0 / tpot.0)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
