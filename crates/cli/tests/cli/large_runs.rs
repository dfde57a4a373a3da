//! Runs that are large enough to be read on several threads.

use serde_json::json;

use crate::support::*;

const TASKS: usize = 700;

/// Three repeats of each task. Some replies are long, so that stretches are handed over in parts.
fn project() -> Project {
    let records = (0..3 * TASKS).map(|index| {
        let length = if index % 100 == 0 { 400_000 } else { 1 };
        json!({
            "id": format!("t{}", index % TASKS),
            "expect": { "team": "billing" },
            "output": { "team": if index % 7 == 0 { "Billing" } else { "billing" }, "why": "x".repeat(length) },
            "latency_ms": index,
        })
    });
    let project = Project::empty();
    project.write_lines("records.jsonl", records);
    project.ok("import records.jsonl --out run.db");
    project
}

fn on_one_core(project: &Project, arguments: &str) -> Output {
    let mut all = vec!["--cpu-list", "0", env!("CARGO_BIN_EXE_repeval")];
    all.extend(arguments.split(' '));
    Output::of(project.program("/usr/bin/taskset", &all).spawn().unwrap()).exits(0)
}

#[test]
fn several_threads_give_what_one_gives() {
    let project = project();
    for command in [
        "export run.db --table trials",
        "report run.db --by task --format json",
    ] {
        let on_all_cores = project.ok(command).stdout;
        assert!(
            on_all_cores == on_one_core(&project, command).stdout,
            "{command}"
        );
    }

    project.write(
        "lenient.toml",
        "format = 1\n[fields.'/team']\ncompare = 'ignore_case'",
    );
    project
        .ok("rescore run.db --verifier lenient.toml")
        .prints("300 trials flipped");
    assert_eq!(
        project.count("scores WHERE post_hoc AND success"),
        3 * TASKS
    );
}

#[test]
fn damage_that_another_thread_meets_is_an_error() {
    let project = project();
    let damage = "UPDATE score SET findings = '[broken' WHERE trial = 1500";
    project.database().execute(damage, []).unwrap();
    for command in ["export run.db --table trials", "report run.db"] {
        project.exits(2, command).says("run.db");
    }
}
