//! The table `trials`: its columns, and how each is read from a trial. Programs rely on them, so a
//! new one goes at the end.

use std::collections::BTreeMap;

use repeval_core::{
    AnswerKind, Experiment, Model, OutputMode, OwnScores, Reply, Status, Stop, ToolRecord, Usd,
    ValueGrades,
};
use repeval_provider::returned_reasoning;
use repeval_storage::{RunFile, Scoring, TrialSummary};
use serde_json::{Value, json};

use super::ExportFormat;
use super::cell::Cell;
use super::columns::{Column, Kind};
use super::sink::Sink;
use crate::Error;
use crate::show::renamed_tools;

type Read = for<'a> fn(&'a Row<'a>) -> Cell<'a>;

const COLUMNS: &[(&str, Kind, Read)] = &[
    ("id", Kind::Text, |row| Cell::text(&*row.trial.outcome.id)),
    ("model", Kind::Text, |row| Cell::text(&*row.model().name)),
    ("condition", Kind::Text, |row| {
        Cell::text(&*row.experiment.condition_of(row.cell()).name)
    }),
    ("family", Kind::Text, |row| Cell::text(row.trial.family)),
    ("task", Kind::Text, |row| Cell::text(row.trial.task)),
    ("group", Kind::Text, |row| Cell::text(row.trial.group)),
    ("repeat", Kind::Integer, |row| {
        Cell::number(Some(row.trial.outcome.repeat.into()))
    }),
    ("status", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.status))
    }),
    ("stop", Kind::Text, |row| Cell::word(row.stop())),
    ("requested_model", Kind::Text, |row| {
        Cell::text(&*row.model().model)
    }),
    ("returned_model", Kind::Text, |row| {
        Cell::text(
            row.reply()
                .and_then(|reply| reply.returned_model.as_deref()),
        )
    }),
    ("upstream", Kind::Text, |row| {
        Cell::text(row.reply().and_then(|reply| reply.upstream.as_deref()))
    }),
    ("text", Kind::Text, |row| Cell::text(row.text())),
    ("input_tokens", Kind::Integer, |row| {
        Cell::number(row.trial.calls.input_tokens)
    }),
    ("output_tokens", Kind::Integer, |row| {
        Cell::number(row.trial.calls.output_tokens)
    }),
    ("cost_usd", Kind::Text, |row| Cell::shown(row.cost())),
    ("latency_ms", Kind::Integer, |row| {
        Cell::number(row.trial.calls.latency_ms)
    }),
    ("calls", Kind::Integer, |row| {
        Cell::number(Some(row.trial.calls.spending.calls))
    }),
    ("output", Kind::Json, |row| Cell::json(&row.output)),
    ("schema_hash", Kind::Text, |row| {
        Cell::text(row.trial.schema_hash)
    }),
    ("stated_decision", Kind::Text, |row| {
        Cell::text(row.trial.outcome.stated_decision.as_deref())
    }),
    ("tool_calls", Kind::Json, |row| {
        Cell::json(&row.tool_calls())
    }),
    ("executions", Kind::Integer, |row| {
        Cell::json(&ToolRecord::executions(&row.trial.tool_calls))
    }),
    ("structure", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.verdicts.structure))
    }),
    ("semantics", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.verdicts.semantics))
    }),
    ("decision", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.verdicts.decision))
    }),
    ("protocol", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.verdicts.protocol))
    }),
    ("success", Kind::Boolean, |row| Cell::boolean(row.success())),
    ("findings", Kind::Json, |row| {
        Cell::json_text(row.trial.findings_json)
    }),
    ("known_usd", Kind::Text, |row| {
        Cell::shown(Some(row.trial.calls.spending.known_usd))
    }),
    ("expect", Kind::Json, |row| {
        row.trial.expect_json.map_or(Cell::Null, Cell::json_text)
    }),
    ("expected_decision", Kind::Text, |row| {
        Cell::text(row.trial.expected_decision)
    }),
    ("tags", Kind::Json, |row| {
        Cell::json_text(row.trial.tags_json)
    }),
    ("error", Kind::Text, |row| Cell::text(row.trial.error)),
    ("success_repaired", Kind::Boolean, |row| {
        Cell::boolean(row.trial.outcome.success_repaired)
    }),
    ("output_mode", Kind::Text, |row| {
        Cell::word(row.experiment.known_mode(row.cell()))
    }),
    ("adapted_schema_hash", Kind::Text, |row| {
        Cell::text(row.trial.adapted_schema_hash)
    }),
    ("scoring", Kind::Text, |row| Cell::text(&*row.scoring.name)),
    ("post_hoc", Kind::Boolean, |row| {
        Cell::boolean(Some(row.scoring.is_post_hoc()))
    }),
    ("judge", Kind::Text, |row| {
        Cell::word(Some(row.trial.outcome.judged))
    }),
    ("started_at", Kind::Text, |row| {
        Cell::text(row.trial.calls.started_at.as_deref())
    }),
    ("reused_from", Kind::Text, |row| {
        Cell::text(row.trial.reused_from)
    }),
    ("renamed_tools", Kind::Json, |row| {
        Cell::json(&row.renamed_tools())
    }),
    ("field_accuracy", Kind::Fraction, |row| {
        Cell::json(&row.values().map(|values| values.field_accuracy))
    }),
    ("values_right", Kind::Integer, |row| {
        Cell::number(row.values().map(|values| values.right.into()))
    }),
    ("values_wanted", Kind::Integer, |row| {
        Cell::number(row.values().map(|values| values.wanted.into()))
    }),
    ("values_given", Kind::Integer, |row| {
        Cell::number(row.values().map(|values| values.given.into()))
    }),
    ("scores", Kind::Json, |row| Cell::json(&row.scores())),
    ("first_token_ms", Kind::Integer, |row| {
        Cell::number(row.trial.calls.first_token_ms)
    }),
    ("cost_usd_number", Kind::Dollars, |row| {
        Cell::shown(row.cost())
    }),
    ("known_usd_number", Kind::Dollars, |row| {
        Cell::shown(Some(row.trial.calls.spending.known_usd))
    }),
    ("started_at_utc", Kind::Time, |row| {
        Cell::text(row.trial.calls.started_at.as_deref())
    }),
    ("reasoning", Kind::Text, |row| {
        Cell::shown(row.trial.response.as_deref().and_then(returned_reasoning))
    }),
    ("cell_tags", Kind::Json, |row| Cell::json(&row.cell_tags())),
];

