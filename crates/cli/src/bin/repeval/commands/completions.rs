use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Cli;
use crate::console;
use crate::exit::{CommandResult, Exit};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  repeval completions bash > ~/.local/share/bash-completion/completions/repeval"
)]
pub(crate) struct Flags {
    shell: Shell,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut Cli::command(), "repeval", &mut script);
    console::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
}
