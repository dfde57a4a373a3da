//! `repeval completions`, which is about the flags alone and so has no part in the library.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::console;
use crate::exit::{CommandResult, Exit};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval completions bash > ~/.local/share/bash-completion/completions/repeval")]
pub(super) struct Flags {
    shell: Shell,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    // Writing straight to stdout, the generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut Cli::command(), "repeval", &mut script);
    console::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}
