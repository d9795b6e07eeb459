//! The points that an edit must suit: all that read its line.

use foldhash::HashMap;

use crate::engine::LineEdit;
use crate::study::{PoolStudy, Studied, Study};

pub struct Sweep<'a> {
    /// Each with its index among the points that were given.
    studies: Vec<(usize, &'a Study<'a>)>,
    /// Positions in `studies`, by the path and the line that set part of a launch.
    by_line: HashMap<(&'a str, u32), Vec<usize>>,
}

impl<'a> Sweep<'a> {
    pub fn new(points: &'a [Studied<'a>]) -> Self {
        let studied = points.iter().enumerate();
        let studies: Vec<_> =
            studied.filter_map(|(index, (_, study))| Some((index, study.as_ref().ok()?))).collect();
        let mut by_line: HashMap<(&str, u32), Vec<usize>> = HashMap::default();
        for (position, (_, study)) in studies.iter().enumerate() {
            for at in study.pools().flat_map(|pool| pool.launch.places()) {
                let readers = by_line.entry((at.file.path.as_str(), at.line)).or_default();
                if readers.last() != Some(&position) {
                    readers.push(position);
                }
            }
        }
        Self { studies, by_line }
    }

    /// The pools that take a setting from the same line as this one, itself included.
    pub fn readers(&self, pool: PoolStudy<'a>, name: &str) -> Vec<PoolStudy<'a>> {
        let line = LineEdit::new(pool.launch, pool.worker.role, name, "");
        let pools = self.near(std::slice::from_ref(&line)).into_iter().flat_map(|(_, study)| study.pools());
        pools.filter(|other| line.is_read_by(other.launch)).collect()
    }

    /// The points that read a line of these edits, each with its index.
    pub(super) fn near(&self, edits: &[LineEdit]) -> Vec<(usize, &'a Study<'a>)> {
        let mut positions: Vec<usize> = edits
            .iter()
            .filter_map(|edit| self.by_line.get(&(edit.at.file.path.as_str(), edit.at.line)))
            .flatten()
            .copied()
            .collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| self.studies[position]).collect()
    }
}
