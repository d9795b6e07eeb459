//! The data inside a plot: lines, markers, bars, bands, rules and notes.

use std::collections::HashMap;
use std::f64::consts::TAU;

use plotters::style::{Color, RGBColor};

use super::labels::{Room, between};
use super::scale::Scale;
use super::shape::{INK, Rect, Shape, Xy};
use super::{Figure, Rule, Series, Style};

/// Okabe and Ito's colour-blind-safe set, extended with Paul Tol's muted one.
const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(136, 34, 85),
    RGBColor(204, 121, 167),
    RGBColor(51, 34, 136),
    RGBColor(221, 204, 119),
    RGBColor(17, 119, 51),
    RGBColor(170, 170, 170),
    RGBColor(68, 68, 68),
];
const BACKDROP: RGBColor = RGBColor(221, 226, 232);
/// Corners, turn and radius: a circle, square, triangle, diamond and inverted triangle of like weight.
const MARKERS: [(u32, f64, f64); 5] =
    [(16, 0.0, 4.2), (4, 0.125, 5.2), (3, 0.75, 5.8), (4, 0.0, 5.4), (3, 0.25, 5.8)];
const MOST_MARKERS_ON_A_LINE: usize = 40;
const RING: f64 = 7.0;
const LINE_WIDTH: f64 = 2.0;
/// Where a label may sit, best first.
const CORNERS: [Xy; 4] = [(1.0, -1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
const EDGES: [Xy; 4] = [(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)];

/// The part of a series that the axes can show.
pub struct Trace<'a> {
    pub series: &'a Series,
    look: usize,
    data: Vec<Datum<'a>>,
    band: Vec<(f64, f64, f64)>,
}

struct Datum<'a> {
    x: f64,
    y: f64,
    /// Where a stacked bar starts.
    base: f64,
    note: &'a str,
    tip: &'a [String],
}

pub struct Plot {
    pub rect: Rect,
    pub x: Scale,
    pub y: Scale,
}

pub fn traces(figure: &Figure) -> Vec<Trace<'_>> {
    let mut piles = HashMap::new();
    let mut traces = Vec::new();
    for (index, series) in figure.series.iter().enumerate() {
        let mut data = Vec::new();
        for (place, &(x, y)) in series.points.iter().enumerate().filter(|(_, (x, _))| figure.x.shows(*x)) {
            let note = series.notes.get(place).map_or("", String::as_str);
            let tip = series.tips.get(place).map(Vec::as_slice).unwrap_or_default();
            match series.style {
                Style::Backdrop if y.is_finite() && y >= 0.0 => {
                    data.push(Datum { x, y, base: 0.0, note: "", tip })
                }
                Style::Backdrop => {}
                _ if !figure.y.shows(y) => {}
                Style::Stack => {
                    let pile = piles.entry((x.to_bits(), y < 0.0)).or_insert(0.0);
                    data.push(Datum { x, y: *pile + y, base: *pile, note, tip });
                    *pile += y;
                }
                _ => data.push(Datum { x, y, base: 0.0, note, tip }),
            }
        }
        let shown = |&(x, low, high): &_| figure.x.shows(x) && figure.y.shows(low) && figure.y.shows(high);
        let band = series.band.iter().copied().filter(shown).collect();
        traces.push(Trace { series, look: series.colour.unwrap_or(index), data, band });
    }
    traces
}

/// Scales that hold every trace and rule.
pub fn scales(figure: &Figure, traces: &[Trace]) -> (Scale, Scale) {
    let ruled = |vertical| rules(figure).filter(move |rule| rule.vertical == vertical).map(|rule| rule.at);
    let (mut xs, mut ys): (Vec<_>, Vec<_>) = (ruled(true).collect(), ruled(false).collect());
    xs.extend(figure.x.reaching);
    ys.extend(figure.y.reaching);
    for trace in traces {
        xs.extend(trace.data.iter().map(|datum| datum.x).chain(trace.band.iter().map(|band| band.0)));
        ys.extend(trace.data.iter().filter(|_| trace.series.style != Style::Backdrop).map(|datum| datum.y));
        ys.extend(trace.band.iter().flat_map(|band| [band.1, band.2]));
    }
    let bars = stacked(traces);
    let reach =
        least_gap(bars.clone().map(|x| if figure.x.log { x.log10() } else { x })).unwrap_or(0.0) / 2.0;
    let y = Scale::new(&figure.y, &ys, figure.y.from_zero || bars.count() > 0, 0.0);
    (Scale::new(&figure.x, &xs, figure.x.from_zero, reach), y)
}

fn stacked(traces: &[Trace]) -> impl Iterator<Item = f64> + Clone {
    let stacks = traces.iter().filter(|trace| trace.series.style == Style::Stack);
    stacks.flat_map(|trace| &trace.data).map(|datum| datum.x)
}

