//! The figures of one run under one scoring, from one pass over its trials and one over its calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use repeval_core::{Cause, Experiment, Shard, Spending, Verdict};
use repeval_storage::{CallSummary, Counts, Detail, DraftedLabel, Reuse, RunFile, Scoring};
use serde_json::{Map, Value, json};

use super::breakdown::{Breakdown, Key, RowId};
use super::calls::RunCalls;
use super::cut_prompts::{CutPrompts, PromptsTally};
use super::leaderboard::LeaderboardTally;
use super::retried::RetriedSuccess;
use super::tally::Tally;
use super::unit::name_units;
use super::{Dimension, Entry, Leaderboard, Metric, Row, View};
use crate::measure::Meter;
use crate::{Document, Error, GateResult};

/// Beyond so many rows, text for a terminal says less of each.
const FEW_ROWS: usize = 6;

pub struct Report {
    pub(crate) run: String,
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) suite_hash: String,
    pub(crate) tool_version: String,
    pub(crate) shard: Option<Shard>,
    pub(crate) scoring: Scoring,
    pub(crate) breakdown: Breakdown,
    /// Of the graded metrics and the own scores.
    pub(super) meters: Vec<Meter>,
    pub(crate) counts: Counts,
    /// The trials whose success rests on a verdict that they were imported with.
    pub(crate) recorded_verdicts: u64,
    pub(crate) calls: RunCalls,
    pub(crate) cut_prompts: Vec<CutPrompts>,
    pub(crate) judge_spending: Spending,
    pub(crate) reused_judge_spending: Spending,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) unanswered_repairs: u64,
    pub(crate) reuses: Vec<Reuse>,
    pub(crate) has_labels: bool,
    pub(crate) drafted_labels: Vec<DraftedLabel>,
    /// Where each model was last called, by its name.
    pub(crate) base_urls: BTreeMap<String, String>,
    pub(crate) rows: Vec<Row>,
    /// The id of each of `rows`, sorted.
    row_ids: Vec<RowId>,
    /// `None` for one cell, unless the view asks for it.
    pub(crate) leaderboard: Option<Leaderboard>,
    pub(crate) pivot: Option<Dimension>,
    pub(crate) gates: Vec<GateResult>,
}

/// A cell whose preflight brought no usable reply.
pub(crate) struct LeftOut {
    pub(crate) cell: usize,
    pub(crate) evidence: String,
}

type Tallies = BTreeMap<RowId, Tally>;

impl Report {
    pub fn compute(run: &RunFile, scoring: &Scoring, by: &[Dimension]) -> Result<Self, Error> {
        Self::of_view(run, scoring, &View::by(by))
    }

    pub fn of_view(run: &RunFile, scoring: &Scoring, view: &View) -> Result<Self, Error> {
        view.check()?;
        let mut report = Self::without_counts(run, scoring, view)?;
        report.meters = Meter::all_graded(run, scoring)?;
        let mut ranking = None;
        if let Some(metric) = view.ranked_by(&run.experiment) {
            let meter = Meter::new(&metric, run, scoring)?;
            ranking = Some(LeaderboardTally::new(meter, &run.experiment));
        }
        let mut tallies = report.count_trials(run, Detail::Findings, &mut ranking)?;
        report.count_calls(run, &mut tallies)?;
        report.sum_up(tallies);
        report.correct_by_reviews(run)?;
        if let Some(ranking) = ranking {
            report.leaderboard = Some(report.rank(ranking, run)?);
        }
        report.reuses = run.reuses()?;
        report.unanswered_repairs = run.unanswered_repairs()?;
        Ok(report)
    }

    /// Every format then opens with their verdicts.
    pub fn with_gates(self, gates: Vec<GateResult>) -> Self {
        Self { gates, ..self }
    }

    /// What a summary opens with, at a fraction of its time and memory.
    pub fn heading(run: &RunFile, scoring: &Scoring) -> Result<Document, Error> {
        let mut report = Self::without_counts(run, scoring, &View::default())?;
        report.counts = run.counts()?;
        let mut document = Document::default();
        crate::sections::head::write(&report, &mut document);
        Ok(document)
    }

    /// Quicker than [`Self::compute`], since it has nothing of causes, fields or calls.
    pub(crate) fn compute_only_rates(run: &RunFile, scoring: &Scoring) -> Result<Self, Error> {
        let mut report = Self::without_counts(run, scoring, &View::default())?;
        report.meters = Meter::all_graded(run, scoring)?;
        let tallies = report.count_trials(run, Detail::Verdicts, &mut None)?;
        report.sum_up(tallies);
        Ok(report)
    }

