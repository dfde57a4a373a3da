//! Reads how each trial came out under a scoring.

use repeval_core::{Cause, FieldTally, Finding, Grades, Layer, Status, Verdict, Verdicts};
use rusqlite::named_params;

use crate::columns::Columns;
use crate::scan::{Emit, Over, Stretch};
use crate::scorings::{GRADE_COLUMNS, layer_bit, read_grades};
use crate::{Error, Position, Result, RunFile, ScoringId};

/// How much of an [`Outcome`] is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Findings, fields, and the grades' fields and classes are left empty, which halves the time.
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
    /// `None` under a condition without repairs.
    pub success_repaired: Option<bool>,
    pub confidence: Option<f64>,
    /// The judge's own verdict.
    pub judged: Verdict,
    /// Tells whether repeats agree. `None` without a reply, or where an import lacks its text.
    pub answer_hash: Option<i64>,
    pub stated_decision: Option<String>,
    pub findings: Vec<Finding>,
    pub fields: FieldTally,
    /// Empty while the trial is pending, and unless the scoring [has
    /// grades](crate::Scoring::has_grades).
    pub grades: Grades,
}

impl Outcome {
    /// Whether it says nothing of the thing under test. An application's own failure is an error
    /// too, but one that no figure may leave out.
    pub fn is_unanswered(&self) -> bool {
        let is_its_own = |finding: &Finding| finding.cause == Cause::TargetError;
        self.status == Status::Error && !self.findings.iter().any(is_its_own)
    }
}

impl RunFile {
    /// Those that rates are made of, in the order of running.
    pub fn each_outcome<E: From<Error> + Send>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_outcome_in(Detail::Findings, scoring, visit)
    }

    pub fn each_outcome_in<E: From<Error> + Send>(
        &self,
        detail: Detail,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = outcomes_query("measured_trial") + IN_STRETCH;
        let read = |run: &Self, stretch: Stretch, emit: Emit<'_, Outcome, E>| {
            let parameters = named_params! {
                ":scoring": scoring,
                ":with_findings": detail == Detail::Findings,
                ":after": stretch.after,
                ":last": stretch.last,
            };
            let read_row = |row: &mut Columns<'_>| run.read_outcome(row, detail);
            run.database.each(&sql, parameters, read_row, |outcome| {
                let messages = outcome.findings.iter().map(|finding| finding.message.len());
                let bytes = messages.sum();
                emit(outcome, bytes)
            })
        };
        self.scan(Over::Trials, read, visit)
    }

    pub fn outcome(&self, scoring: ScoringId, position: Position) -> Result<Outcome> {
        let sql = outcomes_query("trial") + " WHERE position = :position";
        let parameters = named_params! {
            ":scoring": scoring,
            ":with_findings": true,
            ":position": position,
        };
        self.database.one(&sql, parameters, |row| {
            self.read_outcome(row, Detail::Findings)
        })
    }

    /// Whether the verifier itself failed on some trial. Where it failed only on a score, the
    /// finding is tolerated, and the trial may be a success.
    pub fn has_verifier_errors(&self, scoring: ScoringId) -> Result<bool> {
        let sql = r#"
            SELECT EXISTS (
                SELECT 1 FROM score
                WHERE scoring = ? AND instr(findings, '"cause":"verifier_error"')
                  AND (NOT success OR EXISTS (
                    SELECT 1 FROM json_each(findings)
                    WHERE value ->> 'cause' = 'verifier_error' AND value ->> 'tolerated'))
            )"#;
        self.database.one(sql, [scoring], |row| row.get())
    }

    /// The finished trials that are no success, by their task.
    pub fn failed_trials(&self, scoring: ScoringId) -> Result<Vec<Position>> {
        let sql = "
            SELECT position FROM measured_trial
            CROSS JOIN score ON score.scoring = ? AND score.trial = position
            WHERE NOT success ORDER BY task, cell, repeat";
        self.database.all(sql, [scoring], |row| row.get())
    }

    /// The trials that are a success under one of two scorings and not under the other.
    pub fn flipped(&self, old: ScoringId, new: ScoringId) -> Result<Vec<Position>> {
        let sql = "
            SELECT new.trial
            FROM score AS new
            CROSS JOIN score AS old ON old.scoring = ? AND old.trial = new.trial
            WHERE new.scoring = ? AND old.success != new.success";
        self.database.all(sql, [old, new], |row| row.get())
    }

    pub(super) fn read_outcome(
        &self,
        row: &mut Columns<'_>,
        detail: Detail,
    ) -> rusqlite::Result<Outcome> {
        Ok(Outcome {
            position: row.get()?,
            id: row.get()?,
            cell: row.index(self.experiment.cells.len())?,
            task: row.get()?,
            repeat: row.get()?,
            status: row.word()?,
            verdicts: read_verdicts(row)?,
            success_repaired: row.get()?,
            confidence: row.get()?,
            answer_hash: row.get()?,
            judged: row.maybe_word()?.unwrap_or(Verdict::NotApplicable),
            stated_decision: row.get()?,
            findings: row.maybe_json()?.unwrap_or_default(),
            fields: row.maybe_json()?.unwrap_or_default(),
            grades: read_grades(row, detail == Detail::Findings)?,
        })
    }
}

/// The end of a query of the trials in a [`Stretch`].
pub(super) const IN_STRETCH: &str =
    " WHERE position > :after AND position <= :last ORDER BY position";

fn outcomes_query(trials: &str) -> String {
    format!(
        "SELECT {} FROM {trials} AS trial
         LEFT JOIN score ON score.scoring = :scoring AND score.trial = position",
        outcome_columns()
    )
}

/// Those of `trial` and `score` that [`RunFile::read_outcome`] reads. The layers that apply are
/// looked up only for a trial that has no score.
pub(super) fn outcome_columns() -> String {
    format!(
        "position, trial.id, trial.cell, trial.task, repeat, status,
         CASE WHEN structure IS NULL
              THEN (SELECT layers FROM label WHERE scoring = :scoring AND task = trial.task)
              ELSE 0 END,
         structure, semantics, score.decision, protocol, recorded,
         success_repaired, confidence, answer_hash, judged, stated_decision,
         CASE WHEN :with_findings THEN nullif(findings, '[]') END,
         CASE WHEN :with_findings THEN fields END, {GRADE_COLUMNS}"
    )
}

/// Reads the layers that apply, and then the verdicts, which are null without a score.
fn read_verdicts(row: &mut Columns<'_>) -> rusqlite::Result<Verdicts> {
    let layer_bits: u8 = row.get()?;
    let structure = row.maybe_word()?;
    let semantics = row.maybe_word()?;
    let decision = row.maybe_word()?;
    let protocol = row.maybe_word()?;
    let unscored = |layer| {
        if layer_bits & layer_bit(layer) == 0 {
            Verdict::NotApplicable
        } else {
            Verdict::Unscored
        }
    };
    Ok(Verdicts {
        structure: structure.unwrap_or(unscored(Layer::Structure)),
        semantics: semantics.unwrap_or(unscored(Layer::Semantics)),
        decision: decision.unwrap_or(unscored(Layer::Decision)),
        protocol: protocol.unwrap_or(unscored(Layer::Protocol)),
        recorded: row.maybe_word()?.unwrap_or(Verdict::NotApplicable),
    })
}
