//! `repeval probe`: its flags, and the matrix of what it found.

use std::path::{Path, PathBuf};

use clap::value_parser;
use repeval::ops::{self, Change, ProbeOptions, ProbedModel};
use repeval::suite::CAPABILITIES_FILE;
use repeval_core::text::count;
use repeval_core::{SamplingChanges, Setting, Spending};
use repeval_report::{Block, Document, Table};
use repeval_suite::parse_temperature;
use serde_json::Number;

use crate::exit::{CommandResult, Exit};
use crate::{console, live};

/// Find out whether a provider really enforces a schema. It makes real calls
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval probe --model ollama/llama3.2 --keywords")]
pub(super) struct Flags {
    /// Probe this suite's models
    #[arg(required_unless_present = "models")]
    suite: Option<PathBuf>,
    /// One that the suite names, or PROVIDER/MODEL. May be repeated
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// The file that the results are added to
    #[arg(long, value_name = "FILE", default_value = CAPABILITIES_FILE)]
    out: PathBuf,
    /// Also probe schema features one by one
    #[arg(long)]
    keywords: bool,
    /// Ask for streams, to see whether enforcement holds in them too
    #[arg(long)]
    stream: bool,
    /// Samples of each mode and feature
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = value_parser!(u8).range(1..=50))]
    samples: u8,
    /// From 0 to 2, or `omit` to send none, in place of each model's
    #[arg(long, value_name = "T", value_parser = parse_temperature)]
    temperature: Option<Setting<Number>>,
    /// The cap on each reply. A model that reasons needs a high one
    #[arg(long, value_name = "N", default_value_t = 1024)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_output_tokens: u32,
    /// Send keys to this host, though only the suite names it. May be repeated
    #[arg(long = "allow-host", value_name = "HOST")]
    hosts: Vec<String>,
}

pub(super) async fn execute(flags: Flags) -> CommandResult {
    let options = ProbeOptions {
        suite: flags.suite,
        models: flags.models,
        out: flags.out.clone(),
        keywords: flags.keywords,
        stream: flags.stream,
        samples: flags.samples.into(),
        sampling: SamplingChanges {
            temperature: flags.temperature,
            max_output_tokens: Some(flags.max_output_tokens),
            ..SamplingChanges::default()
        },
        hosts: flags.hosts,
    };
    let probed = ops::probe(options, &mut console::stdout(), &live::events()).await?;
    console::print_verdict(&describe(&probed, &flags.out).to_text())?;
    if probed.iter().any(ProbedModel::stopped_early) {
        return Ok(Exit::Stopped);
    }
    Ok(Exit::Done)
}

fn describe(probed: &[ProbedModel], evidence: &Path) -> Document {
    let mut document = Document::default();
    document.push(Block::Table(modes(probed)));
    document.section("Schema features, under json_schema", keywords(probed));

    let reasons: Vec<_> = probed.iter().flat_map(reasons).collect();
    if !reasons.is_empty() {
        document.push(Block::Heading("Why".to_owned()));
        document.push(Block::List(reasons));
    }
    document.push(Block::Heading("Changed since the last probe".to_owned()));
    document.push(Block::List(changes(probed)));

    let mut spending = Spending::default();
    for model in probed {
        spending += model.probe.spending();
    }
    document.paragraph(format!(
        "{}, cost {}. The evidence is in {}.",
        count(spending.calls, "call"),
        spending.summary(),
        evidence.display()
    ));
    document
}

fn modes(probed: &[ProbedModel]) -> Table {
    let mut table = Table::new(["model"]);
    // Every probe has the same modes.
    if let Some(first) = probed.first() {
        table = table.texts(first.probe.modes.keys());
    }
    for ProbedModel { name, probe, .. } in probed {
        let outcomes = probe.modes.values().map(|tested| tested.summary().into());
        table.row([name], outcomes);
    }
    table
}

fn keywords(probed: &[ProbedModel]) -> Table {
    let mut table = Table::new(["model"]).texts(["feature", "outcome"]);
    for ProbedModel { name, probe, .. } in probed {
        for (keyword, tested) in &probe.keywords {
            table.row([name], [keyword.into(), tested.summary().into()]);
        }
    }
    table
}

/// Why the probe stopped, or else the notes on its outcomes.
fn reasons(ProbedModel { name, probe, .. }: &ProbedModel) -> Vec<String> {
    if let Some(error) = &probe.error {
        let what = if probe.missing {
            "the provider has no such model"
        } else {
            "the probe stopped"
        };
        return vec![format!("{name}: {what}: {error}")];
    }
    let mut notes = Vec::new();
    for (subject, tested) in probe.results() {
        if let Some(note) = &tested.note {
            notes.push(format!("{name}, {subject}: {note}"));
        }
    }
    notes
}

fn changes(probed: &[ProbedModel]) -> Vec<String> {
    let mut lines = Vec::new();
    for model in probed {
        for change in &model.changes {
            lines.push(format!("{}: {}", model.name, describe_change(change)));
        }
    }
    if lines.is_empty() {
        lines.push("nothing".to_owned());
    }
    lines
}

fn describe_change(change: &Change) -> String {
    match change {
        Change::FirstProbe => "probed for the first time".to_owned(),
        Change::ModelGone => "the model no longer exists".to_owned(),
        Change::ModelBack => "the model exists again".to_owned(),
        Change::Outcome {
            subject,
            before,
            before_at,
            now,
        } => {
            let day = before_at.strftime("%Y-%m-%d");
            format!("{subject} was {before} on {day}, and is now {now}")
        }
    }
}
