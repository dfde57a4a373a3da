//! Gathers all that is known of one trial, for showing or exporting it.

use repeval_core::{Score, Spending};
use rusqlite::{Connection, params};

use super::{Outcome, StoredTrial, TrialReader};
use crate::columns::Columns;
use crate::{Position, Result, RunFile, ScoringId};

/// All that is known of a trial under one scoring.
pub struct TrialRecord {
    pub trial: StoredTrial,
    pub score: Score,
    pub spending: Spending,
    /// These three are summed over its calls.
    pub latency_ms: Option<u64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// That of its first reply.
    pub first_token_ms: Option<u64>,
    /// When its first call was made, if that is known.
    pub started_at: Option<String>,
}

impl RunFile {
    /// `reader` must read with the labels of `scoring`.
    pub fn trial_record(
        &self,
        reader: &mut TrialReader,
        scoring: ScoringId,
        outcome: Outcome,
    ) -> Result<TrialRecord> {
        let position = outcome.position;
        let score = Score {
            output: self.output(scoring, position)?,
            output_is_reply: false,
            verdicts: outcome.verdicts,
            judged: outcome.judged,
            success_repaired: outcome.success_repaired,
            confidence: outcome.confidence,
            stated_decision: outcome.stated_decision,
            findings: outcome.findings,
            fields: outcome.fields,
            grades: outcome.grades,
        };
        let totals = self
            .database
            .read(|connection| add_up_calls(connection, position))?;
        Ok(TrialRecord {
            trial: reader.trial(self, position)?,
            score,
            spending: totals.spending,
            latency_ms: totals.latency_ms,
            input_tokens: totals.input_tokens,
            output_tokens: totals.output_tokens,
            first_token_ms: totals.first_token_ms,
            started_at: totals.started_at,
        })
    }

    /// The JSON that was found in the reply. An empty one in the file stands for the whole reply.
    fn output(&self, scoring: ScoringId, trial: Position) -> Result<Option<String>> {
        let sql = "
            SELECT CASE output WHEN '' THEN text ELSE output END
            FROM score
            JOIN trial ON position = score.trial
            LEFT JOIN call ON call.id = final_call
            WHERE scoring = ? AND score.trial = ?";
        let output = self
            .database
            .maybe_one(sql, params![scoring, trial], |row| row.get())?;
        Ok(output.flatten())
    }
}

#[derive(Default)]
struct CallTotals {
    spending: Spending,
    latency_ms: Option<u64>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    has_reply: bool,
    first_token_ms: Option<u64>,
    started_at: Option<String>,
}

fn add_up_calls(connection: &Connection, trial: Position) -> rusqlite::Result<CallTotals> {
    let mut statement = connection.prepare_cached(
        "SELECT cost_usd, allowance_usd, latency_ms, input_tokens, output_tokens,
                nullif(started_at, ''), state = 'replied', first_token_ms
         FROM call WHERE trial = ? ORDER BY id",
    )?;
    let mut rows = statement.query([trial])?;
    let mut totals = CallTotals::default();
    while let Some(row) = rows.next()? {
        let mut row = Columns::of(row);
        let cost = row.money()?;
        let allowance = row.money()?;
        totals.spending.add_call(cost, allowance);
        add_if_known(&mut totals.latency_ms, row.get()?);
        add_if_known(&mut totals.input_tokens, row.get()?);
        add_if_known(&mut totals.output_tokens, row.get()?);
        totals.started_at = totals.started_at.or(row.get()?);
        let is_reply: bool = row.get()?;
        if is_reply && !totals.has_reply {
            totals.has_reply = true;
            totals.first_token_ms = row.get()?;
        }
    }
    Ok(totals)
}

fn add_if_known(total: &mut Option<u64>, part: Option<u64>) {
    if let Some(part) = part {
        *total = Some(total.unwrap_or(0).saturating_add(part));
    }
}
