//! Judging stored replies again, and verifiers in other languages.

use std::fs;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

const LENIENT: &str = "format = 1\nname = 'lenient'\ntolerate = ['code_fence']\n";

/// `t0` is fenced and `t1` is wrong.
fn mixed() -> Simulator {
    Simulator::start(|request| match task_of(request) {
        0 => request.reply(format!("```json\n{RIGHT}\n```")),
        1 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    })
}

/// A finished run, with its provider and its suite gone.
fn stored_run() -> Project {
    let simulator = mixed();
    let project = Project::new(&simulator, 4);
    project.ok(RUN);
    fs::remove_dir_all(project.path("suite")).unwrap();
    project
}

#[test]
fn a_new_verifier_adds_a_post_hoc_scoring_and_the_frozen_one_stays_the_default() {
    let project = stored_run();
    let before = project.rows("trials");
    let output = project
        .write("lenient.toml", LENIENT)
        .ok("rescore run.db --verifier lenient.toml");
    output
        .prints("success 50.0% 2/4")
        .prints("75.0% 3/4")
        .prints("1 trial flipped")
        .prints("fail → pass code_fence 1");
    assert_eq!(project.rows("trials"), before);
    project
        .ok("report run.db --scoring lenient")
        .prints("lenient (post hoc)")
        .prints("code_fence (tolerated)");
    let causes = |flags| {
        project
            .rows(flags)
            .iter()
            .map(|row| fields(row, "layer cause path trials tolerated post_hoc"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        causes("causes"),
        [
            "structure code_fence  1 false false",
            "semantics wrong_value /team 1 false false"
        ]
    );
    assert_eq!(
        causes("causes --scoring lenient")[0],
        "structure code_fence  1 true true"
    );
    project
        .exits(2, "report run.db --scoring lenent")
        .says("did you mean `lenient`?");
}

#[test]
fn the_same_verifier_changes_nothing_and_an_edited_one_replaces_nothing() {
    let project = stored_run();
    project
        .write("plain.toml", "format = 1 # only a comment")
        .ok("rescore run.db --verifier plain.toml")
        .prints("`frozen` already has");
    project
        .write("lenient.toml", LENIENT)
        .ok("rescore run.db --verifier lenient.toml");
    let bytes = fs::read(project.path("run.db")).unwrap();
    project
        .ok("rescore run.db --verifier lenient.toml")
        .prints("Nothing changed");
    assert_eq!(fs::read(project.path("run.db")).unwrap(), bytes);
    project
        .edit("lenient.toml", "code_fence", "wrong_value")
        .ok("rescore run.db --verifier lenient.toml")
        .prints("`lenient-2`");
    assert_eq!(project.count("scoring"), 3);
}

#[test]
fn corrected_labels_are_checked_and_applied() {
    let project = stored_run();
    let relabel = |id: &str, expect| {
        project.write_lines("labels.jsonl", [json!({ "id": id, "expect": expect })])
    };
    relabel("t11", json!({ "team": "sales" }))
        .exits(2, "rescore run.db --labels tickets=labels.jsonl")
        .says("labels.jsonl:1: the run has no task `t11`");
    relabel("t1", json!({ "tean": "sales" }))
        .exits(2, "rescore run.db --labels tickets=labels.jsonl")
        .says("the schema lacks");
    relabel("t1", json!({ "team": { "$any": ["sales", "billing"] } }));
    project
        .ok("rescore run.db --labels tickets=labels.jsonl --name fixed")
        .prints("fail → pass wrong_value 1");
    assert_eq!(
        ["rates", "rates --scoring fixed"].map(|table| fields(&project.rows(table)[0], "passed n")),
        ["2 4", "3 4"]
    );
}

#[test]
fn replies_after_a_resume_are_judged_by_every_scoring_and_a_changed_scorer_adds_one() {
    let simulator = Simulator::start(|request| match request.number {
        2 => Response::error(402, "no credit"),
        _ => request.reply(format!("```\n{RIGHT}\n```")),
    });
    let project = Project::new(&simulator, 5);
    project.exits(3, "run suite --out run.db --concurrency 1");
    project
        .write("lenient.toml", LENIENT)
        .ok("rescore run.db --verifier lenient.toml");
    project
        .database()
        .execute_batch("UPDATE scoring SET scorer_version = 0, hash = 'older' WHERE id = 1")
        .unwrap();
    project
        .ok("resume run.db")
        .says("the new scoring `frozen-scorer-");
    let passed = "SELECT group_concat(passed, ' ') FROM (SELECT sum(success) || '/' || count(success) AS passed FROM scores GROUP BY scoring)";
    assert_eq!(project.query::<String>(passed), "0/5 0/5 5/5");
}

const VERIFY: &str = r#"while read -r line; do
  trial=$(printf %s "$line" | cut -d'"' -f4)
  case "$line" in
    *'"output":{"team":"sales"}'*) findings="{\"cause\":\"no-sales$MY_KEY\",\"path\":\"/team\",\"message\":\"never sales\"}" ;;
    *) findings= ;;
  esac
  echo "{\"trial\":\"$trial\",\"findings\":[$findings]}"
