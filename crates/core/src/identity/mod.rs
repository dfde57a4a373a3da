//! The hashes by which trials, suites, scorings and judges are known from release to release.
//!
//! `--reuse` finds an earlier release's trials by their ids, and users cite the other hashes, so
//! the same input must give the same hash for good. Nothing here depends on how a struct
//! serializes: every field is listed by name, and a field that is added to a struct does not
//! compile until it is given a place here or passed over.
//!
//! A new setting must be hashed only when it is set, and after all that is hashed already. What
//! does not use it then keeps its hash.

mod fields;
mod import;
mod judge;
mod scoring;
mod suite;
mod trial;

pub use import::{import_hash, imported_trial_id};
pub use judge::{judge_hash, question_hash};
pub use scoring::{LabelsHasher, RulingsHasher, scoring_hash, verifier_hash};
pub use suite::{suite_hash, task_names_hash, tools_hash};
pub use trial::{
    CellHash, Fingerprint, Tooling, cell_hashes, earliest_cell_hashes, settings_hash, trial_id,
    twin_cells,
};
