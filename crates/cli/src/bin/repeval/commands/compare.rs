use std::path::PathBuf;
use std::str::FromStr;

use repeval_report::{CellFilter, Comparison, Format, Gate, Side};
use repeval_storage::RunFile;

use crate::args::{format_for, word};
use crate::exit::{CommandResult, Failure};
use crate::{console, gates, locate};

/// Compare two conditions, models, scorings or runs, paired by task
///
/// Each side is a run, which :model=M,condition=C,scoring=S narrows. Where a side still has several cells, those of
/// the same name are compared.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  repeval compare latest:condition=prompt latest:condition=schema\n  \
    repeval compare baseline.db latest --gate 'success.diff.high>=0'"
)]
pub(crate) struct Flags {
    base: Selector,
    new: Selector,
    /// Exit with 1 unless every difference meets this: METRIC.diff, .diff.low or .diff.high, and a limit. May be repeated
    #[arg(long = "gate", value_name = "GATE", value_parser = gates::on_differences)]
    gates: Vec<Gate>,
    /// Any but junit [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<Format>())]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Default)]
struct Selector {
    run: String,
    filter: CellFilter,
    scoring: Option<String>,
}

impl FromStr for Selector {
    type Err = String;

    /// A path and a model's name may both hold a colon, so the run ends at the last one before the first `=`.
    fn from_str(text: &str) -> Result<Self, String> {
        let Some(colon) = text.find('=').and_then(|equals| text[..equals].rfind(':')) else {
            return Ok(Self {
                run: text.to_owned(),
                ..Self::default()
            });
        };
        let mut scoring = None;
        let filter = CellFilter::parse(&text[colon + 1..], &mut [("scoring", &mut scoring)])?;
        Ok(Self {
            run: if colon == 0 { "latest" } else { &text[..colon] }.to_owned(),
            filter,
            scoring,
        })
    }
}

impl Selector {
    fn side<'a>(&self, run: &'a RunFile) -> Result<Side<'a>, Failure> {
        let scoring = locate::find_scoring(run, self.scoring.as_deref())?;
        Ok(Side {
            run,
            scoring,
            filter: self.filter.clone(),
        })
    }
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let (base_path, new_path) = (
        locate::path(&flags.base.run)?,
        locate::path(&flags.new.run)?,
    );
    let base = RunFile::open(&base_path)?.snapshot()?;
    let is_another = !locate::is_same_file(&base_path, &new_path);
    let other = is_another
        .then(|| RunFile::open(&new_path)?.snapshot())
        .transpose()?;
    let comparison = Comparison::compute(
        &flags.base.side(&base)?,
        &flags.new.side(other.as_ref().unwrap_or(&base))?,
    )?;
    let output = flags.output.as_deref();
    console::write_verdict(
        output,
        &comparison.render(format_for(flags.format, output)?)?,
    )?;
    Ok(gates::announce(
        flags
            .gates
            .iter()
            .map(|gate| comparison.check(gate))
            .collect(),
    ))
}
