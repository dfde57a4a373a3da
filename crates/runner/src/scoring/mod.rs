//! Scoring with all that the pure scorer cannot do itself: commands, a judge, reviews and storage.

mod rescore;
mod verifying;

pub use rescore::{Rescored, rescore};
pub use verifying::Verifying;
