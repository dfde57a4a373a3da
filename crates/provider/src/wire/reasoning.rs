//! Finds the reasoning that a model returned beside its answer, in a response as it was stored.

use repeval_core::{Api, Word};
use serde_json::Value;

use super::fields::{items, items_of_type, joined_text, text};
use super::{converse, lenient, stream};

/// A response without any of these has no reasoning, and need not be parsed.
const TELLING_WORDS: [&str; 6] = [
    "\"reasoning\"",
    "\"reasoning_content\"",
    "\"reasoning_details\"",
    "\"reasoningText\"",
    "\"thinking\"",
    "\"thought\"",
];
/// Where a line of a batch's results has the response.
const IN_BATCH_LINES: [&str; 2] = ["/response/body", "/result/message"];

/// `response` is a body, a stream or a batch's line, of any protocol. What a provider has encrypted
/// is no text, and is left out.
pub fn returned_reasoning(response: &str) -> Option<String> {
    if !TELLING_WORDS.iter().any(|word| response.contains(word)) {
        return None;
    }
    let response = response.trim_start_matches('\u{feff}').trim();
    let Ok(parsed) = lenient::parse(response) else {
        return Api::all().find_map(|api| in_body(&stream::fold(api, response).ok()?));
    };
    let inner = IN_BATCH_LINES.iter().find_map(|at| parsed.pointer(at));
    in_body(inner.unwrap_or(&parsed))
}

fn in_body(body: &Value) -> Option<String> {
    let mut passages = Vec::new();
    for choice in items(&body["choices"]) {
        passages.extend(in_chat_message(&choice["message"]));
    }
    passages.extend(items_of_type(&body["output"], "reasoning").flat_map(in_responses_item));
    passages.extend(in_blocks(&body["content"]));
    for candidate in items(&body["candidates"]) {
        let parts = items(&candidate["content"]["parts"]);
        passages.push(joined_text(parts.filter(|part| part["thought"] == true)));
    }
    for block in items(converse::content_of(body)) {
        passages.extend(text(&block["reasoningContent"]["reasoningText"]["text"]));
    }
    passages.retain(|passage| !passage.trim().is_empty());
    if passages.is_empty() {
        return None;
    }
    Some(passages.join("\n\n"))
}

/// Hosts give the same words in several of these places, so only the first counts.
fn in_chat_message(message: &Value) -> Vec<String> {
    if let Some(whole) = text(&message["reasoning_content"]).or(text(&message["reasoning"])) {
        return vec![whole];
    }
    let details: Vec<_> = items(&message["reasoning_details"])
        .filter_map(|detail| text(&detail["text"]).or(text(&detail["summary"])))
        .collect();
    if !details.is_empty() {
        return details;
    }
    vec![in_blocks(&message["content"]).concat()]
}

/// The reasoning itself, or else its summary.
fn in_responses_item(item: &Value) -> Vec<String> {
    let texts_under = |field: &str| -> Vec<_> {
        let parts = items(&item[field]);
        parts.filter_map(|part| text(&part["text"])).collect()
    };
    let content = texts_under("content");
    if content.is_empty() {
        return texts_under("summary");
    }
    content
}

/// Anthropic has the words under `thinking`, and Mistral has a list of parts there.
fn in_blocks(content: &Value) -> Vec<String> {
    let mut passages = Vec::new();
    for block in items_of_type(content, "thinking") {
        let words = &block["thinking"];
        passages.push(text(words).unwrap_or_else(|| joined_text(items(words))));
    }
    for block in items_of_type(content, "reasoning") {
        passages.extend(text(&block["text"]).or(text(&block["reasoning"])));
    }
    passages
}
