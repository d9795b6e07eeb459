//! A calibration as a file that people can read and compare line by line.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::traits::level_of;
use super::{Calibration, Cliff, Coefficient, Factors, Interval, Period, file};
use crate::error::{Error, Result};
use crate::source::File;

pub const CALIBRATION_SCHEMA: u32 = 2;

/// Terms that schema 1 lacked. Its other coefficients were fitted to stand in for them, so there they are nil.
const NEW_IN_SCHEMA_2: [Coefficient; 6] = {
    use Coefficient::*;
    [HeldShare, DraftPassUs, OutputUs, SyncUs, ExpertLaunches, RankHeldSteps]
};
/// Coefficients that were then constants of the formulas.
const CONSTANTS_OF_SCHEMA_1: [(Coefficient, f64); 3] = [
    (Coefficient::NetworkLatency, 2.0),
    (Coefficient::LoadVariance, 0.3),
    (Coefficient::StallVariance, 0.02),
];
/// The least that a base may be.
const NIL: f64 = 1e-6;

const BUILTIN: &str = include_str!("../../data/calibration.yaml");

const PREFACE: &str = "\
# Coefficients of the speed model, written by `sweepcast calibrate`.
# A coefficient is its base times every factor whose key matches; a share's factors multiply its odds.
# Throughput is within an interval's factor of the forecast four times in five.
";

impl Calibration {
    /// Its factors skip the YAML parser, which would take most of a quick command's time. A test holds the two alike.
    pub(super) fn builtin() -> Result<Self> {
        let (head, rest) = BUILTIN.split_once("\nfactors:").unwrap_or((BUILTIN, ""));
        let (mut factors, mut lines) = (Vec::new(), rest.lines().skip(1).peekable());
        while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
            factors.extend(Factors::of_line(line));
        }
        let others = format!("{head}\nfactors: {{}}\n{}", Vec::from_iter(lines).join("\n"));
        Ok(Self {
            factors: factors.into_iter().collect(),
            ..Self::parse(&File::new("data/calibration.yaml", others))?
        })
    }

    /// A user's file. Base coefficients that it lacks come from `builtin`.
    pub fn read(file: &Arc<File>, builtin: &Self) -> Result<Self> {
        let mut read = Self::parse(file)?;
        read.cliff = read.cliff.or(builtin.cliff);
        read.gain_error = read.gain_error.or(builtin.gain_error);
        for (name, value) in &builtin.base {
            read.base.entry(*name).or_insert(*value);
        }
        Ok(read)
    }

    /// A file of any schema, as one of the newest.
    fn parse(file: &Arc<File>) -> Result<Self> {
        let mut read: Self = file::root_up_to(file, CALIBRATION_SCHEMA)?.to_typed()?;
        read.validate().map_err(|(key, cause)| Error::at(&file::line_with_key(file, &key), cause))?;
        if read.schema == 1 {
            for name in NEW_IN_SCHEMA_2 {
                read.base.entry(name).or_insert(NIL);
            }
            for (name, constant) in CONSTANTS_OF_SCHEMA_1 {
                read.base.entry(name).or_insert(constant);
            }
        }
        Ok(Self { schema: CALIBRATION_SCHEMA, ..read })
    }

    pub fn to_yaml(&self) -> String {
        let intervals =
            self.intervals.iter().map(|(novelty, Interval { aggregated, disaggregated, agentic })| {
                let agentic = agentic.map(|width| format!(", agentic: {width}")).unwrap_or_default();
                format!(
                    "{}: {{aggregated: {aggregated}, disaggregated: {disaggregated}{agentic}}}",
                    spelled(novelty)
                )
            });
        let cliff = self.cliff.map(|Cliff { place, throughput }| {
            format!("cliff: {{place: {place}, throughput: {throughput}}}\n")
        });
        let periods = self.periods.iter().map(|(key, Period { first, median, last })| {
            format!("{}: {{first: {first}, median: {median}, last: {last}}}", key_text(key))
        });
        let mut factors: Vec<_> = self.factors.iter().collect();
        factors.sort_by_cached_key(|(key, _)| level_of(key));
        let factors = factors.into_iter().map(|(key, factors)| {
            format!("{}: {{{}}}", key_text(key), entries(factors).collect::<Vec<_>>().join(", "))
        });
        let rows = self.rows.iter().map(|(key, count)| format!("{}: {count}", key_text(key)));
        let memory = self.memory.iter().map(|(key, factors)| {
            let unforeseen = factors.unforeseen_gib;
            let mut factors = factors.named().map(|(name, factor)| format!("{name}: {factor}")).to_vec();
            if unforeseen > 0.0 {
                factors.push(format!("unforeseen_gib: {unforeseen}"));
            }
            format!("{}: {{{}}}", key_text(key), factors.join(", "))
        });
        [
            format!("{PREFACE}schema: {}\nsource: {}\n", self.schema, quoted(&self.source)),
            section("intervals", intervals),
            cliff.unwrap_or_default(),
            self.gain_error.map(|error| format!("gain_error: {error}\n")).unwrap_or_default(),
            section("base", entries(&self.base)),
            section("factors", factors),
            if self.periods.is_empty() { String::new() } else { section("periods", periods) },
            if self.rows.is_empty() { String::new() } else { section("rows", rows) },
            if self.memory.is_empty() { String::new() } else { section("memory", memory) },
        ]
        .concat()
    }
}

