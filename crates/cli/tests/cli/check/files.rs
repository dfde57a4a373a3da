//! The formats and encodings that `check` reads outputs from.

use std::fs::File;

use serde_json::json;

use super::{CHECK, project};
use crate::support::*;

#[test]
fn outputs_may_come_from_stdin() {
    let project = project(&[RIGHT]);
    let mut check = project.command("check --schema schema.json");
    check.stdin(File::open(project.path("outputs.jsonl")).unwrap());
    Output::of(check.spawn().unwrap())
        .exits(0)
        .prints("1 output: 1 passed");
}

#[test]
fn a_byte_order_mark_crlf_and_utf16_read_alike() {
    let project = project(&[RIGHT]);
    let text = format!("{RIGHT}\r\n\r\n{RIGHT}");
    for content in [format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
        project.write("outputs.jsonl", content);
        project.ok(CHECK).prints("2 passed");
    }
}

#[test]
fn an_empty_file_passes_nothing() {
    project(&[""]).exits(2, CHECK).says("no outputs");
}

#[test]
fn indented_json_is_read_under_any_name_but_a_list_on_one_line_is_an_output() {
    let check = |text: String| project(&[text]).ok(&format!("{CHECK} --max-rate 100%"));
    let output = json!({ "team": "billing" });
    let list = json!([output, output, {}]);
    check(format!("{list:#}")).prints("3 outputs: 2 passed");
    check(format!("{output:#}\n{output:#}")).prints("2 outputs: 2 passed");
    check(format!("[{output}]")).prints("1 output: 0 passed");
    check(format!("[broken\n{output}")).prints("2 outputs: 1 passed");
    check(format!("{{\n{output}")).prints("2 outputs: 1 passed");
}

#[test]
fn a_json_file_may_hold_a_single_output() {
    let output = r#"
        {
          "team": "sales"
        }"#;
    Project::empty()
        .write("schema.json", SCHEMA)
        .write_text("one.json", output)
        .ok("check one.json --schema schema.json")
        .prints("1 output: 1 passed");
}

#[test]
fn a_file_that_seems_to_need_another_flag_is_warned_of() {
    let check = |text: String| project(&[text]).exits(1, CHECK);
    let record = json!({ "id": 1, "output": RIGHT });
    let exported_trial = json!({ "schema_hash": "a", "output": {}, "text": "" });
    check(record.to_string()).says("pass --field output");
    check(exported_trial.to_string()).says("--field text");
    check(fenced(RIGHT)).says("each line is judged as one output");
    check(format!("{RIGHT}\r{RIGHT}")).says("save the file with LF or CRLF");
}

/// Of the records `a`, `b` and `c`, the second is wrong and the third is no JSON.
#[track_caller]
fn assert_has_the_three_records(name: &str, content: impl AsRef<[u8]>) {
    let project = Project::empty();
    project.write("schema.json", SCHEMA).write(name, content);
    let check = format!("check {name} --schema schema.json --field output --json");
    let report = project.exits(1, &check).json();
    let failures: Vec<_> = items(&report["failures"])
        .iter()
        .map(|failure| format!("{} {}", fields(failure, "id"), causes(failure)[0]))
        .collect();
    assert_eq!(report["total"], 3);
    assert_eq!(failures, ["b wrong_value", "c not_json"]);
}

#[test]
fn the_same_outputs_are_read_from_any_format() {
    let yaml = format!(
        "
        - {{id: a, output: {RIGHT}}}
        - {{id: b, output: '{WRONG}', expect: {{team: billing}}}}
        - {{id: c, output: nö}}"
    );
    assert_has_the_three_records("o.yaml", unindent(&yaml));

    let table = format!(
        "
        ID\tOutput\texpect.Team\r
        a\t{RIGHT}\r
        b\t{WRONG}\tbilling\r
        c\tnö"
    );
    assert_has_the_three_records("o.tsv", windows_1252(&unindent(&table)));

    let list = json!([
        { "id": "a", "output": RIGHT },
        { "id": "b", "output": WRONG, "expect": { "team": "billing" } },
        { "id": "c", "output": "nö" },
    ]);
    assert_has_the_three_records("o.json", format!("{list:#}"));

    let lines: String = items(&list)
        .iter()
        .map(|record| format!("{record}\n"))
        .collect();
    assert_has_the_three_records("o.jsonl", windows_1252(&lines));
}
