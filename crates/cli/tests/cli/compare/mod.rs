//! `compare`, between cells, runs and scorings.

mod explaining;
mod gates;
mod pooling;

use repeval_simulator::{Request, Response, Simulator};

use crate::support::*;

const COMPARE: &str = "compare base.db new.db";
const PLAIN_TO_STRICT: &str = "compare run.db:condition=plain run.db:condition=strict";

/// Under `json_schema`, the model `b` gets the tasks below 12 wrong. Otherwise only `t0` is.
fn simulator() -> Simulator {
    wrong_when(|request| {
        let is_weak = request.body.contains("json_schema") && request.body.contains("b-id");
        let wrong_tasks = if is_weak { 12 } else { 1 };
        task_of(request) < wrong_tasks
    })
}

fn two_models(simulator: &Simulator) -> String {
    model("a", simulator, "") + &model("b", simulator, "")
}

fn run_of_two_models_and_two_conditions() -> Project {
    let simulator = simulator();
    let project = Project::new(&simulator, 20);
    project.manifest("repeats = 2", &(two_models(&simulator) + PLAIN_AND_STRICT));
    project.ok(RUN);
    project
}

/// `base.db` and `new.db`, from one address. `script` is told whether the new run is asking.
fn two_runs(
    tasks: usize,
    script: impl Fn(&Request, Side) -> Response + Send + Sync + 'static,
) -> Project {
    two_runs_of(tasks, |_| {}, script)
}

/// `prepare` may change the suite before either run.
fn two_runs_of(
    tasks: usize,
    prepare: impl Fn(&Project),
    script: impl Fn(&Request, Side) -> Response + Send + Sync + 'static,
) -> Project {
    let simulator = Simulator::start(move |request| {
        let is_new = request.number >= tasks;
        script(request, if is_new { Side::New } else { Side::Base })
    });
    let project = Project::new(&simulator, tasks);
    project.manifest("", &model("m", &simulator, A_CENT_A_CALL));
    prepare(&project);
    for run in ["base.db", "new.db"] {
        project.ok(&format!("run suite --out {run} --retries 0 --outage 0"));
    }
    project
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Base,
    New,
}

fn answering(request: &Request, is_right: bool) -> Response {
    request.reply(if is_right { RIGHT } else { WRONG })
}

fn outage() -> Response {
    Response::error(500, "down")
}

#[test]
fn conditions_are_compared_for_each_model() {
    let project = run_of_two_models_and_two_conditions();
    project
        .ok(PLAIN_TO_STRICT)
        .prints("Of 2 comparisons of success, the new side is worse in 1 (b × strict)")
        .prints("The new side is worse: it succeeds less often")
        .prints("11 tasks flipped: 11 worse, 0 better")
        .prints(r#"tickets/t1 2/2 0/2 wrong_value /team "billing" "billing" "sales""#)
        .prints("output: prompt_only → json_schema")
        .prints("-55.0");

    let comparison = project
        .ok(&format!("{PLAIN_TO_STRICT} --format json"))
        .json();
    let first_rows: Vec<_> = items(&comparison["pairs"])
        .iter()
        .map(|pair| fields(&pair["rows"][0], "metric distinguishable"))
        .collect();
    assert_eq!(first_rows, ["success false", "success true"]);
}

#[test]
fn a_regression_fails_the_gate() {
    let project = run_of_two_models_and_two_conditions();
    project
        .exits(1, &format!("{PLAIN_TO_STRICT} --gate success.diff.high>=0"))
        .says("b × strict has -0.");
    project.ok(&format!("{PLAIN_TO_STRICT} --gate structure.diff.high>=0"));
    project.ok(
        "compare run.db:model=a,condition=plain run.db:model=a,condition=strict \
         --gate success.diff>=0",
    );
    project
        .exits(2, &format!("{PLAIN_TO_STRICT} --gate success>=0"))
        .says("gate on the difference");
}

#[test]
fn a_side_may_be_a_model_and_a_misspelt_side_is_named() {
    let project = run_of_two_models_and_two_conditions();
    project
        .ok("compare run.db:model=a run.db:model=b")
        .prints("model: a-id → b-id");
    project
        .exits(2, "compare run.db:condition=plan run.db")
        .says("did you mean `plain`?");
}

#[test]
fn runs_are_compared_on_shared_tasks_with_all_that_differs_between_them() {
    let simulator = simulator();
    let project = Project::new(&simulator, 6);
    project.ok("run suite --out base.db --limit 4");

    let verifier = "
        format = 1
        tolerate = ['code_fence']
    ";
    let top = "
        verifier = 'v.toml'
        max_output_tokens = 9
    ";
    project
        .edit("suite/tasks.jsonl", r#""id":"t3""#, r#""id":"renamed""#)
        .edit(
            "suite/tasks.jsonl",
            r#""text":"t2""#,
            r#""text":"t2","more":1"#,
        )
        .relabel_as_sales("t0")
        .write_text("suite/v.toml", verifier)
        .manifest(top, &model("m", &simulator, ""));
    project.ok(RUN);

    project
        .ok("compare base.db run.db")
        .prints("Only the 3 shared tasks are used")
        .prints("1 of the base's and 3 of the new")
        .prints("66.7% 2/3")
        .prints("max_output_tokens: 2048 → 9")
        .prints("verifier: ")
        .prints("labels: changed for 1 task")
        .prints("input or documents: changed for 1 task")
        .never_prints("schema:");
}

#[test]
fn two_scorings_of_one_run_are_compared() {
    let simulator = simulator();
    let project = Project::new(&simulator, 6);
    project.ok("run suite --out run.db --limit 4");
    project.relabel_as_sales("t0");
    project.ok("rescore run.db --labels suite/tasks.jsonl");
    project
        .ok("compare run.db run.db:scoring=relabelled")
        .prints("scoring relabelled (post hoc)")
        .prints("tickets/t0 0/1 1/1");
}

#[test]
fn a_cell_that_has_gone_passes_no_gate() {
    let simulator = simulator();
    let project = Project::new(&simulator, 3);
    project.manifest("", &two_models(&simulator));
    project.ok(RUN);
    project.ok("run suite --out new.db --model a");
    project
        .exits(1, "compare run.db new.db --gate success.diff.high>=0")
        .says("b × prompt_only has no partner");
    project.ok("compare new.db run.db --gate success.diff.high>=0");
}

#[test]
fn an_output_file_of_no_known_format_is_refused() {
    let simulator = simulator();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    project
        .exits(2, "compare run.db run.db -o c.pdf")
        .says("no report ends in .pdf");
}
