//! Words a report's summary: first whether the run is whole, then the rates, why trials failed, and what it cost.

use repeval_core::text::{count, excerpt};
use repeval_core::{Cause, Usd, Word};

use crate::document::{Block, Cell, Document, Table};
use crate::methods::short;
use crate::report::{CauseCount, Row};
use crate::{Metric, Report, agreement, standing};

/// Of a cause's places in the output, the commonest are named.
const NAMED_PATHS: usize = 3;
const SHOWN_ERRORS: usize = 5;

impl Report {
    /// What a run ends with: its state, the rates, the causes and the cost.
    pub fn summary(&self) -> Document {
        let mut document = Document::default();
        self.head(&mut document);
        self.rates(&mut document);
        self.judged(&mut document);
        document.section(
            "Why trials failed (a trial can have several causes)",
            self.causes(),
        );
        let errors = self.error_messages();
        document
            .0
            .extend((!errors.is_empty()).then_some(Block::List(errors)));
        document.paragraph(self.total_cost());
        document
    }

    pub(crate) fn document(&self) -> Document {
        let mut document = self.summary();
        self.details(&mut document);
        document
    }

    pub(crate) fn state(&self) -> String {
        let (experiment, counts) = (&self.experiment, &self.counts);
        format!(
            "Suite {} ({}): {} × {} × {} {} {}; {} replied, {}. Scoring: {}{}.",
            experiment.name,
            short(&self.suite_hash),
            count(experiment.cells.len() - self.left_out.len(), "cell"),
            count(self.breakdown.test_tasks, "task"),
            count(experiment.repeats, "repeat"),
            if self.shard.is_some() {
                "of which this shard has"
            } else {
                "="
            },
            count(counts.total(), "trial"),
            counts.replied,
            count(counts.errors, "error"),
            self.scoring.name,
            if self.scoring.is_post_hoc() {
                " (post hoc)"
            } else {
                ""
            },
        )
    }

    fn head(&self, document: &mut Document) {
        document.0.extend(self.unfinished().map(Block::Warning));
        document.push(Block::Heading(format!("Run {}", self.run)));
        document.paragraph(self.state());
        document
            .0
            .extend(self.warnings().into_iter().map(Block::Warning));
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        Metric::results()
            .filter(|metric| self.rows.iter().any(|row| row.rates.contains_key(metric)))
            .collect()
    }

    pub(crate) fn table(&self) -> Table {
        Table::new(&self.breakdown.by)
    }

    fn rates(&self, document: &mut Document) {
        let metrics = self.metrics();
        let title = |metric: &Metric| {
            if *metric == Metric::SuccessRepaired {
                "repaired"
            } else {
                metric.as_str()
            }
        };
        let agreed = standing::judge_agreement(&self.scoring)
            .filter(|_| standing::judge_counts(&self.scoring));
        let table = self
            .table()
            .figures(metrics.iter().map(title))
            .figures(agreed.map(|_| "judge agrees"));
        let mut table = table.figures(["errors", "cost"]);
        for row in self.measured_rows() {
            let cost = Cell(
                row.spending
                    .summary()
                    .replace(" + ", "\n+")
                    .lines()
                    .map(str::to_owned)
                    .collect(),
            );
            table.row(
                row.labels(),
                metrics
                    .iter()
                    .map(|metric| row.cell(*metric))
                    .chain(agreed.map(agreement::cell))
                    .chain([row.counts.errors.into(), cost]),
            );
        }
        document.push(Block::Table(table));
        document.paragraph(self.legend());
        let notes = self.cell_notes();
        document
            .0
            .extend((!notes.is_empty()).then_some(Block::List(notes)));
    }

    pub(crate) fn judged(&self, document: &mut Document) {
        let agreed =
            standing::judge_agreement(&self.scoring).map_or("not measured".into(), agreement::cell);
        let mut table = self
            .table()
            .figures(["judged right", "no verdict", "agrees with labels"]);
        for (row, rate) in self
            .rows
            .iter()
            .filter_map(|row| Some((row, row.rates.get(&Metric::Judge)?)))
        {
            table.row(
                row.labels(),
                [rate.share.cell(), rate.unscored.into(), agreed.clone()],
            );
        }
        let counts = standing::judge_counts(&self.scoring);
        document.section(
            if counts {
                "The judge's own verdicts"
            } else {
                "Unvalidated, and in no verdict: what the judge said"
            },
            table,
        );
    }

