//! Judging stored replies again, by another verifier or other labels.

mod commands;
mod latest;

use std::fs;

use repeval_simulator::Simulator;
use serde_json::json;

use crate::support::*;

const LENIENT: &str = "
    format = 1
    name = 'lenient'
    tolerate = ['code_fence']
";
const RESCORE_LENIENTLY: &str = "rescore run.db --verifier lenient.toml";

/// `t0` is fenced and `t1` is wrong.
fn mixed() -> Simulator {
    Simulator::start(|request| match task_of(request) {
        0 => request.reply(fenced(RIGHT)),
        1 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    })
}

/// A finished run of four tasks, with its provider and its suite gone, and `lenient.toml`.
fn stored_run() -> Project {
    let simulator = mixed();
    let project = Project::new(&simulator, 4);
    project.ok(RUN);
    fs::remove_dir_all(project.path("suite")).unwrap();
    project.write_text("lenient.toml", LENIENT);
    project
}

#[test]
fn a_new_verifier_adds_a_post_hoc_scoring_and_the_frozen_one_stays_the_default() {
    let project = stored_run();
    let trials_before = project.rows("trials");
    project
        .ok(RESCORE_LENIENTLY)
        .prints("success 50.0% 2/4")
        .prints("75.0% 3/4")
        .prints("1 trial flipped")
        .prints("fail → pass code_fence 1");
    assert_eq!(project.rows("trials"), trials_before);

    project
        .ok("report run.db --scoring lenient")
        .prints("lenient (post hoc)")
        .prints("code_fence (tolerated)");
    project
        .exits(2, "report run.db --scoring lenent")
        .says("did you mean `lenient`?");

    let columns = "layer cause path trials tolerated post_hoc";
    assert_eq!(
        fields_of_each(&project.rows("causes"), columns),
        [
            "structure code_fence  1 false false",
            "semantics wrong_value /team 1 false false"
        ]
    );
    let lenient_causes = project.rows("causes --scoring lenient");
    assert_eq!(
        fields(&lenient_causes[0], columns),
        "structure code_fence  1 true true"
    );
}

#[test]
fn the_same_verifier_changes_nothing_and_an_edited_one_replaces_nothing() {
    let project = stored_run();
    project.write("plain.toml", "format = 1 # only a comment");
    project
        .ok("rescore run.db --verifier plain.toml")
        .prints("`frozen` already has");

    project.ok(RESCORE_LENIENTLY);
    let bytes_before = project.read_bytes("run.db");
    project.ok(RESCORE_LENIENTLY).prints("Nothing changed");
    assert_eq!(project.read_bytes("run.db"), bytes_before);

    project.edit("lenient.toml", "code_fence", "wrong_value");
    project.ok(RESCORE_LENIENTLY).prints("`lenient-2`");
    assert_eq!(project.count("scoring"), 3);
}

#[test]
fn corrected_labels_are_checked_and_applied() {
    let project = stored_run();
    let relabel = "rescore run.db --labels tickets=labels.jsonl";

    let unknown_task = json!({ "id": "t11", "expect": { "team": "sales" } });
    project.write_lines("labels.jsonl", [unknown_task]);
    project
        .exits(2, relabel)
        .says("labels.jsonl:1: the run has no task `t11`");

    let unknown_field = json!({ "id": "t1", "expect": { "tean": "sales" } });
    project.write_lines("labels.jsonl", [unknown_field]);
    project.exits(2, relabel).says("the schema lacks");

    let either = json!({ "id": "t1", "expect": { "team": { "$any": ["sales", "billing"] } } });
    project.write_lines("labels.jsonl", [either]);
    project
        .ok(&format!("{relabel} --name fixed"))
        .prints("fail → pass wrong_value 1");
    let success = |table| fields(&project.rows(table)[0], "passed n");
    assert_eq!(success("rates"), "2 4");
    assert_eq!(success("rates --scoring fixed"), "3 4");
}

#[test]
fn a_scoring_starts_from_the_frozen_one_unless_another_is_named() {
    let project = stored_run();
    let labels = "
        id,expect.team
        t1,sales
    ";
    project.write_text("l.csv", labels);
    project
        .ok("rescore run.db --labels l.csv")
        .prints("75.0% 3/4");
    project
        .ok(RESCORE_LENIENTLY)
        .prints("made from `frozen`")
        .prints("75.0% 3/4");
    project
        .ok(&format!("{RESCORE_LENIENTLY} --scoring relabelled"))
        .prints("made from `relabelled`")
        .prints("100% 4/4")
        .prints("1 trial flipped");
}

#[test]
fn replies_after_a_resume_are_judged_by_every_scoring_and_a_changed_scorer_adds_one() {
    let simulator = Simulator::start(|request| match request.number {
        2 => no_credit(),
        _ => request.reply(plainly_fenced(RIGHT)),
    });
    let project = Project::new(&simulator, 5);
    project.exits(3, "run suite --out run.db --concurrency 1");
    project.write_text("lenient.toml", LENIENT);
    project.ok(RESCORE_LENIENTLY);

    let as_by_an_older_scorer =
        "UPDATE scoring SET scorer_version = 0, hash = 'older' WHERE id = 1";
    project
        .database()
        .execute_batch(as_by_an_older_scorer)
        .unwrap();
    project
        .ok("resume run.db")
        .says("the new scoring `frozen-scorer-");

    let passed_by_scoring: String = project.query(
        "SELECT group_concat(passed, ' ')
         FROM (SELECT sum(success) || '/' || count(success) AS passed
               FROM scores GROUP BY scoring)",
    );
    assert_eq!(passed_by_scoring, "0/5 0/5 5/5");
}

#[test]
fn mistakes_in_a_verifier_are_all_named_and_add_nothing() {
    let project = stored_run();
    let verifier = "
        format = 1
        tolerate = ['truncated']
        [fields.team]
        compare = 'sett'
        [[rules]]
        name = 'a'
        assert = 'outptu.team == 1'
        [[rules]]
        name = 'a'
        assert = '1 +'
        families = ['ticket']
    ";
    project.write_text("v.toml", verifier);
    project
        .exits(2, "rescore run.db --verifier v.toml")
        .says("v.toml:2: `truncated` leaves no output")
        .says(r#"write [fields."/team"]"#)
        .says("did you mean `set`?")
        .says("v.toml:7: the expression names `outptu`")
        .says("already a rule named `a`")
        .says("v.toml:10: this is not CEL")
        .says("did you mean `tickets`?");
    assert_eq!(project.count("scoring"), 1);
}

#[test]
fn a_verifiers_field_that_no_schema_has_is_warned_of() {
    let verifier = "
        format = 1

        [fields.'/taem']
        grounded = true
    ";
    stored_run()
        .write_text("v.toml", verifier)
        .ok("rescore run.db --verifier v.toml")
        .says("no schema has the field /taem");
}
