//! The warning that a server has cut long prompts short.

use repeval_simulator::{Request, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// A model for each name, whose input tokens `count` gives by its id and the request's bytes. Each
/// of `texts` is a task.
fn project(names: &[&str], texts: &[String], count: fn(&str, usize) -> usize) -> Project {
    let simulator = Simulator::start(move |request: &Request| {
        let tokens = count(
            request.json()["model"].as_str().unwrap(),
            request.body.len(),
        );
        let usage = json!({ "prompt_tokens": tokens, "completion_tokens": 5 });
        request.reply(RIGHT).with("usage", usage)
    });
    let task = |(index, text)| json!({ "id": format!("t{index}"), "input": { "text": text } });
    let schema = json!({ "type": "object", "description": english(40_000) });
    let models: String = names
        .iter()
        .map(|name| model(name, &simulator, ""))
        .collect();
    let project = Project::new(&simulator, 0);
    project
        .write_lines("suite/tasks.jsonl", texts.iter().enumerate().map(task))
        .write_json("suite/schema.json", &schema)
        .manifest("", &(models + &only_condition("json_schema")));
    project.ok(RUN);
    project
}

fn english(bytes: usize) -> String {
    "the tall ".repeat(bytes / 9)
}

fn warnings(project: &Project) -> Vec<String> {
    let report = project.ok("report run.db --format json").json();
    let warnings = items(&report["warnings"]).iter().filter_map(Value::as_str);
    let of_servers = warnings.filter(|warning| warning.starts_with("The server"));
    of_servers.map(str::to_owned).collect()
}

#[test]
fn far_too_few_tokens_for_a_long_prompt_are_a_warning_in_every_format() {
    // Only the first is long in characters that take tokens, though each request has a long schema.
    let texts = [
        english(40_000),
        english(4000),
        format!("a{}b", " ".repeat(40_000)),
        "語".repeat(7000),
    ];
    let names = ["half", "full", "whole", "uncounted"];
    let project = project(&names, &texts, |id, _| match id {
        "half-id" => 2048,
        "full-id" => 4096,
        "whole-id" => 9000,
        _ => 0,
    });
    let warnings = warnings(&project);
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    for (warning, (name, tokens)) in warnings.iter().zip([("half", 2048), ("full", 4096)]) {
        assert!(warning.contains(&format!("of {name} seems")), "{warning}");
        assert!(warning.contains(": 1 call reported"), "{warning}");
        let example = format!("{tokens} tokens for 40013 characters");
        assert!(warning.contains(&example), "{warning}");
        assert!(warning.contains("OLLAMA_CONTEXT_LENGTH"), "{warning}");
    }
    for format in ["text", "md", "latex", "html", "junit"] {
        project
            .ok(&format!("report run.db --format {format}"))
            .prints("seems to have cut long prompts short");
    }
}

#[test]
fn one_count_for_long_prompts_of_many_lengths_is_a_warning() {
    let texts: Vec<_> = (18..24)
        .map(|kilobytes| english(kilobytes * 1000))
        .collect();
    let project = project(&["capped", "whole"], &texts, |id, bytes| match id {
        "capped-id" => 4096,
        _ => (bytes - 40_000) / 5,
    });
    let warnings = warnings(&project);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(warnings[0].contains("of capped seems"), "{warnings:?}");
    assert!(warnings[0].contains(": 6 calls reported"), "{warnings:?}");
}
