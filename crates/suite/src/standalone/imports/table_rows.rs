//! The rows of a CSV, TSV or xlsx file. Only a workbook is read whole.

use std::ops::ControlFlow;
use std::path::Path;

use repeval_core::Word;
use repeval_scorer::Contract;

use super::harness::BadLog;
use super::row::RowText;
use super::{BadRecord, Key, Mapping, RowSink};
use crate::files::{Files, MIB, Reach, paths};
use crate::problems::LineMistake;
use crate::records::{RecordedRow, RecordedTable, TableUse};
use crate::standalone::outputs::stream::{LineStream, MAX_LINE_BYTES};

/// Passes rows on as JSON, and counts them.
struct Giver<'a, 'b> {
    sink: &'a mut RowSink<'b>,
    rows: u64,
}

pub(super) fn read_delimited(
    path: &Path,
    mappings: &[Mapping],
    contract: Option<&Contract>,
    sink: &mut RowSink<'_>,
) -> Result<(), BadLog> {
    let wanted = table_use(mappings, contract);
    let mut table = RecordedTable::new(&wanted);
    let mut giver = Giver { sink, rows: 0 };
    for line in LineStream::open(path)? {
        let line = line?;
        if line.text.len() >= MAX_LINE_BYTES {
            let most = MAX_LINE_BYTES / MIB;
            return Err(format!("line {} is over {most} MiB; shorten it", line.number).into());
        }
        let rows = table.add_line(&line.text).map_err(at_line)?;
        if giver.give(rows).is_break() {
            return Ok(());
        }
    }
    let _ = giver.give(table.finish().map_err(at_line)?);
    Ok(())
}

/// Returns a remark on which sheet was read, if there was a choice.
pub(super) fn read_workbook(
    path: &Path,
    mappings: &[Mapping],
    contract: Option<&Contract>,
    sink: &mut RowSink<'_>,
) -> Result<Option<String>, BadLog> {
    let files = Files::beside(path, Reach::Anywhere);
    let bytes = files.freeze(&paths::file_name(path))?.bytes;
    let wanted = table_use(mappings, contract);
    let table = RecordedTable::new(&wanted);
    let (rows, sheet) = table.read_workbook(&bytes).map_err(at_line)?;
    let _ = Giver { sink, rows: 0 }.give(rows);
    Ok(sheet.map(|name| format!("Only the sheet `{name}` was read.")))
}

fn table_use<'a>(mappings: &'a [Mapping], contract: Option<&'a Contract>) -> TableUse<'a> {
    let mut wanted = TableUse {
        output: Key::Output.as_str(),
        shape: contract.map(Contract::shape),
        ..TableUse::default()
    };
    for mapping in mappings {
        let Some(title) = mapping.path.as_deref() else {
            continue;
        };
        wanted.titles.push(title);
        match (mapping.key, &mapping.member) {
            (Key::Output, _) => wanted.output = title,
            (Key::Expect, None) => wanted.labels.push((title, "expect".to_owned())),
            (Key::Expect, Some(field)) => wanted.labels.push((title, format!("expect.{field}"))),
            (key, _) if key.is_of_numbers() => wanted.numbers.push(title),
            _ => {}
        }
    }
    wanted.titles.extend(Key::all().map(|key| key.as_str()));
    let of_numbers = Key::all().filter(|key| key.is_of_numbers());
    wanted.numbers.extend(of_numbers.map(|key| key.as_str()));
    wanted
}

impl Giver<'_, '_> {
    fn give(&mut self, rows: Vec<RecordedRow>) -> ControlFlow<()> {
        for row in rows {
            self.rows += 1;
            let number = row.number as u64;
            match row.cells {
                Ok(cells) => (self.sink)(Ok(RowText {
                    number,
                    ordinal: self.rows,
                    json: &cells.to_string(),
                }))?,
                Err(reason) => (self.sink)(Err(BadRecord { number, reason }))?,
            }
        }
        ControlFlow::Continue(())
    }
}

fn at_line(mistake: LineMistake) -> BadLog {
    format!("line {}: {}", mistake.line, mistake.message).into()
}
