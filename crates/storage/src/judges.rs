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

pub struct StoredCalibration {
    /// The judge's hash.
    pub judge: String,
    pub calibration: Calibration,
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

    /// Whether this run has paid for a reply of the judge, as opposed to reusing one.
    pub fn has_asked_judge(&self, judge: &str) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM call
                WHERE trial IS NULL AND judge = ? AND state = 'replied' AND NOT reused
            )";
        self.database.one(sql, [judge], |row| row.get())
    }

    /// How many replies of judges it has taken over from other runs.
    pub fn reused_judge_replies(&self) -> Result<u64> {
        let sql = "SELECT count(*) FROM reused_answer";
        self.database.one(sql, [], |row| row.get())
    }

    /// What this run has paid to every judge, calibration included.
    pub fn judge_spending(&self) -> Result<Spending> {
        self.spending_where("trial IS NULL AND NOT reused")
    }

    /// What other runs paid for the replies that this one took over.
    pub fn reused_judge_spending(&self) -> Result<Spending> {
        self.spending_where("trial IS NULL AND reused")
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

    /// Those of every judge. One that was taken over twice is listed once.
    pub fn calibrations(&self) -> Result<Vec<StoredCalibration>> {
        let sql = "SELECT DISTINCT judge, result FROM calibration";
        self.database.all(sql, [], |row| {
            Ok(StoredCalibration {
                judge: row.get()?,
                calibration: row.json()?,
            })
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
