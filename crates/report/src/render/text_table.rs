//! A table as plain text, with one line for each row. Only a column of prose is ever wrapped.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
    Width,
};

use super::text::{WIDTH, wrapped};
use super::text_fit::{Fitted, GAP, TextColumn, full_width};
use crate::document::{ColumnKind, Table};

pub(super) fn render(table: &Table) -> String {
    let fitted = Fitted::of(table);
    let mut text = String::new();
    if !fitted.uniform.is_empty() {
        text += &wrapped("", &format!("For {}:", fitted.uniform.join(", ")));
    }
    let panels: Vec<String> = fitted.panels.iter().map(|one| panel(one, table)).collect();
    text += &panels.join("\n");
    if !fitted.left_out.is_empty() {
        text += &wrapped("", &format!("No room for: {}.", fitted.left_out.join(", ")));
    }
    text
}

fn panel(columns: &[TextColumn], table: &Table) -> String {
    let style = TableStyle::new()
        .header_lines(ContentLineStyle::none())
        .content_lines(ContentLineStyle::none())
        .header_separator(LineStyle::none().fill('─'));
    let mut grid = comfy_table::Table::new();
    grid.load_style(style);
    grid.set_header(columns.iter().map(|column| &column.title));
    for row in 0..table.rows.len() {
        if table.has_break_before(row) {
            grid.add_row([""]);
        }
        grid.add_row(texts(columns, row, table.repeats_labels(row)));
    }
    if full_width(columns) > WIDTH {
        grid.set_content_arrangement(ContentArrangement::Dynamic);
        grid.set_width(WIDTH as u16);
    }
    shape(&mut grid, columns);
    grid.trim_fmt() + "\n"
}

fn texts(columns: &[TextColumn], row: usize, repeats_labels: bool) -> Vec<&str> {
    let mut texts = Vec::new();
    for column in columns {
        let is_blank = repeats_labels && column.kind == ColumnKind::Label;
        texts.push(if is_blank { "" } else { &column.cells[row] });
    }
    texts
}

fn shape(grid: &mut comfy_table::Table, columns: &[TextColumn]) {
    let last = columns.len().saturating_sub(1);
    for (shaped, column) in grid.column_iter_mut().zip(columns) {
        let gap = if shaped.index == last { 0 } else { GAP };
        shaped.set_padding((0, gap as u16));
        shaped.set_constraint(match column.kind {
            ColumnKind::Text => ColumnConstraint::LowerBoundary(Width::Fixed(0)),
            _ => ColumnConstraint::ContentWidth,
        });
        if column.kind == ColumnKind::Figure {
            shaped.set_cell_alignment(CellAlignment::Right);
        }
    }
}
