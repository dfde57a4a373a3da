//! `plan`: how many tasks and repeats a difference needs.

use crate::support::*;

const PLAN: &str = "plan run.db:condition=plain run.db:condition=strict";

/// Every third reply is wrong, so the repeats of a task differ.
fn noisy_pilot(tasks: usize, top: &str, price: &str) -> Project {
    let simulator = wrong_when(|request| request.number.is_multiple_of(3));
    let project = Project::new(&simulator, tasks);
    project.manifest(top, &(model("m", &simulator, price) + PLAIN_AND_STRICT));
    project.ok(&format!("{RUN} --concurrency 1"));
    project
}

fn designs(project: &Project, flags: &str) -> Vec<serde_json::Value> {
    project
        .ok(&format!("{PLAN} {flags} --format jsonl"))
        .lines()
}

#[test]
fn noisy_repeats_and_a_larger_difference_each_need_fewer_tasks() {
    let project = noisy_pilot(24, "repeats = 3", A_CENT_A_CALL);
    let tasks = |flags| -> Vec<u64> {
        let designs = designs(&project, flags);
        designs
            .iter()
            .map(|one| one["tasks"].as_u64().unwrap())
            .collect()
    };
    let for_five_points = tasks("--detect 0.05");
    assert!(
        for_five_points.is_sorted_by(|a, b| a > b),
        "{for_five_points:?}"
    );
    assert!(tasks("--detect 10%")[0] < for_five_points[0] / 3);

    let designs = designs(&project, "");
    assert_eq!(fields_of_each(&designs, "repeats"), ["1", "3", "5"]);
    let trials = for_five_points[1] * 3 * 2;
    assert_eq!(designs[1]["trials"], trials);
    let cost: f64 = fields(&designs[1], "cost_usd").parse().unwrap();
    assert_eq!(cost, trials as f64 / 100.0);
    project
        .ok(PLAN)
        .prints("To show a difference of 5.0 points in success four times in five, take about");
}

#[test]
fn a_pilot_says_what_it_cannot_know() {
    let project = noisy_pilot(4, "", "");
    project
        .ok(PLAN)
        .prints("an unknown cost")
        .prints("has only 4 clusters")
        .prints("is too small to find any difference")
        .prints("A pilot of one repeat cannot show what more repeats are worth");
    assert_eq!(
        fields_of_each(&designs(&project, ""), "repeats cost_usd"),
        ["1 null"]
    );
    project
        .exits(2, &format!("{PLAN} --detect 5"))
        .says("write 0.05");
    project
        .exits(2, &format!("{PLAN} --by task"))
        .says("at least two tasks");
}
