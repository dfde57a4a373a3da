//! Tables for other programs, streamed row by row.
//!
//! `figures` makes each row as a JSON object, and `columns` says which of its keys a table has and
//! in what order. `trials` may have millions of rows, and reads each cell directly. `sink` writes
//! the rows in the chosen format.

mod cell;
mod columns;
mod figures;
pub(crate) mod flat;
mod parquet;
mod sink;
pub(crate) mod spreadsheet;
mod trials;

use std::io::Write;

use repeval_core::word;
use repeval_provider::returned_reasoning;
use repeval_storage::{RunFile, Scoring};
use serde_json::{Value, json};

use self::columns::Column;
use self::sink::Sink;
use crate::figures::{Contest, Leaderboard, ViewError};
use crate::wording::standing;
use crate::{Dimension, Error, Measure, Report, View};

word! {
    pub enum ExportTable { Rates, Causes, Fields, Cost, Trials, Calls, Metrics, Repeats, Ranks, Confusion, Classes }
}

word! {
    pub enum ExportFormat { Csv, Jsonl, Parquet }
}

impl ExportTable {
    pub fn takes_by(self) -> bool {
        !matches!(self, Self::Trials | Self::Calls)
    }
}

pub fn export(
    run: &RunFile,
    scoring: &Scoring,
    table: ExportTable,
    view: &View,
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<(), Error> {
    // This comes before the header is written, so that a mistake in `view` leaves no output.
    let report = report_for(table, run, scoring, view)?;
    let mut columns = Vec::new();
    if let Some(report) = &report {
        let by = ranks_of(report, table).map_or(&report.breakdown.by, |board| &board.by);
        columns.extend(by.iter().map(Column::of_text));
    }
    columns.extend(table.columns());

    let sink = Sink::new(format, columns, output)?;
    let mut writer = RowWriter { sink, scoring };
    if let Some(report) = report {
        writer.write_figures(&report, table)?;
    } else if table == ExportTable::Calls {
        run.each_call(|call| writer.write(with_reasoning(json!(call), call.response)))?;
    } else {
        trials::write(run, scoring, format, &mut writer.sink)?;
    }
    Ok(writer.sink.finish()?)
}

/// `None` for the tables that are not summed up.
fn report_for(
    table: ExportTable,
    run: &RunFile,
    scoring: &Scoring,
    view: &View,
) -> Result<Option<Report>, Error> {
    if !table.takes_by() {
        return Ok(None);
    }
    let is_graded = matches!(
        table,
        ExportTable::Metrics | ExportTable::Confusion | ExportTable::Classes
    );
    if is_graded && !scoring.has_grades() {
        return Err(ViewError::NoGradesFor {
            table,
            run: run.name(),
        }
        .into());
    }
    let mut view = view.clone();
    if table == ExportTable::Ranks {
        if view.by.contains(&Dimension::Task) {
            return Err(ViewError::RanksByTask("the table `ranks`").into());
        }
        view.metric.get_or_insert(Measure::SUCCESS);
    }
    Ok(Some(Report::of_view(run, scoring, &view)?))
}

fn ranks_of(report: &Report, table: ExportTable) -> Option<&Leaderboard> {
    let board = report.leaderboard.as_ref();
    board.filter(|_| table == ExportTable::Ranks)
}

fn with_reasoning(mut row: Value, response: Option<String>) -> Value {
    row["reasoning"] = json!(response.as_deref().and_then(returned_reasoning));
    row
}

/// Adds to each row the scoring that it was made under.
struct RowWriter<'a> {
    sink: Sink<'a>,
    scoring: &'a Scoring,
}

impl RowWriter<'_> {
    fn write_figures(&mut self, report: &Report, table: ExportTable) -> Result<(), Error> {
        if let Some(board) = ranks_of(report, table) {
            return self.write_ranks(report, board);
        }
        for row in &report.rows {
            for figures in figures::rows(table, row) {
                self.write(report.keyed(&report.breakdown.by, &row.key, figures))?;
            }
        }
        let judge_calls = report.judge_spending.calls + report.reused_judge_spending.calls;
        if table == ExportTable::Cost && judge_calls > 0 {
            self.write(figures::judge_cost(report))?;
        }
        Ok(())
    }

    fn write_ranks(&mut self, report: &Report, board: &Leaderboard) -> Result<(), Error> {
        for (entry, mut figures) in board.contests.iter().flat_map(Contest::as_json) {
            figures["metric"] = json!(board.metric);
            figures["tasks_left_out"] = json!(board.tasks_left_out);
            self.write(report.keyed(&board.by, &entry.key, figures))?;
        }
        Ok(())
    }

    fn write(&mut self, mut row: Value) -> Result<(), Error> {
        row["scoring"] = json!(self.scoring.name);
        row["post_hoc"] = json!(self.scoring.is_post_hoc());
        if let Some(judge) = &self.scoring.basis.judge {
            let agreement = standing::judge_agreement(self.scoring);
            row["judge_validated"] = json!(judge.validated);
            row["judge_agreement"] = json!(agreement.map(|agreement| agreement.rate));
            row["judge_kappa"] = json!(agreement.and_then(|agreement| agreement.kappa));
        }
        Ok(self.sink.write(&row)?)
    }
}
