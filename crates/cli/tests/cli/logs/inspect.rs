//! Inspect's samples, scorers and unfinished runs.

use serde_json::{Value, json};

use super::{import, refused, trials, with_logs};
use crate::support::*;

const JSON_LOG: &str = "sums.weak.json";

fn with_edited_log(edit: impl FnOnce(&mut Value)) -> Project {
    let project = with_logs();
    let mut log: Value = serde_json::from_str(&project.read(JSON_LOG)).unwrap();
    edit(&mut log);
    project.write_json(JSON_LOG, &log);
    project
}

fn samples(log: &mut Value) -> &mut Vec<Value> {
    log["samples"].as_array_mut().unwrap()
}

#[test]
fn epochs_are_repeats_under_either_compression() {
    let project = with_logs();
    let names = "family task repeat success input_tokens output_tokens cost_usd text";
    import(&project, "sums.strong.eval")
        .prints("by Inspect (match)")
        .prints("it can be by `includes`, `graded`, `style.brief`");
    let newer = trials(&project, names);
    assert_eq!(newer.len(), 8);
    assert_eq!(
        newer[..2],
        [
            "sums sum-2-3 1 false 100 20 null It is 5, or 0 more.",
            "sums sum-2-3 2 false 100 20 null 6"
        ]
    );
    import(&project, "sums.strong.deflate.eval");
    assert_eq!(trials(&project, names), newer);
}

#[test]
fn two_models_are_compared_and_an_error_stays_an_error() {
    let project = with_logs();
    import(&project, &format!("sums.strong.eval {JSON_LOG}"))
        .prints("sums.strong.eval and sums.weak.json: Success is by");
    let rows = project.rows("trials");
    let errors: Vec<_> = rows
        .into_iter()
        .filter(|row| row["status"] == "error")
        .collect();
    assert_eq!(
        fields_of_each(&errors, "model task"),
        ["openai-api/simulated/weak sum-20-22"; 2]
    );
    assert!(fields(&errors[0], "error").contains("simulated failure"));
    project.ok("report run.db --by tags.topic").prints("sums");
    project.ok(
        "compare run.db:model=openai-api/simulated/strong run.db:model=openai-api/simulated/weak",
    );
}

#[test]
fn a_second_log_of_a_model_and_task_adds_repeats_only_on_request() {
    let project = with_logs();
    let both = "sums.strong.eval sums.strong.deflate.eval";
    refused(&project, both).says("--map repeat=");
    import(&project, &format!("{both} --map repeat="));
    assert_eq!(trials(&project, "repeat")[..4], ["1", "2", "3", "4"]);
}

#[test]
fn a_scorer_must_exist_and_give_verdicts() {
    let project = with_logs();
    refused(&project, "sums.strong.eval --scorer matsch")
        .says("it has `match`, `includes`, `graded`, `style.brief`, `style.length`");
    refused(&project, "sums.strong.eval --scorer length").says("needs values from 0 to 1");
    import(&project, "sums.strong.eval --scorer graded").prints("part of the credit to 1 record");
    assert_eq!(trials(&project, "success")[0], "false");
    import(&project, "sums.strong.eval --scorer style").prints("Inspect (style.brief)");
}

#[test]
fn the_headline_is_the_usual_scorer() {
    let project = with_edited_log(|log| log["results"]["headline"]["scorer"] = json!("includes"));
    import(&project, JSON_LOG).prints("Inspect (includes)");
}

#[test]
fn a_sample_that_the_scorer_gave_up_on_is_not_judged_by_us() {
    let project = with_logs();
    import(&project, "tools.strong.eval --scorer undecided").prints("gives no value to 1 record");
    assert_eq!(causes(&project.trial("sum-10-4")), ["recorded_verdict"]);
    assert_eq!(
        trials(&project, "success semantics"),
        ["true n/a", "false n/a"]
    );
    project
        .ok("show run.db sum-2-3")
        .prints("Use the tool.")
        .prints("It is 5, or 0 more.");

    project.edit(JSON_LOG, r#""value": "C""#, r#""value": NaN"#);
    import(&project, JSON_LOG).prints("`match` gives no value to");
}

#[test]
fn a_scale_beyond_1_gives_no_verdict() {
    let project = with_edited_log(|log| {
        for (sample, stars) in samples(log).iter_mut().zip(1..) {
            sample["scores"] = json!({ "stars": { "value": stars } });
        }
    });
    import(&project, JSON_LOG).prints("the log has no verdicts");
    assert!(
        !project
            .rows("trials")
            .iter()
            .any(|row| causes(row).contains(&"recorded_verdict"))
    );
    assert_eq!(
        fields(&project.report_row()["rates"]["semantics"], "passed"),
        "4"
    );
}

#[test]
fn a_verdict_holds_for_a_reply_that_was_cut_short() {
    let project = with_edited_log(|log| {
        for sample in samples(log).iter_mut().filter(|it| it["error"].is_null()) {
            sample["output"]["choices"][0]["stop_reason"] = json!("max_tokens");
        }
    });
    import(&project, JSON_LOG);
    assert_eq!(
        fields(&project.report_row()["success_among_replies"], "passed n"),
        "4 6"
    );
}

#[test]
fn a_verifier_holds_the_replies_against_their_targets() {
    let project = with_logs();
    project.write("first.toml", "format = 1\nextract = '^[^0-9]*([0-9]+)'");
    import(&project, "sums.strong.eval --verifier first.toml").prints("recorded_success");
    assert_eq!(trials(&project, "success")[..2], ["true", "false"]);
}

#[test]
fn a_cached_reply_has_no_tokens_or_time() {
    let project = with_logs();
    import(&project, "cached.strong.eval");
    assert_eq!(
        trials(&project, "input_tokens latency_ms"),
        ["null null"; 2]
    );
}

#[test]
fn a_cancelled_run_says_so_and_blames_no_model() {
    let project = with_edited_log(|log| {
        log["status"] = json!("cancelled");
        samples(log).truncate(3);
        samples(log)[2]["error"] = json!({ "message": "CancelledError('by the user')" });
    });
    import(&project, JSON_LOG).prints("it finished 2 of 8 samples");
    assert_eq!(trials(&project, "task").len(), 2);

    let project = with_edited_log(|log| log["samples"] = Value::Null);
    refused(&project, JSON_LOG).says("--no-log-samples");
}
