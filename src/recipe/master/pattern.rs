//! Config keys are chosen with shell-style patterns.

/// `*` stands for any run of characters and `?` for any one.
pub fn matches(pattern: &str, key: &str) -> bool {
    let (mut pattern, mut key) = (pattern.chars(), key.chars());
    let mut after_star = None;
    loop {
        let key_here = key.clone();
        match (pattern.next(), key.next()) {
            (Some('*'), _) => {
                key = key_here;
                after_star = Some((pattern.clone(), key.clone()));
            }
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
            _ => {
                // Let the last star take one more character.
                let Some((rest, untaken)) = &mut after_star else { return false };
                if untaken.next().is_none() {
                    return false;
                }
                (pattern, key) = (rest.clone(), untaken.clone());
            }
        }
    }
}

#[test]
fn a_pattern_must_cover_the_whole_key() {
    for pattern in ["a-b-bc", "*", "a*", "*-bc", "a*b?", "**c*"] {
        assert!(matches(pattern, "a-b-bc"), "{pattern}");
    }
    for pattern in ["", "a-b", "b*", "*b", "a-b-bc?"] {
        assert!(!matches(pattern, "a-b-bc"), "{pattern}");
    }
}
