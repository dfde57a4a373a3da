//! `repeval compare`: its flags, and how a side is written.

use std::path::PathBuf;

use repeval::ops::{self, CompareOptions, Selector};
use repeval::runs::LATEST;
use repeval_report::{CellFilter, Format, Gate, SideFilter};

use crate::exit::CommandResult;
use crate::flags::{BadValue, word};
use crate::{console, live, results};

/// Compare two conditions, models, scorings or runs, paired by task
///
/// Each side is a run, which :model=M,condition=C,scoring=S narrows. Where a side still has several
/// cells, those of the same name are compared.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval compare latest:condition=prompt latest:condition=schema\n  \
    repeval compare baseline.db latest --gate 'success.diff.high>=0'")]
pub(super) struct Flags {
    #[arg(value_parser = selector)]
    base: Selector,
    #[arg(value_parser = selector)]
    new: Selector,
    /// Exit with 1 unless every difference meets this: METRIC.diff, .diff.low or .diff.high, and a
    /// limit. May be repeated
    #[arg(long = "gate", value_name = "GATE", value_parser = gate_on_difference)]
    gates: Vec<Gate>,
    /// Any but junit [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<Format>())]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = CompareOptions {
        base: flags.base,
        new: flags.new,
        format: flags.format,
        output: flags.output,
        gates: flags.gates,
    };
    let gates = ops::compare(options, &mut console::stdout(), &live::events())?;
    Ok(results::gates(&gates))
}

/// A path and a model's name may both hold a colon, so the run ends at the last one before the
/// first `=`.
fn selector(text: &str) -> Result<Selector, BadValue> {
    let Some(colon) = text.find('=').and_then(|equals| text[..equals].rfind(':')) else {
        return Ok(Selector {
            run: text.to_owned(),
            filter: CellFilter::default(),
            scoring: None,
        });
    };
    let run = if colon == 0 { LATEST } else { &text[..colon] };
    let narrowing = &text[colon + 1..];
    let SideFilter {
        cells: filter,
        scoring,
    } = narrowing.parse()?;
    Ok(Selector {
        run: run.to_owned(),
        filter,
        scoring,
    })
}

fn gate_on_difference(text: &str) -> Result<Gate, BadValue> {
    let gate: Gate = text.parse()?;
    if !gate.is_difference {
        return Err("gate on the difference, as in success.diff.high>=0".into());
    }
    Ok(gate)
}
