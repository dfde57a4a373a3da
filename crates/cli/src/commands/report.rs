use std::path::{Path, PathBuf};

use repeval_report::{Dimension, Format, Report};

use crate::args::{RunName, word};
use crate::exit::Outcome;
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
    let (report, output) = (Report::compute(&run, &scoring, &flags.view.by)?, flags.view.output.as_deref());
    console::write_verdict(output, &report.render(format_for(flags.format, output)?, &run)?)?;
    flags.gates.check(&report, &run)
}

pub(super) fn format_for(flag: Option<Format>, output: Option<&Path>) -> Result<Format, String> {
    match (flag, output.and_then(|path| path.extension()?.to_str())) {
        (Some(format), _) => Ok(format),
        (_, None | Some("txt" | "log")) => Ok(Format::Text),
        (_, Some(ending)) => Format::of_extension(&ending.to_lowercase()).ok_or_else(|| {
            format!("no report ends in .{ending}: use .txt, .md, .html, .tex, .json or .xml, or name the --format")
        }),
    }
}
