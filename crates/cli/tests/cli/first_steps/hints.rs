//! Hints for a command that may not do what was meant.

use crate::support::*;

fn relabelled_run() -> Project {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    let labels = "
        id,expect.team
        t0,sales
    ";
    project.write_text("l.csv", labels);
    project.ok("rescore run.db --labels l.csv");
    project
}

#[test]
fn a_newer_run_that_latest_does_not_mean_is_pointed_out() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok("run suite");
    project.ok("report").says_nothing();
    project.ok(RUN);
    project.ok("report latest").says("though run.db is newer");
}

#[test]
fn a_newer_scoring_is_pointed_out_unless_it_is_the_one_read() {
    let project = relabelled_run();
    for command in [
        "report run.db",
        "export run.db",
        "rescore run.db --labels l.csv",
    ] {
        project
            .ok(command)
            .says("For the latest, pass --scoring relabelled");
        project
            .ok(&format!("{command} --scoring latest"))
            .says_nothing();
    }
    project
        .exits(2, "report run.db:scoring=relabelled")
        .says("use --scoring");
}

#[test]
fn an_export_to_a_file_of_no_known_format_is_refused() {
    relabelled_run()
        .exits(2, "export run.db -o t.xlsx")
        .says("no table ends in .xlsx");
}
