//! Lays out a page: headings on top, the legend on the right or below, and axes around what is left.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::labels::wrap;
use super::marks::{self, Plot, Trace};
use super::paint::text_width;
use super::shape::{INK, MUTED, Page, Rect, Shape, Text, Xy};
use super::{Figure, Fit, Style, tips};

const MARGIN: f64 = 24.0;
const SMALL: f64 = 14.0;
const LEADING: f64 = 1.2;
const LEGEND_TEXT_WIDTH: f64 = 180.0;
const LEGEND_INDENT: f64 = 52.0;
const MOST_LEGEND_ENTRIES: usize = 40;
const GRID: RGBColor = RGBColor(232, 235, 239);

pub fn lay_out(figure: &Figure, fit: Fit) -> Page {
    let (width, plot_height, margin) = match fit {
        Fit::Wide => (960.0, 400.0, MARGIN),
        Fit::Narrow => (400.0, 280.0, 2.0),
    };
    let traces = marks::traces(figure);
    let (x, y) = marks::scales(figure, &traces);
    let mut shapes = Vec::new();
    let mut top = if figure.title.is_empty() { 0.0 } else { MARGIN };
    for (text, size, colour) in [(&figure.title, 22.0, INK), (&figure.subtitle, 15.0, MUTED)] {
        let lines = wrap(text, size, width - 2.0 * margin, 4);
        top = paragraph(&mut shapes, &lines, (margin, top), HPos::Left, size, colour) + 4.0;
    }
    top += 16.0;
    let entries =
        legend(&traces, if fit == Fit::Wide { LEGEND_TEXT_WIDTH } else { width - 2.0 * LEGEND_INDENT });
    let beside = (fit == Fit::Wide && !entries.is_empty())
        .then(|| width - margin - widest(entries.iter().flat_map(|(_, lines)| lines)));
    let right = beside.map_or(width - margin - 16.0, |left| left - LEGEND_INDENT);
    let y_ticks: Vec<_> =
        y.ticks.iter().map(|(at, text)| (*at, wrap(text, SMALL, 160.0, 1).concat())).collect();
    let y_label = wrap(&figure.y.label, 15.0, plot_height, 2);
    let left = margin + 18.0 * y_label.len() as f64 + 16.0 + widest(y_ticks.iter().map(|(_, text)| text));
    let bottom = top + plot_height;
    let plot = Plot { rect: Rect { left, top, right, bottom }, x, y };

    for (text, line) in y_label.into_iter().zip(0..) {
        let at = (margin + 7.0 + 18.0 * f64::from(line), top.midpoint(bottom));
        shapes.push(Shape::Text(Text {
            text,
            at,
            align: HPos::Center,
            size: 15.0,
            colour: INK,
            turned: true,
        }));
    }
    shapes.extend(plot.backdrops(&traces));
    for (value, text) in &y_ticks {
        let (_, y) = plot.at(0.0, *value);
        shapes.push(Shape::segment((left, y), (right, y), GRID, 1.0));
        shapes.push(Shape::text(text, (left - 8.0, y), HPos::Right, SMALL, MUTED));
    }
    let below = x_ticks(&mut shapes, &plot, figure.x.categories.is_empty()) + 8.0;
    let x_label = wrap(&figure.x.label, 15.0, right - left, 2);
    let end = paragraph(&mut shapes, &x_label, (left.midpoint(right), below), HPos::Center, 15.0, INK);
    shapes.push(Shape::segment((left, bottom), (right, bottom), MUTED, 1.0));
    shapes.extend(plot.marks(figure, &traces));
    let (key, mut next) = beside.map_or((LEGEND_INDENT, end + 10.0), |left| (left, top));
    for (trace, lines) in entries {
        shapes.extend(trace.into_iter().flat_map(|trace| trace.key((key - 19.0, next + SMALL / 2.0))));
        next = paragraph(&mut shapes, &lines, (key, next), HPos::Left, SMALL, INK) + 7.0;
    }
    let size = (width, (end.max(next) + margin / 2.0 + 6.0).ceil());
    Page { size, shapes, hotspots: tips::hotspots(&plot, &traces, size) }
}

/// Returns where the next line would start.
fn paragraph(
    shapes: &mut Vec<Shape>,
    lines: &[String],
    at: Xy,
    align: HPos,
    size: f64,
    colour: RGBColor,
) -> f64 {
    lines.iter().fold(at.1, |top, line| {
        shapes.push(Shape::text(line, (at.0, top + size / 2.0), align, size, colour));
        top + size * LEADING
    })
}

fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> f64 {
    texts.map(|text| text_width(text.as_ref(), SMALL)).fold(0.0, f64::max)
}

/// The legend's entries, each wrapped to a width.
fn legend<'a>(traces: &'a [Trace<'a>], width: f64) -> Vec<(Option<&'a Trace<'a>>, Vec<String>)> {
    let named = traces.iter().filter(|trace| !trace.series.label.is_empty());
    let (stacks, others): (Vec<_>, Vec<_>) = named.partition(|trace| trace.series.style == Style::Stack);
    // A stack is listed as it is seen, top first.
    let mut entries: Vec<_> = (others.into_iter().chain(stacks.into_iter().rev()))
        .map(|trace| (Some(trace), wrap(&trace.series.label, SMALL, width, 3)))
        .collect();
    if entries.len() > MOST_LEGEND_ENTRIES {
        let more = entries.split_off(MOST_LEGEND_ENTRIES).len();
        entries.push((None, vec![format!("and {more} more")]));
    }
    entries
}

/// Labels wrap, and are thinned out when even their words do not fit. Returns their bottom.
fn x_ticks(shapes: &mut Vec<Shape>, plot: &Plot, with_grid: bool) -> f64 {
    let Rect { left, top, right, bottom } = plot.rect;
    let ticks = &plot.x.ticks;
    let slot = (right - left) / ticks.len().max(1) as f64;
    let needed = widest(ticks.iter().flat_map(|(_, text)| text.split(' '))).min(120.0) + 6.0;
    let stride = (needed / slot).ceil().max(1.0);
    let mut end = bottom + 8.0;
    for (value, text) in ticks.iter().step_by(stride as usize) {
        let (x, _) = plot.at(*value, 0.0);
        shapes.extend(with_grid.then(|| Shape::segment((x, top), (x, bottom), GRID, 1.0)));
        shapes.push(Shape::segment((x, bottom), (x, bottom + 4.0), MUTED, 1.0));
        let lines = wrap(text, SMALL, slot * stride - 4.0, 4);
        end = end.max(paragraph(shapes, &lines, (x, bottom + 9.0), HPos::Center, SMALL, MUTED));
    }
    end
}
