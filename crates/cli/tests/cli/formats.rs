//! Run files of every released format. They hold scripted replies, and are never made again.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::*;

fn format_1() -> Project {
    let project = Project::empty();
    project.write("run.db", include_bytes!("../files/format-1.db"));
    project
}

#[test]
fn a_run_of_format_1_exports_all_that_it_did() {
    let (project, mut tables) = (format_1(), HashMap::new());
    for line in include_str!("../files/format-1.exports.jsonl").lines() {
        let (table, then): (String, Value) = serde_json::from_str(line).unwrap();
        let now = tables
            .entry(table.clone())
            .or_insert_with(|| project.rows(&table).into_iter())
            .next()
            .unwrap();
        for (column, value) in then.as_object().unwrap() {
            // The last digits of an interval depend on the machine's mathematics library.
            let is_close = now[column]
                .as_f64()
                .zip(value.as_f64())
                .is_some_and(|(a, b)| (a - b).abs() < 1e-9);
            assert!(
                is_close || now.get(column) == Some(value),
                "{table}: {column} was {value}, and is {}",
                now[column]
            );
        }
    }
    assert!(tables.len() == 8 && tables.values().all(|rows| rows.len() == 0));
    let views = [
        "trials",
        "calls",
        "scores",
        "findings",
        "tool_calls",
        "reviews",
        "files",
        "schemas",
        "left_out_cells",
    ];
    assert_eq!(
        views.map(|view| project.count(view)),
        [15, 24, 45, 43, 3, 9, 7, 2, 0]
    );
}

#[test]
fn a_run_of_format_1_can_be_resumed_and_rescored() {
    let (project, simulator) = (format_1(), always_right());
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project
        .ok("resume run.db --no-batch --retry-errors")
        .prints("15 trials; 15 replied");
    project.write(
        "v.toml",
        "format = 1\ntolerate = ['code_fence']\n[[decisions]]\nname = 'answer'\nwhen = 'true'",
    );
    project
        .ok("rescore run.db --verifier v.toml")
        .prints("Added the post hoc scoring");
    project
        .ok("report run.db --scoring judged --format html")
        .prints("counts in semantics");
}

/// `--reuse` finds an earlier version's trials by their ids, so these may never change.
#[test]
fn a_trial_keeps_its_id_from_version_to_version() {
    let (project, simulator) = (format_1(), always_right());
    let image: Vec<u8> = project.query("SELECT content FROM files WHERE path = 'a.png'");
    let history = json!([{ "role": "user", "content": "earlier" }]);
    let task = json!({ "id": "t", "input": { "text": "é" }, "messages": history, "attachments": ["a.png"], "documents": { "d": "x" } });
    let rest = "tools = ['fetch']\n[tools.fetch]\nkind = 'documents'\nauthorize = 'true'\n\
        [models.m]\nprovider = 'vllm'\nmodel = 'm'\nparams = { seed = 1 }\nheaders = { x-a = 'b' }\n\
        [conditions.plain]\noutput = 'json_schema'\nvars = { a = 1 }\n[conditions.repaired]\noutput = 'prompt_only'\nrepairs = 1";
    let verifier = "format = 1\n[[decisions]]\nname = 'a'\nwhen = 'true'\n[[rules]]\nname = 'r'\nlayer = 'structure'\nassert = 'true'";
    project
        .manifest("verifier = 'v.toml'", rest)
        .write("suite/v.toml", verifier)
        .write("suite/a.png", image);
    project
        .write("suite/prompt.md", "{{ input.text }} {{ schema }}")
        .write("suite/schema.json", SCHEMA)
        .write_lines("suite/tasks.jsonl", [task]);
    project
        .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()))
        .ok("run suite --out new.db");
    let trials = project
        .ok("export new.db --table trials --format jsonl")
        .lines();
    assert_eq!(
        trials
            .iter()
            .map(|trial| fields(trial, "condition id"))
            .collect::<Vec<_>>(),
        ["repaired 2743f95d3c2e9671", "plain a36482066f8e990e"]
    );
}
