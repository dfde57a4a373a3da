//! `run --batch`, against scripted batch APIs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

const PROVIDERS: [&str; 3] = ["openai", "openai-responses", "anthropic"];
const BATCH: &str = "run suite --out run.db --batch";
const PRICE: &str = "price = { input = 0, output = 1000 }\nmax_output_tokens = 40";

#[derive(Default)]
struct State {
    files: Vec<Vec<Value>>,
    /// Each with its calls, and the body that created it.
    batches: Vec<(Vec<Value>, Value)>,
}

/// Both vendors' batch APIs. Results come in reverse order.
#[derive(Clone, Default)]
struct Vendor {
    state: Arc<Mutex<State>>,
    is_slow: Arc<AtomicBool>,
    /// The next submission is taken, and its answer is lost.
    loses_an_answer: Arc<AtomicBool>,
}

/// `None` for a call that expires.
type Script = fn(&Request) -> Option<Response>;

impl Vendor {
    fn serve(&self, script: Script) -> Simulator {
        let vendor = self.clone();
        Simulator::start(move |request| vendor.answer(request, script))
    }

    fn sizes(&self) -> Vec<usize> {
        self.state
            .lock()
            .unwrap()
            .batches
            .iter()
            .map(|(calls, _)| calls.len())
            .collect()
    }

    fn answer(&self, request: &Request, script: Script) -> Response {
        let mut state = self.state.lock().unwrap();
        let path: Vec<_> = request
            .path
            .split('?')
            .next()
            .unwrap()
            .split('/')
            .skip(2)
            .filter(|part| *part != "messages")
            .collect();
        let describe = |(index, (calls, created)): (usize, &(Vec<Value>, Value))| {
            let (status, processing) = if self.is_slow.load(Ordering::SeqCst) {
                ("in_progress", "in_progress")
            } else {
                ("completed", "ended")
            };
            json!({ "id": index.to_string(), "status": status, "processing_status": processing, "output_file_id": index.to_string(),
                "metadata": created["metadata"], "request_counts": { "processing": calls.len() }, "results_url": "http://elsewhere.invalid/" })
        };
        let body = match (request.method.as_str(), path.as_slice()) {
            ("POST", ["files"]) => {
                assert!(
                    request
                        .header("content-type")
                        .unwrap()
                        .starts_with("multipart/")
                        && request.body.contains("\r\n\r\nbatch\r\n")
                );
                state.files.push(
                    request
                        .body
                        .lines()
                        .filter_map(|line| serde_json::from_str(line).ok())
                        .collect(),
                );
                json!({ "id": (state.files.len() - 1).to_string() })
            }
            ("POST", ["batches"]) => {
                let uploaded = || {
                    state.files[fields(&request.json(), "input_file_id")
                        .parse::<usize>()
                        .unwrap()]
                    .clone()
                };
                let calls = request.json()["requests"]
                    .as_array()
                    .cloned()
                    .unwrap_or_else(uploaded);
                state.batches.push((calls, request.json()));
                if self.loses_an_answer.swap(false, Ordering::SeqCst) {
                    return Response::dropped();
                }
                json!({ "id": (state.batches.len() - 1).to_string() })
            }
            ("GET", ["batches"]) => {
                json!({ "data": state.batches.iter().enumerate().map(describe).collect::<Vec<_>>() })
            }
            ("GET", ["batches", id]) => describe((
                id.parse().unwrap(),
                &state.batches[id.parse::<usize>().unwrap()],
            )),
            ("GET", ["files", id, "content"] | ["batches", id, "results"]) => {
                let calls = &state.batches[id.parse::<usize>().unwrap()].0;
                return Response::raw(
                    200,
                    calls
                        .iter()
                        .rev()
                        .map(|call| format!("{}\n", result(request, call, script)))
                        .collect::<String>(),
                );
            }
            _ => return script(request).unwrap(),
        };
        Response::json(200, &body)
    }
}

fn result(outer: &Request, call: &Value, script: Script) -> Value {
    let (mut request, id) = (outer.clone(), &call["custom_id"]);
    request.path = call["url"].as_str().unwrap_or("/v1/messages").to_owned();
    request.body = call.get("params").unwrap_or(&call["body"]).to_string();
    match (
        call.get("params"),
        script(&request).map(Response::into_json),
    ) {
        (None, Some((status, body))) => {
            json!({ "custom_id": id, "response": { "status_code": status, "body": body }, "error": null })
        }
        (None, None) => {
            json!({ "custom_id": id, "response": null, "error": { "code": "batch_expired", "message": "expired" } })
        }
        (_, Some((200, body))) => {
            json!({ "custom_id": id, "result": { "type": "succeeded", "message": body } })
        }
        (_, Some((_, body))) => {
            json!({ "custom_id": id, "result": { "type": "errored", "error": body } })
        }
        (_, None) => json!({ "custom_id": id, "result": { "type": "expired" } }),
    }
}

fn by_parity(request: &Request) -> Option<Response> {
    Some(request.reply(if task_of(request).is_multiple_of(2) {
        RIGHT
    } else {
        WRONG
    }))
}

fn project(provider: &str, simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, tasks);
    project.manifest("", &model_of(provider, "m", simulator, PRICE));
    project
}

