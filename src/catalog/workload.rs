//! A replay of agent sessions, as the server sees it. The fields are explained in `data/workloads.yaml`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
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
    pub first_lane_excess: f64,
    pub first_lane_depth: f64,
    pub source: String,
}

impl Sessions {
    pub(super) fn validate(&self) -> Result<(), String> {
        let lengths = [self.mean_input, self.median_input, self.mean_output, self.median_output];
        let more = [self.mean_new_input, self.median_new_input, f64::from(self.longest_input)];
        let times =
            [self.think_s, self.median_think_s, self.longest_think_s, self.idle_cap_s, self.reference_turn_s];
        let sound = lengths.iter().chain(&more).all(|tokens| (1.0..1e8).contains(tokens))
            && times.iter().all(|time| (1e-3..1e5).contains(time))
            && (1.0..=64.0).contains(&self.streams)
            && self.median_think_s < self.think_s
            && self.think_s < self.longest_think_s / 2.0
            && [self.depth_exponent, self.first_lane_excess, self.first_lane_depth]
                .iter()
                .all(|x| (0.0..=1.0).contains(x));
        sound.then_some(()).ok_or_else(|| format!("workload `{}` has a figure out of range", self.name))
    }
}
