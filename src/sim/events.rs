//! The event loop: clients send, routers choose a rank, and instances step.

use std::collections::{BTreeMap, HashMap};

use rand::SeedableRng;
use rand::rngs::StdRng;

use super::Options;
use super::clients::Clients;
use super::instance::{Instance, Spec};
use super::outcome::{KvSample, Outcome};
use super::request::Request;
use super::tally::Tally;
use crate::catalog::Coefficient::*;
use crate::cost::Assessment;
use crate::cost::MEAN_LENGTH;
use crate::cost::forecast::Forecast;
use crate::cost::steady::intake;
use crate::deployment::{Deployment, Load, REQUESTS_A_CLIENT, Workload};
use crate::error::{Error, Result};
use crate::units::{MICROSECOND, Seconds};

/// About ten seconds of work. An hour of a busy node is a few million.
const MOST_WORK: u64 = 1 << 31;
/// One rank's step, where each request in it counts 1.
const STEP_WORK: u64 = 20;
const KV_SAMPLES: f64 = 240.0;

/// A pool of workers, one of its instances, and one of that instance's ranks.
type Place = (usize, usize, usize);

enum Event {
    Arrives(Place, Request),
    StepEnds(usize, usize),
}

pub struct Simulation<'a> {
    assessment: &'a Assessment,
    pub(super) pools: Vec<(Spec<'a>, Vec<Instance>)>,
    prefiller: usize,
    decoder: usize,
    pub(super) clients: Clients<'a>,
    /// The rank that holds each conversation's prefix.
    homes: HashMap<usize, Place>,
    /// By the bits of a time, which sort as positive times do; a counter breaks ties.
    events: BTreeMap<(u64, u64), Event>,
    posted: u64,
    now: f64,
    end: f64,
    sample_every: f64,
    acceptance: StdRng,
    pub(super) tally: Tally,
}

fn too_long() -> Error {
    Error::new("this run is too long to simulate; lower `--duration`, the lengths or the concurrency")
}

/// What a run of this many seconds will cost by the formulas, so that a hopeless one is refused before it starts.
fn expected_work(load: &Load, forecast: &Forecast, deployment: &Deployment, seconds: f64) -> f64 {
    let ranks: f64 = deployment.workers.iter().map(|worker| f64::from(worker.count * worker.layout.dp)).sum();
    let requests = (forecast.in_flight * seconds / forecast.latency.0).max(load.conc.into());
    let steps_a_request = forecast.request.output / forecast.accepted;
    // Routing a request looks at every rank.
    requests * (steps_a_request * (1.0 + STEP_WORK as f64 / forecast.in_flight.max(1.0)) + ranks)
}

impl<'a> Simulation<'a> {
    pub fn new(assessment: &'a Assessment, options: &Options<'a>) -> Result<Self> {
        let Assessment { system, coefficients: c, forecast, .. } = assessment;
        let deployment = &system.deployment;
        let parts = deployment
            .load
            .as_ref()
            .zip(forecast.as_ref())
            .zip(deployment.prefiller().zip(deployment.decoder()));
        let ((load, forecast), (prefiller, decoder)) = parts
            .ok_or_else(|| Error::new("a simulation needs `--conc`, and workers that prefill and decode"))?;
        let pools = system.pools().map(|(worker, sized)| {
            let spec = Spec::new(worker, sized, c, system.host_link(c), &load.workload);
            if spec.pool == 0 {
                return Err(Error::at(
                    &worker.at,
                    "this launch has no KV pool, so it cannot be simulated; see `check`",
                ));
            }
            let instances = (0..worker.count * worker.layout.pp).map(|_| Instance::new(&spec)).collect();
            Ok((spec, instances))
        });
        let (end, expected) = match load.workload {
            Workload::Fixed { .. } => {
                (f64::INFINITY, forecast.latency.0 * f64::from(REQUESTS_A_CLIENT) / MEAN_LENGTH)
            }
            Workload::Agentic(_) => (options.duration.0, options.duration.0),
        };
        if expected_work(load, forecast, deployment, expected) > MOST_WORK as f64 {
            return Err(too_long());
        }
        let max_len = match load.workload {
            Workload::Fixed { .. } => u32::MAX / 2,
            Workload::Agentic(_) => deployment.workers[decoder].max_len.min(u32::MAX / 2),
        };
        let mut simulation = Self {
            assessment,
            pools: pools.collect::<Result<_>>()?,
            prefiller,
            decoder,
            clients: Clients::new(load, forecast, max_len, options)?,
            homes: HashMap::new(),
            events: BTreeMap::new(),
            posted: 0,
            now: 0.0,
            end,
            sample_every: expected / KV_SAMPLES,
            acceptance: StdRng::seed_from_u64(options.seed.wrapping_mul(2).wrapping_add(1)),
            tally: Tally::default(),
        };
        for _ in 0..load.conc {
            for (owner, tokens) in simulation.clients.warm_up() {
                let (pool, instance, rank) = simulation.home(owner);
                let (spec, instances) = &mut simulation.pools[pool];
                instances[instance].ranks[rank].remember(spec, owner, tokens);
            }
        }
        Ok(simulation)
    }

