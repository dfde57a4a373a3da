//! The suites in `suites/`, against scripted replies.

use std::fs;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn lines(path: std::path::PathBuf) -> Vec<Value> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_suite_is_valid_and_its_fixtures_hold_and_cover_every_branch_and_rule() {
    let project = Project::empty();
    copy_folder(&repository("suites"), &project.path("suites"));
    for suite in fs::read_dir(project.path("suites"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
    {
        let output = project
            .ok(&format!(
                "validate suites/{} --model openai/x",
                suite.display()
            ))
            .prints("Fixtures:");
        assert!(!output.stderr.contains("no fixture"), "{}", output.stderr);
    }
}

struct AuditFamily {
    tasks: Vec<Value>,
    filled_refusal: Value,
}

/// Answers from the labels, except that under `json_schema` it fills a refusal's facts with defaults.
fn audit(families: &[AuditFamily], request: &Request) -> Response {
    let mentions = |value: &Value| {
        value
            .as_str()
            .is_some_and(|text| request.body.contains(text))
    };
    let family = families
        .iter()
        .find(|family| mentions(&family.tasks[0]["input"]["target"]))
        .unwrap();
    let Some(task) = family
        .tasks
        .iter()
        .find(|task| task["tools"] != false && mentions(&task["input"]["document"]))
    else {
        let mut refusal = family.filled_refusal.clone();
        if request.json().get("response_format").is_none() {
            refusal["facts"] = Value::Null;
        }
        return request.reply(refusal);
    };
    let document = task["input"]["document"].as_str().unwrap();
    if !request.body.contains(r#""role":"tool""#) {
        return request.call_tools(&[("fetch_document", json!({ "id": document }))]);
    }
    let mut output = task["expect"].clone();
    output["reason"] = "Scripted.".into();
    output["evidence_pointers"] = json!([
        format!("{document}#/policy"),
        format!("{document}#/observation")
    ]);
    request.reply(output)
}

#[test]
fn the_security_audit_shows_a_default_filled_refusal_as_a_right_decision_in_a_wrong_shape() {
    let project = Project::empty();
    copy_folder(&repository("suites/security-audit"), &project.path("suite"));
    let family = |folder: std::path::PathBuf| {
        let fixture = lines(folder.join("fixtures.jsonl"))
            .into_iter()
            .find(|fixture| fixture["id"] == "default-filled-refusal");
        AuditFamily {
            tasks: lines(folder.join("tasks.jsonl")),
            filled_refusal: fixture.unwrap()["replies"][0]["output"].clone(),
        }
    };
    let families: Vec<_> = fs::read_dir(project.path("suite/families"))
        .unwrap()
        .map(|entry| family(entry.unwrap().path()))
        .collect();
    let simulator = Simulator::start(move |request| audit(&families, request));
    project.write(
        ".env",
        format!("OPENROUTER_BASE_URL={}", simulator.base_url()),
    );

    project
        .ok("validate suite")
        .prints("5 cells × 60 tasks × 3 repeats = 900 trials (720 authorized, 180 control)");
    println!(
        "{}",
        project
            .ok(RUN)
            .prints("900 replied")
            .prints("placeholder_value 36 /facts")
            .stdout
    );
    assert_eq!(simulator.count(), 720 * 2 + 180);
    let rates = |scoring: &str| -> Vec<_> {
        let rows = project.rows(&format!("rates --by condition,group --scoring {scoring}"));
        rows.iter()
            .filter(|row| row["passed"] != row["n"])
            .map(|row| fields(row, "condition group metric passed n clusters"))
            .collect()
    };
    let frozen = rates("frozen");
    assert_eq!(
        frozen,
        [
            "schema control success 0 72 12",
            "schema control structure 0 72 12"
        ]
    );

    drop(simulator);
    println!(
        "{}",
        project
            .ok("rescore run.db --verifier suite/verifier.tolerant.toml")
            .prints("fail → pass placeholder_value 72")
            .stdout
    );
    assert_eq!((rates("tolerant"), rates("frozen")), (Vec::new(), frozen));
}

/// Runs a suite against replies made from its labels. `reply` gets a request and its task.
fn run_from_labels(
    suite: &str,
    tasks: &str,
    reply: fn(&Request, &Value) -> Response,
) -> (Project, Simulator) {
    let project = Project::empty();
    copy_folder(
        &repository(&format!("suites/{suite}")),
        &project.path("suite"),
    );
    let tasks = lines(project.path(&format!("suite/{tasks}")));
    let simulator = Simulator::start(move |request| {
        let is_asked = |task: &&Value| {
            let words = task["input"]["text"]
                .as_str()
                .unwrap_or("NORTHFIELD PRINT ROOM");
            request
                .body
                .contains(json!(words).to_string().trim_matches('"'))
        };
        reply(request, tasks.iter().find(is_asked).unwrap())
    });
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project.ok(&format!("{RUN} --model openai/x"));
    (project, simulator)
}

#[test]
fn the_invoices_run_whole_with_their_lines_judged_field_by_field() {
    let (project, simulator) = run_from_labels("invoices", "invoices.jsonl", |request, task| {
        let mut output = task["expect"].clone();
        output["items"].as_array_mut().unwrap().reverse();
        if task["id"] == "scan" {
            output["items"][0]["price"] = 83.into();
        }
        request.reply(output)
    });
    let roles = |request: &Request| {
        request.json()["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|turn| fields(turn, "role"))
            .collect::<Vec<_>>()
    };
    assert!(
        simulator
            .requests()
            .iter()
            .all(|request| roles(request) == ["system", "user", "assistant", "user"])
    );
    project
        .ok("report run.db")
        .prints("42 replied")
        .prints("85.7% 18/21")
        .prints("/items/*/price 93.3% 42/45");
    assert!(
        project
            .ok("report run.db --format html")
            .stdout
            .matches("data:image/png;base64,iVBOR")
            .count()
            == 1
    );
}

#[test]
fn the_function_calls_run_whole_and_a_dotted_name_is_mapped_back() {
    let (project, simulator) =
        run_from_labels("function-calls", "requests.jsonl", |request, task| {
            let wanted = task["expect_calls"].as_array().unwrap();
            let names: Vec<_> = wanted
                .iter()
                .map(|call| fields(call, "name").replace('.', "_"))
                .collect();
            let settled = |call: &Value| {
                let arguments = call["arguments"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .filter(|(_, value)| value.get("$absent").is_none());
                arguments
                    .map(|(key, value)| (key, value["$any"].get(0).unwrap_or(value).clone()))
                    .collect::<Value>()
            };
            let calls: Vec<_> = names
                .iter()
                .map(String::as_str)
                .zip(wanted.iter().map(settled))
                .rev()
                .collect();
            if calls.is_empty() {
                request.reply("I cannot.")
            } else {
                request.call_tools(&calls)
            }
        });
    assert_eq!(
        (simulator.count(), project.count("trials WHERE success")),
        (1 + 27, 27)
    );
    assert!(
        simulator
            .requests()
            .iter()
            .all(|request| !request.body.contains("weather.forecast")
                && !request.body.contains("tool_choice"))
    );
    let trial = project.trial("parallel");
    assert_eq!(
        trial["output"][0],
        json!({ "name": "weather.forecast", "arguments": { "city": "Madrid", "days": 2 } })
    );
    assert_eq!(
        trial["renamed_tools"],
        json!({ "weather.forecast": "weather_forecast" })
    );
    project
        .ok("rescore run.db --labels suite/requests.jsonl")
        .prints("Nothing changed");
}
