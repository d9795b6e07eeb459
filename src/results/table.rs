//! A CSV table of points, with or without their measurements. `docs/calibration.md` lists the columns.

use std::sync::Arc;

use super::fields::Fields;
use super::{Described, Figures, Pools, Row, Shape};
use crate::error::{Error, Result};
use crate::source::{File, Span};
use crate::units::Seconds;

pub fn read(file: &Arc<File>) -> Result<Vec<Row>> {
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(file.text.as_bytes());
    let failure = |cause: csv::Error| Error::at(&Span::new(file, 1), cause.to_string());
    let names: Vec<String> =
        reader.headers().map_err(failure)?.iter().map(|name| name.trim().to_lowercase()).collect();
    if let Some(name) = ["model", "gpu", "conc"].iter().find(|name| !names.iter().any(|known| known == *name))
    {
        return Err(Error::at(&Span::new(file, 1), format!("the table has no `{name}` column")));
    }
    let row = |(index, record): (usize, csv::Result<csv::StringRecord>)| {
        let record = record.map_err(failure)?;
        let at = Span::new(file, record.position().map_or(1, |position| position.line() as u32));
        let fields = Fields { names: &names, cells: record.iter().collect(), decimal_comma: false, at: &at };
        let (point, measured) = match figures(&fields) {
            Ok(measured) => (describe(&fields), measured),
            Err(error) => (Err(error), Figures::default()),
        };
        Ok(Row {
            id: fields.text("id").map_or_else(|| (index + 1).to_string(), String::from),
            at: at.clone(),
            point,
            measured,
        })
    };
    reader.records().enumerate().map(row).collect()
}

fn describe(fields: &Fields) -> Result<Described> {
    let shape = |prefix: &str| -> Result<Shape> {
        let size =
            |name: &str| Ok::<_, Error>(fields.whole(&format!("{prefix}{name}"), 1, 1024)?.unwrap_or(1));
        fields.required(&format!("{prefix}tp"))?;
        Ok(Shape {
            workers: size("workers")?,
            tp: size("tp")?,
            pp: size("pp")?,
            ep: size("ep")?,
            dcp: fields.whole("dcp", 1, 1024)?.unwrap_or(1),
            dp_attention: fields.switch(&format!("{prefix}dp_attn"))?.unwrap_or(false),
        })
    };
    let length = |name| fields.whole(name, 1, 1 << 24)?.ok_or_else(|| fields.missing(name));
    let agentic =
        fields.text("scenario").is_some_and(|scenario| scenario.to_lowercase().starts_with("agentic"));
    let draft_len = fields.whole("draft_len", 0, 64)?.filter(|len| *len > 0);
    Ok(Described {
        model: fields.required("model")?.into(),
        gpu: fields.required("gpu")?.into(),
        framework: fields.text("framework").unwrap_or("vllm").into(),
        precision: fields.text("precision").map(String::from),
        lengths: if agentic { None } else { Some((length("isl")?, length("osl")?)) },
        conc: fields.whole("conc", 1, 1 << 17)?.ok_or_else(|| fields.missing("conc"))?,
        drafts: fields
            .text("spec_method")
            .map_or(draft_len.is_some(), |method| !method.eq_ignore_ascii_case("none")),
        draft_len,
        pools: match fields.switch("disagg")?.unwrap_or(false) {
            true => Pools::Disaggregated { prefill: shape("prefill_")?, decode: shape("decode_")? },
            false => Pools::Aggregated(shape("")?),
        },
        gpus: fields.whole("gpus", 1, 1 << 14)?,
        offloads: fields.switch("kv_offload")?.unwrap_or(false),
    })
}

fn figures(fields: &Fields) -> Result<Figures> {
    let time = |name| Ok::<_, Error>(fields.positive(name)?.map(|ms| Seconds(ms / 1e3)));
    Ok(Figures {
        tput_per_gpu: fields.positive("tput_per_gpu")?,
        tpot: time("tpot_ms")?,
        tpot_p90: time("tpot_p90_ms")?,
        ttft: time("ttft_ms")?,
    })
}