#[test]
fn a_run_killed_after_submitting_resumes_with_no_second_submission() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        vendor.is_slow.store(true, Ordering::SeqCst);
        let simulator = vendor.serve(by_parity);
        let project = project(provider, &simulator, 10);
        let mut child = project.spawn(&format!("{BATCH} --batch-size 4"));
        wait_until(|| {
            simulator
                .requests()
                .iter()
                .any(|request| request.method == "GET")
        });
        child.kill().unwrap();
        Output::of(child);
        project
            .ok("report run.db")
            .prints("10 of 10 trials pending")
            .prints("allowance of $0.20");
        vendor.is_slow.store(false, Ordering::SeqCst);
        project
            .ok("resume run.db")
            .says("Waiting for the batch 2")
            .prints("50.0% 5/10")
            .prints("10 calls. Cost: $0.10.");
        assert_eq!(vendor.sizes(), [4, 4, 2], "{provider}");
        assert_eq!(
            ["t0", "t1"].map(|task| fields(&project.trial(task), "success latency_ms")),
            ["true null", "false null"]
        );
    }
}

#[test]
fn a_submission_whose_answer_was_lost_is_found_again_among_other_batches() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        let simulator = vendor.serve(by_parity);
        project(provider, &simulator, 4).ok(BATCH);
        vendor.loses_an_answer.store(true, Ordering::SeqCst);
        let second = project(provider, &simulator, 4);
        second.ok(BATCH).prints("50.0% 2/4");
        assert_eq!(
            (vendor.sizes(), second.count("calls WHERE batch = '1'")),
            (vec![4, 4], 4),
            "{provider}"
        );
    }
}

#[test]
fn a_submission_that_did_not_arrive_costs_nothing_and_is_made_again() {
    let vendor = Vendor::default();
    let inner = vendor.clone();
    let simulator = Simulator::start(move |request| match request.number {
        0 => Response::error(401, "no"),
        1 => busy(503),
        _ => inner.answer(request, by_parity),
    });
    let project = project("anthropic", &simulator, 2);
    project.exits(3, BATCH).says("2 trials pending");
    project
        .ok("resume run.db --outage 0.5")
        .prints("6 calls. Cost: $0.02.");
    assert_eq!(vendor.sizes(), [2]);
}

#[test]
fn a_batch_that_is_listed_late_is_not_submitted_again() {
    let (vendor, looks) = (Vendor::default(), Mutex::new(0..3));
    vendor.loses_an_answer.store(true, Ordering::SeqCst);
    let inner = vendor.clone();
    let simulator = Simulator::start(move |request| {
        match request.path.contains('?') && looks.lock().unwrap().next().is_some() {
            true => Response::json(200, &json!({ "data": [] })),
            false => inner.answer(request, by_parity),
        }
    });
    project("openai", &simulator, 2)
        .ok(BATCH)
        .says("looking for it")
        .prints("2 calls. Cost: $0.02.");
    assert_eq!(vendor.sizes(), [2]);
}

#[test]
fn models_share_a_tight_budget() {
    let simulator = Vendor::default().serve(by_parity);
    let project = Project::new(&simulator, 20);
    project.manifest(
        "",
        &["a", "b"]
            .map(|name| model_of("openai", name, &simulator, PRICE))
            .concat(),
    );
    project.exits(3, &format!("{BATCH} --budget 0.16"));
    assert_eq!(
        ["a", "b"].map(|name| project.count(&format!(
            "trials WHERE model = '{name}' AND status = 'replied'"
        ))),
        [8, 7]
    );
}

#[test]
fn expired_and_failed_calls_become_errors_that_can_be_retried() {
    for provider in PROVIDERS {
        let vendor = Vendor::default();
        let simulator = vendor.serve(|request| match task_of(request) {
            0 => None,
            1 => Some(Response::json(
                400,
                &json!({ "error": { "type": "invalid_request_error", "message": "too long" } }),
            )),
            _ => Some(request.reply(RIGHT)),
        });
        let project = project(provider, &simulator, 3);
        project
            .ok(BATCH)
            .prints("1 replied, 2 errors")
            .prints("expired")
            .prints("Cost: $0.01.");
        assert_eq!(causes(&project.trial("t1")), ["request_rejected"]);
        project
            .ok("resume run.db --retry-errors")
            .prints("2 errors");
        assert_eq!(vendor.sizes(), [3, 2], "{provider}");
    }
}

#[test]
fn tool_turns_go_in_further_rounds_after_the_preflight() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(|request| {
        let fetches = task_of(request) > 2 && !request.body.contains(r#""role":"tool""#);
        Some(if fetches {
            request.call_tools(&[("fetch", json!({ "id": "a" }))])
        } else {
            request.reply(RIGHT)
        })
    });
    let project = with_documents(&simulator, 5);
    project.edit(
        "suite/tasks.jsonl",
        r#""id":"t0""#,
        r#""id":"t0","split":"dev""#,
    );
    project
        .manifest(
            "preflight = true",
            &format!("{DOCUMENTS}{}", model_of("openai", "m", &simulator, "")),
        )
        .ok(BATCH)
        .prints("100% 4/4");
    assert_eq!(
        (vendor.sizes(), project.count("tool_calls")),
        (vec![1, 4, 2], 2)
    );
}

#[test]
fn the_budget_holds_and_the_rest_can_be_called_directly() {
    let vendor = Vendor::default();
    let simulator = vendor.serve(by_parity);
    let project = project("openai", &simulator, 20);
    // Each call holds $0.02 and costs $0.01.
    project
        .exits(3, &format!("{BATCH} --budget 0.08"))
        .says("Stopped at the budget")
        .prints("Cost: $0.07.");
    assert_eq!(vendor.sizes(), [4, 2, 1]);
    project
        .ok("resume run.db --budget 1 --no-batch")
        .prints("20 calls. Cost: $0.33.");
    project
        .manifest("", &model("m", &simulator, ""))
        .exits(2, "run suite --batch")
        .says("--batch is for openai");
}
