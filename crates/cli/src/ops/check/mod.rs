//! `check`: judges outputs that were made elsewhere against a schema, offline.

mod doubt;
mod line;
mod record;
mod verifier;

use std::path::{Path, PathBuf};

use repeval_core::{Ending, Family, OutputMode, Platform, ReplyForm, Transcript};
use repeval_report::{CheckReport, Gate, GateResult, ROUNDING};
use repeval_runner::Verifying;
use repeval_scorer::{Case, Contract};
use repeval_suite::{Coverage, LabelCheck, VerifierPlaces};

use crate::event::Warning;
use crate::suite::{Fit, load_contract};
use crate::{Error, Events};
use line::Line;
use verifier::Prepared;

pub use doubt::Doubt;
pub use record::RecordError;

pub struct CheckOptions {
    /// `-` stands for the standard input.
    pub file: PathBuf,
    pub schema: PathBuf,
    pub verifier: Option<PathBuf>,
    /// The family whose parts of the verifier apply.
    pub family: Option<String>,
    /// The key or column that holds each output.
    pub field: Option<String>,
    /// The fraction of outputs that may fail. Without it or a gate, none may.
    pub max_rate: Option<f64>,
    pub gates: Vec<Gate>,
    /// A platform to fit the schema to.
    pub platform: Option<Platform>,
    pub allow_commands: bool,
}

pub struct CheckSummary {
    pub report: CheckReport,
    pub fit: Option<Fit>,
    pub passes: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error(transparent)]
    Unreadable(repeval_suite::OutputsError),
    /// No line is a record. `reason` is the first one's.
    #[error("{file}:{line}: {reason}")]
    NoRecords {
        file: String,
        line: u64,
        reason: RecordError,
    },
    #[error(
        "{file}:{line}: the verifier grounds a field in the input, but the record has no `input`"
    )]
    NoInput { file: String, line: u64 },
    #[error("{file} has no outputs to check")]
    NoOutputs { file: String },
}

/// Judges the lines of one file in turn.
struct Checker<'a> {
    file: &'a str,
    /// With a field, each line is a record that has its output there.
    field: Option<&'a str>,
    contract: &'a Contract,
    family: &'a Family,
    verifying: &'a Verifying,
    needs_input: bool,
    labels: LabelCheck<'a>,
    coverage: Coverage<'a>,
    places: &'a VerifierPlaces,
    report: CheckReport,
    has_records: bool,
    /// It ends the check if no line at all turns out to be a record.
    first_bad_record: Option<CheckError>,
}

pub fn check(options: CheckOptions, events: &Events) -> Result<CheckSummary, Error> {
    let contract = load_contract(&options.schema, events)?;
    let mut family = Family {
        name: options.family.clone().unwrap_or_default(),
        ..Family::default()
    };
    let outputs = repeval_suite::load_outputs(&options.file, options.field.as_deref(), &contract)
        .map_err(CheckError::Unreadable)?;
    events.warn_of(&outputs.warnings);
    let field = outputs.field.as_deref();
    let lines_are_records = field.is_some();
    let prepared = verifier::prepare(&options, lines_are_records, events)?;
    let extracts = !prepared.written.extract_of(&family.name).is_empty();
    let shape = contract.shape();
    if extracts && !shape.declares("object") && !shape.declares("array") {
        // Outputs from elsewhere have no condition to be named by.
        family.text_answers.insert(String::new(), String::new());
    }

    let file = name_of(&options.file);
    let report = CheckReport::new(options.gates.clone(), &prepared.written)?;
    let mut checker = Checker::new(&file, field, &contract, &family, &prepared, report);
    for line in outputs.lines {
        let line = line.map_err(CheckError::Unreadable)?;
        checker.add(line.number, &line.text, events)?;
    }
    let report = checker.finish(events)?;

    let passes = passes(&report, &options);
    let schema = &contract.schema().value;
    Ok(CheckSummary {
        report,
        fit: options.platform.map(|platform| Fit::of(schema, platform)),
        passes,
    })
}

