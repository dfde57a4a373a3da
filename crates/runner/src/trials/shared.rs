//! What all the trials of one launch share: the experiment, its tools and its scorings.

use std::sync::Arc;

use repeval_core::{Experiment, Tool};
use repeval_provider::Redactor;
use repeval_scorer::{Case, Contracts, Toolbox};
use repeval_storage::{ScoringId, StoredTrial, TrialReader};

use super::conversation::{Execution, Rules};
use super::workers::Workers;
use crate::error::Error;
use crate::programs::ToolCommands;
use crate::scoring::Verifying;
use crate::terms::Terms;

pub(crate) struct Trials {
    pub(crate) experiment: Arc<Experiment>,
    /// The frozen one first.
    pub(super) scorings: Vec<ActiveScoring>,
    pub(super) workers: Workers,
    toolbox: Toolbox,
    commands: ToolCommands,
    redactors: Vec<Redactor>,
    contracts: Contracts,
}

/// A scoring that each finished trial is added to.
pub struct ActiveScoring {
    pub id: ScoringId,
    pub verifying: Verifying,
}

impl Trials {
    pub(crate) fn new(
        experiment: Arc<Experiment>,
        toolbox: Toolbox,
        commands: ToolCommands,
        scorings: Vec<ActiveScoring>,
        redactors: Vec<Redactor>,
    ) -> Self {
        Self {
            experiment,
            scorings,
            toolbox,
            commands,
            redactors,
            contracts: Contracts::default(),
            workers: Workers::start(),
        }
    }

    /// It reads each trial with the labels of every scoring.
    pub(crate) fn reader(&self) -> TrialReader {
        TrialReader::new(self.scorings.iter().map(|scoring| scoring.id).collect())
    }

    pub(super) fn terms(&self, trial: &StoredTrial) -> Result<Terms<'_>, Error> {
        Terms::of(trial, &self.experiment, &self.contracts)
    }

    pub(super) fn rules<'a>(&'a self, case: Case<'a>, cell: usize) -> Rules<'a> {
        let frozen = &self.scorings[0];
        Rules {
            case,
            mode: self.experiment.cells[cell].output,
            toolbox: &self.toolbox,
            scorer: frozen.verifying.scorer(),
            max_turns: self.experiment.max_turns,
            deliveries: 1,
            calls_are_reported: self.experiment.model_of(cell).provider.is_application(),
        }
    }

    pub(super) async fn execute(&self, tool: &Tool, arguments: &str, trial: &str) -> Execution {
        match self.commands.execute(tool, arguments, trial).await {
            Ok(output) => Execution::Printed(self.redact(output)),
            Err(error) => Execution::Failed(self.redact(error.to_string())),
        }
    }

    /// An unsandboxed tool can find a key by itself, and what it prints is stored and sent on.
    fn redact(&self, mut text: String) -> String {
        for redactor in &self.redactors {
            text = redactor.text(&text);
        }
        text
    }
}
