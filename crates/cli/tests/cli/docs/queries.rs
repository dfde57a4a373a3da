//! Runs the manual's SQL on committed runs.

use std::fs;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::Page;
use crate::support::{Project, repository};

/// Between them, they have rows for every query: only the second has a call that failed.
const RUNS: [&str; 2] = ["runs/example.db", "crates/cli/tests/files/varied.db"];

const MOST_SHOWN_CHARS: usize = 80;

#[test]
fn every_query_in_the_manual_gives_its_rows() {
    let pages = Page::all();
    let queries: Vec<&str> = pages.iter().flat_map(|page| page.lines("sql")).collect();
    assert!(queries.len() > 2);

    let mut listing = String::new();
    for query in queries {
        let mut row_count = 0;
        listing += &format!("\n{query}\n");
        for run in RUNS {
            let project = Project::empty();
            fs::copy(repository(run), project.path("run.db")).unwrap();
            let rows = sorted_rows(&project.database(), query);
            row_count += rows.len();
            listing += &format!("  {run}\n");
            for row in rows {
                listing += &format!("    {row}\n");
            }
        }
        assert!(row_count > 0, "no run has a row for {query}");
    }
    insta::assert_snapshot!(listing);
}

fn sorted_rows(database: &Connection, query: &str) -> Vec<String> {
    // `writefile` belongs to the sqlite3 shell. Its arguments show what it would write.
    let query = query.replace("writefile(path, content)", "path, content");
    let mut statement = database.prepare(&query).unwrap();
    let rows = statement.query_map([], |row| Ok(describe(row))).unwrap();
    let mut lines: Vec<String> = rows.map(Result::unwrap).collect();
    lines.sort();
    lines
}

fn describe(row: &Row<'_>) -> String {
    let columns = 0..row.as_ref().column_count();
    let cells: Vec<String> = columns
        .map(|column| describe_value(row.get_ref_unwrap(column)))
        .collect();
    cells.join(" | ")
}

fn describe_value(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            let text = String::from_utf8_lossy(bytes).replace('\n', "\\n");
            repeval_core::text::excerpt(&text, MOST_SHOWN_CHARS).into_owned()
        }
    }
}
