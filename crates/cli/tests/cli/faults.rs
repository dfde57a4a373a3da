//! What a provider can do wrong, and what becomes of the trial and the run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn each_transient_fault_is_retried_and_stays_on_record() {
    let right = || Response::chat(json!({ "role": "assistant", "content": RIGHT }), "stop");
    let faults = [
        busy(429),
        busy(500),
        busy(529),
        Response::raw(502, "<html>Bad gateway</html>"),
        Response::dropped(),
        right().cut_short(),
        Response::stalled(),
        Response::raw(200, "\n\n"),
        Response::raw(200, "null"),
        Response::raw(200, b"\xff\xfe".to_vec()),
        Response::json(200, &json!({ "error": { "code": 429, "message": "busy" } })),
        right().with("choices", json!([{ "finish_reason": "error", "message": { "content": "{" }, "error": { "code": 502, "message": "x" } }])),
    ];
    let (count, failed) = (
        faults.len(),
        faults.each_ref().map(|_| AtomicBool::new(false)),
    );
    let simulator = Simulator::start(move |request| {
        match failed[task_of(request)].swap(true, Ordering::SeqCst) {
            false => faults[task_of(request)].clone(),
            true => right(),
        }
    });
    let project = Project::new(&simulator, count);
    project
        .ok("run suite --out run.db --timeout 2")
        .prints(&format!("100% {count}/{count}"));
    assert_eq!(project.count("calls"), simulator.count());
    assert_eq!(
        project.count("calls WHERE attempt = 1 AND error IS NOT NULL"),
        count
    );
    assert_eq!(
        project.count("calls WHERE response = '<html>Bad gateway</html>'"),
        1
    );
    assert_eq!(project.rows("calls").len(), simulator.count());
}

#[test]
fn retry_after_is_obeyed_in_each_of_its_forms() {
    let in_body =
        json!({ "error": { "code": 429, "message": "m", "details": [{ "retryDelay": "1.2s" }] } });
    let date = || {
        jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&(jiff::Timestamp::now() + Duration::from_secs(3)))
    };
    let simulator = Simulator::start(move |request| match request.number {
        0 => Response::error(429, "m").header("retry-after-ms", "1200"),
        1 => Response::error(503, "m").header("retry-after", "1.2"),
        2 => Response::json(429, &in_body),
        3 => Response::error(429, "m").header("retry-after", &date().unwrap()),
        _ => request.reply(RIGHT),
    });
    Project::new(&simulator, 1)
        .ok(RUN)
        .says("rate limited")
        .prints("100% 1/1");
    let waits: Vec<_> = simulator
        .requests()
        .windows(2)
        .map(|pair| pair[1].arrived - pair[0].arrived)
        .collect();
    assert!(
        waits.len() == 4
            && waits
                .iter()
                .all(|wait| *wait >= Duration::from_millis(1200)),
        "{waits:?}"
    );
}

#[test]
fn with_no_retries_a_429_is_not_retried() {
    let simulator = Simulator::start(|_| busy(429));
    Project::new(&simulator, 1)
        .ok("run suite --out run.db --retries 0")
        .prints("api_error");
    assert_eq!(simulator.count(), 1);
}

