//! A pivoted table by itself, to go into a paper as it is.

use super::{Format, latex, markdown, text};
use crate::figures::ViewError;
use crate::sections::pivot::Pivoted;
use crate::{Block, Document};

/// For each size of type, the characters that fit on a line of LaTeX's `article`.
const SIZES: [(usize, &str); 3] = [
    (72, r"\normalsize"),
    (80, r"\small"),
    (86, r"\footnotesize"),
];
const SMALLEST_SIZE: &str = r"\scriptsize";
/// About as many characters as the space between two columns takes.
const COLUMN_GAP: usize = 2;

pub(super) fn render(
    pivoted: &Pivoted,
    gates: &Document,
    format: Format,
) -> Result<String, ViewError> {
    let parts = match format {
        Format::Text => [text::render(gates), as_text(pivoted)],
        Format::Md => [markdown::render(gates), as_markdown(pivoted)],
        Format::Latex => [as_comments(gates), as_latex(pivoted)],
        Format::Html | Format::Json | Format::Junit => return Err(ViewError::NoPivotIn(format)),
    };
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Ok(parts.join("\n"))
}

/// The text of each cell, row by row.
fn marked_rows(
    pivoted: &Pivoted,
    escape: fn(&str) -> String,
    mark: fn(String) -> String,
) -> Vec<Vec<String>> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for row in &pivoted.table.rows {
        rows.push(row.iter().map(|cell| escape(&cell.joined())).collect());
    }
    for winner in &pivoted.winners {
        let cell = &mut rows[winner.row][winner.column];
        *cell = mark(std::mem::take(cell));
    }
    rows
}

fn as_text(pivoted: &Pivoted) -> String {
    let mut table = pivoted.table.clone();
    for winner in &pivoted.winners {
        let cell = &mut table.rows[winner.row][winner.column];
        cell.pieces.insert(0, "*".to_owned());
    }
    let mut document = Document::default();
    document.push(Block::Table(table));
    document.paragraph(pivoted.caption("A star"));
    text::render(&document)
}

fn as_markdown(pivoted: &Pivoted) -> String {
    let columns = pivoted.table.columns.iter();
    let mut table = markdown::line(columns.clone().map(|one| markdown::escape(&one.title)));
    table += &markdown::line(columns.map(markdown::alignment));
    for row in marked_rows(pivoted, markdown::escape, |cell| format!("**{cell}**")) {
        table += &markdown::line(row.into_iter());
    }
    format!("{table}\n{}\n", markdown::escape(&pivoted.caption("Bold")))
}

fn as_comments(document: &Document) -> String {
    let text = text::render(document);
    text.lines().map(|line| format!("% {line}\n")).collect()
}

fn as_latex(pivoted: &Pivoted) -> String {
    let columns = pivoted.table.columns.iter();
    let alignments: String = columns.clone().map(latex::alignment).collect();
    let header = latex::line(columns.map(|column| escape_in_any_font(&column.title)));
    let rows = marked_rows(pivoted, escape_in_any_font, |cell| {
        format!("\\textbf{{{cell}}}")
    });
    let body: String = rows
        .into_iter()
        .map(|row| latex::line(row.into_iter()))
        .collect();
    format!(
        "% Needs \\usepackage{{booktabs}}.\n\
         \\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n{size}\n\
         \\begin{{tabular}}{{{alignments}}}\n\
         \\toprule\n{header}\\midrule\n{body}\\bottomrule\n\
         \\end{{tabular}}\n\\end{{table}}\n",
        caption = escape_in_any_font(&pivoted.caption("Bold")),
        size = size_of_type(pivoted),
    )
}

/// A paper may keep LaTeX's default encoding, which has other signs in the places of these.
fn escape_in_any_font(text: &str) -> String {
    latex::escape(text)
        .replace('<', r"\textless{}")
        .replace('>', r"\textgreater{}")
        .replace('|', r"\textbar{}")
}

fn size_of_type(pivoted: &Pivoted) -> &'static str {
    let table = &pivoted.table;
    let mut width = 0;
    for (index, column) in table.columns.iter().enumerate() {
        let cells = table
            .rows
            .iter()
            .map(|row| row[index].joined().chars().count());
        width += cells.fold(column.title.chars().count(), usize::max) + COLUMN_GAP;
    }
    let fitting = SIZES.iter().find(|(characters, _)| width <= *characters);
    fitting.map_or(SMALLEST_SIZE, |(_, size)| size)
}
