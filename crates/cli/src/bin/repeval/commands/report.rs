//! `repeval report`: its flags.

use repeval::ops::{self, ReportOptions};
use repeval_report::{Dimension, Format, Measure};

use crate::browser::OpenFlag;
use crate::exit::CommandResult;
use crate::flags::{GateFlags, RunName, ViewFlags, word};
use crate::{console, live, results};

/// Print a run's rates, the causes of its failures, and its cost
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval report latest --open\n  \
    repeval report latest -o report.html\n  \
    repeval report --pivot condition --metric f1 --format latex\n  \
    repeval report --by model,family --gate 'success>=0.9'")]
pub(super) struct Flags {
    #[command(flatten)]
    name: RunName,
    /// [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<Format>())]
    format: Option<Format>,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    open: OpenFlag,
    /// What to rank by, such as structure, f1 or 'field[/total]' [default: success]
    #[arg(long, value_name = "METRIC")]
    metric: Option<Measure>,
    /// Give only one table of the metric, for a paper, with this column's values across the top
    #[arg(long, value_name = "COLUMN", conflicts_with = "open")]
    pivot: Option<Dimension>,
    #[command(flatten)]
    gates: GateFlags,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let gates = flags.open.around(flags.view.output, |output| {
        let options = ReportOptions {
            run: flags.name.run,
            scoring: flags.view.scoring,
            by: flags.view.by,
            metric: flags.metric,
            pivot: flags.pivot,
            format: flags.format,
            output,
            gates: flags.gates.into(),
        };
        ops::report(options, &mut console::stdout(), &live::events())
    })?;
    Ok(results::gates(&gates))
}
