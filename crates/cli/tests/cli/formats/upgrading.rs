//! The first write to a run of an older format upgrades it, and nothing else does.

use super::reading::assert_exports_all_that_the_release_did;
use super::*;

/// Every table, index and view, with its SQL.
fn schema_of(project: &Project) -> String {
    project.query(
        "SELECT group_concat(name || ': ' || coalesce(sql, ''), char(10) ORDER BY name)
         FROM sqlite_schema",
    )
}

#[track_caller]
fn assert_upgraded_once(project: &Project) {
    assert_eq!(format_of(project), CURRENT_FORMAT);
    assert_eq!(project.count("upgrades"), 1);
    let version = env!("CARGO_PKG_VERSION");
    let expected = format!(
        "upgrades WHERE from_format = 1 AND to_format = {CURRENT_FORMAT}
         AND tool_version = '{version}' AND datetime(upgraded_at) IS NOT NULL"
    );
    assert_eq!(project.count(&expected), 1);
}

#[test]
fn an_upgraded_run_exports_the_same_and_has_the_schema_of_a_new_one() {
    let project = format_1();
    project.ok(RESCORE);
    assert_upgraded_once(&project);
    assert_exports_all_that_the_release_did(&project);
    assert_eq!(project.query::<String>("PRAGMA integrity_check"), "ok");

    let simulator = always_right();
    let new = Project::new(&simulator, 1);
    new.ok(RUN);
    assert_eq!(format_of(&new), CURRENT_FORMAT);
    assert_eq!(new.count("upgrades"), 0);
    assert_eq!(schema_of(&project), schema_of(&new));
}

#[test]
fn a_run_of_format_1_can_be_resumed_and_rescored() {
    let project = format_1();
    let simulator = always_right();
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project
        .ok("resume run.db --no-batch --retry-errors")
        .prints("15 trials; 15 replied");
    project.ok(RESCORE).prints("Added the post hoc scoring");
    project
        .ok("report run.db --scoring judged --format html")
        .prints("counts in semantics");
    assert_upgraded_once(&project);
}

#[test]
fn a_half_finished_old_run_resumes_without_asking_again_for_what_it_has() {
    for remains in Remains::ALL {
        let project = killed(remains);
        let simulator = serve_the_old_suite(&project);
        project
            .ok("resume run.db")
            .says("1 call in flight when it ended")
            .prints("100% 6/6");

        // The conversation that was cut goes on from its tool's result. Three have yet to begin.
        assert_eq!(simulator.count(), 1 + 3 * 2, "{remains:?}");
        assert!(simulator.requests()[0].body.contains("note 5"));
        assert_eq!(Listing::of(&project, "").names(), [".env", "run.db"]);
        assert_eq!(project.count("calls WHERE state = 'lost'"), 1);
        assert_eq!(project.count("tool_calls"), 6);
        assert_upgraded_once(&project);
    }
}

#[test]
fn importing_reviews_upgrades_an_old_run() {
    let project = format_1();
    let sheet = project.ok("review export run.db").stdout;
    let first_row = sheet.lines().nth(1).unwrap();
    let id = first_row.split(',').next().unwrap();
    project
        .write("sheet.csv", format!("id,verdict,note\n{id},pass,\n"))
        .ok("review import run.db sheet.csv --reviewer another --kind model");
    assert_eq!(project.count("reviews WHERE reviewer = 'another'"), 1);
    assert_upgraded_once(&project);
}

#[test]
fn a_writer_that_stores_nothing_leaves_the_old_format() {
    let project = Project::empty();
    project.write("run.db", SHARD_1);
    project.write("broken.toml", "format = 1\ntolerate = 3");
    assert_untouched(&project, "", || {
        project.ok("resume run.db").says("The run is finished");
        project.exits(2, "rescore run.db --verifier broken.toml");
        project.exits(2, "judge run.db").says("declares no judge");
    });
    assert_eq!(format_of(&project), 1);
}

#[test]
fn a_failed_migration_leaves_the_run_as_it_was() {
    let project = killed(Remains::Nothing);
    let simulator = serve_the_old_suite(&project);
    project.write("lenient.toml", LENIENT);
    // The migration has made its table by the time it finds this name taken.
    let in_the_way = "CREATE TABLE upgrades (mine TEXT)";
    project.database().execute_batch(in_the_way).unwrap();

    assert_untouched(&project, "", || {
        for writer in ["resume run.db", RESCORE] {
            project
                .exits(2, writer)
                .says("upgrades already exists")
                .says("was left as it is");
        }
        project.ok("report run.db").prints("4 of 6 trials pending");
    });
    assert_eq!(simulator.count(), 0);
    assert_eq!(format_of(&project), 1);
}