fn rules(figure: &Figure) -> impl Iterator<Item = &Rule> {
    figure.rules.iter().filter(|rule| if rule.vertical { &figure.x } else { &figure.y }.shows(rule.at))
}

fn least_gap(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.iter().zip(values.iter().skip(1)).map(|(a, b)| b - a).filter(|gap| *gap > 0.0).reduce(f64::min)
}

impl Plot {
    pub fn at(&self, x: f64, y: f64) -> Xy {
        let Rect { left, top, right, bottom } = self.rect;
        (left + self.x.share(x) * (right - left), bottom - self.y.share(y) * (bottom - top))
    }

    /// Histograms, which go behind the grid.
    pub fn backdrops(&self, traces: &[Trace]) -> Vec<Shape> {
        let Rect { left, top, right, bottom } = self.rect;
        let mut shapes = Vec::new();
        for trace in traces.iter().filter(|trace| trace.series.style == Style::Backdrop) {
            let tallest = trace.data.iter().map(|datum| datum.y).fold(f64::MIN_POSITIVE, f64::max);
            let xs: Vec<_> = trace.data.iter().map(|datum| self.at(datum.x, 0.0).0).collect();
            let half = least_gap(xs.iter().copied()).unwrap_or(20.0).max(1.0) / 2.0;
            for (datum, x) in trace.data.iter().zip(xs).filter(|(datum, _)| datum.y > 0.0) {
                let top = bottom - datum.y / tallest * 0.6 * (bottom - top);
                let bar = Rect { left: (x - half).max(left), top, right: (x + half).min(right), bottom };
                shapes.push(bar.filled(BACKDROP));
            }
        }
        shapes
    }

    pub fn marks(&self, figure: &Figure, traces: &[Trace]) -> Vec<Shape> {
        let mut room =
            Room::new(Rect { top: self.rect.top - 10.0, right: self.rect.right + 14.0, ..self.rect });
        let mut shapes: Vec<_> = traces.iter().flat_map(|trace| self.band(trace)).collect();
        shapes.extend(self.bars(traces, &mut room));
        let mut rule_labels = Vec::new();
        for rule in rules(figure) {
            let (Rect { left, top, right, bottom }, (x, y)) = (self.rect, self.at(rule.at, rule.at));
            let [from, to] = if rule.vertical { [(x, top), (x, bottom)] } else { [(right, y), (left, y)] };
            shapes.extend(dashes(&[from, to], INK, 1.25));
            room.ink_path(&[from, to]);
            let anchors: Vec<_> = (0..=20).map(|step| between(from, to, f64::from(step) / 20.0)).collect();
            rule_labels.push((&rule.label, anchors));
        }
        for trace in traces {
            let points: Vec<_> = trace.data.iter().map(|datum| self.at(datum.x, datum.y)).collect();
            let path = trace.path(&points);
            room.ink_path(&path);
            shapes.extend(trace.stroke(path));
            for at in points.into_iter().filter(|_| trace.has_markers()) {
                let size = if trace.series.style == Style::Rings { 1.5 * RING } else { 9.0 };
                room.take(Rect::around(at, size, size));
                shapes.extend(trace.marker(at));
            }
        }
        for (label, anchors) in rule_labels {
            shapes.extend(room.place(label, &anchors, &CORNERS, INK));
        }
        for trace in traces {
            let is_bar = trace.series.style == Style::Stack;
            let sides = if is_bar { [EDGES, CORNERS] } else { [CORNERS, EDGES] }.concat();
            let RGBColor(red, green, blue) = trace.colour();
            let darker = if is_bar { INK } else { RGBColor(red / 4 * 3, green / 4 * 3, blue / 4 * 3) };
            for datum in &trace.data {
                shapes.extend(room.place(datum.note, &[self.at(datum.x, datum.y)], &sides, darker));
            }
        }
        shapes
    }

    fn bars(&self, traces: &[Trace], room: &mut Room) -> Vec<Shape> {
        let slot = least_gap(stacked(traces).map(|x| self.at(x, 0.0).0)).unwrap_or(f64::INFINITY);
        let half = (0.35 * slot).min(45.0);
        let mut shapes = Vec::new();
        for trace in traces.iter().filter(|trace| trace.series.style == Style::Stack) {
            for datum in trace.data.iter().filter(|datum| datum.y != datum.base) {
                let ((x, end), (_, start)) = (self.at(datum.x, datum.y), self.at(datum.x, datum.base));
                let bar = Rect {
                    left: (x - half).max(self.rect.left),
                    top: end.min(start),
                    right: (x + half).min(self.rect.right),
                    bottom: end.max(start),
                };
                room.ink(bar);
                shapes.push(bar.filled(trace.colour()));
            }
        }
        shapes
    }

