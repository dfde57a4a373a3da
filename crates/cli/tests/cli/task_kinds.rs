//! Tasks with a history, attachments, a schema or tools of their own.

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn task(number: usize, more: Value) -> Value {
    let mut task = json!({ "id": format!("t{number}"), "input": { "text": format!("t{number}") } });
    task.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    task
}

#[test]
fn a_tasks_history_is_sent_as_it_is_before_the_prompt() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let history = json!([{ "role": "user", "content": "{{ schema }}" }, { "role": "assistant", "content": "Go on." }]);
    project
        .write_lines(
            "suite/tasks.jsonl",
            [task(0, json!({ "messages": history }))],
        )
        .ok(RUN);
    let sent = simulator.requests()[0].json()["messages"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!((json!(sent[..2]), sent.len()), (history, 3));
}

#[test]
fn a_file_is_frozen_once_reserved_for_and_sent_whole_on_every_api() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project
        .write(
            "suite/a.png",
            [b"\x89PNG\0\0".as_slice(), &[0; 300_000]].concat(),
        )
        .write("suite/answer.pdf", "%PDF-1");
    let attached =
        json!({ "attachments": [{ "path": "a.png", "media_type": "image/png" }, "answer.pdf"] });
    project.write_lines(
        "suite/tasks.jsonl",
        (0..3).map(|number| task(number, attached.clone())),
    );
    let price = "price = { input = 1, output = 0 }";
    let models = ["openai", "openai-responses", "anthropic", "gemini"]
        .map(|provider| model_of(provider, provider, &simulator, price));
    project
        .manifest("repeats = 2", &models.concat())
        .exits(3, &format!("{RUN} --budget 0.09"))
        .says("could cost $0.10");
    std::fs::remove_dir_all(project.path("suite")).unwrap();
    project.ok("resume run.db --budget 1").prints("24 replied");

    let sent: Vec<_> = simulator
        .requests()
        .into_iter()
        .map(|request| request.body)
        .collect();
    let image = format!("iVBORwAA{}\"", "A".repeat(400_000));
    assert!(sent.iter().all(|body| body.contains(&image)
        && body.contains("JVBERi0x\"")
        && !body.contains("answer.pdf")));
    assert!(
        project
            .rows("calls")
            .iter()
            .all(|call| sent.contains(&fields(call, "request")))
    );
    assert!(project.path("run.db").metadata().unwrap().len() < 700_000);
}

#[test]
fn a_file_that_a_model_cannot_take_is_a_mistake() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project
        .write("suite/a.pdf", "%PDF-1")
        .manifest("", &model_of("groq", "g", &simulator, ""));
    for (attachment, message) in [
        (
            json!("a.pdf"),
            "tasks.jsonl:1: the API of `g` (groq) takes no application/pdf",
        ),
        (
            json!({ "path": "a.pdf", "media_type": "image/png" }),
            "is application/pdf, not image/png",
        ),
        (json!("prompt.md"), "is not a PNG"),
        (json!("../a.pdf"), "outside the suite's folder"),
    ] {
        project.write("a.pdf", "%PDF-1").write_lines(
            "suite/tasks.jsonl",
            [task(0, json!({ "attachments": [attachment] }))],
        );
        project.exits(2, "validate suite").says(message);
    }
}

#[test]
fn one_task_file_serves_several_schemas_where_unknown_labels_are_skipped() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let labels = [
        json!({ "team": "billing", "mood": "calm" }),
        json!({ "team": "sales", "mood": "calm" }),
        json!({ "mood": "calm" }),
    ];
    project.write_lines(
        "suite/tasks.jsonl",
        labels
            .iter()
            .zip(0..)
            .map(|(expect, number)| task(number, json!({ "expect": expect }))),
    );
    project
        .exits(2, RUN)
        .says("a label for /mood, which the schema lacks");
    project
        .manifest(
            "",
            &format!("skip_unknown_labels = true\n{}", model("m", &simulator, "")),
        )
        .ok(RUN);
    assert_eq!(
        ["t0", "t1", "t2"].map(|task| fields(&project.trial(task), "semantics")),
        ["pass", "fail", "n/a"]
    );
    project
        .ok("rescore run.db --labels suite/tasks.jsonl")
        .prints("Nothing changed");
    project.write("suite/mood.json", r#"{"properties": {"mood": {}}}"#);
    let conditions = "[conditions.a]\noutput = 'prompt_only'\n[conditions.b]\noutput = 'prompt_only'\nvariant = 'v'";
    project.manifest(
        "",
        &format!("skip_unknown_labels = true\nvariants.v.schema = 'mood.json'\n{conditions}"),
    );
    project
        .exits(2, "validate suite")
        .says("tasks.jsonl:3: under `a` the schema has none");
}

