//! Words a comparison.

use repeval_core::text::count;

use super::Comparison;
use super::pair::{Difference, Pair};
use crate::document::{Block, Cell, Document, Table};
use crate::{Error, Format, Metric};

const SHOWN_FLIPS: usize = 30;

impl Comparison {
    pub fn render(&self, format: Format) -> Result<String, Error> {
        match format {
            Format::Json => Ok(format!("{:#}\n", serde_json::json!(self))),
            other => self
                .document()
                .render(other)
                .ok_or_else(|| Error::Usage(format!("a comparison has no {other} form"))),
        }
    }

    fn document(&self) -> Document {
        let mut document = Document(
            self.warnings
                .iter()
                .map(|warning| Block::Warning(format!("Take care: {warning}.")))
                .collect(),
        );
        self.pairs
            .iter()
            .for_each(|pair| pair.describe(&mut document));
        self.judges
            .iter()
            .for_each(|judge| document.paragraph(judge));
        if !self.unpaired.is_empty() {
            document.paragraph(format!(
                "Not compared, for want of a partner: {}.",
                self.unpaired.join("; ")
            ));
        }
        document.paragraph(format!(
            "A difference is new less base, in points, with its 95% interval, paired by task and clustered by {}.",
            self.cluster
        ));
        document
    }
}

impl Pair {
    fn describe(&self, document: &mut Document) {
        let has_groups = self.rows.iter().any(|row| row.group.is_some());
        let mut table = Table::new(has_groups.then_some("group"))
            .texts(["metric"])
            .figures(["base", "new", "difference"]);
        for row in &self.rows {
            let difference = Cell(vec![
                points(row.diff.rate),
                format!("({} to {})", points(row.diff.low), points(row.diff.high)),
            ]);
            table.row(
                has_groups.then(|| row.group.as_deref().unwrap_or("(none)")),
                [
                    row.metric.into(),
                    row.base.cell(),
                    row.new.cell(),
                    difference,
                ],
            );
        }
        document.section(format!("Base {} → new {}", self.base, self.new), table);
        let unshared = match (self.only_in_base, self.only_in_new) {
            (0, 0) => String::new(),
            (base, new) => {
                format!(
                    " Left out, as finished on one side only: {base} of the base's and {new} of the new."
                )
            }
        };
        let verdicts: Vec<_> = self
            .rows
            .iter()
            .filter(|row| row.metric == Metric::Success)
            .map(Difference::in_words)
            .collect();
        document.paragraph(format!(
            "{} Only the {} used.{unshared}",
            verdicts.join(" "),
            match self.shared_tasks {
                1 => "1 shared task is".to_owned(),
                tasks => format!("{tasks} shared tasks are"),
            }
        ));

        let mut flips = Table::new(["task"]).figures(["base", "new"]);
        for flip in self.flipped.iter().take(SHOWN_FLIPS) {
            flips.row(
                [format!("{}/{}", flip.family, flip.task)],
                [flip.base, flip.new].map(|[passed, n]| format!("{passed}/{n}").into()),
            );
        }
        let worse = self
            .flipped
            .iter()
            .filter(|flip| flip.change() < 0.0)
            .count();
        let cut = if self.flipped.len() > SHOWN_FLIPS {
            format!("; the worst {SHOWN_FLIPS} are shown")
        } else {
            String::new()
        };
        document.section(
            format!(
                "{} flipped: {worse} worse, {} better{cut}",
                count(self.flipped.len(), "task"),
                self.flipped.len() - worse
            ),
            flips,
        );
        document.push(Block::Heading(
            "What differs between the set-ups".to_owned(),
        ));
        let nothing = || vec!["nothing that the record shows".to_owned()];
        document.push(Block::List(if self.differences.is_empty() {
            nothing()
        } else {
            self.differences.clone()
        }));
    }
}

impl Difference {
    fn in_words(&self) -> String {
        let group = self
            .group
            .as_ref()
            .map_or(String::new(), |group| format!(" in the group {group}"));
        match (self.distinguishable, self.diff.rate > 0.0) {
            (true, true) => format!("The new side succeeds more often{group}."),
            (true, false) => format!("The new side succeeds less often{group}."),
            (false, _) => format!(
                "The data cannot tell the two apart on success{group}; more tasks would narrow the interval faster than more repeats."
            ),
        }
    }
}

fn points(fraction: f64) -> String {
    format!("{:+.1}", fraction * 100.0)
}
