use std::path::{Path, PathBuf};

use repeval_report::{Block, Cell, Document, Table};
use repeval_storage::RunFile;

use crate::exit::{CommandResult, Exit};
use crate::{console, locate};

/// List the runs, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval list")]
pub(crate) struct Flags {
    /// The folder to look in
    #[arg(default_value = locate::RUNS)]
    dir: PathBuf,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let described = locate::run_files(&flags.dir)
        .into_iter()
        .map(|path| describe(&path));
    let mut runs: Vec<_> = described
        .filter_map(|run| run.map_err(console::warn).ok())
        .collect();
    if runs.is_empty() {
        console::say(format!(
            "There is no run in {}. Start one with `repeval run SUITE`.",
            flags.dir.display()
        ));
        return Ok(Exit::Done);
    }
    runs.sort_by(|a, b| a.0.cmp(&b.0));
    let mut table = Table::new(["run"])
        .figures(["started (UTC)", "trials", "errors", "pending", "cost"])
        .texts(["scorings"]);
    for (_, name, cells) in runs {
        table.row([name], cells);
    }
    let mut document = Document::default();
    document.push(Block::Table(table));
    console::print(&document.to_text())?;
    Ok(Exit::Done)
}

/// When it was created, its name, and its cells of the table.
fn describe(path: &Path) -> repeval_storage::Result<(String, String, [Cell; 6])> {
    let run = RunFile::open(path)?.snapshot()?;
    let (counts, scorings) = (run.counts()?, run.scorings()?);
    let started = repeval_core::text::to_the_minute(&run.created_at);
    let scorings = scorings
        .iter()
        .map(|scoring| scoring.name.as_str())
        .collect::<Vec<_>>()
        .join(", ");
    let cells = [
        started.into(),
        counts.total().into(),
        counts.errors.into(),
        counts.pending.into(),
        run.spending()?.summary().into(),
        scorings.into(),
    ];
    Ok((run.created_at.clone(), run.name(), cells))
}
