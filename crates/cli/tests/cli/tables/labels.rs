//! Labels, which are read as the type that the schema gives their field.

use serde_json::{Value, json};

use super::{CLEAN, project, refused, tasks_in};
use crate::support::*;

fn task_line(labels: &Value) -> String {
    json!({ "id": 1, "input": { "text": "a" }, "expect": labels }).to_string()
}

/// The labels that a run stores for those of a JSONL file.
#[track_caller]
fn stored(labels: &Value) -> Value {
    tasks_in("t.jsonl", task_line(labels))[0]["expect"].take()
}

#[test]
fn a_label_in_json_is_respelled_where_the_schema_cannot_take_it() {
    let respelled = |labels| stored(&labels).to_string();
    assert_eq!(
        respelled(json!({ "paid": "TRUE", "total": "1,234.50" })),
        r#"{"paid":true,"total":1234.50}"#
    );
    assert_eq!(
        respelled(json!({ "due_date": { "$any": ["1 May 2026", "2026/05/02"] } })),
        r#"{"due_date":{"$any":["2026-05-01","2026-05-02"]}}"#
    );
    assert_eq!(
        respelled(json!({ "teams": { "$contains": ["Sales"] } })),
        r#"{"teams":{"$contains":["sales"]}}"#
    );
}

#[test]
fn any_other_label_in_json_is_kept() {
    for labels in [
        json!({ "code": "1,50", "names": ["TRUE", "13.04.2026"], "lines": ["7"] }),
        json!({ "total": { "$literal": "7" }, "due_date": "soon" }),
    ] {
        assert_eq!(stored(&labels), labels);
    }
}

#[test]
fn an_ambiguous_label_in_json_is_refused() {
    refused("t.jsonl", task_line(&json!({ "total": "1,234" })))
        .says("t.jsonl:1: the label for /total: `1,234` is ambiguous");
    refused("t.jsonl", task_line(&json!({ "due_date": "03/04/2026" })))
        .says("t.jsonl:1: the label for /due_date: `03/04/2026` is ambiguous");
}

#[test]
fn corrected_labels_are_respelled_too() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    project.write("l.yaml", "- {id: t0, expect: {team: BILLING}}");
    project
        .ok("rescore run.db --labels l.yaml")
        .prints("Nothing changed");
}

#[test]
fn the_labels_of_check_are_respelled_too() {
    let record = json!({ "output": RIGHT, "expect": { "team": "Billing" } });
    Project::empty()
        .write("schema.json", SCHEMA)
        .write_lines("o.jsonl", [record])
        .ok("check o.jsonl --schema schema.json --field output")
        .prints("1 passed");
}

#[test]
fn a_label_that_one_variant_takes_as_it_stands_is_kept() {
    let simulator = always_right();
    let model = model("m", &simulator, "");
    let rest = format!(
        "
        variants.v.schema = 'v.json'

        [conditions.a]
        output = 'prompt_only'

        [conditions.b]
        output = 'prompt_only'
        variant = 'v'

        {model}
        "
    );
    let labels = json!({ "team": "BILLING" });
    let project = Project::new(&simulator, 0);
    project
        .manifest("", &rest)
        .write("suite/v.json", SCHEMA.replace("billing", "BILLING"))
        .write("suite/tasks.jsonl", task_line(&labels));
    project
        .ok(RUN)
        .says("the schema cannot express the label for /team");
    assert_eq!(project.trial("1")["expect"], labels);
}

#[test]
fn a_cell_may_hold_null_a_list_or_an_operator() {
    let sheet = r#"
        id,text,expect.code,expect.lines,expect.total
        1,a,NULL,"[1, 2]","{""$any"": [1, 2]}"
    "#;
    assert_eq!(
        tasks_in("t.csv", unindent(sheet))[0]["expect"],
        json!({ "code": null, "lines": [1, 2], "total": { "$any": [1, 2] } })
    );
}

/// The label, as JSON, that a quoted cell in the column of `field` stands for.
#[track_caller]
fn label_of_cell(field: &str, cell: &str) -> String {
    let sheet = format!(
        r#"
        id,text,expect.{field}
        1,a,"{cell}"
        "#
    );
    tasks_in("t.csv", unindent(&sheet))[0]["expect"][field].to_string()
}

#[test]
fn a_cell_that_has_only_one_reading_needs_no_json() {
    assert_eq!(label_of_cell("total", "($1,234.50)"), "-1234.50");
    assert_eq!(
        label_of_cell("teams", "Billing, sales;"),
        r#"["billing","sales"]"#
    );
    assert_eq!(label_of_cell("teams", "a, b"), r#"["a, b"]"#);
    assert_eq!(label_of_cell("names", "Acme Ltd"), r#"["Acme Ltd"]"#);
    assert_eq!(label_of_cell("code", r#"""N/A"""#), r#""N/A""#);
}

#[test]
fn a_table_corrects_only_the_labels_that_it_has_columns_for() {
    let simulator = always_right();
    let project = project(&simulator, "t.csv", unindent(CLEAN));
    project.ok(RUN);
    let corrections = "
        id,expect.total,expect.paid
        8,2,";
    project.write_text("l.csv", corrections);
    project.ok("rescore run.db --labels l.csv");
    let labels: String = project.query("SELECT expect FROM scores WHERE post_hoc AND task = '8'");
    assert_eq!(labels, r#"{"total":2,"due_date":"2026-04-03"}"#);
}

#[test]
fn a_corrected_label_must_reach_the_place_of_an_answer_in_text() {
    let simulator = always_right();
    let model = model("m", &simulator, "");
    let rest = format!(
        "
        variants.prose = {{ answer = 'text', answer_at = '/team' }}

        [conditions.json]
        output = 'prompt_only'

        [conditions.prose]
        output = 'prompt_only'
        variant = 'prose'

        {model}
        "
    );
    let project = Project::new(&simulator, 1);
    project.manifest("", &rest).ok(RUN);
    project
        .write("l.jsonl", r#"{"id": "t0", "expect": {"about": "x"}}"#)
        .write("l.csv", "id,team,about\nt0,,x");
    for file in ["l.jsonl", "l.csv"] {
        project
            .exits(2, &format!("rescore run.db --labels {file}"))
            .says("an answer in text gives only /team");
    }
}
