//! Words the result of `check`.

use std::cmp::Reverse;

use repeval_core::text::count;

use super::{CheckReport, Failure, FaultSummary};
use crate::wording::field_name;
use crate::wording::numbers::{estimated_cell, percent};
use crate::{Cell, Document, Table, gate};

/// So many of the lines that have a fault are named.
const NAMED_LINES: usize = 20;
/// So many of the fields that lost credit are shown. The JSON has all.
const SHOWN_FIELDS: usize = 20;

impl CheckReport {
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        document.heading(format!(
            "{}: {} passed, {} failed",
            count(self.total, "output"),
            self.passed(),
            self.failures.len()
        ));
        let interval = self.failure_interval();
        document.paragraph(format!(
            "Failure rate {}% ({}% to {}%), with its 95% interval.",
            percent(interval.rate),
            percent(interval.low),
            percent(interval.high)
        ));
        for (cause, outputs) in &self.tolerated {
            let outputs = count(*outputs, "output");
            document.paragraph(format!("Tolerated: {cause} in {outputs}."));
        }
        if let Some(error) = &self.score_error {
            document.warning(format!("The verifier failed on a score, first on {error}"));
        }
        gate::write(&self.gate_results(), &mut document);
        document.section("Graded scores", self.metrics_table());
        document.section("Fields that lost credit", self.fields_table());
        if !self.failures.is_empty() {
            let faults = self.commonest_faults_first();
            document.heading("Causes (an output can have several)");
            document.list(faults.iter().map(describe_fault).collect());
            document.heading("Failures");
            document.list(self.failures.iter().map(describe_failure).collect());
        }
        document
    }

    fn metrics_table(&self) -> Table {
        let mut table = Table::new(["metric"]).figures(["value (95% interval)"]);
        for (metric, figure) in self.metrics() {
            table.row([metric], [estimated_cell(&figure, metric)]);
        }
        table
    }

    fn fields_table(&self) -> Table {
        let mut fields: Vec<_> = self.fields.fields.iter().collect();
        fields.retain(|(_, values)| values.faults() > 0);
        fields.sort_by_key(|(_, values)| Reverse(values.faults()));

        let mut table = Table::new(["field"]).figures(["right", "missed", "wrong", "invented"]);
        for (field, values) in fields.iter().take(SHOWN_FIELDS) {
            let right = format!("{}/{}", values.values_right, values.values_wanted);
            let mut cells = vec![Cell::from(right)];
            cells.extend([values.missed, values.wrong, values.invented].map(Cell::from));
            table.row([field_name(field)], cells);
        }
        if fields.len() > SHOWN_FIELDS {
            let more = format!("({} more)", fields.len() - SHOWN_FIELDS);
            table.row([more], vec![Cell::default(); table.columns.len() - 1]);
        }
        table
    }
}

fn describe_fault(fault: &FaultSummary<'_>) -> String {
    let mut name = fault.cause.to_string();
    if !fault.path.is_empty() {
        name += &format!(" at {}", fault.path);
    }
    let outputs = count(fault.count, "output");
    let lines = name_lines(fault.lines);
    format!("{name}: {outputs} ({lines}). Fix: {}", fault.fix)
}

/// `line 3`, or `lines 3, 5, …`.
fn name_lines(lines: &[u64]) -> String {
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    let mut named: Vec<String> = lines.iter().take(NAMED_LINES).map(u64::to_string).collect();
    if lines.len() > NAMED_LINES {
        named.push("…".to_owned());
    }
    format!("{noun} {}", named.join(", "))
}

fn describe_failure(failure: &Failure) -> String {
    let findings: Vec<String> = failure
        .findings
        .iter()
        .filter(|finding| !finding.tolerated)
        .map(|finding| format!("{}: {}", finding.title(), finding.message))
        .collect();

    let mut text = format!("line {}", failure.line);
    if let Some(id) = &failure.id {
        text += &format!(" ({id})");
    }
    text += &format!(": {}", findings.join("; "));
    if failure.passes_unwrapped {
        text += ". The JSON inside would pass.";
    }
    text
}
