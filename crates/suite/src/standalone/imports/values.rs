//! Reads the values of a record as what their keys stand for. Each takes text too, which is all
//! that a table's cell has.

use repeval_core::{ToolCall, Usd, json};
use serde_json::Value;

/// More would not be exact as a float, and no call comes near it.
const MAX_COUNT: f64 = 1e15;
/// What JSON, Python, R and spreadsheets write for no error, in lower case.
const NO_ERROR: &[&str] = &[
    "", "false", "0", "0.0", "null", "none", "nan", "na", "n/a", "{}", "[]",
];

/// A kind of value: what to call it when another is given, and how it is read.
pub(super) struct Kind<T> {
    pub(super) wanted: &'static str,
    pub(super) read: fn(&Value) -> Option<T>,
}

pub(super) const NAME: Kind<String> = Kind {
    wanted: "text or a number",
    read: |value| Some(crate::records::scalar_text(value)?.trim().to_owned()),
};

pub(super) const VERDICT: Kind<bool> = Kind {
    wanted: "true, false, 1 or 0 (for a graded number, use --map scores.NAME=PATH)",
    read: |value| match (SCORE.read)(value)? {
        1.0 => Some(true),
        0.0 => Some(false),
        _ => None,
    },
};

pub(super) const SCORE: Kind<f64> = Kind {
    wanted: "a number within ±1e100, true or false",
    read: |value| match json::plain(value).trim().to_lowercase().as_str() {
        "true" | "yes" | "pass" => Some(1.0),
        "false" | "no" | "fail" => Some(0.0),
        _ => number(value).filter(|score| repeval_core::is_usable_score(*score)),
    },
};

pub(super) const TOKENS: Kind<u64> = Kind {
    wanted: "a whole number from 0 up",
    read: |value| {
        let whole = (MILLISECONDS.read)(value).filter(|count| Some(*count as f64) == number(value));
        value.as_str().and_then(in_thousands).or(whole)
    },
};

pub(super) const SECONDS_AS_MILLISECONDS: Kind<u64> = Kind {
    wanted: MILLISECONDS.wanted,
    read: |value| (MILLISECONDS.read)(&(number(value)? * 1000.0).into()),
};

pub(super) const MILLISECONDS: Kind<u64> = Kind {
    wanted: "a number from 0 up",
    read: |value| {
        let amount = number(value).filter(|amount| (0.0..=MAX_COUNT).contains(amount))?;
        Some(amount.round() as u64)
    },
};

pub(super) const DOLLARS: Kind<Usd> = Kind {
    wanted: "a number of dollars from 0 up, such as 0.0025",
    read: |value| json::plain(value).parse().ok(),
};

pub(super) const CALLS: Kind<Vec<ToolCall>> = Kind {
    wanted: "a list of calls, each with a `name` and `arguments`",
    read: |value| {
        let calls = unpacked(value.clone());
        calls.as_array()?.iter().map(tool_call).collect()
    },
};

/// The list or the object that `value` holds as text, or else `value` itself.
pub(crate) fn unpacked(value: Value) -> Value {
    let text = value.as_str().map(str::trim_start).unwrap_or_default();
    if text.starts_with(['{', '['])
        && let Ok(parsed) = json::parse(text)
    {
        return parsed.value;
    }
    value
}

/// `None` for the ways in which programs write that there was no error.
pub(super) fn error_message(value: &Value) -> Option<String> {
    if says_nothing(value) {
        return None;
    }
    let stated = value
        .get("message")
        .filter(|message| !says_nothing(message));
    Some(json::plain(stated.unwrap_or(value)))
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(says_nothing),
        other => NO_ERROR.contains(&json::plain(other).trim().to_lowercase().as_str()),
    }
}

/// A count has no decimals, so `1,200` and `1.200` are the same.
fn in_thousands(text: &str) -> Option<u64> {
    let groups: Vec<&str> = text.trim().split([',', '.']).collect();
    let is_grouped = groups.len() > 1 && groups[1..].iter().all(|group| group.len() == 3);
    let is_count = is_grouped && groups[0].len() <= 3 && !groups[0].starts_with('0');
    let count: u32 = groups.concat().parse().ok().filter(|_| is_count)?;
    Some(count.into())
}

fn number(value: &Value) -> Option<f64> {
    let number: f64 = json::plain(value).trim().parse().ok()?;
    number.is_finite().then_some(number)
}

/// In our own form, or in that of any vendor's API.
fn tool_call(item: &Value) -> Option<ToolCall> {
    let call = item.get("function").unwrap_or(item);
    let arguments = ["arguments", "input", "args"]
        .iter()
        .find_map(|key| call.get(key));
    Some(ToolCall {
        id: item["id"].as_str().unwrap_or_default().to_owned(),
        name: call["name"].as_str()?.to_owned(),
        arguments: arguments.map(json::plain).unwrap_or_default(),
    })
}

/// The calls that an output lists, if it is such a list.
pub fn calls_in(output: &str) -> Option<Vec<ToolCall>> {
    (CALLS.read)(&output.into())
}
