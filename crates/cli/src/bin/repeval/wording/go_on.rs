//! The command that goes on from where the calls stopped.

use std::path::Path;

use repeval::calls::Trust;
use repeval::shell;

#[derive(Clone)]
pub(crate) enum GoOn {
    SameCommand,
    Resume {
        /// A run does not store what it was trusted with, so that must be given again.
        trust: Trust,
        retry_errors: bool,
    },
}

impl GoOn {
    pub(crate) fn retrying_errors(&self) -> Self {
        let mut go_on = self.clone();
        if let Self::Resume { retry_errors, .. } = &mut go_on {
            *retry_errors = true;
        }
        go_on
    }

    /// What follows the command, where it needs a higher budget.
    pub(crate) fn with_budget(&self) -> &'static str {
        match self {
            Self::Resume { .. } => " --budget USD",
            Self::SameCommand => ", with --budget USD",
        }
    }

    pub(crate) fn command(&self, run: &Path) -> String {
        let Self::Resume {
            trust,
            retry_errors,
        } = self
        else {
            return "give the same command again".to_owned();
        };
        let mut command = format!("repeval resume {}", shell::quote_path(run));
        for host in &trust.hosts {
            command += &format!(" --allow-host {}", shell::quote(host));
        }
        if trust.allow_commands {
            command += " --allow-commands";
        }
        if *retry_errors {
            command += " --retry-errors";
        }
        command
    }
}
