//! What a batch's provider turns away is no failure of the trials in it.

use repeval_simulator::Response;
use serde_json::json;

use super::vendor::Vendor;
use super::{BATCH, project};
use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

#[test]
fn batches_that_overflow_the_queue_are_sent_again_smaller_and_in_turn() {
    let vendor = Vendor::queueing_at_most(3);
    let simulator = vendor.serve(|request| Some(request.reply(RIGHT)));
    project("openai", &simulator, 12)
        .ok(BATCH)
        .says("sending 3 calls at a time")
        .prints("100% 12/12")
        .prints("Cost: $0.12.");
    assert_eq!(vendor.sizes(), [12, 6, 3, 3, 3, 3]);
}

#[test]
fn a_queue_that_takes_nothing_leaves_the_trials_pending() {
    let simulator = Vendor::queueing_at_most(0).serve(|request| Some(request.reply(RIGHT)));
    project("openai", &simulator, 2)
        .exits(3, &format!("{BATCH} --retries 1 --outage 0"))
        .says("Enqueued too much")
        .says("2 trials pending");
}

#[test]
fn a_refused_setting_stops_the_model_once_all_that_was_paid_for_is_stored() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(|request| {
        if task_of(request) < 2 {
            return Some(request.reply(RIGHT));
        }
        let error = json!({ "message": "m", "param": "temperature", "code": "unsupported_value" });
        Some(Response::json(400, &json!({ "error": error })))
    });
    let project = project("openai", &simulator, 6);
    project
        .exits(3, &format!("{BATCH} --batch-size 2"))
        .says(r#"temperature = "omit""#)
        .says("4 trials pending");
    assert_eq!(project.count("trials WHERE status = 'replied'"), 2);
    assert_eq!(vendor.sizes(), [2, 2, 2]);
}

#[test]
fn a_cell_whose_every_call_is_rejected_stays_pending() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(|_| Some(Response::error(400, "Tools are not supported here")));
    let project = project("openai", &simulator, 5);
    project
        .exits(3, BATCH)
        .says("Tools are not supported here")
        .says("5 trials pending");
    project
        .ok("resume run.db --count-rejections")
        .prints("5 errors");
    assert_eq!(vendor.sizes(), [5, 5]);
}

#[test]
fn a_cell_whose_other_trials_have_called_a_tool_is_not_stopped() {
    let simulator = Vendor::default().serve(|request| {
        if task_of(request) < 3 {
            return Some(Response::error(400, "Not this one"));
        }
        if has_tool_result(request) {
            return Some(request.reply(RIGHT));
        }
        Some(request.call_tools(&[("fetch", json!({ "id": "a" }))]))
    });
    let project = with_documents(&simulator, 5);
    let model = model_of("openai", "m", &simulator, "");
    project.manifest("", &format!("{DOCUMENTS}{model}"));
    project.ok(BATCH).prints("2 replied, 3 errors");
}

#[test]
fn a_rejected_cell_is_stopped_though_each_round_holds_few_of_its_tasks() {
    let simulator = Vendor::default().serve(|_| Some(Response::error(400, "No tools here")));
    project("openai", &simulator, 10)
        .exits(3, &format!("{BATCH} --budget 0.04"))
        .says("8 trials pending");
}
