//! The tables that follow a report's summary.

use repeval_core::Usd;
use repeval_core::text::count;

use crate::document::{Block, Cell, Document, Table, percent};
use crate::{Metric, Report};

/// A wide schema has too many fields to read, so a row shows its weakest.
const SHOWN_FIELDS: usize = 8;

impl Report {
    pub(crate) fn details(&self, document: &mut Document) {
        document.section("Cost and speed", self.cost());
        document.section(
            "Wrong, or only misshapen? Failed trials by kind",
            self.failures(),
        );
        document.section(
            "Diagnostic, not a result: success if one cause were tolerated",
            self.if_tolerated(),
        );
        document.section(
            "Second figures, which leave failures out of n",
            self.second_figures(),
        );
        document.section("Stated against expected decisions", self.decisions());
        document.section(
            "Accuracy by field, among replies that hold JSON (fields that were always right are left out)",
            self.fields(),
        );
        document.section(
            format!(
                "Tasks by how their {} went",
                count(self.experiment.repeats, "repeat")
            ),
            self.repeats(),
        );
        document.section(
            "Stated confidence against being right in substance",
            self.calibration(),
        );
        document.push(Block::Heading("Methods".to_owned()));
        document.push(Block::List(self.methods()));
    }

    fn cost(&self) -> Table {
        let mut table = self.table().figures([
            "calls",
            "tokens in",
            "out",
            "known",
            "allowance",
            "a success",
            "ms p50",
            "p95",
            "p99",
        ]);
        for row in self
            .rows
            .iter()
            .filter(|row| row.spending.calls + row.reused.calls > 0)
        {
            let latency = row.latency_ms.map_or(["-"; 3].map(Cell::from), |ms| {
                [ms.p50, ms.p95, ms.p99].map(Cell::from)
            });
            let counts = [row.spending.calls, row.input_tokens, row.output_tokens].map(Cell::from);
            let known = if row.spending.unknown_calls == row.spending.calls.max(1) {
                "unknown".to_owned()
            } else {
                row.spending.known_usd.rounded()
            };
            let money = [
                known,
                row.spending.allowance_usd.rounded(),
                row.cost_per_success.map_or("-".to_owned(), Usd::rounded),
            ]
            .map(Cell::from);
            table.row(row.labels(), counts.into_iter().chain(money).chain(latency));
        }
        table
    }

    fn failures(&self) -> Table {
        let mut table = self.table().figures([
            "no reply",
            "request refused",
            "representation only",
            "wrong in substance",
            "not judged",
        ]);
        for row in &self.rows {
            let kinds = [
                row.failures.no_reply,
                row.failures.request_refused,
                row.failures.representation_only,
                row.failures.wrong_in_substance,
                row.failures.not_judged,
            ];
            if kinds != [0; 5] {
                table.row(row.labels(), kinds.map(Cell::from));
            }
        }
        table
    }

    /// Only causes of form: tolerating a wrong answer diagnoses nothing.
    fn if_tolerated(&self) -> Table {
        let mut table = self
            .table()
            .texts(["cause"])
            .figures(["success", "if tolerated"]);
        for (row, cause) in self
            .each(|row| &row.causes)
            .filter(|(_, cause)| cause.fault.layer != Some(repeval_core::Layer::Semantics))
        {
            if let Some(share) = &cause.success_if_tolerated {
                table.row(
                    row.labels(),
                    [
                        cause.fault.name().into(),
                        row.cell(Metric::Success),
                        share.cell(),
                    ],
                );
            }
        }
        table
    }

    fn second_figures(&self) -> Table {
        let mut table = self
            .table()
            .figures(["success among replies", "among valid outputs"]);
        for row in self
            .rows
            .iter()
            .filter(|row| row.success_among_valid.n < row.counts.replied + row.counts.errors)
        {
            table.row(
                row.labels(),
                [
                    row.success_among_replies.cell(),
                    row.success_among_valid.cell(),
                ],
            );
        }
        table
    }

    fn decisions(&self) -> Table {
        let mut table = self.table().texts(["expected", "stated"]);
        for row in &self.rows {
            for same in row.decisions.chunk_by(|a, b| a.expected == b.expected) {
                let stated: Vec<_> = same
                    .iter()
                    .map(|pair| {
                        format!(
                            "{} {}",
                            pair.stated.as_deref().unwrap_or("(none)"),
                            pair.trials
                        )
                    })
                    .collect();
                table.row(
                    row.labels(),
                    [(&same[0].expected).into(), stated.join(", ").into()],
                );
            }
        }
        table
    }

    fn fields(&self) -> Table {
        let mut table = self.table().texts(["field"]).figures(["right"]);
        for row in &self.rows {
            let mut fields: Vec<_> = row
                .fields
                .iter()
                .filter(|(_, share)| share.passed < share.n)
                .collect();
            fields.sort_by(|(_, a), (_, b)| a.rate().total_cmp(&b.rate()));
            for (field, share) in fields.iter().take(SHOWN_FIELDS) {
                table.row(
                    row.labels(),
                    [
                        if field.is_empty() { "(whole)" } else { field }.into(),
                        share.cell(),
                    ],
                );
            }
            if fields.len() > SHOWN_FIELDS {
                table.row(
                    row.labels(),
                    [
                        format!("({} more, none lower)", fields.len() - SHOWN_FIELDS).into(),
                        Cell::default(),
                    ],
                );
            }
        }
        table
    }

    fn repeats(&self) -> Table {
        let mut table = self.table().figures([
            &format!("all pass (pass^{})", self.experiment.repeats),
            "some",
            "none",
            "same output each time",
        ]);
        for (row, repeats) in self
            .rows
            .iter()
            .filter_map(|row| Some((row, row.repeats.as_ref()?)))
        {
            table.row(
                row.labels(),
                [
                    repeats.pass_all.cell(),
                    repeats.pass_some.into(),
                    repeats.pass_none.into(),
                    repeats.same_output.cell(),
                ],
            );
        }
        table
    }

    fn calibration(&self) -> Table {
        let mut table = self
            .table()
            .figures(["Brier score", "confidence", "mean", "right"]);
        for (row, calibration) in self
            .rows
            .iter()
            .filter_map(|row| Some((row, row.calibration.as_ref()?)))
        {
            let mut brier = Some(format!("{:.3} (n={})", calibration.brier, calibration.n));
            for bin in &calibration.bins {
                let texts = [
                    brier.take().unwrap_or_default(),
                    format!("{:.1}–{:.1}", bin.from, bin.to),
                    format!("{}%", percent(bin.mean_confidence)),
                ];
                table.row(
                    row.labels(),
                    texts.map(Cell::from).into_iter().chain([bin.right.cell()]),
                );
            }
        }
        table
    }
}
