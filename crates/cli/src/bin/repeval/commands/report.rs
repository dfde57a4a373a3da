use repeval_report::{Format, Report};

use crate::args::{RunName, View, format_for, word};
use crate::exit::CommandResult;
use crate::gates::Gates;
use crate::{console, locate};

/// Print a run's rates, the causes of its failures, and its cost
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  repeval report latest -o report.html\n  repeval report --by model,family --gate 'success>=0.9'"
)]
pub(crate) struct Flags {
    #[command(flatten)]
    name: RunName,
    /// [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<Format>())]
    format: Option<Format>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    gates: Gates,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let (run, scoring) = locate::read(&flags.name.run, flags.view.scoring.as_deref())?;
    let (report, output) = (
        Report::compute(&run, &scoring, &flags.view.by)?,
        flags.view.output.as_deref(),
    );
    console::write_verdict(
        output,
        &report.render(format_for(flags.format, output)?, &run)?,
    )?;
    locate::mention_later_scorings(&run, flags.view.scoring.as_deref())?;
    flags.gates.check(&report, &run)
}
