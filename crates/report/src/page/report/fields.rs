//! How often each row has each labelled field right.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Line, Part, table_of_lines};
use crate::document::Picture;
use crate::page::explorer::link::{Filter, to_trials};
use crate::page::{Page, Piece};
use crate::wording::field_name;
use crate::wording::numbers::{NO_FIGURE, percent};
use crate::{Cell, Report};

const SHOWN_FIELDS: usize = 20;
const GUIDE: &str = "How often each field matches its label, among the replies that hold an answer. \
     Darker is worse, and * stands for any item of a list. Choose a figure to see the trials that \
     have the field wrong.";

pub(super) fn write(report: &Report, parts: &[Part<'_>], page: &mut Page) {
    let all = most_often_wrong_first(report);
    if all.is_empty() {
        return;
    }
    let shown = &all[..all.len().min(SHOWN_FIELDS)];
    let mut table = table_of_lines(report).figures(shown.iter().map(|field| field_name(field)));
    for part in parts {
        part.add_to(&mut table, |line| {
            shown.iter().map(|field| cell(line, field)).collect()
        });
    }

    let mut guide = GUIDE.to_owned();
    if all.len() > shown.len() {
        guide += &format!(
            " These are the {SHOWN_FIELDS} of {} fields that are most often wrong.",
            all.len()
        );
    }
    let pieces = vec![Piece::Guide(guide), Piece::table(table)];
    page.section("Fields", Some("Fields"), pieces);
}

fn most_often_wrong_first(report: &Report) -> Vec<&str> {
    let mut wrong = BTreeMap::<&str, u64>::new();
    for (pointer, field) in report.rows.iter().flat_map(|row| &row.fields) {
        if field.right.n > 0 {
            *wrong.entry(pointer).or_default() += field.right.n.saturating_sub(field.right.passed);
        }
    }
    let mut fields = Vec::from_iter(wrong.keys().copied());
    fields.sort_by_key(|field| Reverse(wrong[field]));
    fields
}

fn cell(line: &Line<'_>, pointer: &str) -> Cell {
    let right = line.row.fields.get(pointer).map(|field| &field.right);
    let Some(right) = right.filter(|right| right.n > 0) else {
        return NO_FIGURE.into();
    };
    let pieces = vec![
        format!("{}%", percent(right.rate())),
        format!("{}/{}", right.passed, right.n),
    ];
    let cell = Cell::of_pieces(pieces);
    if right.passed == right.n {
        return cell;
    }
    let filters = [
        Filter::Row(line.index),
        Filter::WrongField(field_name(pointer)),
    ];
    cell.linked_to(to_trials(&filters))
        .with(Picture::Shade(1.0 - right.rate()))
}
