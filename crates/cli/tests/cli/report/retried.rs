//! The successes that followed a retry.

use std::collections::HashMap;
use std::sync::Mutex;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use super::share;
use crate::support::*;

/// Passes the script each request's task, and how often that task was asked for before.
fn by_attempt(script: fn(usize, usize) -> Response) -> Simulator {
    let asked = Mutex::new(HashMap::new());
    Simulator::start(move |request| {
        let task = task_of(request);
        let mut asked = asked.lock().unwrap();
        let times = asked.entry(task).or_insert(0);
        *times += 1;
        script(task, *times - 1)
    })
}

fn crash(message: &str) -> Response {
    Response::error(500, message).header("retry-after-ms", "1")
}

#[test]
fn every_format_counts_the_successes_after_a_retry_and_keeps_rate_limits_apart() {
    let simulator = by_attempt(|task, attempt| match (task, attempt) {
        (0, 0 | 1) | (1, 0) => crash(&format!("worker {task}.{attempt} died in req_a{task}f.")),
        (1, 1) | (2, 0) => busy(429),
        (3, 0) => crash("<b>odd</b>"),
        (4, 0) => crash("before a wrong answer"),
        (4, _) => Response::chat(json!({ "content": WRONG }), "stop"),
        _ => right_chat_reply(),
    });
    let project = Project::new(&simulator, 10);
    let lower_rate = "Without those, success would be 60.0";
    project
        .ok(RUN)
        .prints("4 of 9 successes followed a retry. For 3 of them, the error may have been")
        .prints(lower_rate)
        .prints("2 after being turned away (HTTP 429: busy)");

    let retried = &project.report_row()["retried"];
    assert_eq!(fields(retried, "successes in_doubt"), "4 3");
    assert_eq!(share(&retried["success_if_failures"]), "6/10");
    let names = "successes could_hide_failure message";
    let errors = [
        "2 true HTTP 500: worker # died in #.",
        "1 true HTTP 500: <b>odd</b>",
        "2 false HTTP 429: busy",
    ];
    assert_eq!(fields_of_each(items(&retried["errors"]), names), errors);

    for format in ["text", "md", "latex", "html", "junit"] {
        let report = project.ok(&format!("report run.db --format {format}"));
        let report = report.prints(lower_rate);
        if matches!(format, "md" | "html" | "junit") {
            report.never_prints("<b>odd");
        }
    }
}

#[test]
fn a_success_counts_as_retried_after_a_resume_and_in_a_run_that_reuses_it() {
    let simulator = by_attempt(|task, attempt| match (task, attempt) {
        (0, 0) => crash("died"),
        _ => right_chat_reply(),
    });
    let project = Project::new(&simulator, 4);
    let counted = "1 of 4 successes followed a retry";
    project
        .ok("run suite --out run.db --retries 0")
        .never_prints("followed a retry");
    project.ok("resume run.db --retry-errors").prints(counted);
    project
        .ok("run suite --out again.db --reuse run.db")
        .prints(counted);
}

#[test]
fn rate_limits_put_no_success_in_doubt_and_a_failed_repair_precedes_none() {
    let simulator = by_attempt(|task, attempt| match (task, attempt) {
        (0, 0) => busy(429),
        (1, 0) => Response::chat(json!({ "content": r#"{"team":"billing","x":1}"# }), "stop"),
        (1, 1) => crash("died"),
        _ => right_chat_reply(),
    });
    let project = Project::new(&simulator, 2);
    let condition = only_condition("prompt_only") + "repairs = 1";
    project.manifest("", &(model("m", &simulator, "") + &condition));
    project.ok(RUN);

    project.write(
        "v.toml",
        "format = 1\nname = 'lax'\ntolerate = ['extra_field']",
    );
    project.ok("rescore run.db --verifier v.toml");
    project
        .ok("report run.db --scoring lax")
        .prints("1 of 2 successes followed a retry, but only of calls that were turned away")
        .never_prints("would be");
}
