//! `repeval check`: its flags, and its result as text or JSON.

use std::path::PathBuf;

use repeval::ops::{self, CheckOptions, CheckSummary};
use repeval_core::Platform;
use repeval_report::Gate;

use crate::exit::{CommandResult, Exit};
use crate::flags::{BadValue, word};
use crate::wording::fit::{self, Rows};
use crate::{console, live};

/// Check a file of outputs against a schema, and store nothing
///
/// Each line may be a provider's whole response, a batch result, a record whose --field holds the
/// output, a bare output, or text. Exits with 1 if any output fails.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval check responses.jsonl --schema invoice.schema.json --max-rate 0.05")]
pub(super) struct Flags {
    /// A file of one output a line, or - for stdin; or a JSON or YAML list, or a CSV, TSV or xlsx
    /// table
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The contract
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    /// Also apply this verifier's tolerances, decisions, rules and scores
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// Apply the parts of the verifier that are for this family
    #[arg(long, value_name = "NAME", requires = "verifier")]
    family: Option<String>,
    /// The top-level key or the column that holds each output [default for a table: output]. A
    /// record may also have id, input, expect and decision
    #[arg(long, value_name = "KEY")]
    field: Option<String>,
    /// Fail only if the failure rate is above this fraction
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    max_rate: Option<f64>,
    /// Fail only if this does not hold: 'f1>=0.8', 'field[/total]>=0.95' or 'structure.low>=0.9'. May
    /// be repeated
    #[arg(long = "gate", value_name = "GATE")]
    gates: Vec<Gate>,
    /// Also show how the schema fits this platform's strict mode
    #[arg(long, value_parser = word::<Platform>())]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = CheckOptions {
        file: flags.file,
        schema: flags.schema,
        verifier: flags.verifier,
        family: flags.family,
        field: flags.field,
        max_rate: flags.max_rate,
        gates: flags.gates,
        platform: flags.platform,
        allow_commands: flags.allow_commands,
    };
    let summary = ops::check(options, &live::events())?;
    let text = if flags.json {
        as_json(&summary)
    } else {
        as_text(&summary)
    };
    console::print_verdict(&text)?;
    Ok(Exit::of_check(summary.passes))
}

fn as_json(summary: &CheckSummary) -> String {
    let mut json = summary.report.to_json();
    if let Some(fit) = &summary.fit {
        json["fit"] = fit::to_json(fit);
    }
    format!("{json:#}\n")
}

fn as_text(summary: &CheckSummary) -> String {
    let mut document = summary.report.document();
    if let Some(fit) = &summary.fit {
        fit::describe("The schema", fit, Rows::NotEnforced, &mut document);
    }
    document.to_text()
}

fn fraction(text: &str) -> Result<f64, BadValue> {
    let parsed = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    match parsed {
        Ok(fraction) if (0.0..=1.0).contains(&fraction) => Ok(fraction),
        _ => Err("give a fraction from 0 to 1, such as 0.05 for 5%".into()),
    }
}
