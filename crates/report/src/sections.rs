//! Words a report: first whether the run is whole, then the rates, why trials failed, and what it cost.

use repeval_core::Word;
use repeval_core::text::count;

use crate::document::{Block, Cell, Document, Table};
use crate::report::Row;
use crate::tally::Rate;
use crate::{Dimension, Metric, Report};

/// Of a cause's places in the output, the commonest are named.
const NAMED_PATHS: usize = 3;

impl Report {
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        self.head(&mut document);
        self.rates(&mut document);
        document.section("Why trials failed (a trial can have several causes)", self.causes());
        document.section("Stated against expected decisions", self.decisions());
        document.section(
            "Accuracy by field, among replies that hold JSON (fields that were always right are left out)",
            self.fields(),
        );
        self.cost(&mut document);
        document
    }

    fn head(&self, document: &mut Document) {
        let (experiment, counts) = (&self.experiment, &self.counts);
        if counts.pending > 0 {
            document.push(Block::Warning(format!(
                "Unfinished: {} of {} pending. The figures cover only the finished ones.",
                counts.pending,
                count(counts.total(), "trial")
            )));
        }
        let kind = if self.scoring.is_post_hoc() { "post hoc" } else { "frozen with the run" };
        document.push(Block::Heading(format!("Run {}", self.run)));
        document.paragraph(format!(
            "Suite {} ({}): {} × {} × {} = {}; {} replied, {}. Scoring: {} ({kind}).",
            experiment.name,
            short(&self.suite_hash),
            count(experiment.cells.len(), "cell"),
            count(self.tasks, "task"),
            count(experiment.repeats, "repeat"),
            count(counts.total(), "trial"),
            counts.replied,
            count(counts.errors, "error"),
            self.scoring.name,
        ));
        for warning in self.warnings() {
            document.push(Block::Warning(warning));
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.verifier_errors() > 0 {
            let trials = count(self.verifier_errors(), "check");
            warnings.push(format!(
                "The verifier failed on {trials} (verifier_error), which is not the model's fault. Mend it and rescore."
            ));
        }
        for (model, served) in self.experiment.models.iter().zip(&self.served) {
            for (what, values) in [("returned model id", &served.returned_models), ("upstream", &served.upstreams)] {
                if values.len() > 1 {
                    let values: Vec<_> = values.iter().take(8).map(String::as_str).collect();
                    warnings.push(format!(
                        "The {what} of {} changed during the run: {}.",
                        model.name,
                        values.join(", ")
                    ));
                }
            }
            if !model.has_zero_temperature() {
                let setting = model
                    .temperature
                    .as_ref()
                    .map_or("the field was omitted".to_owned(), |value| format!("it was {value}"));
                warnings.push(format!("{} ran without temperature zero: {setting}.", model.name));
            }
        }
        if self.has_groups && !self.by.contains(&Dimension::Group) && !self.by.contains(&Dimension::Task) {
            warnings
                .push("These rows pool the suite's groups, which ask different things; add group to --by.".to_owned());
        }
        warnings
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        Metric::all().filter(|metric| self.rows.iter().any(|row| row.rate(*metric).is_some())).collect()
    }

    fn rates(&self, document: &mut Document) {
        let metrics = self.metrics();
        let mut table = Table::new(&self.by).figures(&metrics).figures(["errors", "cost"]);
        for row in self.rows.iter().filter(|row| row.counts.total() > 0) {
            let rates = metrics.iter().map(|metric| row.rate(*metric).map_or("n/a".into(), Rate::cell));
            let cost = Cell(row.spending.summary().replace(" + ", "\n+").lines().map(str::to_owned).collect());
            table.row(row.labels(), rates.chain([row.counts.errors.into(), cost]));
        }
        document.push(Block::Table(table));
        let alone = if self.rows.iter().any(|row| row.tasks == 1) {
            " A row of one task describes that task alone."
        } else {
            ""
        };
        document.paragraph(format!(
            "Each rate has passed/n and its 95% interval, clustered by {}. n includes errors.{alone}",
            self.experiment.cluster
        ));
        let exclusions = self.experiment.exclusions.iter();
        let exclusions: Vec<_> =
            exclusions.map(|out| format!("Left out: {} × {}: {}", out.model, out.condition, out.reason)).collect();
        if !exclusions.is_empty() {
            document.push(Block::List(exclusions));
        }
    }

    fn causes(&self) -> Table {
        let mut table = Table::new(&self.by).texts(["cause"]).figures(["trials"]).texts(["where", "example"]);
        for row in &self.rows {
            let mut causes: Vec<_> = row.causes.iter().collect();
            causes.sort_by_key(|(_, (trials, _))| std::cmp::Reverse(*trials));
            for (cause, (trials, example)) in causes {
                let example: String = example.chars().take(8).collect();
                table
                    .row(row.labels(), [cause.name().into(), trials.into(), places(row, cause).into(), example.into()]);
            }
        }
        table
    }

    fn decisions(&self) -> Table {
        let mut table = Table::new(&self.by).texts(["expected", "stated"]);
        for row in &self.rows {
            for of_expected in row.decisions.chunk_by(|a, b| a.0 == b.0) {
                let stated = of_expected
                    .iter()
                    .map(|(_, stated, trials)| format!("{} {trials}", stated.as_deref().unwrap_or("(none)")));
                table.row(row.labels(), [(&of_expected[0].0).into(), stated.collect::<Vec<_>>().join(", ").into()]);
            }
        }
        table
    }

    /// A wide schema has too many fields to read, so a row shows its weakest.
    fn fields(&self) -> Table {
        const SHOWN: usize = 8;
        let mut table = Table::new(&self.by).texts(["field"]).figures(["right"]);
        for row in &self.rows {
            let mut fields: Vec<_> = row.fields.iter().filter(|(_, rate)| rate.passed < rate.n).collect();
            fields.sort_by(|(_, a), (_, b)| {
                (u128::from(a.passed) * u128::from(b.n)).cmp(&(u128::from(b.passed) * u128::from(a.n)))
            });
            for (field, rate) in fields.iter().take(SHOWN) {
                table.row(row.labels(), [if field.is_empty() { "(whole)" } else { field }.into(), rate.cell()]);
            }
            if fields.len() > SHOWN {
                table.row(
                    row.labels(),
                    [format!("({} more, none lower)", fields.len() - SHOWN).into(), Cell::default()],
                );
            }
        }
        table
    }

    fn cost(&self, document: &mut Document) {
        let spending = &self.spending;
        let (input, output) = self
            .rows
            .iter()
            .fold((0, 0), |(input, output), row| (input + row.input_tokens, output + row.output_tokens));
        let mut text = format!("{}, with {input} tokens in and {output} out. ", count(spending.calls, "call"));
        text += &match (spending.unknown_calls, spending.allowance_usd.rounded()) {
            (0, _) => format!("Cost: {}.", spending.known_usd.rounded()),
            (unknown, _) if spending.allowance_usd == repeval_core::Usd::ZERO => format!(
                "Known cost: {}. That of {} is unknown; a `price` on the model lets it be computed.",
                spending.known_usd.rounded(),
                count(unknown, "call")
            ),
            (unknown, allowance) => format!(
                "Known cost: {}. That of {} is unknown, for which an allowance of {allowance} is held (not a charge).",
                spending.known_usd.rounded(),
                count(unknown, "call")
            ),
        };
        document.paragraph(text);
    }
}

impl Rate {
    pub(crate) fn cell(&self) -> Cell {
        Cell::rate(self.passed, self.n, self.interval)
    }
}

fn places(row: &Row, cause: &crate::tally::Fault) -> String {
    let here = row.faults.iter().filter(|(fault, _)| !fault.path.is_empty() && fault.anywhere() == *cause);
    let mut paths: Vec<_> = here.map(|(fault, trials)| (std::cmp::Reverse(*trials), fault.path.as_str())).collect();
    paths.sort();
    let more = if paths.len() > NAMED_PATHS { " …" } else { "" };
    paths.iter().take(NAMED_PATHS).map(|(_, path)| repeval_core::text::excerpt(path, 40)).collect::<Vec<_>>().join(" ")
        + more
}

pub(crate) fn short(hash: &str) -> &str {
    hash.get(..12).unwrap_or(hash)
}
