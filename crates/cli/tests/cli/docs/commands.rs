//! Runs each command that the manual shows, page by page.

use std::fs;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use super::{Page, run_in_shell};
use crate::support::{Project, copy_folder, repository};

/// The starts of the examples that are meant to exit with 1. All others must exit with 0.
const FAILING_EXAMPLES: [&str; 1] = [
    // It shows that the embedded model misses a judge's bar.
    "repeval judge calibrate copy.db",
];

/// The simulator judges well only under this name.
const GOOD_JUDGE: &str = "good-judge";

#[test]
fn every_command_in_the_manual_exits_as_it_should() {
    let simulator = start_simulator();
    let mut ran = Vec::new();
    for page in Page::all() {
        let examples: Vec<&str> = page.lines("sh").filter(|line| is_example(line)).collect();
        if examples.is_empty() {
            continue;
        }
        let project = workplace(&simulator);
        if page.text.contains("docs/examples/tickets") {
            add_tickets(&project, &page);
        }
        for example in examples {
            let output = run_in_shell(&project, "", example);
            assert_eq!(
                output.code,
                Some(expected_code(example)),
                "{}: {example}\n{}\n{}",
                page.path.display(),
                output.stdout,
                output.stderr
            );
            ran.push(example.to_owned());
        }
    }

    assert!(ran.len() > 30, "{ran:?}");
    for start in FAILING_EXAMPLES {
        let is_in_manual = ran.iter().any(|example| example.starts_with(start));
        assert!(is_in_manual, "the manual has no example `{start}`");
    }
}

fn is_example(line: &str) -> bool {
    line.starts_with("repeval ") || line.starts_with("cp ")
}

fn expected_code(example: &str) -> i32 {
    let fails = FAILING_EXAMPLES
        .iter()
        .any(|start| example.starts_with(start));
    if fails { 1 } else { 0 }
}

/// It knows the labels of the starter's tickets, so that gates and calibrations can pass.
fn start_simulator() -> Simulator {
    let tasks = fs::read_to_string(repository("suites/starter/tickets.jsonl")).unwrap();
    let tickets: Vec<Value> = tasks
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    Simulator::start(move |request| answer(request, &tickets))
}

fn answer(request: &Request, tickets: &[Value]) -> Response {
    let body = request.json();
    let last_message = body["messages"].as_array().unwrap().last().unwrap();
    let prompt = last_message["content"].as_str().unwrap();
    let ticket = tickets
        .iter()
        .find(|ticket| prompt.contains(ticket["input"]["text"].as_str().unwrap()));
    let right_output = ticket.map_or_else(any_valid_output, |ticket| ticket["expect"].clone());

    let Some((_, judged)) = prompt.rsplit_once("Output:\n") else {
        return request.reply(right_output);
    };
    let is_right = serde_json::from_str::<Value>(judged).unwrap() == right_output;
    let passes = is_right && body["model"] == GOOD_JUDGE;
    let verdict = if passes { "right" } else { "wrong" };
    request.reply(json!({ "fields": { "/team": verdict, "/customer": verdict } }))
}

fn any_valid_output() -> Value {
    json!({ "team": "billing", "customer": null })
}

/// A finished run under `runs/`, and every file that an example names. All its models are the
/// simulator.
fn workplace(simulator: &Simulator) -> Project {
    let project = Project::empty();
    let address = simulator.base_url();
    let variables = format!("OPENAI_BASE_URL={address}\nOLLAMA_BASE_URL={address}\n");
    project.write(".env", variables);
    add_suite_and_run(&project);
    add_judges(&project);
    add_review_sheets(&project);
    crate::first_steps::bfcl::write_data(&project, "bfcl-package/bfcl_eval/data");

    project.write("tickets.csv", "id,text,expect.team\n1,Refund me,billing");
    project.write("responses.jsonl", any_valid_output().to_string());
    project.write("lenient.toml", "format = 1\ntolerate = ['code_fence']");
    project.ok("rescore --verifier lenient.toml");
    project
}

fn add_suite_and_run(project: &Project) {
    project.ok("init evals");
    let hosted = "\"openai\"\nprice = { input = 1, output = 1 }";
    project.edit("evals/suite.toml", "\"local\"", hosted);
    let tagged = r#""tags": {"lang": "en"}, "input""#;
    project.edit("evals/tickets.jsonl", r#""input""#, tagged);
    project.ok("run evals --out runs/example.db");

    copy(project, "evals/ticket.schema.json", "contract.json");
    copy(project, "evals/tickets.jsonl", "tickets.jsonl");
    copy(project, "runs/example.db", "baseline.db");
}

/// What a reader has who follows the page in that example's folder.
fn add_tickets(project: &Project, page: &Page) {
    copy_folder(&repository("docs/examples/tickets"), &project.path(""));
    project.edit("study.toml", "\"local\"", "\"openai\"");
    if page.path.ends_with("model.md") {
        project.ok("init my-suite --schema contract.json --tasks tickets.csv");
    }
}

fn add_judges(project: &Project) {
    copy_folder(&repository("docs/examples"), &project.path("docs/examples"));
    let verifier = "docs/examples/judge/verifier.toml";
    project.edit(verifier, "\"local\"", "\"openai\"");

    copy(project, verifier, "judged.toml");
    project.edit(
        "judged.toml",
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        GOOD_JUDGE,
    );
    for name in ["rubric.md", "labelled.jsonl"] {
        copy(project, &format!("docs/examples/judge/{name}"), name);
    }
}

/// The first two reviewers differ, so that the third has disputes to settle.
fn add_review_sheets(project: &Project) {
    let sheet = project.ok("review export --sample 2").stdout;
    for (name, verdict) in [
        ("first.csv", "pass"),
        ("second.csv", "fail"),
        ("third.csv", "pass"),
    ] {
        project.write(name, crate::review::filled(&sheet, |_| verdict));
    }
}

fn copy(project: &Project, from: &str, to: &str) {
    fs::copy(project.path(from), project.path(to)).unwrap();
}
