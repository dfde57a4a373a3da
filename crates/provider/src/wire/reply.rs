//! What the decoders share. They are lenient: any field may be missing, null or of another type.

use repeval_core::text::excerpt;
use repeval_core::{Api, Reply, Stop, Usage, Usd, json};
use serde_json::{Value, json};

use super::{anthropic, chat, gemini, responses};
use crate::fault::{self, Fault, FaultKind};

/// Reads a response. An error that is really the model's outcome, such as a blocked prompt, comes back as a reply.
pub fn decode(api: Api, status: u16, body: &[u8]) -> Result<Reply, Fault> {
    let text = str::from_utf8(body).map_or_else(|_| String::from_utf8_lossy(body), Into::into);
    let text = text.trim_start_matches('\u{feff}').trim();
    match serde_json::from_str(text).or_else(|_| serde_json::from_str(&json::mend_surrogates(text)))
    {
        Ok(body) => decode_value(api, status, &body),
        Err(_) if !is_success(status) => fault::classify(status, &json!({ "error": text })),
        Err(_) if text.is_empty() => Err(Fault::new(
            FaultKind::Transient,
            "the response has a blank body",
        )),
        Err(_) => Err(Fault::new(
            FaultKind::Transient,
            format!("the response is not JSON: {}", excerpt(text, 200)),
        )),
    }
}

pub(crate) fn decode_value(api: Api, status: u16, body: &Value) -> Result<Reply, Fault> {
    // Gemini sometimes wraps an error in a list.
    let body = body
        .get(0)
        .filter(|first| first.get("error").is_some())
        .unwrap_or(body);
    if !is_success(status) {
        return fault::classify(status, body);
    }
    let (usage, reply) = match api {
        Api::Chat => (chat::usage(&body["usage"]), chat::decode(body)),
        Api::Responses => (responses::usage(&body["usage"]), responses::decode(body)),
        Api::Anthropic => (anthropic::usage(&body["usage"]), anthropic::decode(body)),
        Api::Gemini => (gemini::usage(&body["usageMetadata"]), gemini::decode(body)),
    };
    let is_error = |holder: &&Value| {
        holder["error"].as_object().is_some_and(|e| !e.is_empty())
            || text(&holder["error"]).is_some()
    };
    let outcome = match (
        [body, &body["choices"][0]].into_iter().find(is_error),
        reply,
    ) {
        (Some(holder), _) => fault::classify(status, holder),
        (None, Some(reply)) => Ok(reply),
        (None, None) => Err(Fault::new(
            FaultKind::Transient,
            format!("the response holds no reply: {}", json::brief(body)),
        )),
    };
    let reported_cost = reported_cost(body);
    match outcome {
        Ok(reply) => {
            let returned_model = text(&body["model"]).or_else(|| text(&body["modelVersion"]));
            let fingerprint = text(&body["system_fingerprint"]);
            Ok(Reply {
                usage,
                reported_cost,
                returned_model,
                fingerprint,
                upstream: upstream(body),
                ..reply
            })
        }
        Err(fault) => {
            let had_begun = text(&body["choices"][0]["message"]["content"]).is_some()
                || body["output"].get(0).is_some();
            let may_be_billed = fault.may_be_billed || had_begun;
            Err(Fault {
                usage: usage.map(Box::new),
                reported_cost,
                may_be_billed,
                ..fault
            })
        }
    }
}

fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

/// Tool calls are known by their presence: a stop reason may claim one that was not made, or hide one that was.
pub(super) fn settle_stop(mut reply: Reply, echo: impl FnOnce() -> Value) -> Reply {
    match (reply.stop, reply.tool_calls.is_empty()) {
        (Stop::Done | Stop::Other, false) => reply.stop = Stop::ToolCall,
        (Stop::ToolCall, true) => reply.stop = Stop::Other,
        _ => {}
    }
    reply.echo = (!reply.tool_calls.is_empty()).then(echo);
    reply
}

fn reported_cost(body: &Value) -> Option<Usd> {
    let amount = |value: &Value| match value {
        Value::Number(number) => number.as_str().parse().ok(),
        Value::String(text) => text.parse().ok(),
        _ => None::<Usd>,
    };
    let (usage, nanogpt) = (&body["usage"], &body["x_nanogpt_pricing"]);
    let in_dollars = |unit: &Value| {
        unit.as_str()
            .is_some_and(|unit| unit.eq_ignore_ascii_case("usd"))
    };
    amount(&usage["cost"])
        .or_else(|| amount(&usage["cost"]["total_cost"]))
        .or_else(|| amount(&usage["cost_in_usd_ticks"])?.per(10_000_000_000))
        .or_else(|| amount(&nanogpt["amount"]).filter(|_| in_dollars(&nanogpt["currency"])))
        .or_else(|| amount(&nanogpt["cost"]).filter(|_| in_dollars(&nanogpt["paymentSource"])))
}

fn upstream(body: &Value) -> Option<String> {
    let selected = items(&body["openrouter_metadata"]["endpoints"]["available"])
        .find(|host| host["selected"] == true);
    selected
        .and_then(|host| text(&host["provider"]))
        .or_else(|| text(&body["provider"]))
}

/// A string that is not empty.
pub(crate) fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A count beyond any real call is read as no count, which also keeps sums from overflowing.
pub(super) fn tokens(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .filter(|count| (0.0..1e11).contains(count))
        .map(|count| count as u64)
}

/// Usage in the form that Chat and Responses share, under different names.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let detail = |of: &str, name: &str| tokens(&usage[format!("{of}_details")][name]);
    let (input_tokens, stated_output) = (tokens(&usage[input])?, tokens(&usage[output])?);
    // Some hosts leave reasoning out of the output and show it only in the total.
    let hidden = tokens(&usage["total_tokens"]).map_or(0, |total| {
        total.saturating_sub(input_tokens + stated_output)
    });
    Some(Usage {
        input_tokens,
        output_tokens: stated_output + hidden,
        cache_read_tokens: detail(input, "cached_tokens")
            .or_else(|| tokens(&usage["prompt_cache_hit_tokens"]))
            .unwrap_or(0),
        cache_write_tokens: detail(input, "cache_write_tokens").unwrap_or(0),
        reasoning_tokens: detail(output, "reasoning_tokens").unwrap_or(0).max(hidden),
    })
}

/// Arguments as text, whether the API gives text or an object.
pub(super) fn arguments(value: &Value) -> String {
    if value.is_null() {
        "{}".to_owned()
    } else {
        json::plain(value)
    }
}
