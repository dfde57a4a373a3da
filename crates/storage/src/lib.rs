//! The run file: all SQL, the migrations, and the one writer.
//!
//! [`RunFile`] is an open run, and each module adds the queries of its own subject to it. Whatever
//! writes takes a [`Lock`]. While calls are being made, their writes go through the [`Writer`].
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod audit;
mod batches;
mod calls;
mod columns;
mod create;
mod database;
mod differences;
mod error;
mod files;
mod ids;
mod judges;
mod launches;
mod lock;
mod progress;
mod reviews;
mod run_file;
mod scan;
mod scorings;
mod tasks;
mod transient;
mod trials;
mod writer;

use std::path::{Path, PathBuf};

pub use audit::{CellRow, ColumnChange, Hashed, RawCall, ScoreAudit, TrialRow};
pub use batches::{OpenBatch, QueuedCall};
pub use calls::{CallRecord, CallSummary, FailedCall, Reuse};
pub use create::{
    Adaptation, Frozen, FrozenTask, ImportDraft, ImportFeed, ImportedTrial, ReuseSource,
    ShardSources,
};
pub use error::{Error, Result};
pub use ids::{CallId, Position, ScoringId};
pub use judges::{JudgeReply, StoredCalibration};
pub use launches::Launch;
pub use lock::Lock;
pub use progress::{Counts, LeftOutCell};
pub use reviews::Review;
pub use run_file::{RunFile, RunHeading};
pub use scorings::{DraftedLabel, NewScoring, OwnScore, Scoring, ScoringDraft};
pub use tasks::{TaskContent, TaskFacets};
pub use transient::remove_transient_files;
pub use trials::{
    CallTotals, Detail, History, Outcome, Phase, Select, StoredReply, StoredTrial, TrialReader,
    TrialRecord, TrialSummary,
};
pub use writer::{CallStart, Conclusion, Subject, WriteError, Writer, WriterThread};

const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The time as a run file holds it: RFC 3339, in UTC, to the millisecond.
fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The path of a file that belongs to `run`, such as `run.db-wal`. It lies beside the run itself,
/// and not beside a link to it.
fn sidecar(run: &Path, suffix: &str) -> PathBuf {
    let run = run.canonicalize().unwrap_or_else(|_| run.to_owned());
    let mut name = run.into_os_string();
    name.push(suffix);
    name.into()
}
