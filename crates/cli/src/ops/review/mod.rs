//! `review`: a blinded sheet goes out to a reviewer, and comes back as a scoring. A sheet of
//! drafts goes out likewise, and comes back through `rescore`.

mod draft;
mod export;
mod import;

pub use draft::{DraftError, DraftOptions, DraftSummary, draft_labels};
pub use export::{ReviewExportError, ReviewExportOptions, SheetSummary, export_review};
pub use import::{ImportSummary, ReviewImportError, ReviewImportOptions, import_review};
