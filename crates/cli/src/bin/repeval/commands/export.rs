//! `repeval export`: its flags.

use repeval::ops::{self, ExportOptions};
use repeval_report::{ExportFormat, ExportTable, Measure};

use crate::exit::{CommandResult, Exit};
use crate::flags::{RunName, ViewFlags, word};
use crate::{console, live};

/// Write one of a run's tables, for other programs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval export latest --table trials -o trials.jsonl")]
pub(super) struct Flags {
    #[command(flatten)]
    name: RunName,
    #[arg(long, default_value = "rates", value_parser = word::<ExportTable>())]
    table: ExportTable,
    /// What the table `ranks` ranks by, such as structure, f1 or 'field[/total]' [default: success]
    #[arg(long, value_name = "METRIC")]
    metric: Option<Measure>,
    /// [default: by the ending of -o, else csv]
    #[arg(long, value_parser = word::<ExportFormat>())]
    format: Option<ExportFormat>,
    #[command(flatten)]
    view: ViewFlags,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = ExportOptions {
        run: flags.name.run,
        scoring: flags.view.scoring,
        table: flags.table,
        by: flags.view.by,
        metric: flags.metric,
        format: flags.format,
        output: flags.view.output,
        writer_needs_text: console::stdout_is_terminal(),
    };
    ops::export(options, &mut console::stdout(), &live::events())?;
    Ok(Exit::Done)
}
