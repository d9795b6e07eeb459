//! The working behind a forecast. Every value comes from the solver; a formula here only says how to redo it.

use indexmap::IndexMap;

use super::agentic::load_met;
use super::batch::Batch;
use super::bill::Term;
use super::forecast::Forecast;
use super::notes::{Cache, Notes, Number, Pass};
use super::solver::Solver;
use super::step::StepModel;
use super::system::System;
use crate::catalog::{Coefficient, Coefficients, Sessions};
use crate::deployment::Workload;

pub struct Working {
    pub steps: Vec<Step>,
    pub lines: Vec<Line>,
    pub caches: IndexMap<&'static str, Cache>,
}

pub struct Step {
    pub name: &'static str,
    pub batch: Batch,
    pub terms: Vec<Term>,
}

/// Times are in milliseconds.
pub struct Line {
    pub name: &'static str,
    pub value: f64,
    /// In the names of other lines, steps, caches and coefficients. Empty for an input, and for what is solved for.
    pub formula: String,
    pub meaning: &'static str,
}

/// `None` without a forecast.
pub fn working(system: &System, c: &Coefficients) -> Option<Working> {
    let notes = Notes::default();
    let mut solver = Solver::new(system, c)?;
    solver.notes = Some(&notes);
    let forecast = solver.forecast()?;
    // Of all the loads that were solved, only the typical one is noted.
    let (mut server, met) = (solver.server(forecast.request), load_met(&forecast.levels));
    server.notes = Some(&notes);
    server.solve(met);

    let step = |name, steps: &StepModel, batch| Step { name, batch, terms: steps.terms(&batch, c) };
    let mut passes = notes.passes.take();
    let pass = passes.pop()?;
    let mut steps = vec![
        step("decode_step", &solver.decoder.1.steps, notes.decode.get()),
        step("prefill_step", &solver.prefiller.1.steps, pass.batch),
    ];
    let noted = notes.figures.take();
    let mut sheet = Sheet { solver: &solver, forecast: &forecast, noted, lines: Vec::new() };
    let workload = &system.deployment.load.as_ref()?.workload;
    match workload {
        Workload::Fixed { .. } => sheet.fixed_request(),
        Workload::Agentic(sessions) => sheet.turn(sessions),
    }
    sheet.load(met, pass);
    if solver.apart {
        let full = passes.pop()?;
        steps.push(step("full_prefill_step", &solver.prefiller.1.steps, full.batch));
        sheet.dedicated_prefill(full);
    } else {
        sheet.shared_prefill(pass);
    }
    sheet.means();
    match workload {
        Workload::Fixed { .. } => sheet.fixed_medians(),
        Workload::Agentic(_) => sheet.session_medians(),
    }
    Some(Working { steps, lines: sheet.lines, caches: notes.caches.take() })
}

/// Whether the forecast moves with this coefficient.
pub fn depends_on(system: &System, c: &Coefficients, forecast: &Forecast, name: Coefficient) -> bool {
    let figures = |it: &Forecast| (it.tput_per_gpu, it.tpot, it.ttft, it.tpot_p90);
    let mut halved = *c;
    halved.0[name as usize] /= 2.0;
    system.forecast(&halved).is_some_and(|moved| figures(&moved) != figures(forecast))
}

const MEDIAN_TPOT: &str = "mean_tpot * exp(-sigma^2 / 2)";
const MEDIAN_TTFT: &str = "mean_ttft - min(queued, mean_ttft) * max(1 - prefill_load, 0)";

struct Sheet<'a> {
    solver: &'a Solver<'a>,
    forecast: &'a Forecast,
    noted: IndexMap<&'static str, f64>,
    lines: Vec<Line>,
}

