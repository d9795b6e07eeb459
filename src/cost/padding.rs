//! What a capture ladder costs: the extra time of padded and uncaptured steps, not their extra tokens.

use super::batch::Attending;
use super::bill::StepTime;
use super::forecast::Forecast;
use super::step::StepModel;
use crate::catalog::Coefficients;
use crate::deployment::{Dispatch, GraphMode, Graphs, Worker};
use crate::units::Seconds;

/// The context at which a ladder is priced when there is no workload.
const PLAIN_CONTEXT: f64 = 4096.0;

/// Prices a worker's decode steps, and knows how often each batch size occurs.
pub struct Padding<'a> {
    steps: &'a StepModel,
    each: Attending,
    width: u32,
    c: &'a Coefficients,
    /// Share of decode steps with 1, 2, ... sequences on a rank.
    pub shares: Vec<f64>,
}

impl<'a> Padding<'a> {
    /// Without a forecast, every batch size up to the limit counts the same.
    pub fn new(
        worker: &Worker,
        steps: &'a StepModel,
        forecast: Option<&Forecast>,
        c: &'a Coefficients,
    ) -> Self {
        let limit = worker.batch_limit() as usize;
        let context = forecast.map_or(PLAIN_CONTEXT, |forecast| forecast.request.context());
        let shares = forecast
            .map_or_else(|| vec![1.0 / limit as f64; limit], |forecast| batch_shares(forecast, limit));
        Self { steps, each: steps.decoding(context), width: worker.width(), c, shares }
    }

    pub fn time(&self, seqs: u32, dispatch: Dispatch) -> Seconds {
        self.parts(seqs, dispatch).total()
    }

    fn parts(&self, seqs: u32, dispatch: Dispatch) -> StepTime {
        self.steps
            .time(&self.steps.uniform(seqs.into(), self.each, dispatch.padded.into(), dispatch.mode), self.c)
    }

    /// The step with a full graph of exactly its size.
    pub fn ideal(&self, seqs: u32) -> Seconds {
        self.ideal_parts(seqs).total()
    }

    pub fn ideal_parts(&self, seqs: u32) -> StepTime {
        self.parts(seqs, Dispatch { padded: seqs * self.width, mode: GraphMode::Full })
    }

    /// `loss = sum(share x time as dispatched) / sum(share x ideal time) - 1`.
    pub fn loss(&self, graphs: &Graphs) -> f64 {
        self.loss_in(graphs, |_| true)
    }

    /// The part of the loss that some kinds of step cause.
    pub fn loss_in(&self, graphs: &Graphs, counts: impl Fn(&Dispatch) -> bool) -> f64 {
        let occurring = || (1..).zip(&self.shares).filter(|(_, share)| **share > 0.0);
        let extra = |(seqs, share): (u32, &f64)| {
            let dispatch = Some(graphs.decode(seqs * self.width)).filter(&counts)?;
            Some(share * (self.time(seqs, dispatch) - self.ideal(seqs)).0)
        };
        let Some(lost) = occurring().filter_map(extra).reduce(|sum, extra| sum + extra) else { return 0.0 };
        lost / occurring().map(|(seqs, share)| share * self.ideal(seqs).0).sum::<f64>()
    }
}

/// Each level of load gives a mean batch. Around it, the requests that are not decoding come and go.
fn batch_shares(forecast: &Forecast, limit: usize) -> Vec<f64> {
    let mut shares = vec![0.0; limit];
    let gaps = forecast.levels.windows(2).map(|pair| (pair[1].state.batch - pair[0].state.batch).abs());
    let gap = gaps.fold(0.0, f64::max);
    for level in &forecast.levels {
        let state = &level.state;
        let waiting = if state.cap.is_some() { 0.0 } else { state.rate * state.ttft.0 / level.in_flight };
        let sigma = (state.batch * waiting.min(1.0) + 0.25 * gap * gap).sqrt().max(0.3);
        let top = (state.batch + 4.0 * sigma).min(level.in_flight.ceil()).max(1.0) as usize;
        let sizes = ((state.batch - 4.0 * sigma).max(1.0) as usize).min(top)..=top;
        let density = |seqs: usize| (-0.5 * ((seqs as f64 - state.batch) / sigma).powi(2)).exp() + 1e-12;
        let scale = level.chance / state.step.total().0 / sizes.clone().map(density).sum::<f64>();
        sizes.for_each(|seqs| shares[seqs.min(limit) - 1] += scale * density(seqs));
    }
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| share / total).collect()
}
