//! Finds what a stored trial is judged by.

use std::sync::Arc;

use repeval_core::{Experiment, Family, ReplyForm, Task};
use repeval_scorer::{Case, Contract, Contracts};
use repeval_storage::StoredTrial;

use crate::error::Error;

/// The family and the contract of a trial, and how its reply is read.
pub struct Terms<'a> {
    family: &'a Family,
    contract: Arc<Contract>,
    form: ReplyForm<'a>,
}

impl<'a> Terms<'a> {
    /// Both were checked when the run was frozen, so an error means a damaged file.
    pub fn of(
        trial: &StoredTrial,
        experiment: &'a Experiment,
        contracts: &Contracts,
    ) -> Result<Self, Error> {
        let Some(family) = experiment.family(&trial.task.family) else {
            return Err(Error::MissingFamily {
                trial: trial.id.clone(),
            });
        };
        let contract = contracts
            .get(&trial.prompt.setup.schema)
            .map_err(|problem| Error::DamagedSchema {
                trial: trial.id.clone(),
                problem,
            })?;
        let form = trial.form(family, experiment);
        Ok(Self {
            family,
            contract,
            form,
        })
    }

    /// `task` is the trial's, with the labels of any scoring.
    pub fn case<'b>(&'b self, task: &'b Task) -> Case<'b> {
        Case {
            family: self.family,
            task,
            contract: &self.contract,
            form: self.form,
        }
    }
}
