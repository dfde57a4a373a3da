//! Words a plan, and writes it as one flat table.

use repeval_core::Usd;
use repeval_core::text::count;
use serde_json::json;

use super::{Design, Plan, PlanRow};
use crate::answer::{Answer, Flat};
use crate::measure::Scale;
use crate::page::Page;
use crate::{Block, Cell, Document, Table};

const COLUMNS: [&str; 9] = [
    "base", "new", "metric", "detect", "repeats", "tasks", "clusters", "trials", "cost_usd",
];

impl Plan {
    fn answer(&self) -> String {
        let each = self
            .rows
            .iter()
            .filter_map(|row| Some((row, row.cheapest()?)));
        let Some((row, design)) = each.max_by_key(|(_, design)| design.trials) else {
            return String::new();
        };
        let cost = match design.cost_usd {
            Some(cost) => format!("about {}", cost.rounded()),
            None => "an unknown cost, since that of some of the pilot's calls is \
                unknown"
                .to_owned(),
        };
        let which = match self.rows.len() {
            1 => String::new(),
            rows => format!(" in the hardest of {rows} comparisons"),
        };
        format!(
            "To show a difference of {} in {} four times in five{which}, take about {} with {}: \
             {} on both sides together, at {cost}.",
            row.size(self.detect),
            self.metric,
            count(design.tasks, "task"),
            count(design.repeats, "repeat"),
            count(design.trials, "trial"),
        )
    }
}

impl PlanRow {
    /// `5.0 points`, or `0.250` on a scale of the user's own.
    fn size(&self, difference: f64) -> String {
        if self.scale == Scale::FRACTION {
            return format!("{:.1} points", difference * 100.0);
        }
        format!("{difference:.3}")
    }

    /// The design of the fewest trials.
    fn cheapest(&self) -> Option<&Design> {
        self.designs.iter().min_by_key(|design| design.trials)
    }

    fn write(&self, document: &mut Document) {
        document.heading(format!("Base {} → new {}", self.base, self.new));
        let reach = match self.detectable {
            Some(smallest) => format!("finds a difference of {} or more", self.size(smallest)),
            None => "is too small to find any difference".to_owned(),
        };
        document.paragraph(format!(
            "The pilot has {} with {}, and measured a difference of {}. A study of its size {reach}.",
            count(self.pilot_tasks, "task"),
            count(self.pilot_repeats, "repeat"),
            self.size(self.diff.rate),
        ));

        let clusters = self
            .has_clusters
            .then(|| format!("clusters by {}", self.unit));
        let mut table = Table::new(["repeats"])
            .figures(["tasks"])
            .figures(clusters)
            .figures(["trials", "cost"]);
        for design in &self.designs {
            let mut cells = vec![Cell::from(design.tasks)];
            cells.extend(self.has_clusters.then(|| design.clusters.into()));
            cells.push(design.trials.into());
            cells.push(
                design
                    .cost_usd
                    .map_or("unknown".to_owned(), Usd::rounded)
                    .into(),
            );
            table.row([design.repeats], cells);
        }
        document.push(Block::Table(table));
    }
}

impl Answer for Plan {
    fn document(&self) -> Document {
        let mut document = Document::default();
        document.paragraph(self.answer());
        for warning in &self.warnings {
            document.warning(format!("Take care: {warning}."));
        }
        for row in &self.rows {
            row.write(&mut document);
        }

        let mut legend =
            "These are estimates from the pilot's replies, for one comparison at 95%. They \
             suppose that the difference comes from tasks that flip from always failing to always \
             passing, which is the hardest to show. One that is spread evenly over the tasks \
             needs fewer."
                .to_owned();
        if self.rows.iter().any(|row| row.has_clusters) {
            legend += " Add new clusters, and not more tasks to those that you have.";
        }
        if self.rows.iter().any(|row| row.pilot_repeats == 1) {
            legend += " A pilot of one repeat cannot show what more repeats are worth.";
        }
        document.paragraph(legend);
        document
    }

    fn page(&self) -> Page {
        Page::of_document("Plan", self.document())
    }

    fn flat(&self) -> Flat {
        let mut rows = Vec::new();
        for row in &self.rows {
            for design in &row.designs {
                let mut flat = json!(design);
                flat["base"] = json!(row.base);
                flat["new"] = json!(row.new);
                flat["metric"] = json!(self.metric);
                flat["detect"] = json!(self.detect);
                rows.push(flat);
            }
        }
        Flat {
            columns: COLUMNS.map(str::to_owned).to_vec(),
            rows,
        }
    }
}
