//! `--reuse` finds an earlier version's trials by their ids, so these may never change.

use super::*;

/// Follows the family, and sets all that enters an id.
const SETTINGS: &str = "
tools = ['fetch']

[tools.fetch]
kind = 'documents'
authorize = 'true'

[models.m]
provider = 'vllm'
model = 'm'
params = { seed = 1 }
headers = { x-a = 'b' }

[conditions.plain]
output = 'json_schema'
vars = { a = 1 }

[conditions.repaired]
output = 'prompt_only'
repairs = 1
";

const VERIFIER: &str = "
format = 1

[[decisions]]
name = 'a'
when = 'true'

[[rules]]
name = 'r'
layer = 'structure'
assert = 'true'
";

#[test]
fn a_trial_keeps_its_id_from_version_to_version() {
    let project = format_1();
    let simulator = always_right();
    let image: Vec<u8> = project.query("SELECT content FROM files WHERE path = 'a.png'");
    let task = json!({
        "id": "t",
        "input": { "text": "é" },
        "messages": [{ "role": "user", "content": "earlier" }],
        "attachments": ["a.png"],
        "documents": { "d": "x" },
    });
    project
        .manifest("verifier = 'v.toml'", SETTINGS)
        .write("suite/v.toml", VERIFIER)
        .write("suite/a.png", image)
        .write("suite/prompt.md", "{{ input.text }} {{ schema }}")
        .write("suite/schema.json", SCHEMA)
        .write_lines("suite/tasks.jsonl", [task])
        .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()));

    project.ok("run suite --out new.db");

    let export = project.ok("export new.db --table trials --format jsonl");
    let trials = export.lines();
    let ids: Vec<_> = trials
        .iter()
        .map(|trial| fields(trial, "condition id"))
        .collect();
    assert_eq!(ids, ["repaired 2743f95d3c2e9671", "plain a36482066f8e990e"]);
}
