//! The record of how each `run` or `resume` operated.

use std::collections::BTreeMap;

use repeval_core::Limits;
use rusqlite::{OptionalExtension, params};

use crate::columns::{Columns, Json};
use crate::error::InFile;
use crate::{Lock, Result, RunFile, TOOL_VERSION, now};

/// How one `run` or `resume` operated.
#[derive(Clone, Debug)]
pub struct Launch {
    pub limits: Limits,
    /// By model.
    pub base_urls: BTreeMap<String, String>,
}

impl RunFile {
    pub fn last_launch(&self) -> Result<Option<Launch>> {
        let sql = "SELECT limits, base_urls FROM launch ORDER BY id DESC LIMIT 1";
        let launch = |row: &mut Columns<'_>| {
            Ok(Launch {
                limits: row.json()?,
                base_urls: row.json()?,
            })
        };
        self.one(sql, [], launch).optional().in_file(self.path())
    }

    /// Records a launch. Calls still in flight become lost, and their number is returned. Those in batches are kept if
    /// the launch will collect them.
    pub fn begin_launch(&self, _lock: &Lock, launch: &Launch) -> Result<usize> {
        let record = || {
            let transaction = self.connection.unchecked_transaction()?;
            transaction.execute(
                "INSERT INTO launch (started_at, tool_version, limits, base_urls) VALUES (?, ?, ?, ?)",
                params![now(), TOOL_VERSION, Json(&launch.limits), Json(&launch.base_urls)],
            )?;
            let sql = "UPDATE call SET state = 'lost', error = 'lost: the run ended while this call was in flight' WHERE state = 'sent' AND (batch IS NULL OR NOT ?)";
            let lost = transaction.execute(sql, [launch.limits.batch])?;
            transaction.commit().map(|()| lost)
        };
        record().in_file(self.path())
    }
}
