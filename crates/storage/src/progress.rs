//! How far a run has come, and what it has spent.

use repeval_core::{Spending, Status};

use crate::columns::Columns;
use crate::error::InFile;
use crate::{Error, Result, RunFile};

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

impl RunFile {
    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(final_call), count(error_cause), count(*) FROM measured_trial";
        let counts = |row: &mut Columns<'_>| {
            let [replied, errors, total]: [u64; 3] = [row.get()?, row.get()?, row.get()?];
            Ok(Counts {
                replied,
                errors,
                pending: total.saturating_sub(replied + errors),
            })
        };
        self.one(sql, [], counts).in_file(self.path())
    }

    /// The indexes of the models that have pending trials or, if those count, errors.
    pub fn models_with_work(&self, errors_count: bool) -> Result<Vec<usize>> {
        let sql = "SELECT cell FROM measured_trial WHERE status = 'pending' OR (?1 AND error_message IS NOT NULL)
                   UNION SELECT cell FROM trial WHERE preflight AND (status = 'pending' OR (?1 AND status = 'error'))
                   UNION SELECT cell FROM call CROSS JOIN trial ON position = call.trial WHERE state = 'sent' AND batch IS NOT NULL";
        let cells = self.all(sql, [errors_count], |row| {
            row.index(self.experiment.cells.len())
        })?;
        let models: std::collections::BTreeSet<_> = cells
            .into_iter()
            .map(|cell| self.experiment.cells[cell].model)
            .collect();
        Ok(models.into_iter().collect())
    }

    /// Trials that have a first reply, and whose repair got none.
    pub fn unanswered_repairs(&self) -> Result<u64> {
        if self
            .experiment
            .conditions
            .iter()
            .all(|condition| condition.repairs == 0)
        {
            return Ok(0);
        }
        let sql = "SELECT count(*) FROM measured_trial WHERE status = 'replied' AND error_message IS NOT NULL";
        self.connection
            .query_row(sql, [], |row| row.get(0))
            .in_file(self.path())
    }

    /// A request that was refused for what it holds would be refused again.
    pub fn has_errors_worth_retrying(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM measured_trial
                              WHERE error_message IS NOT NULL AND error_cause IS NOT 'request_rejected')";
        self.connection
            .query_row(sql, [], |row| row.get(0))
            .in_file(self.path())
    }

    /// The cells whose preflight brought no usable reply, each with what it brought instead.
    pub fn left_out(&self) -> Result<Vec<(usize, String)>> {
        let cells = self.experiment.cells.len();
        self.all(
            "SELECT cell, evidence FROM left_out_cells ORDER BY cell",
            [],
            |row| Ok((row.index(cells)?, row.get()?)),
        )
    }

    /// All that counts against the run's budget.
    pub fn spending(&self) -> Result<Spending> {
        self.spending_on("NOT reused")
    }

    pub(crate) fn spending_on(&self, calls: &str) -> Result<Spending> {
        let mut spending = Spending::default();
        self.each(
            &format!("SELECT cost_usd, allowance_usd FROM call WHERE {calls}"),
            [],
            |row| Ok((row.money()?, row.money()?)),
            |(cost, allowance)| {
                spending.add_call(cost, allowance);
                Ok::<_, Error>(())
            },
        )?;
        Ok(spending)
    }
}
