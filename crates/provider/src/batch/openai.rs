//! OpenAI's Batch API: the calls are uploaded as a file first, and the results are up to two files.

use repeval_core::{Api, json};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, Url};
use serde_json::{Value, json};

use super::connection::Connection;
use super::results::ResultFile;
use super::state::BatchState;
use crate::wire::fields::text;
use crate::{Fault, FaultKind};

pub(super) const CURSOR_PARAMETER: &str = "after";

/// Files and batches are beside the address of a single call, as in `/v1/batches`.
pub(super) fn url(connection: Connection<'_>, path: &[&str]) -> Url {
    let mut url = connection.call_url().clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        // Takes off `responses`, or both segments of `chat/completions`.
        segments.pop();
        if connection.http.api != Api::Responses {
            segments.pop();
        }
        segments.extend(path);
    }
    url
}

pub(super) fn item(connection: Connection<'_>, custom_id: &str, body: &str) -> String {
    let route = route(connection);
    format!(r#"{{"custom_id":"{custom_id}","method":"POST","url":"{route}","body":{body}}}"#)
}

/// Uploads the calls, and returns the id of their file.
pub(super) async fn upload(
    connection: Connection<'_>,
    token: &str,
    items: Vec<String>,
) -> Result<String, Fault> {
    let lines = items.join("\n") + "\n";
    // A batch is large, and its upload is long.
    drop(items);
    let file = Part::text(lines).file_name(format!("{token}.jsonl"));
    let form = Form::new().text("purpose", "batch").part("file", file);
    let request = connection
        .request(Method::POST, url(connection, &["files"]))
        .multipart(form);
    // A file alone starts nothing.
    connection.create(request).await.map_err(Fault::unbilled)
}

/// The body that creates a batch from an uploaded file. It is marked with our token.
pub(super) fn submission(connection: Connection<'_>, token: &str, file_id: &str) -> String {
    json::to_text(&json!({
        "input_file_id": file_id,
        "endpoint": route(connection),
        "completion_window": "24h",
        "metadata": { "repeval": token },
    }))
}

pub(super) fn has_token(batch: &Value, token: &str) -> bool {
    batch["metadata"]["repeval"] == token
}

pub(super) fn state(connection: Connection<'_>, batch: &Value) -> BatchState {
    match batch["status"].as_str() {
        Some("completed") => BatchState::completed(result_files(connection, batch)),
        Some(status @ ("failed" | "expired" | "cancelled")) => BatchState::Ended {
            results: result_files(connection, batch),
            otherwise: ended_early(status, batch),
        },
        _ => BatchState::Running,
    }
}

fn route(connection: Connection<'_>) -> &'static str {
    match connection.http.api {
        Api::Responses => "/v1/responses",
        _ => "/v1/chat/completions",
    }
}

fn result_files(connection: Connection<'_>, batch: &Value) -> Vec<ResultFile> {
    let mut files = Vec::new();
    for field in ["output_file_id", "error_file_id"] {
        if let Some(id) = text(&batch[field]) {
            let url = url(connection, &["files", &id, "content"]);
            files.push(ResultFile { url });
        }
    }
    files
}

/// The fault of the calls that the batch never came to.
fn ended_early(status: &str, batch: &Value) -> Fault {
    let error = &batch["errors"]["data"][0];
    let message = match text(&error["message"]) {
        Some(reason) => format!("the batch ended as {status}: {reason}"),
        None => format!("the batch ended as {status}"),
    };
    let kind = match (status, error["code"].as_str()) {
        // The account has more tokens queued than it may.
        ("failed", Some("token_limit_exceeded")) => FaultKind::RateLimited,
        // A batch fails before any of its calls is made, so no trial is to blame.
        ("failed", _) => FaultKind::SettingRefused,
        _ => FaultKind::Unusable,
    };
    Fault::new(kind, message).unbilled()
}