pub(super) fn columns() -> Vec<Column> {
    COLUMNS
        .iter()
        .map(|&(name, kind, _)| Column::new(name, kind))
        .collect()
}

pub(super) fn write(
    run: &RunFile,
    scoring: &Scoring,
    format: ExportFormat,
    sink: &mut Sink<'_>,
) -> Result<(), Error> {
    let reads: Vec<Read> = COLUMNS
        .iter()
        .filter(|&&(name, kind, _)| Column::new(name, kind).is_in(format))
        .map(|&(_, _, read)| read)
        .collect();
    let experiment = &*run.experiment;
    let encoder = sink.encoder.clone();
    let encode = |trial: &TrialSummary<'_>| {
        let row = Row {
            output: trial
                .output()
                .and_then(|text| serde_json::from_str(text).ok()),
            trial,
            experiment,
            scoring,
        };
        Ok(encoder.encode(reads.iter().map(|read| read(&row)))?)
    };
    run.each_summary(scoring.id, encode, |row| Ok(sink.write_encoded(row)?))
}

struct Row<'a> {
    trial: &'a TrialSummary<'a>,
    output: Option<Value>,
    experiment: &'a Experiment,
    scoring: &'a Scoring,
}

impl Row<'_> {
    fn cell(&self) -> usize {
        self.trial.outcome.cell
    }

    fn model(&self) -> &Model {
        self.experiment.model_of(self.cell())
    }

    /// Those of its model and its condition, such as the levels of factors.
    fn cell_tags(&self) -> BTreeMap<&String, &String> {
        let condition = self.experiment.condition_of(self.cell());
        self.model().tags.iter().chain(&condition.tags).collect()
    }

    fn mode(&self) -> OutputMode {
        match self.trial.imported_answer {
            Some(answer) => answer.mode(),
            None => self.experiment.cells[self.cell()].output,
        }
    }

    fn reply(&self) -> Option<&Reply> {
        self.trial.reply.as_ref()
    }

    /// An imported reply whose stop was not recorded is stored with a stand-in.
    fn stop(&self) -> Option<Stop> {
        let reply = self.reply()?;
        let is_known = self.trial.imported_answer.is_none() || reply.raw_stop.is_some();
        is_known.then_some(reply.stop)
    }

    fn text(&self) -> Option<&str> {
        if self.trial.imported_answer == Some(AnswerKind::Absent) {
            return None;
        }
        Some(self.reply()?.answer(self.mode()))
    }

    fn cost(&self) -> Option<Usd> {
        let spending = &self.trial.calls.spending;
        spending.whole_cost().filter(|_| spending.calls > 0)
    }

    fn success(&self) -> Option<bool> {
        let outcome = &self.trial.outcome;
        (outcome.status != Status::Pending).then(|| outcome.verdicts.success())
    }

    fn values(&self) -> Option<ValueGrades> {
        self.trial.outcome.grades.values
    }

    fn scores(&self) -> Option<&OwnScores> {
        Some(&self.trial.outcome.grades.scores).filter(|scores| !scores.is_empty())
    }

    /// Under `tool_calls`, the output is the list of calls.
    fn tool_calls(&self) -> Value {
        match (self.mode(), &self.output) {
            (OutputMode::ToolCalls, Some(Value::Array(calls))) => {
                calls.iter().map(answer_call).collect()
            }
            _ => self
                .trial
                .tool_calls
                .iter()
                .map(ToolRecord::to_json)
                .collect(),
        }
    }

    fn renamed_tools(&self) -> Value {
        renamed_tools(&self.trial.extras)
            .map(|tool| (&tool.spec.name, tool.wire_name.as_str()))
            .collect()
    }
}

/// A call that is the answer meets no gate, and is never executed.
fn answer_call(call: &Value) -> Value {
    json!({
        "name": call["name"],
        "arguments": call["arguments"],
        "result": null,
        "gate": null,
        "executed": false,
    })
}
