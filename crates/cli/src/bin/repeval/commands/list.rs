//! `repeval list`: its flags, and the table of runs.

use std::path::PathBuf;

use repeval::ops::{self, ListedRun};
use repeval_core::Experiment;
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
    let has_subsets = runs.iter().any(|run| run.experiment.is_subset());
    if has_subsets {
        table = table.texts(["subset"]);
    }
    for run in runs {
        let mut cells = vec![
            to_the_minute(&run.created_at).into(),
            run.counts.total().into(),
            run.counts.errors.into(),
            run.counts.pending.into(),
            run.spending.summary().into(),
            run.scorings.join(", ").into(),
        ];
        if has_subsets {
            cells.push(subset(&run.experiment).into());
        }
        table.row([&run.name], cells);
    }
    table
}

/// Empty for a run of the whole suite.
fn subset(experiment: &Experiment) -> String {
    let Some(subset) = &experiment.subset else {
        let limit = experiment
            .task_limit
            .map(|limit| format!("--limit {limit}"));
        return limit.unwrap_or_default();
    };
    let mut text = format!("{} of {} tasks", subset.tasks.kept, subset.tasks.of);
    if subset.cells.kept < subset.cells.of {
        text += &format!(", {} of {} cells", subset.cells.kept, subset.cells.of);
    }
    text
}
