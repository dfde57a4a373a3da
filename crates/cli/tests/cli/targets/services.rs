//! An HTTP endpoint as a target.

use std::net::TcpListener;

use repeval_simulator::{Response, Simulator};

use super::*;

/// `path` follows the service's address.
fn project_at(service: &Simulator, path: &str, more: &str, tasks: usize) -> Project {
    let url = origin(service) + path;
    project_of(&format!("provider = 'http'\nurl = '{url}'\n{more}"), tasks)
}

#[test]
fn without_a_body_it_gets_the_input_and_its_body_is_the_output() {
    let service = Simulator::start(|_| Response::raw(200, RIGHT));
    let project = project_at(&service, "/triage", "", 1);
    project.ok(RUN);
    let request = &service.requests()[0];
    assert_eq!(
        format!("{} {}", request.method, request.path),
        "POST /triage"
    );
    assert_eq!(request.json(), json!({ "text": "t0" }));
    assert_eq!(outcomes(&project), ["ok"]);
}

#[test]
fn input_stays_data_in_a_url_and_a_body_and_keeps_its_type() {
    let answer = json!({ "result": { "team": "billing" }, "meta": { "model": "m", "cost": 0.5 } });
    let service = Simulator::start(move |_| Response::json(200, &answer));
    let keys = "
        body = { whole = '{{ input.text }}', within = ['<{{ input.text }}>'], n = '{{- repeat + 1 -}}' }
        headers = { x-task = '{{ task }}' }
        reply = { output = '/result', model = '/meta/model', cost_usd = '/meta/cost' }
    ";
    let project = project_at(&service, "/{{ input.text }}?q={{ input.text }}", keys, 0);
    let text = "../a?b=\"c\"&{{ d }}#\n";
    write_tasks(&project, [json!(text), json!([1, null])]);
    project.ok(RUN);

    let mut requests = service.requests();
    requests.sort_by_key(|request| request.header("x-task").map(str::to_owned));
    let encoded = "..%2Fa%3Fb%3D%22c%22%26%7B%7B%20d%20%7D%7D%23%0A";
    assert_eq!(requests[0].path, format!("/{encoded}?q={encoded}"));
    let of_text = json!({ "whole": text, "within": [format!("<{text}>")], "n": 2 });
    assert_eq!(requests[0].json(), of_text);
    let of_list = json!({ "whole": [1, null], "within": ["<[1,null]>"], "n": 2 });
    assert_eq!(requests[1].json(), of_list);
    assert_eq!(
        fields(&project.trial("t0"), "success returned_model cost_usd"),
        "true m 0.5"
    );

    write_tasks(&project, [".."]);
    project
        .exits(2, "validate suite")
        .says("would be `.` or `..`");
}

#[test]
fn its_failures_are_results_and_are_not_tried_again() {
    let service = Simulator::start(|request| match fields(&request.json(), "text").as_str() {
        "t0" => Response::raw(500, "x".repeat(9000) + " KeyError: queue"),
        "t1" => Response::dropped(),
        "t2" => Response::stalled(),
        "t3" => Response::raw(422, "too long"),
        "t4" => Response::raw(200, "{}"),
        _ => Response::json(200, &json!({ "result": RIGHT })),
    });
    let project = project_at(&service, "", "reply = { output = '/result' }", 6);
    project.ok(&format!("{RUN} --timeout 3"));

    let wanted = [
        "target_error",
        "target_error",
        "timeout",
        "request_rejected",
        "target_error",
        "ok",
    ];
    assert_eq!(outcomes(&project), wanted);
    assert_eq!(service.count(), 6);
    show(&project, "t0").prints("KeyError: queue");
    show(&project, "t4").prints("nothing at /result");
}

#[test]
fn a_rate_limit_is_waited_out() {
    let service = Simulator::start(|request| match request.number {
        0 => busy(429),
        _ => Response::raw(200, RIGHT),
    });
    let project = project_at(&service, "", "", 1);
    project.ok(RUN);
    assert_eq!(outcomes(&project), ["ok"]);
    assert_eq!(service.count(), 2);
}

#[test]
fn a_service_that_is_not_up_leaves_its_trials_pending() {
    let freed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let project = project_of(&format!("provider = 'http'\nurl = 'http://{freed}/'"), 2);
    project
        .exits(3, &format!("{RUN} --retries 0"))
        .says("that the server is running");
    assert_eq!(project.count("trials WHERE status = 'pending'"), 2);
}

#[test]
fn a_key_is_sent_and_not_stored() {
    let service = Simulator::start(|request| Response::raw(500, request.header("x-key").unwrap()));
    let project = project_at(&service, "", "headers = { x-key = { env = 'OURS' } }", 1);
    project.with_variable("OURS", "sk-1a2b3c4d5e", RUN).exits(0);
    assert_eq!(service.requests()[0].header("x-key"), Some("sk-1a2b3c4d5e"));
    show(&project, "t0").prints("HTTP 500: [redacted OURS]");
    assert!(!String::from_utf8_lossy(&project.read_bytes("run.db")).contains("1a2b3c4d5e"));
}
