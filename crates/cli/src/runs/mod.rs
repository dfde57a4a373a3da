//! Run files: finding one by name, opening it, and claiming the path of a new one.

mod claim;
mod locate;
mod open;

pub use claim::ClaimError;
pub use locate::LocateError;

pub(crate) use claim::claim;
pub(crate) use locate::{find_scoring, is_same_file, locate, mention_later_scoring, run_files};
pub(crate) use open::{LockedRun, open_to_read, open_to_write, snapshot};

/// Where runs are kept, under the working directory.
pub const FOLDER: &str = "runs";
/// The name that stands for the newest run.
pub const LATEST: &str = "latest";

const EXTENSION: &str = "db";