#[test]
fn each_task_may_have_a_schema_and_a_refused_one_is_told_from_a_violated_one() {
    let simulator =
        Simulator::start(
            |request| match &request.json()["response_format"]["json_schema"]["schema"] {
                schema if schema.get("not").is_some() => {
                    Response::error(400, "Invalid schema: `not` is not permitted")
                }
                _ => request.reply("7"),
            },
        );
    let project = Project::new(&simulator, 0);
    let schemas = [
        json!({ "type": "integer" }),
        json!("text.json"),
        json!({ "not": { "const": 1 } }),
        json!({ "type": "intger" }),
    ];
    project.write_lines(
        "suite/tasks.jsonl",
        schemas
            .iter()
            .zip(0..)
            .map(|(schema, number)| task(number, json!({ "schema": schema }))),
    );
    let rest = model("m", &simulator, "[conditions.c]\noutput = 'json_schema'");
    project
        .write("suite/text.json", r#"{"type": "string"}"#)
        .manifest("", &rest)
        .edit("suite/suite.toml", "schema = 'schema.json'", "");
    project
        .exits(2, RUN)
        .says("tasks.jsonl:4: this is not a valid JSON Schema")
        .says("skip_invalid_schemas");
    project.edit(
        "suite/suite.toml",
        "tasks = ",
        "skip_invalid_schemas = true\ntasks = ",
    );
    project
        .ok(RUN)
        .prints("= 3 trials")
        .prints("Left out: 1 task whose schema cannot be compiled, such as tickets/t3");
    assert_eq!(
        ["t0", "t1", "t2"].map(|task| causes(&project.trial(task)).join(" ")),
        ["", "wrong_type", "request_rejected"]
    );
    let failures = &project.ok("report run.db --format json").json()["rows"][0]["failures"];
    assert_eq!(
        fields(failures, "no_reply request_refused representation_only"),
        "0 1 1"
    );
}

#[test]
fn a_schema_is_taken_out_of_its_wrapper_and_joined_with_the_files_that_it_refers_to() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let schema = json!({ "type": "object", "properties": { "team": { "$ref": "common/types.json#/definitions/Team" } } });
    let types = json!({ "$id": "https://example.com/t", "definitions": { "Team": { "$ref": "#/definitions/Name" }, "Name": { "enum": ["sales"] } } });
    project
        .write("suite/common/types.json", types.to_string())
        .write("out.jsonl", format!("{RIGHT}\n{WRONG}"));
    for wrapped in [
        json!({ "response_format": { "type": "json_schema", "json_schema": { "name": "n", "strict": true, "schema": schema } } }),
        json!({ "text": { "format": { "type": "json_schema", "name": "n", "schema": schema } } }),
        json!([{ "type": "function", "function": { "name": "n", "parameters": schema } }]),
        json!({ "name": "n", "description": "d", "input_schema": schema }),
    ] {
        let checked = project
            .write("suite/schema.json", wrapped.to_string())
            .exits(1, "check out.jsonl --schema suite/schema.json");
        checked
            .prints("1 passed, 1 failed")
            .prints("enum_value at /team");
        project
            .write("outer.json", r#"{"$ref": "suite/schema.json"}"#)
            .exits(1, "check out.jsonl --schema outer.json")
            .prints("1 passed");
    }
    project
        .manifest(
            "",
            &model("m", &simulator, "[conditions.c]\noutput = 'json_schema'"),
        )
        .ok(RUN);
    let definitions = json!({ "Team": { "$ref": "#/$defs/Name" }, "Name": { "enum": ["sales"] } });
    assert_eq!(
        simulator.requests()[0].json()["response_format"]["json_schema"]["schema"]["$defs"],
        definitions
    );
}

#[test]
fn calls_are_the_answer_on_every_api_and_names_that_collide_stay_apart() {
    let simulator = Simulator::start(|request| {
        request.call_tools(&[("a_b_2", json!({ "x": 1 })), ("a_b", json!({ "x": 2 }))])
    });
    let project = Project::new(&simulator, 0);
    let wanted = json!([{ "name": "a_b", "arguments": { "x": 2 } }, { "name": "a.b", "arguments": { "x": 1 } }]);
    let tools = json!([{ "name": "a.b" }, { "type": "function", "function": { "name": "a_b" } }]);
    project.write_lines(
        "suite/tasks.jsonl",
        [task(0, json!({ "tools": tools, "expect_calls": wanted }))],
    );
    project
        .exits(2, RUN)
        .says("need a condition with output = \"tool_calls\"");
    let models = ["openai", "openai-responses", "anthropic", "gemini"]
        .map(|provider| model_of(provider, provider, &simulator, ""));
    project
        .manifest(
            "",
            &(models.concat() + "[conditions.c]\noutput = 'tool_calls'"),
        )
        .ok(RUN);
    assert_eq!(
        (
            project.count("trials WHERE success AND protocol = 'pass'"),
            simulator.count()
        ),
        (4, 4)
    );
    project
        .edit(
            "suite/tasks.jsonl",
            r#""name":"a.b","arg"#,
            r#""name":"a.c","arg"#,
        )
        .exits(2, "validate suite")
        .says("`a.c`, which is not offered");
}