    fn causes(&self) -> Table {
        let mut table = self
            .table()
            .texts(["cause"])
            .figures(["trials"])
            .texts(["where", "example"]);
        for (row, cause) in self.each(|row| &row.causes) {
            let example: String = cause.example.chars().take(8).collect();
            table.row(
                row.labels(),
                [
                    cause.fault.name().into(),
                    cause.trials.into(),
                    places(row, cause).into(),
                    example.into(),
                ],
            );
        }
        table
    }

    /// For the causes that are not the model's, the name alone does not say what to mend.
    fn error_messages(&self) -> Vec<String> {
        let is_error = |cause| {
            matches!(
                cause,
                Cause::ApiError | Cause::RequestRejected | Cause::VerifierError
            )
        };
        let errors = self
            .each(|row| &row.causes)
            .filter(|(_, cause)| is_error(cause.fault.cause));
        let lines = errors
            .map(|(_, cause)| format!("{}: {}", cause.fault.name(), excerpt(&cause.message, 300)));
        lines
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .take(SHOWN_ERRORS)
            .collect()
    }

    pub(crate) fn each<'a, T: 'a>(
        &'a self,
        items: impl Fn(&'a Row) -> &'a Vec<T>,
    ) -> impl Iterator<Item = (&'a Row, &'a T)> {
        self.rows
            .iter()
            .flat_map(move |row| items(row).iter().map(move |item| (row, item)))
    }

    pub(crate) fn total_cost(&self) -> String {
        let (spending, [mut repairs, mut reused]) =
            (&self.spending, [repeval_core::Spending::default(); 2]);
        for row in &self.rows {
            repairs += row.repairs;
            reused += row.reused;
        }
        let known = spending.known_usd.rounded();
        let unknown = format!(
            "Known cost: {known}. That of {} is unknown",
            count(spending.unknown_calls, "call")
        );
        let cost = match (spending.unknown_calls, spending.allowance_usd) {
            (0, _) => format!("Cost: {known}."),
            (_, allowance) if allowance == Usd::ZERO => {
                format!("{unknown}; a `price` on the model lets it be computed.")
            }
            (_, allowance) => {
                format!(
                    "{unknown}, for which an allowance of {} is held (not a charge).",
                    allowance.rounded()
                )
            }
        };
        let repairs = (repairs.calls > 0).then(|| {
            format!(
                " Repairs added {} (cost: {}).",
                count(repairs.calls, "call"),
                repairs.summary()
            )
        });
        let apart = |what: &str, spending: &repeval_core::Spending| {
            (spending.calls > 0).then(|| {
                format!(
                    " Apart from these, {what} {} (cost: {}).",
                    count(spending.calls, "call"),
                    spending.summary()
                )
            })
        };
        let more: String = [
            repairs,
            apart("earlier runs paid for", &reused),
            apart("judging took", &self.judge_spending),
        ]
        .into_iter()
        .flatten()
        .collect();
        format!("{}. {cost}{more}", count(spending.calls, "call"))
    }
}

fn places(row: &Row, cause: &CauseCount) -> String {
    let here = row
        .faults
        .iter()
        .filter(|count| !count.fault.path.is_empty() && count.fault.anywhere() == cause.fault);
    let mut paths: Vec<_> = here
        .map(|count| (std::cmp::Reverse(count.trials), count.fault.path.as_str()))
        .collect();
    paths.sort();
    let more = if paths.len() > NAMED_PATHS {
        " …"
    } else {
        ""
    };
    paths
        .iter()
        .take(NAMED_PATHS)
        .map(|(_, path)| excerpt(path, 40))
        .collect::<Vec<_>>()
        .join(" ")
        + more
}
