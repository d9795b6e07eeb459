//! An axis' range and ticks.

use super::Axis;

/// Far enough inside `f64` that sums and spans stay finite.
const LARGEST: f64 = 1e30;
const PADDING: f64 = 0.05;
const MOST_TICKS: f64 = 9.0;

pub struct Scale {
    log: bool,
    /// As logarithms on a log scale.
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(super) fn shows(&self, value: f64) -> bool {
        match self.categories.len() {
            0 if self.log => (1.0 / LARGEST..LARGEST).contains(&value),
            0 => value.abs() < LARGEST,
            count => (-0.5..=count as f64 - 0.5).contains(&value),
        }
    }
}

impl Scale {
    /// `reach` is how far bars extend to each side of a value.
    pub fn new(axis: &Axis, values: &[f64], from_zero: bool, reach: f64) -> Self {
        if !axis.categories.is_empty() {
            let ticks = (0..).map(f64::from).zip(axis.categories.iter().cloned()).collect();
            return Self { log: false, low: -0.5, high: axis.categories.len() as f64 - 0.5, ticks };
        }
        let log = axis.log;
        let from_zero = from_zero && !log;
        let placed = values.iter().map(|value| if log { value.log10() } else { *value });
        let placed = placed.flat_map(|value| [value - reach, value + reach]).chain(from_zero.then_some(0.0));
        let low = placed.clone().reduce(f64::min).unwrap_or(0.0);
        let high = placed.reduce(f64::max).unwrap_or(1.0);
        let is_flat = high - low <= 1e-6 * high.abs().max(1e-6);
        let flat_padding = if log || high.abs() < 1e-6 { 0.5 } else { high.abs() / 10.0 };
        let padding = if is_flat { flat_padding } else { PADDING * (high - low) };
        let (low, high) = (if from_zero && low == 0.0 { 0.0 } else { low - padding }, high + padding);
        let whole = values.iter().all(|value| value.fract() == 0.0);
        let ticks = if log { log_ticks(low, high, values, whole) } else { even_ticks(low, high, whole) };
        Self { log, low, high, ticks: labelled(ticks, log) }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.log { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

fn even_ticks(low: f64, high: f64, whole: bool) -> Vec<f64> {
    let least = ((high - low) / MOST_TICKS).max(if whole { 1.0 } else { 0.0 });
    let decade = 10_f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least).unwrap_or(10.0);
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|i| i as f64 * step).collect()
}

/// Powers of two where the data doubles, else 1, 2, 5 or whole decades.
fn log_ticks(low: f64, high: f64, values: &[f64], whole: bool) -> Vec<f64> {
    let span = high - low;
    let decades = (low.floor() as i32..=high.ceil() as i32).map(|power| 10_f64.powi(power));
    let ticks: Vec<f64> = if span < 0.8 {
        even_ticks(10_f64.powf(low), 10_f64.powf(high), whole)
    } else if high < 4.0 && whole && values.iter().all(|value| value.log2().fract() == 0.0) {
        (0..14).map(|power| 2_f64.powi(power)).collect()
    } else if span < 3.7 {
        decades.flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade]).collect()
    } else {
        decades.step_by((span / MOST_TICKS).ceil() as usize).collect()
    };
    ticks.into_iter().filter(|tick| (low..=high).contains(&tick.log10())).collect()
}

/// Thousands are shortened on the whole axis or not at all.
fn labelled(ticks: Vec<f64>, log: bool) -> Vec<(f64, String)> {
    let shorten = ticks.iter().any(|tick| tick.abs() >= 1e4);
    let label = |tick: f64| {
        let size = tick.abs();
        if size >= 1e15 || (size > 0.0 && size < 1e-5) {
            return if log { format!("{tick:.0e}") } else { format!("{tick:.2e}") };
        }
        let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
        let (unit, suffix) =
            units.into_iter().find(|(unit, _)| shorten && size >= *unit).unwrap_or((1.0, ""));
        let digits = format!("{:.8}", tick / unit);
        format!("{}{suffix}", digits.trim_end_matches('0').trim_end_matches('.'))
    };
    ticks.iter().map(|tick| (*tick, label(*tick))).collect()
}
