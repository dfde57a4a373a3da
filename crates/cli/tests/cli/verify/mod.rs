//! `verify`, on runs as they were made and on copies with one thing edited.

mod unpack;

use std::fs;

use repeval_simulator::{Response, Simulator};

use crate::review::filled;
use crate::support::*;

/// Of the trial of `t0`, whose reply is wrong.
const WRONG_TRIAL: &str = "(SELECT position FROM trials WHERE task = 't0' AND repeat = 1)";

/// Four tasks twice, at a cent a call. `t0` is answered wrongly, `t1` is mended on a second try, and
/// `t2` is refused.
fn finished_run() -> Project {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.reply(WRONG),
        1 if !is_repair(request) => request.reply("{}"),
        2 => Response::error(400, "too long"),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 4);
    let rest = model("m", &simulator, A_CENT_A_CALL) + &only_condition("json_schema");
    project.manifest("repeats = 2", &format!("{rest}repairs = 1"));
    project.ok(RUN);
    project
}

fn old_run(name: &str) -> Project {
    let project = Project::empty();
    let path = repository("crates/cli/tests/files").join(name);
    project.write("run.db", fs::read(path).unwrap());
    project
}

/// Makes `edited.db`, which is `run.db` after `sql`.
#[track_caller]
fn edit_copy(project: &Project, sql: &str) {
    project.write("edited.db", project.read_bytes("run.db"));
    let database = rusqlite::Connection::open(project.path("edited.db")).unwrap();
    database.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
    let sql = sql.replace("WRONG_TRIAL", WRONG_TRIAL);
    database.execute_batch(&sql).unwrap();
}

#[track_caller]
fn digest(output: &Output) -> String {
    let (_, digest) = output.stdout.rsplit_once("Digest:").unwrap();
    digest.trim().to_owned()
}

#[test]
fn each_kind_of_edit_is_named_and_changes_the_digest() {
    let project = finished_run();
    let before = project.ok("verify run.db").prints("nothing differs");
    let wrong_trial: String =
        project.query("SELECT id FROM trials WHERE task = 't0' AND repeat = 1");
    let of_score = format!("trial {wrong_trial} (tickets/t0) under frozen:");
    for (sql, words) in [
        (
            "UPDATE score SET semantics = 'pass', success = 1 WHERE trial = WRONG_TRIAL",
            format!("{of_score} semantics is stored as `pass`, but comes to `fail`; success")
                .as_str(),
        ),
        ("UPDATE score SET success = 1", "success is stored as `1`"),
        ("UPDATE score SET success_repaired = 0", "success_repaired"),
        ("UPDATE score SET findings = '[]'", "findings is stored as"),
        (
            "UPDATE score SET field_accuracy = 0.5",
            "field_accuracy is stored as `0.5`",
        ),
        ("UPDATE score SET output = '{}'", "output is stored as"),
        (
            "DELETE FROM score WHERE trial = WRONG_TRIAL",
            "its score is missing",
        ),
        (
            "UPDATE call SET text = replace(text, 'sales', 'billing')",
            r#"text is stored as `{"team":"billing"}`, but comes to `{"team":"sales"}`"#,
        ),
        (
            "UPDATE call SET response = CAST(replace(response, 'sales', 'billing') AS BLOB)",
            r#"text is stored as `{"team":"sales"}`"#,
        ),
        ("UPDATE call SET response = NULL", "its response is missing"),
        ("UPDATE call SET output_tokens = 2", "usage is stored as"),
        (
            "UPDATE call SET cost_usd = '0.001' WHERE trial = WRONG_TRIAL",
            "cost_usd is stored as `0.001`, but comes to `0.01`",
        ),
        (
            "DELETE FROM call WHERE trial = WRONG_TRIAL",
            "its calls do not end as",
        ),
        (
            "UPDATE trial SET final_call = repaired_call WHERE repaired_call IS NOT NULL",
            "(tickets/t1): its calls do not end as",
        ),
        (
            r#"UPDATE label SET expect = '{"team":"sales"}' WHERE task = 0"#,
            "scoring frozen: the labels' hash",
        ),
        (
            "UPDATE prompt SET middle = middle || '!' WHERE task = 3",
            "(tickets/t3): its id is stored as",
        ),
        (
            r#"UPDATE schema SET text = replace(text, '"sales"', '"other"')"#,
            "schema ",
        ),
        (
            "UPDATE blob SET bytes = x'20' WHERE CAST(bytes AS TEXT) LIKE 'Route%'",
            "prompt.md: its hash",
        ),
        (
            "DELETE FROM trial WHERE position = WRONG_TRIAL",
            "task tickets/t0 in m × c: it has the repeats [2], and the plan has 2 trials",
        ),
        (
            "UPDATE trial SET preflight = 1 WHERE task = 0",
            "preflight is stored as `true`",
        ),
        (
            "UPDATE trial SET status = 'pending', final_call = NULL WHERE task = 0",
            "it has a score, though it is pending",
        ),
        (
            r#"UPDATE task SET "group" = 'hard' WHERE id = 0"#,
            "task tickets/t0: group is stored as `hard`",
        ),
        (
            "UPDATE run SET experiment = replace(experiment, 'm-id', 'other-id')",
            "the suite: its hash",
        ),
        (
            "UPDATE cell SET model = 'best'",
            "model is stored as `best`",
        ),
        (
            r#"UPDATE scoring SET verifier = json_set(verifier, '$.key_order', json('true'))"#,
            "the verifier's hash",
        ),
        ("UPDATE scoring SET scorer_version = 1", "frozen: its hash"),
        ("UPDATE task SET tags = 'no JSON'", "it cannot be read"),
    ] {
        edit_copy(&project, sql);
        let after = project.exits(1, "verify edited.db").prints(words);
        assert_ne!(digest(&after), digest(&before), "{sql}");
    }
}

