//! What reviewers have said of a run's outputs.

use repeval_core::{Reviewer, Word};
use rusqlite::{Connection, named_params};

use crate::columns::Statements;
use crate::{Lock, Position, Result, RunFile, now};

/// One reviewer's verdict on one trial.
#[derive(Clone, Debug)]
pub struct Review {
    pub position: Position,
    /// The trial's id.
    pub trial: String,
    pub task: usize,
    pub reviewer: Reviewer,
    pub passes: bool,
    pub note: Option<String>,
}

impl RunFile {
    /// All are stored, or none. Each replaces its reviewer's earlier verdict on the same trial.
    pub fn add_reviews(&self, lock: &Lock, reviews: &[Review]) -> Result<()> {
        let imported_at = now();
        self.database.write(lock, |connection| {
            for review in reviews {
                insert_review(connection, review, &imported_at)?;
            }
            Ok(())
        })
    }

    /// By trial, and then in the order of importing.
    pub fn reviews(&self) -> Result<Vec<Review>> {
        self.reviews_until(None)
    }

    /// The ids of the trials that have a review from after `time`.
    pub fn reviewed_after(&self, time: &str) -> Result<Vec<String>> {
        let sql = "
            SELECT trial.id FROM review JOIN trial ON position = review.trial
            WHERE imported_at > ?";
        self.database.all(sql, [time], |row| row.get())
    }

    /// Like [`Self::reviews`], without those that were imported after `time`.
    pub fn reviews_until(&self, time: Option<&str>) -> Result<Vec<Review>> {
        let sql = "
            SELECT position, trial.id, task, reviewer, kind, adjudicates, passes, note
            FROM main.review JOIN trial ON position = review.trial
            WHERE ?1 IS NULL OR imported_at <= ?1
            ORDER BY position, review.rowid";
        self.database.all(sql, [time], |row| {
            Ok(Review {
                position: row.get()?,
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
        })
    }
}

fn insert_review(
    connection: &Connection,
    review: &Review,
    imported_at: &str,
) -> rusqlite::Result<()> {
    connection.change(
        "INSERT OR REPLACE INTO review (
           trial, reviewer, adjudicates, kind, passes, note, imported_at
         ) VALUES (
           :trial, :reviewer, :adjudicates, :kind, :passes, :note, :imported_at
         )",
        named_params! {
            ":trial": review.position,
            ":reviewer": review.reviewer.name,
            ":adjudicates": review.reviewer.adjudicates,
            ":kind": review.reviewer.kind.as_str(),
            ":passes": review.passes,
            ":note": review.note,
            ":imported_at": imported_at,
        },
    )
}
