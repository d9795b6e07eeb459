//! A YAML file that a launch names, read as more flags.

use std::borrow::Cow;

use serde_json::Value;

use super::flags::text_of;
use super::{Attachment, Flag, Launch, Word};
use crate::error::{Error, Result};
use crate::source::{File, yaml};

/// The launch with the flags of its `--config` file first, so that the command line wins.
pub fn under(launch: &Launch, keep: impl Fn(&Flag) -> bool) -> Result<Cow<'_, Launch>> {
    let Some(from_file) = flags(launch, &["config"])? else { return Ok(Cow::Borrowed(launch)) };
    let flags = from_file.into_iter().filter(keep).chain(launch.flags.clone()).collect();
    Ok(Cow::Owned(Launch { flags, ..launch.clone() }))
}

/// One flag for each top-level key of the file that one of `names` points at. Maps and lists become JSON.
pub fn flags(launch: &Launch, names: &[&str]) -> Result<Option<Vec<Flag>>> {
    let Some(flag) = launch.flags.iter().rfind(|flag| names.contains(&flag.name.replace('_', "-").as_str()))
    else {
        return Ok(None);
    };
    let path = flag.text();
    let name = path.rsplit('/').next().unwrap_or(&path);
    let missing = || Error::at(&flag.at, format!("cannot read {path}, which --{} names", flag.name));
    top_level(name, launch.files.get(name).ok_or_else(missing)?, launch).map(Some)
}

fn top_level(name: &str, file: &Attachment, launch: &Launch) -> Result<Vec<Flag>> {
    let origin = |line: usize| file.lines.get(line).unwrap_or(&launch.at);
    let document = yaml::parse(&File::new(name, file.text.as_str())).map_err(|error| {
        let line = error.at.as_ref().map_or(0, |at| at.line.saturating_sub(1) as usize);
        Error::at(origin(line), format!("{name}: {}", error.cause))
    })?;
    let Value::Object(settings) = document.root.to_json() else { return Ok(Vec::new()) };
    let lines: Vec<&str> = file.text.lines().collect();
    let line_of = |key: &str, from: usize| {
        lines.iter().skip(from).position(|line| sets(line.trim_start(), key)).map(|n| n + from)
    };
    let flag = |(key, value): (String, Value)| {
        let line = lines.iter().rposition(|line| sets(line, &key)).unwrap_or(0);
        let nested = value.as_object().into_iter().flat_map(|map| map.keys());
        let inner =
            nested.filter_map(|key| Some((key.clone(), origin(line_of(key, line)?).clone()))).collect();
        let mut word = Word::new(text_of(&value), origin(line));
        word.unknown = file.unknown.iter().find(|(index, _)| *index == line).map(|(_, why)| why.clone());
        Flag { inner, in_file: true, ..Flag::new(key, vec![word], origin(line)) }
    };
    Ok(settings.into_iter().filter(|(_, value)| !value.is_null()).map(flag).collect())
}

fn sets(line: &str, key: &str) -> bool {
    line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
}
