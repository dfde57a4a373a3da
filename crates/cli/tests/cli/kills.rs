//! Kills the binary at random moments, again and again, under injected faults.
//!
//! `scripts/kill-test` runs the long form, by setting `KILL_TASKS` and `KILL_SEED`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

const CONCURRENCY: usize = 8;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Depends only on the request, as a model at temperature zero should.
fn answer(request: &Request) -> Response {
    let task = task_of(request);
    match task % 7 {
        0..3 if !request.body.contains(r#""role":"tool""#) => request.call_tools(&[
            ("note", json!({ "key": task })),
            ("note", json!({ "key": task })),
        ]),
        3 => request.reply(WRONG),
        4 => request.reply(format!("```json\n{RIGHT}\n```")),
        5 => Response::error(400, "too long"),
        _ => request.reply(RIGHT),
    }
}

fn project(simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, tasks);
    let tool = format!(
        "tools = ['note']\n[tools.note]\nkind = 'command'\nsandbox = 'none'\nparameters = {{}}\nidempotency_key = '/key'\n\
         run = ['sh', '-c', 'echo $REPEVAL_TRIAL >> {}']\n",
        project.path("executions").display()
    );
    project.manifest(
        &format!("repeats = 2\n[limits]\nconcurrency = {CONCURRENCY}\nretries = 50"),
        &(tool + &model("m", simulator, "")),
    );
    project
}

fn verdicts(project: &Project) -> BTreeMap<String, String> {
    let verdict = |trial: &serde_json::Value| {
        format!(
            "{} {:?}",
            fields(trial, "status text structure semantics protocol success"),
            causes(trial)
        )
    };
    project
        .rows("trials")
        .iter()
        .map(|trial| (fields(trial, "task repeat"), verdict(trial)))
        .collect()
}

#[test]
fn a_run_killed_again_and_again_ends_like_an_unbroken_one() {
    let (tasks, seed) = (setting("KILL_TASKS", 70) as usize, setting("KILL_SEED", 1));
    let calm = Simulator::start(answer);
    let unbroken = project(&calm, tasks);
    unbroken.ok("run suite --out run.db --allow-commands");

    let chance = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
    let stormy = Simulator::start(move |request| {
        let roll = chance.lock().unwrap().random_range(0..100);
        let delay = chance.lock().unwrap().random_range(0..15);
        let response = match roll {
            0..4 => busy(429),
            4..10 => busy(503),
            10 => Response::dropped(),
            11 => answer(request).cut_short(),
            12..15 => Response::json(
                200,
                &json!({ "error": { "code": 502, "message": "upstream" } }),
            )
            .header("retry-after", "0"),
            _ => answer(request),
        };
        response.after(Duration::from_millis(delay))
    });
    let (killed, mut random, mut kills) =
        (project(&stormy, tasks), ChaCha8Rng::seed_from_u64(!seed), 0);
    loop {
        let command = if killed.path("run.db").exists() {
            "resume run.db"
        } else {
            RUN
        };
        let mut child = killed.spawn(&format!("{command} --allow-commands"));
        // Some kills come while it starts up, and the others a moment after some number of requests.
        let goal = stormy.count()
            + if random.random_ratio(1, 5) {
                0
            } else {
                random.random_range(1..30)
            };
        while stormy.count() < goal && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(300));
        }
        std::thread::sleep(Duration::from_micros(random.random_range(0..20_000)));
        child.kill().unwrap();
        match Output::of(child) {
            output if output.code.is_some() => break drop(output.exits(0)),
            _ => kills += 1,
        }
    }

    assert!(kills >= 5, "only {kills} kills");
    assert_eq!(verdicts(&killed), verdicts(&unbroken));
    let mut unmatched = BTreeMap::<String, i64>::new();
    killed
        .rows("calls")
        .iter()
        .for_each(|call| *unmatched.entry(fields(call, "request")).or_default() += 1);
    stormy
        .requests()
        .into_iter()
        .for_each(|request| *unmatched.entry(request.body).or_default() -= 1);
    assert!(
        unmatched.values().all(|surplus| *surplus >= 0),
        "a request that the provider saw is not on record"
    );
    let lost = killed.count("calls WHERE state = 'lost'");
    assert!(unmatched.values().sum::<i64>() <= lost as i64 && lost <= kills * CONCURRENCY);
    assert_eq!(
        killed.count("calls WHERE state = 'replied'"),
        unbroken.count("calls WHERE state = 'replied'"),
        "a reply was paid for twice"
    );
    let mut executions: Vec<_> = killed
        .read("executions")
        .lines()
        .map(str::to_owned)
        .collect();
    executions.sort();
    assert!(
        executions.windows(2).all(|pair| pair[0] != pair[1]),
        "a tool ran twice in one trial"
    );
    assert_eq!(killed.query::<String>("PRAGMA integrity_check"), "ok");
    println!(
        "seed {seed}: {} trials, {kills} kills, {} requests seen, {} calls on record, {lost} lost, {} executions, {} unknown",
        tasks * 2,
        stormy.count(),
        killed.count("calls"),
        executions.len(),
        killed.count("tool_calls WHERE executed IS NULL")
    );
}
