//! The demands that one entry was held to, and the vote by which a checkout overrules a demand.

use std::collections::{HashMap, HashSet};

use crate::recipe::Point;
use crate::recipe::declared::{Breach, Subject, Weight};
use crate::recipe::keys::right_spelling;
use crate::source::Span;
use crate::source::yaml::Node;
use crate::wording::clipped;

/// Fewer entries than this do not show that the schema has changed.
const QUORUM: usize = 3;
/// Of one entry. Each is copied to its points.
const MOST_BREACHES: usize = 50;

/// The points that a breach belongs to.
#[derive(Clone, PartialEq)]
pub enum Scope {
    Entry,
    Row(Span),
    Recipe(String),
    /// None: it only votes.
    Merged,
}

impl Scope {
    pub fn holds(&self, point: &Point) -> bool {
        match self {
            Self::Entry => true,
            Self::Row(at) => point.at == *at,
            Self::Recipe(name) => point.id.recipe.as_ref() == Some(name),
            Self::Merged => false,
        }
    }
}

pub struct Audit {
    /// Both are given to the breaches that follow.
    pub subject: Subject,
    pub scope: Scope,
    demands: HashSet<String>,
    breaches: Vec<(String, Scope, Breach)>,
}

impl Audit {
    pub fn new(subject: Subject) -> Self {
        Self { subject, scope: Scope::Entry, demands: HashSet::new(), breaches: Vec::new() }
    }

    pub fn has_breach(&self) -> bool {
        !self.breaches.is_empty()
    }

    /// Gives the breach, if there is one. Demands with the same message are voted on together.
    pub fn demand(&mut self, holds: bool, at: &Span, message: &str, fix: &str) -> Option<&mut Breach> {
        if !self.demands.contains(message) {
            self.demands.insert(message.into());
        }
        if holds || self.breaches.len() >= MOST_BREACHES {
            return None;
        }
        let breach = Breach::new(self.subject, at, message, fix);
        self.breaches.push((message.into(), self.scope.clone(), breach));
        self.breaches.last_mut().map(|(_, _, breach)| breach)
    }

    /// Holds a mapping to lists of keys, apart by spaces. A misspelt key of an entry has a rule of its own.
    pub fn keys(&mut self, what: &str, block: &Node, required: &str, optional: &str) {
        let Some(map) = block.as_map() else { return };
        let is_known = |key: &str| required.split(' ').chain(optional.split(' ')).any(|known| known == key);
        let mut meant = Vec::new();
        for (key, entry) in map.iter().filter(|(key, _)| !is_known(key)) {
            if let (Subject::Entry, Some(right)) = (self.subject, right_spelling(key)) {
                meant.push(right);
                continue;
            }
            let message = format!("{what} may not have `{}`", clipped(key, 60));
            // The change may be the one that brings the key into the schema.
            if let Some(breach) = self.demand(false, &entry.key_at, &message, "remove the key") {
                breach.weight = Weight::Likely;
            }
        }
        for key in required.split_whitespace() {
            let holds = block.get(key).is_some() || meant.contains(&key);
            self.demand(holds, &block.at, &format!("{what} lacks `{key}`"), &format!("add `{key}`"));
        }
    }

    /// Holds a key's value, if it has one, to a list.
    pub fn one_of(&mut self, key: &str, value: Option<&Node>, allowed: &[&str]) {
        let Some(value) = value else { return };
        let text = value.to_text();
        let message = format!("`{key}` may not be `{}`", clipped(&text, 60));
        let fix = format!("write one of {}", allowed.join(", "));
        self.demand(allowed.contains(&text.as_str()), &value.at, &message, &fix);
    }
}

/// Each audit's breaches, without those of a demand that most of the entries held to it break.
pub fn upheld(audits: Vec<Audit>) -> Vec<Vec<(Scope, Breach)>> {
    let mut broken: HashMap<String, usize> = HashMap::new();
    for audit in &audits {
        let demands: HashSet<&String> = audit.breaches.iter().map(|(demand, ..)| demand).collect();
        demands.into_iter().for_each(|demand| *broken.entry(demand.clone()).or_default() += 1);
    }
    let held = |demand: &String| audits.iter().filter(|audit| audit.demands.contains(demand)).count();
    broken.retain(|demand, count| *count >= QUORUM && 2 * *count > held(demand));
    let kept = |audit: Audit| {
        let breaches = audit.breaches.into_iter().filter(|(demand, ..)| !broken.contains_key(demand));
        breaches.map(|(_, scope, breach)| (scope, breach)).collect()
    };
    audits.into_iter().map(kept).collect()
}

/// The items of a list under a key. Anything else has none.
pub fn items<'a>(block: &'a Node, key: &str) -> &'a [Node] {
    block.get(key).and_then(Node::as_list).unwrap_or_default()
}

pub fn is_on(block: &Node, key: &str) -> bool {
    block.get(key).is_some_and(|value| value.switch(key).is_ok_and(|on| on))
}
