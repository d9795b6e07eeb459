//! An edit changes its own lines and no others, and the file stays readable and in the form in which it was saved.

use std::fs;

use similar::{ChangeTag, TextDiff};

use super::{CATALOG, JUDGED, SWEEPCAST, clean, folder, parts, with_mark_and_crlf};
use crate::Target;
use crate::recipe;
use crate::source::blocks::Lines;
use crate::source::splice::Splice;
use crate::source::{File, Patch, Span};

/// A recipe, a manifest or a script that starts with `#!`; and an edit as the lines `KEY`, `OLD` and `NEW`.
pub fn edits(input: &[u8]) -> usize {
    let [Some(text), Some(edit)] = parts::<2>(input).map(clean) else { return 0 };
    let mut words = edit.split('\n');
    let [key, old, new] = [(); 3].map(|()| words.next().unwrap_or_default());
    splice(text, key, old, new);
    move_blocks(text, key, new);
    fix(text, format!("{key}={new}"))
}

fn splice(text: &str, key: &str, old: &str, value: &str) {
    let file = File::new("f", text);
    let lines: Vec<&str> = text.split('\n').collect();
    // Each try compiles its patterns.
    for index in (0..text.lines().count()).filter(|index| lines[*index].contains(old)).take(4) {
        for old in [Some(old), None] {
            let (mut patch, at) = (Patch::default(), Span::new(&file, index as u32 + 1));
            if patch.make(&Splice { at: &at, key, old, value }).is_err() {
                assert!(patch.edited().is_empty());
                continue;
            }
            let edited = patch.edited().remove(0);
            let after: Vec<&str> = edited.text.split('\n').collect();
            let kept = index + usize::from(old.is_none());
            assert!(after.starts_with(&lines[..kept]) && after.ends_with(&lines[index + 1..]));
            assert!(after.len().abs_diff(lines.len()) <= 1);
        }
    }
}

/// What a port does to a recipe leaves the lines around the block as they were.
fn move_blocks(text: &str, key: &str, value: &str) {
    let found = Lines::new(text);
    let Some(path) = found.path(found.0.len() / 2) else { return };
    let Some(top) = path.first().and_then(|top| Some((top.as_str(), found.find(&[top.as_str()])?))) else {
        return;
    };
    let (name, extent) = (top.0, found.extent(top.1));
    let filled = |lines: &[String]| Vec::from_iter(lines.iter().filter(|it| !it.trim().is_empty()).cloned());
    let (mut grown, mut cut) = (Lines::new(text), Lines::new(text));
    grown.put(&[name], &format!("{key}: {value}"));
    cut.unset(&[name, path.get(1).map_or(key, String::as_str)]);
    for edited in [grown, cut] {
        let after = filled(&edited.0);
        assert!(after.starts_with(&filled(&found.0[..extent.start])));
        assert!(after.ends_with(&filled(&found.0[extent.end..])));
    }
}

/// `--set`, and then `check --fix` on the file as Windows saves it.
fn fix(text: &str, what_if: String) -> usize {
    let name = if text.starts_with("#!") { "run.sh" } else { "a.yaml" };
    let dir = folder(&[(name, with_mark_and_crlf(text).as_bytes())]);
    let path = dir.path().join(name);
    let count = || {
        let reading = recipe::read(&recipe::Target { path: path.clone(), ..Default::default() }, &CATALOG);
        reading.ok().map(|reading| reading.points.len())
    };
    let Some(points) = count().filter(|points| *points <= JUDGED) else { return 0 };
    let target = Target { path: Some(path.clone()), gpu: Some("h200".into()), ..Target::default() };
    _ = SWEEPCAST.check_target(&Target { set: vec![what_if], ..target.clone() });
    let Ok(fixes) = SWEEPCAST.fix(&target) else { return 0 };
    fixes.write().unwrap();
    let saved = fs::read_to_string(&path).unwrap();
    let edited = saved.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // A file of one line has no line end to follow.
    assert!(saved == with_mark_and_crlf(&edited) || !text.contains('\n'));
    assert_eq!((count(), dir.path().read_dir().unwrap().count()), (Some(points), 1));
    let (before, after) = (format!("{text}\n"), format!("{edited}\n"));
    let diff = TextDiff::from_lines(&before, &after);
    let changed = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
    assert!(changed(ChangeTag::Delete).max(changed(ChangeTag::Insert)) <= fixes.made.len(), "{}", fixes.diff);
    fixes.made.len()
}
