//! What each row's interval is clustered by, and what the report says of it.

use repeval_simulator::Simulator;

use crate::support::*;

const SECOND_FAMILY: &str = "
    [families.more]
    prompt = 'prompt.md'
    schema = 'schema.json'
    tasks = 'more.jsonl'
    tags = { source = 'web' }
";

/// `tickets` has the tasks t0 to t8, and `more` has a t0 of its own.
fn two_families(simulator: &Simulator, cluster: &str) -> Project {
    let project = Project::new(simulator, 9);
    let tasks = project.read("suite/tasks.jsonl");
    let model = model("m", simulator, "");
    let rest = format!("tags = {{ source = 'mail' }}\n{SECOND_FAMILY}{model}{PLAIN_AND_STRICT}");
    project
        .write("suite/more.jsonl", tasks.lines().next().unwrap())
        .manifest(&format!("repeats = 2\ncluster = '{cluster}'"), &rest);
    project.ok(RUN);
    project
}

fn units(project: &Project, by: &str) -> Vec<String> {
    let mut rows = project.rows(&format!("rates --by {by}"));
    rows.retain(|row| row["metric"] == "success");
    fields_of_each(&rows, "clusters unit")
}

#[test]
fn each_row_names_its_unit_and_few_clusters_get_one_warning() {
    let simulator = always_right();
    let project = two_families(&simulator, "family");
    assert_eq!(units(&project, "model"), ["2 family"]);
    assert_eq!(units(&project, "family"), ["9 task", "1 trial"]);

    let report = project.ok("report run.db").prints("clustered by family");
    assert_eq!(report.stdout.matches("fewer than 8 clusters").count(), 1);
    project
        .ok("report run.db --by family")
        .prints("9 tasks")
        .prints("is clustered by task, and describes that family alone")
        .prints("describes that task alone")
        .never_prints("interval, clustered by family");

    let project = two_families(&simulator, "tags.source");
    let row = project.report_row();
    assert_eq!(row["unit"], "tags.source");
    assert_eq!(row["fields"]["/team"]["unit"], "tags.source");
}

#[test]
fn a_task_is_one_cluster_in_a_pooled_row_and_is_not_taken_for_its_namesake() {
    let simulator = always_right();
    let project = two_families(&simulator, "task");
    let pooled = project.ok("report run.db --by model --format json").json();
    assert_eq!(items(&pooled["warnings"]).len(), 0);
    let repeats = &pooled["rows"][0]["repeats"];
    for figure in ["pass_all", "pass_any", "same_output"] {
        assert_eq!(fields(&repeats[figure], "n clusters"), "20 10");
    }
    for row in project.rows("repeats --by model") {
        assert_eq!(row["clusters"], 10);
    }

    let tasks = |by: &str| fields_of_each(&project.rows(&format!("cost --by {by}")), "task");
    let alone = tasks("task");
    assert_eq!(
        [&alone[0], &alone[1], &alone[9]],
        ["tickets/t0", "t1", "more/t0"]
    );
    assert_eq!(tasks("family,task")[9], "t0");
}
