//! Follows the events of any protocol one by one: when tokens come, and what they spell.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::merge::GROWING_FIELDS;
use super::{CLOSING_DATA, LINE_ENDS, lenient};

/// Where one protocol's events or another's have what is being generated.
const OUTPUT_FIELDS: [&str; 5] = ["choices", "delta", "content_block", "item", "candidates"];
/// Generated text too: a fragment in Responses, and the name of a tool that is being called.
const OTHER_TEXT_FIELDS: [&str; 2] = ["delta", "name"];
/// The types of the events that nothing follows.
const CLOSING_EVENTS: [&str; 4] = [
    "message_stop",
    "response.completed",
    "response.incomplete",
    "response.failed",
];

/// Times a stream as it arrives. Both times count from the start of the call.
pub(crate) struct Watch {
    started: Instant,
    /// How much of the body has been searched for the end of a line.
    searched: usize,
    /// Where the line starts that is not yet whole.
    line_start: usize,
    is_closed: bool,
    pub(crate) first_token: Option<Duration>,
    pub(crate) last_event: Option<Duration>,
}

/// A piece of generated text, with the name of its field.
type Fragment<'a> = (&'a str, &'a str);

impl Watch {
    pub(crate) fn start() -> Self {
        Self {
            started: Instant::now(),
            searched: 0,
            line_start: 0,
            is_closed: false,
            first_token: None,
            last_event: None,
        }
    }

    /// `body` is all that has come so far.
    pub(crate) fn catch_up(&mut self, body: &[u8]) {
        let now = self.started.elapsed();
        for data in data_of(&String::from_utf8_lossy(self.take_whole_lines(body))) {
            let event = lenient::parse(data).unwrap_or_default();
            if self.first_token.is_none() && !fragments_of(&event).is_empty() {
                self.first_token = Some(now);
            }
            self.last_event = Some(now);
            self.is_closed |= data == CLOSING_DATA;
            self.is_closed |= CLOSING_EVENTS.iter().any(|kind| event["type"] == *kind);
        }
    }

    /// Whether an event has said that it is the last.
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn take_whole_lines<'a>(&mut self, body: &'a [u8]) -> &'a [u8] {
        let start = self.line_start;
        let is_line_end = |byte: &u8| LINE_ENDS.contains(&char::from(*byte));
        if let Some(end) = body[self.searched..].iter().rposition(is_line_end) {
            self.line_start = self.searched + end + 1;
        }
        self.searched = body.len();
        &body[start..self.line_start]
    }
}

/// The text of each field that comes in fragments, whether or not the stream has ended.
pub(crate) fn joined_fragments(stream: &str) -> Vec<String> {
    let mut texts = BTreeMap::<String, String>::new();
    for data in data_of(stream) {
        let event = lenient::parse(data).unwrap_or_default();
        for (field, fragment) in fragments_of(&event) {
            texts.entry(field.into()).or_default().push_str(fragment);
        }
    }
    texts.into_values().collect()
}

fn data_of(lines: &str) -> impl Iterator<Item = &str> {
    let lines = lines.split(LINE_ENDS);
    lines.filter_map(|line| Some(line.strip_prefix("data:")?.trim()))
}

fn fragments_of(event: &Value) -> Vec<Fragment<'_>> {
    let mut fragments = Vec::new();
    for field in OUTPUT_FIELDS {
        gather(field, &event[field], &mut fragments);
    }
    fragments
}

fn gather<'a>(field: &'a str, value: &'a Value, fragments: &mut Vec<Fragment<'a>>) {
    let is_generated = GROWING_FIELDS.contains(&field) || OTHER_TEXT_FIELDS.contains(&field);
    match value {
        Value::String(text) if is_generated && !text.is_empty() => {
            fragments.push((field, text.as_str()));
        }
        Value::Array(items) => {
            for item in items {
                gather(field, item, fragments);
            }
        }
        Value::Object(fields) => {
            for (name, inner) in fields {
                gather(name, inner, fragments);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &[&str] = &[
        "data:",
        " ",
        "\n",
        "\r\n",
        "\n\n",
        "[DONE]",
        ": ping",
        "é😀",
        "data: {\"delta\":\"é\"}\n",
        "data: {\"type\":\"message_stop\"}\n",
        "{\"choices\":[{\"delta\":{\"content\":\"\"}}]}",
    ];

    /// Whether it saw a token, an event and the end, when `body` came `step` bytes at a time.
    fn seen(body: &[u8], step: usize) -> [bool; 3] {
        let mut watch = Watch::start();
        for arrived in (0..body.len()).step_by(step).chain([body.len()]) {
            watch.catch_up(&body[..arrived]);
        }
        [
            watch.first_token.is_some(),
            watch.last_event.is_some(),
            watch.is_closed(),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn how_a_stream_is_cut_into_packets_changes_nothing(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
            step in 1..9_usize,
        ) {
            let body = pieces.concat().into_bytes();
            prop_assert_eq!(seen(&body, step), seen(&body, usize::MAX));
        }
    }
}
