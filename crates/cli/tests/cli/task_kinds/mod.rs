//! Tasks with a history, attachments or tools of their own.

mod schemas;

use std::fs;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

/// The task `tNUMBER`, with the keys of `more` beside its id and input.
fn task(number: usize, more: Value) -> Value {
    let id = format!("t{number}");
    let mut task = json!({ "id": id, "input": { "text": id } });
    for (key, value) in more.as_object().unwrap() {
        task[key] = value.clone();
    }
    task
}

fn one_model_per_api(simulator: &Simulator, settings: &str) -> String {
    ONE_PROVIDER_PER_API
        .map(|provider| model_of(provider, provider, simulator, settings))
        .concat()
}

#[test]
fn a_tasks_history_is_sent_as_it_is_before_the_prompt() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let history = [
        json!({ "role": "user", "content": "{{ schema }}" }),
        json!({ "role": "assistant", "content": "Go on." }),
    ];
    project.write_lines(
        "suite/tasks.jsonl",
        [task(0, json!({ "messages": history }))],
    );
    project.ok(RUN);

    let request = simulator.requests()[0].json();
    let (prompt, before_it) = items(&request["messages"]).split_last().unwrap();
    assert_eq!(before_it, history);
    assert_eq!(prompt["content"], "Route <t0> as JSON.");
}

#[test]
fn a_file_is_frozen_once_reserved_for_and_sent_whole_on_every_api() {
    let image = [b"\x89PNG\0\0".as_slice(), &[0; 300_000]].concat();
    let image_in_base64 = format!("iVBORwAA{}", "A".repeat(400_000));
    let pdf_in_base64 = "JVBERi0x";
    let attachments = json!([{ "path": "a.png", "media_type": "image/png" }, "answer.pdf"]);
    let tasks = (0..3).map(|number| task(number, json!({ "attachments": attachments })));

    let simulator = always_right();
    let models = one_model_per_api(&simulator, "price = { input = 1, output = 0 }");
    let project = Project::new(&simulator, 0);
    project
        .write("suite/a.png", image)
        .write("suite/answer.pdf", "%PDF-1")
        .write_lines("suite/tasks.jsonl", tasks)
        .manifest("repeats = 2", &models);
    project
        .exits(3, &format!("{RUN} --budget 0.09"))
        .says("could cost $0.10");
    fs::remove_dir_all(project.path("suite")).unwrap();
    project.ok("resume run.db --budget 1").prints("24 replied");

    let sent = bodies(&simulator);
    for body in &sent {
        // The closing quote shows that nothing follows.
        assert!(body.contains(&format!("{image_in_base64}\"")));
        assert!(body.contains(&format!("{pdf_in_base64}\"")));
        assert!(!body.contains("answer.pdf"));
    }
    let recorded = fields_of_each(&project.rows("calls"), "request");
    assert_eq!(recorded.len(), 24);
    assert!(recorded.iter().all(|request| sent.contains(request)));
    assert!(project.read_bytes("run.db").len() < 700_000);
}

#[test]
fn a_file_that_a_model_cannot_take_is_a_mistake() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project
        .write("a.pdf", "%PDF-1")
        .write("suite/a.pdf", "%PDF-1")
        .manifest("", &model_of("groq", "g", &simulator, ""));
    let refused = |attachment: Value| {
        let task = task(0, json!({ "attachments": [attachment] }));
        project.write_lines("suite/tasks.jsonl", [task]);
        project.exits(2, "validate suite")
    };
    refused(json!("a.pdf")).says("tasks.jsonl:1: the API of `g` (groq) takes no application/pdf");
    refused(json!({ "path": "a.pdf", "media_type": "image/png" }))
        .says("is application/pdf, not image/png");
    refused(json!("prompt.md")).says("is not a PNG");
    refused(json!("../a.pdf")).says("outside the suite's folder");
}

/// It offers `a.b` and `a_b`, and expects a call of `a_b` and one of `second_tool`.
fn task_expecting_calls(second_tool: &str) -> Value {
    let more = json!({
        "tools": [{ "name": "a.b" }, { "type": "function", "function": { "name": "a_b" } }],
        "expect_calls": [
            { "name": "a_b", "arguments": { "x": 2 } },
            { "name": second_tool, "arguments": { "x": 1 } },
        ],
    });
    task(0, more)
}

#[test]
fn calls_are_the_answer_on_every_api_and_names_that_collide_stay_apart() {
    let simulator = Simulator::start(|request| {
        request.call_tools(&[("a_b_2", json!({ "x": 1 })), ("a_b", json!({ "x": 2 }))])
    });
    let models = one_model_per_api(&simulator, "");
    let project = Project::new(&simulator, 0);
    project
        .write_lines("suite/tasks.jsonl", [task_expecting_calls("a.b")])
        .manifest("", &(models + &only_condition("tool_calls")));
    project.ok(RUN);
    assert_eq!(
        project.count("trials WHERE success AND protocol = 'pass'"),
        4
    );
    assert_eq!(simulator.count(), 4);
}

#[test]
fn expected_calls_need_their_condition_and_a_tool_that_is_offered() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project.write_lines("suite/tasks.jsonl", [task_expecting_calls("a.b")]);
    project
        .exits(2, RUN)
        .says("need a condition with output = \"tool_calls\"");

    project
        .write_lines("suite/tasks.jsonl", [task_expecting_calls("a.c")])
        .manifest("", &only_condition("tool_calls"));
    project
        .exits(2, "validate suite")
        .says("`a.c`, which is not offered");
}

#[test]
fn pythons_names_for_types_are_sent_and_judged_as_json_schemas() {
    let parameters = json!({ "type": "dict", "properties": {
        "type": { "type": "float", "default": { "type": "float" } },
        "a/b": { "type": ["tuple", "list", "null"], "items": { "type": "int" } },
        "more": { "type": "any", "description": "Anything." },
    }});
    let standard = json!({ "type": "object", "properties": {
        "type": { "type": "number", "default": { "type": "float" } },
        "a/b": { "type": ["array", "null"], "items": { "type": "integer" } },
        "more": { "description": "Anything." },
    }});
    let own_tool = json!({ "tools": [{ "name": "f", "parameters": parameters }] });
    let familys_tool = "tools = ['f']
        [tools.f]
        kind = 'command'
        run = ['true']
        sandbox = 'none'
        parameters = 'f.json'
    ";
    let simulator =
        Simulator::start(|request| request.call_tools(&[("f", json!({ "type": "x", "more": 1 }))]));
    let cell = model("m", &simulator, "") + &only_condition("tool_calls");
    let project = Project::new(&simulator, 0);
    project
        .write_json("suite/f.json", &parameters)
        .write_lines("suite/tasks.jsonl", [task(0, own_tool), task(1, json!({}))])
        .manifest("", &format!("{familys_tool}\n{cell}"));
    project.ok(&format!("{RUN} --allow-commands"));

    assert_eq!(simulator.count(), 2);
    for request in simulator.requests() {
        assert_eq!(
            request.json()["tools"][0]["function"]["parameters"],
            standard
        );
    }
    for trial in project.rows("trials") {
        let findings = fields_of_each(items(&trial["findings"]), "cause path");
        assert_eq!(findings, ["wrong_type /0/arguments/type"]);
    }
}
