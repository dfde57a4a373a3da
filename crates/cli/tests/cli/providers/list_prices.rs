//! The built-in prices. The expected costs are worked out from the vendors' published rates.

use std::fs;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn project(provider: &str, id: &str, simulator: &Simulator, tasks: usize, more: &str) -> Project {
    let project = Project::new(simulator, tasks);
    project
        .manifest("", &model_of(provider, "m", simulator, more))
        .edit("suite/suite.toml", "m-id", id);
    project
}

fn using(usage: Value) -> Simulator {
    Simulator::start(move |request| request.reply(RIGHT).with("usage", usage.clone()))
}

fn chat_usage(input: u64, cached: u64) -> Value {
    json!({
        "prompt_tokens": input,
        "completion_tokens": 1000,
        "prompt_tokens_details": { "cached_tokens": cached },
    })
}

#[track_caller]
fn cost_of_a_call(provider: &str, id: &str, simulator: &Simulator, more: &str) -> Value {
    let project = project(provider, id, simulator, 1, more);
    project.ok(RUN);
    project.ok("verify run.db");
    project.report_row()["cost"]["known_usd"].take()
}

#[test]
fn cached_tokens_and_long_prompts_have_their_own_rates() {
    let cases = [
        // $0.40 for input, $0.10 for cached input and $1.60 for output.
        ("gpt-4.1-mini", chat_usage(1000, 0), "0.002"),
        ("gpt-4.1-mini-2025-04-14", chat_usage(1000, 800), "0.00176"),
        // $2.50 and $15, or $5, $0.50 and $22.50 above 272,000 tokens.
        ("gpt-5.4", chat_usage(272_000, 0), "0.695"),
        ("gpt-5.4", chat_usage(272_001, 0), "1.382505"),
        ("gpt-5.4", chat_usage(300_000, 200_000), "0.6225"),
    ];
    for (id, usage, cost) in cases {
        assert_eq!(
            cost_of_a_call("openai", id, &using(usage), ""),
            cost,
            "{id}"
        );
    }

    // $3 for input, $0.30 to read the cache, $3.75 to write it, and $15 for output.
    let simulator = using(json!({
        "input_tokens": 1000,
        "cache_read_input_tokens": 1000,
        "cache_creation_input_tokens": 1000,
        "output_tokens": 1000,
    }));
    let cost = cost_of_a_call("anthropic", "claude-sonnet-4-5", &simulator, "");
    assert_eq!(cost, "0.02205");
}

#[test]
fn the_suites_own_price_wins_and_changes_no_trial() {
    let simulator = using(chat_usage(1000, 0));
    let own = "price = { input = 1, output = 2 }";
    let priced = project("openai", "gpt-4.1-mini", &simulator, 1, own);
    priced.ok(RUN);
    assert_eq!(priced.report_row()["cost"]["known_usd"], "0.003");
    priced.ok("report run.db").never_prints("list price");

    priced.edit("suite/suite.toml", own, "");
    priced.ok("run suite --reuse run.db");
    assert_eq!(simulator.count(), 1);
}

#[test]
fn a_budget_needs_no_lookup_and_a_resumed_run_keeps_its_frozen_rates() {
    let simulator = using(chat_usage(1000, 0));
    let project = project("openai", "gpt-4.1-mini", &simulator, 10, "");
    project
        .ok("validate suite")
        .prints("A million tokens cost $0.4 as input and $1.6 as output.");
    project
        .exits(3, &format!("{RUN} --budget 0.01"))
        .says("Stopped at the budget");
    // A call costs $0.002 and reserves over $0.003, so the fifth does not fit.
    assert_eq!(simulator.count(), 4);

    // As if an earlier table had had another rate.
    let other_rate = r#"UPDATE run SET experiment = replace(experiment, '"1.6"', '"2.6"')"#;
    project.database().execute(other_rate, []).unwrap();
    project.ok("resume run.db --budget 1");
    assert_eq!(project.report_row()["cost"]["known_usd"], "0.026");
}

#[test]
fn a_report_names_the_table_that_is_built_in() {
    let lock = fs::read_to_string(repository("Cargo.lock")).unwrap();
    let (_, rest) = lock.split_once("name = \"genai-prices\"").unwrap();
    let version = rest.split('"').nth(1).unwrap();

    let simulator = always_right();
    let project = project("openai", "gpt-4.1-mini-2025-04-14", &simulator, 1, "");
    project.ok(RUN);
    project
        .ok("report run.db")
        .prints("the list price of gpt-4.1-mini on 20")
        .prints(&format!("from genai-prices {version}"));
}

#[test]
fn each_vendor_is_looked_up_and_what_is_not_known_stays_unknown() {
    let simulator = always_right();
    let known = [
        ("openai-responses", "gpt-5"),
        ("azure", "gpt-4.1"),
        ("anthropic", "claude-opus-4-1-20250805"),
        ("gemini", "gemini-2.5-pro"),
        ("groq", "llama-3.3-70b-versatile"),
        ("openrouter", "openai/gpt-4.1-mini"),
    ];
    for (provider, id) in known {
        project(provider, id, &simulator, 1, "")
            .ok("validate suite")
            .prints("m is counted at the list price");
    }

    let flex = "params = { service_tier = 'flex' }";
    let flex_condition = only_condition("prompt_only") + flex;
    let unknown = [
        ("openai", "no-such-model", ""),
        ("openai", "gpt-oss-20b", ""),
        ("openai", "gpt-5", flex),
        ("openai", "gpt-5", flex_condition.as_str()),
        ("openai-compatible", "gpt-4.1-mini", ""),
        ("azure", "my-deployment", ""),
        ("anthropic", "claude-opus-5-9", ""),
        ("anthropic", "claude-sonnet-5-9", ""),
    ];
    for (provider, id, more) in unknown {
        project(provider, id, &simulator, 1, more)
            .exits(2, &format!("{RUN} --budget 1"))
            .says("without a price for `m`");
    }
    assert_eq!(simulator.count(), 0);
}

#[test]
fn anthropic_bills_a_refusal_only_after_some_output() {
    let cases = [
        (json!([]), 0, "0"),
        (json!([{ "type": "text", "text": "Well" }]), 1, "0.003015"),
    ];
    for (content, output_tokens, cost) in cases {
        let body = json!({
            "type": "message",
            "content": content,
            "stop_reason": "refusal",
            "usage": { "input_tokens": 1000, "output_tokens": output_tokens },
        });
        let simulator = Simulator::start(move |_| Response::json(200, &body));
        assert_eq!(
            cost_of_a_call("anthropic", "claude-sonnet-4-5", &simulator, ""),
            cost
        );
    }
}
