//! The gate, which lets a call take effect only if it is valid, authorized and new.

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use super::{RUN_COMMANDS, gates, turn_of};
use crate::support::*;

/// An output, or arguments, that the gate lets through.
const ALLOWED: &str = r#"{"team":"billing","about":"k"}"#;

/// The tool `act`, which appends its arguments to the file `log` and then runs `afterwards`. Only
/// the team `billing` may use it, and only once for each `about`.
fn logging_tool(project: &Project, afterwards: &str) -> String {
    format!(
        r#"
        [tools.act]
        kind = 'command'
        sandbox = 'none'
        run = ['sh', '-c', 'cat >> {log}; {afterwards} echo done']
        parameters = 'schema.json'
        authorize = 'arguments.team == "billing"'
        idempotency_key = '/about'
        "#,
        log = project.path("log").display()
    )
}

/// One task, whose model may call `logging_tool`.
fn project_offering_act(simulator: &Simulator, afterwards: &str) -> Project {
    let project = Project::new(simulator, 1);
    let tool = logging_tool(&project, afterwards);
    let model = model("m", simulator, "");
    project.manifest("", &format!("tools = ['act']{tool}{model}"));
    project
}

fn act(team: &str, about: &str) -> (&'static str, Value) {
    ("act", json!({ "team": team, "about": about }))
}

#[test]
fn the_gate_lets_only_valid_authorized_and_new_calls_execute() {
    let calls = [
        act("nobody", "k1"),
        act("sales", "k1"),
        act("billing", "k1"),
        act("billing", "k1"),
        act("billing", "$(k2)"),
        ("act", json!({ "team": "billing" })),
    ];
    let simulator = Simulator::start(move |request| match turn_of(request) {
        0 => request.call_tools(&calls),
        _ => request.reply(RIGHT),
    });
    let project = project_offering_act(&simulator, "");
    project
        .exits(2, RUN)
        .says("the tool `act` runs")
        .says("--allow-commands");
    project.ok(RUN_COMMANDS);

    let trial = project.trial("t0");
    assert_eq!(
        gates(&trial),
        "invalid unauthorized passed! duplicate passed! invalid"
    );
    assert_eq!(
        causes(&trial),
        ["bad_arguments", "repeated_call", "unauthorized_action"]
    );
    let unauthorized = &trial["tool_calls"][1];
    assert_eq!(
        fields(
            &unauthorized["steps"],
            "parse validate authorize deduplicate"
        ),
        "passed passed stopped not_reached"
    );
    let executed = r#"
        {"team":"billing","about":"k1"}
        {"team":"billing","about":"$(k2)"}
    "#;
    assert_eq!(project.read("log"), unindent(executed));
}

#[test]
fn an_execution_cut_off_by_a_crash_is_unknown_and_is_never_repeated() {
    let simulator = Simulator::start(|request| match turn_of(request) {
        0 | 1 => request.call_tools(&[act("billing", "k")]),
        _ => request.reply(RIGHT),
    });
    // The tool kills the run that started it.
    let project = project_offering_act(&simulator, "kill -9 $PPID;");
    assert_eq!(Output::of(project.spawn(RUN_COMMANDS)).code, None);
    project.exits(2, "resume run.db").says("--allow-commands");
    project.ok("resume run.db --allow-commands");

    let trial = project.trial("t0");
    assert_eq!(
        fields_of_each(items(&trial["tool_calls"]), "gate executed"),
        ["passed null", "duplicate false"]
    );
    assert_eq!(project.read("log").lines().count(), 1);
}

#[test]
fn a_final_output_is_delivered_through_the_same_gate() {
    let replies = [
        ALLOWED.to_owned(),
        ALLOWED.replace("billing", "sales"),
        ALLOWED.replace("billing", "x"),
        plainly_fenced(ALLOWED),
        RIGHT.to_owned(),
    ];
    let simulator = Simulator::start(move |request| request.reply(&replies[task_of(request)]));
    let project = Project::new(&simulator, 5);
    let tool = logging_tool(&project, "");
    let model = model("m", &simulator, "");
    let rest = format!(
        "
        deliver = 'act'
        fixtures = 'f.jsonl'
        {tool}
        {model}
        "
    );
    let delivered_twice = json!({
        "id": "twice",
        "replies": [ALLOWED],
        "deliveries": 2,
        "executions": 1,
        "verdicts": { "protocol": "pass" },
    });
    project
        .manifest("", &rest)
        .write_lines("suite/f.jsonl", [delivered_twice]);
    project.ok(RUN_COMMANDS);

    let outcomes: Vec<_> = project
        .trials_by_task("frozen")
        .iter()
        .map(|trial| format!("{} {}", gates(trial), fields(trial, "structure protocol")))
        .collect();
    let expected = [
        "passed! pass pass",
        "unauthorized pass fail",
        "invalid fail unscored",
        "unparsable fail unscored",
        "invalid pass fail",
    ];
    assert_eq!(outcomes, expected);
    assert_eq!(project.read("log"), format!("{ALLOWED}\n"));

    project.edit("suite/f.jsonl", r#""executions":1"#, r#""executions":2"#);
    project
        .exits(1, "validate suite")
        .says("2 executions expected, but there were 1");
}

#[test]
fn a_repair_does_not_deliver_a_second_time() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply(r#"{"team":"billing","about":""}"#),
        _ => request.reply(ALLOWED),
    });
    let verifier = "
        format = 1

        [[decisions]]
        name = 'd'
        when = 'true'
        null = ['/about']
    ";
    let project = Project::new(&simulator, 1);
    let tool = logging_tool(&project, "");
    let model = model("m", &simulator, "");
    let rest = format!(
        "
        deliver = 'act'
        {tool}
        {model}
        [conditions.c]
        output = 'prompt_only'
        repairs = 1
        "
    );
    project
        .write_text("suite/v.toml", verifier)
        .manifest("verifier = 'v.toml'", &rest);
    project.ok(RUN_COMMANDS);
    assert_eq!(gates(&project.trial("t0")), "passed! duplicate");
    assert_eq!(project.read("log").lines().count(), 1);
}
