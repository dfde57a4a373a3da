//! Verifiers in other languages, which run as commands.

use std::fs;

use repeval_simulator::Simulator;
use serde_json::json;

use super::{mixed, stored_run};
use crate::support::*;

/// Finds fault with the team `sales`. If it could see `MY_KEY`, the cause would show it.
const VERIFY: &str = r#"
    while read -r line; do
      trial=$(printf %s "$line" | cut -d'"' -f4)
      finding="{\"cause\":\"no-sales$MY_KEY\",\"path\":\"/team\",\"message\":\"never sales\"}"
      case "$line" in
        *'"output":{"team":"sales"}'*) findings=$finding ;;
        *) findings= ;;
      esac
      echo "{\"trial\":\"$trial\",\"findings\":[$findings]}"
    done
"#;

fn project_with_command(simulator: &Simulator) -> Project {
    let verifier = "
        format = 1

        [[commands]]
        layer = 'semantics'
        run = ['sh', 'verify.sh']
    ";
    let project = Project::new(simulator, 4);
    project
        .write_text("suite/verify.sh", VERIFY)
        .write_text("suite/v.toml", verifier)
        .manifest("verifier = 'v.toml'", &model("m", simulator, ""));
    project
}

#[test]
fn a_command_runs_only_when_allowed_and_sees_no_key() {
    let simulator = mixed();
    let project = project_with_command(&simulator);
    project.exits(2, RUN).says("pass --allow-commands");
    assert_eq!(simulator.count(), 0);

    project
        .with_variable("MY_KEY", "canary", &format!("{RUN} --allow-commands"))
        .exits(0);
    assert_eq!(
        fields(&project.trial("t1")["findings"][1], "layer cause rule path"),
        "semantics rule no-sales /team"
    );
    assert_eq!(project.trial("t2")["success"], true);
}

#[test]
fn a_commands_script_is_frozen_with_the_run() {
    let simulator = mixed();
    let project = project_with_command(&simulator);
    project.ok(&format!("{RUN} --allow-commands"));

    let rescore = "rescore run.db --verifier suite/v.toml --allow-commands";
    project.ok(rescore).prints("Nothing changed");
    project.edit(
        "suite/verify.sh",
        r#"{"team":"sales"}"#,
        r#"{"team":"billing"}"#,
    );
    project.ok(rescore).prints("pass → fail rule no-sales 2");

    fs::remove_dir_all(project.path("suite")).unwrap();
    project.write_lines("labels.jsonl", [json!({ "id": "t1", "expect": null })]);
    project.ok("rescore run.db --labels labels.jsonl --allow-commands");
    let causes: String = project.query(
        "SELECT group_concat(cause) FROM findings WHERE scoring = 'relabelled' AND task = 't1'",
    );
    assert_eq!(causes, "rule");
}

struct BrokenCommand {
    name: &'static str,
    script: &'static str,
    timeout_s: f64,
    message: &'static str,
}

const BROKEN_COMMANDS: [BrokenCommand; 3] = [
    BrokenCommand {
        name: "crashes",
        script: "echo boom >&2; exit 1",
        timeout_s: 30.0,
        message: "ended without an answer: boom",
    },
    BrokenCommand {
        name: "babbles",
        script: "while read x; do echo hello; done",
        timeout_s: 30.0,
        message: "but printed",
    },
    BrokenCommand {
        name: "hangs",
        script: "sleep 60",
        timeout_s: 0.5,
        message: "gave no answer within 0.5 s",
    },
];

#[test]
fn a_broken_command_is_the_verifiers_fault_and_never_the_models() {
    let project = stored_run();
    for BrokenCommand {
        name,
        script,
        timeout_s,
        message,
    } in BROKEN_COMMANDS
    {
        let verifier = format!(
            "
            format = 1
            name = '{name}'

            [[commands]]
            run = ['sh', '-c', '{script}']
            timeout_s = {timeout_s}
            "
        );
        project.write_text("v.toml", &verifier);
        project
            .ok("rescore run.db --verifier v.toml --allow-commands")
            .prints("not the model's fault");

        let right = &project.trials_by_task(name)[2];
        assert_eq!(
            fields(right, "structure semantics success"),
            "pass unscored false"
        );
        assert_eq!(causes(right), ["verifier_error"]);
        assert!(
            fields(&right["findings"][0], "message").contains(message),
            "{right}"
        );
    }
}