/// A variant's name as the file spells it.
pub(super) fn spelled(name: &impl Serialize) -> String {
    serde_json::to_value(name).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
}

fn entries(values: &BTreeMap<Coefficient, f64>) -> impl Iterator<Item = String> {
    values.iter().map(|(name, value)| format!("{}: {value}", spelled(name)))
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("\n  {line}")).collect();
    format!("{title}:{}\n", if lines.is_empty() { " {}" } else { &lines })
}

fn key_text(key: &str) -> String {
    let plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "=._- ".contains(c)) && key.trim() == key;
    if plain { key.into() } else { quoted(key) }
}

fn quoted(text: &str) -> String {
    let shown = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric() => c.into(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(shown).collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::catalog::Catalog;

    const SMALL: &str = "schema: 2\nsource: ours\nintervals:\n  new_pair: {aggregated: 1.2, disaggregated: 1.4}\n\
        base:\n  layer_us: 7\nfactors:\n  gpu=b200 model=m: {layer_us: 2}\n  model=m: {layer_us: 3}\n  vendor=amd: {}\n";

    fn read(text: &str) -> Result<Calibration> {
        Calibration::read(&File::new("c.yaml", text), &Catalog::builtin().unwrap().calibration)
    }

    #[test]
    fn the_built_in_file_reads_as_a_users_copy_of_it_does() {
        assert!(
            Calibration::builtin().unwrap() == Calibration::parse(&File::new("copy.yaml", BUILTIN)).unwrap()
        );
    }

    #[test]
    fn a_base_coefficient_that_the_file_lacks_takes_the_built_in_value() {
        let mut expected = Catalog::builtin().unwrap().calibration.base;
        expected.insert(Coefficient::LayerUs, 7.0);
        assert_eq!(read(SMALL).unwrap().base, expected);
    }

    #[test]
    fn wider_levels_come_first_and_each_key_has_one_line() {
        let factors = "  vendor=amd: {}\n  model=m: {layer_us: 3}\n  gpu=b200 model=m: {layer_us: 2}\n";
        assert!(read(SMALL).unwrap().to_yaml().ends_with(factors));
    }

    #[test]
    fn a_fault_is_reported_at_its_line() {
        for (good, bad, start) in [
            ("1.4", "0.4", "c.yaml:4: an interval"),
            ("layer_us: 7", "dense_compute: 1.5", "c.yaml:6: the base of `dense_compute`"),
            ("layer_us: 7", "layer: 7", "c.yaml:6: "),
            ("layer_us: 3", "layer_us: .nan", "c.yaml:9: `layer_us` must be a number"),
            ("layer_us: 3", "layer_us: 0", "c.yaml:9: a factor of `model=m`"),
            ("vendor=", "vendr=", "c.yaml:10: `vendr=amd` is not"),
        ] {
            let error = read(&SMALL.replace(good, bad)).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
        }
        assert!(read(&SMALL.replace("vendor=amd", "model=m")).unwrap_err().cause.contains("duplicate"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(16))]
        #[test]
        fn what_is_written_reads_back_equal(source in "(?s).{0,40}", model in "[a-z #:'\"{.]{1,12}", factor in 1e-3..1e3) {
            let mut calibration = read(SMALL).unwrap();
            calibration.source = source;
            calibration.factors.insert(format!("model={model}"), BTreeMap::from([(Coefficient::LayerUs, factor)]).into());
            prop_assert_eq!(read(&calibration.to_yaml()).unwrap(), calibration);
        }
    }
}
