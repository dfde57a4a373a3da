//! Holds a comparison against `--no-worse`, and against gates on a difference.

mod no_worse;

use repeval_core::text::count;

use super::paired::{Counting, Paired, Part};
use super::usage::SideUsage;
use super::{Matching, Usage, replies};
use crate::gate::{Gate, GateRow, GateVerdict, Subject};
use crate::latency::Latencies;
use crate::statistics::Difference;
use crate::{Error, GateResult, Gates, Measure};

#[derive(Default)]
pub struct CompareGates {
    pub gates: Gates,
    /// The loss that can be accepted.
    pub no_worse: Option<f64>,
    /// Judge the shared tasks, though some of the base's tasks or cells are missing.
    pub allow_missing: bool,
    /// Let replies that were taken over from an earlier run rule out a loss.
    pub allow_reused: bool,
}

/// One row under a gate.
struct Gated<'a> {
    title: String,
    paired: &'a Paired<'a>,
    part: Part<'a>,
}

const SAME_LABELS: &str = "give the base the new ones with `repeval rescore BASE --labels FILE`, \
    and compare BASE:scoring=latest";
const ERRORS_COULD_HIDE: &str =
    ", but trials without a reply could hide a loss; --allow-errors leaves them out";

impl CompareGates {
    pub(super) fn measures(&self) -> Vec<Measure> {
        let measure_of = |gate: &Gate| match &gate.subject {
            Subject::Measure(measure) => Some(measure.clone()),
            _ => None,
        };
        self.gates.all.iter().filter_map(measure_of).collect()
    }

    pub(super) fn check(
        &self,
        matching: &Matching<'_>,
        metric: &Measure,
        relabelling: Option<String>,
    ) -> Result<Vec<GateResult>, Error> {
        let relabelling = relabelling.map(|words| format!("{words}; {SAME_LABELS}"));
        let mut results = Vec::new();
        if let Some(margin) = self.no_worse {
            metric.check_margin(margin, "--no-worse")?;
            let mut result = self.check_no_worse(matching, metric, margin);
            if let Some(obstacle) = &relabelling {
                result.verdict = result.verdict.max(GateVerdict::Undecided);
                result.failures.push(obstacle.clone());
            }
            results.push(result);
        }
        for gate in &self.gates.all {
            let rows = rows_under(gate, matching)?;
            let rows = rows.iter().filter_map(|row| self.check_row(gate, row));
            let mut result = gate.conclude(self.obstacles(matching), rows.collect());
            result.notes.extend(relabelling.clone());
            results.push(result);
        }
        for result in &mut results {
            result.notes.extend(self.notes(matching));
        }
        Ok(results)
    }

    fn counting(&self) -> Counting {
        if self.gates.allow_errors {
            Counting::Replies
        } else {
            Counting::AllTrials
        }
    }

    /// Why the figures can pass no gate, whatever they are.
    fn obstacles(&self, matching: &Matching<'_>) -> Vec<String> {
        let mut obstacles = matching.warnings();
        if !self.allow_missing {
            let with_remedy = |gap| format!("{gap}; --allow-missing judges the rest");
            obstacles.extend(gaps(matching).into_iter().map(with_remedy));
        }
        obstacles
    }

    fn notes(&self, matching: &Matching<'_>) -> Vec<String> {
        let mut notes = matching.subset_notes();
        if self.allow_missing {
            notes.extend(gaps(matching));
        }
        let mut reused = 0;
        for paired in &matching.pairs {
            let tasks = paired.tasks.iter();
            reused += tasks.map(|task| replies::reused(paired, task)).sum::<u64>();
        }
        if reused > 0 {
            let replies = count(reused, "reply");
            notes.push(format!(
                "reused from an earlier run, and no new evidence: {replies}"
            ));
        }
        notes.extend(self.errors_note(matching));
        notes
    }

    fn errors_note(&self, matching: &Matching<'_>) -> Option<String> {
        let mut of_base = 0.0;
        let mut of_new = 0.0;
        for paired in &matching.pairs {
            let errors = paired.whole().errors();
            of_base += errors.base.iter().map(|task| task.passed).sum::<f64>();
            of_new += errors.new.iter().map(|task| task.passed).sum::<f64>();
        }
        let treatment = match self.counting() {
            Counting::Replies => "left out",
            Counting::AllTrials | Counting::WorstCase => "counted as not passed",
        };
        (of_base + of_new > 0.0).then(|| {
            format!(
                "{of_base} of the base's trials and {of_new} of the new side's got no reply, and \
                 are {treatment}"
            )
        })
    }

