//! `schema`: offline tools for a JSON Schema.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use repeval_core::{Cause, Platform, Verdict};
use repeval_schema::{Gap, Row};
use serde_json::{Value, json};

use crate::output::{self, OutputError, Writer};
use crate::suite::{Fit, load_contract};
use crate::{Error, Events, runs};

/// The JSON Schema of `suite.toml`.
pub const SUITE_SCHEMA: &str = include_str!("../../schemas/suite.schema.json");
/// The JSON Schema of `verifier.toml`.
pub const VERIFIER_SCHEMA: &str = include_str!("../../schemas/verifier.schema.json");

pub struct FitOptions {
    pub schema: PathBuf,
    pub platform: Platform,
    /// Where to write the schema, adapted to the platform.
    pub output: Option<PathBuf>,
}

pub struct FitSummary {
    pub fit: Fit,
    /// Whether the platform would refuse the schema: the adapted one, if that was written.
    pub is_refused: bool,
}

pub struct TightenOptions {
    pub sent: PathBuf,
    pub contract: PathBuf,
}

pub struct FixturesOptions {
    pub schema: PathBuf,
    /// The id of the task that the fixtures are for.
    pub task: Option<String>,
    pub output: Option<PathBuf>,
}

pub struct FixturesSummary {
    pub written: usize,
    /// The ids of outputs that look wrong, and that the schema accepts.
    pub suspects: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error(
        "{} is the contract, which replies are still judged by; write to another file",
        .0.display()
    )]
    WouldReplaceContract(PathBuf),
    #[error(
        "{}: no valid output could be made up for this schema; write its fixtures by hand",
        .0.display()
    )]
    NoValidOutput(PathBuf),
}

const SUSPECT_NOTE: &str =
    "The schema accepts this. If the contract should not, tighten the schema.";

/// What a platform's strict mode enforces, ignores and refuses.
pub fn fit_schema(
    options: FitOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<FitSummary, Error> {
    let contract = load_contract(&options.schema, events)?;
    let schema = &contract.schema().value;
    let fit = Fit::of(schema, options.platform);
    if let Some(path) = &options.output {
        check_spares_contract(path, &options.schema)?;
        let adapted = repeval_schema::adapt(schema, options.platform);
        output::write_text(Some(path), writer, &format!("{adapted:#}\n"))?;
    }
    let is_adapted = options.output.is_some();
    let is_refused = fit.is_refused(is_adapted);
    Ok(FitSummary { fit, is_refused })
}

/// Where a schema that is sent is looser than the contract.
pub fn tighten_schema(options: TightenOptions, events: &Events) -> Result<Vec<Gap>, Error> {
    let sent = load_contract(&options.sent, events)?;
    let contract = load_contract(&options.contract, events)?;
    let gaps = repeval_schema::gaps(&sent.schema().value, &contract.schema().value);
    Ok(gaps)
}

/// Writes a starting matrix of fixtures, each with the verdict that the schema gives it.
pub fn make_fixtures(
    options: FixturesOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<FixturesSummary, Error> {
    let contract = load_contract(&options.schema, events)?;
    if let Some(path) = &options.output {
        check_spares_contract(path, &options.schema)?;
    }
    let rows = repeval_schema::matrix(&contract);
    if rows.is_empty() {
        return Err(SchemaError::NoValidOutput(options.schema).into());
    }
    let mut suspects = Vec::new();
    output::write_with(options.output.as_deref(), writer, |output| {
        for row in &rows {
            let findings = contract.findings(&row.output);
            let causes: BTreeSet<_> = findings.iter().map(|finding| finding.cause).collect();
            let mut fixture = fixture(row, options.task.as_deref(), &causes);
            if row.is_suspect && causes.is_empty() {
                fixture["note"] = json!(SUSPECT_NOTE);
                suspects.push(row.id.clone());
            }
            writeln!(output, "{fixture}").map_err(OutputError::Write)?;
        }
        Ok(())
    })?;
    Ok(FixturesSummary {
        written: rows.len(),
        suspects,
    })
}

fn check_spares_contract(output: &Path, contract: &Path) -> Result<(), SchemaError> {
    if runs::is_same_file(output, contract) {
        return Err(SchemaError::WouldReplaceContract(contract.to_owned()));
    }
    Ok(())
}

fn fixture(row: &Row, task: Option<&str>, causes: &BTreeSet<Cause>) -> Value {
    let verdict = if causes.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Fail
    };
    let mut fixture = json!({ "id": row.id });
    if let Some(task) = task {
        fixture["task"] = json!(task);
    }
    fixture["replies"] = json!([row.output.to_string()]);
    fixture["verdicts"] = json!({ "structure": verdict });
    fixture["causes"] = json!(causes);
    fixture
}
