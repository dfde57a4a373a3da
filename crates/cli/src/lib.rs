//! What each command of `repeval` does, apart from its flags and its terminal.
//!
//! [`ops`] has one function a command. It takes options, tells of its work through [`Events`], and
//! returns a result or an [`Error`]. What several commands share stands in the other modules.
//! Nothing here reaches the console: a command that writes a report or a table is given a writer.
//!
//! Internal to the `repeval` binary: this API may change in any release.

#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

pub mod calls;
mod error;
pub mod event;
pub mod ops;
pub mod output;
pub mod runs;
pub mod scorings;
pub mod shell;
pub mod suite;

pub use error::Error;
pub use event::{Event, Events};
pub use repeval_runner::CancellationToken;
