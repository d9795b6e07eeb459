//! Looking a launch's flags up by their full names, and reading their values.

use std::cell::Cell;

use serde_json::{Map, Value};

use super::unread::Trail;
use super::{Flag, Launch, Release, Version, Word, quantization, thinking_in};
use crate::deployment::{Objection, Origin, Topic, Unread};
use crate::error::{Error, Result};
use crate::source::Span;

/// No count in a real launch comes near this; it keeps products of counts from overflowing.
const LARGEST_COUNT: f64 = (1u64 << 31) as f64;
/// Sequences on one rank, and sizes in one ladder.
pub const LARGEST_BATCH: u32 = 1 << 17;
pub const LARGEST_DRAFT: u32 = 256;
const MOST_GPUS: u32 = 1024;
const JSON_MAP: &str = r#"one quoted JSON map, such as '{"key": 1}'"#;

/// How one engine's parser reads names and numbers.
pub struct Spelling {
    /// Every flag by name, and those that are known to move memory or speed. `unmodelled.rs` gives the format.
    pub names: &'static str,
    /// Full names of the flags that we read and that may be abbreviated.
    pub known: &'static [&'static str],
    pub aliases: &'static [(&'static str, &'static str)],
    /// Whether `_` stands for `-`.
    pub underscores: bool,
    /// Suffixes such as `k`, with what they multiply by.
    pub suffixes: &'static [(&'static str, f64)],
}

impl Spelling {
    /// The full name, without any dotted part. An abbreviation counts if it fits only one known flag.
    pub fn full_name(&self, spelled: &str) -> String {
        let head = spelled.split('.').next().unwrap_or(spelled);
        let name = if self.underscores { head.replace('_', "-") } else { head.to_owned() };
        if let Some((_, full)) = self.aliases.iter().find(|(alias, _)| *alias == name) {
            return (*full).into();
        }
        // Comparing one byte first spares most of the prefix tests.
        let initial = name.bytes().next();
        let mut longer =
            self.known.iter().filter(|known| known.bytes().next() == initial && known.starts_with(&name));
        match (longer.next(), longer.next()) {
            // Short prefixes would also fit flags that we do not know.
            (Some(full), None) if 2 * name.len() > full.len() => (*full).into(),
            _ => name,
        }
    }
}

/// A string without its quotes, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// A value as written, with what an error about it needs.
#[derive(Clone, Debug)]
pub struct Given {
    pub name: String,
    pub value: Value,
    pub at: Span,
    pub suffixes: &'static [(&'static str, f64)],
    pub trail: Trail,
}

impl Given {
    pub fn text(&self) -> String {
        text_of(&self.value)
    }

    pub fn invalid(&self, expected: &str) -> Error {
        let text: String = self.text().chars().take(60).collect();
        Error::at(&self.at, format!("{} is `{text}`, which is not {expected}", self.name))
    }

    pub fn number(&self) -> Result<f64> {
        let text = self.text().trim().replace('_', "");
        let suffixed =
            self.suffixes.iter().find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?, *scale)));
        let (digits, scale) = suffixed.unwrap_or((&text, 1.0));
        let number = digits.parse::<f64>().ok().map(|number| number * scale);
        number
            .filter(|number| number.abs() < 1e18)
            .ok_or_else(|| self.invalid("a number").expecting("a number, such as 8"))
    }

    pub fn amount(&self) -> Result<f64> {
        self.number().and_then(|n| {
            if n >= 0.0 {
                Ok(n)
            } else {
                Err(self.invalid("zero or more").expecting("a number that is not negative"))
            }
        })
    }

    pub fn fraction(&self) -> Result<f64> {
        let share = self.number()?;
        let refusal = || self.invalid("above 0 and at most 1").expecting("a fraction, such as 0.9");
        if share > 0.0 && share <= 1.0 { Ok(share) } else { Err(refusal()) }
    }

    pub fn whole(&self, least: u32, most: u32) -> Result<u32> {
        match self.number()? {
            n if n.fract() == 0.0 && (f64::from(least)..=f64::from(most)).contains(&n) => Ok(n as u32),
            n if n.fract() != 0.0 => {
                Err(self.invalid("a whole number").expecting("a whole number, such as 8"))
            }
            // The upper bound is ours, but no engine takes a count below the lower one.
            n if n < f64::from(least) => {
                Err(self.invalid(&format!("{least} or more")).expecting("a larger number"))
            }
            _ => Err(self.invalid(&format!("a whole number from {least} to {most}"))),
        }
    }

    pub fn count(&self) -> Result<u32> {
        self.whole(1, LARGEST_COUNT as u32)
    }

    pub fn batch(&self) -> Result<u32> {
        self.whole(1, LARGEST_BATCH)
    }

    pub fn ranks(&self) -> Result<u32> {
        self.whole(1, MOST_GPUS)
    }

    pub fn is_true(&self) -> bool {
        !matches!(self.text().to_lowercase().as_str(), "false" | "0" | "no" | "off")
    }

    /// Capture sizes from a JSON list or from separate words: ascending, each once.
    pub fn sizes(&self) -> Result<Vec<u32>> {
        let text = self.text();
        let items = text.split([' ', ',', '[', ']', '"']).filter(|item| !item.is_empty());
        let size = |item: &str| item.parse().ok().filter(|size| (1..=LARGEST_BATCH).contains(size));
        let sizes: Option<Vec<u32>> = items.map(size).collect();
        let mut sizes =
            sizes.ok_or_else(|| self.invalid(&format!("a list of sizes from 1 to {LARGEST_BATCH}")))?;
        sizes.sort_unstable();
        sizes.dedup();
        Ok(sizes)
    }

    /// A key of a map, by dotted path. Null counts as absent.
    pub fn key(&self, path: &str) -> Option<Self> {
        let trail = self.trail.follow(path);
        let value = path.split('.').try_fold(&self.value, |value, key| value.get(key))?;
        (!value.is_null()).then(|| Self {
            name: path.into(),
            value: value.clone(),
            at: self.at.clone(),
            suffixes: self.suffixes,
            trail,
        })
    }
}

