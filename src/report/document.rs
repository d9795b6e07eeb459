//! The envelope of every JSON document.

use serde_json::{Map, Value, json};

use crate::catalog::SCHEMA;

/// An object's fields after `"schema"`, ready to print.
pub fn json(fields: Value) -> String {
    printed(&joined(json!({ "schema": SCHEMA }), fields))
}

/// A GitHub runner takes `##[` anywhere in a log for a command, so one character of it is escaped.
pub fn printed(document: &Value) -> String {
    format!("{document:#}\n").replace("##[", "#\\u0023[")
}

/// The fields of two objects in one.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (first.as_object_mut(), second) {
        fields.extend(more);
    }
    first
}

/// Named figures as an object.
pub fn object<'a>(figures: impl IntoIterator<Item = (&'a str, f64)>) -> Value {
    figures.into_iter().map(|(key, figure)| (key.to_owned(), figure.into())).collect::<Map<_, _>>().into()
}
