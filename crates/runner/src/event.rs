//! What the runner tells whoever started it.

use std::time::Duration;

use repeval_core::{Status, Usd};
use repeval_provider::Fault;

#[derive(Debug)]
pub enum Event {
    CallEnded {
        cost: Option<Usd>,
        allowance: Option<Usd>,
    },
    TrialEnded {
        was: Status,
        is: Status,
    },
    Notice(Notice),
}

#[derive(Debug)]
pub enum Notice {
    RateLimited {
        model: String,
    },
    Outage {
        model: String,
        message: String,
        patience: Duration,
    },
    Recovered {
        model: String,
    },
    /// Said at once, since other models and cells may go on for hours.
    Stopped(Stopped),
    /// Calls have timed out on a server that may queue them, so fewer go at once.
    Queued {
        model: String,
    },
    /// The provider's queue of batches was full, so smaller ones go in turn.
    QueueFull {
        model: String,
        batch_size: usize,
    },
    /// The cell's preflight brought no usable reply.
    LeftOut {
        cell: usize,
        evidence: String,
    },
    /// A batch that the provider has not finished.
    Waiting {
        model: String,
        batch: String,
        calls: usize,
    },
    /// A batch was sent, and no answer said whether it arrived.
    Unconfirmed {
        model: String,
    },
    /// Another program holds a write lock on the run file.
    FileLocked,
}

/// Why trials were left pending. A model is its index in the experiment.
#[derive(Clone, Debug)]
pub enum Stopped {
    Interrupted,
    Budget {
        budget: Usd,
        committed: Usd,
        next_call: Usd,
    },
    /// The run file could not be written or read.
    Storage(String),
    /// Every call to the model would fail in this way.
    Refused {
        model: usize,
        fault: Fault,
    },
    /// Every call of the cell so far has met this rejection.
    Rejected {
        cell: usize,
        fault: Fault,
    },
    /// Every reply of the model so far was cut off before it had any text.
    CutOff {
        model: usize,
        replies: usize,
    },
    /// The model's provider answered nothing for as long as the run would wait.
    Outage {
        model: usize,
        fault: Fault,
    },
}

impl Stopped {
    pub(crate) fn is_storage(&self) -> bool {
        matches!(self, Self::Storage(_))
    }
}
