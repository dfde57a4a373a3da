//! `check`, on outputs made elsewhere: its verdicts and its summary.

mod files;
mod responses;

use serde_json::{Value, json};

use crate::support::*;

const CHECK: &str = "check outputs.jsonl --schema schema.json";

fn project(lines: &[impl ToString]) -> Project {
    let outputs: String = lines.iter().map(|line| line.to_string() + "\n").collect();
    let project = Project::empty();
    project
        .write("schema.json", SCHEMA)
        .write("outputs.jsonl", outputs);
    project
}

/// A response of Chat Completions.
fn chat(message: Value, finish_reason: &str) -> Value {
    json!({ "choices": [{ "message": message, "finish_reason": finish_reason }] })
}

/// The causes of each line, in order. A line that passes has none.
#[track_caller]
fn causes_by_line(project: &Project, flags: &str) -> Vec<String> {
    let command = format!("{CHECK} --json --max-rate 1 {flags}");
    let report = project.ok(&command).json();
    let total = report["total"].as_u64().unwrap() as usize;
    let mut by_line = vec![String::new(); total];
    for failure in items(&report["failures"]) {
        let line = failure["line"].as_u64().unwrap() as usize;
        by_line[line - 1] = causes(failure).join(" ");
    }
    by_line
}

/// Lines 1 to 8 have two faults each, lines 9 and 10 have one, and line 11 is blank.
fn ten_failures_in_forty_eight() -> Project {
    let in_a_fence = chat(json!({ "content": fenced(RIGHT) }), "stop").to_string();
    let mut lines = vec![r#"{"team": "Sales", "x": 1}"#; 8];
    lines.extend([in_a_fence.as_str(), "not JSON", ""]);
    lines.extend([RIGHT; 38]);
    project(&lines)
}

#[test]
fn ten_of_forty_eight_has_its_interval_and_outputs_are_counted_not_causes() {
    let project = ten_failures_in_forty_eight();
    let output = project
        .exits(1, CHECK)
        .prints("48 outputs: 38 passed, 10 failed")
        .prints("20.8% (11.1% to 35.2%)")
        .prints(
            "enum_case at /team: 8 outputs (lines 1, 2, 3, 4, 5, 6, 7, 8). \
             Fix: give the exact spellings",
        )
        .prints("line 9: code_fence: the JSON is inside a code fence. The JSON inside would pass.")
        .prints("line 10: not_json");
    assert_eq!(project.exits(1, CHECK).stdout, output.stdout);

    let report = project.exits(1, &format!("{CHECK} --json")).json();
    assert_eq!(fields(&report, "total passed failed"), "48 38 10");
    assert_eq!(
        fields(&report["causes"][0], "cause path count lines"),
        "extra_field /x 8 [1,2,3,4,5,6,7,8]"
    );
}

#[test]
fn the_exit_code_follows_the_allowed_rate_of_failures() {
    let project = ten_failures_in_forty_eight();
    project.ok(&format!("{CHECK} --max-rate 0.21"));
    project.exits(1, &format!("{CHECK} --max-rate 0.2 --json"));
    project
        .exits(2, &format!("{CHECK} --max-rate 5"))
        .says("0.05 for 5%");
}

#[test]
fn a_field_holds_the_text_or_the_output_and_a_record_may_bring_its_labels() {
    let project = project(&[
        json!({ "out": RIGHT }).to_string(),
        json!({ "out": { "team": "billing" } }).to_string(),
        r#"{"out": {"team": "sales", "team": "billing"}}"#.to_owned(),
        json!({ "id": 7, "out": WRONG, "expect": { "team": "billing" } }).to_string(),
        json!({ "out": "{\"te", "finish_reason": "length" }).to_string(),
        json!({ "other": RIGHT }).to_string(),
    ]);
    assert_eq!(
        causes_by_line(&project, "--field out"),
        ["", "", "duplicate_key", "wrong_value", "truncated", "empty"]
    );
    project
        .exits(1, &format!("{CHECK} --field out"))
        .prints("line 4 (7): wrong_value");
    project
        .exits(2, &format!("{CHECK} --field outt"))
        .says("outputs.jsonl:1: the record has no `outt`: did you mean `out`?");
}

#[test]
fn a_verifier_adds_its_tolerances_decisions_and_rules() {
    let project = project(&[
        &format!("Here: {RIGHT}"),
        r#"{"team": "sales", "about": ""}"#,
        r#"{"team": "sales", "about": "x"}"#,
        r#"{"team": "billing", "about": "long"}"#,
    ]);
    let verifier = r#"
        format = 1
        tolerate = ['surrounding_prose']

        [[decisions]]
        name = 'refuse'
        when = 'output.team == "sales"'
        null = ['/about']

        [[decisions]]
        name = 'answer'
        when = 'true'

        [[rules]]
        name = 'short'
        when = 'has(output.about)'
        assert = 'output.about != "long"'
    "#;
    project.write_text("v.toml", verifier);
    assert_eq!(
        causes_by_line(&project, "--verifier v.toml"),
        ["", "placeholder_value", "mixed_response", "rule"]
    );

    project.edit("v.toml", "has(output.about)", "output.nope");
    project
        .exits(1, &format!("{CHECK} --verifier v.toml --max-rate 1"))
        .prints("verifier_error");
}

#[test]
fn labels_are_held_against_the_schema() {
    let project = Project::empty();
    let check = "check o.tsv --schema schema.json";
    project.write("schema.json", SCHEMA);

    project.write("o.tsv", format!("output\texpect.teem\n{RIGHT}\tbilling"));
    project
        .exits(2, check)
        .says("o.tsv:2: there is a label for /teem, which the schema lacks");

    project.write("o.tsv", format!("output\texpect.team\n{RIGHT}\tbiling"));
    project
        .exits(1, check)
        .says("o.tsv:2: the schema cannot express the label for /team");
}
