//! Damped Gauss-Newton on the log coefficients, with factors shrunk toward 1.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use nalgebra::{SMatrix, SVector};

use super::signal::Signal;
use super::{LedgerPriors, Run};
use crate::catalog::{LedgerFit, Part, Term, Terms};
use crate::fit::normal_equations::{Evidence, solve};
use crate::fit::priors::Belief;
use crate::fit::solver::three_digits;

type Vector = SVector<f64, { Term::COUNT }>;
type Matrix = SMatrix<f64, { Term::COUNT }, { Term::COUNT }>;

const ROUNDS: i32 = 14;
const FIRST_DAMPING: f64 = 8.0;
const LEAST_DAMPING: f64 = 0.3;
/// Step in a log coefficient for finite differences.
const NUDGE: f64 = 0.02;
/// Factors nearer to 1 than this are left out of the file.
const NEGLIGIBLE: f64 = 0.02;

/// Runs that share every factor.
struct Stack<'a> {
    signals: Vec<Signal<'a>>,
    /// Each applies once.
    factors: Vec<(usize, f64)>,
}

struct Problem<'a> {
    priors: &'a LedgerPriors,
    typical: Vector,
    stacks: Vec<Stack<'a>>,
    /// Each factor's key and the variance of its prior. The base has an empty key.
    variances: IndexMap<&'a str, Vector>,
}

pub fn fit(runs: &[&Run], priors: &LedgerPriors) -> LedgerFit {
    let problem = Problem::new(runs, priors);
    let variances: Vec<Vector> = problem.variances.values().copied().collect();
    let mut values = vec![Vector::zeros(); variances.len()];
    let mut damping = FIRST_DAMPING;
    for round in 0..ROUNDS {
        // Far from the answer every signal looks unforeseeable, so the scores start wide and narrow.
        let width = (3.0 * 0.85f64.powi(round)).max(1.0);
        let evidence: Vec<_> =
            problem.stacks.iter().map(|stack| problem.evidence(stack, &values, width)).collect();
        let before = problem.loss(&values, width);
        for _ in 0..5 {
            let trial = solve(&evidence, &variances, &values, damping);
            if problem.loss(&trial, width) < before {
                (values, damping) = (trial, (damping / 2.0).max(LEAST_DAMPING));
                break;
            }
            damping *= 4.0;
        }
    }
    let mut fit = LedgerFit { spreads: priors.spreads, ..LedgerFit::default() };
    for (key, logs) in problem.variances.keys().zip(&values) {
        let each = Term::ALL.iter().copied().zip(logs.iter().copied());
        if key.is_empty() {
            fit.base = each
                .map(|(term, log)| (term, three_digits((problem.typical[term as usize] + log).exp())))
                .collect();
        } else if logs.amax() >= NEGLIGIBLE {
            let kept = each.filter(|(_, log)| log.abs() >= NEGLIGIBLE);
            fit.factors
                .insert((*key).into(), kept.map(|(term, log)| (term, three_digits(log.exp()))).collect());
        }
    }
    fit
}

fn coefficients(logs: Vector) -> Terms {
    Terms(logs.map(f64::exp).into())
}

impl<'a> Problem<'a> {
    fn new(runs: &[&'a Run], priors: &'a LedgerPriors) -> Self {
        let each = |value: &dyn Fn(&Belief) -> f64| {
            Vector::from_fn(|i, _| priors.terms.get(&Term::ALL[i]).map_or(0.0, value))
        };
        let variance = |spread: f64| spread.max(1e-4).powi(2);
        let mut variances = IndexMap::from([("", each(&|belief| variance(belief.base)))]);
        let mut by_stack: BTreeMap<&[String], Vec<Signal>> = BTreeMap::new();
        for run in runs {
            by_stack.entry(&run.keys).or_default().extend(Signal::of(run));
        }
        let stack = |(keys, signals): (&'a [String], _)| {
            let own = keys.iter().zip(priors.scales()).map(|(key, scale)| {
                variances.insert_full(key.as_str(), each(&|belief| variance(belief.factor * scale))).0
            });
            Stack { signals, factors: own.chain([0]).map(|factor| (factor, 1.0)).collect() }
        };
        let stacks = by_stack.into_iter().map(stack).collect();
        Self { priors, typical: each(&|belief| belief.typical.ln()), stacks, variances }
    }

    fn logs(&self, stack: &Stack, values: &[Vector]) -> Vector {
        self.typical + stack.factors.iter().map(|(factor, _)| values[*factor]).sum::<Vector>()
    }

    /// The signals' surprise, plus `sum factor^2 / (2 variance)`.
    fn loss(&self, values: &[Vector], width: f64) -> f64 {
        let mut loss = 0.0;
        for stack in &self.stacks {
            let at = coefficients(self.logs(stack, values));
            for signal in &stack.signals {
                if let Some((_, score)) = signal.decisive(at, self.priors.spreads) {
                    loss += signal.surprise(score / width, self.priors).loss;
                }
            }
        }
        let prior =
            self.variances.values().zip(values).map(|(variance, v)| v.dot(&v.component_div(variance)));
        loss + prior.sum::<f64>() / 2.0
    }

    fn evidence(&self, stack: &'a Stack, values: &[Vector], width: f64) -> Evidence<'a, { Term::COUNT }> {
        let (at, spreads) = (coefficients(self.logs(stack, values)), self.priors.spreads);
        let (mut curvature, mut gradient) = (Matrix::zeros(), Vector::zeros());
        for signal in &stack.signals {
            let Some((launched, score)) = signal.decisive(at, spreads) else { continue };
            let surprise = signal.surprise(score / width, self.priors);
            if surprise.curvature < 1e-6 {
                continue;
            }
            let slope = Vector::from_fn(|i, _| {
                if launched.basis.sizes.0[i] == 0.0 && Term::ALL[i].part() != Part::Host {
                    return 0.0;
                }
                let mut nudged = at;
                nudged.0[i] *= NUDGE.exp();
                let moved = signal.score(launched, nudged, spreads);
                if moved.is_finite() { (moved - score) / (NUDGE * width) } else { 0.0 }
            });
            curvature.ger(surprise.curvature, &slope, &slope, 1.0);
            gradient += slope * surprise.slope;
        }
        Evidence { factors: &stack.factors, curvature, gradient }
    }
}
