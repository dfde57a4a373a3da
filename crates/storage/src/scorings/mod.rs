//! Scorings: a verifier, the labels, and a score for each finished trial.

mod draft;
mod drafted_labels;
mod grades;
mod labels;

use std::sync::Arc;

use repeval_core::{Basis, FrozenFile, Grades, Score, Verdict, Verifier, Word};
use rusqlite::{Connection, named_params, params};

pub use self::draft::ScoringDraft;
pub use self::drafted_labels::DraftedLabel;
pub use self::grades::OwnScore;
pub(crate) use self::grades::{GRADE_COLUMNS, read_grades};
use self::labels::Identity;
pub(crate) use self::labels::{LabelWriter, layer_bit};
use crate::columns::{Columns, Json, Statements};
use crate::{Error, Lock, Position, Result, RunFile, ScoringId, now};

#[derive(Clone, Debug)]
pub struct Scoring {
    pub id: ScoringId,
    pub name: String,
    /// Of the next three and the basis. No two scorings of a run have the same.
    pub hash: String,
    pub verifier_hash: String,
    pub labels_hash: String,
    pub scorer_version: u32,
    pub created_at: String,
    pub verifier: Verifier,
    /// The judge and the reviews that it has heard.
    pub basis: Basis,
}

impl Scoring {
    pub fn is_post_hoc(&self) -> bool {
        self.id != ScoringId::FROZEN
    }

    /// If not, it is of an older scorer, and a rescore adds a scoring that has them.
    pub fn has_grades(&self) -> bool {
        self.scorer_version >= Grades::FIRST_SCORER_VERSION
    }
}

/// What defines a scoring, besides its labels.
#[derive(Clone, Copy)]
pub struct NewScoring<'a> {
    pub name: &'a str,
    pub verifier: &'a Verifier,
    pub basis: &'a Basis,
    /// The files to freeze with it, each with its content.
    pub files: &'a [(FrozenFile, Arc<[u8]>)],
    pub scorer_version: u32,
}

impl RunFile {
    /// Oldest first, so the frozen one leads.
    pub fn scorings(&self) -> Result<Vec<Scoring>> {
        let sql = "
            SELECT id, name, hash, verifier_hash, labels_hash, scorer_version, created_at,
                   verifier, basis
            FROM scoring ORDER BY id";
        let scorings = self.database.all(sql, [], read_scoring)?;
        if scorings.first().is_none_or(Scoring::is_post_hoc) {
            return Err(Error::damaged(self.path(), "its frozen scoring is missing"));
        }
        Ok(scorings)
    }

    /// The one that was last added, or last returned to.
    pub fn latest_scoring(&self) -> Result<Scoring> {
        let sql = "
            SELECT scoring FROM scoring_return WHERE follows = (SELECT max(id) FROM scoring)
            ORDER BY id DESC LIMIT 1";
        let returned_to: Option<ScoringId> = self.database.maybe_one(sql, [], |row| row.get())?;
        let is_meant = |scoring: &Scoring| returned_to.is_none_or(|id| id == scoring.id);
        let latest = self.scorings()?.into_iter().rfind(is_meant);
        latest.ok_or_else(|| Error::damaged(self.path(), "its latest scoring is missing"))
    }

    /// Makes an earlier scoring the latest again.
    pub fn return_to_scoring(&self, lock: &Lock, scoring: ScoringId) -> Result<()> {
        let sql = "INSERT INTO scoring_return (scoring, follows) SELECT ?, max(id) FROM scoring";
        self.database
            .write(lock, |connection| connection.change(sql, [scoring]))
    }
}

fn read_scoring(row: &mut Columns<'_>) -> rusqlite::Result<Scoring> {
    Ok(Scoring {
        id: row.get()?,
        name: row.get()?,
        hash: row.get()?,
        verifier_hash: row.get()?,
        labels_hash: row.get()?,
        scorer_version: row.get()?,
        created_at: row.get()?,
        verifier: row.json()?,
        basis: row.json()?,
    })
}

