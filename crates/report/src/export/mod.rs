//! Tables for other programs, streamed row by row.

mod columns;
mod parquet;
mod sink;

use std::io::Write;

use repeval_core::{Ending, OutputMode, Status, ToolRecord, word};
use repeval_storage::{RunFile, Scoring, TrialReader, TrialRecord};
use serde_json::{Value, json};

use self::columns::Kind;
use self::sink::Sink;
pub(crate) use self::sink::{inert, unwrap_io};
use crate::report::Row;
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
    let report = table
        .takes_by()
        .then(|| Report::compute(run, scoring, by))
        .transpose()?;
    let by_columns: Vec<_> = report
        .iter()
        .flat_map(|report| &report.breakdown.by)
        .map(ToString::to_string)
        .collect();
    let columns = by_columns
        .iter()
        .map(|name| (name.as_str(), Kind::Text))
        .chain(table.columns().iter().copied());
    let mut sink = Sink::new(format, columns.collect(), output)?;
    let mut write = |mut row: Value| {
        row["scoring"] = scoring.name.as_str().into();
        row["post_hoc"] = scoring.is_post_hoc().into();
        if let Some(judge) = &scoring.basis.judge {
            let found = crate::standing::judge_agreement(scoring);
            row["judge_validated"] = judge.validated.into();
            row["judge_agreement"] = json!(found.map(|found| found.rate));
            row["judge_kappa"] = json!(found.and_then(|found| found.kappa));
        }
        sink.write(row).map_err(Error::from)
    };
    match (table, report) {
        (_, Some(report)) => {
            for row in &report.rows {
                for mut figures in summary_rows(table, row) {
                    by_columns
                        .iter()
                        .zip(&row.key)
                        .for_each(|(column, value)| figures[column] = json!(value));
                    write(figures)?;
                }
            }
            if table == ExportTable::Cost && report.judge_spending.calls > 0 {
                let mut figures = json!(report.judge_spending);
                figures["purpose"] = "judge".into();
                write(figures)?;
            }
        }
        (ExportTable::Calls, None) => run.each_call(|call| write(json!(call)))?,
        (_, None) => {
            let mut reader = TrialReader::without_prompts(scoring.id);
            run.each_outcome(scoring.id, |outcome| {
                write(trial_row(
                    run,
                    &run.trial_record(&mut reader, scoring.id, outcome)?,
                ))
            })?;
        }
    }
    Ok(sink.finish()?)
}

fn summary_rows(table: ExportTable, row: &Row) -> Vec<Value> {
    let with = |mut row: Value, column: &str, value: Value| {
        row[column] = value;
        row
    };
    match table {
        ExportTable::Rates => row
            .rates
            .iter()
            .map(|(metric, rate)| with(json!(rate), "metric", json!(metric)))
            .collect(),
        ExportTable::Causes => row.faults.iter().map(|fault| json!(fault)).collect(),
        ExportTable::Fields => row
            .fields
            .iter()
            .map(|(field, rate)| with(json!(rate), "field", json!(field)))
            .collect(),
        _ => vec![cost_row(row)],
    }
}

fn cost_row(row: &Row) -> Value {
    let mut figures = json!(row.spending);
    figures["purpose"] = "trial".into();
    figures["input_tokens"] = row.input_tokens.into();
    figures["output_tokens"] = row.output_tokens.into();
    figures["reused_calls"] = row.reused.calls.into();
    figures["reused_usd"] = json!((row.reused.unknown_calls == 0).then_some(row.reused.known_usd));
    figures["repair_calls"] = row.repairs.calls.into();
    figures["repair_usd"] =
        json!((row.repairs.unknown_calls == 0).then_some(row.repairs.known_usd));
    figures
}

pub(crate) fn trial_row(run: &RunFile, record: &TrialRecord) -> Value {
    let TrialRecord {
        trial,
        score,
        spending,
        latency_ms,
        started_at,
    } = record;
    let (model, task) = (run.experiment.model_of(trial.cell), &trial.task);
    let (reply, error) = match run.tries(trial).map(|tries| tries.first.ending) {
        Some(Ending::Reply(reply)) => (Some(reply), None),
        Some(Ending::Error { message, .. }) => (None, Some(message)),
        None => (None, None),
    };
    let (reply, condition) = (reply.as_deref(), run.experiment.condition_of(trial.cell));
    let mode = run.experiment.cells[trial.cell].output;
    let usages = || {
        trial
            .history
            .replies
            .iter()
            .filter_map(|(_, reply)| reply.usage)
    };
    let mut row = json!({
        "id": trial.id,
        "model": model.name,
        "condition": condition.name,
        "family": task.family,
        "task": task.id,
        "group": task.group,
        "repeat": trial.repeat,
        "status": trial.status,
        "stop": reply.map(|reply| reply.stop),
        "requested_model": model.model,
        "returned_model": reply.map(|reply| &reply.returned_model),
        "upstream": reply.map(|reply| &reply.upstream),
        "text": reply.map(|reply| reply.answer(mode)),
        "output_mode": mode,
        "adapted_schema_hash": trial.adapted_schema.as_ref().map(|schema| &schema.hash),
        "success_repaired": score.success_repaired,
        "error": error,
        "input_tokens": usages().map(|usage| usage.input_tokens).reduce(u64::saturating_add),
        "output_tokens": usages().map(|usage| usage.output_tokens).reduce(u64::saturating_add),
        "cost_usd": (spending.calls > 0 && spending.unknown_calls == 0).then_some(spending.known_usd),
        "known_usd": spending.known_usd,
        "latency_ms": latency_ms,
        "calls": spending.calls,
        "schema_hash": trial.prompt.setup.schema.hash,
        "stated_decision": score.stated_decision,
        "executions": ToolRecord::executions(&trial.history.tool_calls),
        "structure": score.verdicts.structure,
        "semantics": score.verdicts.semantics,
        "decision": score.verdicts.decision,
        "protocol": score.verdicts.protocol,
        "success": (trial.status != Status::Pending).then(|| score.verdicts.success()),
        "findings": score.findings,
        "expected_decision": task.labels.decision,
        "tags": task.tags,
    });
    row["output"] = score
        .output
        .as_deref()
        .and_then(|output| serde_json::from_str(output).ok())
        .unwrap_or_default();
    row["started_at"] = json!(started_at);
    row["reused_from"] = json!(trial.reused_from);
    let renamed = task
        .extras
        .functions
        .iter()
        .filter(|function| function.wire_name != function.spec.name);
    row["renamed_tools"] = renamed
        .map(|function| (&function.spec.name, function.wire_name.as_str()))
        .collect();
    row["judge"] = json!(score.judged);
    row["expect"] = task.labels.expect.clone().unwrap_or_default();
    row["tool_calls"] = match row["output"].as_array().filter(|_| mode == OutputMode::ToolCalls) {
    Some(calls) => calls.iter().map(|call| json!({ "name": call["name"], "arguments": call["arguments"], "result": null, "gate": null, "executed": false })).collect(),
    None => trial.history.tool_calls.iter().map(ToolRecord::to_json).collect(),
};
    row
}
