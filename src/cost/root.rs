//! Where a function crosses zero.

/// Where the line through two points does.
pub fn secant((x0, y0): (f64, f64), (x1, y1): (f64, f64)) -> f64 {
    (x0 * y1 - x1 * y0) / (y1 - y0)
}

/// For a function that rises between 0 and `high`: the secant of the two latest points, or bisection where that
/// leaves the bracket or stops gaining (Dekker's method, with Brent's test).
pub fn root<T>(f: impl Fn(f64) -> (f64, T), at_zero: f64, mut high: (f64, f64), tolerance: f64) -> T {
    let mut low = (0.0, at_zero);
    let (mut earlier, mut latest) = (low, high);
    let mut strides = [f64::INFINITY; 2];
    for _ in 0..80 {
        let aim = secant(earlier, latest);
        // A point on the wall past saturation says nothing about the slope below it.
        let trusted = earlier.1.max(latest.1) <= -20.0 * at_zero && (aim - latest.0).abs() < strides[0] / 2.0;
        let x = if trusted && low.0 < aim && aim < high.0 { aim } else { low.0.midpoint(high.0) };
        let (y, found) = f(x);
        if y.abs() <= tolerance || high.0 - low.0 <= tolerance {
            return found;
        }
        strides = [strides[1], (x - latest.0).abs()];
        (earlier, latest) = (latest, (x, y));
        *(if y > 0.0 { &mut high } else { &mut low }) = latest;
    }
    f(low.0.midpoint(high.0)).1
}

#[test]
fn a_root_is_found_on_a_curve_before_a_wall_and_at_a_jump() {
    let solve = |f: fn(f64) -> f64| root(|x| (f(x), x), f(0.0), (10.0, f(10.0)), 1e-9);
    assert!((solve(|x| x * x - 2.0) - 2f64.sqrt()).abs() < 1e-8);
    assert!((solve(|x| x - 3.0 + 1e9 * (x - 4.0).max(0.0)) - 3.0).abs() < 1e-8);
    assert!((solve(|x| if x < 7.0 { -1.0 } else { 1.0 }) - 7.0).abs() < 1e-8);
}
