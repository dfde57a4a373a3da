//! Kills the binary at random moments, again and again, under injected faults.
//!
//! `scripts/kill-test` runs the long form, by setting `KILL_TASKS` and `KILL_SEED`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

const CONCURRENCY: usize = 8;
const REPEATS: usize = 2;

#[test]
fn a_run_killed_again_and_again_ends_like_an_unbroken_one() {
    let tasks = setting("KILL_TASKS", 70) as usize;
    let seed = setting("KILL_SEED", 1);

    let calm = Simulator::start(answer);
    let unbroken = project(&calm, tasks);
    unbroken.ok("run suite --out run.db --allow-commands");

    let stormy = stormy_provider(seed);
    let killed = project(&stormy, tasks);
    let kills = kill_until_finished(&killed, &stormy, seed);

    assert!(kills >= 5, "only {kills} kills");
    assert_eq!(verdicts(&killed), verdicts(&unbroken));

    let lost = killed.count("calls WHERE state = 'lost'");
    assert!(calls_that_never_arrived(&killed, &stormy) <= lost);
    assert!(lost <= kills * CONCURRENCY);

    let replies = "calls WHERE state = 'replied'";
    assert_eq!(
        killed.count(replies),
        unbroken.count(replies),
        "a reply was paid for twice"
    );

    let log = killed.read("executions");
    let executions = log.lines().count();
    let executing_trials: BTreeSet<_> = log.lines().collect();
    assert_eq!(
        executing_trials.len(),
        executions,
        "a tool ran twice in one trial"
    );

    assert_eq!(killed.query::<String>("PRAGMA integrity_check"), "ok");
    println!(
        "seed {seed}: {trials} trials, {kills} kills, {seen} requests seen, \
         {calls} calls on record, {lost} lost, {executions} executions, {unknown} unknown",
        trials = tasks * REPEATS,
        seen = stormy.count(),
        calls = killed.count("calls"),
        unknown = killed.count("tool_calls WHERE executed IS NULL")
    );
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Depends only on the request, as a model at temperature zero should.
fn answer(request: &Request) -> Response {
    let task = task_of(request);
    match task % 7 {
        0..3 if !has_tool_result(request) => request.call_tools(&[
            ("note", json!({ "key": task })),
            ("note", json!({ "key": task })),
        ]),
        3 => request.reply(WRONG),
        4 => request.reply(fenced(RIGHT)),
        5 => Response::error(400, "too long"),
        _ => request.reply(RIGHT),
    }
}

/// Answers after a random delay, and fails 15 of 100 requests in a way that a retry mends.
fn stormy_provider(seed: u64) -> Simulator {
    let random = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
    Simulator::start(move |request| {
        let roll = random.lock().unwrap().random_range(0..100);
        let delay_ms = random.lock().unwrap().random_range(0..15);
        let response = match roll {
            0..4 => busy(429),
            4..10 => busy(503),
            10 => Response::dropped(),
            11 => answer(request).cut_short(),
            12..15 => {
                let body = json!({ "error": { "code": 502, "message": "upstream" } });
                Response::json(200, &body).header("retry-after", "0")
            }
            _ => answer(request),
        };
        response.after(Duration::from_millis(delay_ms))
    })
}

/// Its tool writes the id of the trial to the file `executions`.
fn project(simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, tasks);
    let top = format!(
        "
        repeats = {REPEATS}

        [limits]
        concurrency = {CONCURRENCY}
        retries = 50
        "
    );
    let tool = format!(
        "
        tools = ['note']

        [tools.note]
        kind = 'command'
        sandbox = 'none'
        parameters = {{}}
        idempotency_key = '/key'
        run = ['sh', '-c', 'echo $REPEVAL_TRIAL >> {log}']
        ",
        log = project.path("executions").display()
    );
    project.manifest(&top, &(tool + &model("m", simulator, "")));
    project
}

/// Returns the number of kills.
fn kill_until_finished(project: &Project, simulator: &Simulator, seed: u64) -> usize {
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let mut kills = 0;
    loop {
        let output = start_and_kill(project, simulator, &mut random);
        let ended_by_itself = output.code.is_some();
        if ended_by_itself {
            output.exits(0);
            return kills;
        }
        kills += 1;
    }
}

/// Some kills come while the binary starts up, and the others a moment after some requests.
fn start_and_kill(project: &Project, simulator: &Simulator, random: &mut ChaCha8Rng) -> Output {
    let has_begun = project.path("run.db").exists();
    let command = if has_begun { "resume run.db" } else { RUN };
    let mut child = project.spawn(&format!("{command} --allow-commands"));

    let at_startup = random.random_ratio(1, 5);
    let more_requests = if at_startup {
        0
    } else {
        random.random_range(1..30)
    };
    let goal = simulator.count() + more_requests;
    while simulator.count() < goal && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(300));
    }
    sleep(Duration::from_micros(random.random_range(0..20_000)));
    child.kill().unwrap();
    Output::of(child)
}

/// By task and repeat.
fn verdicts(project: &Project) -> BTreeMap<String, String> {
    let mut verdicts = BTreeMap::new();
    for trial in project.rows("trials") {
        let layers = fields(&trial, "status text structure semantics protocol success");
        let verdict = format!("{layers} {:?}", causes(&trial));
        verdicts.insert(fields(&trial, "task repeat"), verdict);
    }
    verdicts
}

/// Counts the calls on record that the provider did not see, and checks that there is no request
/// the other way round.
fn calls_that_never_arrived(project: &Project, simulator: &Simulator) -> usize {
    let mut unmatched = BTreeMap::<String, usize>::new();
    for request in fields_of_each(&project.rows("calls"), "request") {
        *unmatched.entry(request).or_default() += 1;
    }
    for request in bodies(simulator) {
        let on_record = unmatched.entry(request).or_default();
        assert!(
            *on_record > 0,
            "a request that the provider saw is not on record"
        );
        *on_record -= 1;
    }
    unmatched.values().sum()
}
