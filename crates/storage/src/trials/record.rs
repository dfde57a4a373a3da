//! Gathers all that is known of one trial, for showing it.

use repeval_core::Score;
use rusqlite::params;

use super::{Outcome, StoredTrial, TrialReader};
use crate::{Position, Result, RunFile, ScoringId};

/// All that is known of a trial under one scoring.
pub struct TrialRecord {
    pub trial: StoredTrial,
    pub score: Score,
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
        let sql = "SELECT min(nullif(started_at, '')) FROM call WHERE trial = ?";
        Ok(TrialRecord {
            trial: reader.trial(self, position)?,
            score,
            started_at: self.database.one(sql, [position], |row| row.get())?,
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
