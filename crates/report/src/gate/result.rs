//! How a gate came out, and on what evidence. Its fields are keys of the JSON formats.

use repeval_core::word;
use serde::Serialize;

use crate::Document;

/// Of the reasons why a gate does not hold, a reader is given the first few.
const SHOWN_FAILURES: usize = 20;

word! {
    /// These sort from the best to the worst. Only `--no-worse` can be undecided.
    pub enum GateVerdict { Holds, Undecided, Fails }
}

#[derive(Clone, Serialize)]
pub struct GateResult {
    pub gate: String,
    pub verdict: GateVerdict,
    /// Why it does not hold.
    pub failures: Vec<String>,
    /// What else a reader of the verdict should know.
    pub(crate) notes: Vec<String>,
    pub(crate) rows: Vec<GateRow>,
}

/// How one row fared against a gate.
#[derive(Clone, Serialize)]
pub(crate) struct GateRow {
    pub(crate) row: String,
    /// `None` where it cannot be known.
    pub(crate) value: Option<f64>,
    pub(crate) low: Option<f64>,
    pub(crate) high: Option<f64>,
    pub(crate) verdict: GateVerdict,
    /// The row and its figure, in words.
    #[serde(skip)]
    pub(crate) reading: String,
    /// How far the figure lies from the threshold.
    #[serde(skip)]
    pub(crate) slack: f64,
}

impl GateVerdict {
    pub(crate) fn of(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

impl GateRow {
    /// A row whose figure cannot be known, for the `reason` given, meets no gate.
    pub(crate) fn unknown(title: &str, reason: &str) -> Self {
        Self {
            row: title.to_owned(),
            value: None,
            low: None,
            high: None,
            verdict: GateVerdict::Fails,
            reading: format!("{title} has {reason}"),
            slack: 0.0,
        }
    }

    pub(crate) fn holds(&self) -> bool {
        self.verdict == GateVerdict::Holds
    }
}

impl GateResult {
    /// With `obstacles`, the verdict is at best `if_obstructed`.
    pub(crate) fn new(
        gate: String,
        rows: Vec<GateRow>,
        obstacles: Vec<String>,
        if_obstructed: GateVerdict,
    ) -> Self {
        let at_best = if obstacles.is_empty() {
            GateVerdict::Holds
        } else {
            if_obstructed
        };
        let mut failures = obstacles;
        let missed = rows.iter().filter(|row| !row.holds());
        failures.extend(missed.map(|row| row.reading.clone()));
        Self {
            gate,
            verdict: rows.iter().map(|row| row.verdict).fold(at_best, Ord::max),
            failures,
            notes: Vec::new(),
            rows,
        }
    }

    pub fn holds(&self) -> bool {
        self.verdict == GateVerdict::Holds
    }

    /// The verdict, and then what it rests on.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.heading()];
        lines.extend(self.evidence());
        lines
    }

    fn heading(&self) -> String {
        let verdict = match self.verdict {
            GateVerdict::Holds => "holds.",
            GateVerdict::Undecided => "is undecided:",
            GateVerdict::Fails => "fails:",
        };
        format!("Gate {} {verdict}", self.gate)
    }

    fn evidence(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.failures.iter().take(SHOWN_FAILURES).cloned().collect();
        if self.failures.len() > SHOWN_FAILURES {
            lines.push(format!("and {} more", self.failures.len() - SHOWN_FAILURES));
        }
        if self.rows.iter().all(GateRow::holds) {
            lines.extend(self.nearest_row());
        }
        lines.extend(self.notes.iter().cloned());
        lines
    }

    fn nearest_row(&self) -> Option<String> {
        let rows = self.rows.iter();
        let nearest = rows.min_by(|a, b| a.slack.total_cmp(&b.slack))?;
        Some(match self.rows.len() {
            1 => nearest.reading.clone(),
            rows => format!(
                "of {rows} rows, the nearest to the limit is this: \
                {}",
                nearest.reading
            ),
        })
    }
}

/// Each gate's verdict, with what it rests on.
pub(crate) fn write(gates: &[GateResult], document: &mut Document) {
    for gate in gates {
        if gate.holds() {
            document.paragraph(gate.heading());
        } else {
            document.warning(gate.heading());
        }
        document.list(gate.evidence());
    }
}