fn passes(report: &CheckReport, options: &CheckOptions) -> bool {
    let most_rate = match options.max_rate {
        Some(rate) => rate + ROUNDING,
        None if options.gates.is_empty() => 0.0,
        None => 1.0,
    };
    report.failure_rate() <= most_rate
        && !report.has_verifier_errors()
        && report.gate_results().iter().all(GateResult::holds)
}

fn name_of(file: &Path) -> String {
    if file == Path::new("-") {
        return "stdin".to_owned();
    }
    file.display().to_string()
}

impl<'a> Checker<'a> {
    fn new(
        file: &'a str,
        field: Option<&'a str>,
        contract: &'a Contract,
        family: &'a Family,
        prepared: &'a Prepared,
        report: CheckReport,
    ) -> Self {
        let verifying = &prepared.verifying;
        let decisions = prepared.written.decisions_of(&family.name);
        let field_checks = verifying.scorer().verifier().fields_of(&family.name);
        Self {
            file,
            field,
            contract,
            family,
            verifying,
            needs_input: field_checks.iter().any(|check| !check.grounded.is_empty()),
            labels: LabelCheck::new(file, contract, decisions),
            coverage: Coverage::of_outputs(&prepared.written),
            places: &prepared.places,
            report,
            has_records: false,
            first_bad_record: None,
        }
    }

    fn add(&mut self, number: u64, text: &str, events: &Events) -> Result<(), CheckError> {
        if self.report.total() == 0
            && let Some(doubt) = Doubt::about(text, self.field, self.contract)
        {
            events.warn(Warning::DoubtfulLine {
                file: self.file.to_owned(),
                line: number,
                doubt,
            });
        }
        if text.trim().is_empty() {
            return Ok(());
        }
        let line = self.read(number, text);
        let is_reply = matches!(line.ending, Ending::Reply(_));
        if self.needs_input && is_reply && line.task.input.is_null() {
            return Err(CheckError::NoInput {
                file: self.file.to_owned(),
                line: number,
            });
        }
        self.judge(number, line);
        Ok(())
    }

    /// A line that should be a record, and is none, counts as one without an output.
    fn read(&mut self, number: u64, text: &str) -> Line {
        let Some(field) = self.field else {
            return Line::read(text, self.contract);
        };
        let reason = match record::read(text, field, self.contract) {
            Ok(line) => {
                self.has_records = true;
                return line;
            }
            Err(reason) => reason,
        };
        let line = Line::without_output(reason.to_string());
        if self.first_bad_record.is_none() {
            self.first_bad_record = Some(CheckError::NoRecords {
                file: self.file.to_owned(),
                line: number,
                reason,
            });
        }
        line
    }

    fn judge(&mut self, number: u64, mut line: Line) {
        if let Some(key) = line.unread_labels {
            self.labels.pass_over(number, key);
        }
        self.labels.add(number, &mut line.task);
        self.coverage
            .add(self.family, &line.task, self.contract.schema());
        let transcript = Transcript::up_to(1, OutputMode::PromptOnly, line.ending, &[]);
        let case = Case {
            family: self.family,
            task: &line.task,
            contract: self.contract,
            form: ReplyForm {
                text_at: self.family.text_answers.get("").map(String::as_str),
                ..ReplyForm::default()
            },
        };
        let score = self.verifying.score(&number.to_string(), case, &transcript);
        self.report.add(number, line.id, line.stop, score);
    }

    fn finish(self, events: &Events) -> Result<CheckReport, Error> {
        if !self.has_records
            && let Some(error) = self.first_bad_record
        {
            return Err(error.into());
        }
        events.warn_of(&self.labels.finish()?);
        events.warn_of(&self.coverage.warnings(self.places));
        if self.report.total() == 0 {
            let file = self.file.to_owned();
            return Err(CheckError::NoOutputs { file }.into());
        }
        Ok(self.report)
    }
}
