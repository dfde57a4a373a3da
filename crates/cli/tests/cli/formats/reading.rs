//! Reading a run of an older format, or a read-only one, changes nothing and leaves nothing behind.

use std::fs::Permissions;
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::*;

/// Each reads `runs/old.db`.
const READERS: [&str; 9] = [
    "report runs/old.db",
    "report runs/old.db --format html",
    "report latest",
    "export runs/old.db --table trials",
    "export runs/old.db --table calls",
    "show runs/old.db t1",
    "list",
    "compare runs/old.db latest",
    "review export runs/old.db",
];

/// Moves `run.db`, and what lies beside it, to where the [`READERS`] look.
fn move_into_runs(project: &Project) {
    fs::create_dir(project.path("runs")).unwrap();
    for suffix in ["", "-wal", "-shm"] {
        let from = project.path(&format!("run.db{suffix}"));
        if from.exists() {
            fs::rename(from, project.path(&format!("runs/old.db{suffix}"))).unwrap();
        }
    }
}

#[track_caller]
fn assert_readers_touch_nothing(project: &Project) {
    for reader in READERS {
        assert_untouched(project, "runs", || {
            project.ok(reader);
        });
    }
}

/// Modes do not bind root, so whoever uses this also compares the files.
fn set_mode(project: &Project, name: &str, mode: u32) {
    fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
}

fn set_mode_of_runs(project: &Project, mode: u32) {
    for name in Listing::of(project, "runs").names() {
        set_mode(project, &format!("runs/{name}"), mode);
    }
}

/// The ends of intervals have been corrected since, and `report/tests/statistics` holds them.
fn is_same(column: &str, now: &Value, released: &Value) -> bool {
    match (now.as_f64(), released.as_f64()) {
        (Some(_), Some(_)) if ["low", "high"].contains(&column) => true,
        // The last digits depend on the machine's mathematics library.
        (Some(now), Some(released)) => (now - released).abs() < 1e-9,
        _ => now == released,
    }
}

/// The rows that a release exported from its fixture, by table.
fn released_exports(lines: &str) -> BTreeMap<String, Vec<Value>> {
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for line in lines.lines() {
        let (table, row): (String, Value) = serde_json::from_str(line).unwrap();
        tables.entry(table).or_default().push(row);
    }
    tables
}

#[track_caller]
pub(super) fn assert_exports_all_that_the_release_did(project: &Project) {
    assert_exports(project, include_str!("../../files/format-1.exports.jsonl"));
}

/// Later versions may add columns.
#[track_caller]
fn assert_exports(project: &Project, released_lines: &str) {
    let tables = released_exports(released_lines);
    assert_eq!(tables.len(), 8);
    for (table, released_rows) in tables {
        let rows = project.rows(&table);
        assert_eq!(rows.len(), released_rows.len(), "{table}");
        for (row, released) in rows.iter().zip(&released_rows) {
            for (column, value) in released.as_object().unwrap() {
                assert!(
                    row.get(column)
                        .is_some_and(|now| is_same(column, now, value)),
                    "{table}: {column} was {value}, and is {}",
                    row[column]
                );
            }
        }
    }
}

#[test]
fn a_run_of_format_1_exports_all_that_it_did() {
    let project = format_1();
    assert_exports_all_that_the_release_did(&project);
    for (view, rows) in [
        ("trials", 15),
        ("calls", 24),
        ("scores", 45),
        ("findings", 43),
        ("tool_calls", 3),
        ("reviews", 9),
        ("files", 7),
        ("schemas", 2),
        ("left_out_cells", 0),
    ] {
        assert_eq!(project.count(view), rows, "{view}");
    }
}

/// The first has streams, a target, tools, a judge, reviews, drafted labels and reused calls.
#[test]
fn runs_of_format_2_export_all_that_they_did_and_still_hold() {
    for name in ["format-2", "format-2-imported"] {
        let file = |ending| repository(&format!("crates/cli/tests/files/{name}.{ending}"));
        let project = Project::empty();
        project.write("run.db", fs::read(file("db")).unwrap());
        assert_eq!(format_of(&project), 2);
        assert_exports(
            &project,
            &fs::read_to_string(file("exports.jsonl")).unwrap(),
        );
        project.ok("verify run.db");
    }
}

#[test]
fn no_reader_touches_an_old_run_even_if_it_may() {
    let project = format_1();
    move_into_runs(&project);
    assert_readers_touch_nothing(&project);
}

#[test]
fn a_killed_old_run_is_read_with_all_that_its_log_holds() {
    for remains in Remains::ALL {
        let project = killed(remains);
        assert_eq!(project.rows("calls").len(), 6, "{remains:?}");
        project.ok("report run.db").prints("4 of 6 trials pending");
        move_into_runs(&project);
        assert_readers_touch_nothing(&project);
    }
}

