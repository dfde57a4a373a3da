//! What could be misread is refused, with its row and column.

use std::io::Cursor;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{CLEAN, project, refused};
use crate::support::*;

/// The clean sheet, with one cell replaced.
#[track_caller]
fn refused_cell(clean_cell: &str, cell: &str) -> Output {
    refused("t.csv", unindent(CLEAN).replace(clean_cell, cell))
}

#[track_caller]
fn refused_rows(rows: &[&str]) -> Output {
    refused("t.csv", rows.join("\n"))
}

#[track_caller]
fn refused_workbook(content: &[u8]) -> Output {
    project(&always_right(), "t.xlsx", content).exits(2, RUN)
}

#[test]
fn a_doubtful_number_is_refused() {
    let total = |cell| refused_cell("0.3", cell);
    total("\"1,234\"").says("t.csv:4: column `expect.total`: `1,234` is ambiguous");
    total("12%").says("`12%` is ambiguous");
    total("(-3)").says(
        "`(-3)` is not a number; write one such as 1234.5, or leave the cell empty \
         (row 3 in a spreadsheet)",
    );
    refused_rows(&["id;text;expect.total", "1;a;1.234"])
        .says("`1.234` is ambiguous: it may be 1.234 or 1234");
}

#[test]
fn a_doubtful_date_is_refused() {
    let due_date = |cell| refused_cell("2026-04-03", cell);
    due_date("03/04/2026").says("t.csv:4: column `expect.due_date`: `03/04/2026` is ambiguous");
    due_date("3/4/26").says("is not a real date with a year of four digits");
    due_date("46095").says("format the column as dates");
}

#[test]
fn a_doubtful_null_or_boolean_is_refused() {
    refused_cell("0042", "None").says("`None` is ambiguous");
    refused_cell("0042", "N/A").says("`N/A` is ambiguous: write null for no value");
    refused_cell("false", "perhaps").says("neither true nor false");
}

#[test]
fn a_doubtful_list_is_refused() {
    refused_rows(&["id,text,expect.names", "1,a,\"Acme, Inc.\""]).says("write it as JSON");
    refused_rows(&["id,text,expect.names", "1,a,none"]).says("write it as JSON");
    refused_rows(&["id,text,expect.teams", "1,a,billing;sale"]).says("write it as JSON");
}

#[test]
fn a_mistake_in_the_header_is_refused() {
    refused_rows(&["id,expect.total", "1,2"]).says("no column of input");
    refused_rows(&["id,text,Text", "1,a,b"]).says("`text` and `Text` mean the same");
    refused_rows(&["id,text,expect.totl", "1,a,1"]).says("did you mean `total`?");
}

#[test]
fn a_mistake_in_the_rows_is_refused() {
    refused_rows(&["id,text", "", "", "1,a,b"]).says("t.csv:4: this row has more cells");
    refused_rows(&["id,text", "1,\"a", "2,b"]).says("t.csv:2: a quote in this row is never closed");
    refused_rows(&["id,text", "1,a", "1,b"]).says("t.csv:3: the id `1` is used twice");
    refused_rows(&["id,text", ""]).says("has no tasks");
}

#[test]
fn a_key_given_twice_in_yaml_is_refused() {
    let yaml = "
        - id: 1
          id: 2";
    refused("t.yaml", unindent(yaml)).says("t.yaml:2: the key `id` is given twice");
}

#[test]
fn yaml_whose_aliases_expand_without_measure_is_refused() {
    // Each level is nine times the one before it.
    let mut yaml = format!("- a0: &a0 {}\n", "x".repeat(100_000));
    for level in 1..12 {
        let aliases = format!("*a{},", level - 1).repeat(9);
        yaml += &format!("  a{level}: &a{level} [{aliases}]\n");
    }
    refused("t.yaml", yaml).says("the aliases expand to over");
}

#[test]
fn what_a_workbook_does_not_hold_is_refused() {
    refused_workbook(include_bytes!("../../files/uncomputed.xlsx"))
        .says("t.xlsx:2: column `expect.total`: the formula has no");
    refused("t.xlsx", unindent(CLEAN)).says("not an xlsx workbook");
}

/// An archive of one empty file, which its directory gives another size.
fn archive_claiming(size: u32) -> Vec<u8> {
    const DIRECTORY_ENTRY_MARK: &[u8] = b"PK\x01\x02";
    const UNPACKED_SIZE_OFFSET: usize = 24;

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("xl/sharedStrings.xml", SimpleFileOptions::default())
        .unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    let entry = bytes
        .windows(DIRECTORY_ENTRY_MARK.len())
        .position(|mark| mark == DIRECTORY_ENTRY_MARK)
        .unwrap();
    let start = entry + UNPACKED_SIZE_OFFSET;
    bytes[start..start + size_of::<u32>()].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn a_small_workbook_that_unpacks_to_a_huge_one_is_refused() {
    let gibibyte = 1 << 30;
    refused_workbook(&archive_claiming(gibibyte)).says("the workbook unpacks to over 512 MiB");
}
