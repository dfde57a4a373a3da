//! Each call's raw response, beside what was made of it.

use repeval_core::{Reply, Usd};

use crate::calls::{read_reply, replies_query};
use crate::columns::Columns;
use crate::{CallId, Error, Result, RunFile};

pub struct RawCall {
    pub id: CallId,
    /// The id of its trial, and that trial's cell. `None` for a judge's call.
    pub trial: Option<String>,
    pub cell: Option<usize>,
    /// The hash of the judge that was asked.
    pub judge: Option<String>,
    pub is_marked_replied: bool,
    pub is_reused: bool,
    pub was_batched: bool,
    pub http_status: Option<u16>,
    pub response: Option<Vec<u8>>,
    pub cost: Option<Usd>,
    /// As stored.
    pub reply: Option<Reply>,
}

/// A call that was copied from another run has lost its batch, but still has no latency.
const COLUMNS: &str = "
    id,
    (SELECT trial.id FROM trial WHERE position = call.trial),
    (SELECT cell FROM trial WHERE position = call.trial),
    judge, state = 'replied', reused, latency_ms IS NULL,
    http_status, response, cost_usd, fingerprint";

impl RunFile {
    /// In the order of sending.
    pub fn each_raw_call<E: From<Error>>(
        &self,
        visit: impl FnMut(RawCall) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = replies_query(COLUMNS, "true");
        self.database.each(&sql, [], read_call, visit)
    }
}

fn read_call(row: &mut Columns<'_>) -> rusqlite::Result<RawCall> {
    Ok(RawCall {
        id: row.get()?,
        trial: row.get()?,
        cell: row.get()?,
        judge: row.get()?,
        is_marked_replied: row.get()?,
        is_reused: row.get()?,
        was_batched: row.get()?,
        http_status: row.get()?,
        response: row.raw()?.as_bytes_or_null()?.map(<[u8]>::to_vec),
        cost: row.money()?,
        reply: read_whole_reply(row)?,
    })
}

fn read_whole_reply(row: &mut Columns<'_>) -> rusqlite::Result<Option<Reply>> {
    let fingerprint = row.get()?;
    Ok(read_reply(row)?.map(|reply| Reply {
        fingerprint,
        ..reply
    }))
}
