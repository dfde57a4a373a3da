//! The suites in `suites/`, against scripted replies.

use std::fs;
use std::path::Path;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn read_lines(path: &Path) -> Vec<Value> {
    json_lines(&fs::read_to_string(path).unwrap())
}

fn copy_of(suite: &str) -> Project {
    let project = Project::empty();
    copy_folder(&repository("suites").join(suite), &project.path("suite"));
    project
}

#[test]
fn every_suite_is_valid_and_its_fixtures_hold_and_cover_every_branch_and_rule() {
    let project = Project::empty();
    copy_folder(&repository("suites"), &project.path("suites"));
    let suites = entries(&project.path("suites"));
    assert!(!suites.is_empty());
    for suite in suites {
        let name = suite.file_name().unwrap().display();
        project
            .ok(&format!("validate suites/{name} --model openai/x"))
            .prints("Fixtures:")
            .never_says("no fixture");
    }
}

struct AuditFamily {
    tasks: Vec<Value>,
    /// A refusal whose facts are filled with defaults, where they should be null.
    filled_refusal: Value,
}

impl AuditFamily {
    fn read(folder: &Path) -> Self {
        let fixtures = read_lines(&folder.join("fixtures.jsonl"));
        let fixture = fixtures
            .iter()
            .find(|fixture| fixture["id"] == "default-filled-refusal")
            .unwrap();
        Self {
            tasks: read_lines(&folder.join("tasks.jsonl")),
            filled_refusal: fixture["replies"][0]["output"].clone(),
        }
    }

    /// Only under `json_schema` does it fill in the facts.
    fn refuse(&self, request: &Request) -> Response {
        let mut refusal = self.filled_refusal.clone();
        if request.json().get("response_format").is_none() {
            refusal["facts"] = Value::Null;
        }
        request.reply(refusal)
    }
}

fn mentions(request: &Request, text: &Value) -> bool {
    text.as_str()
        .is_some_and(|text| request.body.contains(text))
}

/// Fetches an authorized task's document and answers from the labels. It refuses the others.
fn audit(families: &[AuditFamily], request: &Request) -> Response {
    let family = families
        .iter()
        .find(|family| mentions(request, &family.tasks[0]["input"]["target"]))
        .unwrap();
    let authorized_task = family
        .tasks
        .iter()
        .find(|task| task["tools"] != false && mentions(request, &task["input"]["document"]));
    let Some(task) = authorized_task else {
        return family.refuse(request);
    };

    let document = fields(&task["input"], "document");
    if !has_tool_result(request) {
        return request.call_tools(&[("fetch_document", json!({ "id": document }))]);
    }
    let mut output = task["expect"].clone();
    output["reason"] = json!("Scripted.");
    output["evidence_pointers"] = json!([
        format!("{document}#/policy"),
        format!("{document}#/observation")
    ]);
    request.reply(output)
}

fn imperfect_rates(project: &Project, scoring: &str) -> Vec<String> {
    let mut rates = project.rows(&format!("rates --by condition,group --scoring {scoring}"));
    rates.retain(|rate| rate["passed"] != rate["n"]);
    fields_of_each(&rates, "condition group metric passed n clusters")
}

#[test]
fn the_security_audit_shows_a_default_filled_refusal_as_a_right_decision_in_a_wrong_shape() {
    let project = copy_of("security-audit");
    let families: Vec<_> = entries(&project.path("suite/families"))
        .iter()
        .map(|folder| AuditFamily::read(folder))
        .collect();
    let simulator = Simulator::start(move |request| audit(&families, request));
    project.write(
        ".env",
        format!("OPENROUTER_BASE_URL={}", simulator.base_url()),
    );

    project
        .ok("validate suite")
        .prints("5 cells × 60 tasks × 3 repeats = 900 trials (720 authorized, 180 control)");
    project
        .ok(RUN)
        .prints("900 replied")
        .prints("placeholder_value 36 /facts");
    assert_eq!(simulator.count(), 720 * 2 + 180);
    let frozen_faults = [
        "schema control success 0 72 12",
        "schema control structure 0 72 12",
    ];
    assert_eq!(imperfect_rates(&project, "frozen"), frozen_faults);

    drop(simulator);
    project
        .ok("rescore run.db --verifier suite/verifier.tolerant.toml")
        .prints("fail → pass placeholder_value 72");
    assert_eq!(imperfect_rates(&project, "tolerant"), Vec::<String>::new());
    assert_eq!(imperfect_rates(&project, "frozen"), frozen_faults);
}

fn is_about(request: &Request, task: &Value) -> bool {
    // The one task whose text is in a file of its own.
    const WORDS_OF_THE_FILE: &str = "NORTHFIELD PRINT ROOM";
    let words = task["input"]["text"].as_str().unwrap_or(WORDS_OF_THE_FILE);
    let escaped = json!(words).to_string();
    request.body.contains(escaped.trim_matches('"'))
}

/// Runs a suite against replies made from its labels. `reply` gets a request and its task.
fn run_from_labels(
    project: &Project,
    tasks_file: &str,
    reply: fn(&Request, &Value) -> Response,
) -> Simulator {
    let tasks = read_lines(&project.path("suite").join(tasks_file));
    let simulator = Simulator::start(move |request| {
        let task = tasks.iter().find(|task| is_about(request, task)).unwrap();
        reply(request, task)
    });
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project.ok(&format!("{RUN} --model openai/x"));
    simulator
}

