//! A confusion table for each `enum` or boolean whose classes were mixed up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;

use crate::figures::{Confused, Confusion, NO_VALUE, Row, Share};
use crate::wording::field_name;
use crate::wording::numbers::share_cell;
use crate::{Cell, Document, Report, Table};

const SHOWN_FIELDS: usize = 10;
const SHOWN_FIELDS_BRIEFLY: usize = 3;
/// With more classes, a line lists what was given, since a column for each would be mostly zeros.
const MAX_COLUMNS: usize = 8;
/// A row then shows those that were missed most often.
const MAX_LINES: usize = 12;

/// One expected class in one row.
struct Line<'a> {
    class: Option<&'a str>,
    given: Vec<&'a Confused>,
    recall: Option<&'a Share>,
    precision: Option<&'a Share>,
}

pub(super) fn write(report: &Report, document: &mut Document) {
    write_fields(report, SHOWN_FIELDS, document);
}

pub(super) fn write_briefly(report: &Report, document: &mut Document) {
    let shown = if report.has_many_rows() {
        0
    } else {
        SHOWN_FIELDS_BRIEFLY
    };
    write_fields(report, shown, document);
}

fn write_fields(report: &Report, shown: usize, document: &mut Document) {
    let fields = mixed_up_fields(report);
    for field in fields.iter().take(shown) {
        let mut heading = format!(
            "Confusion at {}: how often each class was given",
            field_name(field)
        );
        let mut tables = report
            .rows
            .iter()
            .filter_map(|row| row.confusion.get(*field));
        if tables.any(|confusion| confusion.classes.len() > MAX_LINES) {
            heading += &format!(", for the {MAX_LINES} most often missed");
        }
        document.section(heading, table(report, field));
    }
    if fields.len() > shown {
        document.paragraph(format!(
            "The confusion of {} is left out here; `export --table confusion` has all.",
            count(fields.len() - shown, "field")
        ));
    }
}

/// The most mixed up first. An answer that is merely absent mixes nothing up.
fn mixed_up_fields(report: &Report) -> Vec<&str> {
    let mut mistakes = BTreeMap::<&str, u64>::new();
    for (field, confusion) in report.rows.iter().flat_map(|row| &row.confusion) {
        let counts = confusion.counts.iter();
        for one in counts.filter(|one| one.pair.given.is_some() && !one.pair.is_right()) {
            *mistakes.entry(field).or_default() += one.count;
        }
    }
    let mut fields: Vec<&str> = mistakes.keys().copied().collect();
    fields.sort_by_key(|field| Reverse(mistakes[field]));
    fields
}

fn table(report: &Report, field: &str) -> Table {
    let rows = report
        .rows
        .iter()
        .filter_map(|row| Some((row, row.confusion.get(field)?)));
    let rows: Vec<(&Row, &Confusion)> = rows.collect();
    let columns = given_classes(rows.iter().map(|(_, confusion)| *confusion));
    let is_matrix = columns.len() <= MAX_COLUMNS;

    let mut table = report.table().texts(["expected"]);
    if is_matrix {
        table = table.figures(columns.iter().map(|class| class.unwrap_or(NO_VALUE)));
    } else {
        table = table.excerpts(["given"]);
    }
    table = table.figures(["recall", "precision"]);
    for (row, confusion) in rows {
        for line in lines(confusion) {
            let mut cells = vec![Cell::from(line.class.unwrap_or(NO_VALUE))];
            if is_matrix {
                cells.extend(columns.iter().map(|class| line.count_of(*class).into()));
            } else {
                cells.push(line.list_given().into());
            }
            cells.extend([line.recall, line.precision].map(class_cell));
            table.row(row.labels(), cells);
        }
    }
    table
}

/// Every class, and last of all `None` if somewhere nothing was given.
fn given_classes<'a>(tables: impl Iterator<Item = &'a Confusion>) -> Vec<Option<&'a str>> {
    let mut classes = BTreeSet::new();
    for confusion in tables {
        classes.extend(confusion.classes.iter().map(|one| Some(one.class.as_str())));
        classes.extend(confusion.counts.iter().map(|one| one.pair.given.as_deref()));
    }
    let mut classes = Vec::from_iter(classes);
    classes.sort_by_key(Option::is_none);
    classes
}

fn lines(confusion: &Confusion) -> Vec<Line<'_>> {
    let mut given = BTreeMap::<Option<&str>, Vec<&Confused>>::new();
    for one in &confusion.counts {
        given
            .entry(one.pair.expected.as_deref())
            .or_default()
            .push(one);
    }
    let mut lines = Vec::new();
    for class in &confusion.classes {
        lines.push(Line {
            class: Some(&class.class),
            given: given
                .remove(&Some(class.class.as_str()))
                .unwrap_or_default(),
            recall: Some(&class.recall),
            precision: Some(&class.precision),
        });
    }
    lines.extend(given.remove(&None).map(|given| Line {
        class: None,
        given,
        recall: None,
        precision: None,
    }));
    if confusion.classes.len() > MAX_LINES {
        lines.sort_by_key(|line| Reverse(line.mistakes()));
        lines.truncate(MAX_LINES);
    }
    lines
}

fn class_cell(share: Option<&Share>) -> Cell {
    match share {
        None => Cell::default(),
        Some(share) if share.n == 0 => "undefined".into(),
        // The counts are in the table.
        Some(share) => {
            let mut cell = share_cell(share);
            cell.pieces.remove(1);
            cell
        }
    }
}

impl Line<'_> {
    fn count_of(&self, class: Option<&str>) -> u64 {
        let found = self
            .given
            .iter()
            .find(|one| one.pair.given.as_deref() == class);
        found.map_or(0, |one| one.count)
    }

    fn mistakes(&self) -> u64 {
        let wrong = self.given.iter().filter(|one| !one.pair.is_right());
        wrong.map(|one| one.count).sum()
    }

    /// `billing 10, sales 2`.
    fn list_given(&self) -> String {
        let mut given = self.given.clone();
        given.sort_by_key(|one| Reverse(one.count));
        let describe = |one: &Confused| {
            format!(
                "{} {}",
                one.pair.given.as_deref().unwrap_or(NO_VALUE),
                one.count
            )
        };
        given
            .into_iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    }
}
