//! The result of `check`: how many outputs broke the contract, why, and what to do about it.

mod fixes;
mod wording;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{Cause, Finding, Score, Stop};
use serde::Serialize;
use serde_json::{Value, json};

use self::fixes::fix;
use crate::statistics::{Interval, of_independent};

#[derive(Default)]
pub struct CheckReport {
    total: u64,
    failures: Vec<Failure>,
    /// The numbers of the lines that have each fault.
    faults: BTreeMap<Fault, Vec<u64>>,
    /// How many outputs have each tolerated cause.
    tolerated: BTreeMap<Cause, u64>,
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
    /// `stop` is `None` where the line does not say why the model stopped.
    pub fn add(&mut self, line: u64, id: Option<String>, stop: Option<Stop>, score: Score) {
        self.total += 1;
        let mut tolerated = BTreeSet::new();
        let mut faults = BTreeSet::new();
        for finding in &score.findings {
            if finding.tolerated {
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

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn failure_rate(&self) -> f64 {
        self.failures.len() as f64 / self.total as f64
    }

    /// The verifier itself failed, so the rate cannot be trusted.
    pub fn has_verifier_errors(&self) -> bool {
        self.faults
            .keys()
            .any(|fault| fault.cause == Cause::VerifierError)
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
        })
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
