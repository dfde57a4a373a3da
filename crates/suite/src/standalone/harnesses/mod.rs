//! The logs of other harnesses, and of the batch APIs, as records to import.

use super::imports::harness::Harness;

/// A file is read by the first that recognises it.
pub(crate) const HARNESSES: &[Harness] = &[];
