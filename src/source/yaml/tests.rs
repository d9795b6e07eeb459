use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::source::File;

fn load(text: &str) -> Document {
    parse(&File::new("f.yaml", text)).unwrap()
}

fn failure(text: &str) -> String {
    parse(&File::new("f.yaml", text)).unwrap_err().to_string()
}

#[test]
fn scalars_follow_yaml_1_1() {
    let numbers = load("[1_024, 010, 0x1f, -0b11, 4:00:00, 1:30.5, .5, 2., 1.5e+3, !!float 3, !!int '7']");
    assert_eq!(numbers.root.to_json(), json!([1024, 8, 31, -3, 14400, 90.5, 0.5, 2.0, 1500.0, 3.0, 7]));
    assert_eq!(load("[on, No, ~, 'on', !!str 1]").root.to_json(), json!([true, false, null, "on", "1"]));
    for text in ["n", "y", "1e3", "1.0e3", "04:00:00", "1:60", "09", "0o7", "-.5", "0.3.14", "_1", "+", "0x"]
    {
        assert_eq!(load(&format!("k: {text}")).root.to_json(), json!({ "k": text }));
    }
}

#[test]
fn own_keys_beat_merged_ones_and_the_first_merge_beats_the_second() {
    let document =
        load("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\nd:\n  <<: &d {w: 4}\n");
    assert_eq!(document.root.get("c").unwrap().to_json(), json!({"x": 3, "y": 1, "z": 2}));
    assert_eq!(document.root.get("d").unwrap().to_json(), json!({"w": 4}));
    assert_eq!(document.root.find(&["c", "z"]).unwrap().at.line, 2);
    assert!(document.repeated.is_empty());
}

#[test]
fn the_last_copy_of_a_key_wins_and_both_lines_are_kept() {
    let document = load("tp: 4\nempty:\n\n# note\ntp:\n  8\n");
    assert_eq!(document.root.to_json(), json!({"tp": 8, "empty": null}));
    assert_eq!(document.root.as_map().unwrap()["empty"].node.at.line, 2);
    let [key] = &document.repeated[..] else { panic!("{:?}", document.repeated) };
    assert_eq!((key.earlier.key_at.line, key.later.key_at.line, key.later.node.at.line), (1, 5, 6));
    assert_eq!(key.name, "tp");
}

#[test]
fn what_safe_load_refuses_is_refused_at_its_line() {
    assert!(failure("a: 1\nb: c: d\n").starts_with("f.yaml:2: invalid YAML"));
    assert!(failure("a: 1\n---\nb: 2\n").starts_with("f.yaml:2: a second"));
    assert!(failure("a: 1\nb: !!python/name:len x\n").starts_with("f.yaml:2: the YAML tag"));
    assert!(failure("a:\n  <<: 3\n").starts_with("f.yaml:2: `<<`"));
    assert!(failure("a: &a [*a]\n").contains("inside the value"));
}

#[test]
fn depth_and_size_are_limited_even_through_aliases() {
    let chain = |levels: usize, copies: usize| {
        let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(copies));
        format!("k0: &k0 x\n{}", (1..levels).map(level).collect::<String>())
    };
    assert!(failure(&"- ".repeat(10_000)).contains("deeper"));
    assert!(failure(&chain(100, 1)).contains("deeper"));
    assert!(failure(&chain(12, 9)).contains("too large"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn json_is_read_as_itself(map in prop::collection::btree_map("[a-z<]{1,4}", any::<(i32, bool)>(), 0..6)) {
        let value = json!(map);
        prop_assert_eq!(load(&format!("{value:#}")).root.to_json(), value);
    }

    #[test]
    fn any_failure_has_a_line(text in "[-a1:&*<\\[\\]{}'\"!|>#?µ, \n]{0,40}") {
        if let Err(error) = parse(&File::new("f.yaml", text)) {
            prop_assert!(error.at.is_some_and(|at| at.line >= 1));
        }
    }
}