pub(crate) fn insert_scoring(
    connection: &Connection,
    id: ScoringId,
    new: NewScoring<'_>,
    identity: &Identity,
) -> rusqlite::Result<()> {
    connection.change(
        "INSERT INTO scoring (id, name, hash, verifier_hash, labels_hash, scorer_version,
                              created_at, verifier, basis)
         VALUES (:id, :name, :hash, :verifier_hash, :labels_hash, :scorer_version,
                 :created_at, :verifier, :basis)",
        named_params! {
            ":id": id,
            ":name": new.name,
            ":hash": identity.hash,
            ":verifier_hash": identity.verifier_hash,
            ":labels_hash": identity.labels_hash,
            ":scorer_version": new.scorer_version,
            ":created_at": now(),
            ":verifier": Json(new.verifier),
            ":basis": Json(new.basis),
        },
    )?;
    for (file, bytes) in new.files {
        connection.change(
            "INSERT OR IGNORE INTO blob (sha256, bytes) VALUES (?, ?)",
            params![file.sha256, &bytes[..]],
        )?;
        connection.change(
            "INSERT INTO file (scoring, path, sha256) VALUES (?, ?, ?)",
            params![id, file.path, file.sha256],
        )?;
    }
    Ok(())
}

/// Replaces any earlier score, which a trial has if it was an error and has been tried again.
pub(crate) fn insert_score(
    connection: &Connection,
    scoring: ScoringId,
    trial: Position,
    score: &Score,
) -> rusqlite::Result<()> {
    let verdicts = &score.verdicts;
    let was_judged = score.judged != Verdict::NotApplicable;
    let has_recorded = verdicts.recorded != Verdict::NotApplicable;
    let output = match score.output.as_deref() {
        // The call holds that text already.
        Some(_) if score.output_is_reply => Some(""),
        output => output,
    };
    let Grades {
        values,
        fields,
        classes,
        scores,
        vote,
    } = &score.grades;
    let field_grades = fields.exceptions.as_ref().filter(|some| !some.is_empty());
    connection.change_in_order(
        "INSERT OR REPLACE INTO score (
           scoring, trial, structure, semantics, decision, protocol, success,
           success_repaired, stated_decision, confidence, judged, findings, fields, output,
           field_accuracy, values_right, values_wanted, values_given,
           field_grades, classes, scores, vote, vote_right, recorded
         ) VALUES (
           :scoring, :trial, :structure, :semantics, :decision, :protocol, :success,
           :success_repaired, :stated_decision, :confidence, :judged, :findings, :fields, :output,
           :field_accuracy, :values_right, :values_wanted, :values_given,
           :field_grades, :classes, :scores, :vote, :vote_right, :recorded
         )",
        named_params! {
            ":scoring": scoring,
            ":trial": trial,
            ":structure": verdicts.structure.as_str(),
            ":semantics": verdicts.semantics.as_str(),
            ":decision": verdicts.decision.as_str(),
            ":protocol": verdicts.protocol.as_str(),
            ":success": verdicts.success(),
            ":success_repaired": score.success_repaired,
            ":stated_decision": score.stated_decision,
            ":confidence": score.confidence,
            ":judged": was_judged.then_some(score.judged.as_str()),
            ":findings": Json(&score.findings),
            ":fields": Json(&score.fields),
            ":output": output,
            ":field_accuracy": values.map(|values| values.field_accuracy),
            ":values_right": values.map(|values| values.right),
            ":values_wanted": values.map(|values| values.wanted),
            ":values_given": values.map(|values| values.given),
            ":field_grades": field_grades.map(Json),
            ":classes": (!classes.is_empty()).then_some(Json(classes)),
            ":scores": (!scores.is_empty()).then_some(Json(scores)),
            ":vote": vote.and_then(|vote| vote.value),
            ":vote_right": vote.map(|vote| vote.is_right),
            ":recorded": has_recorded.then_some(verdicts.recorded.as_str()),
        },
    )
}
