//! Graded scores: how they are stored, shown and rescored, and how a verifier asks for them.

mod check;
mod settings;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

const FORMAT_1: &[u8] = include_bytes!("../../files/format-1.db");

const VALUES: &str = "concat_ws(' ', field_accuracy, values_right, values_wanted, values_given)";

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "team": { "enum": ["billing", "sales"] },
            "tags": { "type": "array", "items": { "type": "string" } },
            "note": { "type": ["string", "null"] },
            "more": { "type": "string" },
        },
    })
}

fn label() -> Value {
    json!({ "team": "billing", "tags": ["a", "b"], "note": null })
}

/// Has one tag right, and an unlabelled key.
fn partly_right() -> Value {
    json!({ "team": "sales", "tags": ["a", "c"], "note": "x", "more": "y" })
}

/// The first task is answered rightly, the second in part, the third in a fence, and the last not.
fn simulator() -> Simulator {
    Simulator::start(|request| match task_of(request) {
        0 => request.reply(label()),
        1 => request.reply(partly_right()),
        2 => request.reply(fenced(&label().to_string())),
        _ => Response::error(400, "no"),
    })
}

fn project(simulator: &Simulator, verifier: &str) -> Project {
    let task = |number| {
        let id = format!("t{number}");
        json!({ "id": id, "input": { "text": id }, "expect": label() })
    };
    let project = Project::new(simulator, 0);
    project
        .write_json("suite/schema.json", &schema())
        .write_lines("suite/tasks.jsonl", (0..4).map(task))
        .write("suite/v.toml", format!("format = 1\n{verifier}"))
        .manifest("verifier = 'v.toml'", &model("m", simulator, ""));
    project
}

/// One column of each trial, in the order of their tasks.
#[track_caller]
fn column(project: &Project, expression: &str, from: &str) -> String {
    project.query(&format!(
        "SELECT group_concat({expression}, ' | ' ORDER BY task) FROM {from}"
    ))
}

#[test]
fn grades_are_stored_shown_and_changed_by_a_rescore() {
    let simulator = simulator();
    let verifier = "vote = '/team'\n[[scores]]\nname = 'tags'\nvalue = 'size(output.tags)'";
    let project = project(&simulator, verifier);
    project.ok(RUN);
    assert_eq!(
        column(&project, VALUES, "trials"),
        "1.0 3 3 3 | 0.25 1 3 4 | 0.0 0 3 0 | 0.0 0 3 0"
    );
    assert_eq!(
        column(&project, "scores", "trials"),
        r#"{"tags":2.0} | {"tags":2.0} | {"tags":null} | {"tags":null}"#
    );
    project
        .ok("show run.db t1")
        .prints("field_accuracy 25.0%; values: 1 right, 3 wanted, 4 given")
        .prints("vote: for a wrong value tags: 2")
        .prints("/note 0/1 0 0 1 /tags/* 1/2 0 1 0 /team 0/1 0 1 0");

    project.write(
        "new.toml",
        "format = 1\nunlabelled = 'wrong'\ntolerate = ['code_fence']",
    );
    project
        .ok("rescore run.db --verifier new.toml")
        .prints("field_accuracy 31.2%")
        .prints("56.2%")
        .prints("precision 57.1%");
    assert_eq!(
        column(&project, VALUES, "scores WHERE post_hoc"),
        "1.0 3 3 3 | 0.25 1 3 5 | 1.0 3 3 3 | 0.0 0 3 0"
    );
}

#[test]
fn a_command_gives_scores_and_a_bad_one_fails_gates_but_no_trial() {
    let script = r#"
        while read -r line; do
          trial=$(printf %s "$line" | cut -d'"' -f4)
          echo "{\"trial\":\"$trial\",\"scores\":{\"mine\":0.5}}"
        done
    "#;
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project
        .write_text("suite/score.sh", script)
        .write(
            "suite/v.toml",
            "format = 1\n[[commands]]\nrun = ['sh', 'score.sh']",
        )
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""));
    project.ok(&format!("{RUN} --allow-commands --gate mine>=0.5"));
    assert_eq!(column(&project, "scores ->> 'mine'", "trials"), "0.5 | 0.5");

    project.edit("suite/score.sh", "mine", "f1");
    project
        .ok("rescore run.db --verifier suite/v.toml --allow-commands --name bad")
        .prints("The verifier failed")
        .prints("No trial flipped");
    project
        .exits(1, "report run.db --scoring bad --gate success>=0")
        .prints("`f1` is one of repeval's own metrics");
}

#[test]
fn an_old_run_gains_grades_by_a_rescore() {
    let project = Project::empty();
    project.write("run.db", FORMAT_1);
    project.ok("rescore run.db").prints("field_accuracy");
    assert_eq!(project.count("trials WHERE field_accuracy IS NOT NULL"), 0);
    assert!(project.count("scores WHERE scoring LIKE '%-scorer-%' AND values_wanted > 0") > 0);
    project.ok("rescore run.db").prints("Nothing changed");
}

#[test]
fn a_resumed_scoring_of_an_older_scorer_is_not_graded_in_part() {
    let simulator = failing_with(no_credit(), |request| request.number == 1);
    let project = Project::new(&simulator, 3);
    Output::of(project.spawn(&format!("{RUN} --concurrency 1")));
    let as_if_older = "
        UPDATE scoring SET scorer_version = 1, hash = 'older';
        UPDATE score SET field_accuracy = NULL";
    project.database().execute_batch(as_if_older).unwrap();
    assert_eq!(project.count("trials WHERE status = 'pending'"), 2);

    project.ok("resume run.db");
    assert_eq!(project.count("trials WHERE field_accuracy IS NULL"), 3);
    assert_eq!(
        project.count("scores WHERE post_hoc AND field_accuracy = 1"),
        3
    );
}
