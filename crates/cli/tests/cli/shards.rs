//! `run --shard` and `merge`.

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

fn project() -> (Project, Simulator) {
    let simulator = Simulator::start(|request| match task_of(request) % 5 {
        0 if !request.body.contains(r#""role":"tool""#) => {
            request.call_tools(&[("fetch", json!({ "id": "a" }))])
        }
        1 => request.reply(format!("```\n{RIGHT}\n```")),
        2 => Response::error(400, "too long"),
        3 if !request.body.contains("required format") => request.reply("{}"),
        _ => request.reply(RIGHT),
    });
    let project = with_documents(&simulator, 10);
    let model = model(
        "m",
        &simulator,
        "price = { input = 0, output = 500 }\nmax_output_tokens = 20",
    );
    project.manifest(
        "repeats = 2",
        &format!("{DOCUMENTS}{model}[conditions.c]\noutput = 'prompt_only'\nrepairs = 1"),
    );
    (project, simulator)
}

/// All that does not depend on the clock.
fn results(project: &Project, run: &str) -> Value {
    let mut report = project.ok(&format!("report {run} --format json")).json();
    report["rows"][0]["latency_ms"].take();
    let trials = project
        .ok(&format!("export {run} --table trials --format jsonl"))
        .lines();
    let mut calls: Vec<_> = project
        .ok(&format!("export {run} --table calls --format jsonl"))
        .lines()
        .iter()
        .map(|call| fields(call, "trial request response cost_usd"))
        .collect();
    calls.sort();
    let trials: Vec<_> = trials
        .iter()
        .map(|trial| {
            fields(
                trial,
                "id text calls output tool_calls findings success_repaired",
            )
        })
        .collect();
    json!([
        report["rows"],
        report["counts"],
        report["cost"],
        report["suite_hash"],
        report["scoring"],
        report["warnings"],
        trials,
        calls
    ])
}

#[test]
fn merged_shards_report_the_same_as_one_unsharded_run() {
    let (project, simulator) = project();
    project.ok("run suite --out whole.db");
    let whole = simulator.count();
    for index in 1..=3 {
        project
            .ok(&format!("run suite --shard {index}/3 --out s{index}.db"))
            .prints(&format!("only shard {index}/3"));
    }
    assert_eq!(simulator.count(), 2 * whole);
    project
        .exits(1, "report s1.db --gate success>=0")
        .says("merge the shards first");
    std::fs::copy(project.path("s2.db"), project.path("copy.db")).unwrap();
    project
        .ok("merge s3.db s1.db s2.db copy.db s1.db --out run.db")
        .says("counts once")
        .prints("= 20 trials");
    assert_eq!(results(&project, "run.db"), results(&project, "whole.db"));
    assert_eq!(
        (
            project.count("pragma_foreign_key_check"),
            project.query::<String>("PRAGMA journal_mode")
        ),
        (0, "wal".to_owned())
    );

    project
        .exits(2, "merge s2.db --out part.db")
        .says("2 shards missing: 1/3, 3/3");
    project
        .ok("merge s2.db s3.db --out part.db --allow-missing")
        .prints("7 of 20 trials pending");
    project.ok("resume part.db");
    assert_eq!(results(&project, "part.db"), results(&project, "whole.db"));
}

#[test]
fn shards_of_different_experiments_are_refused() {
    let (project, _simulator) = project();
    project.ok("run suite --shard 1/2 --out a.db");
    for (flags, message) in [
        ("--shard 2/2 --repeats 1", "shards of different experiments"),
        ("--shard 2/3", "different numbers of shards"),
        ("--shard 1/2", "both shard 1/2"),
        ("", "is not a shard"),
    ] {
        project.ok(&format!("run suite --out b.db {flags}"));
        project
            .exits(2, "merge a.db b.db --out run.db")
            .says(message);
        std::fs::remove_file(project.path("b.db")).unwrap();
    }
    assert!(!project.path("run.db").exists());
    project
        .exits(2, "run suite --shard 0/2")
        .says("from 1 to N");
}

#[test]
fn a_shard_has_its_share_of_the_budget_and_of_the_limits() {
    let simulator = Simulator::start(|request| {
        request
            .reply(RIGHT)
            .after(std::time::Duration::from_millis(20))
    });
    let project = Project::new(&simulator, 40);
    project.manifest(
        "",
        &model(
            "m",
            &simulator,
            "price = { input = 0, output = 500 }\nmax_output_tokens = 20\nconcurrency = 4",
        ),
    );
    project
        .exits(3, &format!("{RUN} --shard 2/4 --budget 0.2"))
        .says("budget of $0.05, this shard's 1/4");
    assert_eq!((simulator.count(), simulator.most_in_flight()), (5, 1));
}

#[test]
fn a_cell_that_passed_any_shards_preflight_keeps_its_trials() {
    for failing in [0, 1] {
        let simulator = Simulator::start(move |request| {
            request.reply(if request.number == failing * 3 {
                ""
            } else {
                RIGHT
            })
        });
        let project = Project::new(&simulator, 5);
        project
            .manifest("preflight = true", &model("m", &simulator, ""))
            .edit(
                "suite/tasks.jsonl",
                r#""id":"t0""#,
                r#""id":"t0","split":"dev""#,
            );
        for index in [1, 2] {
            project.ok(&format!("run suite --shard {index}/2 --out s{index}.db"));
        }
        project
            .ok("merge s1.db s2.db --out run.db")
            .prints("2 of 4 trials pending");
        project
            .ok("resume run.db")
            .prints("100% 4/4")
            .prints("6 calls");
    }
}
