//! An imported model's catalog file, and what to check in it.

use std::path::Path;

use serde_json::json;

use super::safe;
use super::terminal::labelled;
use crate::catalog::Model;
use crate::catalog::hugging_face::Imported;
use crate::error::{Error, Result};
use crate::units::Bytes;

/// Listed models' shapes come this close to their published sizes.
const SIZE_TOLERANCE: f64 = 0.03;

pub struct Summary<'a> {
    pub imported: &'a Imported,
    pub file: &'a Path,
    /// What the shapes add up to.
    pub size: Bytes,
    /// The share by which that exceeds the published size.
    pub against_published: Option<f64>,
}

pub fn catalog_file(model: &Model) -> Result<String> {
    serde_yaml::to_string(model).map_err(|error| Error::new(error.to_string()))
}

pub fn text(summary: &Summary) -> String {
    let Imported { model, not_understood } = summary.imported;
    let gap = summary.against_published.map(|gap| {
        let advice = if gap.abs() > SIZE_TOLERANCE { "; check the formats and the fields below" } else { "" };
        format!(", {:+.1}% against the published size{advice}", 100.0 * gap)
    });
    let lines = [
        ("Size", Some(format!("The shapes add up to {}{}.", summary.size, gap.unwrap_or_default()))),
        ("Assumed", model.second_hand.clone()),
        (
            "Not understood",
            Some(if not_understood.is_empty() { "nothing".into() } else { not_understood.join(", ") }),
        ),
    ];
    let lines = lines.into_iter().filter_map(|(label, text)| Some(labelled(&format!("{label:16}"), &text?)));
    let title = format!("Wrote {} to {}", model.name, summary.file.display());
    format!("{}\n\n{}", safe(&title), lines.collect::<String>())
}

pub fn json(summary: &Summary) -> String {
    let Imported { model, not_understood } = summary.imported;
    super::json(json!({
        "model": model.name,
        "file": summary.file.to_string_lossy(),
        "size_gib": summary.size.gib(),
        "against_published": summary.against_published,
        "second_hand": model.second_hand,
        "not_understood": not_understood,
    }))
}
