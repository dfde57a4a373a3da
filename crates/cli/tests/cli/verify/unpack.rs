//! `unpack`, and running what it writes.

use std::fs;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use super::{edit_copy, finished_run, old_run};
use crate::support::*;

fn ids(project: &Project, run: &str) -> String {
    let database = rusqlite::Connection::open(project.path(run)).unwrap();
    let sql = "SELECT group_concat(id, ' ' ORDER BY position) FROM trial";
    database.query_row(sql, [], |row| row.get(0)).unwrap()
}

/// Unpacks `run.db`, and gives the command that is printed. That must end with `code`, and plan the
/// same trials.
#[track_caller]
fn run_again(project: &Project, more_flags: &str, code: i32) -> String {
    let unpacked = project.ok("unpack run.db again").says("with the same ids");
    let command = unpacked.stdout.trim().strip_prefix("repeval ").unwrap();
    project.exits(code, &format!("{command} --out again.db {more_flags}"));
    assert_eq!(ids(project, "again.db"), ids(project, "run.db"));
    command.to_owned()
}

/// Every call to it stops the run, which is frozen by then.
fn without_credit(project: &Project) -> Simulator {
    let simulator = Simulator::start(|_| no_credit());
    let address = simulator.base_url();
    project.write(
        ".env",
        format!("OPENAI_BASE_URL={address}\nOPENAI_COMPATIBLE_BASE_URL={address}\n"),
    );
    simulator
}

#[test]
fn every_shipped_suite_runs_again_with_the_same_ids() {
    let suites = entries(&repository("suites"));
    assert!(!suites.is_empty());
    for suite in suites {
        let project = Project::empty();
        let _simulator = without_credit(&project);
        copy_folder(&suite, &project.path("suite"));
        project.exits(3, &format!("{RUN} --model openai/x --allow-commands"));
        fs::remove_dir_all(project.path("suite")).unwrap();

        project
            .ok("verify run.db --allow-commands")
            .prints("nothing differs");
        let command = run_again(&project, "--allow-commands", 3);
        assert_eq!(command, "run again --model openai/x");
    }
}

#[test]
fn a_run_of_the_last_release_runs_again_with_the_same_ids() {
    let project = old_run("format-1-shard-1.db");
    let _simulator = without_credit(&project);
    run_again(&project, "", 3);

    // Its ids are of the earliest kind, which left out the checks that a repair quotes.
    old_run("format-1.db")
        .ok("unpack run.db again")
        .says("only 0 of the run's 16 trial ids")
        .prints("repeval run again --repeats 3");

    old_run("varied.db")
        .ok("unpack run.db again")
        .says("the same 39 trials")
        .prints("repeval run again/everything.toml");
}

#[test]
fn the_command_has_the_flags_of_the_run() {
    let simulator = wrong_when(|request| task_of(request).is_multiple_of(2));
    for (flags, again) in [
        ("--repeats 3 --limit 2", "--repeats 3 --limit 2"),
        ("--model b --sample 2", "--model b --sample 2"),
        (
            "--failed-in old.db --condition plain",
            "--task tickets/t0 --task tickets/t2 --condition plain",
        ),
    ] {
        let project = Project::new(&simulator, 4);
        let models = model("a", &simulator, "") + &model("b", &simulator, "");
        project.manifest("", &(models + PLAIN_AND_STRICT));
        project.ok("run suite --out old.db");
        project.ok(&format!("{RUN} {flags}"));
        project.ok("verify run.db").prints("nothing differs");
        assert_eq!(run_again(&project, "", 0), format!("run again {again}"));
    }
}

#[test]
fn auto_comes_to_the_mode_that_it_had() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.manifest("", &(model("m", &simulator, "") + &only_condition("auto")));
    let probe = json!({
        "probed_at": "2026-01-02T03:04:05Z",
        "provider": "openai-compatible",
        "model": "m-id",
        "modes": { "json_object": { "outcome": "enforced" } },
    });
    project.write_json("probes.json", &json!({ "format": 1, "probes": [probe] }));
    project.ok(&format!("{RUN} --capabilities probes.json"));

    run_again(&project, "", 0);
    assert!(
        project
            .read("again/capabilities.json")
            .contains("2026-01-02T")
    );
}

#[test]
fn files_above_the_suite_stay_inside_the_folder() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    fs::rename(project.path("suite/prompt.md"), project.path("prompt.md")).unwrap();
    project.edit("suite/suite.toml", "'prompt.md'", "'../prompt.md'");
    project.ok(&format!("{RUN} --allow-outside-files"));
    fs::remove_file(project.path("prompt.md")).unwrap();

    let command = run_again(&project, "", 0);
    assert_eq!(command, "run again/suite --allow-outside-files");
    assert!(project.path("again/prompt.md").exists());
    assert!(!project.path("prompt.md").exists());
    project.ok("verify run.db").prints("nothing differs");
}

#[test]
fn nothing_is_written_outside_the_folder_or_over_a_file() {
    let project = finished_run();
    project.write("taken/prompt.md", "mine");
    project.exits(2, "unpack run.db taken").says("not empty");
    project.exits(2, "unpack run.db taken/prompt.md");
    assert_eq!(entries(&project.path("taken")).len(), 1);
    assert_eq!(project.read("taken/prompt.md"), "mine");

    let rename = |path: &str| format!("UPDATE file SET path = '{path}' WHERE path = 'prompt.md'");
    for (sql, words) in [
        (rename("a/../../escaped"), "which no suite can have"),
        (rename(".env"), "which no suite can have"),
        ("UPDATE blob SET bytes = x'20'".to_owned(), "its hash"),
    ] {
        edit_copy(&project, &sql);
        project.exits(2, "unpack edited.db new").says(words);
        assert!(!project.path("new").exists());
    }

    let absolute = project.path("escaped");
    edit_copy(&project, &rename(absolute.to_str().unwrap()));
    project.exits(2, "unpack edited.db new").says("prompt.md");
    assert!(!absolute.exists());
    assert!(project.path("new/absolute").is_dir());
}

#[test]
fn an_edited_run_is_not_said_to_have_the_same_ids() {
    let project = finished_run();
    edit_copy(&project, "UPDATE trial SET id = 'other' WHERE position = 1");
    project
        .ok("unpack edited.db again")
        .says("only 7 of the run's 8 trial ids");
}

#[test]
fn no_key_is_written() {
    const KEY: &str = "sk-not-a-real-key-0123456789";
    let simulator = Simulator::start(|_| Response::error(400, KEY));
    let project = Project::new(&simulator, 1);
    project.manifest("", &model("m", &simulator, "api_key_env = 'MY_KEY'"));
    project.write("suite/.env", format!("MY_KEY={KEY}"));
    Output::of(project.command(RUN).env("MY_KEY", KEY).spawn().unwrap());
    assert_eq!(simulator.count(), 1);

    project.ok("unpack run.db again").says("Wrote 4 files");
    for path in entries(&project.path("again")) {
        assert!(!fs::read_to_string(path).unwrap().contains(KEY));
    }
}
