//! `check`, on outputs made elsewhere.

use serde_json::{Value, json};

use crate::support::*;

const CHECK: &str = "check outputs.jsonl --schema schema.json";

fn project(lines: &[impl ToString]) -> Project {
    let project = Project::empty();
    project.write("schema.json", SCHEMA).write(
        "outputs.jsonl",
        lines
            .iter()
            .map(|line| line.to_string() + "\n")
            .collect::<String>(),
    );
    project
}

fn chat(message: Value, finish: &str) -> Value {
    json!({ "choices": [{ "message": message, "finish_reason": finish }] })
}

/// The causes of each line, in order.
#[track_caller]
fn judge(project: &Project, flags: &str) -> Vec<String> {
    let report = project
        .ok(&format!("{CHECK} --json --max-rate 1 {flags}"))
        .json();
    let failure = |line: u64| {
        report["failures"]
            .as_array()
            .unwrap()
            .iter()
            .find(|failure| failure["line"] == line)
    };
    (1..=report["total"].as_u64().unwrap())
        .map(|line| failure(line).map_or(String::new(), |failure| causes(failure).join(" ")))
        .collect()
}

#[test]
fn every_form_of_line_is_read() {
    let output = json!({ "team": "billing" });
    let message =
        json!({ "type": "message", "content": [{ "type": "output_text", "text": RIGHT }] });
    let anthropic = |content: Value, stop| json!({ "type": "message", "role": "assistant", "content": content, "stop_reason": stop });
    let gemini = |parts: Value, stop| json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": stop }] });
    let thought = json!({ "type": "thinking", "thinking": WRONG });
    let cases = [
        (output.clone(), ""),
        (chat(json!({ "content": RIGHT }), "stop"), ""),
        (
            chat(
                json!({ "content": [thought, { "type": "text", "text": RIGHT }], "refusal": "" }),
                "",
            ),
            "",
        ),
        (
            chat(
                json!({ "tool_calls": [{ "function": { "name": "f", "arguments": RIGHT } }] }),
                "tool_calls",
            ),
            "",
        ),
        (
            json!({ "object": "response", "status": "completed", "output": [{ "type": "reasoning", "summary": [] }, message] }),
            "",
        ),
        (
            anthropic(
                json!([thought, { "type": "text", "text": RIGHT }]),
                "end_turn",
            ),
            "",
        ),
        (
            anthropic(
                json!([{ "type": "text", "text": "Sure." }, { "type": "tool_use", "name": "f", "input": output }]),
                "tool_use",
            ),
            "",
        ),
        (
            gemini(
                json!([{ "text": "hmm", "thought": true }, { "text": RIGHT }]),
                "STOP",
            ),
            "",
        ),
        (
            gemini(
                json!([{ "functionCall": { "name": "f", "args": output } }]),
                "STOP",
            ),
            "",
        ),
        (
            json!({ "custom_id": "a", "response": { "status_code": 200, "body": chat(json!({ "content": RIGHT }), "stop") }, "error": null }),
            "",
        ),
        (
            json!({ "custom_id": "b", "result": { "type": "succeeded", "message": anthropic(json!([{ "type": "text", "text": RIGHT }]), "end_turn") } }),
            "",
        ),
        (
            json!({ "custom_id": "c", "response": { "status_code": 400, "body": { "error": { "message": "too long" } } } }),
            "request_rejected",
        ),
        (
            json!({ "custom_id": "d", "response": null, "error": { "code": "batch_expired", "message": "m" } }),
            "api_error",
        ),
        (
            json!({ "custom_id": "e", "result": { "type": "expired" } }),
            "api_error",
        ),
        (
            json!({ "error": { "code": 429, "message": "busy" } }),
            "api_error",
        ),
        (chat(json!({ "content": "" }), "length"), "truncated"),
        (chat(json!({ "content": RIGHT }), "length"), "truncated"),
        (
            anthropic(json!([{ "type": "text", "text": "{\"te" }]), "max_tokens"),
            "truncated",
        ),
        (gemini(json!([]), "MAX_TOKENS"), "truncated"),
        (
            json!({ "object": "response", "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" }, "output": [] }),
            "truncated",
        ),
        (
            chat(json!({ "content": null, "refusal": "No." }), "stop"),
            "provider_refusal",
        ),
        (anthropic(json!([]), "refusal"), "provider_refusal"),
        (
            json!({ "promptFeedback": { "blockReason": "SAFETY" } }),
            "content_filter",
        ),
        (
            chat(
                json!({ "content": "Sure.", "tool_calls": [] }),
                "tool_calls",
            ),
            "not_json",
        ),
        (
            json!({ "error": { "code": "json_validate_failed", "message": "m", "failed_generation": "{\"team\": 1}" } }),
            "enum_value",
        ),
        (
            json!({ "content": ["a"], "choices": ["b"] }),
            "extra_field missing_field",
        ),
    ];
    let (lines, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(judge(&project(&lines), ""), expected);
}

