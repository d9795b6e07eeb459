//! Paints a page as PNG with plotters, using the embedded font.

use std::fmt::Display;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};

use super::shape::{Page, Shape, Xy};
use crate::error::{Error, Result};

const FAMILY: &str = "DejaVu Sans";
/// plotters takes whole coordinates and does not smooth edges, so it is given a finer grid.
const GRID: f64 = 4.0;
/// plotters' bitmap text sits this share of its size above the middle that it is given.
const BITMAP_TEXT_RISE: f64 = 0.2;

fn font(size: f64) -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    // A font that failed to load is reported by the first text painted.
    REGISTER
        .call_once(|| _ = plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular()));
    (FAMILY, size * GRID).into_font()
}

pub fn text_width(text: &str, size: f64) -> f64 {
    font(size).box_size(text).map_or(0.0, |(width, _)| f64::from(width) / GRID)
}

/// Two pixels to the page unit, each the mean of four grid cells.
pub fn png(page: &Page) -> Result<Vec<u8>> {
    let (width, height) = grid_size(page);
    let row = width as usize * 3;
    let mut fine = vec![0; row * height as usize];
    paint(page, BitMapBackend::with_buffer(&mut fine, (width, height)).into_drawing_area())?;
    let mut pixels = Vec::with_capacity(fine.len() / 4);
    for (upper, lower) in fine.chunks_exact(2 * row).map(|rows| rows.split_at(row)) {
        for (a, b) in upper.chunks_exact(6).zip(lower.chunks_exact(6)) {
            let mean = |i: usize| {
                (u16::from(a[i]) + u16::from(a[i + 3]) + u16::from(b[i]) + u16::from(b[i + 3])) / 4
            };
            pixels.extend_from_slice(&[mean(0) as u8, mean(1) as u8, mean(2) as u8]);
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width / 2, height / 2);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Default);
    let mut writer = encoder.write_header().map_err(failure)?;
    writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(failure)?;
    Ok(file)
}

fn grid_size(page: &Page) -> (u32, u32) {
    ((page.size.0.ceil() * GRID) as u32, (page.size.1.ceil() * GRID) as u32)
}

fn cell((x, y): Xy) -> (i32, i32) {
    ((x * GRID).round() as i32, (y * GRID).round() as i32)
}

fn paint<B: DrawingBackend>(page: &Page, area: DrawingArea<B, Shift>) -> Result<()> {
    let cells = |path: &[Xy]| path.iter().copied().map(cell).collect::<Vec<_>>();
    area.fill(&WHITE).map_err(failure)?;
    for shape in &page.shapes {
        match shape {
            Shape::Area { outline, colour } => area.draw(&Polygon::new(cells(outline), colour.filled())),
            Shape::Line { path, colour, width } => {
                let width = (width * GRID) as u32;
                let stroke = |path| area.draw(&PathElement::new(cells(path), colour.stroke_width(width)));
                // A bitmap's mitres spike at sharp turns, so its segments get round joints instead.
                if path.len() > 2 {
                    let joint = |at: &Xy| area.draw(&Circle::new(cell(*at), width / 2, colour.filled()));
                    path.windows(2).try_for_each(stroke).and_then(|()| path.iter().try_for_each(joint))
                } else {
                    stroke(path)
                }
            }
            Shape::Text(text) => {
                let turn = if text.turned { FontTransform::Rotate270 } else { FontTransform::None };
                let style = font(text.size).transform(turn).color(&text.colour);
                let drop = BITMAP_TEXT_RISE * text.size;
                let (x, y) = text.at;
                let at = if text.turned { (x + drop, y) } else { (x, y + drop) };
                area.draw(&Text::new(
                    text.text.as_str(),
                    cell(at),
                    style.pos(Pos::new(text.align, VPos::Center)),
                ))
            }
        }
        .map_err(failure)?;
    }
    area.present().map_err(failure)
}

pub fn failure(cause: impl Display) -> Error {
    Error::new(format!("cannot draw a figure: {cause}"))
}
