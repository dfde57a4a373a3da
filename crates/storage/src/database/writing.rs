//! Transactions on an open run. None may begin inside the `visit` of [`Database::each`].

use std::cell::Ref;
use std::ops::Deref;

use rusqlite::Connection;

use super::{Access, Database, connect, format, log, stand_ins};
use crate::error::InFile;
use crate::{Lock, Result};

impl Database {
    /// Makes `changes` in one transaction.
    pub(crate) fn write<T>(
        &self,
        lock: &Lock,
        changes: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let transaction = self.begin(lock)?;
        let result = changes(&transaction).in_file(&self.path)?;
        transaction.commit().in_file(&self.path)?;
        Ok(result)
    }

    /// Begins a transaction, and upgrades an older format inside it. So if it fails or is dropped,
    /// the run keeps its format, and the release that made it can still open it.
    pub(crate) fn begin(&self, _lock: &Lock) -> Result<Transaction<'_>> {
        self.allow_writing()?;
        let transaction = Transaction::begin(self.connection.borrow()).in_file(&self.path)?;
        stand_ins::remove(&transaction).in_file(&self.path)?;
        format::upgrade(&transaction).in_file(&self.path)?;
        // Once the file has changed, a log that it has lost is of no more use.
        log::unmark(&transaction).in_file(&self.path)?;
        Ok(transaction)
    }

    /// A connection for the writer's thread, to a run that has the current format.
    pub(crate) fn connect_writer(&self, lock: &Lock) -> Result<Connection> {
        self.allow_writing()?;
        if self.read(format::of)? < format::CURRENT {
            self.write(lock, |_| Ok(()))?;
        }
        let database = Self::read_write(&self.path).in_file(&self.path)?;
        Ok(database.connection.into_inner())
    }

    fn allow_writing(&self) -> Result<()> {
        let Access::Untouched(untouched) = self.access.get() else {
            return Ok(());
        };
        untouched.check_unchanged(&self.path)?;
        let writable = connect::read_write(&self.path).in_file(&self.path)?;
        // This closes the old connection before the new one reads anything. Otherwise they would
        // share its mapping of the log's index, which is read-only.
        *self.connection.borrow_mut() = writable;
        self.access.set(Access::ReadWrite);
        self.read(connect::configure)?;
        self.add_stand_ins()
    }
}

/// A write transaction, which is rolled back unless it is committed. The one of `rusqlite` cannot
/// own the borrow of its connection.
pub(crate) struct Transaction<'a> {
    connection: Ref<'a, Connection>,
}

impl<'a> Transaction<'a> {
    fn begin(connection: Ref<'a, Connection>) -> rusqlite::Result<Self> {
        connection.execute_batch("BEGIN IMMEDIATE")?;
        Ok(Self { connection })
    }

    pub(crate) fn commit(self) -> rusqlite::Result<()> {
        self.connection.execute_batch("COMMIT")
    }
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            // If even this fails, closing the connection rolls back.
            let _ = self.connection.execute_batch("ROLLBACK");
        }
    }
}
