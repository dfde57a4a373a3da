//! The fields that were most often wrong, and in what way.

use crate::figures::{Estimated, Field, Row};
use crate::wording::field_name;
use crate::wording::numbers::{NO_FIGURE, fraction_cell, share_cell};
use crate::{Cell, Document, Report, Table};

/// A wide schema has too many fields to read, so a row shows its weakest.
const SHOWN_FIELDS: usize = 8;
const SHOWN_BRIEFLY_AMONG_MANY_ROWS: usize = 3;

const GRADES: [&str; 3] = ["precision", "recall", "f1"];
const FAULTS: [&str; 3] = ["missed", "wrong", "invented"];

struct Form {
    shown_fields: usize,
    has_grades: bool,
    grade_cell: fn(&Estimated) -> Cell,
}

pub(super) fn write(report: &Report, document: &mut Document) {
    write_in(&Form::whole(report), report, document);
}

/// So that a field fits on a line, its grades are bare percentages.
pub(super) fn write_briefly(report: &Report, document: &mut Document) {
    let mut form = Form::whole(report);
    form.grade_cell = |grade| fraction_cell(grade).first_piece();
    if report.has_many_rows() {
        form.shown_fields = SHOWN_BRIEFLY_AMONG_MANY_ROWS;
    }
    write_in(&form, report, document);
}

fn write_in(form: &Form, report: &Report, document: &mut Document) {
    let mut table = report.table().texts(["field"]).figures(["right"]);
    if form.has_grades {
        table = table.figures(FAULTS).figures(GRADES);
    }
    for row in &report.rows {
        form.add_weakest_fields(row, &mut table);
    }
    let is_explained = form.has_grades && !table.rows.is_empty();
    let heading = "Accuracy by field, among replies that hold an answer \
                   (fields that were always right are left out)";
    document.section(heading, table);
    if is_explained {
        document.paragraph(
            "The columns after `right` count every trial: one without a valid output misses all \
             its values.",
        );
    }
}

impl Form {
    fn whole(report: &Report) -> Self {
        Self {
            shown_fields: SHOWN_FIELDS,
            has_grades: report.scoring.has_grades(),
            grade_cell: fraction_cell,
        }
    }

    fn add_weakest_fields(&self, row: &Row, table: &mut Table) {
        let mut fields: Vec<_> = row.fields.iter().filter(|(_, one)| is_weak(one)).collect();
        fields.sort_by(|(_, a), (_, b)| a.right.rate().total_cmp(&b.right.rate()));

        for (pointer, field) in fields.iter().take(self.shown_fields) {
            let mut cells = vec![field_name(pointer).into(), share_cell(&field.right)];
            if self.has_grades {
                cells.extend(self.graded_cells(field));
            }
            table.row(row.labels(), cells);
        }
        if fields.len() > self.shown_fields {
            let more = format!("({} more)", fields.len() - self.shown_fields);
            let mut cells = vec![Cell::from(more)];
            cells.resize(table.columns.len() - row.key.len(), Cell::default());
            table.row(row.labels(), cells);
        }
    }

    fn graded_cells(&self, field: &Field) -> Vec<Cell> {
        let Some(values) = &field.values else {
            return vec![NO_FIGURE.into(); FAULTS.len() + GRADES.len()];
        };
        let faults = [values.missed, values.wrong, values.invented].map(Cell::from);
        let grades = [&values.precision, &values.recall, &values.f1].map(self.grade_cell);
        [faults, grades].concat()
    }
}

/// A value that was missed only for want of a valid output says nothing of its field.
fn is_weak(field: &Field) -> bool {
    let was_invented = field.values.as_ref().is_some_and(|one| one.invented > 0);
    field.right.passed < field.right.n || was_invented
}
