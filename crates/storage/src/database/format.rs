//! The formats of a run file, and the migrations that lead from each to the next.

use std::path::Path;

use rusqlite::{Connection, named_params};

use super::connect;
use crate::{Error, Result, TOOL_VERSION, now};

/// A run's format is the number of these that have been applied. A released one is never edited.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/001_run.sql"),
    include_str!("../../migrations/002_upgrades.sql"),
];

pub(crate) const CURRENT: u32 = MIGRATIONS.len() as u32;

/// "rEvl", in the file's header.
pub(super) const APPLICATION_ID: u32 = 0x7245_766c;

pub(crate) fn of(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Refuses a format that this version does not know.
pub(super) fn check(path: &Path, format: u32) -> Result<()> {
    if format == 0 {
        return Err(Error::damaged(path, "it has no format number"));
    }
    if format > CURRENT {
        return Err(Error::TooNew {
            path: path.to_owned(),
            format,
        });
    }
    Ok(())
}

/// Makes an empty file a run of the current format, with no rows.
pub(crate) fn create(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    migrate_from(connection, 0)
}

/// A run of `format` with no rows, in memory.
pub(crate) fn empty(format: u32) -> rusqlite::Result<Connection> {
    let connection = connect::in_memory()?;
    connection.execute_batch("PRAGMA foreign_keys = OFF")?;
    for migration in MIGRATIONS.iter().take(format as usize) {
        connection.execute_batch(migration)?;
    }
    Ok(connection)
}

/// Brings a run to the current format, if it has an older one, as part of the caller's transaction.
pub(crate) fn upgrade(connection: &Connection) -> rusqlite::Result<()> {
    let format = of(connection)?;
    if format >= CURRENT {
        return Ok(());
    }
    migrate_from(connection, format)?;
    connection.execute(
        "INSERT INTO upgrade (from_format, to_format, tool_version, upgraded_at)
         VALUES (:from_format, :to_format, :tool_version, :upgraded_at)",
        named_params! {
            ":from_format": format,
            ":to_format": CURRENT,
            ":tool_version": TOOL_VERSION,
            ":upgraded_at": now(),
        },
    )?;
    Ok(())
}

fn migrate_from(connection: &Connection, format: u32) -> rusqlite::Result<()> {
    for migration in &MIGRATIONS[format as usize..] {
        connection.execute_batch(migration)?;
    }
    connection.pragma_update(None, "user_version", CURRENT)
}