    /// `None` where the gate's subject does not apply to the row.
    fn check_row(&self, gate: &Gate, row: &Gated<'_>) -> Option<GateRow> {
        match &gate.subject {
            Subject::Measure(measure) => self.check_measure(gate, row, measure),
            Subject::Errors => {
                let difference = row.part.errors().difference()?;
                Some(gate.check_interval(&row.title, difference.interval))
            }
            Subject::Latency(percent) => Some(check_latency(gate, row, *percent)),
            Subject::Cost => Some(check_cost(gate, row)),
        }
    }

    fn check_measure(&self, gate: &Gate, row: &Gated<'_>, measure: &Measure) -> Option<GateRow> {
        let at_worst = row.difference(measure, Counting::WorstCase)?;
        let Some(found) = row.difference(measure, self.counting()) else {
            return Some(GateRow::unknown(&row.title, "no task judged on both sides"));
        };
        let mut checked = gate.check_interval(&row.title, found.interval);
        let is_hidden = !gate.check_interval(&row.title, at_worst.interval).holds();
        if checked.holds() && is_hidden && gate.is_lower_limit() && !self.gates.allow_errors {
            checked.verdict = GateVerdict::Fails;
            checked.reading += ERRORS_COULD_HIDE;
        }
        Some(checked)
    }
}

impl Gated<'_> {
    fn difference(&self, measure: &Measure, counting: Counting) -> Option<Difference> {
        self.paired
            .counts(&self.part, measure, counting)?
            .difference()
    }
}

fn rows_of<'a>(paired: &'a Paired<'a>) -> Vec<Gated<'a>> {
    let gated = |part: Part<'a>| {
        let mut title = part.title(&paired.new.title());
        if !part.key.is_empty() {
            title.push(',');
        }
        Gated {
            title,
            paired,
            part,
        }
    };
    paired.parts().into_iter().map(gated).collect()
}

/// A gate's filter picks cells of the new side, and tasks as the base has them.
fn rows_under<'a>(gate: &Gate, matching: &'a Matching<'a>) -> Result<Vec<Gated<'a>>, Error> {
    let experiment = matching.new.experiment();
    let cells = gate.filter.cells(experiment);
    let cells = cells.map_err(|reason| gate.picks_nothing(reason))?;
    let of_tasks = gate.filter.of_tasks(experiment);
    let found = of_tasks.check_tasks(matching.base.tasks.values());
    found.map_err(|reason| gate.picks_nothing(reason))?;

    let mut rows = Vec::new();
    for paired in &matching.pairs {
        if !paired.new.cells.iter().all(|cell| cells.contains(cell)) {
            continue;
        }
        let further = of_tasks.only(|dimension| !paired.by.contains(dimension));
        for mut row in rows_of(paired) {
            row.part = row.part.only(|task| of_tasks.admits(task.facets));
            if !further.is_empty() {
                row.title += &format!(" with {further}");
            }
            if !row.part.tasks.is_empty() {
                rows.push(row);
            }
        }
    }
    Ok(rows)
}

/// What the base has and the new side lacks.
fn gaps(matching: &Matching<'_>) -> Vec<String> {
    let mut gaps = Vec::new();
    for cell in matching.missing_cells() {
        gaps.push(format!("{cell} has no partner on the new side"));
    }
    for paired in matching.pairs.iter().filter(|one| one.only_in_base > 0) {
        let all = count(paired.only_in_base + paired.tasks.len(), "task");
        gaps.push(format!(
            "missing from {}: {} of the base's {all}",
            paired.new.title(),
            paired.only_in_base
        ));
    }
    gaps
}

fn check_latency(gate: &Gate, row: &Gated<'_>, percent: u64) -> GateRow {
    let usage = Usage::of(&row.part);
    let latency = |side: &SideUsage| side.latencies.percentile(percent);
    let Some((base, new)) = latency(&usage.base).zip(latency(&usage.new)) else {
        let least = Latencies::least_replies(percent);
        let reason = format!("too few replies: p{percent} needs {least} on each side");
        return GateRow::unknown(&row.title, &reason);
    };
    let change = new as f64 - base as f64;
    let words = format!("{change:+} ms, from {base} to {new}");
    gate.check_value(&row.title, change, &words)
}

/// The base's cost is taken for as many trials as the new side has, in case the repeats differ.
fn check_cost(gate: &Gate, row: &Gated<'_>) -> GateRow {
    let usage = Usage::of(&row.part);
    let base = usage.base.cost_of_a_trial();
    let base = base.map(|cost| cost.times(usage.new.trials));
    let Some((base, new)) = base.zip(usage.new.cost_usd) else {
        return GateRow::unknown(
            &row.title,
            "calls of unknown cost; give the model a `price`",
        );
    };
    let words = format!("a cost of {}, against {}", new.rounded(), base.rounded());
    gate.check_value(&row.title, new.to_f64() - base.to_f64(), &words)
}
