//! The batches that a run is waiting for.

use jiff::Timestamp;
use repeval_core::Usd;

use crate::columns::Columns;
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
        let batch = |row: &mut Columns<'_>| {
            Ok(OpenBatch {
                token: row.get()?,
                model: row.index(self.experiment.models.len())?,
                created_at: row.get::<String>()?.parse().unwrap_or_default(),
                provider_id: row.get()?,
                calls: row.get()?,
            })
        };
        self.all(sql, [], batch)
    }

    pub fn queued_calls(&self, token: &str) -> Result<Vec<QueuedCall>> {
        let sql = "SELECT id, trial, allowance_usd FROM call WHERE state = 'sent' AND batch = ?";
        self.all(sql, [token], |row| {
            Ok(QueuedCall {
                id: CallId(row.get()?),
                trial: Position(row.get()?),
                allowance: row.money()?,
            })
        })
    }
}
