//! Probing what a provider enforces, and the ladder that follows from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// A value for the schemas of the probe's modes and its simpler features.
fn obey(schema: &Value) -> Value {
    match schema["properties"].as_object() {
        Some(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), obey(field)))
            .collect(),
        None => schema["enum"]
            .get(0)
            .or(schema.get("const"))
            .cloned()
            .unwrap_or(json!({})),
    }
}

fn enforcing(request: &Request) -> Response {
    let body = request.json();
    match (
        body["response_format"]["type"].as_str(),
        &body["tools"][0]["function"],
    ) {
        (Some(_), _) => request.reply(obey(&body["response_format"]["json_schema"]["schema"])),
        (_, tool) if tool["name"] == "submit_answer" => {
            request.call_tools(&[("submit_answer", obey(&tool["parameters"]))])
        }
        (_, tool) if tool["name"] == "lookup" => {
            request.call_tools(&[("lookup", json!({ "id": "3" }))])
        }
        _ => request.reply("The sea is wide."),
    }
}

fn latest(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read("capabilities.json")).unwrap()["probes"]
        .as_array()
        .unwrap()
        .last()
        .unwrap()
        .clone()
}

/// json_schema, json_object, strict_tool and prompt_only.
fn outcomes(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> String {
    let simulator = Simulator::start(script);
    let project = Project::new(&simulator, 1);
    project.ok("probe suite");
    latest(&project)["modes"]
        .as_object()
        .unwrap()
        .values()
        .map(|mode| fields(mode, "outcome"))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_kind_of_provider_gets_its_outcome() {
    assert_eq!(
        outcomes(enforcing),
        "enforced enforced enforced not_followed"
    );
    assert_eq!(
        outcomes(|request| request.reply("The sea is wide.")),
        "ignored ignored ignored not_followed"
    );
    assert_eq!(
        outcomes(|_| Response::error(400, "no such format")),
        "rejected rejected rejected rejected"
    );
    assert_eq!(outcomes(|_| busy(503)), "unknown unknown unknown unknown");
    assert_eq!(
        outcomes(|_| Response::chat(json!({ "content": "" }), "length")),
        "unknown unknown unknown unknown"
    );
    let gave_up = json!({ "error": { "code": "json_validate_failed", "failed_generation": "{" } });
    assert_eq!(
        outcomes(move |_| Response::json(400, &gave_up)),
        "failed failed failed failed"
    );
}

#[test]
fn a_model_that_always_writes_json_and_follows_any_schema_that_it_is_shown_does_not_pass_for_enforcement()
 {
    let obliging = |request: &Request| {
        let prompt = fields(&request.json()["messages"][0], "content");
        request.reply(
            prompt
                .lines()
                .find_map(|line| serde_json::from_str(line).ok())
                .map_or(json!({ "text": "wide" }), |schema| obey(&schema)),
        )
    };
    assert_eq!(outcomes(obliging), "ignored unknown ignored followed");
}

#[test]
fn samples_that_disagree_are_shown_with_their_evidence() {
    let simulator = Simulator::start(|request| {
        if request.number == 1 {
            request.reply("Prose.")
        } else {
            enforcing(request)
        }
    });
    let project = Project::new(&simulator, 1);
    project
        .ok("probe suite")
        .prints("ignored (1 of 3)")
        .prints("m: probed for the first time");
    let mode = &latest(&project)["modes"]["json_schema"];
    assert_eq!(
        (
            &mode["disagreement"],
            &mode["samples"][1]["calls"][0]["request"]
        ),
        (&json!(true), &json!(simulator.requests()[1].body))
    );
    assert!(fields(&mode["samples"][1]["calls"][0], "response").contains("Prose."));
}

#[test]
fn keywords_are_probed_one_by_one_and_a_schema_together_with_tools() {
    let simulator = Simulator::start(|request| match () {
        _ if request.body.contains("pattern") => request.reply("blue"),
        _ if request.body.contains("$ref") => {
            Response::error(400, "inline the schema's references")
        }
        _ => enforcing(request),
    });
    let project = Project::new(&simulator, 1);
    let output = project
        .ok("probe suite --keywords --samples 1")
        .prints("enum enforced")
        .prints("depth enforced")
        .prints("pattern ignored");
    output
        .prints("ref rejected")
        .prints("with_tools failed")
        .prints("calls the tool only when no schema is sent");
}

#[test]
fn the_ladder_follows_the_probes_and_each_probe_says_what_changed() {
    let stage = Arc::new(AtomicUsize::new(0));
    let now = stage.clone();
    let simulator = Simulator::start(move |request| match now.load(Ordering::SeqCst) {
        1 if request.body.contains("json_schema") => request.reply("Prose."),
        2 => busy(503),
        3 => Response::error(404, "gone"),
        _ => enforcing(request),
    });
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &(model("m", &simulator, "")
            + "[conditions.best]\noutput = 'auto'\n[conditions.forced]\noutput = 'json_schema'"),
    );
    project
        .ok("validate suite")
        .says("no probe of `m` was found")
        .prints("best prompt_only (auto)");
    project.ok("probe suite");
    assert_eq!(
        project
            .ok("validate suite")
            .prints("best json_schema (auto)")
            .stderr,
        ""
    );

    stage.store(1, Ordering::SeqCst);
    project
        .ok("probe suite")
        .prints("json_schema was enforced on")
        .prints("and is now ignored");
    project
        .ok(RUN)
        .says("`forced` forces json_schema, which `m` ignored")
        .prints("m × best: auto chose json_object");
    assert_eq!(
        project.count("calls WHERE condition = 'best' AND request LIKE '%json_object%'"),
        1
    );
    stage.store(2, Ordering::SeqCst);
    project.ok("probe suite --samples 1");
    let today = fields(&latest(&project), "probed_at");
    project.edit(
        "capabilities.json",
        &format!("\"probed_at\": \"{}", &today[..4]),
        "\"probed_at\": \"2020",
    );
    project
        .ok("validate suite")
        .says("is stale")
        .prints("best json_object (auto)");

    stage.store(3, Ordering::SeqCst);
    project
        .ok("probe suite")
        .prints("m: the model no longer exists");
    project
        .write("capabilities.json", "mine")
        .exits(2, "probe suite")
        .says("capabilities.json: this is not a file that");
    assert_eq!(project.read("capabilities.json"), "mine");
}
