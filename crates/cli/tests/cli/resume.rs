//! Interrupts, locks, full disks, and files that are no run.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repeval_simulator::{Response, Simulator};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// Returns once the run has taken note of it.
fn signal(child: &mut Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
    wait_for_line(child, "Finishing the calls in flight");
}

fn wait_for_line(child: &mut Child, words: &str) {
    let mut lines = BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).lines();
    assert!(
        lines.any(|line| line.unwrap().contains(words)),
        "it never said {words:?}"
    );
}

#[test]
fn the_first_signal_finishes_calls_in_flight_and_resume_needs_only_the_run_file() {
    for sent in [Signal::INT, Signal::TERM] {
        let (simulator, latch) = latched(3);
        let project = Project::new(&simulator, 20);
        let mut run = project.spawn("run suite --out run.db --concurrency 4");
        wait_until(|| simulator.count() == 7);
        signal(&mut run, sent);
        latch.open();
        Output::of(run)
            .exits(130)
            .says("13 trials pending. To go on: repeval resume run.db");
        assert!(
            project
                .ok("report run.db")
                .stdout
                .starts_with("! Unfinished: 13 of 20 trials pending")
        );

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
    project.manifest(
        "",
        &model(
            "m",
            &simulator,
            "price = { input = 0, output = 500 }\nmax_output_tokens = 20",
        ),
    );
    let mut run = project.spawn("run suite --out run.db --concurrency 2");
    wait_until(|| simulator.count() == 2);
    signal(&mut run, Signal::INT);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    Output::of(run).exits(130).says("repeval resume run.db");
    latch.open();

    project
        .ok("resume run.db")
        .says("2 calls in flight when the run ended")
        .prints("100% 5/5");
    assert_eq!(
        fields(
            &project.rows("cost")[0],
            "calls known_usd unknown_calls allowance_usd"
        ),
        "7 0.05 2 0.02"
    );
    assert_eq!(
        (
            project.count("calls WHERE state = 'lost'"),
            project.count("calls WHERE attempt = 2")
        ),
        (2, 2)
    );
}

#[test]
fn an_edited_suite_is_named_and_not_used() {
    let simulator = Simulator::start(|request| {
        if request.number == 1 {
            Response::error(402, "no credit")
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 4);
    project.exits(3, "run suite --out run.db --concurrency 1");
    project
        .edit("suite/prompt.md", "Route", "Edited")
        .ok("resume run.db")
        .says("has changed (prompt.md)");
    assert!(
        simulator
            .requests()
            .iter()
            .all(|request| request.body.contains("Route"))
    );
}

#[test]
fn a_run_keeps_its_address_when_the_variable_is_gone_and_says_when_it_moves() {
    let (first, second) = (
        Simulator::start(|_| Response::error(402, "no credit")),
        always_right(),
    );
    let project = Project::new(&first, 1);
    let at = |simulator: &Simulator, arguments| {
        Output::of(
            project
                .command(arguments)
                .env("OPENAI_COMPATIBLE_BASE_URL", simulator.base_url())
                .spawn()
                .unwrap(),
        )
    };
    at(&first, "run suite --out run.db --model openai-compatible/x").exits(3);
    project.exits(3, "resume run.db");
    at(&second, "resume run.db")
        .exits(0)
        .says("will now be called at");
    assert_eq!((first.count(), second.count()), (2, 1));
}

#[test]
fn retrying_errors_repeats_only_the_trials_without_a_reply() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let simulator = Simulator::start(move |request| match task_of(request) {
        0 | 1 if !mended.load(Ordering::SeqCst) => busy(500),
        2..5 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    project
        .ok("run suite --out run.db --retries 0")
        .says("--retry-errors")
        .prints("50.0% 5/10");
    is_mended.store(true, Ordering::SeqCst);
    project.ok("resume run.db").prints("50.0% 5/10");
    project
        .ok("resume run.db --retry-errors")
        .prints("70.0% 7/10");
    assert_eq!(
        (
            simulator.count(),
            project.count("calls"),
            project.count("calls WHERE http_status = 500")
        ),
        (12, 12, 2)
    );
}

#[test]
fn a_second_writer_is_refused_while_readers_are_served() {
    let (simulator, latch) = latched(4);
    let project = Project::new(&simulator, 30);
    let run = project.spawn("run suite --out run.db --concurrency 2");
    wait_until(|| simulator.count() == 6 && project.count("trials WHERE success") == 4);
    project
        .exits(2, "resume run.db")
        .says("another repeval process is writing to run.db");
    project
        .ok("report run.db")
        .prints("26 of 30 trials pending");
    assert_eq!(
        fields(&project.rows("rates")[0], "passed n pending"),
        "4 4 26"
    );

    let reader = project.database();
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM calls")
        .unwrap();
    latch.open();
    Output::of(run).exits(0).prints("100% 30/30");
}

#[test]
fn a_write_lock_held_by_another_program_loses_no_reply() {
    let (simulator, latch) = latched(0);
    let project = Project::new(&simulator, 6);
    let mut run = project.spawn("run suite --out run.db --concurrency 3");
    wait_until(|| simulator.count() == 3);
    let other = project.database();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    latch.open();
    wait_for_line(&mut run, "another program has locked the run file");
    assert_eq!(simulator.count(), 3);
    other.execute_batch("ROLLBACK").unwrap();
    Output::of(run).exits(0).prints("100% 6/6");
    assert_eq!(simulator.count(), 6);
}

#[test]
fn a_failed_write_stops_the_run_which_resumes_with_every_request_on_record() {
    let simulator = Simulator::start(|request| {
        request.reply(format!(
            r#"{{"team": "billing", "about": "{}"}}"#,
            "x".repeat(20_000)
        ))
    });
    let project = Project::new(&simulator, 60);
    let limited = format!(
        "ulimit -f 1200; exec {} {RUN} --concurrency 4",
        env!("CARGO_BIN_EXE_repeval")
    );
    Output::of(project.program("sh", &["-c", &limited]).spawn().unwrap())
        .exits(3)
        .says("cannot write to run.db")
        .says("repeval resume run.db");
    assert!((1..60).contains(&simulator.count()));
    project.ok("resume run.db").prints("100% 60/60");
    assert_eq!(project.count("calls"), simulator.count());
    assert!(simulator.count() <= 64);
}

#[test]
fn a_file_that_is_no_sound_run_is_refused_by_name_and_left_as_it_is() {
    let simulator = always_right();
    let project = Project::new(&simulator, 30);
    project.ok(RUN);
    let sound = fs::read(project.path("run.db")).unwrap();
    let changed = |range: std::ops::Range<usize>, byte| {
        [
            &sound[..range.start],
            &vec![byte; range.len()],
            &sound[range.end..],
        ]
        .concat()
    };
    rusqlite::Connection::open(project.path("other.db"))
        .unwrap()
        .execute_batch("CREATE TABLE mine (x)")
        .unwrap();
    for (content, message) in [
        (Vec::new(), "is not a repeval run file"),
        (b"some notes".repeat(50), "is not a repeval run file"),
        (
            fs::read(project.path("other.db")).unwrap(),
            "is not a repeval run file",
        ),
        (changed(63..64, 99), "has run format 99"),
        (sound[..sound.len() / 2].to_vec(), "is damaged"),
        (changed(sound.len() - 8192..sound.len(), 0xab), "is damaged"),
    ] {
        for command in ["resume", "report", "export"] {
            project
                .write("bad.db", &content)
                .exits(2, &format!("{command} bad.db"))
                .says(&format!("bad.db {message}"));
            assert_eq!(fs::read(project.path("bad.db")).unwrap(), content);
        }
    }
}

#[test]
fn the_log_of_a_deleted_run_does_not_leak_into_a_new_one_of_its_name() {
    let (simulator, latch) = latched(5);
    let project = Project::new(&simulator, 10);
    let mut run = project.spawn("run suite --out run.db --concurrency 1");
    wait_until(|| simulator.count() == 6);
    run.kill().and_then(|()| run.wait()).unwrap();
    latch.open();
    fs::remove_file(project.path("run.db")).unwrap();
    project.ok("run suite --out run.db --limit 2");
    assert_eq!(project.count("calls"), 2);
}
