//! A killed run, with and without its `-wal`.

use std::time::Duration;

use repeval_simulator::Simulator;

use crate::support::*;

const ALARM: &str = "was never closed";

/// A run of ten tasks that was killed with four replies stored, and a fifth call in flight.
fn killed() -> (Project, Simulator) {
    let (simulator, latch) = latched(4);
    let project = Project::new(&simulator, 10);
    let mut run = project.spawn("run suite --out run.db --concurrency 1");
    wait_until(|| simulator.count() == 5);
    run.kill().unwrap();
    run.wait().unwrap();
    latch.open();
    (project, simulator)
}

fn copy_of(project: &Project, names: &[&str]) -> Project {
    let copy = Project::empty();
    for name in names {
        copy.write(name, project.read_bytes(name));
    }
    copy
}

#[test]
fn the_file_alone_gains_replies_while_the_writer_is_never_idle() {
    let simulator = Simulator::start(|request| {
        let pause = Duration::from_millis(200);
        request.reply(RIGHT).after(pause)
    });
    let project = Project::new(&simulator, 1000);
    let mut run = project.spawn("run suite --out run.db --concurrency 1");
    wait_until(|| simulator.count() > 0);
    wait_until(|| {
        let copy = copy_of(&project, &["run.db"]);
        // A copy that was taken in the middle of a fold may be torn.
        let sql = "SELECT count(*) > 0 FROM calls WHERE state = 'replied'";
        let has_replies = copy.database().query_row(sql, [], |row| row.get(0));
        has_replies.unwrap_or(false)
    });
    run.kill().unwrap();
    run.wait().unwrap();
}

#[test]
fn a_copy_without_its_log_says_so_until_it_is_written_to() {
    let (project, _simulator) = killed();
    let copy = copy_of(&project, &["run.db"]);
    for reader in ["report run.db", "export run.db", "list ."] {
        copy.ok(reader)
            .says(ALARM)
            .says("run.db-wal beside the run");
    }
    let source = copy.path("run.db");
    project
        .ok(&format!("run suite --reuse {}", source.display()))
        .says(ALARM);
    copy.ok("resume run.db")
        .says(ALARM)
        .says("pending trials")
        .prints("100% 10/10");
    copy.ok("report run.db").never_says(ALARM);
}

#[test]
fn a_log_that_is_there_or_was_folded_in_raises_no_alarm() {
    let (project, simulator) = killed();
    let mended = copy_of(&project, &["run.db"]);
    mended.ok("report run.db").says(ALARM);
    mended.write("run.db-wal", project.read_bytes("run.db-wal"));
    mended.ok("report run.db").never_says(ALARM);

    project.ok("report run.db").never_says(ALARM);
    assert!(!project.path("run.db-wal").exists());
    project.ok("resume run.db").never_says(ALARM);
    assert_eq!(simulator.count(), 10 + 1);
}
