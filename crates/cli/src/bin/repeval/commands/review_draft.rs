//! `repeval review draft`: its flags, and what to do next.

use std::path::{Path, PathBuf};

use repeval::ops::{self, DraftOptions, DraftSummary};
use repeval::shell;
use repeval_core::text::count;

use crate::exit::{CommandResult, Exit};
use crate::flags::RunName;
use crate::{console, live};

/// Write a sheet whose labels are a model's outputs, to correct and hand to `rescore --labels`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval review draft latest -o labels.csv")]
pub(super) struct Flags {
    #[command(flatten)]
    run: RunName,
    /// The family whose tasks it has, if the run has several
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
    /// Take this model's outputs [default: the one with the most valid ones]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Take the outputs under this condition [default: the one with the most valid ones]
    #[arg(long, value_name = "NAME")]
    condition: Option<String>,
    /// The scoring whose labels are kept, or `latest` [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// Write to this CSV file instead of stdout. It must not exist
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let file = shell::quote_path(flags.output.as_deref().unwrap_or(Path::new("SHEET")));
    let options = DraftOptions {
        run: flags.run.run,
        scoring: flags.scoring,
        family: flags.family,
        model: flags.model,
        condition: flags.condition,
        output: flags.output,
    };
    let DraftSummary { run, family, sheet } =
        ops::draft_labels(options, &mut console::stdout(), &live::events())?;

    let drafted = count(sheet.drafted, "task");
    console::say(format!("Filled in {drafted} from {}.", sheet.source));
    if sheet.kept > 0 {
        console::say(format!("Kept the labels of {}.", count(sheet.kept, "task")));
    }
    if sheet.blank > 0 {
        let blank = count(sheet.blank, "task");
        console::say(format!("Left {blank} blank, where no output was valid."));
    }
    let family = family.map_or_else(String::new, |name| shell::quote(&name).to_string() + "=");
    console::say(format!(
        "Correct the columns `expect`, and empty any cell that is not to be judged. Then:\n  \
         repeval rescore {} --labels {family}{file}",
        shell::quote_path(&run)
    ));
    Ok(Exit::Done)
}
