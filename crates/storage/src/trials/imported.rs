//! Reads what came with a trial that was made elsewhere.

use repeval_core::{Import, Imported, Message, Role};
use rusqlite::Connection;

use super::StoredTrial;
use crate::columns::Statements;
use crate::tasks::Setups;

/// Also gives the trial its own prompt, if it has one.
pub(super) fn add_import(
    connection: &Connection,
    import: &Import,
    setups: &mut Setups,
    trial: &mut StoredTrial,
) -> rusqlite::Result<()> {
    let sql = "
        SELECT file, number, answer, has_schema, verdict, scores, own_setup, own_message
        FROM imported WHERE trial = ?";
    connection.one(sql, [trial.position], |row| {
        trial.imported = Some(Box::new(Imported {
            file: row.index(import.files.len())?,
            number: row.get()?,
            answer: row.word()?,
            has_schema: row.get()?,
            verdict: row.word()?,
            scores: row.maybe_json()?.unwrap_or_default(),
        }));
        if let Some(setup) = row.get()? {
            trial.prompt.setup = setups.get(connection, setup)?;
            trial.prompt.message = Message::text(Role::User, row.get::<String>()?);
        }
        Ok(())
    })
}
