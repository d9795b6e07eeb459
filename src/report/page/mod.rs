//! A design review: one page, a summary of it, and its figures.

pub mod change;
mod doubts;
mod evidence;
mod html;
pub mod plan;
mod summary;
pub mod sweep;

use indexmap::IndexMap;

use self::evidence::Evidence;
use super::figures::{self, Topic};
use super::plot::Figure;
use super::{Table, counted, first_few, names, safe, wording};
use crate::Severity;
use crate::deployment::Workload;
use crate::document::{Check, Finding, Report};
use crate::error::Result;
use crate::plan::measured::Measured;
use crate::plan::profile::Profile;
use crate::source::output;
use crate::study::extrapolation;
use crate::units::Bytes;

pub const PAGE: &str = "report.html";
pub const SUMMARY: &str = "summary.md";

/// A heading, and a sentence or two.
type Note = (String, String);

#[derive(Default)]
pub struct Page {
    /// What is under review, such as `Sweep plan`.
    kind: &'static str,
    title: String,
    decision: String,
    /// Sentences that back the decision.
    grounds: Vec<String>,
    /// A figure, and what it is.
    headlines: Vec<Note>,
    /// The gravest first.
    risks: Vec<Risk>,
    /// What was checked, to stand above the risks.
    coverage: String,
    evidence: Evidence,
    sections: Vec<Section>,
    assumptions: Vec<String>,
}

struct Risk {
    severity: Severity,
    /// The findings that it stands for.
    count: usize,
    name: String,
    message: String,
    /// Such as why, the fix and the place.
    details: Vec<(&'static str, String)>,
}

#[derive(Default)]
struct Section {
    heading: String,
    /// The name of its figures' folder, where the page has several sections.
    folder: String,
    tables: Vec<Table>,
    notes: Vec<Note>,
    topics: Vec<Topic>,
}

/// All that a sweep's figures show.
pub struct Charted {
    pub profile: Profile,
    /// The results to lay over the forecasts. `None` where none were given.
    pub measured: Option<Vec<Measured>>,
    /// `None` where no checkout was given to compare with, and `Some(None)` where it has no such sweep.
    pub merged: Option<Option<Merged>>,
    /// Where the calibration of the forecasts came from.
    pub calibration: String,
}

/// An entry of a checkout, to show beside a plan.
pub struct Merged {
    pub key: String,
    pub profile: Profile,
}

impl Section {
    fn of(heading: &str, folder: &str, Charted { profile, measured, merged, .. }: &Charted) -> Self {
        let evidence = figures::Evidence {
            measured: measured.as_deref().unwrap_or_default(),
            merged: merged.iter().flatten().map(|it| (it.key.as_str(), &it.profile)).next(),
        };
        let topics = figures::topics(profile, evidence, heading);
        Self { heading: heading.into(), folder: folder.into(), topics, ..Self::default() }
    }

    fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.topics.iter().flat_map(|topic| &topic.figures)
    }
}

impl Risk {
    /// Findings that differ only in their place, as one.
    fn of(findings: &[&Finding]) -> Option<Self> {
        let first = findings.first()?;
        let names = names::names(findings.iter().flat_map(|it| it.ids()));
        let places = findings.iter().map(|it| it.at.to_string());
        let details = [
            first.detail.clone().map(|detail| ("Why", detail)),
            Some(("Fix", first.fix.clone())),
            first.file.as_ref().map(|_| ("Where", first_few(places, ", "))),
            first.file.as_ref().map(|_| ("Points", first_few(names, "; "))),
        ];
        Some(Self {
            severity: first.severity,
            count: findings.len(),
            name: first.rule.into(),
            message: first.message.clone(),
            details: details.into_iter().flatten().collect(),
        })
    }

    fn note(name: &str, message: String) -> Self {
        Self { severity: Severity::Note, count: 1, name: name.into(), message, details: Vec::new() }
    }
}

impl Page {
    /// Takes in a check's findings, skipped points and guesses.
    fn heed(&mut self, check: &Check) {
        let mut alike: IndexMap<_, Vec<&Finding>> = IndexMap::new();
        for finding in &check.findings {
            alike
                .entry((finding.rule, finding.severity.name(), &finding.message, &finding.fix))
                .or_default()
                .push(finding);
        }
        self.risks.extend(alike.values().filter_map(|findings| Risk::of(findings)));
        for (reason, count) in wording::tally(check.skipped.iter().map(|point| &point.reason)) {
            let message = format!("{} could not be judged: {reason}", counted(count, "point"));
            self.risks.push(Risk::note("skipped", message));
        }
        let silenced = check.silenced.iter().map(|it| format!("{} ({})", it.message, it.at));
        if !check.silenced.is_empty() {
            self.risks.push(Risk::note("silenced", first_few(silenced, "; ")));
        }
        self.risks.sort_by_key(|risk| std::cmp::Reverse(risk.severity));
        self.assumptions.extend(check.assumptions.iter().map(assumed));
    }

    /// The headline figures of some sweeps together, and what their forecasts rest on.
    fn sum_up(&mut self, sweeps: &[(&str, &Charted)]) {
        let profiles: Vec<&Profile> = sweeps.iter().map(|(_, sweep)| &sweep.profile).collect();
        let points = || profiles.iter().flat_map(|profile| &profile.points);
        let spots = || points().filter_map(|point| point.spot());
        let headroom = points().filter_map(|point| point.assessment.headroom()).reduce(Bytes::min);
        let hours: f64 = profiles.iter().map(|profile| profile.gpu_hours()).sum();
        let figures = [
            (spots().map(|spot| spot.throughput).reduce(f64::max).map(whole), "most tokens/s per GPU"),
            (spots().map(|spot| spot.speed).reduce(f64::max).map(whole), "most tokens/s per user"),
            (headroom.map(|it| it.to_string()), "least GPU headroom"),
            ((hours > 0.0).then(|| whole(hours.ceil())), "GPU-hours to run"),
        ];
        self.headlines
            .extend(figures.into_iter().filter_map(|(figure, label)| Some((figure?, label.into()))));
        self.disclose(sweeps, &[]);
    }