#[test]
fn a_fault_of_the_whole_model_stops_it_at_once_while_the_others_go_on() {
    let error = |status, error| Response::json(status, &json!({ "error": error }));
    for (fault, remedy) in [
        (error(401, json!({ "message": "no" })), "No key was sent"),
        (
            error(400, json!("Incorrect API key provided.")),
            "No key was sent",
        ),
        (
            error(407, json!({ "message": "no" })),
            "The proxy wants credentials",
        ),
        (
            error(
                400,
                json!({ "message": "Provider returned error", "metadata": { "raw": "temperature is not supported" } }),
            ),
            "never dropped silently",
        ),
        (
            error(404, json!({ "message": "no such model" })),
            "Check the model id `bad-id`",
        ),
        (
            error(429, json!({ "message": "m", "code": "insufficient_quota" })),
            "quota or credit is spent",
        ),
        (
            Response::error(429, "m").header("retry-after", "86400"),
            "asks to wait 1440 minutes",
        ),
        (
            error(
                400,
                json!({ "message": "Unsupported value", "param": "temperature" }),
            ),
            r#"temperature = "omit""#,
        ),
        (
            error(
                400,
                json!({ "message": "m", "param": "stop", "code": "unsupported_parameter" }),
            ),
            "Mend the model's `params`",
        ),
    ] {
        let simulator = Simulator::start(move |request| {
            if request.body.contains("bad-id") {
                fault.clone()
            } else {
                request.reply(RIGHT)
            }
        });
        let project = Project::new(&simulator, 10);
        project.manifest(
            "",
            &(model("bad", &simulator, "concurrency = 1") + &model("good", &simulator, "")),
        );
        project
            .exits(3, RUN)
            .says(remedy)
            .says("10 trials pending")
            .prints("Unfinished: 10 of 20 trials pending");
        assert_eq!(simulator.count(), 11);
        assert_eq!(
            project.count("trials WHERE model = 'bad' AND status = 'pending' AND success IS NULL"),
            10
        );
        assert_eq!(project.count("trials WHERE model = 'good' AND success"), 10);
    }
}

#[test]
fn an_omitted_temperature_is_not_sent_and_the_report_says_so() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project
        .manifest("", &model("m", &simulator, "temperature = 'omit'"))
        .ok(RUN)
        .prints("m ran without temperature zero");
    assert_eq!(simulator.requests()[0].json().get("temperature"), None);
}

#[test]
fn a_request_refused_for_itself_fails_only_its_trial_and_costs_nothing() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => Response::error(
            400,
            "Invalid schema for response_format: 'temperature' must be required",
        ),
        1 => Response::error(413, "too long"),
        2 => Response::stalled(),
        3 => Response::raw(200, vec![b' '; 33 << 20]),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 5);
    project.ok("run suite --out run.db --timeout 3 --retries 0");
    let outcome = |task| {
        format!(
            "{} {}",
            fields(&project.trial(task), "status calls cost_usd"),
            causes(&project.trial(task)).join(" ")
        )
    };
    let expected = [
        "error 1 0 request_rejected",
        "error 1 0 request_rejected",
        "error 1 null timeout",
        "error 1 null api_error",
        "replied 1 null ",
    ];
    assert_eq!(["t0", "t1", "t2", "t3", "t4"].map(outcome), expected);
}

#[test]
fn a_long_outage_leaves_trials_pending_instead_of_making_them_errors() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let simulator = Simulator::start(move |request| {
        if request.number >= 10 && down.load(Ordering::SeqCst) {
            busy(503)
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 100);
    project
        .exits(
            3,
            "run suite --out run.db --concurrency 1 --retries 1 --outage 0.5",
        )
        .says("pausing")
        .says("90 trials pending");
    assert!(simulator.count() < 40);
    is_down.store(false, Ordering::SeqCst);
    project.ok("resume run.db").prints("100% 100/100");
}

#[test]
fn a_short_outage_is_waited_out_and_costs_no_trial() {
    let simulator = Simulator::start(|request| {
        if (10..20).contains(&request.number) {
            busy(503)
        } else {
            request.reply(RIGHT)
        }
    });
    Project::new(&simulator, 30)
        .ok("run suite --out run.db --concurrency 1 --retries 0")
        .says("answering again")
        .prints("100% 30/30");
}

#[test]
fn without_patience_for_outages_every_failed_trial_is_an_error() {
    let simulator = Simulator::start(|_| busy(500));
    Project::new(&simulator, 20)
        .ok("run suite --out run.db --retries 0 --outage 0")
        .prints("0 replied, 20 errors");
}

#[test]
fn a_server_that_is_gone_stops_the_run_which_resumes_when_it_is_back() {
    let simulator = always_right();
    let (project, port) = (Project::new(&simulator, 3), simulator.port());
    // The port stays bound, so that no other test's server can take it, but nothing listens.
    drop(simulator);
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], port).into()).unwrap();
    project
        .exits(3, "run suite --out run.db --retries 0")
        .says("cannot connect")
        .says("3 trials pending");
    assert_eq!(project.count("calls WHERE cost_usd IS NOT '0'"), 0);
    let _back = Simulator::listen(port, false, |request| request.reply(RIGHT)).unwrap();
    project.ok("resume run.db").prints("100% 3/3");
}

