//! Counts what happens in a run, and turns it into an outcome.

use statrs::statistics::{Data, OrderStatistics};

use super::outcome::{Hits, KvSample, Outcome, Percentiles, StepShares};
use super::request::Request;
use crate::deployment::GraphMode;
use crate::units::Seconds;

#[derive(Default)]
pub struct Tally {
    ttft: Vec<f64>,
    tpot: Vec<f64>,
    per_token: Vec<f64>,
    latency: f64,
    pub input: u64,
    pub output: u64,
    /// The integral of requests in flight over time.
    pub request_seconds: f64,
    /// Decode steps by batch size, and all steps by mode.
    batches: Vec<u64>,
    modes: [u64; 3],
    /// Sums over decoded sequences: of 1, and of the batch that each was in.
    sequence_steps: f64,
    batches_met: f64,
    /// Decode time as run, and with exact full graphs.
    decode_time: Seconds,
    ideal_decode_time: Seconds,
    /// Prompt tokens: all, found on the GPU, found on the host, and reusable.
    prompts: [u64; 4],
    pub preemptions: u64,
    pub kv: Vec<KvSample>,
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn percentiles(values: &[f64]) -> Percentiles {
    let mut data = Data::new(values.to_vec());
    let mut at = |share| Seconds(if values.is_empty() { 0.0 } else { data.quantile(share) });
    Percentiles { p50: at(0.5), p90: at(0.9), p99: at(0.99) }
}

impl Tally {
    pub fn prompt(&mut self, request: &Request, on_gpu: u32, from_host: u32) {
        for (sum, tokens) in self.prompts.iter_mut().zip([request.input, on_gpu, from_host, request.reused]) {
            *sum += u64::from(tokens);
        }
    }

    pub fn step(&mut self, mode: GraphMode, busiest: u32, all: u32) {
        self.modes[mode as usize] += 1;
        if let Some(index) = (busiest as usize).checked_sub(1) {
            self.batches.resize(self.batches.len().max(index + 1), 0);
            self.batches[index] += 1;
            self.sequence_steps += f64::from(all);
            self.batches_met += f64::from(all) * f64::from(busiest);
        }
    }

    pub fn decode_time(&mut self, as_run: Seconds, ideal: Seconds) {
        self.decode_time += as_run;
        self.ideal_decode_time += ideal;
    }

    pub fn finish(&mut self, request: &Request, now: f64) {
        let first_token = request.first_token.unwrap_or(now);
        self.ttft.push(first_token - request.sent);
        self.tpot
            .extend((request.generated > 1).then(|| (now - first_token) / f64::from(request.generated - 1)));
        self.per_token.push((now - request.sent) / f64::from(request.output));
        self.latency += now - request.sent;
        self.input += u64::from(request.input);
        self.output += u64::from(request.generated);
    }

    pub fn outcome(&self, duration: f64, gpus: u32) -> Outcome {
        let (requests, decode_steps) = (self.ttft.len() as f64, self.batches.iter().sum::<u64>() as f64);
        let [eager, piecewise, full] =
            self.modes.map(|count| share(count as f64, self.modes.iter().sum::<u64>() as f64));
        let [_, gpu, host, ideal] = self.prompts.map(|tokens| share(tokens as f64, self.prompts[0] as f64));
        let (as_run, exact) = (self.decode_time, self.ideal_decode_time);
        Outcome {
            duration: Seconds(duration),
            requests: self.ttft.len() as u64,
            tput_per_gpu: share((self.input + self.output) as f64, duration * f64::from(gpus)),
            ttft: percentiles(&self.ttft),
            tpot: percentiles(&self.tpot),
            p90_interactivity: share(1.0, percentiles(&self.per_token).p90.0),
            latency: Seconds(share(self.latency, requests)),
            in_flight: share(self.request_seconds, duration),
            batch_shares: self.batches.iter().map(|count| share(*count as f64, decode_steps)).collect(),
            mean_batch: share(self.batches_met, self.sequence_steps),
            steps: StepShares { full, piecewise, eager },
            padding_loss: share((as_run - exact).0, exact.0),
            kv: self.kv.clone(),
            hits: Hits { gpu, host, ideal },
            preemptions: self.preemptions,
        }
    }
}
