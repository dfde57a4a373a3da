//! What a user wrote, and no trial would feel: each gets a warning with its place.

use serde_json::{Value, json};

use crate::support::*;

const IDLE_VERIFIER: &str = r#"
    format = 1
    tolerate = ["code_fence", "extra_call", "ungrounded", "wrong_decision"]
    confidence = "/team"
    [[rules]]
    name = "never"
    layer = "decision"
    assert = "false"
    [[rules]]
    name = "polite"
    layer = "protocol"
    assert = "false"
    families = []
    [fields."/team"]
    tolerance = 0.5
    compare = "set"
    [fields."/lines/sku"]
    compare = "normalized"
    [fields."/lines/*/price"]
    tolerance = 0.01
    [fields."/memo"]
"#;

fn invoice_schema() -> Value {
    let line = json!({
        "type": "object",
        "properties": { "sku": { "type": "string" }, "price": { "type": "number" } },
    });
    json!({
        "type": "object",
        "properties": {
            "team": { "type": "string", "default": "billing" },
            "currency": { "type": "string", "default": "EUR" },
            "memo": { "type": ["string", "null"], "default": null },
            "unit": { "type": "string", "default": "kg" },
            "lines": { "type": "array", "items": line },
        },
        "required": ["team"],
    })
}

/// A suite of invoices, with a task for each of `labels`.
fn invoices(project: &Project, labels: &[Value]) {
    let tasks = labels.iter().enumerate().map(|(index, expect)| {
        let id = format!("t{index}");
        json!({ "id": id, "input": { "text": id }, "expect": expect })
    });
    project
        .write_json("suite/schema.json", &invoice_schema())
        .write_lines("suite/tasks.jsonl", tasks);
}

#[track_caller]
fn assert_names_what_is_idle(output: Output) {
    output
        .says("v.toml:2: `extra_call` cannot arise without tools")
        .says("v.toml:2: `ungrounded` cannot arise")
        .says("v.toml:2: `wrong_decision` cannot arise")
        .says("v.toml:3: the `confidence` at /team is never read")
        .says("v.toml:4: the decision rule `never` is not applied")
        .says("v.toml:8: the protocol rule `polite` is not applied")
        .says("v.toml:12: an empty `families` stands for all")
        .says("v.toml:13: `tolerance` does nothing for /team")
        .says("v.toml:13: `compare` does nothing for /team")
        .says("v.toml:16: no schema has the field /lines/sku")
        .says("v.toml:20: the field /memo has no setting")
        .never_says("code_fence")
        .never_says("/lines/*/price");
}

#[test]
fn a_check_that_can_never_apply_is_named_by_each_command() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let expect = json!({ "team": "billing", "lines": [{ "price": 2 }] });
    invoices(&project, std::slice::from_ref(&expect));
    project
        .write_text("suite/v.toml", IDLE_VERIFIER)
        .write_lines("o.jsonl", [json!({ "output": expect, "expect": expect })])
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""));

    assert_names_what_is_idle(project.ok("validate suite"));
    assert_names_what_is_idle(project.ok(RUN));
    assert_names_what_is_idle(project.ok("rescore run.db --verifier suite/v.toml"));
    assert_names_what_is_idle(
        project
            .ok("check o.jsonl --field output --schema suite/schema.json --verifier suite/v.toml"),
    );
}

#[test]
fn settings_that_nothing_reads_are_named() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let rest = "
        [families.tickets.variants.spare]
        prompt = 'prompt.md'
        [conditions.c]
        output = 'prompt_only'
        vars = { tone = 'brief', mood = 'calm' }
        repair_prompt = 'again.md'
        [tools.fetch]
        kind = 'documents'
        idempotency_key = '/key'
    ";
    let verifier = "
        format = 1
        apply_defaults = true
        [protocol.calls]
        fetch = 1
        [fields.'/team']
        compare = 'ignore_case'
        [families.tickets.fields.'/team']
        cites = 'documents'
    ";
    project
        .write("suite/prompt.md", "{{ input.text }} {{ vars.tone }}")
        .write("suite/again.md", "{{ errors }}")
        .write_text("suite/v.toml", verifier)
        .manifest("verifier = 'v.toml'", &(model("m", &simulator, "") + rest));
    project
        .ok("validate suite")
        .says("no condition uses the variant `spare`")
        .says("no template uses `vars.mood` under `c`")
        .never_says("vars.tone")
        .says("its `repair_prompt` is never sent")
        .says("no family offers the tool `fetch`")
        .says("`fetch` has no parameter at /key")
        .says("v.toml:2: no schema has a `default`")
        .says("v.toml:3: the calls to `fetch` are not counted")
        .says("every family has its own `fields`")
        .says("v.toml:7: the field /team `cites` documents, but no task can fetch any");
}

