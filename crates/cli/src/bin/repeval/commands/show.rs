//! `repeval show`: its flags.

use repeval::ops::{self, ShowOptions};

use crate::exit::{CommandResult, Exit};
use crate::flags::RunName;
use crate::{console, live};

/// Show one trial: its conversation, its findings and its calls
#[derive(clap::Args)]
#[command(
    override_usage = "repeval show [OPTIONS] [RUN] <TRIAL>",
    allow_missing_positional = true
)]
#[command(after_help = "Examples:\n  repeval show latest 3fa9c1\n  repeval show tickets/t01")]
pub(super) struct Flags {
    #[command(flatten)]
    name: RunName,
    /// A trial's id or the start of it; or TASK or FAMILY/TASK, to list that task's trials. A run file alone lists
    /// its failed trials
    trial: String,
    /// Also show each request and response body
    #[arg(long)]
    raw: bool,
    /// A scoring that `rescore` added, or `latest` for the newest [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = ShowOptions {
        run: flags.name.run,
        scoring: flags.scoring,
        trial: flags.trial,
        raw: flags.raw,
    };
    let document = ops::show(options, &live::events())?;
    console::print(&document.to_text())?;
    Ok(Exit::Done)
}
