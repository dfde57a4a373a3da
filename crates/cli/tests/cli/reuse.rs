//! `run --reuse`.

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

const PRICE: &str = "price = { input = 0, output = 500 }\nmax_output_tokens = 20";

#[test]
fn more_repeats_and_another_model_make_exactly_the_missing_calls() {
    let simulator = Simulator::start(|request| {
        request.reply(if task_of(request) == 0 { WRONG } else { RIGHT })
    });
    let project = Project::new(&simulator, 4);
    project
        .manifest("repeats = 3", &model("a", &simulator, PRICE))
        .ok("run suite --out first.db");
    // Neither a label, a name, a price nor the order is part of what is sent.
    project.edit(
        "suite/tasks.jsonl",
        r#""t0"},"expect":{"team":"billing"}"#,
        r#""t0"},"expect":{"team":"sales"}"#,
    );
    project.manifest(
        "repeats = 5\nseed = 9",
        &(model("b", &simulator, PRICE)
            + &model("a", &simulator, PRICE).replace("models.a", "models.z")),
    );
    let grown = project
        .ok("run suite --out run.db --reuse first.db --budget 0.28")
        .says("Reusing 12 trials");
    grown.prints(
        "28 calls. Cost: $0.28. Apart from these, earlier runs paid for 12 calls (cost: $0.12)",
    );

    let new_calls = |id| {
        simulator.requests()[12..]
            .iter()
            .filter(|request| request.body.contains(id))
            .count()
    };
    assert_eq!(
        (
            new_calls("a-id"),
            new_calls("b-id"),
            project.count("trials WHERE success")
        ),
        (8, 20, 40)
    );
    let costs: Vec<_> = project
        .rows("cost")
        .iter()
        .map(|row| fields(row, "model calls known_usd reused_calls reused_usd"))
        .collect();
    assert_eq!(costs, ["b 20 0.2 0 0", "z 8 0.08 12 0.12"]);
    assert_eq!(
        project.count("trials WHERE reused_from = 'first' AND repeat <= 3"),
        12
    );
    let sent: Vec<_> = simulator
        .requests()
        .into_iter()
        .map(|request| request.body)
        .collect();
    assert!(
        project
            .rows("calls")
            .iter()
            .all(|call| sent.contains(&fields(call, "request")))
    );
    project
        .ok("report run.db --format json")
        .prints("Reused: 12 trials of the run first, whose calls were made from 20");

    project
        .ok("run suite --out third.db --reuse run.db")
        .prints("12 trials of the run first")
        .prints("28 trials of the run run");
    assert_eq!(simulator.count(), 40);
}

#[test]
fn a_change_reuses_nothing_that_it_touches_and_an_error_is_asked_again() {
    let simulator = Simulator::start(|request| match task_of(request) {
        2 => Response::error(400, "too long"),
        _ if request.body.contains(r#""role":"tool""#) => request.reply(RIGHT),
        _ => request.call_tools(&[("fetch", json!({ "id": "a" }))]),
    });
    let project = with_documents(&simulator, 3);
    project
        .manifest("", &format!("{DOCUMENTS}{}", model("m", &simulator, "")))
        .ok("run suite --out first.db");
    for (file, from, to, reused) in [
        ("tasks.jsonl", "own0", "changed", 1),
        ("prompt.md", "Route", "Send", 0),
        ("schema.json", "sales", "legal", 0),
        (
            "suite.toml",
            "name = 'test'",
            "name = 'test'\nmax_output_tokens = 9",
            0,
        ),
        (
            "suite.toml",
            "name = 'test'",
            "name = 'test'\nmax_turns = 3",
            0,
        ),
        (
            "suite.toml",
            "kind = 'documents'",
            "kind = 'documents'\nauthorize = 'true'",
            0,
        ),
        ("suite.toml", "name = 'test'", "name = 'renamed'", 2),
    ] {
        let (file, before) = (format!("suite/{file}"), simulator.count());
        let _ = std::fs::remove_file(project.path("run.db"));
        project
            .edit(&file, from, to)
            .ok(&format!("{RUN} --reuse first.db"));
        assert_eq!(
            (
                project.count("trials WHERE reused_from IS NOT NULL"),
                simulator.count() - before
            ),
            (reused, 5 - 2 * reused),
            "{to}"
        );
        assert_eq!(project.count("trials WHERE success AND executions = 1"), 2);
        project.edit(&file, to, from);
    }
}

#[test]
fn replies_of_another_host_and_repairs_under_another_verifier_are_not_reused() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.write("suite/v.toml", "format = 1").manifest(
        "verifier = 'v.toml'",
        "[conditions.c]\noutput = 'prompt_only'\nrepairs = 1",
    );
    project
        .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()))
        .ok("run suite --model vllm/x --out first.db");
    let again = "run suite --model vllm/x --reuse first.db";
    project
        .edit(".env", "127.0.0.1", "localhost")
        .exits(2, again)
        .says("use the same address");
    project
        .edit(".env", "localhost", "127.0.0.1")
        .ok(again)
        .says("Reusing 2 trials");
    project
        .write("suite/v.toml", "format = 1\ntolerate = ['code_fence']")
        .ok(again)
        .says("every call is made");
}