#[test]
fn concurrency_is_kept_for_the_run_and_for_a_model() {
    for (flags, own, most) in [
        ("--concurrency 5", "", 5),
        ("--concurrency 50", "concurrency = 2", 2),
    ] {
        let (simulator, latch) = latched(0);
        let project = Project::new(&simulator, 20);
        let run = project
            .manifest("", &model("m", &simulator, own))
            .spawn(&format!("{RUN} {flags}"));
        wait_until(|| simulator.count() >= most);
        latch.open();
        Output::of(run).exits(0);
        assert_eq!(simulator.most_in_flight(), most);
    }
}

#[test]
fn a_model_that_hangs_does_not_starve_another() {
    let ((slow, latch), fast) = (latched(0), always_right());
    let project = Project::new(&fast, 40);
    let run = project
        .manifest("", &(model("slow", &slow, "") + &model("fast", &fast, "")))
        .spawn("run suite --out run.db --concurrency 4");
    // Once the fast model is done, its share goes to the slow one.
    wait_until(|| fast.count() == 40 && slow.count() == 4);
    latch.open();
    Output::of(run).exits(0).prints("80 replied");
}

#[test]
fn requests_per_minute_paces_the_calls() {
    let simulator = always_right();
    let project = Project::new(&simulator, 6);
    let started = std::time::Instant::now();
    project
        .manifest("", &model("m", &simulator, "requests_per_minute = 300"))
        .ok(RUN);
    assert!(simulator.requests()[5].arrived - started >= Duration::from_secs(1));
}

#[test]
fn an_outage_that_comes_back_costs_no_trial_either() {
    let is_down = |number| (10..19).contains(&number) || (20..30).contains(&number);
    let simulator = Simulator::start(move |request| {
        if is_down(request.number) {
            busy(503)
        } else {
            request.reply(RIGHT)
        }
    });
    Project::new(&simulator, 30)
        .ok("run suite --out run.db --concurrency 1 --retries 0")
        .prints("100% 30/30");
}

#[test]
fn errors_that_may_not_be_retried_still_add_up_to_an_outage() {
    let simulator = Simulator::start(|_| busy(500).header("x-should-retry", "false"));
    let project = Project::new(&simulator, 30);
    project
        .exits(3, "run suite --out run.db --concurrency 1 --outage 0.1")
        .says("30 trials pending");
    assert_eq!(project.count("calls WHERE attempt > 1"), 0);
}

#[test]
fn an_error_costs_nothing_only_if_nothing_was_generated() {
    let begun = json!({ "choices": [{ "message": { "content": "{\"te" }, "error": { "code": 400, "message": "m" } }] });
    let cut = r#"{"choices": [{"message": {"content": "\ud83d \\ud83d \ud83d\ude00"}, "finish_reason": "length"}]}"#;
    let simulator = Simulator::start(move |request| match task_of(request) {
        0 => Response::json(200, &begun),
        1 => Response::json(
            400,
            &json!({ "error": { "code": "content_filter", "message": "m" } }),
        ),
        _ => Response::raw(200, cut),
    });
    let project = Project::new(&simulator, 3);
    let output = project
        .ok(RUN)
        .prints("request_rejected: error inside HTTP 200: m");
    assert!(!output.stderr.contains("--retry-errors"));
    assert_eq!(
        ["t0", "t1"].map(|task| fields(&project.trial(task), "cost_usd")),
        ["null", "0"]
    );
    assert_eq!(
        fields(&project.trial("t2"), "stop text"),
        "truncated \u{fffd} \\ud83d 😀"
    );
}
