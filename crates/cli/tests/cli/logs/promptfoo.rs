//! promptfoo's tests, providers and prompts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{import, refused, trials, with_logs};
use crate::support::*;

/// The results of `promptfoo.json`, each edited, as `edited.jsonl`.
fn with_edited_results(edit: impl Fn(&mut Value)) -> Project {
    let project = with_logs();
    let log: Value = serde_json::from_str(&project.read("promptfoo.json")).unwrap();
    let mut results = items(&log["results"]["results"]).to_vec();
    results.iter_mut().for_each(edit);
    project.write_lines("edited.jsonl", results);
    project
}

fn distinct(project: &Project, names: &str) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter(trials(project, names)))
}

#[test]
fn a_test_is_one_task_in_every_repeat_release_and_run() {
    let project = with_edited_results(|result| {
        result["testCase"]["vars"].sort_all_objects();
        for newer in ["repeatGroupId", "repeatIndex", "failureReason"] {
            result.as_object_mut().unwrap().remove(newer);
        }
    });
    let names = "model condition task repeat status success";
    import(&project, "promptfoo.json").prints("by promptfoo");
    let tasks = distinct(&project, "task");
    let newer = distinct(&project, names);
    assert_eq!(tasks[..2], ["sum-2-3", "sum-20-22"]);
    assert_eq!((tasks.len(), newer.len()), (3, 24));
    assert_eq!(distinct(&project, "repeat"), ["1", "2"]);

    import(&project, "edited.jsonl");
    assert_eq!(distinct(&project, names), newer);
    import(&project, "promptfoo-cached.jsonl");
    assert_eq!(distinct(&project, "task"), tasks);
}

#[test]
fn tests_and_providers_of_one_name_stay_apart() {
    let project = with_edited_results(|result| {
        result["testCase"]["description"] = json!("sums");
        result["provider"]["id"] = json!("gpt");
        let label = fields(&result["prompt"], "label");
        result["prompt"]["label"] = json!("A long\ntemplate. ".repeat(9) + &label);
    });
    import(&project, "edited.jsonl");
    assert_eq!(distinct(&project, "model"), ["gpt", "gpt-2"]);
    assert_eq!(distinct(&project, "condition").len(), 2);
    assert_eq!(distinct(&project, "task").len(), 3);
}

#[test]
fn the_zeros_of_what_promptfoo_does_not_know_are_unknown() {
    let project = with_logs();
    import(&project, "promptfoo.json");
    let costs = distinct(&project, "model cost_usd input_tokens");
    assert_eq!(costs[0], "openai:chat:strong 0.0012 100");
    assert!(costs.contains(&"openai:chat:weak null 100".to_owned()));
    assert!(costs.contains(&"openai:chat:weak null null".to_owned()));
    let rows = project.rows("trials");
    let brief = rows.iter().find(|row| row["condition"] == "brief").unwrap();
    let trial = fields(brief, "id");
    project
        .ok(&format!("show run.db {trial}"))
        .prints("[system]")
        .prints("Be brief.");

    import(&project, "promptfoo-cached.jsonl").prints("3 replies came from promptfoo's cache");
    assert_eq!(
        distinct(&project, "cost_usd input_tokens latency_ms"),
        ["null null null"]
    );
}

#[test]
fn a_pass_without_an_assertion_is_pointed_out() {
    let project = with_edited_results(|result| result["testCase"]["assert"] = json!([]));
    import(&project, "edited.jsonl").prints("10 results passed without any assertion");
    refused(&project, "edited.jsonl --scorer tone").says("it has `score`, `exact`, `mentions`");
}
