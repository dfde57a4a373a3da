//! Renders a document as plain text in 100 columns. It writes no escape code, and spells out any in its content.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
};
use repeval_core::text::{one_line, printable};

use crate::document::{Block, Cell, ColumnKind, Document, Table};

const WIDTH: usize = 100;

/// From the roomiest to the most compact. A table takes the first that fits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layout {
    OneLine,
    WrappedText,
    TwoLines,
    /// Figures are stacked, and all labels share one column.
    Stacked,
}

impl Document {
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for (index, block) in self.0.iter().enumerate() {
            if index > 0 && !matches!(self.0[index - 1], Block::Heading(_)) {
                text.push('\n');
            }
            text += &match block {
                Block::Heading(line) | Block::Paragraph(line) => wrapped(line, "", ""),
                Block::Warning(line) => wrapped(line, "! ", "  "),
                Block::List(items) => items.iter().map(|item| wrapped(item, "- ", "  ")).collect(),
                Block::Verbatim(lines) => printable(lines)
                    .split('\n')
                    .map(|line| format!("    {line}\n"))
                    .collect(),
                Block::Table(table) => render(table),
            };
        }
        text
    }
}

fn wrapped(text: &str, first: &str, later: &str) -> String {
    let (mut lines, mut line) = (String::new(), first.to_owned());
    for (index, word) in one_line(text).split(' ').enumerate() {
        if index > 0 && line.chars().count() + 1 + word.chars().count() > WIDTH {
            lines += &format!("{line}\n");
            line = later.to_owned();
        } else if index > 0 {
            line.push(' ');
        }
        line += word;
    }
    format!("{lines}{line}\n")
}

fn render(table: &Table) -> String {
    let fitting = [Layout::OneLine, Layout::WrappedText, Layout::TwoLines]
        .into_iter()
        .map(|layout| lay_out(table, layout));
    let mut fitting = fitting.filter(|text| text.lines().all(|line| line.chars().count() <= WIDTH));
    fitting
        .next()
        .unwrap_or_else(|| lay_out(table, Layout::Stacked))
}

fn lay_out(table: &Table, layout: Layout) -> String {
    let labels = table.label_count();
    let merged = if layout == Layout::Stacked { labels } else { 0 };
    let text = |cell: &Cell| {
        let pieces: Vec<_> = cell.0.iter().map(|piece| one_line(piece)).collect();
        match (layout, pieces.split_last()) {
            (Layout::Stacked, _) => pieces.join("\n"),
            (Layout::TwoLines, Some((last, first))) if !first.is_empty() => {
                format!("{}\n{last}", first.join(" "))
            }
            _ => pieces.join(" "),
        }
    };
    let line = |mut cells: Vec<String>| {
        let label: Vec<_> = cells
            .drain(..merged)
            .filter(|label| !label.is_empty())
            .collect();
        (merged > 0)
            .then(|| label.join("\n"))
            .into_iter()
            .chain(cells)
            .collect::<Vec<_>>()
    };

    let style = TableStyle::new()
        .header_lines(ContentLineStyle::none())
        .content_lines(ContentLineStyle::none());
    let mut output = comfy_table::Table::new();
    output.load_style(style.header_separator(LineStyle::none().fill('─')));
    output.set_header(line(
        table
            .columns
            .iter()
            .map(|column| one_line(&column.title))
            .collect(),
    ));
    for index in 0..table.rows.len() {
        let cells: Vec<_> = table.shown(index).iter().map(text).collect();
        if index > 0
            && layout == Layout::Stacked
            && cells[..labels].iter().any(|label| !label.is_empty())
        {
            output.add_row([""]);
        }
        output.add_row(line(cells));
    }
    if layout > Layout::OneLine {
        output
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(WIDTH as u16);
    }
    let kinds = table
        .columns
        .iter()
        .skip(merged.saturating_sub(1))
        .map(|column| column.kind);
    let last = output.column_count().saturating_sub(1);
    for (index, (column, kind)) in output.column_iter_mut().zip(kinds).enumerate() {
        column.set_padding((0, if index == last { 0 } else { 2 }));
        if kind == ColumnKind::Figure {
            column.set_cell_alignment(CellAlignment::Right);
        }
        if kind == ColumnKind::Figure || (kind == ColumnKind::Label && layout < Layout::Stacked) {
            column.set_constraint(ColumnConstraint::ContentWidth);
        } else {
            column.set_constraint(ColumnConstraint::LowerBoundary(comfy_table::Width::Fixed(
                if layout < Layout::Stacked { 0 } else { 8 },
            )));
        }
    }
    // Text squeezed into a sliver is worse than the next layout.
    let widths = output.column_max_content_widths();
    let needed = |(width, column): (&u16, &crate::document::Column)| {
        2 + usize::from(if column.kind == ColumnKind::Text {
            (*width).min(24)
        } else {
            *width
        })
    };
    if layout < Layout::Stacked
        && widths.iter().zip(&table.columns).map(needed).sum::<usize>() > WIDTH + 2
    {
        return " ".repeat(WIDTH + 1);
    }
    output.trim_fmt() + "\n"
}
