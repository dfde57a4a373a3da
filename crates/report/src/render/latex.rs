//! A whole LaTeX document that pdfLaTeX compiles, with booktabs tables to copy into a paper.

use repeval_core::text::one_line;

use crate::document::{Block, ColumnKind, Document, Table};

/// A table is scaled to the page and cannot break across pages, so a long one is split.
const ROWS_A_TABLE: usize = 28;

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
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("\\subsection*{{{}}}\n", escape(text)),
        Block::Paragraph(text) | Block::Verbatim(text) => format!("{}\n", escape(text)),
        Block::Warning(text) => format!("\\textbf{{{}}}\n", escape(text)),
        Block::List(items) => {
            let items: String = items
                .iter()
                .map(|item| format!("\\item {}\n", escape(item)))
                .collect();
            format!("\\begin{{itemize}}\n{items}\\end{{itemize}}\n")
        }
        Block::Table(content) => table(content),
    };
    format!(
        "{PREAMBLE}\n{}\n\\end{{document}}\n",
        document.0.iter().map(block).collect::<Vec<_>>().join("\n")
    )
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let alignment: String = table
        .columns
        .iter()
        .map(|column| {
            if column.kind == ColumnKind::Figure {
                'r'
            } else {
                'l'
            }
        })
        .collect();
    let titles = line(
        table
            .columns
            .iter()
            .map(|column| escape(&column.title))
            .collect(),
    );
    let part = |rows: &[Vec<crate::Cell>]| {
        let rows: String = rows
            .iter()
            .map(|row| line(row.iter().map(|cell| escape(&cell.joined())).collect()))
            .collect();
        format!(
            "\\fit{{\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{titles}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}}}\n"
        )
    };
    table
        .rows
        .chunks(ROWS_A_TABLE)
        .map(part)
        .collect::<Vec<_>>()
        .join("\n")
}

fn escape(text: &str) -> String {
    let spell = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // After a line break, LaTeX would read these as its options.
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '`' => r"\textasciigrave{}".to_owned(),
        '×' => r"$\times$".to_owned(),
        '→' => r"$\rightarrow$".to_owned(),
        '–' => "--".to_owned(),
        '…' => r"\dots{}".to_owned(),
        ' '..='~' | 'À'..='ÿ' => c.to_string(),
        // pdfLaTeX stops at a character that its fonts lack.
        other => format!("(U+{:04X})", u32::from(other)),
    };
    one_line(text).chars().map(spell).collect()
}
