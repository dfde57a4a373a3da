//! Costs, and a budget that holds.

use std::time::Duration;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn project(simulator: &Simulator, settings: &str) -> Project {
    let project = Project::new(simulator, 20);
    project.manifest("", &model("m", simulator, settings));
    project
}

/// The calls, their known cost, the calls of unknown cost, and the allowance held for those.
fn cost(project: &Project) -> String {
    let rows = project.rows("cost");
    fields(&rows[0], "calls known_usd unknown_calls allowance_usd")
}

#[test]
fn calls_in_flight_count_against_the_budget_which_holds_across_resumes() {
    let delay = Duration::from_millis(30);
    let simulator = Simulator::start(move |request| request.reply(RIGHT).after(delay));
    let project = project(&simulator, A_CENT_A_CALL);
    project
        .exits(3, "run suite --out run.db --budget 0.05 --concurrency 8")
        .says("budget of $0.05")
        .says("15 trials pending");
    assert_eq!(simulator.count(), 5);
    assert_eq!(cost(&project), "5 0.05 0 0");

    project.exits(3, "resume run.db");
    assert_eq!(simulator.count(), 5);
    project.exits(3, "resume run.db --budget 0.079");
    assert_eq!(simulator.count(), 7);

    project.ok("resume run.db --budget 0.20");
    assert_eq!(simulator.count(), 20);
    assert_eq!(cost(&project), "20 0.2 0 0");
}

#[test]
fn the_run_waits_for_reserves_to_be_freed_and_stops_only_when_no_call_can_fit() {
    let simulator = always_right();
    let reserves_five_cents = "
        price = { input = 0, output = 500 }
        max_output_tokens = 100
    ";
    let project = project(&simulator, reserves_five_cents);
    project.exits(3, "run suite --out run.db --budget 0.15");
    assert_eq!(cost(&project), "11 0.11 0 0");
}

#[test]
fn a_call_of_unknown_cost_keeps_its_reserve_and_a_refusal_gives_it_back() {
    let simulator = Simulator::start(|request| match request.number {
        0 => busy(500),
        1 => request.reply(RIGHT).with("usage", json!(null)),
        2 => busy(429),
        3 => Response::error(400, "too long"),
        _ => request.reply(RIGHT),
    });
    let project = project(&simulator, A_CENT_A_CALL);
    project
        .exits(3, "run suite --out run.db --budget 0.05 --concurrency 1")
        .prints("could be up to $0.02. A budget counts that much for it");
    assert_eq!(cost(&project), "7 0.03 2 0.02");
}

#[test]
fn the_providers_own_figure_wins_even_above_the_reserve() {
    let simulator = Simulator::start(|request| {
        let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "cost": 0.024 });
        request.reply(RIGHT).with("usage", usage)
    });
    let project = project(&simulator, A_CENT_A_CALL);
    project.exits(3, "run suite --out run.db --budget 0.05 --concurrency 1");
    assert_eq!(cost(&project), "2 0.048 0 0");
}

#[test]
fn a_budget_without_a_price_is_refused_before_any_call() {
    let simulator = always_right();
    project(&simulator, "")
        .exits(2, "run suite --budget 1")
        .says("without a price for `m`");
    assert_eq!(simulator.count(), 0);
}

/// The input tokens, output tokens and cost of a trial whose reply reports `usage`.
fn priced(provider: &str, usage: Value) -> String {
    let field = match provider {
        "gemini" => "usageMetadata",
        _ => "usage",
    };
    let simulator =
        Simulator::start(move |request| request.reply(RIGHT).with(field, usage.clone()));
    let price = "price = { input = 1, output = 2, cache_read = 0.10, cache_write = 1.25 }";
    let project = Project::new(&simulator, 1);
    project.manifest("", &model_of(provider, "m", &simulator, price));
    project.ok(RUN);
    fields(&project.trial("t0"), "input_tokens output_tokens cost_usd")
}

#[test]
fn cached_tokens_are_priced_once() {
    let among_the_input = json!({
        "prompt_tokens": 1000,
        "completion_tokens": 0,
        "prompt_tokens_details": { "cached_tokens": 900 },
    });
    assert_eq!(priced("openai", among_the_input), "1000 0 0.00019");

    let beside_the_input = json!({
        "input_tokens": 100,
        "output_tokens": 0,
        "cache_read_input_tokens": 900,
        "cache_creation_input_tokens": 80,
    });
    assert_eq!(priced("anthropic", beside_the_input), "1080 0 0.00029");
}

#[test]
fn reasoning_tokens_are_priced_once() {
    let among_the_output = json!({
        "prompt_tokens": 0,
        "completion_tokens": 500,
        "completion_tokens_details": { "reasoning_tokens": 480 },
    });
    assert_eq!(priced("openai", among_the_output), "0 500 0.001");

    let only_in_total = json!({ "prompt_tokens": 66, "completion_tokens": 6, "total_tokens": 100 });
    assert_eq!(priced("openai", only_in_total), "66 34 0.000134");

    let beside_the_output = json!({
        "promptTokenCount": 0,
        "candidatesTokenCount": 20,
        "thoughtsTokenCount": 480,
    });
    assert_eq!(priced("gemini", beside_the_output), "0 500 0.001");
}

#[test]
fn impossible_token_counts_leave_the_cost_unknown() {
    let usage = json!({ "prompt_tokens": -1, "completion_tokens": 1e30 });
    assert_eq!(priced("openai", usage), "null null null");
}

#[test]
fn a_gateway_that_charges_far_more_than_the_price_still_stops_at_the_budget() {
    let simulator = Simulator::start(|request| {
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 20, "cost": 0.004 });
        request.reply(RIGHT).with("usage", usage)
    });
    let project = Project::new(&simulator, 30);
    let price = "price = { input = 0.01, output = 0.01 }";
    project.manifest("", &model_of("openrouter", "m", &simulator, price));
    project
        .exits(3, &format!("{RUN} --budget 0.02"))
        .prints("5 calls. Cost: $0.02.");
}
