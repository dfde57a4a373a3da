//! Run files: finding one by name, opening it, and claiming the path of a new one.

mod claim;
mod locate;
mod open;
mod scoring;
mod sources;

pub use claim::ClaimError;
pub use locate::LocateError;

pub(crate) use claim::{check_unused, claim};
pub(crate) use locate::{is_same_file, locate, run_files};
pub(crate) use open::{
    LockedRun, mention_subset, open_to_read, open_to_write, snapshot, snapshot_named,
};
pub(crate) use scoring::{choose_scoring, find_scoring, mention_later_scoring};
pub(crate) use sources::find_sources;

/// Where runs are kept, under the working directory.
pub const FOLDER: &str = "runs";
/// The name that stands for the newest run, or for a run's newest scoring.
pub const LATEST: &str = "latest";

const EXTENSION: &str = "db";
