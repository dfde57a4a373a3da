//! Documents as HTML, in one file that loads nothing.

use repeval_core::text::printable;

use crate::document::{Block, ColumnKind, Document, Table};

const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = include_str!("../page/script.js");

/// With `data`, which is JSON, the page gets the script that explores it.
pub(crate) fn page(title: &str, body: &str, data: Option<&str>) -> String {
    // With every `<` escaped, no text in the data can close its element.
    let script = data.map_or(String::new(), |data| {
        let data = data.replace('<', r"\u003c");
        format!("<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>\n")
    });
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<main>\n{body}</main>\n{script}</body>\n</html>\n",
        escape(title)
    )
}

pub(crate) fn blocks(document: &Document) -> String {
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("<h2>{}</h2>\n", escape(text)),
        Block::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
        Block::Warning(text) => format!("<p class=\"warning\">{}</p>\n", escape(text)),
        Block::Verbatim(text) => format!("<pre>{}</pre>\n", escape(text)),
        Block::List(items) => format!(
            "<ul>\n{}</ul>\n",
            items
                .iter()
                .map(|item| format!("<li>{}</li>\n", escape(item)))
                .collect::<String>()
        ),
        Block::Table(content) => table(content),
    };
    document.0.iter().map(block).collect()
}

fn table(table: &Table) -> String {
    let line = |tag: &str, texts: Vec<String>| {
        let class = |kind| {
            if kind == ColumnKind::Figure {
                " class=\"figure\""
            } else {
                ""
            }
        };
        let cells = texts
            .iter()
            .zip(&table.columns)
            .map(|(text, column)| format!("<{tag}{}>{}</{tag}>", class(column.kind), escape(text)));
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let titles = line(
        "th",
        table
            .columns
            .iter()
            .map(|column| column.title.clone())
            .collect(),
    );
    let rows: String = (0..table.rows.len())
        .map(|index| {
            line(
                "td",
                table
                    .shown(index)
                    .iter()
                    .map(|cell| cell.joined())
                    .collect(),
            )
        })
        .collect();
    format!(
        "<div class=\"card\" tabindex=\"0\"><table>\n<thead>{titles}</thead>\n<tbody>\n{rows}</tbody></table></div>\n"
    )
}

/// For HTML and XML, in text and in quoted attributes.
pub(crate) fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
