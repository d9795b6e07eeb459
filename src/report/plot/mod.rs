//! Charts. A figure is laid out once as plain shapes, which are then painted as SVG or PNG.

mod frame;
mod labels;
mod marks;
mod paint;
mod scale;
mod shape;
#[cfg(test)]
mod tests;

use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// The stem of its files.
    pub name: String,
    pub title: String,
    pub subtitle: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub log: bool,
    pub from_zero: bool,
    /// When not empty, values are indices into it.
    pub categories: Vec<String>,
}

/// Values that an axis cannot show, such as NaN or zero on a log scale, are left out.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Empty keeps the series out of the legend.
    pub label: String,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
    /// x, low and high: shaded behind a line, whiskers on dots.
    pub band: Vec<(f64, f64, f64)>,
    /// A label for each point. One that has no room is left out.
    pub notes: Vec<String>,
    /// A palette index, to share a colour and a marker; by default the series' own position.
    pub colour: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// With markers, unless the points are dense.
    #[default]
    Line,
    Dashed,
    /// Holds each value until the next point.
    Steps,
    Dots,
    /// Bars, on top of those of the earlier series.
    Stack,
    /// A pale histogram behind everything, on its own unlabelled scale.
    Backdrop,
}

/// A labelled reference line.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub label: String,
    pub at: f64,
    pub vertical: bool,
}

impl Figure {
    pub fn svg(&self) -> Result<String> {
        paint::svg(&frame::lay_out(self))
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        paint::png(&frame::lay_out(self))
    }

    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let name = &self.name;
        Ok(vec![(format!("{name}.svg"), self.svg()?.into_bytes()), (format!("{name}.png"), self.png()?)])
    }
}
