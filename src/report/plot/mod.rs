//! Charts. A figure is laid out once as plain shapes, which are then painted as SVG or PNG.

#[cfg(feature = "figures")]
mod frame;
#[cfg(feature = "figures")]
mod labels;
#[cfg(feature = "figures")]
mod marks;
#[cfg(feature = "figures")]
mod paint;
#[cfg(feature = "figures")]
mod scale;
#[cfg(feature = "figures")]
mod shape;
#[cfg(feature = "figures")]
mod svg;
#[cfg(all(test, feature = "figures"))]
mod tests;
#[cfg(feature = "figures")]
mod tips;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rayon::prelude::*;

use crate::error::Result;

/// Places in the palette, for marks that are not one of a set.
pub const GREY: usize = 10;
pub const DARK: usize = 11;

#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// The stem of its files.
    pub name: String,
    pub title: String,
    pub subtitle: String,
    /// How to read it, for a page to print below it.
    pub caption: String,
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
    /// A value that the axis holds even when no data comes near it.
    pub reaching: Option<f64>,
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
    /// To take the marker of another index than the colour's.
    pub marker: Option<usize>,
    /// For each point, the lines that a page shows when it is hovered or focused.
    pub tips: Vec<Vec<String>>,
}

/// Where a drawing has points with tips. Place and size are shares of the drawing's.
pub struct Hotspot {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    /// One for each point there.
    pub tips: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// With markers, unless the points are dense.
    #[default]
    Line,
    /// A line with no markers.
    Curve,
    Dashed,
    /// Holds each value until the next point.
    Steps,
    Dots,
    /// Hollow, so that they can circle other marks.
    Rings,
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

/// The width that a figure is laid out for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Wide,
    /// With the legend underneath.
    Narrow,
}

impl Series {
    /// A level across `count` categories. Unlike a rule's label, its own cannot cover a bar.
    pub fn limit(label: String, at: f64, count: usize) -> Self {
        let points = vec![(-0.5, at), (count as f64 - 0.5, at)];
        Self { label, style: Style::Dashed, points, colour: Some(DARK), ..Self::default() }
    }

    /// Dark rings, to single out some points of other series.
    pub fn rings(label: &str, points: Vec<(f64, f64)>) -> Self {
        Self { label: label.into(), style: Style::Rings, points, colour: Some(DARK), ..Self::default() }
    }
}

#[cfg(feature = "figures")]
impl Figure {
    pub fn svg(&self) -> Result<String> {
        svg::svg(&frame::lay_out(self, Fit::Wide), "", &self.title)
    }

    /// For a page that prints the title itself.
    pub fn untitled_svg(&self, fit: Fit) -> Result<(String, Vec<Hotspot>)> {
        let bare = Self { title: String::new(), subtitle: String::new(), ..self.clone() };
        let id = BuildHasherDefault::<DefaultHasher>::default().hash_one((&self.name, fit == Fit::Wide));
        let page = frame::lay_out(&bare, fit);
        Ok((svg::svg(&page, &format!("{:x}", id as u32), &self.title)?, page.hotspots))
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        paint::png(&frame::lay_out(self, Fit::Wide))
    }
}

#[cfg(not(feature = "figures"))]
impl Figure {
    pub fn svg(&self) -> Result<String> {
        Err(crate::error::Error::new("this build cannot draw; turn on the `figures` feature"))
    }

    pub fn untitled_svg(&self, _: Fit) -> Result<(String, Vec<Hotspot>)> {
        Ok((self.svg()?, Vec::new()))
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        self.svg().map(String::into_bytes)
    }
}

impl Figure {
    pub fn files_of<'a>(figures: impl Iterator<Item = &'a Self>) -> Result<Vec<(String, Vec<u8>)>> {
        let each: Result<Vec<_>> = Vec::from_iter(figures).into_par_iter().map(Self::files).collect();
        Ok(each?.into_iter().flatten().collect())
    }

    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let name = &self.name;
        Ok(vec![(format!("{name}.svg"), self.svg()?.into_bytes()), (format!("{name}.png"), self.png()?)])
    }
}
