//! Gathers the marks of an error, from whichever vendor's envelope and through any gateway's.

use repeval_core::json;
use repeval_core::text::excerpt;
use serde_json::{Deserializer, Value, json};

use super::forms::without_wrapper;
use super::is_success;
use crate::wire::fields::{items, text};

/// How many gateways deep an error is followed.
const MOST_BODIES: usize = 5;
const MOST_WRAPPERS: usize = 8;
/// More than the longest phrase of the table.
const OPENING_LENGTH: usize = 200;

/// Where an error has a code, a type or a reason.
const CODE_POINTERS: [&str; 9] = [
    "/code",
    "/type",
    "/status",
    "/error_type",
    "/details/error_code",
    "/metadata/error_type",
    "/metadata/provider_code",
    "/metadata/reason",
    "/metadata/limit_source",
];

/// What a provider says went wrong.
#[derive(Default)]
pub(super) struct Complaint {
    /// `None` for an error inside a 200 that states none.
    pub(super) status: Option<u16>,
    /// The response's body, and then each that a gateway has wrapped in it.
    pub(super) bodies: Vec<Value>,
    /// How each message opens, with and without the words of gateways.
    pub(super) wordings: Vec<String>,
    pub(super) codes: Vec<String>,
    pub(super) params: Vec<String>,
    /// The output that the provider found invalid.
    pub(super) generation: Option<String>,
}

impl Complaint {
    pub(super) fn read(http_status: u16, body: &Value) -> Self {
        let mut complaint = Self {
            status: status_of(http_status, error_in(body)),
            ..Self::default()
        };
        complaint.add_body(body);
        complaint
    }

    fn add_body(&mut self, body: &Value) {
        if self.bodies.len() == MOST_BODIES {
            return;
        }
        let body = first_if_list(body);
        let error = error_in(body);
        self.bodies.push(body.clone());
        self.codes.extend(codes_of(error));
        self.codes.extend(text(&body["error_type"]));
        self.params.extend(text(&error["param"]));
        if self.generation.is_none() {
            self.generation = text(&error["failed_generation"]);
        }
        if let Some(message) = stated_message(body) {
            self.add_message(&message);
        }
        match &error["metadata"]["raw"] {
            Value::String(upstream) => self.add_message(upstream),
            upstream @ Value::Object(_) => self.add_body(upstream),
            _ => {}
        }
    }

    fn add_message(&mut self, message: &str) {
        let unwrapped = std::iter::successors(Some(message.trim()), |rest| without_wrapper(rest));
        for wording in unwrapped.take(MOST_WRAPPERS) {
            match leading_body(wording) {
                Some(body) => self.add_body(&body),
                None => self.wordings.push(excerpt(wording, OPENING_LENGTH).into()),
            }
        }
    }
}

/// A body has its error under `error` or `errors`, or is the error itself.
pub(super) fn error_in(body: &Value) -> &Value {
    [&body["error"], &body["errors"]]
        .into_iter()
        .map(first_if_list)
        .find(|error| error.is_object())
        .unwrap_or(body)
}

pub(super) fn message_of(body: &Value) -> String {
    if body["error"] == "" {
        return "(no body)".to_owned();
    }
    stated_message(body).unwrap_or_else(|| json::brief(body))
}

fn stated_message(body: &Value) -> Option<String> {
    let places = [
        &error_in(body)["message"],
        &body["error"],
        &body["detail"],
        &body["Message"],
    ];
    places.into_iter().find_map(text)
}

fn first_if_list(value: &Value) -> &Value {
    value.get(0).unwrap_or(value)
}

/// The JSON that a message starts with. LiteLLM adds its own words after it, and may write it as
/// Python writes bytes.
fn leading_body(message: &str) -> Option<Value> {
    let written = match message.strip_prefix("b'") {
        Some(bytes) => &bytes.replace(r"\n", " ").replace(r"\'", "'"),
        None => message,
    };
    let body: Value = Deserializer::from_str(written).into_iter().next()?.ok()?;
    first_if_list(&body).is_object().then_some(body)
}

fn codes_of(error: &Value) -> Vec<String> {
    let own = CODE_POINTERS.iter().filter_map(|at| error.pointer(at));
    let reasons = items(&error["details"]).map(|detail| &detail["reason"]);
    let quotas = items(&error["details"])
        .flat_map(|detail| items(&detail["violations"]))
        .map(|violation| &violation["quotaId"]);
    own.chain(reasons).chain(quotas).filter_map(text).collect()
}

fn status_of(http_status: u16, error: &Value) -> Option<u16> {
    if !is_success(http_status) {
        return Some(http_status);
    }
    ["code", "status", "status_code"]
        .into_iter()
        .find_map(|field| error_status(&error[field]))
}

/// A code that is the HTTP status of an error, as a number or as text.
fn error_status(code: &Value) -> Option<u16> {
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    let status = u16::try_from(number).ok()?;
    (400..600).contains(&status).then_some(status)
}

/// A body that is not JSON, in the form of one that is.
pub(in crate::wire) fn plain_text_as_error(body: &str) -> Value {
    match super::page::describe(body) {
        Some(page) => json!({ "error": { "type": "web_page", "message": page } }),
        None => json!({ "error": body }),
    }
}