#[test]
fn ten_of_forty_eight_reads_as_its_wilson_interval_and_outputs_are_counted_not_causes() {
    let fenced = chat(
        json!({ "content": format!("```json\n{RIGHT}\n```") }),
        "stop",
    )
    .to_string();
    let project = project(
        &[
            vec![r#"{"team": "Sales", "x": 1}"#; 8],
            vec![&fenced, "not JSON", ""],
            vec![RIGHT; 38],
        ]
        .concat(),
    );
    let output = project
        .exits(1, CHECK)
        .prints("48 outputs: 38 passed, 10 failed")
        .prints("20.8% (11.7% to 34.3%)");
    let output =
        output.prints("enum_case at /team: 8 outputs (lines 1, 2, 3, 4, 5, 6, 7, 8). Fix: give the exact spellings");
    let output = output
        .prints("line 9: code_fence: the JSON is inside a code fence. The JSON inside would pass.")
        .prints("line 10: not_json");
    assert_eq!(project.exits(1, CHECK).stdout, output.stdout);
    project.ok(&format!("{CHECK} --max-rate 0.21"));
    let report = project
        .exits(1, &format!("{CHECK} --max-rate 0.2 --json"))
        .json();
    assert_eq!(fields(&report, "total passed failed"), "48 38 10");
    assert_eq!(
        fields(&report["causes"][0], "cause path count lines"),
        "extra_field /x 8 [1,2,3,4,5,6,7,8]"
    );
}

#[test]
fn a_field_holds_the_text_or_the_output_and_a_record_may_bring_its_labels() {
    let project = project(&[
        json!({ "out": RIGHT }).to_string(),
        json!({ "out": { "team": "billing" } }).to_string(),
        r#"{"out": {"team": "sales", "team": "billing"}}"#.to_owned(),
        json!({ "id": 7, "out": WRONG, "expect": { "team": "billing" } }).to_string(),
        json!({ "out": "{\"te", "finish_reason": "length" }).to_string(),
        json!({ "other": RIGHT }).to_string(),
    ]);
    assert_eq!(
        judge(&project, "--field out"),
        ["", "", "duplicate_key", "wrong_value", "truncated", "empty"]
    );
    project
        .exits(1, &format!("{CHECK} --field out"))
        .prints("line 4 (7): wrong_value");
    project
        .exits(2, &format!("{CHECK} --field outt"))
        .says("outputs.jsonl:1: the record has no `outt`: did you mean `out`?");
}

#[test]
fn a_verifier_adds_its_tolerances_decisions_and_rules() {
    let project = project(&[
        &format!("Here: {RIGHT}"),
        r#"{"team": "sales", "about": ""}"#,
        r#"{"team": "sales", "about": "x"}"#,
        r#"{"team": "billing", "about": "long"}"#,
    ]);
    let verifier = "format = 1\ntolerate = ['surrounding_prose']\n[[decisions]]\nname = 'refuse'\nwhen = 'output.team == \"sales\"'\nnull = ['/about']\n\
                    [[decisions]]\nname = 'answer'\nwhen = 'true'\n[[rules]]\nname = 'short'\nwhen = 'has(output.about)'\nassert = 'output.about != \"long\"'";
    assert_eq!(
        judge(project.write("v.toml", verifier), "--verifier v.toml"),
        ["", "placeholder_value", "mixed_response", "rule"]
    );
    project
        .edit("v.toml", "has(output.about)", "output.nope")
        .exits(1, &format!("{CHECK} --verifier v.toml --max-rate 1"))
        .prints("verifier_error");
}

#[test]
fn stdin_and_other_encodings_read_alike_and_an_empty_file_passes_nothing() {
    let project = project(&[RIGHT]);
    let mut from_stdin = project.command("check --schema schema.json");
    from_stdin.stdin(std::fs::File::open(project.path("outputs.jsonl")).unwrap());
    Output::of(from_stdin.spawn().unwrap())
        .exits(0)
        .prints("1 output: 1 passed");
    let text = format!("\u{feff}{RIGHT}\r\n\r\n{RIGHT}");
    project
        .write("outputs.jsonl", &text)
        .ok(CHECK)
        .prints("2 passed");
    project
        .write(
            "outputs.jsonl",
            text.encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        )
        .ok(CHECK)
        .prints("2 passed");
    project
        .write("outputs.jsonl", "\n")
        .exits(2, CHECK)
        .says("no outputs");
    project
        .exits(2, &format!("{CHECK} --max-rate 5"))
        .says("0.05 for 5%");
}

#[test]
fn indented_json_is_read_under_any_name_but_a_list_on_one_line_is_an_output() {
    let output = json!({ "team": "billing" });
    for (text, counts) in [
        (
            format!("{:#}", json!([output, output, {}])),
            "3 outputs: 2 passed",
        ),
        (format!("{output:#}\n{output:#}"), "2 outputs: 2 passed"),
        (format!("[{output}]"), "1 output: 0 passed"),
        (format!("[broken\n{output}"), "2 outputs: 1 passed"),
        (format!("{{\n{output}"), "2 outputs: 1 passed"),
    ] {
        project(&[text])
            .ok(&format!("{CHECK} --max-rate 100%"))
            .prints(counts);
    }
}

#[test]
fn a_file_that_seems_to_need_another_flag_is_warned_of() {
    for (line, warning) in [
        (
            json!({ "id": 1, "output": RIGHT }).to_string(),
            "pass --field output",
        ),
        (
            json!({ "schema_hash": "a", "output": {}, "text": "" }).to_string(),
            "--field text",
        ),
        (
            format!("```json\n{RIGHT}\n```"),
            "each line is judged as one output",
        ),
        (format!("{RIGHT}\r{RIGHT}"), "save the file with LF or CRLF"),
    ] {
        project(&[line]).exits(1, CHECK).says(warning);
    }
}