impl Sheet<'_> {
    fn given(&mut self, name: &'static str, value: impl Number, meaning: &'static str) {
        self.worked(name, value, "", meaning);
    }

    fn worked(&mut self, name: &'static str, value: impl Number, formula: &str, meaning: &'static str) {
        self.lines.push(Line { name, value: value.number(), formula: formula.into(), meaning });
    }

    /// A line whose value the solver noted.
    fn noted(&mut self, name: &'static str, formula: &str, meaning: &'static str) {
        self.worked(name, self.noted.get(name).copied().unwrap_or(f64::NAN), formula, meaning);
    }

    fn fixed_request(&mut self) {
        let request = self.forecast.request;
        self.given("input", request.input, "mean prompt tokens");
        self.given("output", request.output, "mean output tokens");
        self.given("unevenness", request.unevenness, "mean square of new tokens over their squared mean");
    }

    fn turn(&mut self, sessions: &Sessions) {
        let (Forecast { request, hit, gpu_hit, .. }, Solver { conc, prefiller, .. }) =
            (self.forecast, self.solver);
        let (mix, cache) = (sessions.mix(*conc), &prefiller.0.cache);
        self.noted("pace", "", "speed of turns against the workload's reference, solved for");
        self.given("usual_input", sessions.mean_input * mix.input, "prompt tokens at that reference");
        self.given("usual_output", sessions.mean_output * mix.output, "output tokens at it");
        self.noted("deepest", "", "the longest mean prompt that the context limit allows");
        let input = format!("min(usual_input * pace^{:.5}, deepest)", sessions.depth_exponent * mix.depth);
        self.worked("input", request.input, &input, "mean prompt tokens");
        let output = format!("usual_output * pace^{}", sessions.output_exponent);
        self.worked("output", request.output, &output, "mean output tokens");
        self.noted("spread", "", "of the log of what a cache must hold");
        self.given("gpu_hit", *gpu_hit, "the least chance of the GPU's pools");
        self.given("hit", *hit, "the larger of that and the host pool's");
        self.given("fresh", sessions.mean_new_input, "tokens that no earlier turn had");
        self.given("block", cache.hit_granularity, "tokens to which a hit is rounded");
        self.given("shared", sessions.shared_prefix, "share of a prompt that other sessions keep cached");
        let new = "input - max(input - fresh - hit_slack - block / 2, 0) * (hit + (1 - hit) * shared)";
        self.worked(
            "new",
            request.new,
            if cache.prefix_caching { new } else { "input" },
            "tokens to prefill",
        );
        self.given("unevenness", request.unevenness, "mean square of new tokens over their squared mean");
    }

    fn load(&mut self, in_flight: f64, pass: Pass) {
        let Solver { system, decoder, prefiller, .. } = self.solver;
        self.given("accepted", self.forecast.accepted, "tokens that a sequence gains in a step");
        self.given("gpus", system.deployment.gpus(), "of all workers");
        self.given("decoders", decoder.0.count, "workers that decode");
        self.given("prefillers", prefiller.0.count, "workers that prefill");
        self.given("dp", prefiller.0.layout.dp, "their DP ranks");
        self.given("pp", prefiller.0.layout.pp, "their pipeline stages");
        self.given("fetch", self.forecast.request.fetch, "reading from the host tier");
        self.given("in_flight", in_flight, "the requests that the mean request meets, itself included");
        self.noted("decoding", "", "those past their first token, solved for");
        self.given("chunks", pass.steps, "steps of one prefill pass");
        self.given("on_rank", pass.on_busiest, "its prompts on the busiest rank");
        self.noted("others", "1 - 1 / in_flight", "the share of the load that is not the request's own");
        self.worked(
            "pass",
            pass.time,
            "prefill_step * chunks + prompt_us * on_rank / 1000",
            "one prefill pass",
        );
    }

    fn shared_prefill(&mut self, pass: Pass) {
        self.noted("between", "", "decode steps between two chunks");
        self.given("prompts", pass.prompts, "in the pass, on all ranks");
        self.noted("neighbours", "decoding * others / decoders", "other requests that decode on the worker");
        let lasts = "pass + decode_step * between * (chunks - 1) * min(neighbours, 1)";
        self.noted("lasts", lasts, "a prompt's prefill");
        let lost =
            if self.solver.decoder.0.mixes_prefill { "max(pass - decode_step * chunks, 0)" } else { "pass" };
        let occupies = format!("{lost} / (prompts * pp)");
        self.noted("occupies", &occupies, "the worker's time for one prompt");
        let stall = self.forecast.typical.stall;
        self.worked("stall", stall, "occupies * neighbours / output", "what others' prefills add to a token");
    }

    fn dedicated_prefill(&mut self, full: Pass) {
        self.given("full", full.prompts, "prompts in a full pass");
        self.given("full_chunks", full.steps, "its steps");
        self.given("full_on_rank", full.on_busiest, "its prompts on the busiest rank");
        self.given("transfer", self.forecast.request.handoff, "sending the cache to a decode worker");
        self.given("stall", self.forecast.typical.stall, "decode workers do not prefill");
        let time = "full_prefill_step * full_chunks + prompt_us * full_on_rank / 1000";
        self.worked("full_pass", full.time, time, "a full prefill pass");
        self.noted("extra", "max(full_pass - pass, 0) / max(full - 1, 1)", "each further prompt in a pass");
        let lasts = "min(pass / max(1 - rate * others * extra / (1000 * prefillers * pp), 0.001), full_pass)";
        self.noted("lasts", lasts, "a prompt's prefill");
        let occupies = "full_pass / (full * pp)";
        self.noted("occupies", occupies, "the worker's time for one prompt");
    }

    fn means(&mut self) {
        let state = self.forecast.typical;
        self.worked(
            "mean_tpot",
            state.tpot,
            "decode_step / accepted + stall",
            "mean time for an output token",
        );
        self.worked("rate", state.rate, "1000 * decoding / (mean_tpot * output)", "requests a second");
        let load = "rate * occupies / (1000 * prefillers)";
        self.worked("prefill_load", state.prefill_load, load, "share of the workers' time in prefills");
        // Near saturation this is too steep to redo from a rounded load.
        if state.prefill_load < 0.99 {
            self.noted("backlog", "prefill_load * others / (1 - prefill_load * others)", "prompts ahead");
        } else {
            self.noted("backlog", "", "prompts ahead, solved for since prefill is saturated");
        }
        let queued = "occupies * queueing * unevenness * backlog";
        self.worked("queued", state.queued, queued, "waiting for other prefills");
        self.noted("intake", "(request_us + ingest_us * input / 1000) / 1000", "receiving and tokenising");
        self.noted("admission", "", "`admission_steps`, and half the steps for which prompts are held");
        let handoff = if self.solver.apart { " + transfer + handoff_us / 1000" } else { "" };
        let parts = format!("intake + queued + lasts + fetch + decode_step * admission * others{handoff}");
        self.noted("parts", &parts, "TTFT without a wait for a place in the batch");
        let ttft = "1000 * in_flight / rate - mean_tpot * output";
        self.worked("mean_ttft", state.ttft, ttft, "mean time to the first token, by Little's law");
        if state.cap.is_some() {
            let wait = state.ttft.ms() - self.noted.get("parts").copied().unwrap_or_default();
            self.worked(
                "for_a_place",
                wait,
                "mean_ttft - parts",
                "waiting for the batch or the KV pool to have room",
            );
        }
    }

    fn fixed_medians(&mut self) {
        let Forecast { tpot, ttft, tput_per_gpu, .. } = *self.forecast;
        self.noted("sigma", "sqrt(ln(1 + (stall / mean_tpot)^2 * stall_variance))", "of the log of TPOT");
        let skew = if self.noted.get("skew") == Some(&1.0) { "" } else { " * draft_skew" };
        self.tpots(tpot.ms(), &format!("{MEDIAN_TPOT}{skew}"));
        self.worked("ttft", ttft, MEDIAN_TTFT, "the median");
        self.noted("busy", "1 - (1 - busy_share) * others", "share of the run that clients are busy");
        self.worked("throughput", tput_per_gpu, "rate * (input + output) * busy / gpus", "tokens/s a GPU");
    }

    fn session_medians(&mut self) {
        let Forecast { tpot, ttft, tput_per_gpu, typical, .. } = *self.forecast;
        self.given("batch", typical.batch, "sequences in the decode step");
        self.given("attention", typical.step.attention, "that step's attention");
        self.noted("by_load", "", "variance of log TPOT over the loads");
        self.noted("by_context", "(attention / decode_step)^2 / batch", "that over the contexts");
        let by_stalls =
            "ln(1 + (stall / mean_tpot)^2 * (stall_variance + varied_stall_variance * unevenness / batch))";
        self.noted("by_stalls", by_stalls, "that over the stalls");
        self.noted("sigma", "sqrt(load_variance * (by_load + by_context) + by_stalls)", "of the log of TPOT");
        self.tpots(tpot.ms(), MEDIAN_TPOT);
        self.noted("mean_alone", "", "TTFT of the mean turn on an idle server");
        self.noted("median_alone", "", "that of the median turn");
        self.noted("waiting", &format!("max({MEDIAN_TTFT} - mean_alone, 0)"), "what the load adds to TTFT");
        self.worked("ttft", ttft, "waiting + median_alone", "the median");
        self.noted("mean_rate", "", "the sum of chance times rate over the loads");
        self.worked("throughput", tput_per_gpu, "mean_rate * (input + output) / gpus", "tokens/s a GPU");
    }

    fn tpots(&mut self, median: f64, formula: &str) {
        self.worked("tpot", median, formula, "the median");
        let p90 = format!("mean_tpot * exp({:.5} * sigma - sigma^2 / 2)", super::Z90);
        self.worked("tpot_p90", self.forecast.tpot_p90, &p90, "the 90th percentile");
    }
}