/// Values from `from` to `to` in steps, which is how engines lay out their default ladders.
pub fn steps(ranges: &[(u32, u32, u32)], most: u32) -> impl Iterator<Item = u32> {
    ranges.iter().flat_map(move |(from, to, step)| (*from..=most.min(*to)).step_by(*step as usize))
}

/// Reads an optional setting.
pub fn read<T>(given: &Option<Given>, reader: impl Fn(&Given) -> Result<T>) -> Result<Option<T>> {
    given.as_ref().map(reader).transpose()
}

/// A count of steps or tokens. Engines take a negative one to mean none.
pub fn tally(given: Option<Given>) -> Result<Option<u32>> {
    read(&given, |given| if given.number()? < 0.0 { Ok(0) } else { given.whole(0, LARGEST_COUNT as u32) })
}

pub fn place(given: &Option<Given>) -> Option<&Span> {
    given.as_ref().map(|given| &given.at)
}

/// Every look-up is recorded, so that `unread` can tell what the reading passed over.
pub struct Flags<'a> {
    pub launch: &'a Launch,
    spelling: &'static Spelling,
    names: Vec<String>,
    looked_up: Vec<Cell<bool>>,
    trail: Trail,
}

impl<'a> Flags<'a> {
    pub fn new(launch: &'a Launch, spelling: &'static Spelling) -> Self {
        Self {
            launch,
            spelling,
            names: launch.flags.iter().map(|flag| spelling.full_name(&flag.name)).collect(),
            looked_up: vec![Cell::new(false); launch.flags.len()],
            trail: Trail::default(),
        }
    }

    /// The flags, and the keys inside them, that nothing has looked up so far.
    pub fn unread(&self) -> Vec<Unread> {
        let mut unread = Vec::new();
        for ((flag, name), looked_up) in self.launch.flags.iter().zip(&self.names).zip(&self.looked_up) {
            if looked_up.get() {
                unread.extend(self.trail.unread_keys(flag, name));
            } else if !self.is_read_beforehand(flag, name) {
                unread.push(Unread::new(&flag.name, &flag.at));
            }
        }
        unread
    }

    /// The model, its formats, the files and the thinking mode are known before a worker is read.
    fn is_read_beforehand(&self, flag: &Flag, name: &str) -> bool {
        let interface = &self.launch.engine.0.interface;
        interface.model_flags.contains(&name)
            || interface.file_flags.contains(&name)
            || quantization::is_modelled(name, &flag.text())
            || thinking_in(&format!("{name} {}", flag.text())).is_some()
    }

    fn record(&self, is_wanted: impl Fn(&str) -> bool) {
        for (name, looked_up) in self.names.iter().zip(&self.looked_up) {
            if is_wanted(name) {
                looked_up.set(true);
            }
        }
    }

