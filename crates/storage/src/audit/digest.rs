//! One hash of all that a run holds.
//!
//! Users cite it, so it may never change for a run that has not. It goes by rows and not by the
//! file's bytes. An empty table and a value that is its column's default add nothing, and that is
//! all that a migration brings, so an upgrade leaves it as it is.

use repeval_core::Hasher;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use crate::columns::Statements;
use crate::database::format;
use crate::{Result, RunFile};

/// These say what became of the file, and nothing of the experiment.
const TABLES: &str = "
    SELECT name FROM sqlite_schema
    WHERE type = 'table' AND name NOT IN ('upgrade', 'log_mark') AND name NOT GLOB 'sqlite_*'
    ORDER BY name";

impl RunFile {
    pub fn digest(&self) -> Result<String> {
        self.database.read(|connection| {
            // Names are taken from our own migrations, since the run may be a stranger's.
            let layout = format::empty(format::CURRENT)?;
            let mut hasher = Hasher::default();
            for table in layout.all(TABLES, [], |row| row.get::<String>())? {
                let mut statement = connection.prepare(&rows_query(&layout, &table)?)?;
                let mut rows = statement.query([])?;
                while let Some(row) = rows.next()? {
                    hasher = add_row(hasher.bytes(&table), row)?;
                }
            }
            Ok(hasher.hex())
        })
    }
}

/// All rows in the order of their key, with null in place of a default.
fn rows_query(layout: &Connection, table: &str) -> rusqlite::Result<String> {
    let values = r#"
        SELECT printf('nullif("%w", %s)', name, coalesce(dflt_value, 'NULL'))
        FROM pragma_table_info(?) ORDER BY cid"#;
    let keys = r#"SELECT printf('"%w"', name) FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk"#;
    let list = |sql| -> rusqlite::Result<String> {
        let items = layout.all(sql, [table], |row| row.get::<String>())?;
        Ok(items.join(", "))
    };
    let values = list(values)?;
    let keys = list(keys)?;
    Ok(format!(r#"SELECT {values} FROM "{table}" ORDER BY {keys}"#))
}

/// Each value follows its column's number. A migration adds columns only at the end.
fn add_row(mut hasher: Hasher, row: &Row<'_>) -> rusqlite::Result<Hasher> {
    for column in 0..row.as_ref().column_count() {
        let number = [column as u8];
        hasher = match row.get_ref(column)? {
            ValueRef::Null => hasher,
            ValueRef::Integer(value) => hasher.bytes(number).bytes(value.to_le_bytes()),
            ValueRef::Real(value) => hasher.bytes(number).bytes(value.to_le_bytes()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => hasher.bytes(number).bytes(bytes),
        };
    }
    Ok(hasher)
}
