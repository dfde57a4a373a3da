//! Probing what a provider enforces, and the ladder that follows from it.

use std::sync::{Arc, Mutex};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// A value for the schemas of the probe's modes and its simpler features.
fn fitting(schema: &Value) -> Value {
    if let Some(properties) = schema["properties"].as_object() {
        return properties
            .iter()
            .map(|(key, property)| (key.clone(), fitting(property)))
            .collect();
    }
    let allowed = schema["enum"].get(0).or(schema.get("const"));
    allowed.cloned().unwrap_or(json!({}))
}

/// Keeps to a schema that comes as the format or as a tool, and otherwise writes prose.
fn enforcing(request: &Request) -> Response {
    let body = request.json();
    let format = &body["response_format"];
    if format["type"].is_string() {
        return request.reply(fitting(&format["json_schema"]["schema"]));
    }
    let tool = &body["tools"][0]["function"];
    match tool["name"].as_str() {
        Some("submit_answer") => {
            request.call_tools(&[("submit_answer", fitting(&tool["parameters"]))])
        }
        Some("lookup") => request.call_tools(&[("lookup", json!({ "id": "3" }))]),
        _ => request.reply("The sea is wide."),
    }
}

/// Always writes JSON, which keeps to a schema only if the prompt shows one.
fn obliging(request: &Request) -> Response {
    let prompt = fields(&request.json()["messages"][0], "content");
    let shown = prompt
        .lines()
        .find_map(|line| serde_json::from_str(line).ok());
    match shown {
        Some(schema) => request.reply(fitting(&schema)),
        None => request.reply(json!({ "text": "wide" })),
    }
}

fn latest_probe(project: &Project) -> Value {
    let capabilities: Value = serde_json::from_str(&project.read("capabilities.json")).unwrap();
    items(&capabilities["probes"]).last().unwrap().clone()
}

/// The outcomes of `json_schema`, `json_object`, `strict_tool` and `prompt_only`.
fn outcomes(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Vec<String> {
    let simulator = Simulator::start(script);
    let project = Project::new(&simulator, 1);
    project.ok("probe suite");
    let probe = latest_probe(&project);
    let modes = probe["modes"].as_object().unwrap();
    modes.values().map(|mode| fields(mode, "outcome")).collect()
}

#[test]
fn a_provider_that_answers_is_found_to_enforce_or_to_ignore() {
    assert_eq!(
        outcomes(enforcing),
        ["enforced", "enforced", "enforced", "not_followed"]
    );
    assert_eq!(
        outcomes(|request| request.reply("The sea is wide.")),
        ["ignored", "ignored", "ignored", "not_followed"]
    );
}

#[test]
fn each_way_of_not_answering_gets_its_outcome() {
    assert_eq!(
        outcomes(|_| Response::error(400, "no such format")),
        ["rejected"; 4]
    );
    assert_eq!(outcomes(|_| busy(503)), ["unknown"; 4]);

    let cut_off = Response::chat(json!({ "content": "" }), "length");
    assert_eq!(outcomes(move |_| cut_off.clone()), ["unknown"; 4]);

    let gave_up = json!({ "error": { "code": "json_validate_failed", "failed_generation": "{" } });
    assert_eq!(
        outcomes(move |_| Response::json(400, &gave_up)),
        ["failed"; 4]
    );
}

#[test]
fn a_model_that_follows_any_schema_that_it_is_shown_does_not_pass_for_enforcement() {
    assert_eq!(
        outcomes(obliging),
        ["ignored", "unknown", "ignored", "followed"]
    );
}

#[test]
fn samples_that_disagree_are_shown_with_their_evidence() {
    let simulator = Simulator::start(|request| match request.number {
        1 => request.reply("Prose."),
        _ => enforcing(request),
    });
    let project = Project::new(&simulator, 1);
    project
        .ok("probe suite")
        .prints("ignored (1 of 3)")
        .prints("m: probed for the first time");

    let mode = &latest_probe(&project)["modes"]["json_schema"];
    assert_eq!(mode["disagreement"], true);
    let evidence = &mode["samples"][1]["calls"][0];
    assert_eq!(evidence["request"], bodies(&simulator)[1]);
    assert!(fields(evidence, "response").contains("Prose."));
}

#[test]
fn keywords_are_probed_one_by_one_and_a_schema_together_with_tools() {
    let simulator = Simulator::start(|request| {
        if request.body.contains("pattern") {
            request.reply("blue")
        } else if request.body.contains("$ref") {
            Response::error(400, "inline the schema's references")
        } else {
            enforcing(request)
        }
    });
    Project::new(&simulator, 1)
        .ok("probe suite --keywords --samples 1")
        .prints("enum enforced")
        .prints("depth enforced")
        .prints("pattern ignored")
        .prints("ref rejected")
        .prints("with_tools failed")
        .prints("calls the tool only when no schema is sent");
}

/// What becomes of a provider from one probe to the next.
#[derive(Clone, Copy)]
enum Stage {
    Enforcing,
    IgnoringSchemas,
    Down,
    Gone,
}

fn changing_provider(stage: Arc<Mutex<Stage>>) -> Simulator {
    Simulator::start(move |request| match *stage.lock().unwrap() {
        Stage::IgnoringSchemas if request.body.contains("json_schema") => request.reply("Prose."),
        Stage::Enforcing | Stage::IgnoringSchemas => enforcing(request),
        Stage::Down => busy(503),
        Stage::Gone => Response::error(404, "gone"),
    })
}

fn backdate_probes(project: &Project) {
    let probed_at = fields(&latest_probe(project), "probed_at");
    let (this_year, _) = probed_at.split_once('-').unwrap();
    let dated = |year| format!(r#""probed_at": "{year}"#);
    project.edit("capabilities.json", &dated(this_year), &dated("2020"));
}

#[test]
fn the_ladder_follows_the_probes_and_each_probe_says_what_changed() {
    let stage = Arc::new(Mutex::new(Stage::Enforcing));
    let enter = |next| *stage.lock().unwrap() = next;
    let simulator = changing_provider(stage.clone());
    let conditions = "
        [conditions.best]
        output = 'auto'

        [conditions.forced]
        output = 'json_schema'
    ";
    let project = Project::new(&simulator, 1);
    project.manifest("", &(model("m", &simulator, "") + conditions));
    project
        .ok("validate suite")
        .says("no probe of `m` was found")
        .prints("best prompt_only (auto)");
    project.ok("probe suite");
    project
        .ok("validate suite")
        .prints("best json_schema (auto)")
        .says_nothing();

    enter(Stage::IgnoringSchemas);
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

    // A probe that learns nothing leaves the last result in force.
    enter(Stage::Down);
    project.ok("probe suite --samples 1");
    backdate_probes(&project);
    project
        .ok("validate suite")
        .says("is stale")
        .prints("best json_object (auto)");

    enter(Stage::Gone);
    project
        .ok("probe suite")
        .prints("m: the model no longer exists");
}

#[test]
fn a_foreign_file_in_the_place_of_the_probes_is_left_as_it_is() {
    let simulator = Simulator::start(enforcing);
    let project = Project::new(&simulator, 1);
    project.write("capabilities.json", "mine");
    project
        .exits(2, "probe suite")
        .says("capabilities.json: this is not a file that");
    assert_eq!(project.read("capabilities.json"), "mine");
}