    fn without_counts(run: &RunFile, scoring: &Scoring, view: &View) -> Result<Self, Error> {
        let breakdown = Breakdown::new(run, scoring.id, view)?;
        let left_out = run
            .left_out()?
            .into_iter()
            .map(|left| LeftOut {
                cell: left.cell,
                evidence: left.evidence,
            })
            .collect();
        Ok(Self {
            run: run.name(),
            experiment: Arc::clone(&run.experiment),
            suite_hash: run.suite_hash.clone(),
            tool_version: run.tool_version.clone(),
            shard: run.shard,
            scoring: scoring.clone(),
            breakdown,
            meters: Vec::new(),
            counts: Counts::default(),
            recorded_verdicts: 0,
            calls: RunCalls::new(&run.experiment),
            cut_prompts: Vec::new(),
            judge_spending: run.judge_spending()?,
            reused_judge_spending: run.reused_judge_spending()?,
            left_out,
            unanswered_repairs: 0,
            reuses: Vec::new(),
            has_labels: run.has_labels(scoring.id)?,
            drafted_labels: run.drafted_labels(scoring.id)?,
            base_urls: run
                .last_launch()?
                .map(|launch| launch.base_urls)
                .unwrap_or_default(),
            rows: Vec::new(),
            row_ids: Vec::new(),
            leaderboard: None,
            pivot: view.pivot.clone(),
            gates: Vec::new(),
        })
    }

    fn count_trials(
        &mut self,
        run: &RunFile,
        detail: Detail,
        ranking: &mut Option<LeaderboardTally>,
    ) -> Result<Tallies, Error> {
        let mut tallies = Tallies::new();
        run.each_outcome_in(detail, self.scoring.id, |outcome| {
            self.counts.add(outcome.status);
            let is_recorded = matches!(outcome.verdicts.recorded, Verdict::Pass | Verdict::Fail);
            self.recorded_verdicts += u64::from(is_recorded);
            let row = self.breakdown.row(outcome.cell, outcome.task);
            let tally = tallies.entry(row).or_default();
            tally.add_trial(&outcome, self);
            if let Some(ranking) = ranking {
                ranking.add(&outcome, &self.breakdown);
            }
            Ok::<_, Error>(())
        })?;
        Ok(tallies)
    }

    fn count_calls(&mut self, run: &RunFile, tallies: &mut Tallies) -> Result<(), Error> {
        let mut prompts = PromptsTally::new(run);
        run.each_call_summary(|call| {
            let row = self.breakdown.row(call.cell, call.task);
            let tally = tallies.entry(row).or_default();
            tally.add_call(&call);
            if let Some(success) = self.retried_success(run, &call)? {
                tally.add_retried(success);
            }
            prompts.add(&call)?;
            self.calls.add(call, &self.experiment);
            Ok::<_, Error>(())
        })?;
        self.cut_prompts = prompts.sum_up()?;
        Ok(())
    }

    /// A trial is looked at once, at the first of its calls that failed.
    fn retried_success(
        &self,
        run: &RunFile,
        call: &CallSummary,
    ) -> Result<Option<RetriedSuccess>, Error> {
        let Some(trial) = call.first_failure_of else {
            return Ok(None);
        };
        if self.left_out.iter().any(|left| left.cell == call.cell) {
            return Ok(None);
        }
        RetriedSuccess::read(run, self.scoring.id, trial, call.task)
    }

    fn sum_up(&mut self, tallies: Tallies) {
        self.rows.reserve_exact(tallies.len());
        for (id, tally) in tallies {
            let key = self.breakdown.key(id);
            let row = tally.into_row(key, self);
            self.rows.push(row);
            self.row_ids.push(id);
        }
    }

    /// Checks that a fault of the verifier left unmade.
    pub(crate) fn verifier_errors(&self) -> u64 {
        self.trials_with(Cause::VerifierError)
    }

    pub(crate) fn trials_with(&self, cause: Cause) -> u64 {
        self.rows
            .iter()
            .flat_map(|row| &row.causes)
            .filter(|count| count.kind.cause == cause)
            .map(|count| count.trials)
            .sum()
    }

    /// The results that some row has a rate for.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        Metric::results()
            .filter(|metric| self.rows.iter().any(|row| row.rates.contains_key(metric)))
            .collect()
    }

    /// Without those that have only preflight calls.
    pub(crate) fn measured_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.counts.total() > 0)
    }

    /// As programs get a row: its value for each dimension, and then its `figures`.
    pub(crate) fn keyed(&self, by: &[Dimension], key: &Key, mut figures: Value) -> Value {
        name_units(&mut figures, &self.experiment.cluster);
        let mut fields = Map::new();
        for (dimension, value) in by.iter().zip(key) {
            fields.insert(dimension.to_string(), json!(value));
        }
        if let Value::Object(figures) = figures {
            fields.extend(figures);
        }
        Value::Object(fields)
    }

    pub(crate) fn has_many_rows(&self) -> bool {
        self.measured_rows().nth(FEW_ROWS).is_some()
    }

    /// Only for a leaderboard that has the rows' own columns.
    pub(crate) fn index_of_entry(&self, entry: &Entry) -> Option<usize> {
        self.row_ids.binary_search(&entry.id).ok()
    }

    pub(crate) fn row_of_entry(&self, entry: &Entry) -> Option<&Row> {
        Some(&self.rows[self.index_of_entry(entry)?])
    }

    /// The index in `rows` of the row that a trial counts in.
    pub(crate) fn row_of(&self, cell: usize, task: usize) -> usize {
        let id = self.breakdown.row(cell, task);
        self.row_ids.binary_search(&id).unwrap_or_default()
    }
}
