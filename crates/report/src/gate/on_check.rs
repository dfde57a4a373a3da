//! Holds the outputs of `check` against a gate. They make one row.

use repeval_core::Verifier;
use repeval_core::text::count;

use super::{Figure, Gate, GateResult, GateRow, Subject};
use crate::check::LinesTally;
use crate::measure::Graded;
use crate::{Error, Measure};

const ROW: &str = "the file";

impl Gate {
    /// Outputs that were made elsewhere have no cells, no calls and no other side.
    pub(crate) fn check_fit_for_lines(&self, verifier: &Verifier) -> Result<(), Error> {
        let is_on_calls = matches!(self.subject, Subject::Latency(_) | Subject::Cost);
        if is_on_calls || self.is_difference || !self.filter.is_empty() {
            let gate = self.text.clone();
            return Err(Error::GateNeedsRun { gate });
        }
        self.check_score_exists(verifier, None)
    }

    /// `obstacles` fail it, whatever the figures are.
    pub(crate) fn check_lines(&self, lines: &LinesTally, obstacles: Vec<String>) -> GateResult {
        let row = match &self.subject {
            Subject::Measure(measure) if lines.has(measure) => self.row_of(measure, lines),
            Subject::Errors => {
                let found = lines.estimate_errors();
                found.map(|found| self.check_interval(ROW, found.interval))
            }
            _ => None,
        };
        let mut result = self.conclude(obstacles, Vec::from_iter(row));
        let is_precision = self.subject == Subject::Measure(Measure::Graded(Graded::Precision));
        if is_precision && lines.errors() > 0 {
            let errors = count(lines.errors(), "line");
            let note = format!("precision leaves out {errors} without a reply");
            result.notes.push(note);
        }
        result
    }

    fn row_of(&self, measure: &Measure, lines: &LinesTally) -> Option<GateRow> {
        if self.figure != Figure::EachTask {
            let found = lines.estimate(measure)?;
            return Some(self.check_interval(ROW, found.interval));
        }
        let worst = lines.worst_task(measure)?;
        let words = format!(
            "{:.4} on its worst task, from line {}",
            worst.value, worst.first_line
        );
        Some(self.check_value(ROW, worst.value, &words))
    }
}
