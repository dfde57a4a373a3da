//! What vendors and gateways say beside a reply: what it cost, and who served it.

use repeval_core::Usd;
use serde_json::Value;

use super::fields::{items, text};

const TICKS_PER_DOLLAR: u64 = 10_000_000_000;

/// `has_uncounted_output` is for a body with output that its usage does not show.
pub(super) fn reported_cost(body: &Value, has_uncounted_output: bool) -> Option<Usd> {
    let charge = charge(body);
    if is_unbilled_refusal(body) && charge.is_none() {
        return Some(Usd::ZERO);
    }
    let usage = &body["usage"];
    let upstream_cost = amount(&usage["cost_details"]["upstream_inference_cost"]);
    let upstream_cost = upstream_cost.filter(|cost| *cost > Usd::ZERO);
    // With the user's own key, the gateway charges only its fee, and the upstream bills the rest.
    if usage["is_byok"] == true {
        return Some(charge.unwrap_or_default() + upstream_cost?);
    }
    if charge? > Usd::ZERO {
        return charge;
    }
    if can_be_free(body) && !has_uncounted_output {
        return charge;
    }
    upstream_cost
}

/// Whether a charge of 0 comes from the one who bills. A proxy also writes 0 for a model whose
/// price it does not know.
fn can_be_free(body: &Value) -> bool {
    body["usage"]["is_byok"] == false
        || body["x_nanogpt_pricing"].is_object()
        || returned_model(body).is_some_and(|model| model.ends_with(":free"))
}

fn charge(body: &Value) -> Option<Usd> {
    let usage = &body["usage"];
    let nanogpt = &body["x_nanogpt_pricing"];
    amount(&usage["cost"])
        .or_else(|| amount(&usage["cost"]["total_cost"]))
        .or_else(|| amount(&usage["cost_in_usd_ticks"])?.per(TICKS_PER_DOLLAR))
        .or_else(|| amount_if_dollars(&nanogpt["amount"], &nanogpt["currency"]))
        .or_else(|| amount_if_dollars(&nanogpt["cost"], &nanogpt["paymentSource"]))
}

pub(super) fn returned_model(body: &Value) -> Option<String> {
    text(&body["model"]).or_else(|| text(&body["modelVersion"]))
}

/// The host that a gateway passed the call to.
pub(super) fn upstream(body: &Value) -> Option<String> {
    let hosts = &body["openrouter_metadata"]["endpoints"]["available"];
    let selected = items(hosts).find(|host| host["selected"] == true);
    selected
        .and_then(|host| text(&host["provider"]))
        .or_else(|| text(&body["provider"]))
}

fn amount(value: &Value) -> Option<Usd> {
    match value {
        Value::Number(number) => number.as_str().parse().ok(),
        Value::String(text) => text.parse().ok(),
        _ => None,
    }
}

fn amount_if_dollars(value: &Value, currency: &Value) -> Option<Usd> {
    if !currency.as_str()?.eq_ignore_ascii_case("usd") {
        return None;
    }
    amount(value)
}

/// Anthropic counts the input of a refusal that comes before any output, but does not bill it.
fn is_unbilled_refusal(body: &Value) -> bool {
    body["stop_reason"] == "refusal"
        && body["content"].as_array().is_none_or(Vec::is_empty)
        && body["usage"]["output_tokens"].as_u64() == Some(0)
}
