//! Anthropic's Message Batches: the calls travel in the submission, and the results are one file.

use reqwest::Url;
use serde_json::Value;

use super::connection::Connection;
use super::results::ResultFile;
use super::state::BatchState;

pub(super) const CURSOR_PARAMETER: &str = "after_id";

/// Batches are under the address of a single call, as in `/v1/messages/batches`.
pub(super) fn url(connection: Connection<'_>, path: &[&str]) -> Url {
    let mut url = connection.call_url().clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.extend(path);
    }
    url
}

pub(super) fn item(custom_id: &str, body: &str) -> String {
    format!(r#"{{"custom_id":"{custom_id}","params":{body}}}"#)
}

/// The body that creates a batch.
pub(super) fn submission(items: Vec<String>) -> String {
    let requests = items.join(",");
    // A batch is large, and this keeps a third copy of it out of memory.
    drop(items);
    format!(r#"{{"requests":[{requests}]}}"#)
}

/// How many calls a listed batch has, in whatever state.
pub(super) fn call_count(batch: &Value) -> u64 {
    let Some(counts) = batch["request_counts"].as_object() else {
        return 0;
    };
    counts
        .values()
        .filter_map(Value::as_u64)
        .fold(0, u64::saturating_add)
}

pub(super) fn state(connection: Connection<'_>, id: &str, batch: &Value) -> BatchState {
    if batch["processing_status"] != "ended" {
        return BatchState::Running;
    }
    let url = results_url(connection, id, batch);
    BatchState::completed(vec![ResultFile { url }])
}

/// The key goes along, so another host's address is not followed.
fn results_url(connection: Connection<'_>, id: &str, batch: &Value) -> Url {
    let usual = url(connection, &["batches", id, "results"]);
    let stated = batch["results_url"].as_str().unwrap_or_default();
    match Url::parse(stated) {
        Ok(stated) if stated.origin() == usual.origin() => stated,
        _ => usual,
    }
}
