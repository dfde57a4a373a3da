//! The gates that count trials: on a metric, and on errors.

use std::collections::BTreeMap;

use repeval_core::Status;
use repeval_storage::Outcome;

use super::Scope;
use crate::gate::{Figure, GateRow, GateVerdict};
use crate::measure::{Amount, Meter, Tallied};
use crate::statistics::{self, Counted};
use crate::{Error, Measure, Metric};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TaskInCell {
    task: usize,
    cell: usize,
}

type RowTally<T> = BTreeMap<TaskInCell, T>;

impl Scope<'_> {
    pub(super) fn check_measure(&self, measure: &Measure) -> Result<Vec<GateRow>, Error> {
        let meter = Meter::new(measure, self.run, &self.report.scoring)?;
        let mut rows = Vec::new();
        for (row, tally) in self.tally(|outcome, tallied| meter.add(outcome, tallied))? {
            match self.check_reviewed(row, measure) {
                Some(reviewed) => rows.push(reviewed),
                None => rows.extend(self.check_row(&self.title(row), &tally, &meter)?),
            }
        }
        Ok(rows)
    }

    pub(super) fn check_errors(&self) -> Result<Vec<GateRow>, Error> {
        let add = |outcome: &Outcome, errors: &mut Amount| {
            *errors += Amount::of_one(outcome.status == Status::Error);
        };
        let mut rows = Vec::new();
        for (row, tally) in self.tally(add)? {
            if let Some(found) = statistics::estimate(&self.by_task(&tally, |errors| *errors)) {
                rows.push(self.gate.check_interval(&self.title(row), found.interval));
            }
        }
        Ok(rows)
    }

    /// Where a random sample of reviews has corrected a row's success, the counted rate is known to
    /// be off. `None` where the counted figure stands.
    fn check_reviewed(&self, row: usize, measure: &Measure) -> Option<GateRow> {
        let corrected = self.report.rows[row].corrected?;
        let is_reviewed = [Metric::Success, Metric::Semantics]
            .map(Measure::Rate)
            .contains(measure);
        if !is_reviewed || corrected.is_census() {
            return None;
        }
        let title = self.title(row);
        let is_whole_row = self.further_filter().is_empty() && self.gate.figure != Figure::EachTask;
        if *measure != Measure::SUCCESS || !is_whole_row {
            let reason = "only a sample of reviews, which corrects the success of whole rows alone; \
                          gate on that, or on an earlier scoring";
            return Some(GateRow::unknown(&title, reason));
        }
        let Some(interval) = corrected.interval else {
            return Some(GateRow::unknown(
                &title,
                "too few reviews to correct its success",
            ));
        };
        let mut checked = self.gate.check_interval(&title, interval);
        checked.reading += ", as corrected by its random sample of reviews";
        Some(checked)
    }

    /// The finished trials, by the index of their row.
    fn tally<T: Default>(
        &self,
        add: impl Fn(&Outcome, &mut T),
    ) -> Result<BTreeMap<usize, RowTally<T>>, Error> {
        let mut rows = BTreeMap::<usize, RowTally<T>>::new();
        self.run.each_outcome(self.report.scoring.id, |outcome| {
            let Outcome { task, cell, .. } = outcome;
            if outcome.status != Status::Pending
                && let Some(row) = self.row_of(cell, task)
            {
                let tally = rows.entry(row).or_default();
                add(
                    &outcome,
                    tally.entry(TaskInCell { task, cell }).or_default(),
                );
            }
            Ok::<_, Error>(())
        })?;
        Ok(rows)
    }

    /// `None` where the metric applies to no trial of the row.
    fn check_row(
        &self,
        title: &str,
        tally: &RowTally<Tallied>,
        meter: &Meter,
    ) -> Result<Option<GateRow>, Error> {
        let at_worst = |tallied: &Tallied| tallied.with_unjudged_at(meter.scale.least);
        let Some(worst_case) = self.read(title, tally, meter, &at_worst)? else {
            return Ok(None);
        };
        let amount = if self.allow_errors {
            Tallied::among_replies
        } else {
            Tallied::all
        };
        let Some(mut row) = self.read(title, tally, meter, &amount)? else {
            let reason = format!("no reply that could be judged for {}", meter.measure);
            return Ok(Some(GateRow::unknown(title, &reason)));
        };
        if row.holds() && !worst_case.holds() && self.gate.is_lower_limit() && !self.allow_errors {
            row.verdict = GateVerdict::Fails;
            row.reading += ", but its trials without a reply or without JSON could hide a loss; \
                            --allow-errors leaves them out";
        }
        Ok(Some(row))
    }

    /// `None` where `amount` gives nothing to count.
    fn read(
        &self,
        title: &str,
        tally: &RowTally<Tallied>,
        meter: &Meter,
        amount: &dyn Fn(&Tallied) -> Amount,
    ) -> Result<Option<GateRow>, Error> {
        if self.gate.figure != Figure::EachTask {
            let found = meter.estimate(&self.by_task(tally, amount));
            return Ok(found.map(|found| self.gate.check_interval(title, found.interval)));
        }

        let values = tally
            .iter()
            .filter_map(|(place, tallied)| Some((place, amount(tallied).value()?)));
        let Some((place, value)) = values.min_by(|(_, a), (_, b)| a.total_cmp(b)) else {
            return Ok(None);
        };
        let Amount { passed, n } = amount(&tally[place]);
        let figure = if meter.measure.is_count() {
            format!("{passed}/{n}")
        } else {
            format!("{value:.4}")
        };
        let task = self.run.task_name(place.task)?;
        let words = format!("{figure} on its worst task, {task}");
        Ok(Some(self.gate.check_value(title, value, &words)))
    }

    /// A task that a row has in several cells is still one cluster.
    fn by_task<T>(&self, tally: &RowTally<T>, amount: impl Fn(&T) -> Amount) -> Vec<Counted> {
        let mut tasks = BTreeMap::<usize, Amount>::new();
        for (place, tallied) in tally {
            *tasks.entry(place.task).or_default() += amount(tallied);
        }
        tasks
            .into_iter()
            .map(|(task, amount)| amount.in_cluster(self.tasks[&task].cluster))
            .collect()
    }
}
