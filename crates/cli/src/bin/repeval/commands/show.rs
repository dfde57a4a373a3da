use repeval_report::{list_trials, show_trial};

use crate::exit::{CommandResult, Exit};
use crate::{console, locate};

/// A name that fits more trials than this is no help in choosing one.
const MOST_LISTED: usize = 200;

/// Show one trial: its conversation, its findings and its calls
#[derive(clap::Args)]
#[command(
    override_usage = "repeval show [OPTIONS] [RUN] <TRIAL>",
    allow_missing_positional = true
)]
#[command(after_help = "Examples:\n  repeval show latest 3fa9c1\n  repeval show tickets/t01")]
pub(crate) struct Flags {
    /// A run file, the name of a run or suite under runs/, or `latest`
    #[arg(default_value = "latest")]
    run: String,
    /// A trial's id or the start of it; or TASK or FAMILY/TASK, to list that task's trials
    trial: String,
    /// Also show each request and response body
    #[arg(long)]
    raw: bool,
    /// A scoring that `rescore` added [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let (run, scoring) = locate::read(&flags.run, flags.scoring.as_deref())?;
    let document = match run.find_trials(&flags.trial)?.as_slice() {
        [] => {
            return Err(format!(
                "the run has no trial or task `{}`; `repeval export --table trials` lists them",
                flags.trial
            )
            .into());
        }
        [only] => show_trial(&run, &scoring, *only, flags.raw)?,
        several => {
            console::say(format!(
                "`{}` fits {} trials; give the id of one.",
                flags.trial,
                several.len()
            ));
            list_trials(&run, &scoring, &several[..several.len().min(MOST_LISTED)])?
        }
    };
    console::print(&document.to_text())?;
    Ok(Exit::Done)
}
