//! `--set [ROLE.]FLAG=VALUE`: one flag changed without editing a file.

use std::str::FromStr;

use serde_json::Value;

use super::{Flag, Launch, Word, interface, mooncake};
use crate::deployment::{Edit, Role};
use crate::error::{Error, Result};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct WhatIf {
    /// `None` for every role.
    pub role: Option<Role>,
    /// A flag, a dotted key inside one, a key of Mooncake's config, or a variable in capitals.
    name: String,
    /// Empty removes the setting.
    value: String,
    at: Span,
}

impl FromStr for WhatIf {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (name, value) =
            text.split_once('=').ok_or("expected [ROLE.]FLAG=VALUE, as in decode.max-num-seqs=128")?;
        let scoped = Role::ALL
            .into_iter()
            .find_map(|role| Some((role, name.strip_prefix(role.name())?.strip_prefix('.')?)));
        let name = scoped.map_or(name, |(_, rest)| rest).trim_start_matches('-');
        if name.is_empty() || name.matches('.').count() > 8 {
            return Err(format!("`{text}` names no flag"));
        }
        let at = Span::command_line(&format!("--set {text}"));
        Ok(Self { role: scoped.map(|(role, _)| role), name: name.into(), value: value.into(), at })
    }
}

impl WhatIf {
    pub fn new(edit: &Edit, at: &Span) -> Self {
        Self { role: None, name: edit.setting.clone(), value: edit.value.clone(), at: at.clone() }
    }

    pub fn apply(&self, launch: &mut Launch) -> Result<()> {
        let word = |text: &str| Word::new(text, &self.at);
        if super::setting::is_variable(&self.name) {
            launch.env.insert(self.name.clone(), word(&self.value));
            return Ok(());
        }
        if [mooncake::SEGMENT, "local_buffer_size"].contains(&self.name.as_str()) {
            return self.change_store(launch);
        }
        let spelled = format!("--{}", self.name);
        let mut beside = launch.companions.iter_mut().flatten().skip_while(|word| word.text != spelled);
        if let Some(value) = beside.nth(1) {
            *value = word(&self.value);
            return Ok(());
        }
        interface::inline_options(launch)?;
        let engine = launch.engine;
        let (head, path) = self.name.split_once('.').unwrap_or((&self.name, ""));
        let full = engine.full_name(head);
        let is_same = |flag: &Flag| {
            engine.full_name(&flag.name).trim_start_matches("no-") == full.trim_start_matches("no-")
        };
        let old = launch.flags.iter().rfind(|flag| is_same(flag));
        let text = match old {
            _ if path.is_empty() => self.value.clone(),
            // Dotted flags merge with each other, so one more joins them.
            Some(dotted) if dotted.name.contains('.') => {
                let name = format!("{}.{path}", dotted.name.split('.').next().unwrap_or(head));
                launch.flags.push(Flag::new(name, vec![word(&self.value)], &self.at));
                return Ok(());
            }
            old => self.merged(&old.map_or("{}".into(), Flag::text), path)?,
        };
        launch.flags.retain(|flag| !is_same(flag));
        launch.flags.extend((!text.is_empty()).then(|| Flag::new(head, vec![word(&text)], &self.at)));
        Ok(())
    }

    /// A JSON map with our value at a dotted path.
    fn merged(&self, json: &str, path: &str) -> Result<String> {
        let mut whole: Value = serde_json::from_str(json)
            .map_err(|cause| Error::at(&self.at, format!("the value to change is not JSON: {cause}")))?;
        let value = match self.value.as_str() {
            "" => Value::Null,
            text => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        };
        super::flags::insert(&mut whole, path.splitn(16, '.'), value);
        Ok(whole.to_string())
    }

    fn change_store(&self, launch: &mut Launch) -> Result<()> {
        if let Some(file) = launch.files.values_mut().find(|file| file.text.contains(mooncake::SEGMENT)) {
            *file = super::Attachment {
                text: self.merged(&file.text, &self.name)?,
                lines: vec![self.at.clone()],
                unknown: Vec::new(),
            };
        }
        Ok(())
    }
}
