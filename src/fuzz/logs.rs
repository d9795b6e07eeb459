//! A job's log says the same however it was saved, and its diagnosis quotes one of its lines.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{SWEEPCAST, assert_no_new_oddity, clean, folder, with_mark_and_crlf};
use crate::report::diagnosis;
use crate::results::JobLog;
use crate::{DiagnoseOptions, Target};

/// Colours could push a longer log's line past the most that is read of one.
const LONGEST_RESAVED: usize = 30_000;

pub fn logs(input: &[u8]) -> usize {
    let found = verdict(input);
    if !input.starts_with(&[0x1f, 0x8b]) {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(input).unwrap();
        assert_eq!(verdict(&packed.finish().unwrap()), found, "gzip");
    }
    let Some(text) = clean(input).filter(|text| text.len() < LONGEST_RESAVED) else {
        return usize::from(found.is_some());
    };
    let wide: Vec<u8> = with_mark_and_crlf(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(verdict(&wide), found, "UTF-16");
    assert_eq!(verdict(text.replace('\n', "\x1b[0m\r\n\x1b[1;36m").as_bytes()), found, "colours");
    diagnose(text)
}

fn verdict(input: &[u8]) -> Option<String> {
    let log = JobLog::scan("job.log", input).ok()?;
    let weights = log.startup.map(|startup| startup.weights);
    Some(format!(
        "{:?}",
        (log.engine, log.version, log.conc, log.reached, log.failure, log.pressure, weights)
    ))
}

fn diagnose(text: &str) -> usize {
    let dir = folder(&[("job.log", text.as_bytes())]);
    let options = DiagnoseOptions { log: dir.path().join("job.log"), ..DiagnoseOptions::default() };
    let target = Target { gpu: Some("h200".into()), ..Target::default() };
    let Ok(found) = SWEEPCAST.diagnose(&options, &target) else { return 0 };
    assert_no_new_oddity(&diagnosis::text(&found), text.as_bytes());
    assert_eq!(found.class.is_some(), found.quote.is_some());
    assert!(found.class.is_some() || found.edits.is_empty(), "an edit for a job that did not fail");
    if let Some(quote) = &found.quote {
        let line = text.split('\n').nth(quote.line as usize - 1).unwrap().replace('\u{a0}', " ");
        assert!(line.contains(quote.text.trim_end_matches("...")), "{quote:?} is not on its line");
    }
    1
}
