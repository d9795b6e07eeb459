//! Fits text: wraps it to a width, and finds room for it among the marks.

use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBColor, WHITE};

use super::paint::text_width;
use super::shape::{Rect, Shape, Xy};

const NOTE_SIZE: f64 = 13.0;
const NOTE_WIDTH: f64 = 360.0;
const MOST_CHARACTERS: usize = 600;

/// Breaks at spaces, or inside a word that is wider than a line. An ellipsis marks what is cut.
pub fn wrap(text: &str, size: f64, width: f64, most_lines: usize) -> Vec<String> {
    // XML cannot hold these at all, escaped or not.
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let words: Vec<_> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    let (mut lines, mut line) = (Vec::new(), String::new());
    for character in words.join(" ").chars().take(MOST_CHARACTERS) {
        line.push(character);
        if line.len() > character.len_utf8() && text_width(&line, size) > width {
            let rest = line.split_off(line.rfind(' ').unwrap_or(line.len() - character.len_utf8()));
            lines.push(std::mem::replace(&mut line, rest.trim_start().into()));
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    if lines.len() > most_lines {
        lines.truncate(most_lines);
        if let Some(last) = lines.last_mut() {
            last.push('…');
        }
    }
    lines
}

/// The space in a plot that is still free.
pub struct Room {
    plot: Rect,
    /// Labels and markers, which are never covered.
    taken: Vec<Rect>,
    /// Lines and bars, which are covered only where nothing else will do.
    inked: Vec<Rect>,
}

impl Room {
    pub fn new(plot: Rect) -> Self {
        Self { plot, taken: Vec::new(), inked: Vec::new() }
    }

    pub fn take(&mut self, rect: Rect) {
        self.taken.push(rect);
    }

    pub fn ink(&mut self, rect: Rect) {
        self.inked.push(rect);
    }

    pub fn ink_path(&mut self, path: &[Xy]) {
        for (from, to) in path.iter().zip(path.iter().skip(1)) {
            let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 4.0).ceil().max(1.0);
            let along = (0..steps as u32).map(|step| between(*from, *to, f64::from(step) / steps));
            self.inked.extend(along.map(|at| Rect::around(at, 3.0, 3.0)));
        }
    }

    /// Sets a label beside the first anchor that has room, trying the sides in order.
    pub fn place(&mut self, text: &str, anchors: &[Xy], sides: &[Xy], colour: RGBColor) -> Vec<Shape> {
        let Some(text) = wrap(text, NOTE_SIZE, NOTE_WIDTH, 1).pop() else { return Vec::new() };
        let (width, height) = (text_width(&text, NOTE_SIZE) + 4.0, NOTE_SIZE);
        let beside = |at: Xy, side: Xy| {
            let gap = 7.0 / side.0.hypot(side.1);
            let centre = (at.0 + side.0 * (gap + width / 2.0), at.1 + side.1 * (gap + height / 2.0));
            Rect::around(centre, width, height)
        };
        let is_clear = |spot: Rect, of: &[Rect]| !of.iter().any(|rect| rect.overlaps(spot));
        let spots = anchors.iter().flat_map(|at| sides.iter().map(|side| beside(*at, *side)));
        let free: Vec<_> =
            spots.filter(|spot| self.plot.holds(*spot) && is_clear(*spot, &self.taken)).collect();
        let clear = free.iter().find(|spot| is_clear(**spot, &self.inked));
        let Some(&spot) = clear.or(free.first()) else { return Vec::new() };
        let backing = clear.is_none().then(|| spot.filled(WHITE.mix(0.85)));
        self.take(spot);
        backing
            .into_iter()
            .chain([Shape::text(&text, spot.centre(), HPos::Center, NOTE_SIZE, colour)])
            .collect()
    }
}

pub fn between(from: Xy, to: Xy, share: f64) -> Xy {
    (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
}
