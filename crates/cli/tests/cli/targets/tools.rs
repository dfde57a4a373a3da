//! The tool calls that a target reports.

use super::*;

const REPORTING: &str = r#"
    import json, sys
    def refund(amount):
        return {"name": "refund", "arguments": {"amount": amount}}
    CALLS = {
        "t0": [refund(5)],
        "t1": [],
        "t2": [refund(5), refund("five")],
        "t3": [refund(5), refund(500)],
        "t4": [refund(5), {"function": {"name": "delete", "arguments": "{}"}}],
        "t5": [refund(5)],
    }
    for line in sys.stdin:
        task = json.loads(line)["task"]
        output = None if task == "t5" else {"team": "billing"}
        print(json.dumps({"output": output, "tool_calls": CALLS[task]}))
"#;

fn project_with(kind: &str) -> Project {
    let tool = format!(
        "
        [tools.refund]
        {kind}
        parameters = {{ type = 'object', properties = {{ amount = {{ type = 'number' }} }} }}
        authorize = 'arguments.amount < 100'
        "
    );
    let project = project_of(&format!("{KEPT_ALIVE}{tool}"), 6);
    let verifier = "format = 1\n[protocol]\ncalls = { refund = { min = 1 } }";
    project
        .edit(
            "suite/suite.toml",
            "tasks = ",
            "tools = ['refund']\ntasks = ",
        )
        .edit(
            "suite/suite.toml",
            "name = ",
            "verifier = 'verifier.toml'\nname = ",
        )
        .write("suite/verifier.toml", verifier)
        .write_text("suite/app.py", REPORTING);
    project
}

#[test]
fn reported_calls_are_judged_and_never_run() {
    let runnable = "kind = 'command'\nrun = ['true']\nsandbox = 'none'";
    for kind in ["kind = 'reported'", runnable] {
        let project = project_with(kind);
        project.ok(RUN_IT);
        assert_eq!(
            outcomes(&project),
            [
                "ok",
                "missing_call",
                "bad_arguments",
                "unauthorized_action",
                "unknown_tool",
                "empty"
            ]
        );
        assert_eq!(project.count("calls"), 6);
        assert_eq!(project.count("tool_calls WHERE executed IS NOT NULL"), 0);
    }
}

#[test]
fn without_declared_tools_its_calls_fail_nothing() {
    let project = project_of(KEPT_ALIVE, 5);
    project.write_text("suite/app.py", REPORTING).ok(RUN_IT);
    assert_eq!(outcomes(&project), ["ok"; 5]);
}

#[test]
fn a_model_cannot_be_offered_a_tool_that_nothing_runs() {
    project_with("kind = 'reported'")
        .exits(2, "validate suite --model ollama/x")
        .says("it is only reported");
}
