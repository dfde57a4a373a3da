//! Folds a stream of events into the body that a plain call would have brought, so that each
//! protocol has one decoder.

mod anthropic;
mod chat;
mod gemini;
mod merge;
mod responses;
mod watch;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use repeval_core::Api;
use serde_json::{Deserializer, Map, Value};

pub(crate) use self::watch::{Watch, joined_fragments};
use super::fields::is_error;
use super::lenient;

/// The last line of a stream of Chat.
const CLOSING_DATA: &str = "[DONE]";
const LINE_ENDS: [char; 2] = ['\r', '\n'];
/// How the lines of server-sent events start that hold no data.
const OTHER_LINES: [&str; 4] = [":", "event:", "id:", "retry:"];

/// A string that ends in the first half of a surrogate pair, and the next that starts with a second.
static SPLIT_PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?is)(?<first>\\ud[89ab][0-9a-f]{2})(?<between>".*?")(?<second>\\ud[c-f][0-9a-f]{2})"#,
    )
    .expect("the pattern is fixed")
});

type Fields = Map<String, Value>;

#[derive(Clone, Copy)]
pub(super) enum StreamError {
    /// It stops before its end.
    Unfinished,
    /// It is no stream of this protocol.
    Unreadable,
}

/// The state of one protocol's stream. It takes the events one at a time.
trait Fold: Default {
    fn add(&mut self, event: Fields);

    /// Whether an event has said that the generation is over.
    fn has_ended(&self) -> bool;

    fn into_body(self) -> Fields;
}

/// `stream` is server-sent events, or JSON values one after another.
pub(super) fn fold(api: Api, stream: &str) -> Result<Value, StreamError> {
    let data = Data::of(stream);
    let body = match api {
        Api::Chat => data.fold::<chat::Completion>(),
        Api::Responses => data.fold::<responses::Response>(),
        Api::Anthropic => data.fold::<anthropic::Message>(),
        Api::Gemini => data.fold::<gemini::Response>(),
        Api::Converse => data.plain_body(),
    };
    body.map(Value::Object)
}

/// A stream without its framing.
struct Data {
    events: String,
    is_closed: bool,
}

impl Data {
    /// A line without `data:` is data too, since that is how Gemini sends an error.
    fn of(stream: &str) -> Self {
        let mut events = String::new();
        let mut is_closed = false;
        for line in stream.split(LINE_ENDS) {
            if OTHER_LINES.iter().any(|start| line.starts_with(start)) {
                continue;
            }
            match line.strip_prefix("data:").unwrap_or(line).trim() {
                CLOSING_DATA => is_closed = true,
                "" => {}
                data => events.extend(["\n", data]),
            }
        }
        Self {
            events: lenient::mend(&join_split_pairs(&events)),
            is_closed,
        }
    }

    fn fold<F: Fold>(&self) -> Result<Fields, StreamError> {
        let mut fold = F::default();
        let mut error = None;
        for event in Deserializer::from_str(&self.events).into_iter::<Fields>() {
            let event = event.map_err(|error| self.error_of(&error))?;
            error = error.or_else(|| error_in(&event));
            fold.add(event);
        }
        let has_ended = fold.has_ended() || self.is_closed;
        let mut body = fold.into_body();
        match error {
            Some(error) => {
                body.insert("error".into(), error);
            }
            None if body.is_empty() => return Err(StreamError::Unreadable),
            None if !has_ended => return Err(StreamError::Unfinished),
            None => {}
        }
        Ok(body)
    }

    /// For a protocol without such events. The error tells a body that breaks off from others.
    fn plain_body(&self) -> Result<Fields, StreamError> {
        serde_json::from_str(&self.events).map_err(|error| self.error_of(&error))
    }

    fn error_of(&self, error: &serde_json::Error) -> StreamError {
        if error.is_eof() && !self.is_closed {
            return StreamError::Unfinished;
        }
        StreamError::Unreadable
    }
}

/// A server that counts in UTF-16 may end an event in the middle of a character.
fn join_split_pairs(events: &str) -> Cow<'_, str> {
    SPLIT_PAIR.replace_all(events, "${between}${first}${second}")
}

/// An event has its error under `error`, or in Responses is the error itself.
fn error_in(event: &Fields) -> Option<Value> {
    let nested = event
        .get("error")
        .or_else(|| event.get("x_groq")?.get("error"));
    if let Some(error) = nested.filter(|error| is_error(error)) {
        return Some(error.clone());
    }
    (kind_of(event) == "error").then(|| event.clone().into())
}

fn kind_of(fields: &Fields) -> &str {
    fields
        .get("type")
        .and_then(Value::as_str)
        .unwrap_or_default()
}

fn index_of(fields: &Fields) -> Option<u64> {
    fields.get("index")?.as_u64()
}
