//! Why a job died, and what prevents it.

use super::calibration::corrections;
use super::terminal::{assumed, labelled};
use super::{BOLD, fixes, names, paint};
use crate::document::{Diagnosis, PointId, Remedy};

pub fn text(diagnosis: &Diagnosis) -> String {
    let mut text = String::new();
    if let Some((class, phase)) = diagnosis.class.zip(diagnosis.phase) {
        text += &format!("{}\n", paint(BOLD, &format!("{class} ({phase})")));
    }
    text += &labelled("", &diagnosis.summary);
    if let Some(quote) = &diagnosis.quote {
        text += &labelled("  ", &format!("{}:{}: {}", quote.file, quote.line, quote.text));
    }
    text.push('\n');
    if let Some(point) = diagnosis.point.as_ref().filter(|point| **point != PointId::default()) {
        text +=
            &labelled("point: ", &format!("{} ({})", names::name(point), diagnosis.role.unwrap_or_default()));
    }
    for (index, remedy) in diagnosis.remedies.iter().enumerate() {
        let label = match (diagnosis.class, index) {
            (None, _) => "to gain: ",
            (_, 0) => "fix: ",
            _ => "or: ",
        };
        text += &labelled(label, &words(remedy, diagnosis.class != Some("host-memory")));
    }
    text.extend(diagnosis.advice.map(|advice| labelled("fix: ", advice)));
    text.extend(names::names(&diagnosis.also_failing).iter().map(|name| labelled("would fail too: ", name)));
    text.extend(diagnosis.notes.iter().map(|note| labelled("note: ", note)));
    text += &assumed(&diagnosis.assumptions);
    text.extend(diagnosis.fixes.as_ref().map(fixes::text));
    text.extend(diagnosis.out.as_ref().map(|path| labelled("wrote: ", path)));
    if let Some(memory) = &diagnosis.memory {
        text += &format!("\n{}", corrections::table(memory).text());
    }
    text
}

fn words(remedy: &Remedy, is_about_gpus: bool) -> String {
    let place =
        remedy.edits.first().and_then(|edit| Some(format!(" at {}:{}", edit.file.as_ref()?, edit.line?)));
    let cost = match remedy.tput_change {
        Some(change) if change.abs() < 0.0005 => "the same throughput".into(),
        Some(change) => format!("throughput {:+.1}%", 100.0 * change),
        None => "no throughput to compare".into(),
    };
    let caveat = remedy.caveat.as_ref().map(|caveat| format!(", though {caveat}")).unwrap_or_default();
    let left = if is_about_gpus { format!("{:.1} GiB left, ", remedy.headroom_gib) } else { String::new() };
    format!("{}{} ({left}{cost}){caveat}", remedy.summary, place.unwrap_or_default())
}
