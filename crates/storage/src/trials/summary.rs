//! Reads what an export says of each trial. A run may have millions, so stored JSON stays text.

use repeval_core::{AnswerKind, Experiment, Extras, Reply, ToolRecord};
use rusqlite::{Connection, named_params};

use super::history::tool_calls;
use super::outcomes::{IN_STRETCH, outcome_columns};
use super::totals::{CallTotals, TOTAL_COLUMNS};
use super::{Detail, Outcome};
use crate::calls::{read_reply, reply_columns};
use crate::columns::Columns;
use crate::scan::{Emit, Over, Stretch};
use crate::{CallId, Error, Result, RunFile, ScoringId};

/// A trial under one scoring, without its prompt and its input.
pub struct TrialSummary<'a> {
    /// In [`Detail::Verdicts`].
    pub outcome: Outcome,
    pub family: &'a str,
    pub task: &'a str,
    pub group: Option<&'a str>,
    pub tags_json: &'a str,
    pub extras: Extras,
    pub expect_json: Option<&'a str>,
    pub expected_decision: Option<&'a str>,
    /// `None` for an imported trial that had no schema.
    pub schema_hash: Option<&'a str>,
    pub adapted_schema_hash: Option<&'a str>,
    /// What an imported trial's record held.
    pub imported_answer: Option<AnswerKind>,
    pub findings_json: &'a str,
    pub reused_from: Option<&'a str>,
    /// Why it got no reply.
    pub error: Option<&'a str>,
    /// The JSON that was found in the reply. An empty text stands for the whole reply.
    output: Option<&'a str>,
    pub calls: CallTotals,
    /// The one that ended its first try, and the raw response that it came in.
    pub reply: Option<Reply>,
    pub response: Option<String>,
    pub tool_calls: Vec<ToolRecord>,
}

impl TrialSummary<'_> {
    /// The JSON that was found in the reply, as it was written.
    pub fn output(&self) -> Option<&str> {
        match self.output? {
            "" => self.reply.as_ref().map(|reply| reply.text.as_str()),
            output => Some(output),
        }
    }
}

impl RunFile {
    /// Gives `encode` each trial that rates are made of. It may run on several threads. `visit`
    /// gets its results in the order of running.
    pub fn each_summary<T: Send, E: From<Error> + Send>(
        &self,
        scoring: ScoringId,
        encode: impl Fn(&TrialSummary<'_>) -> Result<T, E> + Sync,
        visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let trials_sql = trials_query(&self.experiment);
        let calls_sql = calls_query();
        let read = |run: &Self, stretch: Stretch, emit: Emit<'_, T, E>| {
            run.database.read(|connection| {
                let mut trials = connection.prepare_cached(&trials_sql)?;
                let mut calls = connection.prepare_cached(&calls_sql)?;
                let mut rows = trials.query(named_params! {
                    ":scoring": scoring,
                    ":with_findings": false,
                    ":after": stretch.after,
                    ":last": stretch.last,
                })?;
                while let Some(row) = rows.next()? {
                    let summary =
                        run.read_whole_summary(connection, &mut calls, Columns::of(row))?;
                    let bytes = summary.response.as_ref().map_or(0, String::len);
                    if let Err(error) = encode(&summary).and_then(|item| emit(item, bytes)) {
                        return Ok(Err(error));
                    }
                }
                Ok(Ok(()))
            })?
        };
        self.scan(Over::TrialsWithTasks, read, visit)
    }

