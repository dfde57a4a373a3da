//! The result of `check`: how many outputs broke the contract, why, and what to do about it.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;
use repeval_core::{Cause, Finding, Score, Stop};
use serde::Serialize;
use serde_json::{Value, json};

use crate::document::{Block, Document, percent};
use crate::fixes::fix;
use crate::statistics::{Interval, wilson};

const NAMED_LINES: usize = 20;

#[derive(Default)]
pub struct CheckReport {
    total: u64,
    failures: Vec<Failure>,
    /// The lines of each cause and path.
    causes: BTreeMap<(Cause, String), Vec<u64>>,
    tolerated: BTreeMap<Cause, u64>,
}

#[derive(Serialize)]
struct Failure {
    line: u64,
    id: Option<String>,
    stop: Option<Stop>,
    findings: Vec<Finding>,
    /// Only its wrapper is at fault.
    passes_unwrapped: bool,
}

impl CheckReport {
    /// `stop` is `None` where the line does not say why the model stopped.
    pub fn add(&mut self, line: u64, id: Option<String>, stop: Option<Stop>, score: Score) {
        self.total += 1;
        let (tolerated, failing): (Vec<_>, Vec<_>) =
            score.findings.iter().partition(|finding| finding.tolerated);
        for cause in tolerated
            .iter()
            .map(|finding| finding.cause)
            .collect::<BTreeSet<_>>()
        {
            *self.tolerated.entry(cause).or_default() += 1;
        }
        if score.verdicts.success() {
            return;
        }
        for key in failing
            .iter()
            .map(|finding| (finding.cause, finding.path.clone()))
            .collect::<BTreeSet<_>>()
        {
            self.causes.entry(key).or_default().push(line);
        }
        let passes_unwrapped =
            !failing.is_empty() && failing.iter().all(|finding| finding.cause.is_wrapper());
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
        self.causes
            .keys()
            .any(|(cause, _)| *cause == Cause::VerifierError)
    }

    fn interval(&self) -> Interval {
        wilson(self.failure_rate(), self.total as f64)
    }

    fn commonest_first(&self) -> Vec<(Cause, &str, &[u64])> {
        let mut causes: Vec<_> = self
            .causes
            .iter()
            .map(|((cause, path), lines)| (*cause, path.as_str(), lines.as_slice()))
            .collect();
        causes.sort_by_key(|(.., lines)| std::cmp::Reverse(lines.len()));
        causes
    }

    pub fn to_json(&self) -> Value {
        let Interval { rate, low, high } = self.interval();
        let cause = |(cause, path, lines): (Cause, &str, &[u64])| json!({ "cause": cause, "path": path, "count": lines.len(), "lines": lines, "fix": fix(cause, path) });
        json!({
            "total": self.total,
            "passed": self.total - self.failures.len() as u64,
            "failed": self.failures.len(),
            "rate": rate,
            "low": low,
            "high": high,
            "causes": self.commonest_first().into_iter().map(cause).collect::<Vec<_>>(),
            "failures": self.failures,
        })
    }

    pub fn document(&self) -> Document {
        let (Interval { rate, low, high }, failed) = (self.interval(), self.failures.len() as u64);
        let mut document = Document::default();
        document.push(Block::Heading(format!(
            "{}: {} passed, {failed} failed",
            count(self.total, "output"),
            self.total - failed
        )));
        document.paragraph(format!(
            "Failure rate {}% ({}% to {}%), with its 95% Wilson interval.",
            percent(rate),
            percent(low),
            percent(high)
        ));
        for (cause, outputs) in &self.tolerated {
            document.paragraph(format!(
                "Tolerated: {cause} in {}.",
                count(*outputs, "output")
            ));
        }
        if failed == 0 {
            return document;
        }
        let cause = |(cause, path, lines): (Cause, &str, &[u64])| {
            let place = if path.is_empty() {
                String::new()
            } else {
                format!(" at {path}")
            };
            let named: Vec<_> = lines.iter().take(NAMED_LINES).map(u64::to_string).collect();
            let more = if lines.len() > NAMED_LINES {
                ", …"
            } else {
                ""
            };
            let noun = if lines.len() == 1 { "line" } else { "lines" };
            format!(
                "{cause}{place}: {} ({noun} {}{more}). Fix: {}",
                count(lines.len(), "output"),
                named.join(", "),
                fix(cause, path)
            )
        };
        document.push(Block::Heading(
            "Causes (an output can have several)".to_owned(),
        ));
        document.push(Block::List(
            self.commonest_first().into_iter().map(cause).collect(),
        ));
        document.push(Block::Heading("Failures".to_owned()));
        document.push(Block::List(
            self.failures.iter().map(Failure::describe).collect(),
        ));
        document
    }
}

impl Failure {
    fn describe(&self) -> String {
        let id = self
            .id
            .as_ref()
            .map_or(String::new(), |id| format!(" ({id})"));
        let failing = self.findings.iter().filter(|finding| !finding.tolerated);
        let findings: Vec<_> = failing
            .map(|finding| format!("{}: {}", finding.title(), finding.message))
            .collect();
        let unwrapped = if self.passes_unwrapped {
            ". The JSON inside would pass."
        } else {
            ""
        };
        format!("line {}{id}: {}{unwrapped}", self.line, findings.join("; "))
    }
}
