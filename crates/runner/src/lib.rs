//! Drives trials: scheduling, retries, rate limits, the budget and the tool loop. It reports through events.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod batch;
mod budget;
mod caller;
mod conversation;
mod estimate;
mod event;
mod fixtures;
mod judging;
mod lane;
mod outage;
pub mod probe;
mod process;
mod repair;
mod rescore;
mod run;
mod shared;
mod shares;
mod throttle;
mod tool_commands;
mod trial;
mod verifier_commands;
mod verifying;

pub use estimate::worst_case;
pub use event::{Event, Notice, Stopped};
pub use fixtures::{FixtureResult, check_fixture};
pub use judging::JudgeAnswers;
pub use process::ReadFile;
pub use rescore::{Rescored, rescore};
pub use run::{Controls, Route, Runner, terms};
pub use tokio_util::sync::CancellationToken;
pub use verifying::Verifying;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),
    /// Something that the run needs is not there, or does not work. The message gives the remedy.
    #[error("{0}")]
    Setup(String),
}
