//! The run file: all SQL, the migrations, and the one writer.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod batches;
mod calls;
mod columns;
mod database;
mod differences;
mod error;
mod files;
mod freeze;
mod history;
mod launches;
mod lock;
mod merge;
mod opinions;
mod outcomes;
mod progress;
mod run_file;
mod scorings;
mod tasks;
mod transfer;
mod trials;
mod writer;
mod writes;

pub use batches::{OpenBatch, QueuedCall};
pub use calls::{CallRecord, CallSummary, Reuse};
pub use error::{Error, Result};
pub use freeze::Frozen;
pub use history::{CallId, History};
pub use launches::Launch;
pub use lock::Lock;
pub use opinions::Review;
pub use outcomes::{Detail, Outcome, TrialRecord};
pub use progress::Counts;
pub use run_file::RunFile;
pub use scorings::{NewScoring, Scoring, ScoringDraft, ScoringId};
pub use tasks::{TaskContent, TaskFacets};
pub use trials::{Phase, Position, Select, StoredTrial, TrialReader};
pub use writer::{WriteError, Writer, WriterThread};
pub use writes::{CallStart, Conclusion, Subject};

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");
