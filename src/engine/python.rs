//! Values as Python prints them. Maps and dataclasses become objects, and an enum member its name.

use serde_json::{Map, Value};

use super::flags::text_of;

const DEEPEST: u32 = 32;

/// The value that the text starts with, or `None` if it is cut short. Keys with no value are left out.
pub fn parse(text: &str) -> Option<Value> {
    Parser { rest: text }.value(0)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, any: &[char]) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(any).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, stop: impl FnMut(char) -> bool) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at(self.rest.find(stop)?);
        self.rest = rest;
        Some(taken)
    }

    fn value(&mut self, depth: u32) -> Option<Value> {
        if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.eat(&[*quote])) {
            let mut escaped = false;
            let text = self.until(|c| {
                let ends = c == quote && !escaped;
                escaped = c == '\\' && !escaped;
                ends
            })?;
            return self.eat(&[quote]).then(|| text.into());
        }
        if self.eat(&['<']) {
            let name = self.until(|c| c == '>')?.split(':').next()?.rsplit('.').next()?;
            return self.eat(&['>']).then(|| name.into());
        }
        let word = self.until(|c| ",:=()[]{}".contains(c))?.trim();
        if self.eat(&['(', '[', '{']) {
            return self.items(depth + 1);
        }
        match word {
            "" => None,
            "None" => Some(Value::Null),
            "True" | "False" => Some((word == "True").into()),
            _ => Some(word.parse().map_or_else(|_| word.into(), Value::Number)),
        }
    }

    fn items(&mut self, depth: u32) -> Option<Value> {
        if depth > DEEPEST {
            return None;
        }
        let (mut list, mut map) = (Vec::new(), Map::new());
        while !self.eat(&[')', ']', '}']) {
            let item = self.value(depth)?;
            if self.eat(&[':', '=']) {
                let value = Some(self.value(depth)?).filter(|value| !value.is_null());
                map.extend(value.map(|value| (text_of(&item), value)));
            } else {
                list.push(item);
            }
            self.eat(&[',']);
        }
        Some(match (map.is_empty(), list.is_empty()) {
            (false, _) => map.into(),
            (true, false) => list.into(),
            (true, true) => Value::Null,
        })
    }
}
