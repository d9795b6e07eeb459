//! Evidence on memory: a table of launches, each with what its log said and how it ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sheet::{Record, Sheet};
use crate::deployment::Role;
use crate::error::{Error, Result};
use crate::source::{File, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Served,
    /// Only its figures are known.
    Unknown,
    /// On a GPU, at capture or under load.
    OutOfMemory,
    /// The weights or the pool did not fit.
    Refused,
    HostKilled,
}

/// One worker's launch.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Witness {
    /// Rows of one run share this name and their outcome. Of a run that failed, at least one row did.
    pub run: String,
    pub outcome: Outcome,
    /// Whether the outcome was only inferred, as from a later fix.
    #[serde(default)]
    pub inferred: Option<bool>,
    /// The merged points that start this launch.
    #[serde(default)]
    pub merged_points: Option<u32>,
    pub model: String,
    #[serde(default)]
    pub precision: Option<String>,
    pub gpu: String,
    #[serde(default)]
    pub engine_version: Option<String>,
    #[serde(default)]
    role: Option<String>,
    #[serde(default)]
    pub workers: Option<u32>,
    /// Without lengths, a concurrency counts agentic sessions.
    #[serde(default)]
    pub conc: Option<u32>,
    #[serde(default)]
    pub isl: Option<u32>,
    #[serde(default)]
    pub osl: Option<u32>,
    /// What a node lets these workers use.
    #[serde(default)]
    pub host_gib: Option<f64>,
    #[serde(default)]
    pub weights_gib: Option<f64>,
    #[serde(default)]
    pub kv_gib: Option<f64>,
    #[serde(default)]
    pub activations_gib: Option<f64>,
    #[serde(default)]
    pub graph_gib: Option<f64>,
    #[serde(default)]
    pub context_gib: Option<f64>,
    #[serde(default)]
    pub headroom_gib: Option<f64>,
    #[serde(default, rename = "source")]
    _source: Option<String>,
    pub command: String,
    #[serde(default)]
    files: Option<String>,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self > Self::Unknown
    }
}

impl Witness {
    pub fn recognises(file: &Arc<File>) -> bool {
        let has = |sheet: &Sheet, name: &str| sheet.names.iter().any(|known| known == name);
        Sheet::read(file).is_ok_and(|sheet| has(&sheet, "outcome") && has(&sheet, "command"))
    }

    pub fn read(file: &Arc<File>) -> Result<Vec<(Span, Self)>> {
        let sheet = Sheet::read(file)?;
        let names = csv::StringRecord::from(sheet.names.clone());
        let row = |Record { at, mut cells, fault }: Record| {
            if let Some(fault) = fault {
                return Err(Error::at(&at, fault));
            }
            cells.trim();
            let witness: Self =
                cells.deserialize(Some(&names)).map_err(|cause| Error::at(&at, why(&cause, &names)))?;
            witness.validate().map_err(|cause| Error::at(&at, cause))?;
            Ok((at, witness))
        };
        sheet.records.into_iter().map(row).collect()
    }

    fn validate(&self) -> std::result::Result<(), &'static str> {
        let sizes = [self.host_gib, self.weights_gib, self.activations_gib, self.graph_gib, self.context_gib];
        if !sizes.into_iter().flatten().all(|size| (0.0..1e6).contains(&size))
            || ![self.kv_gib, self.headroom_gib].into_iter().flatten().all(|size| size.abs() < 1e6)
        {
            return Err("a size is not a number of GiB");
        }
        if self.isl.is_some() != self.osl.is_some() {
            return Err("`isl` and `osl` go together");
        }
        if !(1..=1024).contains(&self.workers.unwrap_or(1)) {
            return Err("`workers` must be from 1 to 1024");
        }
        Ok(())
    }

    pub fn role(&self) -> Result<Role> {
        let name = self.role.as_deref().unwrap_or(Role::Aggregated.name());
        let known = Role::ALL.into_iter().find(|role| role.name() == name);
        known.ok_or_else(|| Error::new(format!("the role `{name:.40}` is not agg, prefill or decode")))
    }

    /// The text of each file that the command names, by its name.
    pub fn files(&self) -> Result<BTreeMap<String, String>> {
        let files: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(self.files.as_deref().unwrap_or("{}")).map_err(|cause| {
                Error::new(format!("`files` is not a JSON map of names to settings: {cause}"))
            })?;
        Ok(files.into_iter().map(|(name, settings)| (name, settings.to_string())).collect())
    }
}

/// The reader counts fields, where a user knows their names.
fn why(cause: &csv::Error, names: &csv::StringRecord) -> String {
    let csv::ErrorKind::Deserialize { err, .. } = cause.kind() else { return cause.to_string() };
    match err.field().and_then(|index| names.get(index as usize)) {
        Some(name) => format!("`{name}`: {}", err.kind()),
        None => err.kind().to_string(),
    }
}
