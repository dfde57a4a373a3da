//! How far a run has come, and what it has spent.

use std::collections::BTreeSet;

use repeval_core::{Spending, Status};
use rusqlite::named_params;

use crate::columns::Columns;
use crate::{Result, RunFile};

/// Trials by status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub replied: u64,
    pub errors: u64,
    pub pending: u64,
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.replied + self.errors + self.pending
    }

    pub fn add(&mut self, status: Status) {
        match status {
            Status::Replied => self.replied += 1,
            Status::Error => self.errors += 1,
            Status::Pending => self.pending += 1,
        }
    }
}

/// A cell whose preflight brought no usable reply.
pub struct LeftOutCell {
    pub cell: usize,
    /// What it brought instead.
    pub evidence: String,
}

impl RunFile {
    /// Of the trials that rates are made of.
    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(final_call), count(error_cause), count(*) FROM measured_trial";
        self.database.one(sql, [], |row| {
            let replied: u64 = row.get()?;
            let errors: u64 = row.get()?;
            let total: u64 = row.get()?;
            Ok(Counts {
                replied,
                errors,
                pending: total.saturating_sub(replied + errors),
            })
        })
    }

    /// Whether any call of the cell has had a reply, its preflight included.
    pub fn has_reply_in(&self, cell: usize) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM trial CROSS JOIN call ON call.trial = position
                WHERE cell = ? AND state = 'replied'
            )";
        self.database.one(sql, [cell], |row| row.get())
    }

    /// Starts from the calls, so that a new run answers at once however many trials it has.
    pub fn has_reply_from(&self, model: usize) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM call CROSS JOIN trial ON position = call.trial
                WHERE state = 'replied' AND cell IN (SELECT value FROM json_each(?))
            )";
        let cells = serde_json::json!(self.experiment.cells_of(model)).to_string();
        self.database.one(sql, [cells], |row| row.get())
    }

    /// The indexes of the models that have pending trials, open batches or, if they are to be tried
    /// again, errors.
    pub fn models_with_work(&self, retry_errors: bool) -> Result<Vec<usize>> {
        let sql = "
            SELECT cell FROM measured_trial
            WHERE status = 'pending' OR (:retry_errors AND error_message IS NOT NULL)
            UNION
            SELECT cell FROM trial
            WHERE preflight AND (status = 'pending' OR (:retry_errors AND status = 'error'))
            UNION
            SELECT cell FROM call CROSS JOIN trial ON position = call.trial
            WHERE state = 'sent' AND batch IS NOT NULL";
        let parameters = named_params! { ":retry_errors": retry_errors };
        let cells = &self.experiment.cells;
        let with_work = self
            .database
            .all(sql, parameters, |row| row.index(cells.len()))?;
        let models: BTreeSet<_> = with_work
            .into_iter()
            .map(|cell| cells[cell].model)
            .collect();
        Ok(models.into_iter().collect())
    }

    /// How many trials have a first reply, and a repair that got none.
    pub fn unanswered_repairs(&self) -> Result<u64> {
        let conditions = &self.experiment.conditions;
        if conditions.iter().all(|condition| condition.repairs == 0) {
            return Ok(0);
        }
        let sql = "
            SELECT count(*) FROM measured_trial
            WHERE status = 'replied' AND error_message IS NOT NULL";
        self.database.one(sql, [], |row| row.get())
    }

    /// A request that was refused for what it holds does not count: it would be refused again.
    pub fn has_errors_worth_retrying(&self) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM measured_trial
                WHERE error_message IS NOT NULL
                  AND coalesce(error_cause, '') NOT IN ('request_rejected', 'target_error')
            )";
        self.database.one(sql, [], |row| row.get())
    }

    pub fn left_out(&self) -> Result<Vec<LeftOutCell>> {
        let sql = "SELECT cell, evidence FROM left_out_cells ORDER BY cell";
        self.database.all(sql, [], |row| {
            Ok(LeftOutCell {
                cell: row.index(self.experiment.cells.len())?,
                evidence: row.get()?,
            })
        })
    }

    /// All that counts against the run's budget.
    pub fn spending(&self) -> Result<Spending> {
        self.spending_where("NOT reused")
    }

    /// The sum over the calls that meet an SQL `condition`. SQL itself would add in floating point.
    pub(crate) fn spending_where(&self, condition: &str) -> Result<Spending> {
        let sql = format!("SELECT cost_usd, allowance_usd FROM call WHERE {condition}");
        self.database.read(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let mut rows = statement.query([])?;
            let mut spending = Spending::default();
            while let Some(row) = rows.next()? {
                let mut row = Columns::of(row);
                let cost = row.money()?;
                let allowance = row.money()?;
                spending.add_call(cost, allowance);
            }
            Ok(spending)
        })
    }
}
