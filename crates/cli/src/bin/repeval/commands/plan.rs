//! `repeval plan`: its flags.

use repeval::ops;
use repeval_report::parse_margin;

use crate::exit::{CommandResult, Exit};
use crate::sides::SideFlags;
use crate::{console, live};

/// From a small pilot, say how many tasks and repeats a study needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval plan latest:condition=prompt latest:condition=schema --detect 0.05")]
pub(super) struct Flags {
    #[command(flatten)]
    sides: SideFlags,
    /// The difference to be shown. 0.05 is five points
    #[arg(long, value_name = "DIFFERENCE", default_value = "0.05")]
    #[arg(value_parser = parse_margin, allow_negative_numbers = true)]
    detect: f64,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = flags.sides.into();
    ops::plan(
        &options,
        flags.detect,
        &mut console::stdout(),
        &live::events(),
    )?;
    Ok(Exit::Done)
}
