//! `run --shard` and `merge`.

use std::fs;
use std::time::Duration;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

/// Gives a run all that a merge must carry: tool calls, findings, errors and repairs.
fn varied(request: &Request) -> Response {
    match task_of(request) % 5 {
        0 if !has_tool_result(request) => request.call_tools(&[("fetch", json!({ "id": "a" }))]),
        1 => request.reply(plainly_fenced(RIGHT)),
        2 => Response::error(400, "too long"),
        3 if !is_repair(request) => request.reply("{}"),
        _ => request.reply(RIGHT),
    }
}

/// Ten tasks, twice each.
fn project(simulator: &Simulator) -> Project {
    let model = model("m", simulator, A_CENT_A_CALL);
    let condition = only_condition("prompt_only") + "repairs = 1";
    let project = with_documents(simulator, 10);
    project.manifest("repeats = 2", &format!("{DOCUMENTS}{model}{condition}"));
    project
}

/// All of a run that does not depend on the clock.
fn results(project: &Project, run: &str) -> Value {
    let export = |table: &str, columns| {
        let command = format!("export {run} --table {table} --format jsonl");
        fields_of_each(&project.ok(&command).lines(), columns)
    };
    let trials = export(
        "trials",
        "id text calls output tool_calls findings success_repaired",
    );
    let mut calls = export("calls", "trial request response cost_usd");
    calls.sort();

    let mut report = project.ok(&format!("report {run} --format json")).json();
    report["rows"][0]["latency_ms"] = Value::Null;
    json!({
        "rows": report["rows"],
        "counts": report["counts"],
        "cost": report["cost"],
        "suite_hash": report["suite_hash"],
        "scoring": report["scoring"],
        "warnings": report["warnings"],
        "trials": trials,
        "calls": calls,
    })
}

/// Makes `s1.db`, `s2.db` and so on.
fn run_shards(project: &Project, count: usize) {
    for index in 1..=count {
        project
            .ok(&format!(
                "run suite --shard {index}/{count} --out s{index}.db"
            ))
            .prints(&format!("only shard {index}/{count}"));
    }
}

#[test]
fn merged_shards_report_the_same_as_one_unsharded_run() {
    let simulator = Simulator::start(varied);
    let project = project(&simulator);
    project.ok("run suite --out whole.db");
    let calls_of_the_whole = simulator.count();
    run_shards(&project, 3);
    assert_eq!(simulator.count(), 2 * calls_of_the_whole);
    project
        .exits(1, "report s1.db --gate success>=0")
        .says("merge the shards first");

    fs::copy(project.path("s2.db"), project.path("copy.db")).unwrap();
    project
        .ok("merge s3.db s1.db s2.db copy.db s1.db --out run.db")
        .says("counts once")
        .prints("= 20 trials");
    assert_eq!(results(&project, "run.db"), results(&project, "whole.db"));
    assert_eq!(project.count("pragma_foreign_key_check"), 0);
    assert_eq!(project.query::<String>("PRAGMA journal_mode"), "wal");
}

#[test]
fn a_missing_shard_is_refused_or_left_for_resume() {
    let simulator = Simulator::start(varied);
    let project = project(&simulator);
    project.ok("run suite --out whole.db");
    run_shards(&project, 3);

    project
        .exits(2, "merge s2.db --out part.db")
        .says("2 shards missing: 1/3, 3/3");
    project
        .ok("merge s2.db s3.db --out part.db --allow-missing")
        .prints("7 of 20 trials pending");
    project.ok("resume part.db");
    assert_eq!(results(&project, "part.db"), results(&project, "whole.db"));
}

/// Tries to merge `a.db` with a run that has these flags.
#[track_caller]
fn refused_merge(project: &Project, flags: &str) -> Output {
    project.ok(&format!("run suite --out b.db {flags}"));
    let output = project.exits(2, "merge a.db b.db --out run.db");
    assert!(!project.path("run.db").exists());
    fs::remove_file(project.path("b.db")).unwrap();
    output
}

#[test]
fn shards_of_different_experiments_are_refused() {
    let simulator = Simulator::start(varied);
    let project = project(&simulator);
    project.ok("run suite --shard 1/2 --out a.db");
    refused_merge(&project, "--shard 2/2 --repeats 1").says("shards of different experiments");
    refused_merge(&project, "--shard 2/3").says("different numbers of shards");
    refused_merge(&project, "--shard 1/2").says("both shard 1/2");
    refused_merge(&project, "").says("is not a shard");
}

#[test]
fn shards_are_counted_from_one() {
    project(&always_right())
        .exits(2, "run suite --shard 0/2")
        .says("from 1 to N");
}

#[test]
fn a_shard_has_its_share_of_the_budget_and_of_the_limits() {
    let delay = Duration::from_millis(20);
    let simulator = Simulator::start(move |request| request.reply(RIGHT).after(delay));
    let project = Project::new(&simulator, 40);
    let settings = format!("{A_CENT_A_CALL}concurrency = 4");
    project.manifest("", &model("m", &simulator, &settings));
    project
        .exits(3, &format!("{RUN} --shard 2/4 --budget 0.2"))
        .says("budget of $0.05, this shard's 1/4");
    assert_eq!(simulator.count(), 5);
    assert_eq!(simulator.most_in_flight(), 1);
}

#[test]
fn a_cell_that_passed_any_shards_preflight_keeps_its_trials() {
    // A shard that passes makes three requests, so these are the preflights of shards 1 and 2.
    for failing_request in [0, 3] {
        let simulator = Simulator::start(move |request| {
            let is_failing = request.number == failing_request;
            request.reply(if is_failing { "" } else { RIGHT })
        });
        let project = Project::new(&simulator, 5);
        project
            .manifest("preflight = true", &model("m", &simulator, ""))
            .set_aside_for_dev("t0");
        run_shards(&project, 2);
        project
            .ok("merge s1.db s2.db --out run.db")
            .prints("2 of 4 trials pending");
        project
            .ok("resume run.db")
            .prints("100% 4/4")
            .prints("6 calls");
    }
}

#[test]
fn the_trials_of_a_missing_shard_are_taken_from_the_run_that_the_others_reused() {
    let simulator = always_right();
    let project = Project::new(&simulator, 6);
    project.ok("run suite --out old/first.db");
    project.ok("run suite --shard 1/2 --reuse old/first.db --out shards/1.db");
    project.ok("merge shards/1.db --allow-missing --out run.db");
    project.ok("resume run.db").prints("100% 6/6");
    assert_eq!(simulator.count(), 6);
    assert_eq!(project.count("trials WHERE reused_from = 'first'"), 6);

    fs::rename(project.path("old"), project.path("gone")).unwrap();
    let warning = "old/first.db, which could not be found";
    for name in ["resumed", "kept"] {
        project
            .ok(&format!(
                "merge shards/1.db --allow-missing --out {name}.db"
            ))
            .says(warning);
    }
    project.ok("run suite --reuse kept.db --reuse gone/first.db");
    assert_eq!(simulator.count(), 6);
    project.ok("resume resumed.db").says(warning);
    assert_eq!(simulator.count(), 6 + 3);
}
