//! What a new scoring changed: the rates and graded scores before and after, and the trials that flipped.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;
use repeval_storage::{Outcome, Position, RunFile, Scoring};

use crate::figures::{FindingKind, Metric, Row};
use crate::wording::numbers::metric_cell;
use crate::wording::{caveats, drafts, short_trial_id, standing};
use crate::{Document, Error, Report, Table, sections};

/// So many trials are named for each kind of flip.
const EXAMPLES: usize = 3;

/// One run under two scorings.
struct Change {
    before: Report,
    after: Report,
    /// The trials that are a success under only one of them.
    flipped: Vec<Position>,
}

/// Which way a trial flipped, and the cause that came or went.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FlipKind {
    direction: Direction,
    cause: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    ToFail,
    ToPass,
}

#[derive(Default)]
struct Flips {
    trials: u64,
    examples: Vec<String>,
}

pub fn changes(run: &RunFile, before: &Scoring, after: &Scoring) -> Result<Document, Error> {
    let change = Change::read(run, before, after)?;
    let mut document = Document::default();
    document.paragraph(format!(
        "Added the post hoc scoring `{}`, made from `{}`. \
         No scoring was changed, and the frozen one stays the default.",
        after.name, before.name
    ));
    write_caveats(run, &change.after, &mut document)?;
    document.section("Success, and the layers that moved", change.rates_table());
    document.section("The graded scores that moved", change.grades_table());
    sections::judge::write(&change.after, &mut document);

    if change.flipped.is_empty() {
        document.paragraph("No trial flipped between success and failure.");
    } else {
        let heading = format!("{} flipped", count(change.flipped.len(), "trial"));
        document.section(heading, flips_table(change.count_flips(run)?));
    }
    Ok(document)
}

fn write_caveats(run: &RunFile, report: &Report, document: &mut Document) -> Result<(), Error> {
    let scoring = &report.scoring;
    if let Some(unfinished) = caveats::unfinished(report) {
        document.warning(unfinished);
    }
    if run.has_verifier_errors(scoring.id)? {
        document.warning(
            "The verifier failed on some checks (verifier_error), which is not the model's fault. \
             The report names them.",
        );
    }
    for sentence in drafts::describe(&report.drafted_labels) {
        document.paragraph(sentence);
    }
    if let Some(judge) = standing::of_judge(scoring) {
        document.paragraph(judge);
    }
    if scoring.basis.review.is_some() {
        document.paragraph(standing::of_labels(scoring, report.counts.total()));
    }
    Ok(())
}

impl Change {
    /// A snapshot taken now has both scorings, and reads a large run on several threads.
    fn read(run: &RunFile, before: &Scoring, after: &Scoring) -> Result<Self, Error> {
        let run = run.reopen()?.snapshot()?;
        Ok(Self {
            before: Report::compute_only_rates(&run, before)?,
            after: Report::compute_only_rates(&run, after)?,
            flipped: run.flipped(before.id, after.id)?,
        })
    }

    fn rates_table(&self) -> Table {
        let mut table = self.empty_table();
        for (old_row, new_row) in self.rows() {
            for metric in Metric::results() {
                let before = metric_cell(old_row, metric);
                let after = metric_cell(new_row, metric);
                if metric == Metric::Success || before != after {
                    table.row(new_row.labels(), [metric.into(), before, after]);
                }
            }
        }
        table
    }

    fn grades_table(&self) -> Table {
        let mut table = self.empty_table();
        for (old_row, new_row) in self.rows() {
            let of_either = old_row.metrics.keys().chain(new_row.metrics.keys());
            for metric in of_either.collect::<BTreeSet<_>>() {
                let before = sections::graded::cell(old_row, metric);
                let after = sections::graded::cell(new_row, metric);
                if before != after {
                    table.row(new_row.labels(), [metric.to_string().into(), before, after]);
                }
            }
        }
        table
    }

    fn empty_table(&self) -> Table {
        let table = self.after.table();
        table.texts(["metric"]).figures(["before", "after"])
    }

    /// Each row before, with the same row after.
    fn rows(&self) -> impl Iterator<Item = (&Row, &Row)> {
        self.before.measured_rows().zip(self.after.measured_rows())
    }

    fn count_flips(&self, run: &RunFile) -> Result<BTreeMap<FlipKind, Flips>, Error> {
        let mut flips = BTreeMap::<FlipKind, Flips>::new();
        for position in &self.flipped {
            let outcome = run.outcome(self.after.scoring.id, *position)?;
            let direction = if outcome.verdicts.success() {
                Direction::ToPass
            } else {
                Direction::ToFail
            };
            let causes = match direction {
                Direction::ToFail => failing_causes(&outcome),
                Direction::ToPass => {
                    failing_causes(&run.outcome(self.before.scoring.id, *position)?)
                }
            };
            for cause in causes {
                let kind = FlipKind { direction, cause };
                flips.entry(kind).or_default().add(&outcome.id);
            }
        }
        Ok(flips)
    }
}

impl Flips {
    fn add(&mut self, trial: &str) {
        self.trials += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(short_trial_id(trial));
        }
    }
}

fn failing_causes(outcome: &Outcome) -> BTreeSet<String> {
    let mut causes: BTreeSet<String> = outcome
        .findings
        .iter()
        .filter(|finding| !finding.tolerated)
        .map(|finding| FindingKind::of(finding).name())
        .collect();
    if causes.is_empty() {
        causes.insert("(unscored)".to_owned());
    }
    causes
}

fn flips_table(flips: BTreeMap<FlipKind, Flips>) -> Table {
    let mut table = Table::new(["change"])
        .texts(["cause"])
        .figures(["trials"])
        .texts(["examples"]);
    for (kind, flips) in flips.into_iter().rev() {
        let change = match kind.direction {
            Direction::ToPass => "fail → pass",
            Direction::ToFail => "pass → fail",
        };
        let cells = [
            kind.cause.into(),
            flips.trials.into(),
            flips.examples.join(" ").into(),
        ];
        table.row([change], cells);
    }
    table
}
