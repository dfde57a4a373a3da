//! `repeval schema`: the flags and results of its actions.

use std::path::{Path, PathBuf};

use repeval::ops::{self, FitOptions, FixturesOptions, TightenOptions};
use repeval_core::Platform;
use repeval_core::text::count;
use repeval_report::{Document, Table};
use repeval_schema::Gap;
use serde_json::json;

use crate::exit::{CommandResult, Exit};
use crate::flags::word;
use crate::wording::fit::{self, Rows};
use crate::{console, live};

/// Fit a JSON Schema to a provider, or make test replies from it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl")]
pub(super) struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Fit(FitFlags),
    Tighten(TightenFlags),
    Of(OfFlags),
    Fixtures(FixturesFlags),
}

/// List what a platform's strict mode enforces, ignores and refuses. Exits with 1 if it would
/// refuse the schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval schema fit ticket.schema.json --platform anthropic -o sent.json")]
struct FitFlags {
    schema: PathBuf,
    #[arg(long, value_parser = word::<Platform>())]
    platform: Platform,
    /// Write the schema, adapted to the platform, to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Find where a schema that is sent is looser than the contract. Exits with 1 if it is
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  repeval schema tighten sent.json --contract ticket.schema.json"
)]
struct TightenFlags {
    sent: PathBuf,
    #[arg(long, value_name = "FILE")]
    contract: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Print the JSON Schema of suite.toml or verifier.toml, for an editor
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval schema of suite > suite.toml.schema.json")]
struct OfFlags {
    file: OwnFile,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OwnFile {
    Suite,
    Verifier,
}

/// Write a starting matrix of fixtures: valid outputs, and outputs with one thing changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl")]
struct FixturesFlags {
    schema: PathBuf,
    /// The task that the fixtures are for [default: the family's first]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    match flags.action {
        Action::Fit(flags) => fit_schema(flags),
        Action::Tighten(flags) => tighten(flags),
        Action::Of(flags) => print_schema_of(flags.file),
        Action::Fixtures(flags) => fixtures(flags),
    }
}

fn fit_schema(flags: FitFlags) -> CommandResult {
    let title = flags.schema.display().to_string();
    let options = FitOptions {
        schema: flags.schema,
        platform: flags.platform,
        output: flags.output,
    };
    let summary = ops::fit_schema(options, &mut console::stdout(), &live::events())?;
    let text = if flags.json {
        format!("{:#}\n", fit::to_json(&summary.fit))
    } else {
        let mut document = Document::default();
        fit::describe(&title, &summary.fit, Rows::All, &mut document);
        document.to_text()
    };
    console::print_verdict(&text)?;
    Ok(Exit::of_check(!summary.is_refused))
}

fn tighten(flags: TightenFlags) -> CommandResult {
    let options = TightenOptions {
        sent: flags.sent.clone(),
        contract: flags.contract,
    };
    let gaps = ops::tighten_schema(options, &live::events())?;
    let text = if flags.json {
        format!("{:#}\n", json!({ "gaps": gaps }))
    } else {
        describe_gaps(&gaps, &flags.sent).to_text()
    };
    console::print_verdict(&text)?;
    Ok(Exit::of_check(gaps.is_empty()))
}

fn describe_gaps(gaps: &[Gap], sent: &Path) -> Document {
    let sent = sent.display();
    let mut document = Document::default();
    if gaps.is_empty() {
        document.paragraph(format!(
            "No place was found where {sent} is looser than the contract."
        ));
        return document;
    }
    let mut table = Table::new(["where"]).texts(["gap", "how"]);
    for gap in gaps {
        let cells = [gap.kind.into(), gap.message.as_str().into()];
        table.row([fit::place(&gap.path)], cells);
    }
    let ways = count(gaps.len(), "way");
    let heading = format!("{sent} is looser than the contract in {ways}");
    document.section(heading, table);
    document
}

fn print_schema_of(file: OwnFile) -> CommandResult {
    let schema = match file {
        OwnFile::Suite => ops::SUITE_SCHEMA,
        OwnFile::Verifier => ops::VERIFIER_SCHEMA,
    };
    console::print(schema)?;
    Ok(Exit::Done)
}

fn fixtures(flags: FixturesFlags) -> CommandResult {
    let options = FixturesOptions {
        schema: flags.schema,
        task: flags.task,
        output: flags.output,
    };
    let summary = ops::make_fixtures(options, &mut console::stdout(), &live::events())?;
    console::say(format!(
        "{} fixtures, each with the verdict that the schema gives today.",
        summary.written
    ));
    if !summary.suspects.is_empty() {
        console::say(format!(
            "The schema accepts these, which you may not intend: {}",
            summary.suspects.join(", ")
        ));
    }
    Ok(Exit::Done)
}