done"#;

#[test]
fn a_command_is_frozen_runs_only_when_allowed_and_sees_no_key() {
    let simulator = mixed();
    let project = Project::new(&simulator, 4);
    project.write("suite/verify.sh", VERIFY).write(
        "suite/v.toml",
        "format = 1\n[[commands]]\nlayer = 'semantics'\nrun = ['sh', 'verify.sh']",
    );
    project
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""))
        .exits(2, RUN)
        .says("pass --allow-commands");
    assert_eq!(simulator.count(), 0);
    Output::of(
        project
            .command("run suite --out run.db --allow-commands")
            .env("MY_KEY", "canary")
            .spawn()
            .unwrap(),
    )
    .exits(0);
    assert_eq!(
        fields(&project.trial("t1")["findings"][1], "layer cause rule path"),
        "semantics rule no-sales /team"
    );
    assert_eq!(project.trial("t2")["success"], true);

    project
        .ok("rescore run.db --verifier suite/v.toml --allow-commands")
        .prints("Nothing changed");
    project
        .edit("suite/verify.sh", "sales\"}'", "billing\"}'")
        .ok("rescore run.db --verifier suite/v.toml --allow-commands")
        .prints("pass → fail rule no-sales 2");
    fs::remove_dir_all(project.path("suite")).unwrap();
    project
        .write_lines("labels.jsonl", [json!({ "id": "t1", "expect": null })])
        .ok("rescore run.db --labels labels.jsonl --allow-commands");
    assert_eq!(
        project.query::<String>(
            "SELECT group_concat(cause) FROM findings WHERE scoring = 'relabelled' AND task = 't1'"
        ),
        "rule"
    );
}

#[test]
fn a_broken_command_is_the_verifiers_fault_and_never_the_models() {
    let project = stored_run();
    for (name, script, message) in [
        (
            "crashes",
            "echo boom >&2; exit 1",
            "ended without an answer: boom",
        ),
        (
            "babbles",
            "while read x; do echo hello; done",
            "but printed",
        ),
        ("hangs", "sleep 60", "gave no answer within 0.5 s"),
    ] {
        project.write(
            "v.toml",
            format!(
                "format = 1\nname = '{name}'\n[[commands]]\nrun = ['sh', '-c', '{script}']\ntimeout_s = {}",
                if name == "hangs" { 0.5 } else { 30.0 }
            ),
        );
        project
            .ok("rescore run.db --verifier v.toml --allow-commands")
            .prints("not the model's fault");
        let trials = project.rows(&format!("trials --scoring {name}"));
        let trial = trials.iter().find(|trial| trial["task"] == "t2").unwrap();
        assert_eq!(
            (
                fields(trial, "structure semantics success").as_str(),
                causes(trial)
            ),
            ("pass unscored false", vec!["verifier_error"])
        );
        assert!(
            trial["findings"][0]["message"]
                .as_str()
                .unwrap()
                .contains(message),
            "{trial}"
        );
    }
}

#[test]
fn mistakes_in_a_verifier_are_all_named_and_add_nothing() {
    let project = stored_run();
    let verifier = "format = 1\ntolerate = ['truncated']\n[fields.team]\ncompare = 'sett'\n\
                    [[rules]]\nname = 'a'\nassert = 'outptu.team == 1'\n[[rules]]\nname = 'a'\nassert = '1 +'\nfamilies = ['ticket']";
    let output = project
        .write("v.toml", verifier)
        .exits(2, "rescore run.db --verifier v.toml")
        .says("v.toml:2: `truncated` leaves no output");
    let output = output
        .says(r#"write [fields."/team"]"#)
        .says("did you mean `set`?")
        .says("v.toml:7: the expression names `outptu`");
    output
        .says("already a rule named `a`")
        .says("v.toml:10: this is not CEL")
        .says("did you mean `tickets`?");
    assert_eq!(project.count("scoring"), 1);
    project
        .write("v.toml", "format = 1\n[fields.'/taem']\ngrounded = true")
        .ok("rescore run.db --verifier v.toml")
        .says("no schema has the field /taem");
}

#[test]
fn a_scoring_starts_from_the_frozen_one_unless_another_is_named() {
    let project = stored_run();
    project
        .write("l.csv", "id,expect.team\nt1,sales")
        .ok("rescore run.db --labels l.csv")
        .prints("75.0% 3/4");
    project
        .write("lenient.toml", LENIENT)
        .ok("rescore run.db --verifier lenient.toml")
        .prints("made from `frozen`")
        .prints("75.0% 3/4");
    let both = project.ok("rescore run.db --verifier lenient.toml --scoring relabelled");
    both.prints("made from `relabelled`")
        .prints("100% 4/4")
        .prints("1 trial flipped");
}
