//! Tables for other programs, streamed row by row.
//!
//! `figures` and `trials` make each row as a JSON object, `columns` says which of its keys a table
//! has and in what order, and `sink` writes them in the chosen format.

mod columns;
mod figures;
mod parquet;
mod sink;
pub(crate) mod spreadsheet;
mod trials;

use std::io::Write;

use repeval_core::word;
use repeval_storage::{RunFile, Scoring, TrialReader};
use serde_json::{Value, json};

use self::columns::Column;
use self::sink::Sink;
use crate::figures::Row;
use crate::wording::standing;
use crate::{Dimension, Error, Report};

word! {
    pub enum ExportTable { Rates, Causes, Fields, Cost, Trials, Calls }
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
    by: &[Dimension],
    format: ExportFormat,
    output: &mut (dyn Write + Send),
) -> Result<(), Error> {
    // This comes before the header is written, so that a mistake in `by` leaves no output.
    let mut report = None;
    let mut columns = Vec::new();
    if table.takes_by() {
        let computed = Report::compute(run, scoring, by)?;
        columns.extend(computed.breakdown.by.iter().map(Column::of_dimension));
        report = Some(computed);
    }
    columns.extend_from_slice(table.columns());

    let sink = Sink::new(format, columns, output)?;
    let mut writer = RowWriter { sink, scoring };
    if let Some(report) = report {
        writer.write_figures(&report, table)?;
    } else if table == ExportTable::Calls {
        run.each_call(|call| writer.write(json!(call)))?;
    } else {
        writer.write_trials(run)?;
    }
    Ok(writer.sink.finish()?)
}

/// Adds to each row the scoring that it was made under.
struct RowWriter<'a> {
    sink: Sink<'a>,
    scoring: &'a Scoring,
}

impl RowWriter<'_> {
    fn write_figures(&mut self, report: &Report, table: ExportTable) -> Result<(), Error> {
        let by: Vec<String> = report
            .breakdown
            .by
            .iter()
            .map(Dimension::to_string)
            .collect();
        for row in &report.rows {
            for mut exported in figures::rows(table, row) {
                add_key(&mut exported, &by, row);
                self.write(exported)?;
            }
        }
        let judge_calls = report.judge_spending.calls + report.reused_judge_spending.calls;
        if table == ExportTable::Cost && judge_calls > 0 {
            self.write(figures::judge_cost(report))?;
        }
        Ok(())
    }

    fn write_trials(&mut self, run: &RunFile) -> Result<(), Error> {
        let scoring = self.scoring.id;
        let mut reader = TrialReader::without_prompts(scoring);
        run.each_outcome(scoring, |outcome| {
            let record = run.trial_record(&mut reader, scoring, outcome)?;
            self.write(trials::row(run, &record))
        })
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

fn add_key(exported: &mut Value, dimensions: &[String], row: &Row) {
    for (dimension, value) in dimensions.iter().zip(&row.key) {
        exported[dimension] = json!(value);
    }
}
