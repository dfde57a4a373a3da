//! Runs the commands that a suite names: its tools, its verifier's, and the user's application.

mod application;
mod group;
mod line_process;
mod program;
mod sandbox;
mod tool_commands;
mod verifier_commands;

pub use application::{ProgramTarget, Surroundings};
pub use group::end_programs;
pub(crate) use program::Program;
pub use program::ReadFile;
pub(crate) use tool_commands::ToolCommands;
pub(crate) use verifier_commands::VerifierProcess;

/// The most characters of a program's stderr that a message quotes.
const QUOTED_CHARACTERS: usize = 300;