#[test]
fn a_view_that_hides_trials_is_named() {
    let project = finished_run();
    let sql = "
        DROP VIEW measured_trial;
        CREATE VIEW measured_trial AS SELECT * FROM trial WHERE task != 0";
    edit_copy(&project, sql);
    project
        .exits(1, "verify edited.db")
        .prints("view measured_trial: it is not defined as");
}

#[test]
fn the_digest_covers_what_cannot_be_worked_out_and_not_how_it_lies_in_the_file() {
    let project = finished_run();
    let bytes = project.read_bytes("run.db");
    let before = digest(&project.ok("verify run.db"));
    assert!(project.read_bytes("run.db") == bytes);

    edit_copy(&project, "CREATE VIEW mine AS SELECT 1; VACUUM");
    assert_eq!(digest(&project.ok("verify edited.db")), before);
    for sql in [
        "UPDATE call SET latency_ms = latency_ms + 1 WHERE id = 1",
        "UPDATE call SET request_middle = request_middle || ' ' WHERE id = 1",
    ] {
        edit_copy(&project, sql);
        assert_ne!(digest(&project.ok("verify edited.db")), before);
    }
}

#[test]
fn only_the_first_differences_are_named_unless_all_are_asked_for() {
    let simulator = always_right();
    let project = Project::new(&simulator, 12);
    project.ok(RUN);
    edit_copy(&project, "UPDATE score SET success = 0");
    project
        .exits(1, "verify edited.db")
        .prints("12 differences")
        .prints("2 more among the scores");
    let all = project.exits(1, "verify edited.db --all");
    assert_eq!(all.stdout.matches("under frozen").count(), 12);
}

#[test]
fn later_scorings_are_judged_with_the_labels_and_reviews_of_their_time() {
    let project = finished_run();
    project.write("labels.jsonl", r#"{"id":"t0","expect":{"team":"sales"}}"#);
    project.ok("rescore run.db --labels labels.jsonl");
    let sheet = project.ok("review export run.db").stdout;
    for (reviewer, verdict) in [("first", "fail"), ("second", "pass")] {
        project.write("sheet.csv", filled(&sheet, |_| verdict));
        project.ok(&format!(
            "review import run.db sheet.csv --reviewer {reviewer} --kind model"
        ));
    }
    project.ok("verify run.db").prints("nothing differs");

    edit_copy(&project, "UPDATE score SET success = 0 WHERE scoring = 2");
    project
        .exits(1, "verify edited.db")
        .prints("under relabelled: success");
    edit_copy(&project, "UPDATE review SET passes = 1");
    project
        .exits(1, "verify edited.db")
        .prints("the reviews of scoring reviewed-2");

    project.ok("review import run.db sheet.csv --reviewer first --kind model");
    project
        .ok("verify run.db")
        .prints("whose reviews a later sheet has replaced");
}

#[test]
fn calls_that_are_written_in_the_text_are_no_difference() {
    let call = r#"<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>"#;
    let simulator = Simulator::start(move |request| request.reply(call));
    let project = Project::empty();
    copy_folder(&repository("suites/function-calls"), &project.path("suite"));
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project.ok("run suite/prompted.toml --model openai/x --limit 2 --out run.db");
    project.ok("verify run.db").prints("nothing differs");
}

#[test]
fn a_reused_call_at_another_price_is_no_difference() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.manifest("", &model("m", &simulator, A_CENT_A_CALL));
    project.ok("run suite --out old.db");
    project.edit("suite/suite.toml", "output = 500", "output = 100");
    project.ok("run suite --reuse old.db --out run.db");
    project
        .ok("verify run.db")
        .prints("as far as it can be checked")
        .prints("the cost of 2 calls");
}

#[test]
fn a_run_of_the_last_release_is_checked_as_far_as_its_verdicts() {
    let project = old_run("format-1.db");
    let before = project
        .ok("verify run.db")
        .prints("Version 1 of the scorer")
        .prints("3 of its 15 trials pending");
    // Users cite it, so it may never change.
    assert_eq!(
        digest(&before),
        "dd36b4b52e14a08d4a5987276e2b939edf4e6b8cf0940cc309e4355180a0c778"
    );

    for (sql, words) in [
        (
            "UPDATE score SET success = 1 - success",
            "success is stored",
        ),
        ("UPDATE call SET text = '{}' WHERE id = 2", "text is stored"),
        ("UPDATE label SET expect = '{}'", "the labels' hash"),
    ] {
        edit_copy(&project, sql);
        project.exits(1, "verify edited.db").prints(words);
    }
    // Another version words its findings differently, so an edit of them cannot be told from that.
    edit_copy(&project, "UPDATE score SET findings = '[]'");
    project
        .ok("verify edited.db")
        .prints("as far as it can be checked")
        .prints("the findings and other details of");

    let upgrade = repository("crates/storage/migrations/002_upgrades.sql");
    let upgrade = fs::read_to_string(upgrade).unwrap();
    edit_copy(&project, &format!("{upgrade}; PRAGMA user_version = 2"));
    assert_eq!(digest(&project.ok("verify edited.db")), digest(&before));
}

#[test]
fn a_verifiers_command_runs_only_if_it_is_allowed() {
    let project = old_run("varied.db");
    project
        .exits(2, "verify run.db")
        .prints("checked only in part")
        .prints("39 scores of the scoring full")
        .says("--allow-commands");
    project.ok("verify run.db --allow-commands").prints("holds");
}
