//! A table as a header and rows of cells, and how CSV and TSV are read into one.

/// Titles and notes may stand above the header, in so many rows.
const MAX_TITLE_ROWS: usize = 50;

/// Read after the text. If it is not a row of its own, a quote was left open.
const END_MARK: &str = "\u{1}end";

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    /// Its value, where a spreadsheet holds it as a number.
    pub(super) number: Option<serde_json::Number>,
}

pub(super) struct Row {
    /// The line or the row where it starts, from 1.
    pub(super) number: usize,
    /// The row that a spreadsheet shows it in.
    pub(super) shown_number: usize,
    pub(super) cells: Vec<Cell>,
}

pub(super) struct Grid {
    pub(super) header: Row,
    /// Without the empty ones.
    pub(super) rows: Vec<Row>,
    /// Where semicolons part the cells, commas often mark decimals.
    pub(super) has_semicolons: bool,
    pub(super) warning: Option<String>,
}

/// The row, and what is wrong there.
pub(super) type Mistake = (usize, String);

/// A header as it is matched: `Ticket Text ` is `ticket_text`.
pub(super) fn plain(name: &str) -> String {
    let words: Vec<_> = name
        .split(|c: char| c.is_whitespace() || c == '\u{feff}')
        .filter(|word| !word.is_empty())
        .collect();
    words.join("_").to_lowercase()
}

impl Row {
    fn names(&self, key: &str) -> bool {
        self.cells
            .iter()
            .any(|cell| plain(&cell.text) == plain(key))
    }

    fn is_empty(&self) -> bool {
        self.cells.iter().all(|cell| cell.text.trim().is_empty())
    }
}

impl Grid {
    /// The header is the first row that has the column `key`.
    pub(super) fn of(mut rows: Vec<Row>, key: &str) -> Option<Self> {
        rows.retain(|row| !row.is_empty());
        let start = rows
            .iter()
            .take(MAX_TITLE_ROWS)
            .position(|row| row.names(key))?;
        let header = rows.drain(..=start).next_back()?;
        // Files that were joined repeat their header.
        rows.retain(|row| {
            !row.cells
                .iter()
                .map(|cell| &cell.text)
                .eq(header.cells.iter().map(|cell| &cell.text))
        });
        Some(Self {
            header,
            rows,
            has_semicolons: false,
            warning: None,
        })
    }

    pub(super) fn from_text(text: &str, key: &str) -> Result<Self, Mistake> {
        let text = text.replace("\r\n", "\n");
        let text = if text.contains('\n') {
            text
        } else {
            text.replace('\r', "\n")
        } + "\n"
            + END_MARK;
        let first_line = text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_matches(['"', ' ']);
        let delimiters = match first_line
            .to_lowercase()
            .strip_prefix("sep=")
            .map(str::as_bytes)
        {
            Some([stated, ..]) if stated.is_ascii() => vec![*stated],
            _ => b"|\t;,".to_vec(),
        };
        let width = |delimiter| {
            let header = text_rows(&text, delimiter)
                .take(2 * MAX_TITLE_ROWS)
                .find(|row| row.names(key));
            Some((header?.cells.len(), delimiter))
        };
        let (_, delimiter) = delimiters
            .into_iter()
            .filter_map(width)
            .max_by_key(|(width, _)| *width)
            .ok_or_else(|| no_header(key))?;
        let mut rows: Vec<_> = text_rows(&text, delimiter).collect();
        if let Some(last) = rows
            .pop()
            .filter(|last| last.cells.len() != 1 || last.cells[0].text != END_MARK)
        {
            return Err((
                last.number,
                "a quote in this row is never closed; close it, or double it if it is text"
                    .to_owned(),
            ));
        }
        Ok(Self {
            has_semicolons: delimiter == b';',
            ..Self::of(rows, key).ok_or_else(|| no_header(key))?
        })
    }
}

pub(super) fn no_header(key: &str) -> Mistake {
    (
        1,
        format!(
            "no header row has the column `{key}`; add one, or rename the column that serves as it"
        ),
    )
}

fn text_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut lines_inside_cells = 0;
    reader.into_records().flatten().map(move |record| {
        let (line, byte) = record
            .position()
            .map_or((1, 0), |position| (position.line(), position.byte()));
        // The position is where reading began, before any blank lines.
        let blank_lines = text
            .bytes()
            .skip(byte as usize)
            .take_while(|byte| *byte == b'\n')
            .count();
        let cells = record
            .iter()
            .map(|text| Cell {
                text: text.to_owned(),
                number: None,
            })
            .collect();
        let number = line as usize + blank_lines;
        let shown_number = number.saturating_sub(lines_inside_cells);
        lines_inside_cells += record.as_slice().matches('\n').count();
        Row {
            number,
            shown_number,
            cells,
        }
    })
}
