use std::path::Path;

use repeval_core::Word;
use repeval_core::text::count;
use repeval_report::{ExportFormat, ExportTable, export};

use crate::args::{RunName, View, word};
use crate::exit::{CommandResult, Exit};
use crate::{console, locate};

/// Write one of a run's tables, for other programs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval export latest --table trials -o trials.jsonl")]
pub(crate) struct Flags {
    #[command(flatten)]
    name: RunName,
    #[arg(long, default_value = "rates", value_parser = word::<ExportTable>())]
    table: ExportTable,
    /// [default: by the ending of -o, else csv]
    #[arg(long, value_parser = word::<ExportFormat>())]
    format: Option<ExportFormat>,
    #[command(flatten)]
    view: View,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let View {
        by,
        scoring,
        output,
    } = &flags.view;
    if !by.is_empty() && !flags.table.takes_by() {
        return Err(format!(
            "the table `{}` is not summed up, so --by does not apply to it",
            flags.table
        )
        .into());
    }
    let format = flags
        .format
        .map_or_else(|| format_by_ending(output.as_deref()), Ok)?;
    if format == ExportFormat::Parquet
        && output.is_none()
        && std::io::IsTerminal::is_terminal(&std::io::stdout())
    {
        return Err("Parquet is not text; write it to a file with -o".into());
    }
    let (run, scoring) = locate::read(&flags.name.run, scoring.as_deref())?;
    locate::mention_later_scorings(&run, flags.view.scoring.as_deref())?;
    let pending = run.counts()?.pending;
    if pending > 0 {
        console::warn(format!(
            "the run is unfinished, with {} pending",
            count(pending, "trial")
        ));
    }
    console::write_to(output.as_deref(), |output| {
        Ok(export(&run, &scoring, flags.table, by, format, output)?)
    })?;
    Ok(Exit::Done)
}

fn format_by_ending(output: Option<&Path>) -> Result<ExportFormat, String> {
    let Some(ending) = output.and_then(Path::extension) else {
        return Ok(ExportFormat::Csv);
    };
    let ending = ending.to_string_lossy().to_lowercase();
    ExportFormat::parse(&ending).ok_or_else(|| {
        format!("no table ends in .{ending}: use .csv, which Excel opens, .jsonl or .parquet, or name the --format")
    })
}
