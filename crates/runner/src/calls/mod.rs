//! Gets replies from models, within the limits and the budget, with every call on record. It knows
//! nothing of what a call is for.

mod budget;
mod caller;
mod launch;
mod shared;
mod shares;
mod stops;
mod throttle;

pub(crate) use caller::{Caller, Exhaustion, Halt, PreparedCall};
pub(crate) use launch::Launch;
pub use launch::{Controls, Route};
pub(crate) use shared::Calls;

/// So many requests in a row that run out of tries, with no answer between them, are not chance.
pub(crate) const FAILURES_OF_AN_OUTAGE: usize = 8;

/// Tasks are never aborted, so one that did not finish has panicked.
pub(crate) fn unwind<T>(joined: Result<T, tokio::task::JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
