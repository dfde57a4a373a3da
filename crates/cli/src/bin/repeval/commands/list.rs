//! `repeval list`: its flags, and the table of runs.

use std::path::PathBuf;

use repeval::ops::{self, ListedRun};
use repeval_core::text::to_the_minute;
use repeval_report::{Block, Document, Table};

use crate::exit::{CommandResult, Exit};
use crate::{console, live};

/// List the runs, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval list")]
pub(super) struct Flags {
    /// The folder to look in
    #[arg(default_value = repeval::runs::FOLDER)]
    dir: PathBuf,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let runs = ops::list(&flags.dir, &live::events());
    if runs.is_empty() {
        console::say(format!(
            "There is no run in {}. Start one with `repeval run SUITE`.",
            flags.dir.display()
        ));
        return Ok(Exit::Done);
    }
    let mut document = Document::default();
    document.push(Block::Table(table(&runs)));
    console::print(&document.to_text())?;
    Ok(Exit::Done)
}

fn table(runs: &[ListedRun]) -> Table {
    let mut table = Table::new(["run"])
        .figures(["started (UTC)", "trials", "errors", "pending", "cost"])
        .texts(["scorings"]);
    for run in runs {
        let cells = [
            to_the_minute(&run.created_at).into(),
            run.counts.total().into(),
            run.counts.errors.into(),
            run.counts.pending.into(),
            run.spending.summary().into(),
            run.scorings.join(", ").into(),
        ];
        table.row([&run.name], cells);
    }
    table
}
