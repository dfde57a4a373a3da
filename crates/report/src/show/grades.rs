//! One trial's partial credit.

use repeval_core::{Score, ValueCounts, ValueGrades, Vote};

use super::write_verbatim;
use crate::wording::field_name;
use crate::wording::numbers::percent;
use crate::{Cell, Document, Table};

pub(super) fn write(score: &Score, document: &mut Document) {
    let grades = &score.grades;
    let mut lines = Vec::new();
    lines.extend(grades.values.map(describe_values));
    lines.extend(grades.vote.map(describe_vote));
    for (name, number) in &grades.scores {
        let number = number.map_or_else(|| "none".to_owned(), |number| number.to_string());
        lines.push(format!("{name}: {number}"));
    }
    if !lines.is_empty() {
        write_verbatim(document, "Grades", lines.join("\n"));
    }
    document.section("Fields that lost credit", fields_table(score));
}

fn describe_values(values: ValueGrades) -> String {
    format!(
        "field_accuracy {}%; values: {} right, {} wanted, {} given",
        percent(values.field_accuracy),
        values.right,
        values.wanted,
        values.given
    )
}

fn describe_vote(vote: Vote) -> String {
    let words = match (vote.value, vote.is_right) {
        (None, _) => "none",
        (Some(_), true) => "for a right value",
        (Some(_), false) => "for a wrong value",
    };
    format!("vote: {words}")
}

fn fields_table(score: &Score) -> Table {
    let has_lost =
        |counts: &ValueCounts| counts.matched() < counts.labelled() || counts.invented > 0;
    let fields = score.grades.fields.each(&score.fields);
    let mut fields: Vec<_> = fields.filter(|(_, counts)| has_lost(counts)).collect();
    fields.sort_by_key(|(field, _)| *field);

    let mut table = Table::new(["field"]).figures(["right", "missed", "wrong", "invented"]);
    for (field, counts) in fields {
        let right = format!("{}/{}", counts.matched(), counts.labelled());
        let faults = [counts.missed, counts.wrong, counts.invented];
        let mut cells = vec![Cell::from(right)];
        cells.extend(faults.map(Cell::from));
        table.row([field_name(field)], cells);
    }
    table
}
