use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use repeval_core::text::count;
use repeval_core::{Platform, Verdict};
use repeval_report::{Document, Table};
use repeval_scorer::Contract;
use serde_json::json;

use crate::args::word;
use crate::exit::{CommandResult, Exit, Failure};
use crate::{console, fit};

/// Work with a JSON Schema, offline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl")]
pub(crate) struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List what a platform's strict mode enforces, ignores and refuses. Exits with 1 if it would refuse the schema
    #[command(
        after_help = "Example:\n  repeval schema fit ticket.schema.json --platform anthropic -o sent.json"
    )]
    Fit {
        schema: PathBuf,
        #[arg(long, value_parser = word::<Platform>())]
        platform: Platform,
        /// Write the schema, adapted to the platform, to this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Find where a schema that is sent is looser than the contract. Exits with 1 if it is
    #[command(
        after_help = "Example:\n  repeval schema tighten sent.json --contract ticket.schema.json"
    )]
    Tighten {
        sent: PathBuf,
        #[arg(long, value_name = "FILE")]
        contract: PathBuf,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of suite.toml or verifier.toml, for an editor
    #[command(after_help = "Example:\n  repeval schema of suite > suite.toml.schema.json")]
    Of { file: OwnFile },
    /// Write a starting matrix of fixtures: valid outputs, and outputs with one thing changed
    #[command(
        after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl"
    )]
    Fixtures {
        schema: PathBuf,
        /// The task that the fixtures are for [default: the family's first]
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Write to this file instead of stdout
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OwnFile {
    Suite,
    Verifier,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    match &flags.action {
        Action::Of { file } => {
            let schema = match file {
                OwnFile::Suite => include_str!("../../../../schemas/suite.schema.json"),
                OwnFile::Verifier => include_str!("../../../../schemas/verifier.schema.json"),
            };
            console::print(schema).map(|()| Exit::Done)
        }
        Action::Fit {
            schema,
            platform,
            output,
            json,
        } => fit_to(schema, *platform, output.as_deref(), *json),
        Action::Tighten {
            sent,
            contract,
            json,
        } => tighten(sent, contract, *json),
        Action::Fixtures {
            schema,
            task,
            output,
        } => fixtures(schema, task.as_deref(), output.as_deref()),
    }
}

fn load(path: &Path) -> Result<Contract, Failure> {
    let (contract, warnings) = repeval_suite::load_contract(path)?;
    warnings.iter().for_each(console::warn);
    Ok(contract)
}

fn fit_to(path: &Path, platform: Platform, output: Option<&Path>, as_json: bool) -> CommandResult {
    let schema = load(path)?.schema().clone();
    let (items, mut document) = (
        repeval_schema::fit(&schema.value, platform),
        Document::default(),
    );
    if let Some(output) = output {
        if crate::locate::is_same_file(output, path) {
            return Err(format!(
                "{} is the contract, which replies are still judged by; write to another file",
                path.display()
            )
            .into());
        }
        console::write_to(Some(output), |file| {
            Ok(writeln!(
                file,
                "{:#}",
                repeval_schema::adapt(&schema.value, platform)
            )?)
        })?;
    }
    fit::describe(
        &path.display().to_string(),
        &items,
        platform,
        true,
        &mut document,
    );
    console::print_verdict(&if as_json {
        format!("{:#}\n", fit::to_json(&items, platform))
    } else {
        document.to_text()
    })?;
    let remaining: Vec<_> = items
        .into_iter()
        .filter(|item| output.is_none() || !item.can_be_adapted())
        .collect();
    Ok(if fit::is_refused(&remaining) {
        Exit::Failed
    } else {
        Exit::Done
    })
}

fn tighten(sent: &Path, contract: &Path, as_json: bool) -> CommandResult {
    let gaps = repeval_schema::gaps(&load(sent)?.schema().value, &load(contract)?.schema().value);
    let (mut document, mut table) = (
        Document::default(),
        Table::new(["where"]).texts(["gap", "how"]),
    );
    for gap in &gaps {
        table.row(
            [if gap.path.is_empty() {
                "(root)"
            } else {
                &gap.path
            }],
            [gap.kind.into(), (&gap.message).into()],
        );
    }
    document.section(
        format!(
            "{} is looser than the contract in {}",
            sent.display(),
            count(gaps.len(), "way")
        ),
        table,
    );
    if gaps.is_empty() {
        document.paragraph(format!(
            "No place was found where {} is looser than the contract.",
            sent.display()
        ));
    }
    console::print_verdict(&if as_json {
        format!("{:#}\n", json!({ "gaps": gaps }))
    } else {
        document.to_text()
    })?;
    Ok(if gaps.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}

fn fixtures(path: &Path, task: Option<&str>, output: Option<&Path>) -> CommandResult {
    let contract = load(path)?;
    let rows = repeval_schema::matrix(&contract);
    if rows.is_empty() {
        return Err(format!(
            "{}: no valid output could be made up for this schema; write its fixtures by hand",
            path.display()
        )
        .into());
    }
    let mut accepted = Vec::new();
    console::write_to(output, |output| {
        for row in &rows {
            let causes: BTreeSet<_> = contract
                .findings(&row.output)
                .iter()
                .map(|finding| finding.cause)
                .collect();
            let verdict = if causes.is_empty() {
                Verdict::Pass
            } else {
                Verdict::Fail
            };
            let mut fixture = json!({ "id": row.id, "task": task, "replies": [row.output.to_string()], "verdicts": { "structure": verdict }, "causes": causes });
            if task.is_none() {
                fixture
                    .as_object_mut()
                    .map(|fields| fields.shift_remove("task"));
            }
            if row.is_suspect && causes.is_empty() {
                fixture["note"] =
                    "The schema accepts this. If the contract should not, tighten the schema."
                        .into();
                accepted.push(row.id.as_str());
            }
            writeln!(output, "{fixture}")?;
        }
        Ok(())
    })?;
    console::say(format!(
        "{} fixtures, each with the verdict that the schema gives today.",
        rows.len()
    ));
    if !accepted.is_empty() {
        console::say(format!(
            "The schema accepts these, which you may not intend: {}",
            accepted.join(", ")
        ));
    }
    Ok(Exit::Done)
}
