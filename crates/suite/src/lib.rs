//! A suite's files → a checked [`Suite`] and its plan of trials. Loading gathers every mistake in one pass.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod bundle;
mod cells;
mod conditions;
mod extras;
mod families;
mod files;
mod fixtures;
mod judge;
mod labels;
mod lint;
mod manifest;
mod models;
mod outputs;
mod pasted;
mod plan;
mod problem;
mod reading;
mod records;
mod schemas;
mod suite;
mod survey;
mod task_checks;
mod tasks;
mod templates;
mod toml_items;
mod tools;
mod verdicts;
mod verifier;

pub use files::{Contents, decode_text};
pub use labels::load_labels;
pub use models::parse_model_flag;
pub use outputs::{LabelCheck, Outputs, load_outputs};
pub use problem::{Problem, Problems};
pub use schemas::load_contract;
pub use suite::{Options, Suite, load_models};
pub use survey::{Survey, survey_tasks};
pub use verdicts::{LabelledOutput, SheetRow, load_labelled_outputs, load_review_sheet};
pub use verifier::{LoadedVerifier, idle_checks, load_verifier};