    /// Adds what the forecasts of some named sweeps rest on. No risk among `found` is said again.
    fn disclose(&mut self, named: &[(&str, &Charted)], found: &[Finding]) {
        let sweeps: Vec<&Charted> = named.iter().map(|(_, sweep)| *sweep).collect();
        self.risks.extend(doubts::thin_headroom(named, found));
        self.risks.extend(doubts::guessed_version(&sweeps));
        for (name, sweep) in named {
            self.evidence.add(&if named.len() > 1 { format!("{name}: ") } else { String::new() }, sweep);
        }
        let profiles: Vec<&Profile> = sweeps.iter().map(|sweep| &sweep.profile).collect();
        let points = || profiles.iter().flat_map(|profile| &profile.points);
        let forecast = || points().filter(|point| point.forecast().is_some()).map(|point| &point.assessment);
        let unmeasured = forecast().filter(|it| !it.is_measured());
        self.assumptions.extend(unmeasured.map(|it| it.interval).reduce(f64::max).map(|factor| {
            format!(
                "Forecasts come from a model. Four times in five, throughput is within a \
                 factor of {factor:.2} of its forecast."
            )
        }));
        self.assumptions.extend(profiles.iter().flat_map(|profile| premises(profile)));
        let stretched = forecast().flat_map(extrapolation::reasons);
        self.assumptions.extend(stretched.map(|reason| format!("An extrapolation: {reason}.")));
        self.assumptions.extend(sweeps.first().map(|sweep| format!("Calibration: {}.", sweep.calibration)));
    }

    fn count(&self, severity: Severity) -> usize {
        self.risks.iter().filter(|risk| risk.severity == severity).map(|risk| risk.count).sum()
    }

    /// `1 error, 0 warnings, 2 notes`.
    pub fn tally(&self) -> String {
        Severity::GRAVEST_FIRST.map(|severity| counted(self.count(severity), severity.name())).join(", ")
    }

    pub fn decision(&self) -> &str {
        &self.decision
    }

    /// Gives each figure its path, and drops assumptions that are said twice.
    fn finished(mut self) -> Self {
        let drawn: Vec<_> = self.sections.iter_mut().filter(|it| !it.topics.is_empty()).collect();
        let several = drawn.len() > 1;
        for (section, place) in drawn.into_iter().zip(1..) {
            let name: String = output::file_name(&section.folder).chars().take(80).collect();
            let folder = if several { format!("figures/{place}-{name}") } else { "figures".into() };
            for figure in section.topics.iter_mut().flat_map(|topic| &mut topic.figures) {
                figure.name = format!("{folder}/{}", figure.name);
            }
        }
        self.assumptions = wording::tally(self.assumptions.into_iter()).into_keys().collect();
        self
    }

    /// Every file by its path. `command` is the shell command that asked for them.
    pub fn files(&self, command: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let drawn = Figure::files_of(self.sections.iter().flat_map(Section::figures))?;
        let texts = [(PAGE, html::document(self, command)?), (SUMMARY, summary::markdown(self, command))];
        let texts = texts.map(|(name, text)| (name.to_string(), text.into_bytes()));
        Ok(texts.into_iter().chain(drawn).collect())
    }
}

/// What `report` prints.
pub fn text(report: &Report) -> String {
    let figures = counted(report.files.iter().filter(|name| name.ends_with(".svg")).count(), "figure");
    let wrote = format!("Wrote {}, {} and {figures}.", report.page, report.summary);
    [&report.decision, &format!("Risks: {}.", report.risks), &wrote].map(|line| safe(line) + "\n").concat()
}

/// What is guessed of a sweep, and what is taken for its workload and acceptance.
fn premises(profile: &Profile) -> Vec<String> {
    let deployments = || profile.points.iter().map(|point| point.deployment());
    let workload = deployments().find_map(|it| it.load.as_ref()).map(|load| match &load.workload {
        Workload::Fixed { isl, osl } => {
            format!("Requests have 0.8 to 1.0 times {isl} tokens in and {osl} out.")
        }
        Workload::Agentic(sessions) => format!(
            "Concurrency counts sessions of `{}`, whose mean turn has {} tokens in and {} out.",
            sessions.name,
            whole(sessions.mean_input),
            whole(sessions.mean_output)
        ),
    });
    let golden = profile
        .draft
        .as_ref()
        .and_then(|draft| draft.golden.as_ref())
        .filter(|_| !profile.golden_curve().is_empty());
    let golden = golden.map(|curve| format!("The drafting figures take acceptance from the golden curve `{}`; real traffic can fall well below it.", curve.name));
    let drafts = deployments().flat_map(|it| &it.workers).any(|worker| worker.draft.is_some());
    let usual = profile.draft.as_ref().filter(|_| !drafts).map(|draft| {
        format!(
            "Where no point drafts, the drafting figures show what the model's {} draft would give.",
            draft.identity.method.name()
        )
    });
    deployments()
        .flat_map(|it| &it.assumptions)
        .map(assumed)
        .chain(workload)
        .chain(golden)
        .chain(usual)
        .collect()
}

fn assumed(guess: &String) -> String {
    format!("Assumed: {guess}.")
}

/// Rounded, with thousands set apart.
fn whole(number: f64) -> String {
    let mut digits = format!("{number:.0}");
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}
