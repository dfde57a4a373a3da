//! What judges and reviewers have said of a run's outputs.

use repeval_core::{Calibration, Reply, Reviewer, Spending, Word};
use rusqlite::params;

use crate::columns::{Columns, Json};
use crate::error::InFile;
use crate::history::{replies_query, reply};
use crate::{Lock, Position, Result, RunFile, now};

/// One reviewer's verdict on one trial.
#[derive(Clone, Debug)]
pub struct Review {
    pub position: Position,
    pub trial: String,
    pub task: usize,
    pub reviewer: Reviewer,
    pub passes: bool,
    pub note: Option<String>,
}

impl RunFile {
    /// Before its first call.
    pub fn add_judge(&self, _lock: &Lock, hash: &str, requested_model: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO judge (hash, requested_model) VALUES (?, ?)";
        self.connection
            .execute(sql, [hash, requested_model])
            .map(drop)
            .in_file(self.path())
    }

    /// Each with the hash of its question.
    pub fn judge_replies(&self, judge: &str) -> Result<Vec<(String, Reply)>> {
        let sql = replies_query("question", "trial IS NULL AND judge = ?");
        let replies = self.all(&sql, [judge], |row| Ok(Some(row.get()?).zip(reply(row)?)))?;
        Ok(replies.into_iter().flatten().collect())
    }

    /// Of every judge, calibration included.
    pub fn judge_spending(&self) -> Result<Spending> {
        self.spending_on("trial IS NULL")
    }

    pub fn add_calibration(
        &self,
        _lock: &Lock,
        judge: &str,
        calibration: &Calibration,
    ) -> Result<()> {
        let sql = "INSERT INTO calibration (judge, result) VALUES (?, ?)";
        self.connection
            .execute(sql, params![judge, Json(calibration)])
            .map(drop)
            .in_file(self.path())
    }

    pub fn latest_calibration(&self, judge: &str) -> Result<Option<Calibration>> {
        let sql = "SELECT result FROM calibration WHERE judge = ? ORDER BY id DESC LIMIT 1";
        Ok(self.all(sql, [judge], |row| row.json())?.pop())
    }

    /// All are stored, or none.
    pub fn add_reviews(&self, _lock: &Lock, reviews: &[Review]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO review (trial, reviewer, adjudicates, kind, passes, note, imported_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        let store = || {
            let (transaction, now) = (self.connection.unchecked_transaction()?, now());
            for Review {
                position,
                reviewer,
                passes,
                note,
                ..
            } in reviews
            {
                let row = params![
                    position.0,
                    reviewer.name,
                    reviewer.adjudicates,
                    reviewer.kind.as_str(),
                    passes,
                    note,
                    now
                ];
                transaction.prepare_cached(sql)?.execute(row)?;
            }
            transaction.commit()
        };
        store().in_file(self.path())
    }

    /// By trial, and then in the order of importing.
    pub fn reviews(&self) -> Result<Vec<Review>> {
        let sql = "SELECT position, trial.id, task, reviewer, kind, adjudicates, passes, note
                   FROM review JOIN trial ON position = review.trial ORDER BY position, review.rowid";
        let review = |row: &mut Columns<'_>| {
            Ok(Review {
                position: Position(row.get()?),
                trial: row.get()?,
                task: row.get()?,
                reviewer: Reviewer {
                    name: row.get()?,
                    kind: row.word()?,
                    adjudicates: row.get()?,
                },
                passes: row.get()?,
                note: row.get()?,
            })
        };
        self.all(sql, [], review)
    }
}