    /// Every use of a flag, in order.
    pub fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = &'a Flag> {
        self.record(|full| full == name);
        self.names.iter().zip(&self.launch.flags).filter(move |(full, _)| *full == name).map(|(_, flag)| flag)
    }

    /// The last use wins.
    pub fn get(&self, name: &str) -> Result<Option<Given>> {
        self.all(name).next_back().map(|flag| self.given(flag)).transpose()
    }

    /// For a flag that no verdict turns on: one whose value only the host can tell stays unread.
    pub fn known(&self, name: &str) -> Option<Given> {
        let (_, flag) = self.names.iter().zip(&self.launch.flags).rfind(|(full, _)| *full == name)?;
        let given = self.given(flag).ok()?;
        self.record(|full| full == name);
        Some(given)
    }

    pub fn known_env(&self, name: &str) -> Option<Given> {
        self.env(name).ok().flatten()
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.get(name)?.map(|given| given.text()))
    }

    pub fn origin(&self, name: &'static str) -> Result<Origin> {
        Ok(Origin::new(name, place(&self.get(name)?)))
    }

    /// A parallel size, which is 1 unless given.
    pub fn ranks(&self, name: &str) -> Result<u32> {
        Ok(read(&self.get(name)?, Given::ranks)?.unwrap_or(1))
    }

    /// A switch, which `--no-NAME` turns off.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.record(|full| full == name || full.strip_prefix("no-") == Some(name));
        self.names.iter().zip(&self.launch.flags).rev().find_map(|(full, flag)| {
            let on = || !flag.text().eq_ignore_ascii_case("false");
            (full == name).then(on).or((full.strip_prefix("no-") == Some(name)).then_some(false))
        })
    }

    pub fn asks_for_float32(&self) -> Result<bool> {
        Ok(matches!(self.text("dtype")?.as_deref(), Some("float32" | "float")))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    /// An objection to each of these flags that is in use. They come with the first version to refuse them, and a fix.
    pub fn removed(&self, release: &Release, flags: &[(&str, Version, &str)]) -> Vec<Objection> {
        let (engine, version) = (self.launch.engine.title(), release.version);
        let refusal = |(name, _, fix): &(&str, Version, &str)| {
            // A switch that a file turns off never reaches the parser.
            let flag = self.launch.flags.iter().rfind(|flag| flag.name == *name && flag.text() != "false")?;
            self.record(|full| full == self.spelling.full_name(name));
            let cause = format!("{engine} {version} refuses --{name}");
            Some(Objection::new(Topic::FlagRefused, &flag.at, cause, *fix).by_version())
        };
        flags.iter().filter(|(_, since, _)| version >= *since).filter_map(refusal).collect()
    }

    pub fn env(&self, name: &str) -> Result<Option<Given>> {
        let word = self.launch.env.get(name).filter(|word| !word.text.is_empty());
        word.map(|word| known(name, word).map(|()| self.value(name, word.text.clone(), &word.at))).transpose()
    }

    pub fn given(&self, flag: &Flag) -> Result<Given> {
        flag.values.iter().try_for_each(|word| known(&flag.name, word))?;
        Ok(self.value(&flag.name, flag.text(), flag.value_at()))
    }

    /// A flag's value as a JSON map. Parts that cannot be known are let through: they are mostly paths.
    pub fn json(&self, flag: &Flag) -> Result<Given> {
        let mut given = self.value(&flag.name, flag.text(), flag.value_at());
        match serde_json::from_str(&flag.text()) {
            Ok(Value::Object(map)) => given.value = Value::Object(map),
            Ok(_) => return Err(given.invalid("a JSON map").expecting(JSON_MAP)),
            Err(cause) => {
                return self
                    .given(flag)
                    .and(Err(given.invalid(&format!("valid JSON ({cause})")).expecting(JSON_MAP)));
            }
        }
        Ok(given)
    }

    pub fn value(&self, name: &str, value: impl Into<Value>, at: &Span) -> Given {
        let (suffixes, trail) = (self.spelling.suffixes, self.trail.at(self.spelling.full_name(name)));
        Given { name: name.into(), value: value.into(), at: at.clone(), suffixes, trail }
    }
}

fn known(name: &str, word: &Word) -> Result<()> {
    match &word.unknown {
        Some(why) => Err(Error::at(
            &word.at,
            format!("{name} depends on {why}, which is not known without running it"),
        )),
        None => Ok(()),
    }
}

/// Puts a value into nested maps, making them as needed.
pub fn insert<'a>(mut target: &mut Value, path: impl Iterator<Item = &'a str>, value: Value) {
    for key in path {
        if let Some(index) = key.parse::<usize>().ok().filter(|index| target.get(index).is_some()) {
            target = &mut target[index];
            continue;
        }
        if !target.is_object() {
            *target = Value::Object(Map::new());
        }
        target = &mut target[key];
    }
    *target = value;
}
