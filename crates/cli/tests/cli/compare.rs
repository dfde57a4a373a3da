//! `compare`.

use repeval_simulator::Simulator;

use crate::support::*;

/// Under `json_schema`, the model `b` gets the tasks below 12 wrong. Otherwise only `t0` is.
fn simulator() -> Simulator {
    Simulator::start(|request| {
        let wrong_below = if request.body.contains("json_schema") && request.body.contains("b-id") {
            12
        } else {
            1
        };
        request.reply(if task_of(request) < wrong_below {
            WRONG
        } else {
            RIGHT
        })
    })
}

#[test]
fn conditions_are_compared_for_each_model_and_a_regression_fails_the_gate() {
    let simulator = simulator();
    let project = Project::new(&simulator, 20);
    let conditions =
        "[conditions.plain]\noutput = 'prompt_only'\n[conditions.strict]\noutput = 'json_schema'";
    project
        .manifest(
            "repeats = 2",
            &(model("a", &simulator, "") + &model("b", &simulator, "") + conditions),
        )
        .ok(RUN);
    let both = "compare run.db:condition=plain run.db:condition=strict";
    let output = project
        .ok(both)
        .prints("The data cannot tell the two apart")
        .prints("The new side succeeds less often");
    output
        .prints("11 tasks flipped: 11 worse, 0 better")
        .prints("tickets/t1 2/2 0/2")
        .prints("output: prompt_only → json_schema")
        .prints("-55.0");
    let pairs = project.ok(&format!("{both} --format json")).json()["pairs"].clone();
    assert_eq!(
        [0, 1].map(|pair| fields(&pairs[pair]["rows"][0], "metric distinguishable")),
        ["success false", "success true"]
    );

    project
        .exits(1, &format!("{both} --gate success.diff.high>=0"))
        .says("b × strict has -0.");
    project.ok(&format!("{both} --gate structure.diff.high>=0"));
    project.ok("compare run.db:model=a,condition=plain run.db:model=a,condition=strict --gate success.diff>=0");
    project
        .ok("compare run.db:model=a run.db:model=b")
        .prints("model: a-id → b-id");
    project
        .exits(2, "compare run.db:condition=plan run.db")
        .says("did you mean `plain`?");
    project
        .exits(2, &format!("{both} --gate success>=0"))
        .says("gate on the difference");
}

#[test]
fn runs_are_compared_on_shared_tasks_with_all_that_differs_between_them() {
    let simulator = simulator();
    let project = Project::new(&simulator, 6);
    project.ok("run suite --out base.db --limit 4");
    project
        .edit("suite/tasks.jsonl", r#""id":"t3""#, r#""id":"renamed""#)
        .edit(
            "suite/tasks.jsonl",
            r#""text":"t2""#,
            r#""text":"t2","more":1"#,
        );
    project.edit(
        "suite/tasks.jsonl",
        r#""t0"},"expect":{"team":"billing"}"#,
        r#""t0"},"expect":{"team":"sales"}"#,
    );
    project
        .write("suite/v.toml", "format = 1\ntolerate = ['code_fence']")
        .manifest(
            "verifier = 'v.toml'\nmax_output_tokens = 9",
            &model("m", &simulator, ""),
        )
        .ok(RUN);
    let output = project
        .ok("compare base.db run.db")
        .prints("Only the 3 shared tasks are used")
        .prints("1 of the base's and 3 of the new");
    let output = output
        .prints("66.7% 2/3")
        .prints("max_output_tokens: 2048 → 9")
        .prints("verifier: ")
        .prints("labels: changed for 1 task");
    assert!(
        !output
            .prints("input or documents: changed for 1 task")
            .stdout
            .contains("schema:")
    );

    project.ok("rescore base.db --labels suite/tasks.jsonl");
    project
        .ok("compare base.db base.db:scoring=relabelled")
        .prints("scoring relabelled (post hoc)")
        .prints("tickets/t0 0/1 1/1");
}

#[test]
fn a_cell_that_has_gone_passes_no_gate() {
    let simulator = simulator();
    let project = Project::new(&simulator, 3);
    project
        .manifest(
            "",
            &(model("a", &simulator, "") + &model("b", &simulator, "")),
        )
        .ok(RUN);
    project.ok("run suite --out new.db --model a");
    project
        .exits(1, "compare run.db new.db --gate success.diff.high>=0")
        .says("b × prompt_only has no partner");
    project.ok("compare new.db run.db --gate success.diff.high>=0");
    project
        .exits(2, "compare new.db run.db -o c.pdf")
        .says("no report ends in .pdf");
}
