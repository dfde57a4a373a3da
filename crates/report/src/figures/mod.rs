//! Counts a run into a [`Report`]: numbers only, which `sections` puts into words.
//!
//! `breakdown` says which row a trial belongs to. Each row has a `tally`, which hands the trial to
//! one module for each kind of figure, and at the end sums up into a [`Row`].

mod breakdown;
mod calls;
mod causes;
mod confidence;
mod corrected;
mod cut_prompts;
mod decisions;
mod dimension;
mod failures;
mod fields;
mod metric;
mod rates;
mod repeats;
mod report;
mod retried;
mod row;
mod share;
mod tally;

pub(crate) use calls::Served;
pub(crate) use causes::{CauseCount, FindingKind};
pub(crate) use corrected::{Checked, Corrected};
pub(crate) use cut_prompts::CutPrompts;
pub(crate) use decisions::Decided;
pub use dimension::{Dimension, UnknownDimension};
pub use metric::Metric;
pub(crate) use rates::Rate;
pub use report::Report;
pub(crate) use retried::RetriedError;
pub(crate) use row::{NO_VALUE, Row};
pub(crate) use share::{Passes, Share};
