//! Sides that are chosen by the tags of models and conditions, and contrasts pooled over cells.

use repeval_simulator::Simulator;

use crate::support::*;

const FORMATS: &str = "compare run.db:tags.format=loose run.db:tags.format=strict";

/// Two formats × two temperatures × two models. Under a schema, the large model gets half of its
/// 20 tasks wrong, and the small one all.
fn factorial_run(more: &str) -> Project {
    let simulator = wrong_when(|request| {
        let wrong_tasks = if request.body.contains("small-id") {
            20
        } else {
            10
        };
        request.body.contains("json_schema") && task_of(request) < wrong_tasks
    });
    let project = Project::new(&simulator, 20);
    project.manifest("", &(models(&simulator) + &conditions() + more));
    project.ok(RUN);
    project
}

fn models(simulator: &Simulator) -> String {
    model("small", simulator, "tags = { size = 's' }")
        + &model("large", simulator, "tags = { size = 'l' }")
}

fn conditions() -> String {
    let mut conditions = String::new();
    for (format, output) in [("loose", "prompt_only"), ("strict", "json_schema")] {
        for temperature in [0, 1] {
            conditions += &format!(
                "
                [conditions.{format}-{temperature}]
                output = '{output}'
                temperature = {temperature}
                tags = {{ format = '{format}', heat = '{temperature}' }}
                "
            );
        }
    }
    conditions
}

fn success_rows(project: &Project, command: &str) -> Vec<String> {
    let mut lines = project.ok(&format!("{command} --format jsonl")).lines();
    lines.retain(|line| fields(line, "kind metric") == "metric success");
    fields_of_each(&lines, "new diff new_n clusters")
}

#[test]
fn a_main_effect_is_one_contrast_pooled_within_each_task() {
    let project = factorial_run("");
    assert_eq!(
        success_rows(&project, &format!("{FORMATS} --pool")),
        ["run: tags.format=strict, 4 cells pooled -0.75 80 20"]
    );
    assert_eq!(
        success_rows(&project, &format!("{FORMATS} --pool --by model")),
        [
            "run: small, tags.format=strict, 2 cells pooled -1.0 40 20",
            "run: large, tags.format=strict, 2 cells pooled -0.5 40 20",
        ]
    );
    let sizes = "compare run.db:tags.size=s run.db:tags.size=l --pool";
    assert_eq!(
        success_rows(&project, sizes),
        ["run: tags.size=l, 4 cells pooled 0.25 80 20"]
    );
    project
        .ok(&format!("{FORMATS} --pool"))
        .prints("output: prompt_only → json_schema")
        .never_prints("temperature:")
        .never_prints("out of balance");
}

#[test]
fn without_pooling_the_cells_that_are_otherwise_alike_are_paired() {
    let project = factorial_run("");
    let comparison = project.ok(&format!("{FORMATS} --format json")).json();
    let pairs = fields_of_each(items(&comparison["pairs"]), "base new");
    assert_eq!(pairs.len(), 4);
    assert_eq!(pairs[1], "run: small × loose-1 run: small × strict-1");
    project
        .exits(2, "compare run.db:tags.format=lose run.db")
        .says("did you mean `loose`?");
}

#[test]
fn pools_that_are_out_of_balance_say_so() {
    let project = factorial_run(
        "
        [[exclude]]
        model = 'small'
        condition = 'strict-1'
        reason = 'It has none.'
        ",
    );
    project
        .ok(&format!("{FORMATS} --pool"))
        .prints("out of balance")
        .prints("small × loose-1");
}
