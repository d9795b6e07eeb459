//! What a chart is made of, in page units with y pointing down.

use plotters::style::text_anchor::HPos;
use plotters::style::{RGBAColor, RGBColor};

use super::Hotspot;

pub type Xy = (f64, f64);

pub const INK: RGBColor = RGBColor(31, 35, 40);
pub const MUTED: RGBColor = RGBColor(89, 99, 110);

pub enum Shape {
    Line { path: Vec<Xy>, colour: RGBColor, width: f64 },
    Area { outline: Vec<Xy>, colour: RGBAColor },
    Text(Text),
}

pub struct Text {
    pub text: String,
    /// Halfway up the letters, at the end that `align` names.
    pub at: Xy,
    pub align: HPos,
    pub size: f64,
    pub colour: RGBColor,
    /// Reads from bottom to top.
    pub turned: bool,
}

pub struct Page {
    pub size: Xy,
    /// Back to front.
    pub shapes: Vec<Shape>,
    pub hotspots: Vec<Hotspot>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Shape {
    pub fn text(text: &str, at: Xy, align: HPos, size: f64, colour: RGBColor) -> Self {
        Self::Text(Text { text: text.into(), at, align, size, colour, turned: false })
    }

    pub fn segment(from: Xy, to: Xy, colour: RGBColor, width: f64) -> Self {
        Self::Line { path: vec![from, to], colour, width }
    }
}

impl Rect {
    pub fn around((x, y): Xy, width: f64, height: f64) -> Self {
        Self {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    pub fn centre(self) -> Xy {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub fn holds(self, other: Self) -> bool {
        self.left <= other.left
            && other.right <= self.right
            && self.top <= other.top
            && other.bottom <= self.bottom
    }

    pub fn filled(self, colour: impl Into<RGBAColor>) -> Shape {
        let Self { left, top, right, bottom } = self;
        let outline = vec![(left, top), (right, top), (right, bottom), (left, bottom)];
        Shape::Area { outline, colour: colour.into() }
    }
}
