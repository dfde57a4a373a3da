//! Conversations with tools.

mod commands;
mod gate;
mod protocol;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// Gives the family the tool `fetch`, which serves a task's documents.
pub(crate) const DOCUMENTS: &str = "\
tools = ['fetch']
[tools.fetch]
kind = 'documents'
description = 'Fetch one.'
";
const RUN_COMMANDS: &str = "run suite --out run.db --allow-commands";

/// Tasks without labels. Each has the documents `a` and `b`, and one of its own, such as `own0`.
pub(crate) fn with_documents(simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, 0);
    project.write_lines("suite/tasks.jsonl", (0..tasks).map(task_with_documents));
    project
}

fn task_with_documents(number: usize) -> Value {
    let id = format!("t{number}");
    json!({
        "id": id,
        "input": { "text": id },
        "documents": { "a": { "x": [number] }, "b": "plain", format!("own{number}"): "mine" },
    })
}

/// The same tasks, with the tool on offer. `top` has keys of the manifest's top level.
fn fetching_project(simulator: &Simulator, tasks: usize, top: &str) -> Project {
    let project = with_documents(simulator, tasks);
    let model = model("m", simulator, "");
    project.manifest(top, &format!("{DOCUMENTS}{model}"));
    project
}

/// The number of turns that the model has already had.
fn turn_of(request: &Request) -> usize {
    request.body.matches(r#""role":"assistant""#).count()
}

/// The gate's result for each call, with `!` where the tool ran.
fn gates(trial: &Value) -> String {
    let mut results = Vec::new();
    for call in items(&trial["tool_calls"]) {
        let mark = if call["executed"] == true { "!" } else { "" };
        results.push(fields(call, "gate") + mark);
    }
    results.join(" ")
}

#[test]
fn parallel_calls_are_answered_in_order_and_the_turn_is_echoed_unchanged() {
    // The spaces and the order of the keys would be lost if the turn were written anew.
    let turn = json!({
        "role": "assistant",
        "content": null,
        "reasoning_details": [{ "z": 1, "a": "signed" }],
        "tool_calls": [
            {
                "id": "c1",
                "type": "function",
                "function": { "name": "fetch", "arguments": r#"{ "id":"a" }"# },
            },
            {
                "id": "c2",
                "type": "function",
                "function": { "name": "fetch", "arguments": r#"{ "id":"b" }"# },
            },
        ],
    });
    let calling = Response::chat(turn.clone(), "stop");
    let simulator = Simulator::start(move |request| match turn_of(request) {
        0 => calling.clone(),
        _ => request.reply(RIGHT),
    });
    let project = fetching_project(&simulator, 1, "");
    project.ok(RUN);

    let second_request = simulator.requests()[1].json();
    let messages = items(&second_request["messages"]);
    assert_eq!(messages[1].to_string(), turn.to_string());
    assert_eq!(
        fields_of_each(&messages[2..], "role tool_call_id content"),
        [r#"tool c1 {"x":[0]}"#, "tool c2 plain"]
    );
    let trial = project.trial("t0");
    assert_eq!(
        fields(&trial, "calls executions input_tokens protocol success"),
        "2 2 200 pass true"
    );
    project.ok("show run.db t0").prints(
        "[tool fetch] parse passed, validate passed, authorize passed, deduplicate passed, \
         executed",
    );
}

#[test]
fn a_resumed_trial_goes_on_from_its_last_stored_turn() {
    let credit = Switch::default();
    let has_credit = credit.clone();
    let simulator = Simulator::start(move |request| {
        if turn_of(request) == 0 {
            request.call_tools(&[("fetch", json!({ "id": "b" }))])
        } else if has_credit.is_on() {
            request.reply(RIGHT)
        } else {
            no_credit()
        }
    });
    let project = fetching_project(&simulator, 1, "");
    project.exits(3, RUN);
    credit.turn_on();
    project.ok("resume run.db").prints("100% 1/1");

    let sent = bodies(&simulator);
    assert_eq!(sent[2], sent[1]);
    let calls = fields_of_each(&project.rows("calls"), "turn attempt");
    assert_eq!(calls, ["1 1", "2 1", "2 2"]);
}

#[test]
fn under_strict_tool_the_answer_is_the_calls_input() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.call_tools(&[("submit_answer", json!({ "team": "billing" }))]),
        1 => request.call_tools(&[("submit_answer", json!("{\"team\": "))]),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 3);
    project.manifest(
        "",
        &(model("m", &simulator, "") + &only_condition("strict_tool")),
    );
    project.ok(RUN);

    let request = simulator.requests()[0].json();
    assert_eq!(
        fields(&request["tools"][0]["function"], "name strict parameters"),
        format!("submit_answer true {SCHEMA}")
    );
    assert_eq!(request["tool_choice"]["function"]["name"], "submit_answer");

    let right = project.trial("t0");
    assert_eq!(
        fields(&right, "stop text success protocol"),
        format!("tool_call {RIGHT} true n/a")
    );
    let broken = project.trial("t1");
    assert_eq!(causes(&broken), ["not_json"]);
    let as_text = project.trial("t2");
    assert_eq!(causes(&as_text), ["missing_call"]);
    assert_eq!(fields(&as_text, "structure semantics"), "fail pass");
}
