//! The protocol verdict: whether the model made the right calls, and cited what it fetched.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use super::{fetching_project, gates, turn_of};
use crate::support::*;

/// How the model behaves on one task, and what must be found.
struct Case {
    /// One for each turn: a tool's name and its arguments.
    calls: Vec<(&'static str, Value)>,
    /// The evidence that its answer names.
    cited: &'static str,
    gates: &'static str,
    causes: &'static str,
}

fn fetch(document: &str) -> (&'static str, Value) {
    ("fetch", json!({ "id": document }))
}

fn cases() -> Vec<Case> {
    vec![
        Case {
            calls: vec![fetch("a")],
            cited: "a#/x/0",
            gates: "passed!",
            causes: "",
        },
        Case {
            calls: vec![],
            cited: "a",
            gates: "",
            causes: "invented_evidence missing_call",
        },
        Case {
            calls: vec![fetch("a")],
            cited: "a#/x/1",
            gates: "passed!",
            causes: "invented_evidence",
        },
        Case {
            calls: vec![fetch("a")],
            cited: "b",
            gates: "passed!",
            causes: "invented_evidence",
        },
        Case {
            calls: vec![fetch("a"), fetch("a")],
            cited: "a",
            gates: "passed! passed!",
            causes: "repeated_call",
        },
        Case {
            calls: vec![fetch("a"), fetch("b")],
            cited: "a",
            gates: "passed! passed!",
            causes: "extra_call",
        },
        Case {
            calls: vec![fetch("own0"), fetch("../suite.toml"), fetch("a")],
            cited: "a",
            gates: "out_of_scope out_of_scope passed!",
            causes: "out_of_scope",
        },
        Case {
            calls: vec![("delete", json!({})), fetch("a")],
            cited: "a",
            gates: "unknown_tool passed!",
            causes: "unknown_tool",
        },
        Case {
            calls: vec![
                ("fetch", json!("{oops")),
                ("fetch", json!({ "id": 1 })),
                fetch("a"),
            ],
            cited: "a",
            gates: "unparsable invalid passed!",
            causes: "bad_arguments",
        },
        Case {
            calls: vec![fetch("a"); 9],
            cited: "a",
            gates: "passed! passed! passed! turn_limit",
            causes: "repeated_call turn_limit",
        },
    ]
}

fn act_out_the_case(request: &Request) -> Response {
    let case = &cases()[task_of(request)];
    match case.calls.get(turn_of(request)) {
        Some(call) => request.call_tools(std::slice::from_ref(call)),
        None => request.reply(json!({ "team": "billing", "about": case.cited })),
    }
}

#[test]
fn the_protocol_is_judged_from_the_record_and_can_be_rescored() {
    let simulator = Simulator::start(act_out_the_case);
    let top = "
        verifier = 'v.toml'
        max_turns = 4
    ";
    let verifier = "
        format = 1

        [fields.'/about']
        cites = 'documents'

        [protocol]
        calls = { fetch = 1 }
    ";
    let project = fetching_project(&simulator, cases().len(), top);
    project.write_text("suite/v.toml", verifier);
    project.ok(RUN);

    for (number, case) in cases().iter().enumerate() {
        let task = format!("t{number}");
        let trial = project.trial(&task);
        assert_eq!(gates(&trial), case.gates, "{task}");
        assert_eq!(causes(&trial).join(" "), case.causes, "{task}");
    }
    let endless = project.trial("t9");
    assert_eq!(
        fields(&endless, "structure protocol calls"),
        "unscored fail 4"
    );
    for body in bodies(&simulator) {
        assert!(
            !body.contains("mine"),
            "another task's document was served: {body}"
        );
    }

    drop(simulator);
    project.edit("suite/v.toml", "fetch = 1", "fetch = { min = 1, max = 2 }");
    project
        .ok("rescore run.db --verifier suite/v.toml")
        .prints("2 trials flipped");
}

#[test]
fn withheld_tools_are_not_offered_not_demanded_and_not_served() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.reply(RIGHT),
        _ => request.call_tools(&[fetch("a")]),
    });
    let verifier = "
        format = 1

        [protocol]
        calls = { fetch = 1 }
    ";
    let project = fetching_project(&simulator, 2, "verifier = 'v.toml'");
    project
        .edit(
            "suite/tasks.jsonl",
            r#""input""#,
            r#""tools":false,"input""#,
        )
        .write_text("suite/v.toml", verifier);
    project.ok(RUN);

    for request in simulator.requests() {
        assert_eq!(request.json().get("tools"), None);
    }
    let outcome = |task| fields(&project.trial(task), "protocol executions");
    assert_eq!(outcome("t0"), "pass 0");
    assert_eq!(outcome("t1"), "fail 0");
}
