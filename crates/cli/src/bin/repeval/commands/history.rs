//! `repeval history`: its flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use repeval::ops::{self, HistoryOptions, Selector};
use repeval::runs::{FOLDER, LATEST};
use repeval_report::{AnswerFormat, Measure};

use crate::browser::OpenFlag;
use crate::exit::{CommandResult, Exit};
use crate::flags::word;
use crate::sides::selector;
use crate::{console, live};

/// Show a suite's runs over time, and flag what changed from one to the next
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval history my-suite\n  \
    repeval history my-suite:model=small --metric f1 --last 30 -o history.csv")]
pub(super) struct Flags {
    /// A suite's name or folder, or one of its runs. :KEY=VALUE,… narrows it by model, condition,
    /// family, group, tags.NAME or scoring
    #[arg(value_parser = selector, default_value = LATEST)]
    suite: Selector,
    /// What to follow: success, a layer, field_accuracy, precision, recall, f1, majority,
    /// field[/NAME] or a score of your own
    #[arg(long, default_value = "success")]
    metric: Measure,
    /// Only the newest N runs
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// The folder that has the runs
    #[arg(long, default_value = FOLDER)]
    dir: PathBuf,
    /// [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<AnswerFormat>())]
    format: Option<AnswerFormat>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    open: OpenFlag,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    flags.open.around(flags.output, |output| {
        let options = HistoryOptions {
            suite: flags.suite,
            folder: flags.dir,
            last: flags.last.map(NonZeroUsize::get),
            metric: flags.metric,
            format: flags.format,
            output,
        };
        ops::history(&options, &mut console::stdout(), &live::events())
    })?;
    Ok(Exit::Done)
}
