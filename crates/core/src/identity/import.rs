//! The hashes of an imported run. Each covers the files that the replies came from, so no live
//! trial can have the id of an imported one.

use super::trial::ID_BYTES;
use crate::{Experiment, Hasher, Import, Task, hex};

const MARK: &str = "imported";

/// `file_hash` is that of the file which holds the trial's record.
pub fn imported_trial_id(
    file_hash: &str,
    experiment: &Experiment,
    cell: usize,
    task: &Task,
    repeat: u32,
) -> String {
    let hash = Hasher::default()
        .bytes(MARK)
        .bytes(file_hash)
        .bytes(&experiment.model_of(cell).name)
        .bytes(&experiment.condition_of(cell).name)
        .bytes(&task.family)
        .bytes(&task.id)
        .bytes(repeat.to_le_bytes())
        .finish();
    hex(&hash[..ID_BYTES])
}

/// Stands in place of a suite's hash. `reading` is what else decides how the files were read.
pub fn import_hash(import: &Import, reading: &[String]) -> String {
    let mut hasher = Hasher::default().bytes(MARK).json(&reading);
    for file in &import.files {
        hasher = hasher.bytes(&file.sha256);
    }
    if let Some(tasks) = &import.tasks_file {
        hasher = hasher.bytes(&tasks.sha256);
    }
    hasher.hex()
}
