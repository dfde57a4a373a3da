//! Tasks as people save them: CSV, TSV, xlsx and YAML.

mod drafts;
mod labels;
mod logs;
mod refusals;
mod sheets;
mod team;
mod workbooks;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

/// Two tasks, of which the first takes two lines. It is indented for `unindent`.
const CLEAN: &str = r#"
    id,text,expect.total,expect.paid,expect.due_date,expect.code,tags.lang
    007,"Café; ""1,50""
    line two",1234.5,true,2026-04-13,0042,de
    8, 1.10,0.3,false,2026-04-03,,en
"#;

/// A suite whose tasks are this file, and whose schema has a field of each type.
fn project(simulator: &Simulator, file: &str, content: impl AsRef<[u8]>) -> Project {
    let schema = json!({
        "properties": {
            "total": { "type": "number" },
            "paid": { "type": "boolean" },
            "due_date": { "type": "string", "format": "date" },
            "code": { "type": ["string", "null"] },
            "lines": { "type": "array" },
            "teams": { "type": "array", "items": { "enum": ["billing", "sales", "a, b"] } },
            "names": { "type": "array", "items": { "type": "string" } },
        },
    });
    let project = Project::new(simulator, 0);
    project
        .write_json("suite/schema.json", &schema)
        .edit("suite/suite.toml", "tasks.jsonl", file)
        .write(&format!("suite/{file}"), content);
    project
}

/// Each task's id, input, labels and tags, as a run of the file stores them.
#[track_caller]
fn tasks_in(file: &str, content: impl AsRef<[u8]>) -> Value {
    let simulator = always_right();
    let project = project(&simulator, file, content);
    project.ok(RUN);
    let tasks: String = project.query(
        "SELECT json_group_array(json_object(
             'id', task, 'input', json(input), 'expect', json(expect), 'tags', json(tags)))
         FROM (SELECT * FROM trials ORDER BY task)",
    );
    serde_json::from_str(&tasks).unwrap()
}

/// Validates a suite with this file of tasks, which must fail.
#[track_caller]
fn refused(file: &str, content: impl AsRef<[u8]>) -> Output {
    project(&always_right(), file, content).exits(2, "validate suite")
}

/// The tasks of `CLEAN`.
fn clean_tasks() -> Value {
    json!([
        {
            "id": "007",
            "input": { "text": "Café; \"1,50\"\nline two" },
            "expect": { "total": 1234.5, "paid": true, "due_date": "2026-04-13", "code": "0042" },
            "tags": { "lang": "de" },
        },
        {
            "id": "8",
            "input": { "text": " 1.10" },
            "expect": { "total": 0.3, "paid": false, "due_date": "2026-04-03" },
            "tags": { "lang": "en" },
        },
    ])
}

#[test]
fn a_csv_file_is_read_with_or_without_a_byte_order_mark_and_with_dates_spelled_out() {
    let clean = unindent(CLEAN);
    assert_eq!(tasks_in("t.csv", &clean), clean_tasks());

    let spelled_out = clean
        .replace("2026-04-13", "\"April 13th, 2026\"")
        .replace("2026-04-03", "3-Apr-2026");
    assert_eq!(
        tasks_in("bom.csv", format!("\u{feff}{spelled_out}")),
        clean_tasks()
    );
}

#[test]
fn a_german_sheet_gives_the_same_tasks_in_either_encoding() {
    let sheet = r#"
        sep=;
        Rechnungen;;

         ID ;TEXT;Expect.Total;expect.Paid;expect.Due Date;expect.code;Tags.Lang;
        007;"Café; ""1,50""
        line two";1.234,5 €;TRUE;13.04.2026;0042;de;
        ;;;;;;;
        8; 1.10;0,3;False;3.4.2026;;en
    "#;
    let sheet = unindent(sheet).replace('\n', "\r\n");
    assert_eq!(tasks_in("german.CSV", &sheet), clean_tasks());
    assert_eq!(tasks_in("windows.csv", windows_1252(&sheet)), clean_tasks());
}

#[test]
fn an_american_sheet_with_tabs_in_utf16_gives_the_same_tasks() {
    let sheet = r#"
        id|text|expect.total|expect.paid|expect.due_date|expect.code|tags.lang
        007|"Café; ""1,50""
        line two"|$1,234.5|yes|04/13/2026|0042|de
        8| 1.10|.3|0|04/03/2026||en"#;
    let sheet = unindent(sheet).replace('|', "\t");
    assert_eq!(tasks_in("t.tsv", utf16(&sheet)), clean_tasks());
}

#[test]
fn yaml_gives_the_same_tasks_even_with_labels_typed_as_in_a_sheet() {
    let yaml = r#"
        - id: 007
          input:
            text: |-
              Café; "1,50"
              line two
          tags: &tags {lang: de}
          expect: {total: 1234.5, paid: True, due_date: 2026-04-13, code: 0042}
        - id: 8
          input: {text: ' 1.10'}
          tags: {<<: *tags, lang: en}
          expect: {total: 0.3, paid: false, due_date: 2026-04-03}
    "#;
    let yaml = unindent(yaml);
    assert_eq!(tasks_in("t.yaml", &yaml), clean_tasks());

    let typed = yaml
        .replace("2026-04-13", "13.04.2026")
        .replace("false", "no")
        .replace("0.3", "'0,3'");
    assert_eq!(tasks_in("typed.yaml", typed), clean_tasks());
}

#[test]
fn a_workbook_gives_the_same_tasks() {
    let workbook = include_bytes!("../../files/tasks.xlsx");
    assert_eq!(tasks_in("t.xlsx", workbook), clean_tasks());
}

#[test]
fn a_workbook_is_read_as_it_shows() {
    let expected = json!([
        {
            "id": "007",
            "input": { "text": "15%" },
            "expect": { "total": 0.15, "code": "00501" },
            "tags": {},
        },
        { "id": "8", "input": { "text": "26:00:00" }, "expect": null, "tags": {} },
    ]);
    let workbook = include_bytes!("../../files/formatted.xlsx");
    assert_eq!(tasks_in("t.xlsx", workbook), expected);
}

#[test]
fn a_column_that_looks_like_labels_and_a_row_without_input_are_warned_of() {
    let sheet = "
        id,text,Expected Total
        1,a,2
        Sum,,";
    project(&always_right(), "t.csv", unindent(sheet))
        .ok("validate suite")
        .says("name it `expect.total`")
        .says("t.csv:3: all of this task's input is empty");
}
