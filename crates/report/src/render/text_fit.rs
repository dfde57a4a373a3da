//! Makes a table narrow enough for plain text. Each step is taken only while it is too wide, and
//! those that lose nothing come first.

use std::collections::BTreeSet;

use repeval_core::text::{excerpt, one_line};

use super::text::WIDTH;
use crate::document::{ColumnKind, Table};

/// The spaces between two columns.
pub(super) const GAP: usize = 2;
/// Prose is not wrapped, and an excerpt is not cut, to less than this.
const READABLE_WIDTH: usize = 24;
const SHORTEST_LABEL: usize = 8;

#[derive(Clone)]
pub(super) struct TextColumn {
    pub(super) title: String,
    pub(super) kind: ColumnKind,
    pub(super) cells: Vec<String>,
    /// When it is left out to fit, the lowest first. `None` if it never is.
    spare: Option<usize>,
    widest_cell: usize,
}

#[derive(Default)]
pub(super) struct Fitted {
    /// The columns with one value, as `model m`. They are said once, above the table.
    pub(super) uniform: Vec<String>,
    /// Tables of the same rows, to stand one under another. Most often there is one.
    pub(super) panels: Vec<Vec<TextColumn>>,
    pub(super) left_out: Vec<String>,
}

impl Fitted {
    pub(super) fn of(table: &Table) -> Self {
        let mut columns: Vec<_> = (0..table.columns.len())
            .map(|index| TextColumn::of(table, index))
            .collect();
        let mut fitted = Self::default();
        fitted.take_out_uniform_labels(&mut columns);
        if full_width(&columns) > WIDTH {
            columns.iter_mut().for_each(TextColumn::fold_title);
        }
        fitted.take_out_uniform_spare(&mut columns);
        fitted.leave_out_spare(&mut columns);
        shorten_labels(&mut columns);
        fitted.panels = panels(columns);
        for panel in &mut fitted.panels {
            cut_excerpts(panel);
        }
        fitted
    }

    fn take_out_uniform_labels(&mut self, columns: &mut Vec<TextColumn>) {
        if full_width(columns) <= WIDTH {
            return;
        }
        let may_go =
            |column: &mut TextColumn| column.kind == ColumnKind::Label && column.is_uniform();
        for column in columns.extract_if(.., may_go) {
            self.uniform.push(column.in_words());
        }
    }

    fn take_out_uniform_spare(&mut self, columns: &mut Vec<TextColumn>) {
        while full_width(columns) > WIDTH
            && let Some(first) = least_needed(columns, TextColumn::is_uniform)
        {
            self.uniform.push(columns.remove(first).in_words());
        }
    }

    fn leave_out_spare(&mut self, columns: &mut Vec<TextColumn>) {
        while least_width(columns) > WIDTH
            && let Some(first) = least_needed(columns, |_| true)
        {
            self.left_out.push(columns.remove(first).plain_title());
        }
    }
}

impl TextColumn {
    fn of(table: &Table, index: usize) -> Self {
        let title = &table.columns[index].title;
        let cell = |row: &Vec<_>| row.get(index).map(crate::Cell::joined).unwrap_or_default();
        let mut column = Self {
            title: one_line(title),
            kind: table.columns[index].kind,
            cells: Vec::new(),
            spare: table.spare.iter().position(|spare| spare == title),
            widest_cell: 0,
        };
        column.set_cells(table.rows.iter().map(|row| one_line(&cell(row))).collect());
        column
    }

    fn set_cells(&mut self, cells: Vec<String>) {
        self.widest_cell = cells.iter().map(|cell| length(cell)).max().unwrap_or(0);
        self.cells = cells;
    }

    fn width(&self) -> usize {
        self.title
            .lines()
            .map(length)
            .fold(self.widest_cell, usize::max)
    }

    fn least_width(&self) -> usize {
        match self.kind {
            ColumnKind::Text | ColumnKind::Excerpt => self.width().min(READABLE_WIDTH),
            ColumnKind::Label | ColumnKind::Figure => self.width(),
        }
    }

    fn is_uniform(&self) -> bool {
        let first = self.cells.first().filter(|first| !first.is_empty());
        first.is_some_and(|first| self.cells.iter().all(|cell| cell == first))
    }

    /// Puts a title that is wider than its cells on two lines.
    fn fold_title(&mut self) {
        if length(&self.title) <= self.widest_cell {
            return;
        }
        let spaces = self.title.match_indices(' ').map(|(index, _)| index);
        if let Some(space) = spaces.min_by_key(|index| index.abs_diff(self.title.len() / 2)) {
            self.title.replace_range(space..=space, "\n");
        }
    }

