//! Tools that are described in the prompt, and called in the reply.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use super::replying;
use crate::support::*;

const BOTH_WAYS: &str = "
    [factors.calls]
    native = {}
    prompted = { tool_calling = 'prompted' }
";
const DOCUMENTS: &str = "
    tools = ['fetch']

    [tools.fetch]
    kind = 'documents'
";

fn fetching(request: &Request) -> Response {
    if request.body.contains("the secret text") {
        return request.reply(RIGHT);
    }
    if request.body.contains("<tool_call>") {
        return request.reply(concat!(
            r#"Let me look. <tool_call>{"name": "fetch", "arguments": {"id": "a"}}</tool_call>"#,
            r#"<tool_call>{"name": "fetch", "arguments": {"id": "z"}}</tool_call>"#,
        ));
    }
    request.call_tools(&[
        ("fetch", json!({ "id": "a" })),
        ("fetch", json!({ "id": "z" })),
    ])
}

fn with_a_document(simulator: &Simulator, rest: &str) -> Project {
    let project = Project::new(simulator, 1);
    let documents = r#""documents":{"a":"the secret text"},"expect""#;
    project
        .edit("suite/tasks.jsonl", r#""expect""#, documents)
        .manifest("", &format!("{DOCUMENTS}{rest}"));
    project
}

#[test]
fn both_kinds_of_call_pass_one_gate_and_get_one_verdict_in_every_protocol() {
    let simulator = Simulator::start(fetching);
    let models = ONE_PROVIDER_PER_API.map(|api| model_of(api, api, &simulator, ""));
    let project = with_a_document(&simulator, &(models.concat() + BOTH_WAYS));
    project.ok(RUN);

    let trials = project.rows("trials");
    assert_eq!(trials.len(), 8);
    for trial in &trials {
        assert_eq!(
            fields(trial, "structure semantics protocol"),
            "pass pass fail"
        );
        let gates = fields_of_each(items(&trial["tool_calls"]), "name gate");
        assert_eq!(gates, ["fetch passed", "fetch out_of_scope"]);
    }
    let mut prompted = simulator.requests();
    prompted.retain(|request| request.body.contains("You can call these tools"));
    assert_eq!(prompted.len(), 8);
    assert!(
        prompted
            .iter()
            .all(|request| request.json().get("tools").is_none())
    );

    // Stored replies and results go through the same loop.
    project.ok("run suite --out again.db --reuse run.db");
    assert_eq!(simulator.count(), 16);
}

#[test]
fn a_template_that_shows_the_tools_replaces_the_harnesss_words_and_results_are_a_message() {
    let simulator = Simulator::start(fetching);
    let condition = only_condition("prompt_only") + "tool_calling = 'prompted'";
    let project = with_a_document(&simulator, &(model("m", &simulator, "") + &condition));
    project
        .write(
            "suite/prompt.md",
            "{{ input.text }}: <tool_call> {{ tools }}",
        )
        .ok(RUN);
    let messages = simulator.requests()[1].json()["messages"].take();
    assert_eq!(
        fields_of_each(items(&messages), "role"),
        ["user", "assistant", "user"]
    );
    assert!(fields(&messages[0], "content").contains(r#"[{"name":"fetch""#));
    let results = fields(&messages[2], "content");
    assert!(results.starts_with("<tool_result name=\"fetch\">\nthe secret text\n</tool_result>\n"));
}

#[test]
fn written_calls_are_judged_by_expect_calls() {
    let simulator = replying(&[
        r#"<tool_call>{"name": "a_b", "arguments": {"x": "</tool_call>"}}</tool_call>"#,
        "```json\n[{\"name\": \"a_b\", \"parameters\": {\"x\": \"</tool_call>\"}}]\n```",
        r#"<tool_call>{"name": "a_b", "arguments": "{\"x\": \"other\"}"}"#,
        r#"<tool_call>{"name": "a_b", "arguments": {"x": </tool_call>"#,
        r#"<tool_call>{"name": "a_b", "x": "</tool_call>"}</tool_call>"#,
        r#"<think><tool_call>{"name": "a_b"}</tool_call></think>I cannot."#,
        r#"<tool_call>{"name": "c", "arguments": {}}</tool_call>"#,
        "No <tool_call> fits.",
        r#"a_b(x="y")"#,
    ]);
    let task = |number: usize| {
        let call = json!({ "name": "a.b", "arguments": { "x": "</tool_call>" } });
        let calls: Vec<Value> = if number < 7 { vec![call] } else { Vec::new() };
        let id = format!("t{number}");
        let tool = json!({ "name": "a.b", "parameters": { "properties": { "x": {} } } });
        json!({ "id": id, "input": { "text": id }, "tools": [tool], "expect_calls": calls })
    };
    let project = Project::new(&simulator, 0);
    let condition = only_condition("tool_calls") + "tool_calling = 'prompted'";
    project
        .write_lines("suite/tasks.jsonl", (0..9).map(task))
        .manifest("", &(model("m", &simulator, "") + &condition))
        .ok(RUN);
    let trials = project.trials_by_task("frozen");
    let found: Vec<_> = trials.iter().map(|trial| causes(trial).join(" ")).collect();
    let wanted = [
        "",
        "",
        "wrong_value",
        "not_json",
        "not_json",
        "missing_call",
        "missing_call unknown_tool",
        "",
        "extra_call",
    ];
    assert_eq!(found, wanted);
    project
        .ok("rescore run.db --labels suite/tasks.jsonl")
        .prints("Nothing changed");

    project
        .write(
            "suite/verifier.toml",
            "format = 1\nname = 'again'\ntolerate = ['code_fence']",
        )
        .ok("rescore run.db --verifier suite/verifier.toml");
    let again = project.trials_by_task("again");
    assert_eq!(
        fields_of_each(&again, "output"),
        fields_of_each(&trials, "output")
    );
}

#[test]
fn prompted_calls_need_a_free_reply_but_no_tools_of_the_api() {
    let simulator = always_right();
    let local = "[models.small]\nprovider = 'local'\nmodel = 'x'\n";
    let condition = only_condition("prompt_only") + "tool_calling = 'prompted'";
    let project = with_a_document(&simulator, &format!("{local}{condition}"));
    project.ok("validate suite");
    project
        .edit("suite/suite.toml", "prompt_only", "json_schema")
        .exits(2, "validate suite")
        .says("prompted calls are written in the reply, which the `output` of `c` holds to JSON");
}