    fn band(&self, trace: &Trace) -> Vec<Shape> {
        let ends = trace.band.iter().map(|&(x, low, high)| (self.at(x, low), self.at(x, high)));
        if trace.band.len() < 2 || matches!(trace.series.style, Style::Dots | Style::Rings) {
            return ends.map(|(low, high)| Shape::segment(low, high, trace.colour(), 1.0)).collect();
        }
        let outline = ends.clone().map(|(low, _)| low).chain(ends.rev().map(|(_, high)| high)).collect();
        vec![Shape::Area { outline, colour: trace.colour().mix(0.14) }]
    }
}

impl Trace<'_> {
    /// Its sample in the legend.
    pub fn key(&self, (x, y): Xy) -> Vec<Shape> {
        let swatch = Rect::around((x, y), 14.0, 14.0);
        match self.series.style {
            Style::Stack => vec![swatch.filled(self.colour())],
            Style::Backdrop => vec![swatch.filled(BACKDROP)],
            _ => {
                let mut shapes = self.stroke(self.path(&[(x - 11.0, y), (x + 11.0, y)]));
                shapes.extend(self.marker((x, y)).into_iter().filter(|_| self.has_markers()));
                shapes
            }
        }
    }

    /// The points that have a tip, by their places on the page.
    pub fn tips(&self, plot: &Plot) -> Vec<(Xy, &[String])> {
        let told = self.data.iter().filter(|datum| !datum.tip.is_empty());
        told.map(|datum| (plot.at(datum.x, datum.y), datum.tip)).collect()
    }

    fn colour(&self) -> RGBColor {
        PALETTE[self.look % PALETTE.len()]
    }

    fn has_markers(&self) -> bool {
        match self.series.style {
            Style::Line => self.data.len() <= MOST_MARKERS_ON_A_LINE,
            Style::Curve | Style::Dashed | Style::Steps => self.data.len() == 1,
            Style::Dots | Style::Rings => true,
            Style::Stack | Style::Backdrop => false,
        }
    }

    fn path(&self, points: &[Xy]) -> Vec<Xy> {
        match self.series.style {
            Style::Line | Style::Curve | Style::Dashed => points.to_vec(),
            Style::Steps => {
                let treads = points.iter().zip(points.iter().skip(1)).flat_map(|(a, b)| [*a, (b.0, a.1)]);
                let mut path: Vec<_> = treads.chain(points.last().copied()).collect();
                path.dedup();
                path
            }
            _ => Vec::new(),
        }
    }

    fn stroke(&self, path: Vec<Xy>) -> Vec<Shape> {
        match self.series.style {
            _ if path.len() < 2 => Vec::new(),
            Style::Dashed => dashes(&path, self.colour(), LINE_WIDTH),
            _ => vec![Shape::Line { path, colour: self.colour(), width: LINE_WIDTH }],
        }
    }

    fn marker(&self, (x, y): Xy) -> Vec<Shape> {
        if self.series.style == Style::Rings {
            let angles = (0..=24).map(|corner| TAU * f64::from(corner) / 24.0);
            let path = angles.map(|angle| (x + RING * angle.cos(), y + RING * angle.sin())).collect();
            return vec![Shape::Line { path, colour: self.colour(), width: 1.5 }];
        }
        let (corners, turn, radius) = MARKERS[self.series.marker.unwrap_or(self.look) % MARKERS.len()];
        let polygon = |radius: f64, colour: RGBColor| {
            let angles = (0..corners).map(|corner| TAU * (turn + f64::from(corner) / f64::from(corners)));
            let outline = angles.map(|angle| (x + radius * angle.cos(), y + radius * angle.sin())).collect();
            Shape::Area { outline, colour: colour.into() }
        };
        vec![polygon(radius, self.colour())]
    }
}

/// The pattern runs on from one segment to the next, so dense points still look dashed.
fn dashes(path: &[Xy], colour: RGBColor, width: f64) -> Vec<Shape> {
    const DASH: f64 = 6.0;
    const PERIOD: f64 = 10.0;
    let (mut shapes, mut phase) = (Vec::new(), 0.0);
    for (from, to) in path.iter().zip(path.iter().skip(1)).filter(|(from, to)| from != to) {
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        let at = |distance: f64| between(*from, *to, (distance / length).clamp(0.0, 1.0));
        let starts = (0..).map(|dash| f64::from(dash) * PERIOD - phase).take_while(|start| *start < length);
        let visible = starts.filter(|start| start + DASH > 0.0);
        shapes.extend(visible.map(|start| Shape::segment(at(start), at(start + DASH), colour, width)));
        phase = (phase + length) % PERIOD;
    }
    shapes
}
