//! A suite's files → a checked [`Suite`] and its plan of trials.
//!
//! Loading gathers every mistake in one pass. A reader that meets one writes it to the `Log` and
//! goes on, so here `None` mostly means "there was a mistake, and it has been logged".
//!
//! Start at `suite`, which reads `manifest` and `verifier`, then `tasks`, and hands them to `plan`.
//!
//! | module | its job |
//! |---|---|
//! | `manifest`, `verifier` | the two TOML files, section by section, through `toml_items` |
//! | `tasks` | records → tasks, their prompts, and fixtures |
//! | `schemas`, `templates` | the files that a family names |
//! | `lint` | where labels, schemas and the verifier do not fit one another |
//! | `plan` | the trials, their identities and their order |
//! | `subset` | a loaded suite → some of its cells and tasks |
//! | `versions` | the hash of an application's files |
//! | `standalone` | files that a command reads outside any suite |
//! | `records` | JSON, YAML and tables → records |
//! | `files` | bytes and text from the disk |
//! | `problems` | mistakes and warnings, each with its place |
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod files;
mod lint;
mod manifest;
mod plan;
mod problems;
mod records;
mod schemas;
mod standalone;
mod subset;
mod suite;
mod tasks;
mod templates;
mod toml_items;
mod verifier;
mod versions;

pub use files::Contents;
pub use files::consent::{Shared, seen_from, share_with_suite};
pub use files::text::{DecodeError, decode_text};
pub use lint::{Coverage, has_defaults};
pub use manifest::application::{NotAPythonName, UrlError, check_python_name, check_url};
pub use manifest::model_choice::{ModelNameError, parse_model_flag};
pub use manifest::sampling::{InvalidTemperature, parse_temperature};
pub use problems::{Loaded, Problem, Problems};
pub use records::{ColumnUse, Unread};
pub use schemas::load_contract;
pub use standalone::bfcl::{BfclCategory, BfclData, load_bfcl};
pub use standalone::imports::{
    BadRecord, ImportFileError, ImportReader, ImportRecord, Key, MapError, Mapping, RecordedOutput,
    RecordedSchemas, RecordedTask, calls_in, fit_labels,
};
pub use standalone::labels::load_labels;
pub use standalone::outputs::{LabelCheck, OutputLine, Outputs, OutputsError, load_outputs};
pub use standalone::survey::{Survey, survey_tasks};
pub use standalone::verdicts::{
    LabelledOutput, SheetRow, load_labelled_outputs, load_review_sheet,
};
pub use subset::{FailedTasks, Narrowing, SubsetError};
pub use suite::{
    Options, RenderedTask, SchemaUse, Suite, SuiteModels, load_model_names, load_models, load_name,
};
pub use templates::{ServiceTemplateError, ServiceTemplates};
pub use verifier::{LoadedVerifier, VerifierPlaces, load_verifier};
pub use versions::{VersionFilesError, hash_files};
