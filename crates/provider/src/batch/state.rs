//! How far a batch has come.

use super::results::ResultFile;
use crate::{Fault, FaultKind};

pub enum BatchState {
    Running,
    Ended {
        results: Vec<ResultFile>,
        /// What became of a call that is not among the results.
        otherwise: Fault,
    },
}

impl BatchState {
    /// A batch that ran to its end, and so should have a result for every call.
    pub(super) fn completed(results: Vec<ResultFile>) -> Self {
        Self::Ended {
            results,
            otherwise: Fault::new(FaultKind::Unusable, "the batch's results lack this call"),
        }
    }
}
