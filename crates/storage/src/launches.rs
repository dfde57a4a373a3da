//! The record of how each `run` or `resume` operated.

use std::collections::BTreeMap;

use repeval_core::Limits;
use rusqlite::named_params;

use crate::columns::Json;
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
        self.database.maybe_one(sql, [], |row| {
            Ok(Launch {
                limits: row.json()?,
                base_urls: row.json()?,
            })
        })
    }

    /// Records a launch. Calls still in flight become lost, and their number is returned. Those in
    /// batches are kept if the launch will collect them.
    pub fn begin_launch(&self, lock: &Lock, launch: &Launch) -> Result<usize> {
        self.database.write(lock, |connection| {
            connection.execute(
                "INSERT INTO launch (started_at, tool_version, limits, base_urls)
                 VALUES (:started_at, :tool_version, :limits, :base_urls)",
                named_params! {
                    ":started_at": now(),
                    ":tool_version": TOOL_VERSION,
                    ":limits": Json(&launch.limits),
                    ":base_urls": Json(&launch.base_urls),
                },
            )?;
            connection.execute(
                "UPDATE call
                 SET state = 'lost', error = 'lost: the run ended while this call was in flight'
                 WHERE state = 'sent' AND (batch IS NULL OR NOT :collects_batches)",
                named_params! { ":collects_batches": launch.limits.batch },
            )
        })
    }
}
