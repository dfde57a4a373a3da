//! `init`, of the starter suite and from a user's files.

use serde_json::json;

use crate::support::*;

/// A folder with `tool.json`, which has the schema in the wrapper of a tool.
fn with_contract() -> Project {
    let project = Project::empty();
    let tool = format!(r#"{{"name": "route", "input_schema": {SCHEMA}}}"#);
    project.write("tool.json", tool);
    project
}

#[test]
fn the_starter_suite_is_valid_and_runs() {
    let simulator = always_right();
    let project = Project::empty();
    project.ok("init mine");
    project
        .ok("validate mine")
        .prints("48 trials")
        .prints("5 of 5 hold")
        .says_nothing();
    project
        .with_variable(
            "VLLM_BASE_URL",
            simulator.base_url(),
            "run mine --model vllm/x",
        )
        .exits(0)
        .prints("missing_field");
    assert_eq!(simulator.count(), 48);
}

#[test]
fn nothing_is_overwritten() {
    let project = with_contract();
    project.ok("init mine");
    project.write("mine/prompt.md", "edited");
    project.exits(2, "init mine").says("nothing was written");
    assert_eq!(project.read("mine/prompt.md"), "edited");
}

#[test]
fn a_contract_alone_gets_a_task_to_start_from() {
    with_contract().ok("init --schema tool.json").says("1 task");
}

#[test]
fn a_contract_and_a_sheet_become_a_suite_that_runs_without_showing_its_labels() {
    for label_column in ["expect.team", "Team", "Expected team"] {
        let simulator = always_right();
        let project = with_contract();
        let sheet = format!(
            "
            ID;Subject;Body (raw);{label_column}
            1;Card;Charged twice;billing
            2;Quote;Ten seats;sales
            "
        );
        project
            .write_text("sheet.csv", &sheet)
            .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()));
        project
            .ok("init mine --schema tool.json --tasks sheet.csv")
            .says("2 tasks");
        assert!(project.read("mine/suite.toml").contains("../sheet.csv"));

        project
            .ok("run mine --model vllm/x --out run.db")
            .prints("50.0% 3/6");
        let requests = simulator.requests();
        let quote = requests
            .iter()
            .rfind(|request| request.body.contains("Quote"));
        assert_eq!(
            quote.unwrap().json()["messages"][1]["content"],
            "subject: Quote\nbody_(raw): Ten seats"
        );

        project.edit("sheet.csv", "sales", "billing");
        project
            .ok("rescore run.db --labels sheet.csv")
            .prints("6 trials flipped");
        project
            .exits(2, "init mine --schema tool.json")
            .says("already exists");
    }
}

#[test]
fn a_column_is_known_for_a_label_with_a_unit_a_question_mark_or_a_nested_name() {
    let schema = json!({
        "properties": {
            "amount": { "type": "number" },
            "urgent": { "type": "boolean" },
            "vendor": { "properties": { "name": { "type": "string" } } },
            "kind": { "enum": ["meals"] },
            "due": {},
        },
    });
    let sheet = "
        id,Claim,Amount (USD),Urgent?,Vendor name,Kind,Deadline
        1,Lunch,$9.50,Y,Shop,Meals,May
    ";
    let project = Project::empty();
    project
        .write_json("s.json", &schema)
        .write_text("t.csv", sheet);
    project
        .ok("init mine --schema s.json --tasks t.csv")
        .says("input is: claim, deadline\n")
        .says("no task has a label for due,");

    let columns = r#"
        columns.expect.amount = "Amount (USD)"
        columns.expect.urgent = "Urgent?"
        columns.expect.vendor.name = "Vendor name"
        columns.expect.kind = "Kind"
    "#;
    assert!(project.read("mine/suite.toml").contains(&unindent(columns)));
}
