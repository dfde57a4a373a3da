//! `repeval review export` and `review import`: their flags, and what to do next.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use repeval::ops::{self, ReviewExportOptions, ReviewImportOptions};
use repeval::shell;
use repeval_core::text::count;
use repeval_core::{Cause, Reviewer, ReviewerKind};
use repeval_report::Origin;

use super::review_draft;
use crate::exit::{CommandResult, Exit};
use crate::flags::{RunName, word};
use crate::{console, live, results};

/// Have people review outputs in a spreadsheet, or correct them into labels
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval review export latest --sample 50 -o sheet.csv\n  \
    repeval review import latest sheet.csv --reviewer first --kind person\n  \
    repeval review draft latest -o labels.csv")]
pub(super) struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Export(ExportFlags),
    Import(ImportFlags),
    Draft(review_draft::Flags),
}

/// Write a sheet of outputs, shuffled, without model, condition, label or verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval review export latest --cause wrong_value -o sheet.csv")]
struct ExportFlags {
    #[command(flatten)]
    run: RunName,
    /// Draw so many trials at random, with some of each verdict. Their reviews correct the rate of
    /// success [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// Add to the random sample: leave out the trials that it already has
    #[arg(long, conflicts_with_all = ["causes", "disputes"])]
    more: bool,
    /// Only trials with this cause. May be repeated
    #[arg(long = "cause", value_name = "CAUSE")]
    #[arg(value_parser = word::<Cause>(), hide_possible_values = true)]
    causes: Vec<Cause>,
    /// Only trials on which reviewers differ, with their notes, for an adjudicator
    #[arg(long)]
    disputes: bool,
    /// [default: the suite's]
    #[arg(long)]
    seed: Option<u64>,
    /// The scoring whose verdicts --sample and --cause go by, or `latest` [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// Write to this CSV file instead of stdout. It must not exist
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Take a filled-in sheet back, and add a scoring by all reviews so far
#[derive(clap::Args)]
#[command(
    override_usage = "repeval review import [OPTIONS] --reviewer <NAME> --kind <KIND> \
        [RUN] <SHEET>",
    allow_missing_positional = true
)]
#[command(after_help = "Example:\n  \
    repeval review import latest disputes.xlsx --reviewer third --kind person --adjudicate")]
struct ImportFlags {
    #[command(flatten)]
    run: RunName,
    /// With the columns id, verdict (pass or fail) and note
    sheet: PathBuf,
    /// Who filled it in. Reports give this name
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    reviewer: String,
    #[arg(long, value_parser = word::<ReviewerKind>())]
    kind: ReviewerKind,
    /// These verdicts decide, whatever other reviewers said
    #[arg(long)]
    adjudicate: bool,
    /// The scoring that holds where nobody has reviewed, or `latest` [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// The new scoring's name [default: reviewed, then reviewed-2, and so on]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    match flags.action {
        Action::Export(flags) => export(flags),
        Action::Import(flags) => import(flags),
        Action::Draft(flags) => review_draft::execute(flags),
    }
}

fn export(flags: ExportFlags) -> CommandResult {
    let options = ReviewExportOptions {
        run: flags.run.run,
        scoring: flags.scoring,
        causes: flags.causes,
        only_disputes: flags.disputes,
        only_new: flags.more,
        sample: flags.sample.map(|sample| sample as usize),
        seed: flags.seed,
        output: flags.output,
    };
    let sheet = ops::export_review(options, &mut console::stdout(), &live::events())?;
    console::say(format!(
        "The sheet has {}. Under `verdict`, write pass if the output is right for its input, \
         whatever its form, or else fail.",
        count(sheet.outputs, "output")
    ));
    if let Some(needed) = sheet.size_needed {
        console::say(format!(
            "A row's rate can be corrected only if both its passes and its failures are reviewed. \
             For all rows, that takes --sample {needed} at the least."
        ));
    }
    Ok(Exit::Done)
}

fn import(flags: ImportFlags) -> CommandResult {
    let options = ReviewImportOptions {
        run: flags.run.run,
        scoring: flags.scoring,
        sheet: flags.sheet,
        reviewer: Reviewer {
            name: flags.reviewer,
            kind: flags.kind,
            adjudicates: flags.adjudicate,
        },
        name: flags.name,
        allow_commands: flags.allow_commands,
    };
    let summary = ops::import_review(options, &mut console::stdout(), &live::events())?;
    let correction = summary.correction.to_text();
    if !correction.is_empty() {
        console::print(&format!("{correction}\n"))?;
    }
    results::scored(&summary.scored)?;
    if !flags.adjudicate
        && let Some(reason) = why_no_sample(&summary.origin)
    {
        console::say(format!(
            "These verdicts change their own trials, but correct no rate: {reason}."
        ));
    }
    if summary.has_disputes {
        let run = shell::quote_path(&summary.run);
        console::say(format!(
            "To settle the disputes: repeval review export {run} --disputes -o disputes.csv, and \
             import it with --adjudicate"
        ));
    }
    Ok(Exit::Done)
}

fn why_no_sample(origin: &Origin) -> Option<&'static str> {
    match origin {
        Origin::Random(_) => None,
        Origin::Filtered => Some("the sheet was drawn by cause or by dispute, and not at random"),
        Origin::Unknown => Some(
            "the sheet's rows are not those of a random draw from this run. Draw it with --sample \
             once the run is finished, and keep its rows and any column `draw`",
        ),
        Origin::MostlyOpen => Some(
            "most rows before the last verdict were left open. Fill the sheet in from the top, as \
             it was exported, and import it again",
        ),
    }
}
