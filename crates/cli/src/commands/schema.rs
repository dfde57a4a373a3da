use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use repeval_core::Verdict;
use repeval_scorer::Contract;
use serde_json::json;

use crate::console;
use crate::exit::{Exit, Failure, Outcome};

/// Work with a JSON Schema, offline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl")]
pub(crate) struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a starting matrix of fixtures: valid outputs, and outputs with one thing changed
    #[command(after_help = "Example:\n  repeval schema fixtures ticket.schema.json -o fixtures.jsonl")]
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

pub(crate) fn execute(flags: &Flags) -> Outcome {
    match &flags.action {
        Action::Fixtures { schema, task, output } => fixtures(schema, task.as_deref(), output.as_deref()),
    }
}

fn load(path: &Path) -> Result<Contract, Failure> {
    let (contract, warnings) = repeval_suite::load_contract(path)?;
    warnings.iter().for_each(console::warn);
    Ok(contract)
}

fn fixtures(path: &Path, task: Option<&str>, output: Option<&Path>) -> Outcome {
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
            let causes: BTreeSet<_> = contract.findings(&row.output).iter().map(|finding| finding.cause).collect();
            let verdict = if causes.is_empty() { Verdict::Pass } else { Verdict::Fail };
            let mut fixture = json!({ "id": row.id, "task": task, "replies": [row.output.to_string()], "verdicts": { "structure": verdict }, "causes": causes });
            if task.is_none() {
                fixture.as_object_mut().map(|fields| fields.shift_remove("task"));
            }
            if row.is_suspect && causes.is_empty() {
                fixture["note"] = "The schema accepts this. If the contract should not, tighten the schema.".into();
                accepted.push(row.id.as_str());
            }
            writeln!(output, "{fixture}")?;
        }
        Ok(())
    })?;
    console::say(format!("{} fixtures, each with the verdict that the schema gives today.", rows.len()));
    if !accepted.is_empty() {
        console::say(format!("The schema accepts these, which you may not intend: {}", accepted.join(", ")));
    }
    Ok(Exit::Done)
}
