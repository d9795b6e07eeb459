//! Paints a page as SVG. Letters are outlines from the embedded font, so no reader needs that font.

use std::collections::BTreeMap;

use ab_glyph::{Font, FontRef, GlyphId, OutlineCurve, Point};
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBColor};

use super::paint::failure;
use super::shape::{Page, Shape, Text, Xy};
use crate::error::Result;
use crate::report::markup;

/// From a text's middle down to its baseline, as a share of its size.
const BASELINE: f64 = 0.3;

struct Letters<'a> {
    font: FontRef<'static>,
    /// Sets this drawing's ids apart from those of others in one document.
    prefix: &'a str,
    used: BTreeMap<u16, String>,
}

pub fn svg(page: &Page, prefix: &str, title: &str) -> Result<String> {
    let font = FontRef::try_from_slice(dejavu::sans::regular()).map_err(failure)?;
    let mut letters = Letters { font, prefix, used: BTreeMap::new() };
    let mut body = String::new();
    for shape in &page.shapes {
        body += &match shape {
            Shape::Line { path, colour, width } => {
                let (path, colour) = (points(path), hex(*colour));
                format!(r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#)
            }
            Shape::Area { outline, colour } => {
                let ((red, green, blue), alpha) = (colour.rgb(), colour.alpha());
                let opacity = if alpha < 1.0 { format!(r#" opacity="{alpha}""#) } else { String::new() };
                let fill = hex(RGBColor(red, green, blue));
                format!(r#"<polygon points="{}" fill="{fill}"{opacity}/>"#, points(outline))
            }
            Shape::Text(text) => letters.set(text),
        };
        body.push('\n');
    }
    let outlines: String = letters
        .used
        .iter()
        .map(|(glyph, path)| format!("<path id=\"g{prefix}-{glyph}\" d=\"{path}\"/>\n"))
        .collect();
    let (width, height, title) = (page.size.0.ceil(), page.size.1.ceil(), markup::escape(title));
    Ok(format!(
        "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" aria-label=\"{title}\" stroke-linejoin=\"round\">\n\
         <defs>\n{outlines}</defs>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n"
    ))
}

fn points(path: &[Xy]) -> String {
    path.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Letters<'_> {
    fn set(&mut self, Text { text, at: (x, y), align, size, colour, turned }: &Text) -> String {
        let (mut glyphs, mut pen, mut before) = (String::new(), 0.0, None);
        for character in text.chars() {
            let glyph = self.font.glyph_id(character);
            pen += before.replace(glyph).map_or(0.0, |before| self.font.kern_unscaled(before, glyph));
            if !character.is_whitespace() {
                self.used.entry(glyph.0).or_insert_with(|| outline(&self.font, glyph));
                glyphs += &format!(r##"<use href="#g{}-{}" x="{pen}"/>"##, self.prefix, glyph.0);
            }
            pen += self.font.h_advance_unscaled(glyph);
        }
        let scale = size / f64::from(self.font.height_unscaled());
        let share = match align {
            HPos::Left => 0.0,
            HPos::Center => 0.5,
            HPos::Right => 1.0,
        };
        let (left, down) = (-share * scale * f64::from(pen), BASELINE * size);
        let matrix = match turned {
            true => format!("0 -{scale:.6} -{scale:.6} 0 {:.1} {:.1}", x + down, y - left),
            false => format!("{scale:.6} 0 0 -{scale:.6} {:.1} {:.1}", x + left, y + down),
        };
        let (label, fill) = (markup::escape(text), hex(*colour));
        format!(r#"<g aria-label="{label}" fill="{fill}" transform="matrix({matrix})">{glyphs}</g>"#)
    }
}

/// Path data in the font's own units.
fn outline(font: &FontRef, glyph: GlyphId) -> String {
    let (mut path, mut pen) = (String::new(), None);
    let at = |point: &Point| format!("{:.0} {:.0}", point.x, point.y);
    for curve in font.outline(glyph).map(|outline| outline.curves).unwrap_or_default() {
        let (command, from, rest) = match curve {
            OutlineCurve::Line(from, to) => ('L', from, vec![to]),
            OutlineCurve::Quad(from, control, to) => ('Q', from, vec![control, to]),
            OutlineCurve::Cubic(from, first, second, to) => ('C', from, vec![first, second, to]),
        };
        if pen != Some(from) {
            path += &format!("M{}", at(&from));
        }
        path += &format!("{command}{}", rest.iter().map(at).collect::<Vec<_>>().join(" "));
        pen = rest.last().copied();
    }
    path
}
