//! Makes a run of an older format look current to one connection, without copying or changing it.
//!
//! SQLite looks a name up among a connection's temporary objects first. So a table that the run
//! lacks gets an empty temporary one, a table that lacks columns is hidden behind a view that adds
//! their defaults, and every view is defined again over those. It is all worked out from the
//! migrations, and gives what they would, as long as they only add.
//!
//! A view has no `rowid` and no index. A query that needs either names the table as `main.TABLE`,
//! and takes from it only the columns that format 1 has.

use rusqlite::Connection;

use super::connect;
use super::format::{CURRENT, MIGRATIONS};
use crate::columns::Statements;

/// A table or a view.
struct Object {
    name: String,
    /// `table` or `view`, as SQL spells it.
    kind: String,
    definition: String,
}

struct Column {
    name: String,
    /// As SQL.
    default: String,
}

/// Adds what a run of `format` lacks.
pub(super) fn add(connection: &Connection, format: u32) -> rusqlite::Result<()> {
    if format == CURRENT {
        return Ok(());
    }
    let applied = &MIGRATIONS[..format as usize];
    add_between(connection, applied, MIGRATIONS)
}

/// Removes them all, so that names stand for the run's own tables again.
pub(super) fn remove(connection: &Connection) -> rusqlite::Result<()> {
    for Object { name, kind, .. } in objects(connection, "temp")? {
        connection.execute_batch(&format!(r#"DROP {kind} temp."{name}""#))?;
    }
    Ok(())
}

/// No name or SQL is taken from the run, which may be a stranger's. Both sides of the comparison
/// are empty databases, made from our own migrations.
fn add_between(connection: &Connection, applied: &[&str], all: &[&str]) -> rusqlite::Result<()> {
    let old = empty_database(applied)?;
    let current = empty_database(all)?;
    for object in objects(&current, "main")? {
        if let Some(stand_in) = stand_in(&object, &old, &current)? {
            connection.execute_batch(&stand_in)?;
        }
    }
    Ok(())
}

/// The statement that makes the stand-in for `object`, if it needs one.
fn stand_in(
    object: &Object,
    old: &Connection,
    current: &Connection,
) -> rusqlite::Result<Option<String>> {
    let name = &object.name;
    if object.kind == "view" || !old.table_exists(None, name.as_str())? {
        let temporary = object.definition.replacen("CREATE", "CREATE TEMP", 1);
        return Ok(Some(temporary));
    }

    let old_columns = columns(old, name)?;
    let current_columns = columns(current, name)?;
    // A migration can add a column only after all others.
    let added = &current_columns[old_columns.len()..];
    if added.is_empty() {
        return Ok(None);
    }
    let mut selected = Vec::new();
    for Column { name, .. } in &old_columns {
        selected.push(format!(r#""{name}""#));
    }
    for Column { name, default } in added {
        selected.push(format!(r#"{default} AS "{name}""#));
    }
    let selected = selected.join(", ");
    Ok(Some(format!(
        r#"CREATE TEMP VIEW "{name}" AS SELECT {selected} FROM main."{name}""#
    )))
}

fn empty_database(migrations: &[&str]) -> rusqlite::Result<Connection> {
    let connection = connect::in_memory()?;
    for migration in migrations {
        connection.execute_batch(migration)?;
    }
    Ok(connection)
}

fn objects(connection: &Connection, schema: &str) -> rusqlite::Result<Vec<Object>> {
    let sql = format!(
        "SELECT name, type, sql FROM {schema}.sqlite_schema
         WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    );
    connection.all(&sql, [], |row| {
        Ok(Object {
            name: row.get()?,
            kind: row.get()?,
            definition: row.get()?,
        })
    })
}

fn columns(connection: &Connection, table: &str) -> rusqlite::Result<Vec<Column>> {
    let sql = "SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?) ORDER BY cid";
    connection.all(sql, [table], |row| {
        Ok(Column {
            name: row.get()?,
            default: row.get()?,
        })
    })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use rusqlite::types::Value;

    use super::*;
    use crate::database::untouched::Untouched;

    /// Every kind of change that a migration may make.
    const LATER_MIGRATION: &str = "
        ALTER TABLE trial ADD COLUMN source TEXT;
        ALTER TABLE call ADD COLUMN streamed INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE score ADD COLUMN grades TEXT NOT NULL DEFAULT '{}';
        CREATE TABLE event (call INTEGER NOT NULL REFERENCES call, bytes BLOB) STRICT;
        CREATE INDEX event_by_call ON event (call);
        DROP VIEW schemas;
        CREATE VIEW schemas AS SELECT hash, length(text) AS size FROM schema;
        CREATE VIEW grades AS
        SELECT position, source, grades FROM measured_trial LEFT JOIN score ON trial = position;";

    /// Reads a run of format 1 through its stand-ins, and a copy that was really migrated.
    #[track_caller]
    fn assert_reads_as_if_migrated(migrations: &[&str]) {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/files/format-1.db");
        let (applied, missing) = migrations.split_at(1);
        let untouched = Untouched::choose(&fixture).unwrap();
        let old = untouched.connect(&fixture).unwrap();
        add_between(&old, applied, migrations).unwrap();

        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("copy.db");
        fs::write(&copy, fs::read(&fixture).unwrap()).unwrap();
        let migrated = connect::read_write(&copy).unwrap();
        for migration in missing {
            migrated.execute_batch(migration).unwrap();
        }

        for Object { name, .. } in objects(&migrated, "main").unwrap() {
            assert_eq!(contents(&old, &name), contents(&migrated, &name), "{name}");
        }
    }

    /// The names of the columns, and then each row, in no order of their own.
    fn contents(connection: &Connection, name: &str) -> Vec<String> {
        let sql = format!("SELECT * FROM {name}");
        let statement = connection.prepare(&sql).unwrap();
        let mut rows = connection
            .all(&sql, [], |row| {
                let values = (0..statement.column_count()).map(|_| row.get::<Value>());
                Ok(format!("{:?}", values.collect::<Result<Vec<_>, _>>()?))
            })
            .unwrap();
        rows.sort();
        let names = statement.column_names().map(str::to_owned);
        names.chain(rows).collect()
    }

    #[test]
    fn the_migrations_do_nothing_that_stand_ins_cannot() {
        assert_reads_as_if_migrated(MIGRATIONS);
    }

    #[test]
    fn new_tables_columns_and_views_get_stand_ins() {
        assert_reads_as_if_migrated(&[MIGRATIONS[0], LATER_MIGRATION]);
    }
}
