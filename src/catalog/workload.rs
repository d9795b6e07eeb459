//! A replay of agent sessions, as the server sees it. The fields are explained in `data/workloads.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sessions {
    pub name: String,
    pub mean_input: f64,
    pub median_input: f64,
    pub longest_input: u32,
    pub mean_output: f64,
    pub median_output: f64,
    pub mean_new_input: f64,
    pub median_new_input: f64,
    pub streams: f64,
    pub think_s: f64,
    pub median_think_s: f64,
    pub longest_think_s: f64,
    pub idle_cap_s: f64,
    pub reference_turn_s: f64,
    pub depth_exponent: f64,
    #[serde(default)]
    pub output_exponent: f64,
    #[serde(default)]
    pub shared_prefix: f64,
    #[serde(default)]
    pub first_lane_excess: f64,
    #[serde(default)]
    pub first_lane_depth: f64,
    #[serde(default)]
    pub first_lanes: BTreeMap<u32, Mix>,
    pub source: String,
}

/// The means of some lanes, over those of all.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mix {
    pub input: f64,
    pub output: f64,
    pub pause: f64,
    /// Multiplies `depth_exponent`.
    pub depth: f64,
}

/// However slow its turns, a lane gets as far as this share of the reference pace takes it.
const SLOWEST_PACE: f64 = 0.35;

impl Sessions {
    /// The replay is seeded, so every run with this many lanes plays the same traces.
    pub fn mix(&self, lanes: u32) -> Mix {
        let usual = (&lanes, &Mix { input: 1.0, output: 1.0, pause: 1.0, depth: 1.0 });
        let (below, above) =
            (self.first_lanes.range(..=lanes).next_back(), self.first_lanes.range(lanes..).next());
        let (below, above) = (below.or(above).unwrap_or(usual), above.or(below).unwrap_or(usual));
        let [from, here, to] = [*below.0, lanes, *above.0].map(|lanes| f64::from(lanes).ln());
        let part = if to > from { (here - from) / (to - from) } else { 0.0 };
        let between = |mean: fn(&Mix) -> f64| mean(below.1) + (mean(above.1) - mean(below.1)) * part;
        Mix {
            input: between(|mix| mix.input) * (1.0 + self.first_lane_depth / f64::from(lanes)),
            output: between(|mix| mix.output) * (1.0 + self.first_lane_excess / f64::from(lanes)),
            pause: between(|mix| mix.pause),
            depth: between(|mix| mix.depth),
        }
    }

    /// How quickly a lane turns, against the reference. Quicker turns get further into a session before the run ends.
    pub fn pace(&self, turn_s: f64) -> f64 {
        (self.reference_turn_s / turn_s).max(SLOWEST_PACE)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let lengths = [self.mean_input, self.median_input, self.mean_output, self.median_output];
        let more = [self.mean_new_input, self.median_new_input, f64::from(self.longest_input)];
        let times =
            [self.think_s, self.median_think_s, self.longest_think_s, self.idle_cap_s, self.reference_turn_s];
        let shares = [self.shared_prefix, self.first_lane_excess, self.first_lane_depth];
        let mut mixes =
            self.first_lanes.values().flat_map(|mix| [mix.input, mix.output, mix.pause, mix.depth]);
        let sound = lengths.iter().chain(&more).all(|tokens| (1.0..1e8).contains(tokens))
            && times.iter().all(|time| (1e-3..1e5).contains(time))
            && (1.0..=64.0).contains(&self.streams)
            && self.median_think_s < self.think_s
            && self.think_s < self.longest_think_s / 2.0
            && shares.iter().all(|share| (0.0..=1.0).contains(share))
            && [self.depth_exponent, self.output_exponent].iter().all(|power| (0.0..=1.0).contains(power))
            && !self.first_lanes.contains_key(&0)
            && mixes.all(|ratio| (0.1..=10.0).contains(&ratio));
        sound.then_some(()).ok_or_else(|| format!("workload `{}` has a figure out of range", self.name))
    }
}