    fn plain_title(&self) -> String {
        self.title.replace('\n', " ")
    }

    /// Of a column with one value.
    fn in_words(&self) -> String {
        format!("{} {}", self.plain_title(), self.cells[0])
    }

    /// Takes out the middle of long labels, or another part if that makes two of them alike.
    fn shorten(&mut self, width: usize) {
        let distinct = |cells: &[String]| cells.iter().collect::<BTreeSet<_>>().len();
        let before = distinct(&self.cells);
        for start in [width / 2, width / 4, width * 3 / 4, 0, width - 1] {
            let cells = self.cells.iter().map(|cell| elided(cell, width, start));
            let cells: Vec<String> = cells.collect();
            if distinct(&cells) == before {
                self.set_cells(cells);
                return;
            }
        }
    }
}

/// The index of the first spare column to go, among those that `may_go`.
fn least_needed(columns: &[TextColumn], may_go: fn(&TextColumn) -> bool) -> Option<usize> {
    let candidates = columns
        .iter()
        .enumerate()
        .filter(|(_, column)| may_go(column));
    let ranked = candidates.filter_map(|(index, column)| Some((column.spare?, index)));
    ranked.min().map(|(_, index)| index)
}

pub(super) fn full_width(columns: &[TextColumn]) -> usize {
    total(columns.iter().map(TextColumn::width))
}

fn least_width(columns: &[TextColumn]) -> usize {
    total(columns.iter().map(TextColumn::least_width))
}

fn total(widths: impl Iterator<Item = usize>) -> usize {
    let with_gaps: usize = widths.map(|width| width + GAP).sum();
    with_gaps.saturating_sub(GAP)
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// At most `width` characters: the first `start`, an ellipsis, and the end.
fn elided(text: &str, width: usize, start: usize) -> String {
    if length(text) <= width {
        return text.to_owned();
    }
    let end = text.chars().skip(length(text) - (width - start - 1));
    text.chars().take(start).chain(['…']).chain(end).collect()
}

/// How many columns say what a row is of: all up to the last label, and a text after it, such as a
/// field's name. Each panel has them.
fn key_count(columns: &[TextColumn]) -> usize {
    let is_label = |column: &TextColumn| column.kind == ColumnKind::Label;
    let labels = columns
        .iter()
        .rposition(is_label)
        .map_or(0, |last| last + 1);
    match &columns[labels..] {
        [next, _, ..] if next.kind == ColumnKind::Text => labels + 1,
        _ => labels,
    }
}

/// Only as far as it takes for any other column to fit beside them, and the widest first.
fn shorten_labels(columns: &mut [TextColumn]) {
    let (keys, others) = columns.split_at_mut(key_count(columns));
    let widest_other = others.iter().map(|other| other.least_width() + GAP).max();
    let room = WIDTH.saturating_sub(widest_other.unwrap_or(0));
    let width_within = |limit: usize| {
        total(keys.iter().map(|key| match key.kind {
            ColumnKind::Label => key.width().min(limit),
            _ => key.least_width(),
        }))
    };
    let fitting = (SHORTEST_LABEL..=WIDTH).rfind(|limit| width_within(*limit) <= room);
    let limit = fitting.unwrap_or(SHORTEST_LABEL);
    for key in keys {
        if key.kind == ColumnKind::Label && key.widest_cell > limit {
            key.shorten(limit);
        }
    }
}

fn panels(mut keys: Vec<TextColumn>) -> Vec<Vec<TextColumn>> {
    if least_width(&keys) <= WIDTH {
        return vec![keys];
    }
    let others = keys.split_off(key_count(&keys));
    let mut panels = Vec::new();
    let mut panel = keys.clone();
    for column in others {
        let is_full = least_width(&panel) + GAP + column.least_width() > WIDTH;
        if is_full && panel.len() > keys.len() {
            panels.push(std::mem::replace(&mut panel, keys.clone()));
        }
        panel.push(column);
    }
    panels.push(panel);
    panels
}

fn cut_excerpts(columns: &mut [TextColumn]) {
    for index in 0..columns.len() {
        let excess = full_width(columns).saturating_sub(WIDTH);
        let column = &mut columns[index];
        if column.kind != ColumnKind::Excerpt || excess == 0 {
            continue;
        }
        let width = column.width().saturating_sub(excess).max(READABLE_WIDTH);
        let cut = column
            .cells
            .iter()
            .map(|cell| excerpt(cell, width - 1).into_owned());
        column.set_cells(cut.collect());
    }
}
