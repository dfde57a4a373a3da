//! Schemas that differ by task or variant, come in a wrapper, or lie in several files.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use super::task;
use crate::support::*;

fn sent_schema(request: &Request) -> Value {
    request.json()["response_format"]["json_schema"]["schema"].clone()
}

/// Its tasks have labels for `/mood`, which its schema lacks. The last has no other.
fn project_with_mood_labels(simulator: &Simulator) -> Project {
    let tasks = [
        task(
            0,
            json!({ "expect": { "team": "billing", "mood": "calm" } }),
        ),
        task(1, json!({ "expect": { "team": "sales", "mood": "calm" } })),
        task(2, json!({ "expect": { "mood": "calm" } })),
    ];
    let project = Project::new(simulator, 0);
    project.write_lines("suite/tasks.jsonl", tasks);
    project
}

#[test]
fn one_task_file_serves_several_schemas_where_unknown_labels_are_skipped() {
    let simulator = always_right();
    let project = project_with_mood_labels(&simulator);
    project
        .exits(2, RUN)
        .says("a label for /mood, which the schema lacks");

    let model = model("m", &simulator, "");
    project.manifest("", &format!("skip_unknown_labels = true\n{model}"));
    project.ok(RUN);
    let trials = project.trials_by_task("frozen");
    assert_eq!(
        fields_of_each(&trials, "semantics"),
        ["pass", "fail", "n/a"]
    );
    project
        .ok("rescore run.db --labels suite/tasks.jsonl")
        .prints("Nothing changed");
}

#[test]
fn a_task_may_not_lose_all_of_its_labels_under_only_some_conditions() {
    let rest = "
        skip_unknown_labels = true
        variants.v.schema = 'mood.json'

        [conditions.a]
        output = 'prompt_only'

        [conditions.b]
        output = 'prompt_only'
        variant = 'v'
    ";
    project_with_mood_labels(&always_right())
        .write("suite/mood.json", r#"{"properties": {"mood": {}}}"#)
        .manifest("", rest)
        .exits(2, "validate suite")
        .says("tasks.jsonl:3: under `a` the schema has none");
}

#[test]
fn each_task_may_have_a_schema_and_a_refused_one_is_told_from_a_violated_one() {
    let simulator = Simulator::start(|request| {
        if sent_schema(request).get("not").is_some() {
            return Response::error(400, "Invalid schema: `not` is not permitted");
        }
        request.reply("7")
    });
    let tasks = [
        task(0, json!({ "schema": { "type": "integer" } })),
        task(1, json!({ "schema": "text.json" })),
        task(2, json!({ "schema": { "not": { "const": 1 } } })),
        task(3, json!({ "schema": { "type": "intger" } })),
    ];
    let project = Project::new(&simulator, 0);
    project
        .write_lines("suite/tasks.jsonl", tasks)
        .write("suite/text.json", r#"{"type": "string"}"#)
        .manifest(
            "",
            &(model("m", &simulator, "") + &only_condition("json_schema")),
        )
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
    assert!(causes(&project.trial("t0")).is_empty());
    assert_eq!(causes(&project.trial("t1")), ["wrong_type"]);
    assert_eq!(causes(&project.trial("t2")), ["request_rejected"]);
    let failures = &project.report_row()["failures"];
    assert_eq!(
        fields(failures, "no_reply request_refused representation_only"),
        "0 1 0"
    );
}

/// The forms in which APIs take a schema, and so in which people copy it.
fn wrappers(schema: &Value) -> [Value; 4] {
    [
        json!({
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "n", "strict": true, "schema": schema },
            },
        }),
        json!({ "text": { "format": { "type": "json_schema", "name": "n", "schema": schema } } }),
        json!([{ "type": "function", "function": { "name": "n", "parameters": schema } }]),
        json!({ "name": "n", "description": "d", "input_schema": schema }),
    ]
}

#[test]
fn a_schema_is_taken_out_of_its_wrapper_and_joined_with_the_files_that_it_refers_to() {
    let schema = json!({
        "type": "object",
        "properties": { "team": { "$ref": "common/types.json#/definitions/Team" } },
    });
    let types = json!({
        "$id": "https://example.com/t",
        "definitions": {
            "Team": { "$ref": "#/definitions/Name" },
            "Name": { "enum": ["sales"] },
        },
    });
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project
        .write_json("suite/common/types.json", &types)
        .write("outer.json", r#"{"$ref": "suite/schema.json"}"#)
        .write("out.jsonl", format!("{RIGHT}\n{WRONG}"));

    for wrapped in wrappers(&schema) {
        project.write_json("suite/schema.json", &wrapped);
        project
            .exits(1, "check out.jsonl --schema suite/schema.json")
            .prints("1 passed, 1 failed")
            .prints("enum_value at /team");
        project
            .exits(1, "check out.jsonl --schema outer.json")
            .prints("1 passed");
    }

    project.manifest(
        "",
        &(model("m", &simulator, "") + &only_condition("json_schema")),
    );
    project.ok(RUN);
    assert_eq!(
        sent_schema(&simulator.requests()[0])["$defs"],
        json!({ "Team": { "$ref": "#/$defs/Name" }, "Name": { "enum": ["sales"] } })
    );
}
