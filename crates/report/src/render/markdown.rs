//! GitHub's Markdown.

use repeval_core::text::one_line;

use crate::document::{Block, Column, ColumnKind, Document, Table};

/// These are escaped wherever they stand.
const MARKUP: &str = "\\`*[]<>|&~$#";

pub(super) fn render(document: &Document) -> String {
    let blocks: Vec<String> = document.blocks.iter().map(block).collect();
    blocks.join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Paragraph(text) | Block::Verbatim(text) => format!("{}\n", escape(text)),
        Block::Warning(text) => format!("> **{}**\n", escape(text)),
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}\n", escape(item)))
            .collect(),
        Block::Table(content) => table(content),
    }
}

fn table(table: &Table) -> String {
    let mut markdown = line(table.columns.iter().map(|column| escape(&column.title)));
    markdown += &line(table.columns.iter().map(alignment));
    for row in &table.rows {
        markdown += &line(row.iter().map(|cell| escape(&cell.joined())));
    }
    markdown
}

pub(super) fn alignment(column: &Column) -> String {
    match column.kind {
        ColumnKind::Figure => "--:".to_owned(),
        ColumnKind::Label | ColumnKind::Text | ColumnKind::Excerpt => "---".to_owned(),
    }
}

pub(super) fn line(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("| {} |\n", cells.join(" | "))
}

pub(super) fn escape(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        let is_markup = match character {
            '_' => !is_inside_word(&text, index),
            other => MARKUP.contains(other),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// An underscore inside a word is no markup, and stays readable.
fn is_inside_word(text: &str, underscore: usize) -> bool {
    let before = &text[..underscore];
    let after = &text[underscore + 1..];
    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
}
