//! GitHub's Markdown.

use repeval_core::text::one_line;

use crate::document::{Block, ColumnKind, Document, Table};

pub(super) fn render(document: &Document) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Paragraph(text) | Block::Verbatim(text) => format!("{}\n", escape(text)),
        Block::Warning(text) => format!("> **{}**\n", escape(text)),
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}\n", escape(item)))
            .collect(),
        Block::Table(content) => table(content),
    };
    document.0.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let titles = line(
        table
            .columns
            .iter()
            .map(|column| escape(&column.title))
            .collect(),
    );
    let rule = line(
        table
            .columns
            .iter()
            .map(|column| {
                if column.kind == ColumnKind::Figure {
                    "--:"
                } else {
                    "---"
                }
                .to_owned()
            })
            .collect(),
    );
    let rows = table
        .rows
        .iter()
        .map(|row| line(row.iter().map(|cell| escape(&cell.joined())).collect()));
    [titles, rule].into_iter().chain(rows).collect()
}

/// An underscore inside a word is no markup, and stays readable.
fn escape(text: &str) -> String {
    let (characters, mut escaped) = (Vec::from_iter(one_line(text).chars()), String::new());
    for (index, c) in characters.iter().enumerate() {
        let is_letter = |index: Option<usize>| {
            index
                .and_then(|index| characters.get(index))
                .is_some_and(|c| c.is_alphanumeric())
        };
        let is_inside_word = is_letter(index.checked_sub(1)) && is_letter(Some(index + 1));
        if "\\`*[]<>|&~$#".contains(*c) || (*c == '_' && !is_inside_word) {
            escaped.push('\\');
        }
        escaped.push(*c);
    }
    escaped
}
