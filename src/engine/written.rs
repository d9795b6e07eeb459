//! A setting as its launch spells it, and an edit to the line that holds it.

use serde_json::Value;

use super::flags::text_of;
use super::{Flag, Launch, WhatIf, config_file, mooncake, split_flags};
use crate::deployment::{Edit, Role};
use crate::source::Span;
use crate::source::splice::{Form, Splice};

/// Keys that `--set` can reach below a flag.
const DEEPEST: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// As `--set` takes it.
    pub setting: String,
    pub value: String,
    pub at: Span,
}

/// An edit, with the line of the recipe that it changes.
#[derive(Clone, Debug, PartialEq)]
pub struct LineEdit {
    pub edit: Edit,
    pub role: Role,
    /// For a setting at its default, the line that it would follow.
    pub at: Span,
    /// `None` for a default.
    pub old: Option<String>,
}

impl LineEdit {
    /// `name` is a flag, a variable, or a key that may lie anywhere inside a flag's value.
    pub fn new(launch: &Launch, role: Role, name: &str, value: impl Into<String>) -> Self {
        let value = value.into();
        match written(launch, name) {
            Some(Written { setting, value: old, at }) => {
                Self { edit: Edit { setting, value }, role, at, old: Some(old) }
            }
            None => Self {
                edit: Edit { setting: name.into(), value },
                role,
                at: anchor(launch).clone(),
                old: None,
            },
        }
    }

    /// Whether making this edit in the file changes that launch too.
    pub fn is_read_by(&self, launch: &Launch) -> bool {
        let Some(old) = &self.old else {
            let has_line = launch.at == self.at || launch.flags.iter().any(|flag| flag.at == self.at);
            return has_line && written(launch, &self.edit.setting).is_none();
        };
        launch.places().any(|at| *at == self.at)
            && written(launch, &self.edit.setting).is_some_and(|it| it.at == self.at && it.value == *old)
    }

    pub fn what_if(&self) -> WhatIf {
        WhatIf::new(&self.edit, &self.at)
    }

    pub fn splice(&self) -> Splice<'_> {
        Splice { at: &self.at, key: &self.edit.setting, old: self.old.as_deref(), value: &self.edit.value }
    }

    pub fn is_a_change(&self) -> bool {
        self.old.as_ref() != Some(&self.edit.value)
    }
}

/// The last flag with a line to itself, after which another can be written. In a recipe with variants, the
/// last one is the variant's own.
fn anchor(launch: &Launch) -> &Span {
    let has_own_line =
        |flag: &&Flag| flag.inner.is_empty() && Form::of(flag.at.source_line(), &flag.name).is_some();
    launch.flags.iter().rfind(has_own_line).map_or(&launch.at, |flag| &flag.at)
}

/// `None` for a setting that is left at its default.
pub fn written(launch: &Launch, name: &str) -> Option<Written> {
    let found = |value: String, at: &Span| Some(Written { setting: name.into(), value, at: at.clone() });
    if let Some(word) = launch.env.get(name) {
        return found(word.text.clone(), &word.at);
    }
    let from_file = config_file::flags(launch, launch.engine.0.interface.file_flags).ok().flatten();
    let flags = || from_file.iter().flatten().chain(&launch.flags).rev();
    if let Some(written) = flags().find_map(|flag| in_flag(launch, flag, name)) {
        return Some(written);
    }
    if let Some(given) = mooncake::setting(launch, name).ok().flatten() {
        return found(given.text(), &given.at);
    }
    let mut beside = launch.companions.iter().flat_map(|command| split_flags(command).1);
    beside.rfind(|flag| flag.name == name).and_then(|flag| found(flag.text(), flag.value_at()))
}

fn in_flag(launch: &Launch, flag: &Flag, name: &str) -> Option<Written> {
    let full = |name: &str| launch.engine.full_name(name);
    let (head, path) = name.split_once('.').unwrap_or((name, ""));
    let (own_head, own_path) = flag.name.split_once('.').unwrap_or((&flag.name, ""));
    let is_head = full(head) == full(own_head);
    let whole = |setting: String| Some(Written { setting, value: flag.text(), at: flag.value_at().clone() });
    if is_head && same_key(path, own_path) {
        return whole(if path.is_empty() { own_head.into() } else { name.into() });
    }
    if same_key(name, own_path) {
        return whole(format!("{}.{own_path}", full(own_head)));
    }
    let json: Value =
        serde_json::from_str(&flag.values.first().filter(|it| it.text.starts_with('{'))?.text).ok()?;
    let (path, value) = if is_head {
        (path.to_owned(), json.pointer(&format!("/{}", path.replace('.', "/")))?)
    } else {
        search(&json, name, DEEPEST)?
    };
    let line = flag.inner.iter().find(|(key, _)| *key == path).map(|(_, at)| at);
    Some(Written {
        setting: format!("{}.{path}", flag.name),
        value: text_of(value),
        at: line.unwrap_or(flag.value_at()).clone(),
    })
}

/// The dotted path to a key, and its value.
fn search<'a>(json: &'a Value, name: &str, depth: usize) -> Option<(String, &'a Value)> {
    let keyed = json.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
    let listed = json.as_array().into_iter().flatten().enumerate().map(|(i, value)| (i.to_string(), value));
    keyed.chain(listed).find_map(|(key, value)| {
        if same_key(&key, name) {
            return Some((key, value));
        }
        let (path, value) = search(value, name, depth.checked_sub(1)?)?;
        Some((format!("{key}.{path}"), value))
    })
}

/// `-` and `_` are alike.
pub fn same_key(a: &str, b: &str) -> bool {
    a.split(['-', '_']).eq(b.split(['-', '_']))
}
