//! Reads how each trial came out under a scoring.

use repeval_core::{FieldTally, Finding, Score, Spending, Status, Verdict, Verdicts};
use rusqlite::params;

use crate::columns::Columns;
use crate::error::InFile;
use crate::scorings::layer_bit;
use crate::{Error, Position, Result, RunFile, ScoringId, StoredTrial, TrialReader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Findings and fields are left empty, which halves the time.
    Verdicts,
    Findings,
}

/// A trial under one scoring, without its text.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub position: Position,
    pub id: String,
    pub cell: usize,
    pub task: usize,
    pub repeat: u32,
    pub status: Status,
    /// While the trial is pending, each layer that applies is unscored.
    pub verdicts: Verdicts,
    pub success_repaired: Option<bool>,
    pub confidence: Option<f64>,
    pub judged: Verdict,
    pub answer_hash: Option<i64>,
    pub stated_decision: Option<String>,
    pub findings: Vec<Finding>,
    pub fields: FieldTally,
}

/// All that is known of a trial under one scoring.
pub struct TrialRecord {
    pub trial: StoredTrial,
    pub score: Score,
    pub spending: Spending,
    /// Summed over its calls.
    pub latency_ms: Option<u64>,
    /// When its first call was made.
    pub started_at: Option<String>,
}

/// Of `trials`, with the scoring as its first parameter, and whether findings are wanted as its second.
fn query(trials: &str) -> String {
    format!(
        "SELECT position, trial.id, cell, trial.task, repeat, status,
                CASE WHEN structure IS NULL THEN (SELECT layers FROM label WHERE scoring = ?1 AND task = trial.task) ELSE 0 END,
                structure, semantics, decision, protocol, success_repaired, confidence, answer_hash, judged,
                stated_decision, CASE WHEN ?2 THEN nullif(findings, '[]') END, CASE WHEN ?2 THEN fields END
         FROM {trials} LEFT JOIN score ON score.scoring = ?1 AND score.trial = position"
    )
}

fn verdicts(row: &mut Columns<'_>) -> rusqlite::Result<Verdicts> {
    let layers: u8 = row.get()?;
    Ok(
        match [
            row.maybe_word()?,
            row.maybe_word()?,
            row.maybe_word()?,
            row.maybe_word()?,
        ] {
            [
                Some(structure),
                Some(semantics),
                Some(decision),
                Some(protocol),
            ] => Verdicts {
                structure,
                semantics,
                decision,
                protocol,
            },
            _ => Verdicts::from_fn(|layer| {
                if layers & layer_bit(layer) == 0 {
                    Verdict::NotApplicable
                } else {
                    Verdict::Unscored
                }
            }),
        },
    )
}

impl RunFile {
    /// In the order of running.
    pub fn each_outcome<E: From<Error>>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_outcome_in(Detail::Findings, scoring, visit)
    }

    pub fn has_verifier_errors(&self, scoring: ScoringId) -> Result<bool> {
        let sql = r#"SELECT 1 FROM score WHERE scoring = ? AND NOT success AND instr(findings, '"cause":"verifier_error"') LIMIT 1"#;
        Ok(!self.all(sql, [scoring.0], |_| Ok(()))?.is_empty())
    }

    /// The trials that are a success under one of two scorings and not under the other.
    pub fn flipped(&self, a: ScoringId, b: ScoringId) -> Result<Vec<Position>> {
        let sql =
            "SELECT new.trial FROM score AS new CROSS JOIN score AS old ON old.scoring = ? AND old.trial = new.trial
               WHERE new.scoring = ? AND old.success != new.success";
        self.all(sql, [a.0, b.0], |row| row.get().map(Position))
    }

    pub fn each_outcome_in<E: From<Error>>(
        &self,
        detail: Detail,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each(
            &(query("measured_trial AS trial") + " ORDER BY position"),
            params![scoring.0, detail == Detail::Findings],
            |row| self.read_outcome(row),
            visit,
        )
    }

    pub fn outcome(&self, scoring: ScoringId, position: Position) -> Result<Outcome> {
        let sql = query("trial") + " WHERE position = ?3";
        self.one(&sql, [scoring.0, 1, position.0], |row| {
            self.read_outcome(row)
        })
        .in_file(self.path())
    }

    fn read_outcome(&self, row: &mut Columns<'_>) -> rusqlite::Result<Outcome> {
        Ok(Outcome {
            position: Position(row.get()?),
            id: row.get()?,
            cell: row.index(self.experiment.cells.len())?,
            task: row.get()?,
            repeat: row.get()?,
            status: row.word()?,
            verdicts: verdicts(row)?,
            success_repaired: row.get()?,
            confidence: row.get()?,
            answer_hash: row.get()?,
            judged: row.maybe_word()?.unwrap_or(Verdict::NotApplicable),
            stated_decision: row.get()?,
            findings: row.maybe_json()?.unwrap_or_default(),
            fields: row.maybe_json()?.unwrap_or_default(),
        })
    }

    /// The trials of the task `name` or `FAMILY/name`, or else those whose id starts with `name`.
    pub fn find_trials(&self, name: &str) -> Result<Vec<Position>> {
        let position = |row: &mut Columns<'_>| row.get().map(Position);
        let by_task =
            "SELECT position FROM trial WHERE task IN (SELECT id FROM task WHERE ?1 IN (name, family || '/' || name))
                       ORDER BY task, cell, repeat";
        match self.all(by_task, [name], position)? {
            none if none.is_empty() => self.all(
                "SELECT position FROM trial WHERE substr(id, 1, length(?1)) = ?1",
                [name],
                position,
            ),
            found => Ok(found),
        }
    }

    /// `reader` must read with the labels of `scoring`.
    pub fn trial_record(
        &self,
        reader: &mut TrialReader,
        scoring: ScoringId,
        outcome: Outcome,
    ) -> Result<TrialRecord> {
        let Outcome {
            position,
            verdicts,
            judged,
            success_repaired,
            confidence,
            stated_decision,
            findings,
            fields,
            ..
        } = outcome;
        let sql = "SELECT CASE output WHEN '' THEN text ELSE output END FROM score
                   JOIN trial ON position = score.trial LEFT JOIN call ON call.id = final_call WHERE scoring = ? AND score.trial = ?";
        let output = self
            .all(sql, params![scoring.0, position.0], |row| row.get())?
            .pop()
            .flatten();
        let (mut spending, mut latency_ms, mut started_at) = (Spending::default(), None, None);
        let sql = "SELECT cost_usd, allowance_usd, latency_ms, started_at FROM call WHERE trial = ? ORDER BY id";
        let call = |row: &mut Columns<'_>| {
            Ok((
                row.money()?,
                row.money()?,
                row.get::<Option<u64>>()?,
                row.get()?,
            ))
        };
        for (cost, allowance, latency, started) in self.all(sql, [position.0], call)? {
            spending.add_call(cost, allowance);
            started_at.get_or_insert(started);
            latency_ms = latency
                .map(|latency| latency.saturating_add(latency_ms.unwrap_or(0)))
                .or(latency_ms);
        }
        let score = Score {
            output_is_reply: false,
            verdicts,
            judged,
            success_repaired,
            confidence,
            stated_decision,
            output,
            findings,
            fields,
        };
        Ok(TrialRecord {
            trial: reader.trial(self, position)?,
            score,
            spending,
            latency_ms,
            started_at,
        })
    }
}
