//! The batches that a run is waiting for.

use jiff::Timestamp;
use repeval_core::Usd;
use rusqlite::Row;

use crate::columns::Typed;
use crate::{CallId, Position, Result, RunFile};

pub struct OpenBatch {
    pub token: String,
    pub model: usize,
    pub created_at: Timestamp,
    /// `None` if the run ended, or the connection broke, before the provider confirmed it.
    pub provider_id: Option<String>,
    /// Those that have no result yet.
    pub calls: usize,
}

pub struct QueuedCall {
    pub id: CallId,
    pub trial: Position,
    pub allowance: Option<Usd>,
}

impl RunFile {
    /// Oldest first.
    pub fn open_batches(&self) -> Result<Vec<OpenBatch>> {
        let sql =
            "SELECT token, model, created_at, provider_id, count(*) FROM call CROSS JOIN batch ON token = call.batch
                   WHERE state = 'sent' GROUP BY batch.rowid";
        let batch = |row: &Row<'_>| {
            Ok(OpenBatch {
                token: row.get(0)?,
                model: row.index(1, self.experiment.models.len())?,
                created_at: row.get::<_, String>(2)?.parse().unwrap_or_default(),
                provider_id: row.get(3)?,
                calls: row.get(4)?,
            })
        };
        self.all(sql, [], batch)
    }

    pub fn queued_calls(&self, token: &str) -> Result<Vec<QueuedCall>> {
        let sql = "SELECT id, trial, allowance_usd FROM call WHERE state = 'sent' AND batch = ?";
        self.all(sql, [token], |row| {
            Ok(QueuedCall { id: CallId(row.get(0)?), trial: Position(row.get(1)?), allowance: row.money(2)? })
        })
    }
}
