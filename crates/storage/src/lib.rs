//! The run file: all SQL, the migrations, and the one writer.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod batches;
mod calls;
mod columns;
mod database;
mod differences;
mod error;
mod freeze;
mod jobs;
mod lock;
mod merge;
mod opinions;
mod outcomes;
mod run_file;
mod scorings;
mod tasks;
mod transfer;
mod writer;

pub use batches::{OpenBatch, QueuedCall};
pub use calls::{CallRecord, CallSummary, Reuse};
pub use error::{Error, Result};
pub use freeze::Frozen;
pub use jobs::{CallId, History, Job, JobReader, Phase, Position, Select};
pub use lock::Lock;
pub use opinions::Review;
pub use outcomes::{Detail, Outcome, TrialRecord};
pub use run_file::{Counts, Launch, RunFile};
pub use scorings::{NewScoring, Scoring, ScoringDraft, ScoringId};
pub use tasks::{TaskContent, TaskFacets};
pub use writer::{CallStart, Conclusion, Subject, WriteError, Writer, WriterThread};

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");
