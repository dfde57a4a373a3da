//! Which of a run's trials a launch takes up.

use repeval_core::Status;
use repeval_storage::{Phase, Select};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Pending,
    /// Under `--retry-errors`.
    PendingAndErrors,
}

impl Wanted {
    pub(super) fn select(self, cells: Vec<usize>, phase: Phase) -> Select {
        let statuses = match self {
            Self::Pending => vec![Status::Pending],
            Self::PendingAndErrors => vec![Status::Pending, Status::Error],
        };
        Select {
            cells,
            statuses,
            phase,
        }
    }
}
