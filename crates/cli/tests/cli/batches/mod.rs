//! `run --batch`, against scripted batch APIs.

mod refusals;
mod vendor;

use std::sync::atomic::{AtomicUsize, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use self::vendor::Vendor;
use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

const PROVIDERS: [&str; 3] = ["openai", "openai-responses", "anthropic"];
const BATCH: &str = "run suite --out run.db --batch";
/// At a batch's half price, each call holds $0.02 and costs $0.01.
const PRICE: &str = "
    price = { input = 0, output = 1000 }
    max_output_tokens = 40
";

fn right_on_even_tasks(request: &Request) -> Option<Response> {
    let is_even = task_of(request).is_multiple_of(2);
    Some(request.reply(if is_even { RIGHT } else { WRONG }))
}

fn project(provider: &str, simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, tasks);
    project.manifest("", &model_of(provider, "m", simulator, PRICE));
    project
}

fn has_been_polled(simulator: &Simulator) -> bool {
    let requests = simulator.requests();
    requests.iter().any(|request| request.method == "GET")
}

#[test]
fn a_run_killed_after_submitting_resumes_with_no_second_submission() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        vendor.is_slow.turn_on();
        let simulator = vendor.serve(right_on_even_tasks);
        let project = project(provider, &simulator, 10);
        let mut run = project.spawn(&format!("{BATCH} --batch-size 4"));
        wait_until(|| has_been_polled(&simulator));
        run.kill().unwrap();
        run.wait().unwrap();
        project
            .ok("report run.db")
            .prints("10 of 10 trials pending")
            .prints("could be up to $0.20");

        vendor.is_slow.turn_off();
        project
            .ok("resume run.db")
            .says("Waiting for the batch 2")
            .prints("50.0% 5/10")
            .prints("10 calls. Cost: $0.10.");
        assert_eq!(vendor.sizes(), [4, 4, 2], "{provider}");
        let trials = project.trials_by_task("frozen");
        assert_eq!(fields(&trials[0], "success latency_ms"), "true null");
        assert_eq!(fields(&trials[1], "success latency_ms"), "false null");
    }
}

#[test]
fn a_submission_whose_answer_was_lost_is_found_again_among_other_batches() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        let simulator = vendor.serve(right_on_even_tasks);
        project(provider, &simulator, 4).ok(BATCH);

        vendor.loses_an_answer.turn_on();
        let second = project(provider, &simulator, 4);
        second.ok(BATCH).prints("50.0% 2/4");
        assert_eq!(vendor.sizes(), [4, 4], "{provider}");
        assert_eq!(second.count("calls WHERE batch = '1'"), 4, "{provider}");
    }
}

#[test]
fn a_submission_that_did_not_arrive_costs_nothing_and_is_made_again() {
    let vendor = Vendor::default();
    let served = vendor.clone();
    let simulator = Simulator::start(move |request| match request.number {
        0 => Response::error(401, "no"),
        1 => busy(503),
        _ => served.answer(request, right_on_even_tasks),
    });
    let project = project("anthropic", &simulator, 2);
    project.exits(3, BATCH).says("2 trials pending");
    project
        .ok("resume run.db --outage 0.5")
        .prints("6 calls. Cost: $0.02.");
    assert_eq!(vendor.sizes(), [2]);
}

#[test]
fn a_batch_that_is_listed_late_is_not_submitted_again() {
    let vendor = Vendor::default();
    vendor.loses_an_answer.turn_on();
    let served = vendor.clone();
    let listings = AtomicUsize::new(0);
    let simulator = Simulator::start(move |request| {
        let is_listing = request.path.contains('?');
        if is_listing {
            let earlier_listings = listings.fetch_add(1, Ordering::SeqCst);
            if earlier_listings < 3 {
                return Response::json(200, &json!({ "data": [] }));
            }
        }
        served.answer(request, right_on_even_tasks)
    });
    project("openai", &simulator, 2)
        .ok(BATCH)
        .says("looking for it")
        .prints("2 calls. Cost: $0.02.");
    assert_eq!(vendor.sizes(), [2]);
}

#[test]
fn models_share_a_tight_budget() {
    let simulator = Vendor::default().serve(right_on_even_tasks);
    let project = Project::new(&simulator, 20);
    let models = ["a", "b"].map(|name| model_of("openai", name, &simulator, PRICE));
    project.manifest("", &models.concat());
    project.exits(3, &format!("{BATCH} --budget 0.16"));
    let replied = "trials WHERE status = 'replied'";
    assert_eq!(project.count(&format!("{replied} AND model = 'a'")), 8);
    assert_eq!(project.count(&format!("{replied} AND model = 'b'")), 7);
}

#[test]
fn expired_and_failed_calls_become_errors_that_can_be_retried() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        let simulator = vendor.serve(|request| match task_of(request) {
            0 => None,
            1 => {
                let error = json!({ "type": "invalid_request_error", "message": "too long" });
                Some(Response::json(400, &json!({ "error": error })))
            }
            _ => Some(request.reply(RIGHT)),
        });
        let project = project(provider, &simulator, 3);
        project
            .ok(BATCH)
            .prints("1 replied, 2 errors")
            .prints("expired")
            .prints("Cost: $0.01.");
        assert_eq!(causes(&project.trial("t1")), ["request_rejected"]);
        project
            .ok("resume run.db --retry-errors")
            .prints("2 errors");
        assert_eq!(vendor.sizes(), [3, 2], "{provider}");
    }
}

#[test]
fn tool_turns_go_in_further_rounds_after_the_preflight() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(|request| {
        if task_of(request) > 2 && !has_tool_result(request) {
            return Some(request.call_tools(&[("fetch", json!({ "id": "a" }))]));
        }
        Some(request.reply(RIGHT))
    });
    let project = with_documents(&simulator, 5);
    let model = model_of("openai", "m", &simulator, "");
    project
        .set_aside_for_dev("t0")
        .manifest("preflight = true", &format!("{DOCUMENTS}{model}"));
    project.ok(BATCH).prints("100% 4/4");
    assert_eq!(vendor.sizes(), [1, 4, 2]);
    assert_eq!(project.count("tool_calls"), 2);
}

#[test]
fn the_budget_holds_and_the_rest_can_be_called_directly() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(right_on_even_tasks);
    let project = project("openai", &simulator, 20);
    project
        .exits(3, &format!("{BATCH} --budget 0.08"))
        .says("Stopped at the budget")
        .prints("Cost: $0.07.");
    assert_eq!(vendor.sizes(), [4, 2, 1]);
    project
        .ok("resume run.db --budget 1 --no-batch")
        .prints("20 calls. Cost: $0.33.");
}

#[test]
fn a_provider_without_a_batch_api_is_refused() {
    let simulator = always_right();
    Project::new(&simulator, 1)
        .exits(2, "run suite --batch")
        .says("--batch works only with openai");
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_list_price_is_halved_only_where_the_vendor_halves_it() {
    let simulator = Vendor::default().serve(|request| {
        let usage = json!({
            "prompt_tokens": 2000,
            "completion_tokens": 1000,
            "prompt_tokens_details": { "cached_tokens": 1000 },
        });
        Some(request.reply(RIGHT).with("usage", usage))
    });
    let project = Project::new(&simulator, 1);
    project
        .manifest("", &model_of("openai", "m", &simulator, ""))
        .edit("suite/suite.toml", "m-id", "gpt-4.1-mini")
        .ok(BATCH);
    // Input at $0.20 and output at $0.80, but cached input at its usual $0.10.
    assert_eq!(project.report_row()["cost"]["known_usd"], "0.0011");
}
