use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scale::Scale;
use super::shape::{Rect, Shape};
use super::*;

const STYLES: [Style; 8] = [
    Style::Line,
    Style::Curve,
    Style::Rings,
    Style::Dashed,
    Style::Steps,
    Style::Dots,
    Style::Stack,
    Style::Backdrop,
];

fn ticks(log: bool, values: &[f64]) -> String {
    let scale = Scale::new(&Axis { log, ..Axis::default() }, values, false, 0.0);
    scale.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
}

#[test]
fn ticks_are_round_and_short() {
    assert_eq!(ticks(false, &[0.0, 20_000.0]), "0 5k 10k 15k 20k");
    assert_eq!(ticks(false, &[0.1, 0.5]), "0.1 0.15 0.2 0.25 0.3 0.35 0.4 0.45 0.5");
    assert_eq!(ticks(false, &[1.0, 3.0]), "1 2 3");
    assert_eq!(ticks(true, &[64.0, 512.0]), "64 128 256 512");
    assert_eq!(ticks(true, &[1.0, 70.0]), "1 2 5 10 20 50");
}

#[test]
fn markup_in_a_title_stays_text() {
    let svg = Figure { title: "<b>&\u{1}x".into(), ..Figure::default() }.svg().unwrap();
    assert!(svg.contains("&lt;b&gt;&amp; x") && svg.starts_with(r#"<svg width="960""#), "{svg}");
}

#[test]
fn crowded_notes_never_overlap() {
    let mut points: Vec<_> = (0..30).map(|i| (f64::from(i), f64::from(i % 3))).collect();
    points.extend([(-100.0, -50.0), (100.0, 50.0)]);
    let notes = (0..30).map(|i| format!("c{i}")).collect();
    let series = vec![Series { points, notes, ..Series::default() }];
    let page = frame::lay_out(&Figure { series, ..Figure::default() }, Fit::Wide);
    let notes = page.shapes.iter().filter_map(|shape| match shape {
        Shape::Text(note) if note.text.starts_with('c') => {
            Some(Rect::around(note.at, paint::text_width(&note.text, note.size), note.size - 1.0))
        }
        _ => None,
    });
    let notes: Vec<_> = notes.collect();
    assert!(notes.len() >= 4);
    assert!(notes.iter().all(|a| notes.iter().filter(|b| a.overlaps(**b)).count() == 1));
}

#[test]
fn every_style_paints_a_png_twice_the_size_of_the_page() {
    let points = vec![(1.0, 1.0), (1.0, 1.0), (2.0, f64::NAN), (3.0, 0.0)];
    let series = STYLES.map(|style| Series { style, points: points.clone(), ..Series::default() }).into();
    let file = Figure { series, ..Figure::default() }.png().unwrap();
    assert_eq!(png::Decoder::new(file.as_slice()).read_info().unwrap().info().width, 1920);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_stay_on_the_page(
        points in prop::collection::vec(prop_oneof![(prop::num::f64::ANY, prop::num::f64::ANY), (-9.0..9.0, -9.0..9.0)], 0..5),
        style in prop::sample::select(&STYLES[..]),
        (log, from_zero, vertical) in any::<(bool, bool, bool)>(),
        fit in prop::sample::select(&[Fit::Wide, Fit::Narrow][..]),
        at in prop::num::f64::ANY,
    ) {
        let axis = Axis { log, from_zero, ..Axis::default() };
        let band = points.iter().map(|&(x, y)| (x, y, at)).collect();
        let series = vec![Series { style, points, band, ..Series::default() }];
        let rules = vec![Rule { label: "limit".into(), at, vertical }];
        let page = frame::lay_out(&Figure { x: axis.clone(), y: axis, series, rules, ..Figure::default() }, fit);
        for shape in &page.shapes {
            if let Shape::Line { path, .. } | Shape::Area { outline: path, .. } = shape {
                prop_assert!(path.iter().all(|(x, y)| (0.0..page.size.0).contains(x) && (0.0..page.size.1).contains(y)));
            }
        }
        prop_assert!(svg::svg(&page, "", "").is_ok());
    }
}
