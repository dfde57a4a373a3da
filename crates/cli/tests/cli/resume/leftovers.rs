//! Files that an earlier process left beside a run, and a disk with no room for any.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const RESCORE: &str = "rescore run.db --verifier lenient.toml";

fn finished() -> Project {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.ok(RUN);
    project.write("lenient.toml", "format = 1\ntolerate = ['code_fence']");
    project
}

fn names_in(project: &Project, folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for path in entries(&project.path(folder)) {
        names.push(path.file_name().unwrap().to_string_lossy().into_owned());
    }
    names.sort();
    names
}

/// A run of so many trials that it is still being frozen.
fn freezing(project: &Project) -> Child {
    let run = project.spawn("run suite --repeats 500000 --out out/big.db");
    wait_until(|| project.path("out/.freezing-big.db").exists());
    run
}

#[test]
fn a_signal_while_freezing_leaves_nothing_and_the_next_run_clears_up_after_a_kill() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    for signal in [Signal::INT, Signal::TERM] {
        let run = freezing(&project);
        kill_process(Pid::from_child(&run), signal).unwrap();
        Output::of(run).exits(130);
        assert_eq!(names_in(&project, "out"), [""; 0]);
    }

    let mut run = freezing(&project);
    run.kill().unwrap();
    run.wait().unwrap();
    // Another process is at work on this draft.
    project.write("out/.freezing-other.db", "");
    let lock = File::create(project.path("out/other.db.lock")).unwrap();
    lock.lock().unwrap();
    project.ok("run suite --out out/small.db");
    assert_eq!(
        names_in(&project, "out"),
        [".freezing-other.db", "other.db.lock", "small.db"]
    );
}

#[test]
fn a_read_only_index_that_a_reader_left_blocks_no_writer() {
    let project = finished();
    // Modes do not bind root, so this keeps the index in place for its mode to be checked.
    let reader = project.database();
    reader.execute_batch("PRAGMA schema_version").unwrap();
    let index = project.path("run.db-shm");
    fs::set_permissions(&index, Permissions::from_mode(0o444)).unwrap();
    project.ok(RESCORE);
    assert!(!index.metadata().unwrap().permissions().readonly());
}

#[test]
fn where_no_file_can_grow_a_run_is_read_and_a_writer_names_the_full_disk() {
    let project = finished();
    let without_room = |arguments: &str| {
        let binary = env!("CARGO_BIN_EXE_repeval");
        let script = format!("trap '' XFSZ; ulimit -f 0; exec {binary} {arguments}");
        Output::of(project.program("sh", &["-c", &script]).spawn().unwrap())
    };
    without_room("report run.db").exits(0).prints("100% 2/2");
    without_room("resume run.db").exits(0).prints("100% 2/2");
    without_room(RESCORE)
        .exits(2)
        .says("the disk is full")
        .says("free some space");
    project.ok(RESCORE);
}
