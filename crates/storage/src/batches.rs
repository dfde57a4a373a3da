//! The batches that a run is waiting for.

use jiff::Timestamp;
use repeval_core::Usd;

use crate::{CallId, Position, Result, RunFile};

/// A batch with calls that have no result yet.
pub struct OpenBatch {
    /// Our own name for it, which each of its calls' ids starts with.
    pub token: String,
    pub model: usize,
    pub created_at: Timestamp,
    /// `None` if the run ended, or the connection broke, before the provider confirmed it.
    pub provider_id: Option<String>,
    /// How many have no result yet.
    pub calls: usize,
}

/// A call in a batch that has no result yet.
pub struct QueuedCall {
    pub id: CallId,
    pub trial: Position,
    pub allowance: Option<Usd>,
}

impl RunFile {
    /// Oldest first.
    pub fn open_batches(&self) -> Result<Vec<OpenBatch>> {
        let sql = "
            SELECT token, model, created_at, provider_id, count(*)
            FROM call CROSS JOIN main.batch ON token = call.batch
            WHERE state = 'sent'
            GROUP BY batch.rowid";
        self.database.all(sql, [], |row| {
            Ok(OpenBatch {
                token: row.get()?,
                model: row.index(self.experiment.models.len())?,
                created_at: row.get::<String>()?.parse().unwrap_or_default(),
                provider_id: row.get()?,
                calls: row.get()?,
            })
        })
    }

    pub fn queued_calls(&self, token: &str) -> Result<Vec<QueuedCall>> {
        let sql = "SELECT id, trial, allowance_usd FROM call WHERE state = 'sent' AND batch = ?";
        self.database.all(sql, [token], |row| {
            Ok(QueuedCall {
                id: row.get()?,
                trial: row.get()?,
                allowance: row.money()?,
            })
        })
    }
}
