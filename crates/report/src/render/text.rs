//! A document as plain text. It writes no escape code, and spells out any in its content.

use repeval_core::text::{one_line, printable};

use super::text_table;
use crate::document::{Block, Document};

/// The most characters on a line.
pub(super) const WIDTH: usize = 100;

pub(super) fn render(document: &Document) -> String {
    let mut text = String::new();
    let mut needs_blank_line = false;
    for block in &document.blocks {
        if needs_blank_line {
            text.push('\n');
        }
        text += &render_block(block);
        needs_blank_line = !matches!(block, Block::Heading(_));
    }
    text
}

fn render_block(block: &Block) -> String {
    match block {
        Block::Heading(text) | Block::Paragraph(text) => wrapped("", text),
        Block::Warning(text) => wrapped("! ", text),
        Block::List(items) => items.iter().map(|item| wrapped("- ", item)).collect(),
        Block::Verbatim(text) => indented(text),
        Block::Table(table) => text_table::render(table),
    }
}

/// The first line starts with `marker`, and the others with as many spaces.
pub(super) fn wrapped(marker: &str, text: &str) -> String {
    let text = one_line(text);
    let mut words = text.split(' ');
    let mut full_lines = String::new();
    let mut line = format!("{marker}{}", words.next().unwrap_or_default());
    for word in words {
        let width_with_word = line.chars().count() + 1 + word.chars().count();
        if width_with_word > WIDTH {
            full_lines += &format!("{line}\n");
            line = " ".repeat(marker.len());
        } else {
            line.push(' ');
        }
        line += word;
    }
    format!("{full_lines}{line}\n")
}

fn indented(text: &str) -> String {
    printable(text)
        .split('\n')
        .map(|line| format!("    {line}\n"))
        .collect()
}
