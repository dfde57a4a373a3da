//! `review`: a blinded sheet goes out to a reviewer, and comes back as a scoring.

mod export;
mod import;

pub use export::{ReviewExportError, ReviewExportOptions, SheetSummary, export_review};
pub use import::{ImportSummary, ReviewImportError, ReviewImportOptions, import_review};