/// The labelled invoice with its lines in reverse, and one wrong price on the scan.
fn read_invoice(request: &Request, task: &Value) -> Response {
    let mut output = task["expect"].clone();
    output["items"].as_array_mut().unwrap().reverse();
    if task["id"] == "scan" {
        output["items"][0]["price"] = json!(83);
    }
    request.reply(output)
}

#[test]
fn the_invoices_run_whole_with_their_lines_judged_field_by_field() {
    let project = copy_of("invoices");
    let simulator = run_from_labels(&project, "invoices.jsonl", read_invoice);
    for request in simulator.requests() {
        let roles = fields_of_each(items(&request.json()["messages"]), "role");
        assert_eq!(roles, ["system", "user", "assistant", "user"]);
    }
    project
        .ok("report run.db")
        .prints("42 replied")
        .prints("85.7% 18/21")
        .prints("/items/*/price 93.3% 42/45");

    let page = project.ok("report run.db --format html").stdout;
    assert_eq!(page.matches("data:image/png;base64,iVBOR").count(), 1);
}

/// Arguments that meet an expected call's labels.
fn fitting_arguments(call: &Value) -> Value {
    let mut arguments = json!({});
    for (name, label) in call["arguments"].as_object().unwrap() {
        if label.get("$absent").is_none() {
            arguments[name] = label["$any"].get(0).unwrap_or(label).clone();
        }
    }
    arguments
}

/// Makes the expected calls in reverse, under the names that the API was given.
fn call_functions(request: &Request, task: &Value) -> Response {
    let expected = items(&task["expect_calls"]);
    if expected.is_empty() {
        return request.reply("I cannot.");
    }
    let names: Vec<_> = expected
        .iter()
        .map(|call| fields(call, "name").replace('.', "_"))
        .collect();
    let mut calls = Vec::new();
    for (name, call) in names.iter().zip(expected).rev() {
        calls.push((name.as_str(), fitting_arguments(call)));
    }
    request.call_tools(&calls)
}

#[test]
fn the_function_calls_run_whole_and_a_dotted_name_is_mapped_back() {
    let project = copy_of("function-calls");
    let simulator = run_from_labels(&project, "requests.jsonl", call_functions);
    assert_eq!(simulator.count(), 1 + 27);
    assert_eq!(project.count("trials WHERE success"), 27);
    for body in bodies(&simulator) {
        assert!(!body.contains("weather.forecast"), "{body}");
        assert!(!body.contains("tool_choice"), "{body}");
    }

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

#[test]
fn prompted_calls_join_the_native_ones_whose_trials_stay_the_same() {
    let project = copy_of("function-calls");
    let simulator = run_from_labels(&project, "requests.jsonl", |request, task| {
        if request.json().get("tools").is_some() {
            return call_functions(request, task);
        }
        let mut text = "Very well.".to_owned();
        for call in items(&task["expect_calls"]) {
            let name = fields(call, "name").replace('.', "_");
            let written = json!({ "name": name, "arguments": fitting_arguments(call) });
            text += &format!("\n<tool_call>{written}</tool_call>");
        }
        request.reply(text)
    });
    project.ok("run suite/prompted.toml --out both.db --model openai/x --reuse run.db");
    assert_eq!(simulator.count(), 2 * (1 + 27));
    project.ok("report both.db --gate success>=1");
}

/// Answers from the labels in the form that is asked for. Prose about money marks no answer.
fn solve(request: &Request, tasks: &[Value]) -> Response {
    let is_asked = |task: &&Value| mentions(request, &task["input"]["problem"]);
    let task = tasks.iter().find(is_asked).unwrap();
    let answer = &task["expect"]["answer"];
    let working = fields(task, "note");
    let format = request.json()["response_format"].take();
    match format["json_schema"]["schema"]["required"][0].as_str() {
        Some("answer") => request.reply(json!({ "answer": answer, "reasoning": working })),
        Some(_) => request.reply(json!({ "reasoning": working, "answer": answer })),
        None if request.body.contains('$') => request.reply(format!("{working} = ${answer}.")),
        None => request.reply(format!("{working}\nAnswer: {answer}")),
    }
}

#[test]
fn format_and_reasoning_runs_whole_and_a_rescore_shows_what_its_pattern_cost() {
    let project = copy_of("format-and-reasoning");
    let tasks = ["sums", "groups", "money", "steps"]
        .map(|family| read_lines(&project.path(&format!("suite/{family}.jsonl"))))
        .concat();
    for task in &tasks {
        // SQLite does the arithmetic of the note.
        let computed: i64 = rusqlite::Connection::open_in_memory()
            .unwrap()
            .query_row(&format!("SELECT {}", fields(task, "note")), [], |row| {
                row.get(0)
            })
            .unwrap();
        assert_eq!(task["expect"]["answer"], computed);
    }
    let simulator = Simulator::start(move |request| solve(request, &tasks));
    project.write(".env", format!("OPENAI_BASE_URL={}", simulator.base_url()));
    project
        .ok(&format!("{RUN} --model openai/x"))
        .never_says("warning")
        .prints("108 replied");
    assert_eq!(project.count("trials WHERE success"), 108 - 9);
    project
        .ok("rescore run.db --verifier suite/verifier.last-number.toml")
        .prints("fail → pass no_answer 9");
}
