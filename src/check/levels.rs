//! The severities that a user gives to rules.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Rule, Severity};
use crate::error::Result;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// By the name of a rule or a class.
#[derive(Clone, Debug, Default)]
pub struct Levels(HashMap<String, Level>);

impl Levels {
    pub fn set(&mut self, name: &str, level: Level) -> Result<()> {
        Rule::check_name(name)?;
        self.0.insert(name.into(), level);
        Ok(())
    }

    /// `None` for a rule that is off. A rule's own level wins over its class's.
    pub(super) fn severity(&self, rule: &Rule, found: Severity) -> Option<Severity> {
        match self.0.get(rule.name).or_else(|| self.0.get(rule.class.name())) {
            None => Some(found),
            Some(Level::Off) => None,
            Some(Level::Note) => Some(Severity::Note),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Error) => Some(Severity::Error),
        }
    }
}
