//! Takes one trial through its conversation, its repairs and its scores.

mod conversation;
mod finished;
mod live;
mod repair;
mod shared;
mod workers;

pub(crate) use conversation::{Conversation, Execution, Party, Rules};
pub(crate) use finished::Finished;
pub(crate) use live::{Advanced, Ended, NextCall, advance};
pub use shared::ActiveScoring;
pub(crate) use shared::Trials;
