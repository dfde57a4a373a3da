//! Trouble with the run file: locks, full disks, and files that are no run.

use std::fs;

use repeval_simulator::Simulator;

use super::wait_until_it_says;
use crate::support::*;

/// The low byte of `user_version` in SQLite's header, which holds the run's format.
const FORMAT_OFFSET: usize = 63;
const PAGE_BYTES: usize = 4096;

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

    // Nor does a reader that never ends its transaction hold the run up.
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

    let other_program = project.database();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();
    latch.open();
    wait_until_it_says(&mut run, "another program has locked the run file");
    assert_eq!(simulator.count(), 3);

    other_program.execute_batch("ROLLBACK").unwrap();
    Output::of(run).exits(0).prints("100% 6/6");
    assert_eq!(simulator.count(), 6);
}

#[test]
fn a_failed_write_stops_the_run_which_resumes_with_every_request_on_record() {
    let padding = "x".repeat(20_000);
    let reply = format!(r#"{{"team": "billing", "about": "{padding}"}}"#);
    let simulator = Simulator::start(move |request| request.reply(&reply));
    let project = Project::new(&simulator, 60);

    // A limit on the size of files stands in for a full disk.
    let binary = env!("CARGO_BIN_EXE_repeval");
    let limited = format!("ulimit -f 1200; exec {binary} {RUN} --concurrency 4");
    let run = project.program("sh", &["-c", &limited]).spawn().unwrap();
    Output::of(run)
        .exits(3)
        .says("cannot write to run.db")
        .says("repeval resume run.db");
    assert!((1..60).contains(&simulator.count()));

    project.ok("resume run.db").prints("100% 60/60");
    assert_eq!(project.count("calls"), simulator.count());
    assert!(
        simulator.count() <= 60 + 4,
        "only the calls in flight are made twice"
    );
}

fn sound_run_file() -> Vec<u8> {
    let simulator = always_right();
    let project = Project::new(&simulator, 30);
    project.ok(RUN);
    project.read_bytes("run.db")
}

fn database_of_another_program() -> Vec<u8> {
    let project = Project::empty();
    project
        .database()
        .execute_batch("CREATE TABLE mine (x)")
        .unwrap();
    project.read_bytes("run.db")
}

#[track_caller]
fn assert_refused_and_untouched(content: &[u8], complaint: &str) {
    let project = Project::empty();
    project.write("bad.db", content);
    for command in ["resume", "report", "export"] {
        project
            .exits(2, &format!("{command} bad.db"))
            .says(&format!("bad.db {complaint}"));
        assert_eq!(project.read_bytes("bad.db"), content);
    }
}

#[test]
fn a_file_that_is_no_run_is_refused_by_name_and_left_as_it_is() {
    for content in [
        Vec::new(),
        b"some notes".repeat(50),
        database_of_another_program(),
    ] {
        assert_refused_and_untouched(&content, "is not a repeval run file");
    }
}

#[test]
fn a_run_of_a_later_format_is_refused_by_name_and_left_as_it_is() {
    let mut content = sound_run_file();
    content[FORMAT_OFFSET] = 99;
    assert_refused_and_untouched(&content, "has run format 99");
}

#[test]
fn a_damaged_run_is_refused_by_name_and_left_as_it_is() {
    let mut content = sound_run_file();
    let length = content.len();
    assert_refused_and_untouched(&content[..length / 2], "is damaged");

    content[length - 2 * PAGE_BYTES..].fill(0xab);
    assert_refused_and_untouched(&content, "is damaged");
}

#[test]
fn the_log_of_a_deleted_run_does_not_leak_into_a_new_one_of_its_name() {
    let (simulator, latch) = latched(5);
    let project = Project::new(&simulator, 10);
    let mut run = project.spawn("run suite --out run.db --concurrency 1");
    wait_until(|| simulator.count() == 6);
    run.kill().unwrap();
    run.wait().unwrap();
    latch.open();

    fs::remove_file(project.path("run.db")).unwrap();
    assert!(!project.read_bytes("run.db-wal").is_empty());
    project.ok("run suite --out run.db --limit 2");
    assert_eq!(project.count("calls"), 2);
}
