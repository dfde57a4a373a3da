//! Verdicts and scores that were reached elsewhere.

use serde_json::json;

use super::{IMPORT, team, trials, with_replies};
use crate::support::*;

#[test]
fn a_verdict_alone_has_no_layers_and_gives_pass_k() {
    let rewards = [[1.0, 1.0], [1.0, 0.0], [0.0, 0.0], [1.0, 1.0]];
    let records = rewards
        .iter()
        .enumerate()
        .flat_map(|(task, rewards)| rewards.map(|reward| json!({ "id": task, "success": reward })));
    let project = with_replies(records);
    project
        .ok(IMPORT)
        .prints("The success of 8 trials rests on a verdict that was reached elsewhere")
        .never_prints("structure");

    let row = project.report_row();
    assert_eq!(row["rates"].as_object().unwrap().len(), 1);
    assert_eq!(row["repeats"]["pass_k"], json!([0.625, 0.5]));
    assert_eq!(row["repeats"]["same_output"]["n"], 0);
    assert_eq!(fields(&row["success_among_replies"], "passed n"), "5 8");
    assert_eq!(
        trials(&project, "success structure semantics text")[3],
        "false n/a n/a null"
    );
    for format in ["text", "md", "latex", "html", "junit"] {
        project
            .ok(&format!("report run.db --format {format}"))
            .prints("reached elsewhere");
    }
}

#[test]
fn a_verdict_stands_until_we_are_told_how_to_read_the_reply() {
    let project = with_replies([
        json!({ "output": "So: 4", "expect": "4", "success": true }),
        json!({ "output": "So: 5", "expect": "5", "success": false }),
        json!({ "error": "timed out", "success": true }),
        json!({ "output": "never scored" }),
    ]);
    project.ok(IMPORT);
    assert_eq!(
        trials(&project, "success structure"),
        ["true n/a", "false n/a", "false n/a", "false n/a"]
    );

    project.write("mine.toml", "format = 1\nextract = 'So: (.+)'");
    project.ok("rescore run.db --verifier mine.toml");
    let rescored = project.rows("trials --scoring mine");
    assert_eq!(
        fields(&rescored[1], "success semantics scores"),
        r#"true pass {"recorded_success":0.0}"#
    );
    project
        .ok("report run.db --scoring mine")
        .prints("its own verdict counts");
}

#[test]
fn a_schema_adds_to_a_verdict_and_does_not_replace_it() {
    let project = with_replies([
        json!({ "output": team("sales"), "success": true }),
        json!({ "output": team("sales"), "success": false }),
        json!({ "output": team("nobody"), "success": true }),
    ]);
    project.ok(&format!("{IMPORT} --schema schema.json"));
    assert_eq!(
        trials(&project, "success structure"),
        ["true pass", "false pass", "false fail"]
    );
}

#[test]
fn a_score_that_a_reply_lacks_is_not_zero() {
    let project = with_replies([
        json!({ "success": 1, "scores": { "f1": 0.5, "rouge L": 0.25 } }),
        json!({ "success": 1, "scores": { "f1": 1, "rouge L": null } }),
    ]);
    project
        .ok(IMPORT)
        .prints("worked out elsewhere, and came with the records: recorded_f1, rouge_L");
    let metrics = &project.report_row()["metrics"];
    assert_eq!(metrics["recorded_f1"]["value"], 0.75);
    assert_eq!(metrics["rouge_L"]["value"], 0.25);
}

#[test]
fn a_reviewer_can_overrule_a_verdict() {
    let project = with_replies([json!({ "input": "2+2?", "output": "Four", "success": false })]);
    project.ok(IMPORT);
    let sheet = project.ok("review export run.db").prints("Four").stdout;
    project.write("sheet.csv", crate::review::filled(&sheet, |_| "pass"));
    project.ok("review import run.db sheet.csv --reviewer test --kind model");
    let reviewed = project.rows("trials --scoring latest");
    assert_eq!(fields(&reviewed[0], "success semantics"), "true pass");
}

#[test]
fn verdicts_alone_are_never_called_identical_replies() {
    let record =
        |model, id| json!({ "model": model, "id": id, "success": true, "input_tokens": 9 });
    let project = with_replies([record("a", 1), record("b", 1)]);
    project.ok(&format!("{IMPORT} --gate success>=1"));
    let sides = "compare run.db:model=a run.db:model=b";
    project.ok(sides).never_prints("identical");
    let comparison = project.ok(&format!("{sides} --format json")).json();
    let usage = &comparison["pairs"][0]["usage"]["new"];
    assert_eq!(
        fields(usage, "mean_input_tokens mean_output_tokens"),
        "9.0 null"
    );
}

#[test]
fn errors_could_hide_a_loss_in_an_imported_score() {
    let scored = json!({ "success": 1, "scores": { "q": 1 } });
    let failed = json!({ "error": "timeout" });
    let project = with_replies([vec![scored; 5], vec![failed; 5]].concat());
    project.ok(IMPORT);
    let gate = "report run.db --gate q>=0.9";
    project.exits(1, gate).says("could hide a loss");
    project.ok(&format!("{gate} --allow-errors"));
}

#[test]
fn a_list_of_trials_names_each_cause_once() {
    let record = |model| {
        json!({
            "id": "t1",
            "model": model,
            "schema": { "type": "object" },
            "output": { "a": 2, "l": [1], "z": 3 },
            "expect": { "a": 1, "l": [1, 2], "z": 4 },
        })
    };
    let project = with_replies(["m", "n"].map(record));
    project.ok(IMPORT);
    project
        .ok("show run.db t1")
        .prints("wrong_value, missing_item")
        .never_prints(
            "missing_item, \
        wrong_value",
        );
}

#[test]
fn a_failed_call_of_unknown_cost_leaves_a_least_cost() {
    let records = ["m", "n"].into_iter().flat_map(|model| {
        [
            json!({ "id": "a", "model": model, "success": 1, "cost_usd": 0.5 }),
            json!({ "id": "b", "model": model, "error": "timeout" }),
        ]
    });
    let project = with_replies(records);
    project.ok(IMPORT);
    project
        .ok("compare run.db:model=m run.db:model=n")
        .prints("≥ $0.25");
    project.ok("report run.db --format html").prints("≥ $250");
    project
        .ok("show run.db")
        .says("2 trials failed")
        .prints("api_error")
        .never_prints("success");
}
