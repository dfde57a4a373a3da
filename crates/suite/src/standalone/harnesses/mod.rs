//! The logs of other harnesses, and of the batch APIs, as records to import.
//!
//! Each log is read twice, and never held whole. The first reading learns what no single record
//! shows, such as the range of a scorer, and the second gives the records.

mod batch;
mod inspect;
mod lm_eval;
mod log_json;
mod opening;
mod parts;
mod promptfoo;
mod scorers;

use super::imports::harness::Harness;

/// A file is read by the first that recognises it.
pub(crate) const HARNESSES: &[Harness] = &[
    inspect::HARNESS,
    promptfoo::HARNESS,
    lm_eval::HARNESS,
    batch::HARNESS,
];
