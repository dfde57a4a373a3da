//! What judges have said of a run's outputs, and how they did against labels.
//!
//! A judge is known by the hash of its model, settings, rubric and fields.

use repeval_core::{Calibration, Reply, Spending};
use rusqlite::params;

use crate::calls::{read_reply, replies_query};
use crate::columns::{Columns, Json, Statements};
use crate::{Lock, Result, RunFile};

pub struct JudgeReply {
    /// The hash of what the judge was asked.
    pub question: String,
    pub reply: Reply,
}

impl RunFile {
    /// Puts a judge on record, before its first call.
    pub fn add_judge(&self, lock: &Lock, hash: &str, requested_model: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO judge (hash, requested_model) VALUES (?, ?)";
        self.database.write(lock, |connection| {
            connection.change(sql, [hash, requested_model])
        })
    }

    /// In the order of asking.
    pub fn judge_replies(&self, judge: &str) -> Result<Vec<JudgeReply>> {
        let sql = replies_query("question", "trial IS NULL AND judge = ?");
        let calls = self.database.all(&sql, [judge], read_judge_reply)?;
        Ok(calls.into_iter().flatten().collect())
    }

    /// Of every judge, calibration included.
    pub fn judge_spending(&self) -> Result<Spending> {
        self.spending_where("trial IS NULL")
    }

    pub fn add_calibration(
        &self,
        lock: &Lock,
        judge: &str,
        calibration: &Calibration,
    ) -> Result<()> {
        let sql = "INSERT INTO calibration (judge, result) VALUES (?, ?)";
        self.database.write(lock, |connection| {
            connection.change(sql, params![judge, Json(calibration)])
        })
    }

    pub fn latest_calibration(&self, judge: &str) -> Result<Option<Calibration>> {
        let sql = "SELECT result FROM calibration WHERE judge = ? ORDER BY id DESC LIMIT 1";
        self.database.maybe_one(sql, [judge], |row| row.json())
    }
}

/// `None` for a call that brought no reply.
fn read_judge_reply(row: &mut Columns<'_>) -> rusqlite::Result<Option<JudgeReply>> {
    let question = row.get()?;
    let reply = read_reply(row)?;
    Ok(reply.map(|reply| JudgeReply { question, reply }))
}
