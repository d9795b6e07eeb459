use proptest::prelude::*;
use proptest::sample::{Index, select};
use regex_lite::Regex;

use super::*;

const ODD_NUMBERS: [&str; 11] = [
    "0",
    "-1",
    "1e-300",
    "1e300",
    "NaN",
    ".inf",
    "1024",
    "16777216",
    "4000000000",
    "4294967295",
    "9223372036854775807",
];

/// Each seed's name and text, with the entry that takes it.
fn seeds() -> Vec<(String, String, Entry)> {
    let mut seeds = Vec::new();
    for (target, entry) in TARGETS {
        for file in
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/seeds").join(target).read_dir().unwrap()
        {
            let path = file.unwrap().path();
            seeds.push((path.display().to_string(), fs::read_to_string(path).unwrap(), entry));
        }
    }
    seeds.sort_by(|a, b| a.0.cmp(&b.0));
    seeds
}

#[test]
fn every_seed_is_read_to_the_end() {
    let unread: Vec<_> = seeds().into_iter().filter(|(_, text, entry)| entry(text.as_bytes()) == 0).collect();
    assert_eq!(unread.iter().map(|(name, ..)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_odd_number_in_any_field_gives_a_panic_or_a_figure_that_is_not_finite() {
    let number = Regex::new(r"\b\d[\d._e]*").unwrap();
    let (mut read, mut refused) = (0, 0);
    for (_, text, entry) in seeds() {
        for (found, odd) in number.find_iter(&text).flat_map(|found| ODD_NUMBERS.map(|odd| (found, odd))) {
            let changed = [&text[..found.start()], odd, &text[found.end()..]].concat();
            *(if entry(changed.as_bytes()) > 0 { &mut read } else { &mut refused }) += 1;
        }
    }
    assert!(read > 0 && refused > 0);
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]
    #[test]
    fn a_damaged_seed_is_read_or_refused_the_same_way_twice(
        (_, text, entry) in select(seeds()),
        cuts in prop::collection::vec((any::<Index>(), 0..12_usize, r#"[-\[\]{}()"'$*&<:;,#\\ \t\n0-9µ]{0,4}"#), 1..4),
    ) {
        let mut bytes = text.into_bytes();
        for (place, length, junk) in cuts {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), junk.bytes());
        }
        prop_assert_eq!(entry(&bytes), entry(&bytes));
    }
}
