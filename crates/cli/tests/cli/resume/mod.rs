//! Interrupting a run, and going on with it.

mod leftovers;
mod lost_log;
mod run_file;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;

use repeval_simulator::Simulator;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// Sends a first signal, and returns once the run has taken note of it.
fn interrupt(run: &mut Child, signal: Signal) {
    kill_process(Pid::from_child(run), signal).unwrap();
    wait_until_it_says(run, "Finishing the calls in flight");
}

fn wait_until_it_says(run: &mut Child, words: &str) {
    // A larger buffer would swallow what follows the line.
    let stderr = BufReader::with_capacity(1, run.stderr.as_mut().unwrap());
    for line in stderr.lines() {
        if line.unwrap().contains(words) {
            return;
        }
    }
    panic!("it never said {words:?}");
}

#[test]
fn the_first_signal_finishes_calls_in_flight_and_resume_needs_only_the_run_file() {
    for signal in [Signal::INT, Signal::TERM] {
        let (simulator, latch) = latched(3);
        let project = Project::new(&simulator, 20);
        let mut run = project.spawn("run suite --out run.db --concurrency 4");
        wait_until(|| simulator.count() == 3 + 4);
        interrupt(&mut run, signal);
        latch.open();
        Output::of(run)
            .exits(130)
            .says("13 trials pending. To go on: repeval resume run.db");
        let report = project.ok("report run.db").stdout;
        assert!(report.starts_with("! Unfinished: 13 of 20 trials pending"));

        let elsewhere = Project::empty();
        fs::copy(project.path("run.db"), elsewhere.path("run.db")).unwrap();
        elsewhere.ok("resume run.db").prints("100% 20/20");
        elsewhere.ok("resume run.db").says("The run is finished");
        assert_eq!(simulator.count(), 20);
    }
}

#[test]
fn the_second_signal_leaves_at_once_and_its_calls_are_on_record_as_lost() {
    let (simulator, latch) = latched(0);
    let project = Project::new(&simulator, 5);
    project.manifest("", &model("m", &simulator, A_CENT_A_CALL));
    let mut run = project.spawn("run suite --out run.db --concurrency 2");
    wait_until(|| simulator.count() == 2);
    interrupt(&mut run, Signal::INT);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    Output::of(run).exits(130).says("repeval resume run.db");
    latch.open();

    project
        .ok("resume run.db")
        .says("2 calls in flight when it ended")
        .prints("100% 5/5");
    let cost = &project.rows("cost")[0];
    assert_eq!(
        fields(cost, "calls known_usd unknown_calls allowance_usd"),
        "7 0.05 2 0.02"
    );
    assert_eq!(project.count("calls WHERE state = 'lost'"), 2);
    assert_eq!(project.count("calls WHERE attempt = 2"), 2);
}

#[test]
fn an_edited_suite_is_named_and_not_used() {
    let simulator = failing_with(no_credit(), |request| request.number == 1);
    let project = Project::new(&simulator, 4);
    project.exits(3, "run suite --out run.db --concurrency 1");
    project.edit("suite/prompt.md", "Route", "Edited");
    project.ok("resume run.db").says("has changed (prompt.md)");

    assert_eq!(simulator.count(), 5);
    for body in bodies(&simulator) {
        assert!(body.contains("Route"), "{body}");
    }
}

#[test]
fn a_run_keeps_its_address_when_the_variable_is_gone_and_says_when_it_moves() {
    let first = Simulator::start(|_| no_credit());
    let second = always_right();
    let project = Project::new(&first, 1);
    let at = |simulator: &Simulator, arguments| {
        project.with_variable(
            "OPENAI_COMPATIBLE_BASE_URL",
            simulator.base_url(),
            arguments,
        )
    };
    at(&first, "run suite --out run.db --model openai-compatible/x").exits(3);
    project.exits(3, "resume run.db");
    at(&second, "resume run.db")
        .exits(0)
        .says("will now be called at");
    assert_eq!(first.count(), 2);
    assert_eq!(second.count(), 1);
}

#[test]
fn retrying_errors_repeats_only_the_trials_without_a_reply() {
    let recovery = Switch::default();
    let recovered = recovery.clone();
    let simulator = Simulator::start(move |request| match task_of(request) {
        0 | 1 if !recovered.is_on() => busy(500),
        2..5 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    project
        .ok("run suite --out run.db --retries 0")
        .says("--retry-errors")
        .prints("50.0% 5/10");

    recovery.turn_on();
    project.ok("resume run.db").prints("50.0% 5/10");
    project
        .ok("resume run.db --retry-errors")
        .prints("70.0% 7/10");
    assert_eq!(simulator.count(), 12);
    assert_eq!(project.count("calls"), 12);
    assert_eq!(project.count("calls WHERE http_status = 500"), 2);
}