#[test]
fn a_label_that_needs_its_default_is_named_once_for_its_field() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let label = json!({ "team": "billing", "currency": "EUR", "memo": null, "unit": "g" });
    let either = json!({ "unit": { "$any": ["kg", { "$absent": true }] } });
    invoices(&project, &[label.clone(), label.clone(), either]);
    project.write_lines("o.jsonl", [json!({ "output": label, "expect": label })]);

    for command in [
        "validate suite",
        "check o.jsonl --field output --schema suite/schema.json",
    ] {
        let output = project
            .ok(command)
            .says("a label for /currency is the schema's default, \"EUR\"")
            .says("a label for /memo is the schema's default, null");
        assert_eq!(output.stderr.matches("apply_defaults = true").count(), 2);
    }

    project.ok("init own --schema suite/schema.json --tasks suite/tasks.jsonl");
    assert!(
        project
            .read("own/verifier.toml")
            .contains("\napply_defaults = true\n")
    );
    project.ok("validate own").never_says("default");
}

#[test]
fn the_arguments_of_a_wanted_call_are_held_against_the_parameters() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let properties = json!({ "days": { "type": "integer" }, "unit": { "default": "C" } });
    let task = json!({
        "id": "a",
        "input": { "text": "a" },
        "tools": [
            { "name": "weather", "parameters": { "json": { "properties": properties } } },
            { "name": "time" },
        ],
        "expect_calls": [
            { "name": "weather", "arguments": { "days": "two", "unit": "C" } },
            { "name": "time", "arguments": { "zone": "UTC" } },
        ],
    });
    let rest = model("m", &simulator, "") + &only_condition("tool_calls");
    project
        .write_lines("suite/tasks.jsonl", [task])
        .manifest("", &rest)
        .ok("validate suite")
        .says("the schema cannot express the label for /*/arguments/days")
        .says("a label for /*/arguments/unit is the schema's default")
        .says("a label for /*/arguments/zone, where the schema has no fields")
        .never_says("accepts any JSON");
}

#[test]
fn labels_that_check_cannot_judge_are_named() {
    let project = Project::new(&always_right(), 1);
    let output = json!({ "team": "billing" });
    let records = [
        json!({ "output": output, "expect": {} }),
        json!({ "output": output, "decision": "refuse" }),
        json!({ "output": output, "expected": { "team": "sales" } }),
    ];
    project
        .write_lines("o.jsonl", records)
        .ok("check o.jsonl --field output --schema suite/schema.json")
        .says("o.jsonl:1: `expect` is empty")
        .says("o.jsonl:2: the decision `refuse` is not among")
        .says("o.jsonl:3: `expected` is not read");
}

#[test]
fn of_equally_near_ids_a_hint_always_names_the_same() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let task = |index| json!({ "id": format!("task-{index}"), "input": { "text": "t0" } });
    let labels = [
        json!({ "id": "task-x", "expect": { "team": "sales" } }),
        json!({ "id": "task-1", "expect_calls": [] }),
    ];
    project
        .write_lines("suite/tasks.jsonl", (0..10).map(task))
        .write_lines("l.jsonl", labels)
        .ok(RUN);
    project
        .exits(2, "rescore run.db --labels l.jsonl")
        .says("did you mean `task-9`?")
        .says("l.jsonl:2: this task is not answered by tool calls");
}

#[test]
fn warnings_are_grouped_and_those_left_out_are_counted() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let fields = || (0..80).map(|index| format!("f{index}"));
    let properties: Value = fields()
        .map(|field| (field, json!({ "type": "string" })))
        .collect();
    let nulls: Value = fields().map(|field| (field, Value::Null)).collect();
    let task = |id| json!({ "id": id, "input": { "text": "x" }, "expect": nulls });
    let vars: Vec<_> = fields().map(|field| format!("{field} = 1")).collect();
    let condition = only_condition("prompt_only") + &format!("vars = {{ {} }}", vars.join(", "));
    project
        .write_json("suite/schema.json", &json!({ "properties": properties }))
        .write_lines("suite/tasks.jsonl", (0..4).map(task));

    let output = project
        .ok("validate suite")
        .says("allow null there (and on 3 more lines)")
        .says("and 75 more warnings about null labels");
    assert_eq!(output.stderr.lines().count(), 6);

    project
        .write(
            "suite/tasks.jsonl",
            r#"{"id": "a", "input": {"text": "x"}}"#,
        )
        .manifest("", &(model("m", &simulator, "") + &condition))
        .ok("validate suite")
        .says("and 20 more warnings, from here on");
}
