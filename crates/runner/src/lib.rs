//! Makes calls and records them: for trials, for a judge, and for a probe. It reports through
//! events.
//!
//! Each module uses only those listed before it:
//!
//! 1. `event`, `error` and `terms` are the shared words.
//! 2. `calls` gets one reply from one model, within the limits and the budget.
//! 3. `programs` runs the commands that a suite names.
//! 4. `judge` puts questions to a model judge.
//! 5. `scoring` joins the pure scorer with commands, the judge and reviews.
//! 6. `trials` takes one trial through its conversation to its scores.
//! 7. `schedule` decides which trial goes when, live or in batches.
//! 8. `run`, `fixtures`, `estimate` and `probe` are the ways in.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod calls;
mod error;
mod estimate;
mod event;
mod fixtures;
mod judge;
pub mod probe;
mod programs;
mod run;
mod schedule;
mod scoring;
mod terms;
mod trials;

pub use calls::{Controls, Route};
pub use error::{Error, ProgramProblem};
pub use estimate::worst_case;
pub use event::{Event, Notice, Stopped};
pub use fixtures::{FixtureResult, check_fixture};
pub use judge::JudgeAnswers;
pub use programs::{ProgramTarget, ReadFile, Surroundings, end_programs};
pub use run::Runner;
pub use scoring::{Rescored, Verifying, rescore};
pub use terms::Terms;
pub use tokio_util::sync::CancellationToken;
pub use trials::ActiveScoring;
