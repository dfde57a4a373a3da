//! `repeval resume`: its flags.

use repeval::ops::{self, ResumeOptions};

use crate::exit::CommandResult;
use crate::flags::{LaunchFlags, RunName};
use crate::live::{self, Attendance};
use crate::results;
use crate::wording::GoOn;

/// Finish a run that was interrupted or stopped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval resume latest --budget 10 --retry-errors")]
pub(super) struct Flags {
    #[command(flatten)]
    name: RunName,
    /// Also repeat the trials that got no reply. A wrong answer is never repeated
    #[arg(long)]
    retry_errors: bool,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub(super) async fn execute(flags: Flags) -> CommandResult {
    let options = ResumeOptions {
        run: flags.name.run,
        retry_errors: flags.retry_errors,
        launch: flags.launch.into(),
    };
    let go_on = GoOn::Resume {
        trust: options.launch.trust.clone(),
        retry_errors: options.retry_errors,
    };
    let Attendance { events, interrupt } = live::attend(go_on.clone());
    let summary = ops::resume(options, &events, &interrupt).await?;
    results::run_summary(summary, &go_on)
}
