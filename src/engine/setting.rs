//! The value that a setting has in any engine's launch, by the name that `--set` gives it.
//! To edit one, see `written.rs`, which finds its spelling and its line.

use serde_json::Value;

use super::flags::text_of;
use super::{Flag, Launch, config_file};
use crate::error::Result;
use crate::source::Span;

pub struct Setting {
    /// `true` for a bare switch, and `None` where only running the recipe would tell.
    pub text: Option<String>,
    pub at: Span,
}

impl Setting {
    pub fn is_off(&self) -> bool {
        let off = |text: &str| ["false", "0"].iter().any(|word| text.eq_ignore_ascii_case(word));
        self.text.as_deref().is_some_and(off)
    }

    /// Whether it is known to have this value.
    pub fn is(&self, value: &str) -> bool {
        let Some(text) = &self.text else { return false };
        text.eq_ignore_ascii_case(value) || (value == "true" && text == "1")
    }
}

pub fn is_variable(name: &str) -> bool {
    name.len() > 2 && !name.contains(char::is_lowercase)
}

/// A variable, a flag or a dotted key inside a flag. The command line wins over a configuration file.
pub fn find(launch: &Launch, name: &str) -> Result<Option<Setting>> {
    if is_variable(name) {
        let word = launch.env.get(name).filter(|word| !word.text.is_empty());
        return Ok(word.map(|word| Setting {
            text: word.unknown.is_none().then(|| word.text.clone()),
            at: word.at.clone(),
        }));
    }
    let engine = launch.engine;
    let (head, path) = name.split_once('.').unwrap_or((name, ""));
    let head = engine.full_name(head);
    let read = |flag: &Flag| {
        let full = engine.full_name(&flag.name);
        if full.strip_prefix("no-") == Some(&head) {
            return Some(Setting { text: Some("false".into()), at: flag.at.clone() });
        }
        if full == head { value_in(flag, path) } else { None }
    };
    if let Some(found) = launch.flags.iter().rev().find_map(read) {
        return Ok(Some(found));
    }
    let in_file = config_file::flags(launch, engine.0.interface.file_flags)?;
    Ok(in_file.iter().flatten().find_map(read))
}

/// The first of these settings that is given and not turned off.
pub fn first_on(launch: &Launch, names: &[impl AsRef<str>]) -> Result<Option<Setting>> {
    for name in names {
        if let Some(setting) = find(launch, name.as_ref())?.filter(|setting| !setting.is_off()) {
            return Ok(Some(setting));
        }
    }
    Ok(None)
}

fn value_in(flag: &Flag, path: &str) -> Option<Setting> {
    let found = |text| Some(Setting { text, at: flag.value_at().clone() });
    let own_path = flag.name.split_once('.').map_or("", |(_, path)| path);
    if !path.is_empty() && !own_path.is_empty() && own_path.replace('-', "_") != path {
        return None;
    }
    if flag.values.iter().any(|word| word.unknown.is_some()) {
        return found(None);
    }
    if path.is_empty() || !own_path.is_empty() {
        return found(Some(if flag.values.is_empty() { "true".into() } else { flag.text() }));
    }
    let Ok(whole) = serde_json::from_str::<Value>(&flag.text()) else { return found(None) };
    let value = path.split('.').try_fold(&whole, |value, key| value.get(key)).filter(|it| !it.is_null())?;
    found(Some(text_of(value)))
}
