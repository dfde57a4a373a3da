//! The rows of a JSON file, however large: one a line, in a list, or indented one after another.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::path::Path;

use super::harness::{BadLog, HEAD_BYTES};
use super::row::RowText;
use super::{BadRecord, RowSink};
use crate::OutputsError;
use crate::files::MIB;
use crate::files::text::decode_data;
use crate::standalone::outputs::stream::{LineStream, MAX_LINE_BYTES};

const NOT_TEXT: &str =
    "this is not UTF-8 text; save the file as UTF-8, and unpack it if it is packed";

pub(crate) fn read(path: &Path, sink: &mut RowSink<'_>) -> Result<(), BadLog> {
    let mut lines = LineStream::open(path)?;
    if spans_lines(&start_of(path)?) {
        return read_values(lines.bytes(), sink);
    }
    for line in lines {
        let flow = match line {
            Ok(line) if line.text.trim().is_empty() => continue,
            Ok(line) if line.text.len() >= MAX_LINE_BYTES => sink(Err(too_long(line.number))),
            Ok(line) => sink(Ok(RowText::of_line(line.number, &line.text))),
            Err(OutputsError::NotText { line, .. }) => sink(Err(bad(line, NOT_TEXT))),
            Err(error) => return Err(error.into()),
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// A look into the stream's buffer would not do, since its first read gives only three bytes.
fn start_of(path: &Path) -> Result<Vec<u8>, BadLog> {
    let mut file = LineStream::open(path)?;
    let mut start = Vec::new();
    Read::take(file.bytes(), HEAD_BYTES as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// Otherwise each line is a row, and a broken one does not harm the next.
fn spans_lines(start: &[u8]) -> bool {
    let mut lines = start.trim_ascii_start().split(|byte| *byte == b'\n');
    let first_line = lines.next().unwrap_or_default().trim_ascii();
    first_line.starts_with(b"[") || first_line == b"{"
}

/// Finds where each row ends. Whether it is JSON is left to whoever parses it.
struct Splitter {
    /// From 1.
    line: u64,
    rows: u64,
    is_in_list: bool,
    /// Of the row under way: its bytes so far, and its first line.
    row: Vec<u8>,
    row_line: u64,
    depth: usize,
    quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Outside,
    Inside,
    AfterBackslash,
}

fn read_values(bytes: &mut impl BufRead, sink: &mut RowSink<'_>) -> Result<(), BadLog> {
    let mut splitter = Splitter {
        line: 1,
        rows: 0,
        is_in_list: false,
        row: Vec::new(),
        row_line: 1,
        depth: 0,
        quoting: Quoting::Outside,
    };
    for byte in Read::bytes(bytes) {
        if splitter.take(byte?) && splitter.give_row(sink).is_break() {
            return Ok(());
        }
        if splitter.row.len() >= MAX_LINE_BYTES {
            let BadRecord { number, reason } = too_long(splitter.row_line);
            return Err(format!("line {number}: {reason}").into());
        }
    }
    if splitter.is_in_list || !splitter.row.is_empty() {
        // An open quote or bracket swallows the rows after it, so this is more than one to skip.
        let line = splitter.row_line;
        let message = format!("the JSON from line {line} on is never closed; is the file cut off?");
        return Err(message.into());
    }
    Ok(())
}

impl Splitter {
    /// Returns whether a row has ended.
    fn take(&mut self, byte: u8) -> bool {
        self.line += u64::from(byte == b'\n');
        if self.depth == 0 && self.quoting == Quoting::Outside && self.parts_rows(byte) {
            return !self.row.is_empty();
        }
        if self.row.is_empty() {
            self.row_line = self.line;
        }
        self.row.push(byte);
        match (self.quoting, byte) {
            (Quoting::Outside, b'"') | (Quoting::AfterBackslash, _) => {
                self.quoting = Quoting::Inside;
            }
            (Quoting::Inside, b'\\') => self.quoting = Quoting::AfterBackslash,
            (Quoting::Inside, b'"') => self.quoting = Quoting::Outside,
            (Quoting::Outside, b'{' | b'[') => self.depth += 1,
            (Quoting::Outside, b'}' | b']') => {
                self.depth = self.depth.saturating_sub(1);
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }

    /// For a byte outside any value.
    fn parts_rows(&mut self, byte: u8) -> bool {
        match byte {
            b'[' if !self.is_in_list => self.is_in_list = true,
            b']' if self.is_in_list => self.is_in_list = false,
            _ => return byte == b',' || byte.is_ascii_whitespace(),
        }
        true
    }

    fn give_row(&mut self, sink: &mut RowSink<'_>) -> ControlFlow<()> {
        self.rows += 1;
        match decode_data(&std::mem::take(&mut self.row)) {
            Ok(json) => sink(Ok(RowText {
                ordinal: self.rows,
                ..RowText::of_line(self.row_line, &json)
            })),
            Err(_) => sink(Err(bad(self.row_line, NOT_TEXT))),
        }
    }
}

fn too_long(number: u64) -> BadRecord {
    let reason = format!(
        "the record is over {} MiB; shorten it",
        MAX_LINE_BYTES / MIB
    );
    bad(number, &reason)
}

fn bad(number: u64, reason: &str) -> BadRecord {
    BadRecord {
        number,
        reason: reason.to_owned(),
    }
}
