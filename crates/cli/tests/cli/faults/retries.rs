//! Faults that pass, and are retried.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimePrinter;
use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

fn transient_faults() -> Vec<Response> {
    let broken_off = json!({
        "finish_reason": "error",
        "message": { "content": "{" },
        "error": { "code": 502, "message": "x" },
    });
    vec![
        busy(429),
        busy(500),
        busy(529),
        Response::raw(502, "<html>Bad gateway</html>"),
        Response::dropped(),
        right_chat_reply().cut_short(),
        Response::stalled(),
        Response::raw(200, "\n\n"),
        Response::raw(200, "null"),
        Response::raw(200, b"\xff\xfe".to_vec()),
        Response::json(200, &json!({ "error": { "code": 429, "message": "busy" } })),
        right_chat_reply().with("choices", json!([broken_off])),
    ]
}

#[test]
fn each_transient_fault_is_retried_and_stays_on_record() {
    // Each task meets its own fault, once.
    let faults = transient_faults();
    let tasks = faults.len();
    let has_failed: Vec<_> = (0..tasks).map(|_| Switch::default()).collect();
    let simulator = Simulator::start(move |request| {
        let task = task_of(request);
        if has_failed[task].is_on() {
            return right_chat_reply();
        }
        has_failed[task].turn_on();
        faults[task].clone()
    });
    let project = Project::new(&simulator, tasks);
    project
        .ok("run suite --out run.db --timeout 2")
        .prints(&format!("100% {tasks}/{tasks}"));

    assert_eq!(project.count("calls"), simulator.count());
    assert_eq!(project.rows("calls").len(), simulator.count());
    assert_eq!(
        project.count("calls WHERE attempt = 1 AND error IS NOT NULL"),
        tasks
    );
    assert_eq!(
        project.count("calls WHERE response = '<html>Bad gateway</html>'"),
        1
    );
}

fn http_date_in(wait: Duration) -> String {
    let moment = jiff::Timestamp::now() + wait;
    DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&moment)
        .unwrap()
}

#[test]
fn retry_after_is_obeyed_in_each_of_its_forms() {
    let delay_in_body = json!({
        "error": { "code": 429, "message": "m", "details": [{ "retryDelay": "1.2s" }] },
    });
    let simulator = Simulator::start(move |request| match request.number {
        0 => Response::error(429, "m").header("retry-after-ms", "1200"),
        1 => Response::error(503, "m").header("retry-after", "1.2"),
        2 => Response::json(429, &delay_in_body),
        3 => Response::error(429, "m").header("retry-after", &http_date_in(Duration::from_secs(3))),
        _ => request.reply(RIGHT),
    });
    Project::new(&simulator, 1)
        .ok(RUN)
        .says("rate limited")
        .prints("100% 1/1");

    assert_eq!(simulator.count(), 5);
    for pair in simulator.requests().windows(2) {
        let wait = pair[1].arrived - pair[0].arrived;
        let refused = pair[0].number;
        assert!(
            wait >= Duration::from_millis(1200),
            "{wait:?} after request {refused}"
        );
    }
}

#[test]
fn with_no_retries_a_429_is_not_retried() {
    let simulator = Simulator::start(|_| busy(429));
    Project::new(&simulator, 1)
        .ok("run suite --out run.db --retries 0")
        .prints("api_error");
    assert_eq!(simulator.count(), 1);
}
