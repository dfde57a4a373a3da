//! Words a comparison.

use repeval_core::text::count;
use serde_json::json;

use super::Comparison;
use super::pair::{Difference, Flip, Pair};
use crate::figures::{Metric, NO_VALUE};
use crate::wording::numbers::share_cell;
use crate::{Cell, Document, Error, Format, Interval, Table};

const SHOWN_FLIPS: usize = 30;

impl Comparison {
    pub fn render(&self, format: Format) -> Result<String, Error> {
        if format == Format::Json {
            return Ok(format!("{:#}\n", json!(self)));
        }
        let rendered = self.document().render(format);
        rendered.ok_or(Error::NoComparisonIn(format))
    }

    fn document(&self) -> Document {
        let mut document = Document::default();
        for warning in &self.warnings {
            document.warning(format!("Take care: {warning}."));
        }
        for pair in &self.pairs {
            write_rates(pair, &mut document);
            document.paragraph(conclusion(pair));
            write_flips(&pair.flipped, &mut document);
            write_setups(pair, &mut document);
        }
        for judge in &self.judges {
            document.paragraph(judge);
        }
        if !self.unpaired.is_empty() {
            let cells = self.unpaired.join("; ");
            document.paragraph(format!("Not compared, for want of a partner: {cells}."));
        }
        document.paragraph(format!(
            "A difference is new less base, in points, with its 95% interval, \
             paired by task and clustered by {}.",
            self.cluster
        ));
        document
    }
}

fn write_rates(pair: &Pair, document: &mut Document) {
    let has_groups = pair.rows.iter().any(|row| row.group.is_some());
    let label_titles: &[&str] = if has_groups { &["group"] } else { &[] };
    let mut table =
        Table::new(label_titles)
            .texts(["metric"])
            .figures(["base", "new", "difference"]);
    for row in &pair.rows {
        let mut labels = Vec::new();
        if has_groups {
            labels.push(row.group.as_deref().unwrap_or(NO_VALUE));
        }
        let cells = [
            row.metric.into(),
            share_cell(&row.base),
            share_cell(&row.new),
            difference_cell(row.diff),
        ];
        table.row(labels, cells);
    }
    document.section(format!("Base {} → new {}", pair.base, pair.new), table);
}

/// `+12.5 (-3.0 to +27.1)`.
fn difference_cell(diff: Interval) -> Cell {
    let interval = format!("({} to {})", points(diff.low), points(diff.high));
    Cell {
        pieces: vec![points(diff.rate), interval],
    }
}

fn points(fraction: f64) -> String {
    format!("{:+.1}", fraction * 100.0)
}

/// Which side succeeds more often in each group, and on which tasks that rests.
fn conclusion(pair: &Pair) -> String {
    let verdicts: Vec<String> = pair
        .rows
        .iter()
        .filter(|row| row.metric == Metric::Success)
        .map(verdict)
        .collect();
    let mut text = verdicts.join(" ");
    match pair.shared_tasks {
        1 => text += " Only the 1 shared task is used.",
        tasks => text += &format!(" Only the {tasks} shared tasks are used."),
    }
    if pair.only_in_base > 0 || pair.only_in_new > 0 {
        text += &format!(
            " Left out, as finished on one side only: {} of the base's and {} of the new.",
            pair.only_in_base, pair.only_in_new
        );
    }
    text
}

fn verdict(success: &Difference) -> String {
    let in_group = match &success.group {
        Some(group) => format!(" in the group {group}"),
        None => String::new(),
    };
    if !success.distinguishable {
        return format!(
            "The data cannot tell the two apart on success{in_group}; \
             more tasks would narrow the interval faster than more repeats."
        );
    }
    let more_or_less = if success.diff.rate > 0.0 {
        "more"
    } else {
        "less"
    };
    format!("The new side succeeds {more_or_less} often{in_group}.")
}

fn write_flips(flips: &[Flip], document: &mut Document) {
    let mut table = Table::new(["task"]).figures(["base", "new"]);
    for flip in flips.iter().take(SHOWN_FLIPS) {
        let task = format!("{}/{}", flip.family, flip.task);
        table.row([task], [flip.base.into(), flip.new.into()]);
    }

    let tasks = count(flips.len(), "task");
    let worse = flips.iter().filter(|flip| flip.change() < 0.0).count();
    let better = flips.len() - worse;
    let mut heading = format!("{tasks} flipped: {worse} worse, {better} better");
    if flips.len() > SHOWN_FLIPS {
        heading += &format!("; the worst {SHOWN_FLIPS} are shown");
    }
    document.section(heading, table);
}

fn write_setups(pair: &Pair, document: &mut Document) {
    let mut differences = pair.setup_differences.clone();
    if differences.is_empty() {
        differences.push("nothing that the record shows".to_owned());
    }
    document.heading("What differs between the set-ups");
    document.list(differences);
}
