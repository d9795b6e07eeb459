//! Edits to text, held against what a YAML parser makes of the result.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::blocks::Lines;
use super::splice::Splice;
use super::{Patch, Span, Tree};

/// Each holds, or is held in, the name of another.
const KEYS: [&str; 5] = ["tp", "max-tp", "tp-size", "dtp", "size"];
/// Ways to write a key and its value.
const FORMS: [&str; 6] = ["K: V", "K:   V  # K: 7", "K: 'V'", "\"K\": \"V\"", "K: V\t# µ", "K: [V]"];

fn tree() -> impl Strategy<Value = Value> {
    let map = |inner: BoxedStrategy<Value>| {
        prop::collection::vec((select(KEYS.to_vec()), inner), 1..4).prop_map(Value::from_iter)
    };
    let leaf = prop_oneof![(0..9).prop_map(Value::from), Just(json!([1, 2])), Just(json!("two\nlines"))];
    map(map(leaf.prop_recursive(2, 8, 3, map).boxed()).boxed())
}

/// The keys from the top down to some value that is no mapping.
fn path_in<'a>(mut value: &'a Value, choice: &Index) -> Vec<&'a str> {
    let mut path = Vec::new();
    while let Some((key, inner)) = value.as_object().and_then(|map| map.iter().nth(choice.index(map.len()))) {
        path.push(key.as_str());
        value = inner;
    }
    path
}

/// Removes a value, and the mappings below the top that it leaves empty.
fn remove(value: &mut Value, path: &[&str], depth: usize) {
    if path.len() > 1 {
        remove(&mut value[path[0]], &path[1..], depth + 1);
    }
    if path.len() == 1 || (depth > 0 && value[path[0]] == json!({})) {
        value.as_object_mut().unwrap().remove(path[0]);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(100))]
    #[test]
    fn an_edit_changes_its_own_value_and_no_other_byte(
        written in prop::collection::vec((select(FORMS.to_vec()), 0..3_u32, select(vec!["\n", "\r\n", "\r"])), KEYS.len()),
        chosen in 0..KEYS.len(),
        new in "[1-9][0-9]{2}|0\\.[0-9]{2}|fp8_e4m3|90GB",
        mark in select(vec!["", "\u{feff}"]),
        is_ended in any::<bool>(),
    ) {
        let saved = |chosen_value: &str| {
            let mut text = format!("{mark}args:\n");
            for (index, (form, value, end)) in written.iter().enumerate() {
                let value = if index == chosen { chosen_value.into() } else { value.to_string() };
                text += &format!("  {}{end}", form.replace('K', KEYS[index]).replace('V', &value));
            }
            if is_ended { text } else { text.trim_end().into() }
        };
        let (dir, old) = (tempfile::tempdir().unwrap(), written[chosen].1.to_string());
        fs::write(dir.path().join("r.yaml"), saved(&old)).unwrap();
        let document = Tree::folder(dir.path()).unwrap().yaml("r.yaml").unwrap();
        let at: &Span = &document.root.find(&["args", KEYS[chosen]]).unwrap().at;
        let mut patch = Patch::default();
        prop_assert_eq!(patch.make(&Splice { at, key: KEYS[chosen], old: Some(&old), value: &new }), Ok(()));
        patch.batch(dir.path()).unwrap().write().unwrap();
        prop_assert_eq!(fs::read_to_string(dir.path().join("r.yaml")).unwrap(), saved(&new));
    }

    #[test]
    fn a_key_that_is_put_or_unset_is_all_that_changes_in_the_tree(before in tree(), choice in any::<Index>()) {
        let text = serde_yaml::to_string(&before).unwrap();
        let read = |lines: &Lines| serde_yaml::from_str::<Value>(&lines.text()).unwrap();
        let path = path_in(&before, &choice);
        let (key, parents) = path.split_last().unwrap();
        for key in [*key, "fresh"] {
            let (mut lines, mut expected) = (Lines::new(&text), before.clone());
            let line = format!("{key}: 77");
            prop_assert!(lines.put(parents, &line));
            parents.iter().fold(&mut expected, |value, parent| &mut value[*parent])[key] = json!(77);
            prop_assert_eq!(read(&lines), expected);
        }
        let (mut lines, mut expected) = (Lines::new(&text), before.clone());
        lines.unset(&path);
        remove(&mut expected, &path, 0);
        prop_assert_eq!(read(&lines), expected);
    }
}
