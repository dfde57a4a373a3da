//! The result of `check`: how many outputs broke the contract, why, and what to do about it.

mod fields;
mod tally;
mod wording;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{Cause, Finding, Score, Stop, Verifier};
use serde::Serialize;
use serde_json::{Value, json};

use self::fields::FieldsTally;
pub(crate) use self::tally::LinesTally;
use crate::figures::Estimated;
use crate::gate::Subject;
use crate::statistics::{Interval, of_independent};
use crate::wording::causes::fix;
use crate::{Error, Gate, GateResult, Measure};

#[derive(Default)]
pub struct CheckReport {
    total: u64,
    failures: Vec<Failure>,
    /// The numbers of the lines that have each fault.
    faults: BTreeMap<Fault, Vec<u64>>,
    /// How many outputs have each tolerated cause.
    tolerated: BTreeMap<Cause, u64>,
    /// The first score that could not be worked out, with its line. It fails no output.
    score_error: Option<String>,
    /// `None` while nothing needs it, since it grows with the file.
    lines: Option<LinesTally>,
    fields: FieldsTally,
    gates: Vec<Gate>,
}

/// An output that broke the contract.
#[derive(Serialize)]
struct Failure {
    line: u64,
    id: Option<String>,
    stop: Option<Stop>,
    findings: Vec<Finding>,
    /// Only its wrapper is at fault.
    passes_unwrapped: bool,
}

/// A cause at one place in the output.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fault {
    cause: Cause,
    path: String,
}

/// A fault, with where it was found and its remedy.
#[derive(Serialize)]
struct FaultSummary<'a> {
    cause: Cause,
    path: &'a str,
    count: usize,
    lines: &'a [u64],
    fix: String,
}

impl CheckReport {
    /// It is an error if no file could meet one of the `gates`.
    pub fn new(gates: Vec<Gate>, verifier: &Verifier) -> Result<Self, Error> {
        let mut gated = BTreeSet::new();
        for gate in &gates {
            gate.check_fit_for_lines(verifier)?;
            if let Subject::Measure(measure) = &gate.subject {
                gated.insert(measure.clone());
            }
        }
        // A command's scores also count for the lines before its first answer.
        let counts_every_line = !gates.is_empty() || !verifier.commands.is_empty();
        Ok(Self {
            lines: counts_every_line.then(|| LinesTally::new(gated)),
            gates,
            ..Self::default()
        })
    }

    /// `stop` is `None` where the line does not say why the model stopped.
    pub fn add(&mut self, line: u64, id: Option<String>, stop: Option<Stop>, score: Score) {
        self.total += 1;
        self.add_grades(line, id.as_deref(), &score);
        let mut tolerated = BTreeSet::new();
        let mut faults = BTreeSet::new();
        for finding in &score.findings {
            if finding.tolerated && finding.cause == Cause::VerifierError {
                let describe = || format!("line {line}: {}: {}", finding.title(), finding.message);
                self.score_error.get_or_insert_with(describe);
            } else if finding.tolerated {
                tolerated.insert(finding.cause);
            } else {
                faults.insert(Fault {
                    cause: finding.cause,
                    path: finding.path.clone(),
                });
            }
        }
        for cause in tolerated {
            *self.tolerated.entry(cause).or_default() += 1;
        }
        if score.verdicts.success() {
            return;
        }

        let passes_unwrapped =
            !faults.is_empty() && faults.iter().all(|fault| fault.cause.is_wrapper());
        for fault in faults {
            self.faults.entry(fault).or_default().push(line);
        }
        self.failures.push(Failure {
            line,
            id,
            stop,
            findings: score.findings,
            passes_unwrapped,
        });
    }

    fn add_grades(&mut self, line: u64, id: Option<&str>, score: &Score) {
        if score.grades.values.is_some() || !score.grades.scores.is_empty() {
            self.lines.get_or_insert_default();
        }
        if let Some(lines) = &mut self.lines {
            lines.add(line, id, score);
        }
        self.fields.add(score);
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn failure_rate(&self) -> f64 {
        self.failures.len() as f64 / self.total as f64
    }

    /// The verifier itself failed, so the rate cannot be trusted.
    pub fn has_verifier_errors(&self) -> bool {
        let mut causes = self.faults.keys().map(|fault| fault.cause);
        self.score_error.is_some() || causes.any(|cause| cause == Cause::VerifierError)
    }

    pub fn gate_results(&self) -> Vec<GateResult> {
        let Some(lines) = &self.lines else {
            return Vec::new();
        };
        let mut obstacles = Vec::new();
        if self.has_verifier_errors() {
            obstacles.push("the verifier failed on some outputs".to_owned());
        }
        let result_of = |gate: &Gate| gate.check_lines(lines, obstacles.clone());
        self.gates.iter().map(result_of).collect()
    }

    pub fn to_json(&self) -> Value {
        let interval = self.failure_interval();
        json!({
            "total": self.total,
            "passed": self.passed(),
            "failed": self.failures.len(),
            "rate": interval.rate,
            "low": interval.low,
            "high": interval.high,
            "causes": self.commonest_faults_first(),
            "failures": self.failures,
            "metrics": self.metrics(),
            "values": self.fields.totals_as_json(),
            "fields": self.fields.fields,
            "gates": self.gate_results(),
        })
    }

    /// The graded metrics and own scores that apply to some line.
    fn metrics(&self) -> BTreeMap<&Measure, Estimated> {
        let Some(lines) = &self.lines else {
            return BTreeMap::new();
        };
        let graded = lines.graded();
        graded
            .map(|measure| (measure, lines.estimate(measure).into()))
            .collect()
    }

    fn passed(&self) -> u64 {
        self.total - self.failures.len() as u64
    }

    fn failure_interval(&self) -> Interval {
        of_independent(self.failure_rate(), self.total as f64)
    }

    fn commonest_faults_first(&self) -> Vec<FaultSummary<'_>> {
        let mut summaries = Vec::new();
        for (fault, lines) in &self.faults {
            summaries.push(FaultSummary {
                cause: fault.cause,
                path: &fault.path,
                count: lines.len(),
                lines,
                fix: fix(fault.cause, &fault.path),
            });
        }
        summaries.sort_by_key(|summary| Reverse(summary.count));
        summaries
    }
}