    pub fn run(&mut self) -> Result<()> {
        let mut work = 0;
        loop {
            let event = self.events.first_key_value().map(|((bits, _), _)| f64::from_bits(*bits));
            let sending = self.clients.next_time().filter(|time| event.is_none_or(|event| *time <= event));
            let Some(time) = sending.or(event) else { return Ok(()) };
            self.advance(time.clamp(self.now, self.end));
            if time > self.end {
                return Ok(());
            }
            if sending.is_some() {
                self.send();
                continue;
            }
            let (pool, instance) = match self.events.pop_first() {
                Some((_, Event::Arrives((pool, instance, rank), request))) => {
                    self.pools[pool].1[instance].ranks[rank].waiting.push_back(request);
                    (pool, instance)
                }
                Some((_, Event::StepEnds(pool, instance))) => {
                    self.end_step(pool, instance);
                    (pool, instance)
                }
                None => return Ok(()),
            };
            work += self.begin_step(pool, instance);
            if work > MOST_WORK {
                return Err(too_long());
            }
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.tally.outcome(self.now, self.assessment.system.deployment.gpus())
    }

    fn advance(&mut self, time: f64) {
        self.tally.request_seconds += f64::from(self.clients.in_flight) * (time - self.now);
        self.now = time;
        if self.tally.kv.last().is_none_or(|last| time >= last.time.0 + self.sample_every) {
            let (spec, instances) = &self.pools[self.decoder];
            let ranks = || instances.iter().flat_map(|instance| &instance.ranks);
            let size = (spec.pool * ranks().count() as u64) as f64;
            let (running, cached) =
                ranks().fold((0, 0), |(used, idle), rank| (used + rank.used, idle + rank.idle.blocks));
            self.tally.kv.push(KvSample {
                time: Seconds(time),
                running: running as f64 / size,
                cached: cached as f64 / size,
            });
        }
    }

    fn post(&mut self, time: f64, event: Event) {
        self.posted += 1;
        self.events.insert((time.to_bits(), self.posted), event);
    }

    /// The rank with the fewest requests, and among those the next in turn.
    fn least_loaded(&self, pool: usize, turn: usize) -> Place {
        let instances = &self.pools[pool].1;
        let count = instances.len() * instances[0].ranks.len();
        let places =
            (0..count).map(|i| (i + turn) % count).map(|i| (pool, i % instances.len(), i / instances.len()));
        places
            .min_by_key(|(_, instance, rank)| instances[*instance].ranks[*rank].load)
            .unwrap_or((pool, 0, 0))
    }

    fn home(&mut self, sender: usize) -> Place {
        let place =
            self.homes.get(&sender).copied().unwrap_or_else(|| self.least_loaded(self.prefiller, sender));
        if self.pools[self.prefiller].0.worker.cache.prefix_caching {
            self.homes.insert(sender, place);
        }
        place
    }

    fn route(&mut self, place: Place, request: Request, delay: Seconds) {
        let (spec, instances) = &mut self.pools[place.0];
        let instance = &mut instances[place.1];
        instance.ranks[place.2].load += 1;
        // The wait for the next admission is part of the calibrated delay, and is simulated.
        let steps = (self.assessment.coefficients[AdmissionSteps] - Instance::admission_interval(spec) / 2.0)
            .max(0.0);
        let noticed = if instance.busy { steps * instance.pace } else { 0.0 };
        self.post(self.now + delay.0 + noticed, Event::Arrives(place, request));
    }

    fn send(&mut self) {
        let Some(request) = self.clients.send(self.now) else { return };
        let (c, home) = (&self.assessment.coefficients, self.home(request.sender));
        self.route(home, request, intake(request.input.into(), c));
    }

    /// Returns a measure of the work done.
    fn begin_step(&mut self, pool: usize, index: usize) -> u64 {
        let (spec, instances) = &mut self.pools[pool];
        let instance = &mut instances[index];
        if instance.busy {
            return 1;
        }
        let ends = instance.begin(spec, self.now, &mut self.tally);
        instance.busy = ends.is_some();
        let work = instance.ranks.iter().map(|rank| STEP_WORK + rank.running.len() as u64).sum();
        ends.into_iter().for_each(|time| self.post(time, Event::StepEnds(pool, index)));
        work
    }

    fn end_step(&mut self, pool: usize, index: usize) {
        let (spec, instances) = &mut self.pools[pool];
        instances[index].busy = false;
        for request in instances[index].end(spec, self.now, &mut self.acceptance) {
            if pool == self.decoder {
                self.tally.finish(&request, self.now);
                self.clients.receive(request.sender, self.now);
            } else {
                let Assessment { system, coefficients: c, .. } = self.assessment;
                let delay = MICROSECOND * c[HandoffUs] + system.handoff(request.input.into(), c);
                self.route(
                    self.least_loaded(self.decoder, request.sender),
                    Request { ready: 0.0, ..request },
                    delay,
                );
            }
        }
    }
}
