//! Tools that are commands: their limits, and the sandbox.

use std::fs;
use std::os::unix::fs::symlink;

use repeval_simulator::Simulator;
use serde_json::json;

use super::{RUN_COMMANDS, turn_of};
use crate::support::*;

fn calling_once() -> Simulator {
    Simulator::start(|request| match turn_of(request) {
        0 => request.call_tools(&[("act", json!({}))]),
        _ => request.reply(RIGHT),
    })
}

/// One task, and a tool with these settings, which runs `suite/tool.sh`.
fn project_with_tool(simulator: &Simulator, settings: &str) -> Project {
    let tool = format!(
        "
        tools = ['act']

        [tools.act]
        kind = 'command'
        parameters = {{}}
        run = ['bash', 'tool.sh']
        files = ['data/declared.txt']
        {settings}
        "
    );
    let project = Project::new(simulator, 1);
    project
        .write("suite/data/declared.txt", "declared")
        .manifest("", &(tool + &model("m", simulator, "")));
    project
}

/// Runs the suite with a key in its environment, and returns what the model is told of `script`.
fn result_of(project: &Project, script: &str) -> String {
    project.write("suite/tool.sh", script);
    project
        .with_variable("OPENAI_API_KEY", "canary-123", RUN_COMMANDS)
        .exits(0);
    fields(&project.trial("t0")["tool_calls"][0], "result")
}

#[test]
fn a_command_has_a_timeout_and_an_output_cap_and_its_failure_is_told_to_the_model() {
    struct Case {
        script: &'static str,
        limit: &'static str,
        message: &'static str,
    }
    let cases = [
        Case {
            script: "sleep 60",
            limit: "timeout_s = 0.3",
            message: "did not finish within 0.3 s",
        },
        Case {
            script: "yes",
            limit: "max_output_bytes = 1000",
            message: "printed more than 1000 bytes",
        },
        Case {
            script: "echo oops >&2; exit 3",
            limit: "",
            message: "(exit status: 3): oops",
        },
        Case {
            script: "seq 1 10000 >&2; echo REASON >&2; exit 1",
            limit: "",
            message: "(exit status: 1): REASON",
        },
    ];
    for case in cases {
        let simulator = calling_once();
        let project = project_with_tool(&simulator, &format!("sandbox = 'none'\n{}", case.limit));
        let result = result_of(&project, case.script);
        assert!(result.contains(case.message), "{result}");
    }
}

#[test]
fn leaving_at_once_ends_a_tool() {
    use rustix::process::{Pid, Signal, kill_process};

    let simulator = calling_once();
    let project = project_with_tool(&simulator, "sandbox = 'none'");
    let id_file = project.path("id");
    let script = format!(
        "echo $$ > {0}.new; mv {0}.new {0}; exec sleep 600",
        id_file.display()
    );
    project.write("suite/tool.sh", script);
    let mut run = project.spawn(RUN_COMMANDS);
    wait_until(|| id_file.exists());
    // Two signals that come together count as one.
    while run.try_wait().unwrap().is_none() {
        kill_process(Pid::from_child(&run), Signal::INT).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    Output::of(run).exits(130);
    wait_until(|| project.has_ended(project.read("id").trim()));
}

/// The names of the things that a tool with these settings manages to do.
fn what_a_tool_can_do(settings: &str) -> String {
    let simulator = calling_once();
    let project = project_with_tool(&simulator, settings);
    let script = format!(
        r#"
        try() {{ if (eval "$2") >/dev/null 2>&1; then printf '%s ' $1; fi; }}
        try declared 'cat data/declared.txt'
        try undeclared 'cat {tasks}'
        try write 'touch new'
        try network 'exec 3<>/dev/tcp/127.0.0.1/{port}'
        try key 'env | grep canary'
        "#,
        tasks = project.path("suite/tasks.jsonl").display(),
        port = simulator.port()
    );
    result_of(&project, &unindent(&script))
}

/// The same script also runs without the sandbox, which shows that its tries can succeed.
#[test]
#[ignore = "needs bubblewrap"]
fn the_sandbox_has_no_network_no_writes_and_only_the_declared_files() {
    assert_eq!(
        what_a_tool_can_do("sandbox = 'none'"),
        "declared undeclared write network"
    );
    assert_eq!(what_a_tool_can_do(""), "declared");
}

#[test]
fn without_a_working_sandbox_the_suite_must_choose_to_go_without() {
    let simulator = always_right();
    let model = model("m", &simulator, "");
    let rest = format!(
        "
        deliver = 'act'

        [tools.act]
        kind = 'command'
        parameters = {{}}
        run = ['cat']

        {model}
        "
    );
    let project = Project::new(&simulator, 1);
    project.manifest("", &rest);
    let programs = project.path("bin");
    fs::create_dir(&programs).unwrap();
    symlink("/usr/bin/false", programs.join("bwrap")).unwrap();

    project
        .with_variable("PATH", programs, RUN_COMMANDS)
        .exits(2)
        .says("sandbox = \"none\"");
    assert_eq!(simulator.count(), 0);
}
