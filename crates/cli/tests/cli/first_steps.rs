//! `init` from a user's files, the schemas for editors, and completions.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_contract_and_a_sheet_become_a_suite_that_runs_without_showing_its_labels() {
    let simulator = always_right();
    for (header, tasks_file) in [
        ("expect.team", "sheet.csv"),
        ("Team", "tasks.jsonl"),
        ("Expected team", "tasks.jsonl"),
    ] {
        let project = Project::empty();
        project.write(
            "tool.json",
            format!(r#"{{"name": "route", "input_schema": {SCHEMA}}}"#),
        );
        project.write(
            "sheet.csv",
            format!("ID;Subject;Body (raw);{header}\n1;Card;Charged twice;billing\n2;Quote;Ten seats;sales\n"),
        );
        project.write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()));
        project
            .ok("init mine --schema tool.json --tasks sheet.csv")
            .says("2 tasks");
        assert!(project.read("mine/suite.toml").contains(tasks_file));
        project
            .ok("run mine --model vllm/x --out run.db")
            .prints("50.0% 3/6");
        let request = simulator
            .requests()
            .into_iter()
            .rfind(|request| request.body.contains("Quote"))
            .unwrap()
            .json();
        assert_eq!(
            request["messages"][1]["content"],
            "subject: Quote\nbody_(raw): Ten seats"
        );
        project
            .edit("sheet.csv", "sales", "billing")
            .ok("rescore run.db --labels sheet.csv")
            .prints("6 trials flipped");
        project
            .exits(2, "init mine --schema tool.json")
            .says("already exists");
        project.ok("init --schema tool.json").says("1 task");
    }
}

/// Each table that `schema` describes, with the keys that lead to it, and its own keys. `[]` stands for a list.
fn tables(
    root: &Value,
    schema: &Value,
    path: Vec<String>,
    found: &mut Vec<(Vec<String>, BTreeSet<String>)>,
) {
    let schema = schema["$ref"]
        .as_str()
        .map_or(schema, |target| root.pointer(&target[1..]).unwrap());
    let mut below = |key: &str, schema: &Value| {
        tables(
            root,
            schema,
            [path.clone(), vec![key.to_owned()]].concat(),
            found,
        )
    };
    for (key, inner) in [
        ("name", &schema["additionalProperties"]),
        ("[]", &schema["items"]),
    ] {
        inner.is_object().then(|| below(key, inner));
    }
    if let Some(properties) = schema["properties"].as_object() {
        properties.iter().for_each(|(key, inner)| below(key, inner));
        found.push((path, properties.keys().cloned().collect()));
    }
}

#[test]
fn the_schemas_for_editors_have_exactly_the_keys_that_are_read() {
    let project = Project::empty();
    project.write("schema.json", "{}").write("out.jsonl", "1");
    for (file, command) in [
        ("suite", "validate file.toml"),
        (
            "verifier",
            "check out.jsonl --schema schema.json --verifier file.toml",
        ),
    ] {
        let (schema, mut found) = (project.ok(&format!("schema of {file}")).json(), Vec::new());
        tables(&schema, &schema, Vec::new(), &mut found);
        assert!(found.len() > 10);
        for (path, keys) in found {
            let mut content = path.iter().rev().fold(json!({ "zzz": "z" }), |inner, key| {
                if key == "[]" {
                    json!([inner])
                } else {
                    json!({ key: inner })
                }
            });
            if path[..] != ["families", "name"] && path.first().is_some_and(|key| key == "defaults")
            {
                content["families"] = json!({ "f": {} });
            }
            project.write(
                "file.toml",
                format!("format = 1\n{}", toml::to_string(&content).unwrap()),
            );
            let errors = project.exits(2, command).stderr;
            let listed = errors
                .lines()
                .find(|line| line.contains("`zzz` is not a key"))
                .unwrap_or_else(|| panic!("{path:?}: {errors}"));
            assert_eq!(
                listed
                    .split_once("use one of: ")
                    .unwrap()
                    .1
                    .split(", ")
                    .map(str::to_owned)
                    .collect::<BTreeSet<_>>(),
                keys,
                "{path:?}"
            );
        }
    }
}

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::empty()
            .ok(&format!("completions {shell}"))
            .prints("rescore")
            .prints("retry-errors");
    }
}

#[test]
fn a_column_is_known_for_a_label_with_a_unit_a_question_mark_or_a_nested_name() {
    let project = Project::empty();
    let vendor = json!({ "properties": { "name": { "type": "string" } } });
    let properties = json!({ "amount": { "type": "number" }, "urgent": { "type": "boolean" }, "vendor": vendor, "kind": { "enum": ["meals"] }, "due": {} });
    project.write("s.json", json!({ "properties": properties }).to_string());
    project.write(
        "t.csv",
        "id,Claim,Amount (USD),Urgent?,Vendor name,Kind,Deadline\n1,Lunch,$9.50,Y,Shop,Meals,May",
    );
    let output = project
        .ok("init mine --schema s.json --tasks t.csv")
        .says("shows the model: claim, deadline\n");
    output
        .says("no task has a label for due,")
        .says("mine/tasks.jsonl; mend them there");
    assert!(project.read("mine/tasks.jsonl").contains(
        r#""expect":{"amount":9.50,"urgent":true,"vendor":{"name":"Shop"},"kind":"meals"}"#
    ));
}

#[test]
fn a_run_or_scoring_that_may_not_be_the_one_meant_is_pointed_out() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok("run suite");
    assert_eq!(project.ok("report").stderr, "");
    project.ok(RUN);
    project.ok("report latest").says("though run.db is newer");
    project
        .write("l.csv", "id,expect.team\nt0,sales")
        .ok("rescore run.db --labels l.csv");
    for command in [
        "report run.db",
        "export run.db",
        "rescore run.db --labels l.csv",
    ] {
        project
            .ok(command)
            .says("For the latest, pass --scoring relabelled");
        assert_eq!(
            project.ok(&format!("{command} --scoring frozen")).stderr,
            ""
        );
    }
    project
        .exits(2, "report run.db:scoring=relabelled")
        .says("use --scoring");
    project
        .exits(2, "export run.db -o t.xlsx")
        .says("no table ends in .xlsx");
}
