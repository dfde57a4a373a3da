//! Naming the newest scoring, and being told of it.

use serde_json::json;

use super::stored_run;
use crate::support::*;

/// Makes `task` expect sales, and leaves the others their frozen labels.
fn relabel(project: &Project, task: &str, flags: &str) -> Output {
    project.write_lines(
        "l.jsonl",
        [json!({ "id": task, "expect": { "team": "sales" } })],
    );
    project.ok(&format!("rescore run.db --labels l.jsonl {flags}"))
}

fn latest(project: &Project) -> String {
    fields(&project.rows("rates --scoring latest")[0], "scoring")
}

#[test]
fn latest_is_the_scoring_that_was_last_asked_for() {
    let project = stored_run();
    assert_eq!(latest(&project), "frozen");
    relabel(&project, "t1", "");
    relabel(&project, "t2", "").says("this one is `relabelled-2`");
    assert_eq!(latest(&project), "relabelled-2");

    relabel(&project, "t1", "--name again")
        .says("`relabelled` is the latest scoring again")
        .says("does not get the name `again`");
    assert_eq!(latest(&project), "relabelled");
    project
        .ok("report run.db")
        .says("For the latest, pass --scoring relabelled\n");

    // A scoring of that very name keeps it.
    relabel(&project, "t3", "--name latest");
    relabel(&project, "t0", "");
    assert_eq!(latest(&project), "latest");
}

#[test]
fn whatever_reads_an_older_scoring_names_the_newest() {
    let project = stored_run();
    relabel(&project, "t1", "");
    relabel(&project, "t2", "");
    for command in [
        "report run.db",
        "export run.db",
        "show run.db t1",
        "review export run.db --cause code_fence",
    ] {
        project
            .ok(&format!("{command} --scoring latest"))
            .never_says("For the latest")
            .never_says("came later");
        project
            .ok(&format!("{command} --scoring relabelled"))
            .says("`relabelled-2` came later");
    }
    project
        .ok("compare run.db:scoring=relabelled run.db:scoring=latest")
        .says("scoring=relabelled-2");
}

#[test]
fn labels_and_flags_without_an_effect_are_named() {
    let project = stored_run();
    project.write_lines(
        "first.jsonl",
        [json!({ "id": "t1", "expect": { "team": "billing" } })],
    );
    relabel(&project, "t1", "--labels first.jsonl --name a,b")
        .says("first.jsonl replaces the labels that an earlier --labels gave to t1");
    relabel(&project, "t1", "--name a,b").says("`a,b` became `a-b`");
    project
        .ok("review export run.db --scoring a-b")
        .says("no effect without --cause");
    project
        .ok("resume run.db --retries 9")
        .says("these limits have no effect")
        .says("pass --scoring a-b");
}
