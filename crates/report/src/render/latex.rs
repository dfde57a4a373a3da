//! A whole LaTeX document that pdfLaTeX compiles, with booktabs tables to copy into a paper.

use repeval_core::text::one_line;

use crate::document::{Block, Cell, Column, ColumnKind, Document, Table};

/// A table is scaled to the page and cannot break across pages, so a long one is split.
const MAX_TABLE_ROWS: usize = 28;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\begin{document}
\raggedright
";

pub(super) fn render(document: &Document) -> String {
    let blocks: Vec<String> = document.blocks.iter().map(block).collect();
    format!("{PREAMBLE}\n{}\n\\end{{document}}\n", blocks.join("\n"))
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("\\subsection*{{{}}}\n", escape(text)),
        Block::Paragraph(text) | Block::Verbatim(text) => format!("{}\n", escape(text)),
        Block::Warning(text) => format!("\\textbf{{{}}}\n", escape(text)),
        Block::List(items) => itemize(items),
        Block::Table(table) => tabulars(table),
    }
}

fn itemize(items: &[String]) -> String {
    let mut latex = "\\begin{itemize}\n".to_owned();
    for item in items {
        latex += &format!("\\item {}\n", escape(item));
    }
    latex + "\\end{itemize}\n"
}

fn tabulars(table: &Table) -> String {
    let parts: Vec<String> = table
        .rows
        .chunks(MAX_TABLE_ROWS)
        .map(|rows| tabular(&table.columns, rows))
        .collect();
    parts.join("\n")
}

fn tabular(columns: &[Column], rows: &[Vec<Cell>]) -> String {
    let alignments: String = columns.iter().map(alignment).collect();
    let mut latex = format!("\\fit{{\\begin{{tabular}}{{{alignments}}}\n");
    latex += "\\toprule\n";
    latex += &line(columns.iter().map(|column| escape(&column.title)));
    latex += "\\midrule\n";
    for row in rows {
        latex += &line(row.iter().map(|cell| escape(&cell.joined())));
    }
    latex + "\\bottomrule\n\\end{tabular}}\n"
}

pub(super) fn alignment(column: &Column) -> char {
    match column.kind {
        ColumnKind::Figure => 'r',
        ColumnKind::Label | ColumnKind::Text | ColumnKind::Excerpt => 'l',
    }
}

pub(super) fn line(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("{} \\\\\n", cells.join(" & "))
}

pub(super) fn escape(text: &str) -> String {
    one_line(text).chars().map(spell).collect()
}

fn spell(character: char) -> String {
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // After a line break, LaTeX would read these as its options.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '`' => r"\textasciigrave{}".to_owned(),
        '×' => r"$\times$".to_owned(),
        '→' => r"$\rightarrow$".to_owned(),
        '–' => "--".to_owned(),
        '−' => "$-$".to_owned(),
        '…' => r"\dots{}".to_owned(),
        ' '..='~' | 'À'..='ÿ' => character.to_string(),
        // pdfLaTeX stops at a character that its fonts lack.
        other => format!("(U+{:04X})", u32::from(other)),
    }
}
