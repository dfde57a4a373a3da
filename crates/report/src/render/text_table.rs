//! Fits a table into lines of plain text.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
    Width,
};
use repeval_core::text::one_line;

use crate::document::{Cell, ColumnKind, Table};

/// The spaces between two columns.
const GAP: u16 = 2;
/// Text that is squeezed into less is worse than the next layout.
const READABLE_TEXT_WIDTH: u16 = 24;
/// In the last layout there is no next one, so text may be squeezed this far.
const LEAST_STACKED_WIDTH: u16 = 8;

/// From the roomiest to the most compact.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    OneLine,
    WrappedText,
    /// The last piece of each figure, such as its interval, stands under the others.
    TwoLines,
    /// Figures are stacked, and all labels share one column.
    Stacked,
}

/// Takes the first layout that fits in `width` characters.
pub(super) fn render(table: &Table, width: usize) -> String {
    for layout in [Layout::OneLine, Layout::WrappedText, Layout::TwoLines] {
        let grid = lay_out(table, layout, width);
        if readable_width(&grid, table) > width {
            continue;
        }
        let text = grid.trim_fmt() + "\n";
        if text.lines().all(|line| line.chars().count() <= width) {
            return text;
        }
    }
    lay_out(table, Layout::Stacked, width).trim_fmt() + "\n"
}

fn lay_out(table: &Table, layout: Layout, width: usize) -> comfy_table::Table {
    let style = TableStyle::new()
        .header_lines(ContentLineStyle::none())
        .content_lines(ContentLineStyle::none())
        .header_separator(LineStyle::none().fill('─'));
    let mut grid = comfy_table::Table::new();
    grid.load_style(style);
    fill(&mut grid, table, layout);
    if layout != Layout::OneLine {
        grid.set_content_arrangement(ContentArrangement::Dynamic);
        grid.set_width(width as u16);
    }
    shape_columns(&mut grid, table, layout);
    grid
}

fn fill(grid: &mut comfy_table::Table, table: &Table, layout: Layout) {
    let merged = merged_labels(table, layout);
    let titles = table.columns.iter().map(|column| one_line(&column.title));
    grid.set_header(merge_first(merged, titles.collect()));

    for (index, row) in table.rows_without_repeated_labels().enumerate() {
        let texts: Vec<String> = row.iter().map(|cell| cell_text(cell, layout)).collect();
        // Stacked rows take several lines each, so a blank one shows where new labels start.
        let has_new_labels = texts[..merged].iter().any(|label| !label.is_empty());
        if index > 0 && has_new_labels {
            grid.add_row([""]);
        }
        grid.add_row(merge_first(merged, texts));
    }
}

/// How many of the table's columns share the grid's first.
fn merged_labels(table: &Table, layout: Layout) -> usize {
    match layout {
        Layout::Stacked => table.label_count(),
        Layout::OneLine | Layout::WrappedText | Layout::TwoLines => 0,
    }
}

/// Puts the first `count` texts into one, each on its own line.
fn merge_first(count: usize, mut texts: Vec<String>) -> Vec<String> {
    if count > 0 {
        let mut labels: Vec<String> = texts.drain(..count).collect();
        labels.retain(|label| !label.is_empty());
        texts.insert(0, labels.join("\n"));
    }
    texts
}

fn cell_text(cell: &Cell, layout: Layout) -> String {
    let pieces: Vec<String> = cell.pieces.iter().map(|piece| one_line(piece)).collect();
    match layout {
        Layout::OneLine | Layout::WrappedText => pieces.join(" "),
        Layout::TwoLines => match pieces.split_last() {
            Some((last, others)) if !others.is_empty() => format!("{}\n{last}", others.join(" ")),
            _ => pieces.concat(),
        },
        Layout::Stacked => pieces.join("\n"),
    }
}

fn shape_columns(grid: &mut comfy_table::Table, table: &Table, layout: Layout) {
    let merged_away = merged_labels(table, layout).saturating_sub(1);
    let kinds = table.columns[merged_away..]
        .iter()
        .map(|column| column.kind);
    let last = grid.column_count().saturating_sub(1);
    for (column, kind) in grid.column_iter_mut().zip(kinds) {
        let gap = if column.index == last { 0 } else { GAP };
        column.set_padding((0, gap));
        column.set_constraint(constraint(kind, layout));
        if kind == ColumnKind::Figure {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
}

fn constraint(kind: ColumnKind, layout: Layout) -> ColumnConstraint {
    let at_least = |width| ColumnConstraint::LowerBoundary(Width::Fixed(width));
    match (kind, layout) {
        (ColumnKind::Figure, _) => ColumnConstraint::ContentWidth,
        (_, Layout::Stacked) => at_least(LEAST_STACKED_WIDTH),
        (ColumnKind::Label, _) => ColumnConstraint::ContentWidth,
        (ColumnKind::Text, _) => at_least(0),
    }
}

/// The least width in which no text is squeezed into a sliver.
fn readable_width(grid: &comfy_table::Table, table: &Table) -> usize {
    let mut total = 0;
    for (content, column) in grid
        .column_max_content_widths()
        .into_iter()
        .zip(&table.columns)
    {
        let needed = match column.kind {
            ColumnKind::Text => content.min(READABLE_TEXT_WIDTH),
            ColumnKind::Label | ColumnKind::Figure => content,
        };
        total += usize::from(needed) + usize::from(GAP);
    }
    // No gap follows the last column.
    total.saturating_sub(GAP.into())
}
