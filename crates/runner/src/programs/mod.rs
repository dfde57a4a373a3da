//! Runs the commands that a suite names: its tools, and its verifier's.

mod line_process;
mod program;
mod sandbox;
mod tool_commands;
mod verifier_commands;

pub(crate) use program::Program;
pub use program::ReadFile;
pub(crate) use tool_commands::ToolCommands;
pub(crate) use verifier_commands::VerifierProcess;

/// The most characters of a program's stderr that a message quotes.
const QUOTED_CHARACTERS: usize = 300;
