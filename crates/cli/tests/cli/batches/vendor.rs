//! The batch APIs of OpenAI and of Anthropic, as one scripted server.

use std::sync::{Arc, Mutex};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// Answers one call of a batch. `None` lets the call expire.
pub(super) type Script = fn(&Request) -> Option<Response>;

/// The id of a file or a batch is its index. A batch's results have the id of the batch.
#[derive(Clone, Default)]
pub(super) struct Vendor {
    /// While this is on, no batch ends.
    pub(super) is_slow: Switch,
    /// The next submission is taken, and its answer is lost.
    pub(super) loses_an_answer: Switch,
    /// A batch of more calls fails, as one does that is over the account's limit on queued tokens.
    most_queued: Option<usize>,
    /// The calls in each uploaded file.
    files: Arc<Mutex<Vec<Vec<Value>>>>,
    batches: Arc<Mutex<Vec<Batch>>>,
}

struct Batch {
    calls: Vec<Value>,
    metadata: Value,
}

impl Vendor {
    pub(super) fn queueing_at_most(calls: usize) -> Self {
        Self {
            most_queued: Some(calls),
            ..Self::default()
        }
    }

    pub(super) fn serve(&self, script: Script) -> Simulator {
        let vendor = self.clone();
        Simulator::start(move |request| vendor.answer(request, script))
    }

    /// The number of calls in each batch so far.
    pub(super) fn sizes(&self) -> Vec<usize> {
        let batches = self.batches.lock().unwrap();
        batches.iter().map(|batch| batch.calls.len()).collect()
    }

    pub(super) fn answer(&self, request: &Request, script: Script) -> Response {
        match (request.method.as_str(), route(request).as_slice()) {
            ("POST", ["files"]) => self.upload(request),
            ("POST", ["batches"]) => self.submit(request),
            ("GET", ["batches"]) => self.list(),
            ("GET", ["batches", id]) => Response::json(200, &self.describe(id.parse().unwrap())),
            ("GET", ["files", id, "content"] | ["batches", id, "results"]) => {
                self.results(id.parse().unwrap(), request, script)
            }
            _ => script(request).expect("only a call in a batch can expire"),
        }
    }

    fn upload(&self, request: &Request) -> Response {
        let content_type = request.header("content-type").unwrap();
        assert!(content_type.starts_with("multipart/"));
        let purpose = "\r\n\r\nbatch\r\n";
        assert!(request.body.contains(purpose));

        // The lines of the form that are JSON are the file's.
        let lines = request.body.lines();
        let calls = lines.filter_map(|line| serde_json::from_str(line).ok());
        let mut files = self.files.lock().unwrap();
        let id = files.len();
        files.push(calls.collect());
        created(id)
    }

    fn submit(&self, request: &Request) -> Response {
        let body = request.json();
        let batch = Batch {
            calls: self.calls_of(&body),
            metadata: body["metadata"].clone(),
        };
        let mut batches = self.batches.lock().unwrap();
        let id = batches.len();
        batches.push(batch);
        if self.loses_an_answer.is_on() {
            self.loses_an_answer.turn_off();
            return Response::dropped();
        }
        created(id)
    }

    /// Anthropic's submission has its calls, and OpenAI's names a file of them.
    fn calls_of(&self, submission: &Value) -> Vec<Value> {
        if let Some(calls) = submission["requests"].as_array() {
            return calls.clone();
        }
        let file: usize = fields(submission, "input_file_id").parse().unwrap();
        self.files.lock().unwrap()[file].clone()
    }

    fn list(&self) -> Response {
        let count = self.batches.lock().unwrap().len();
        let batches: Vec<_> = (0..count).map(|id| self.describe(id)).collect();
        Response::json(200, &json!({ "data": batches }))
    }

    /// It has the fields of both vendors.
    fn describe(&self, id: usize) -> Value {
        let batch = &self.batches.lock().unwrap()[id];
        if self
            .most_queued
            .is_some_and(|most| batch.calls.len() > most)
        {
            let error = json!({ "code": "token_limit_exceeded", "message": "Enqueued too much" });
            let errors = json!({ "data": [error] });
            return json!({ "id": id.to_string(), "status": "failed", "errors": errors });
        }
        let has_ended = !self.is_slow.is_on();
        json!({
            "id": id.to_string(),
            "status": if has_ended { "completed" } else { "in_progress" },
            "processing_status": if has_ended { "ended" } else { "in_progress" },
            "output_file_id": id.to_string(),
            "metadata": batch.metadata,
            "request_counts": { "processing": batch.calls.len() },
            "results_url": "http://elsewhere.invalid/",
        })
    }

    /// They come in reverse order, since no vendor promises one.
    fn results(&self, id: usize, request: &Request, script: Script) -> Response {
        let batch = &self.batches.lock().unwrap()[id];
        let lines: String = batch
            .calls
            .iter()
            .rev()
            .map(|call| format!("{}\n", result(request, call, script)))
            .collect();
        Response::raw(200, lines)
    }
}

/// The parts of the path after `/v1` or `/v1/messages`.
fn route(request: &Request) -> Vec<&str> {
    let path = request.path.split('?').next().unwrap();
    let parts = path.split('/').skip(2);
    parts.filter(|part| *part != "messages").collect()
}

fn created(id: usize) -> Response {
    Response::json(200, &json!({ "id": id.to_string() }))
}

/// Puts a call to the script as if it had come by itself.
fn result(download: &Request, call: &Value, script: Script) -> Value {
    let id = &call["custom_id"];
    let mut request = download.clone();
    if let Some(params) = call.get("params") {
        request.path = "/v1/messages".to_owned();
        request.body = params.to_string();
        return json!({ "custom_id": id, "result": anthropic_result(script(&request)) });
    }
    request.path = fields(call, "url");
    request.body = call["body"].to_string();
    openai_result(id, script(&request))
}

fn anthropic_result(response: Option<Response>) -> Value {
    match response.map(Response::into_json) {
        Some((200, body)) => json!({ "type": "succeeded", "message": body }),
        Some((_, body)) => json!({ "type": "errored", "error": body }),
        None => json!({ "type": "expired" }),
    }
}

fn openai_result(id: &Value, response: Option<Response>) -> Value {
    let Some(response) = response else {
        let error = json!({ "code": "batch_expired", "message": "expired" });
        return json!({ "custom_id": id, "response": null, "error": error });
    };
    let (status, body) = response.into_json();
    json!({
        "custom_id": id,
        "response": { "status_code": status, "body": body },
        "error": null,
    })
}
