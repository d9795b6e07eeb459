//! What was measured of a sweep's stack, and the results and the merged sweep that it is shown beside.

use super::{Charted, Merged, sweep, whole};
use crate::plan::measured::{Measured, median_miss};
use crate::plan::profile::{Profile, Stack};
use crate::report::figures::tips::arm_of_row;
use crate::report::{Table, counted};

const MOST_ROWS: usize = 200;

#[derive(Default)]
pub struct Evidence {
    pub sentences: Vec<String>,
    /// Each under its name.
    pub tables: Vec<(String, Table)>,
}

impl Evidence {
    /// `on` starts the sentences about one of several sweeps.
    pub fn add(&mut self, on: &str, Charted { profile, measured, merged, .. }: &Charted) {
        for stack in &profile.stacks {
            let sentence = backing(stack);
            if !self.sentences.contains(&sentence) {
                self.sentences.push(sentence);
            }
        }
        if let Some(measured) = measured {
            self.sentences.push(format!("{on}{}", given(profile, measured)));
            if !measured.is_empty() {
                self.tables.push((format!("{on}The results that were given"), results(measured)));
            }
        }
        match merged {
            Some(Some(merged)) => {
                self.sentences.push(format!("{on}{}", compared(profile, merged)));
                let table = sweep::table(&merged.profile, None);
                self.tables.push((format!("{on}The points of {}", merged.key), table));
            }
            Some(None) => self.sentences.push(format!(
                "{on}The checkout has no entry with this model, GPU, engine and workload; `--like KEY` names \
                 another to compare with."
            )),
            None => {}
        }
    }
}

fn backing(Stack { name, sessions, backing }: &Stack) -> String {
    if let Some(caveat) = backing.novelty.caveat() {
        return format!(
            "The calibration has no measurement of {name}: {caveat}. Its forecast is borrowed from other stacks."
        );
    }
    let kind = if *sessions { "of agent sessions" } else { "of fixed lengths" };
    let count = match (backing.rows, backing.alike) {
        (None, _) => format!("The calibration has measurements of {name}, but their count is not recorded."),
        (Some(rows), alike) => {
            let share = match alike {
                0 => "none".into(),
                _ if alike == rows => "all".into(),
                _ => whole(alike.into()),
            };
            format!(
                "The calibration has {} of {name}, {share} {kind}.",
                counted(rows as usize, "measurement")
            )
        }
    };
    let Some((first, last)) = backing.builds else { return format!("{count} Their dates are not recorded.") };
    let months = if first.month() == last.month() {
        last.month()
    } else {
        format!("{} to {}", first.month(), last.month())
    };
    let newer = backing.newest.map(|day| day.month()).filter(|month| *month != last.month());
    let newer =
        newer.map(|month| format!("; the newest result of any stack is from {month}")).unwrap_or_default();
    format!("{count} They ran on engines built in {months}{newer}.")
}

fn given(profile: &Profile, measured: &[Measured]) -> String {
    if measured.is_empty() {
        return "No result that was given has this model, precision, GPU, engine and workload.".into();
    }
    let own = measured.iter().filter(|row| row.of.is_some()).count();
    let miss = median_miss(profile, measured).map(|miss| {
        format!(
            " Before it saw them, the forecast missed their throughput by {:.0}% at the median.",
            100.0 * miss
        )
    });
    format!(
        "Given: {} of this stack and workload, {} with the layout, drafting and load of a point here.{}",
        counted(measured.len(), "result"),
        if own == 0 { "none".into() } else { own.to_string() },
        miss.unwrap_or_default()
    )
}

fn results(measured: &[Measured]) -> Table {
    let mut table =
        Table::new(["conc", "layout", "tok/s/GPU", "tok/s/user", "p90 interactivity", "date", "like point"]);
    for Measured { point, figures, of, of_merged } in measured.iter().take(MOST_ROWS) {
        let cells = [
            Some(point.conc.to_string()),
            Some(arm_of_row(point)),
            figures.tput_per_gpu.map(|tput| format!("{tput:.0}")),
            figures.tpot.map(|tpot| format!("{:.0}", 1.0 / tpot.0)),
            figures.tpot_p90.map(|tpot| format!("{:.0}", 1.0 / tpot.0)),
            point.date.map(|day| day.to_string()),
            of.clone().or(of_merged.as_ref().map(|label| format!("merged {label}"))),
        ];
        table.row(cells.map(|cell| cell.unwrap_or("-".into())));
    }
    if measured.len() > MOST_ROWS {
        table.row(["-".into(), format!("and {} more", measured.len() - MOST_ROWS)]);
    }
    table
}

fn compared(plan: &Profile, Merged { key, profile }: &Merged) -> String {
    let ends = |sweep: &Profile| {
        let frontier = sweep.frontier();
        Some((whole(frontier.first()?.throughput), whole(frontier.last()?.speed)))
    };
    let (Some((old_most, old_fastest)), Some((most, fastest))) = (ends(profile), ends(plan)) else {
        return format!(
            "The merged `{key}` and the plan cannot be compared, as one of them has no forecast."
        );
    };
    let ran = profile.points.iter().filter(|point| point.assessment.is_measured()).count();
    let source = if ran == 0 { "all forecast".into() } else { format!("{ran} measured") };
    let mut text = format!(
        "The merged `{key}` ({}, {source}) reaches {old_most} tokens/s per GPU and {old_fastest} tokens/s per \
         user. The plan is forecast to reach {most} and {fastest}.",
        counted(profile.points.len(), "point")
    );
    if let Some((old, new)) = profile.stacks.first().zip(plan.stacks.first())
        && old.name != new.name
    {
        text += &format!(" The merged sweep is of another stack: {}.", old.name);
    } else if profile.engine != plan.engine {
        text += &format!(
            " The plan is for {} and the merged sweep for {}, so the gap is not all due to the settings; \
             give `--engine-version` to plan for the same one.",
            plan.engine, profile.engine
        );
    }
    text
}