    /// `row` is of [`trials_query`], and `calls` is [`calls_query`].
    fn read_whole_summary<'a>(
        &self,
        connection: &Connection,
        calls: &mut rusqlite::Statement<'_>,
        mut row: Columns<'a>,
    ) -> rusqlite::Result<TrialSummary<'a>> {
        let final_call: Option<CallId> = row.get()?;
        let mut summary = self.read_trial_part(&mut row)?;
        let position = summary.outcome.position;

        let mut may_have_called_tools = !self.experiment.tools.is_empty();
        let mut call_rows = calls.query((final_call, position))?;
        while let Some(call) = call_rows.next()? {
            let mut call = Columns::of(call);
            summary.calls.add(&mut call)?;
            may_have_called_tools |= call.get::<bool>()?;
            if Some(call.get()?) == final_call {
                summary.response = call.lossy_text()?;
                summary.reply = read_reply(&mut call)?;
            }
        }
        // Most trials have called no tool, and are spared this query.
        if summary.calls.has_reply && may_have_called_tools {
            summary.tool_calls = tool_calls(connection, position)?;
        }
        Ok(summary)
    }

    fn read_trial_part<'a>(&self, row: &mut Columns<'a>) -> rusqlite::Result<TrialSummary<'a>> {
        Ok(TrialSummary {
            outcome: self.read_outcome(row, Detail::Verdicts)?,
            family: row.text()?,
            task: row.text()?,
            group: row.maybe_text()?,
            tags_json: row.json_text()?.unwrap_or("{}"),
            extras: row.maybe_json()?.unwrap_or_default(),
            expect_json: row.json_text()?,
            expected_decision: row.maybe_text()?,
            schema_hash: row.maybe_text()?,
            adapted_schema_hash: row.maybe_text()?,
            imported_answer: row.maybe_word()?,
            findings_json: row.json_text()?.unwrap_or("[]"),
            reused_from: row.maybe_text()?,
            error: row.maybe_text()?,
            output: row.maybe_text()?,
            calls: CallTotals::default(),
            reply: None,
            response: None,
            tool_calls: Vec::new(),
        })
    }
}

/// Tasks lie all over the file, so a trial's prompt is looked up only if the run has several schemas.
const SCHEMA_HASH: &str = "
    CASE WHEN (SELECT hash FROM schema LIMIT 1 OFFSET 1) IS NULL THEN (SELECT hash FROM schema)
         ELSE (SELECT schema_hash
               FROM cell
               CROSS JOIN prompt ON prompt.task = trial.task AND prompt.condition = cell.condition
               CROSS JOIN setup ON setup.id = prompt.setup
               WHERE cell.id = trial.cell) END";

fn trials_query(experiment: &Experiment) -> String {
    let own_schema = "(SELECT schema_hash FROM setup WHERE id = own_setup)";
    let (schema_hash, answer, imports) = match experiment.import {
        Some(_) => (
            format!("CASE WHEN has_schema THEN coalesce({own_schema}, {SCHEMA_HASH}) END"),
            "answer",
            "LEFT JOIN imported ON imported.trial = position",
        ),
        None => (SCHEMA_HASH.to_owned(), "NULL", ""),
    };
    format!(
        r#"SELECT final_call, {outcome},
                  family, task.name, "group", tags, extras, expect, label.decision,
                  {schema_hash},
                  CASE WHEN EXISTS (SELECT 1 FROM adaptation) THEN (
                    SELECT sent_hash FROM adaptation
                    WHERE adaptation.cell = trial.cell AND schema_hash = {SCHEMA_HASH}) END,
                  {answer}, findings, reused_from,
                  CASE WHEN status = 'error' THEN error_message END, output
           FROM measured_trial AS trial
           CROSS JOIN task ON task.id = trial.task
           CROSS JOIN label ON label.scoring = :scoring AND label.task = trial.task
           LEFT JOIN score ON score.scoring = :scoring AND score.trial = position
           {imports} {IN_STRETCH}"#,
        outcome = outcome_columns()
    )
}

/// Its parameters are the final call and the trial.
fn calls_query() -> String {
    format!(
        "SELECT {TOTAL_COLUMNS}, tool_calls IS NOT NULL,
                id, CASE WHEN id = ? THEN response END, {}
         FROM call WHERE trial = ? ORDER BY id",
        reply_columns()
    )
}
