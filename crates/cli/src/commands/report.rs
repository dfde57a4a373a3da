use std::path::PathBuf;

use repeval_report::{Dimension, Report};

use crate::args::RunName;
use crate::exit::{Exit, Outcome};
use crate::{console, locate};

/// Print a run's rates, the causes of its failures, and its cost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval report latest --by model,family")]
pub(crate) struct Flags {
    #[command(flatten)]
    name: RunName,
    #[command(flatten)]
    view: View,
}

/// Which figures, and where to.
#[derive(clap::Args)]
pub(crate) struct View {
    /// Any of model, condition, family, group, task and tags.NAME [default: model,condition and any group]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub(super) by: Vec<Dimension>,
    /// A scoring that `rescore` added [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    pub(super) scoring: Option<String>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
}

pub(crate) fn execute(flags: &Flags) -> Outcome {
    let (run, scoring) = locate::read(&flags.name.run, flags.view.scoring.as_deref())?;
    let text = Report::compute(&run, &scoring, &flags.view.by)?.document().to_text();
    console::write_to(flags.view.output.as_deref(), |output| Ok(output.write_all(text.as_bytes())?))?;
    Ok(Exit::Done)
}