#[test]
fn an_old_run_is_read_from_read_only_files_in_a_read_only_folder() {
    for remains in Remains::ALL {
        let project = killed(remains);
        move_into_runs(&project);
        set_mode_of_runs(&project, 0o444);
        set_mode(&project, "runs", 0o555);
        assert_readers_touch_nothing(&project);
        project.ok("report latest").prints("4 of 6 trials pending");
        // Otherwise the project could not be removed.
        set_mode(&project, "runs", 0o755);
    }
}

#[test]
fn reading_a_read_only_run_of_this_format_does_not_block_later_writes() {
    let simulator = always_right();
    let project = Project::new(&simulator, 3);
    project.ok(RUN);
    move_into_runs(&project);
    set_mode_of_runs(&project, 0o444);
    assert_readers_touch_nothing(&project);

    set_mode(&project, "runs/old.db", 0o644);
    project
        .write("lenient.toml", LENIENT)
        .ok("rescore runs/old.db --verifier lenient.toml")
        .prints("Added the post hoc scoring");
}

#[test]
fn the_log_is_found_through_a_link_and_under_an_odd_name() {
    let project = Project::empty();
    project.write("a?b#c%41 é/run.db", KILLED);
    project.write("a?b#c%41 é/run.db-wal", KILLED_LOG);
    symlink("a?b#c%41 é/run.db", project.path("run.db")).unwrap();
    assert_eq!(project.rows("calls").len(), 6);

    fs::rename(project.path("a?b#c%41 é"), project.path("a?b#c%41é")).unwrap();
    project
        .ok("report a?b#c%41é/run.db")
        .prints("4 of 6 trials pending");
}

#[test]
fn an_old_run_is_read_while_its_own_release_is_writing_to_it() {
    let project = killed(Remains::Nothing);
    let writer = project.database();
    writer
        .execute_batch(
            "UPDATE call SET error = 'committed' WHERE state = 'sent';
             BEGIN;
             UPDATE call SET error = 'not committed' WHERE state = 'sent'",
        )
        .unwrap();
    assert_eq!(project.rows("calls")[5]["error"], "committed");
    writer.execute_batch("COMMIT").unwrap();
}

/// An old run whose calls fill any pipe many times.
fn format_1_with_long_responses() -> Project {
    let project = format_1();
    let lengthen = "UPDATE call SET response = CAST(hex(zeroblob(50000)) AS BLOB)";
    project.database().execute_batch(lengthen).unwrap();
    project
}

/// An export that is under way, and cannot end until the rest of its output is read.
fn stalled_export(project: &Project) -> Child {
    let mut export = project
        .command("export run.db --table calls")
        .env("TMPDIR", project.path(""))
        .spawn()
        .unwrap();
    let stdout = export.stdout.as_mut().unwrap();
    stdout.read_exact(&mut [0]).unwrap();
    export
}

#[test]
fn a_reader_that_is_interrupted_or_killed_leaves_nothing_behind() {
    let project = format_1_with_long_responses();
    // Not SIGINT: a shell makes its background jobs ignore that, and the export would never end.
    for signal in [Signal::TERM, Signal::KILL] {
        assert_untouched(&project, "", || {
            let mut export = stalled_export(&project);
            kill_process(Pid::from_child(&export), signal).unwrap();
            assert!(!export.wait().unwrap().success());
        });
    }
}

#[test]
fn a_reader_of_an_old_run_fails_if_a_writer_changes_the_file_under_it() {
    let project = format_1_with_long_responses();
    let export = stalled_export(&project);
    project.ok(RESCORE);
    Output::of(export)
        .exits(2)
        .says("another process wrote to run.db while it was being read");
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let newer = CURRENT_FORMAT + 1;
    let project = format_1();
    let database = project.database();
    database.pragma_update(None, "user_version", newer).unwrap();
    // As if the newer version had been killed, with its upgrade still in the log.
    for suffix in ["", "-wal"] {
        let from = project.path(&format!("run.db{suffix}"));
        fs::copy(from, project.path(&format!("killed.db{suffix}"))).unwrap();
    }
    drop(database);

    for run in ["run.db", "killed.db"] {
        for command in ["report", "resume", "rescore --verifier lenient.toml"] {
            assert_untouched(&project, "", || {
                project
                    .exits(2, &format!("{command} {run}"))
                    .says(&format!("{run} has run format {newer}"));
            });
        }
    }
}

#[test]
fn a_killed_old_run_says_when_it_has_lost_its_log() {
    let alarm = "run.db-wal is missing";
    for remains in Remains::ALL {
        killed(remains).ok("report run.db").never_says(alarm);
    }
    let project = Project::empty();
    project.write("run.db", KILLED);
    project.ok("report run.db").says(alarm);
}
