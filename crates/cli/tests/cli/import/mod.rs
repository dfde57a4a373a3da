//! `import`: replies that were made elsewhere become an ordinary run.

mod formats;
mod untidy;
mod verdicts;
mod verifying;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

const IMPORT: &str = "import replies.jsonl --out run.db";

fn with_replies(records: impl IntoIterator<Item = Value>) -> Project {
    let project = Project::empty();
    project.write("schema.json", SCHEMA);
    project.write_lines("replies.jsonl", records);
    project
}

fn routed(id: &str, output: Value) -> Value {
    json!({ "id": id, "output": output, "expect": { "team": "billing" } })
}

fn team(name: &str) -> Value {
    json!({ "team": name })
}

/// The named columns of each trial, in the order of the import.
#[track_caller]
fn trials(project: &Project, names: &str) -> Vec<String> {
    fields_of_each(&project.rows("trials"), names)
}

#[test]
fn replies_are_judged_by_their_schema_and_labels() {
    let project = with_replies([
        routed("right", team("billing")),
        routed("as-text", json!(r#"{"team": "billing"}"#)),
        routed("wrong", team("sales")),
        routed("fenced", json!("```json\n{\"team\": \"billing\"}\n```")),
        json!({ "id": "cut", "output": "{\"te", "finish_reason": "length" }),
        json!({ "id": "failed", "error": { "message": "HTTP 500" } }),
    ]);
    let twice = r#"{"id": "twice", "output": {"team": "sales", "team": "billing"}}"#;
    project.write("replies.jsonl", project.read("replies.jsonl") + twice);
    project
        .ok(&format!("{IMPORT} --schema schema.json"))
        .says("Imported 7 trials into run.db")
        .prints("7 trials imported from replies.jsonl");

    let rows = project.rows("trials");
    let found: Vec<_> = rows.iter().map(|row| causes(row).join(" ")).collect();
    let wanted = [
        "",
        "",
        "wrong_value",
        "code_fence",
        "truncated",
        "api_error",
        "duplicate_key",
    ];
    assert_eq!(found, wanted);
    assert_eq!(fields(&rows[0], "model success"), "replies true");
    assert_eq!(fields(&rows[5], "status error"), "error HTTP 500");
}

#[test]
fn what_the_records_lack_is_unknown_everywhere() {
    let mut measured = routed("b", team("billing"));
    measured["output_tokens"] = json!(7);
    measured["latency_ms"] = json!(20.4);
    let project = with_replies([routed("a", team("billing")), measured]);
    project
        .ok(IMPORT)
        .prints("input tokens, cost, provider, temperature, output mode")
        .prints("for 1 of 2 trials, output tokens, latency")
        .prints("Recorded cost: unknown");

    let names = "input_tokens output_tokens cost_usd latency_ms started_at output_mode stop";
    assert_eq!(
        trials(&project, names),
        [
            "null null null null null null null",
            "null 7 null 20 null null null"
        ]
    );
    let row = project.report_row();
    assert_eq!(fields(&row, "input_tokens output_tokens"), "null null");

    let hash = repeval_core::sha256(project.read_bytes("replies.jsonl"));
    project
        .ok("report run.db")
        .prints(&hash)
        .never_prints("openai")
        .never_prints("temperature 0")
        .never_prints("prompt_only");
    project
        .ok("show run.db a")
        .prints("Imported from replies.jsonl:1")
        .never_prints("[user]");
}

#[test]
fn keys_come_from_paths_and_tasks_from_their_own_file() {
    let reply = |task: u32, round: u32, name: &str| {
        let body = json!({ "turns": ["hm", team(name)] }).to_string();
        json!({ "meta": { "task": task, "round": round, "lang": "en" }, "body": body })
    };
    let project = with_replies([
        reply(1, 10, "sales"),
        reply(1, 9, "billing"),
        reply(2, 9, "sales"),
    ]);
    let task = |id, name| json!({ "id": id, "input": "Help", "group": "g", "expect": team(name) });
    project.write_lines(
        "tasks.jsonl",
        [task(1, "billing"), task(2, "sales"), task(3, "sales")],
    );
    project
        .ok(&format!(
            "{IMPORT} --tasks tasks.jsonl --map id=meta.task --map repeat=meta.round \
             --map output=body.turns.-1 --map tags.lang=meta.lang --model m"
        ))
        .prints("Missing from every cell: 1 task of --tasks that no record has (3)")
        .prints("2 has 1 in m × imported");
    assert_eq!(
        trials(&project, "task repeat success group tags"),
        [
            r#"1 1 true g {"lang":"en"}"#,
            r#"1 2 false g {"lang":"en"}"#,
            r#"2 1 true g {"lang":"en"}"#
        ]
    );
}

#[test]
fn a_task_that_one_model_lacks_is_missing_and_no_failure() {
    let right = |id| routed(id, team("billing"));
    let project = with_replies(["a", "b", "c"].map(right));
    project.write_lines("other.jsonl", ["c", "a"].map(right));
    project
        .ok(&format!("{IMPORT} other.jsonl"))
        .prints("Missing from other × imported: 1 task that others have (b)");
    let report = project.ok("report run.db --format json").json();
    assert_eq!(
        fields(&report["rows"][1]["rates"]["success"], "passed n"),
        "2 2"
    );
    assert_eq!(
        fields(&report["leaderboard"], "tasks tasks_left_out"),
        "2 1"
    );
    project
        .ok("compare run.db:model=replies run.db:model=other")
        .prints("The run was imported from replies.jsonl");
}

#[test]
fn each_record_is_judged_by_its_own_schema_and_so_is_it_on_a_rescore() {
    let record = |model, is_open| {
        let schema = json!({ "type": "object", "additionalProperties": is_open });
        json!({ "id": "a", "model": model, "schema": schema, "output": { "extra": 1 } })
    };
    let project = with_replies([record("open", true), record("closed", false)]);
    project.ok(IMPORT).prints("each is judged by its own");
    project.write("same.toml", "format = 1\ntolerate = ['code_fence']");
    project
        .ok("rescore run.db --verifier same.toml")
        .prints("No trial flipped");
    assert_eq!(
        trials(&project, "model structure"),
        ["open pass", "closed fail"]
    );
    let schemas: usize = project.query("SELECT count(DISTINCT schema_hash) FROM trials");
    assert_eq!(schemas, 2);
}

#[test]
fn without_a_schema_the_label_says_how_a_reply_is_read() {
    let call = |city| json!([{ "name": "weather", "arguments": { "city": city } }]);
    let project = with_replies([
        json!({ "output": " Paris\n", "expect": "Paris" }),
        json!({ "output": "1,200", "expect": 1200 }),
        json!({ "output": "It is 7.", "expect": { "$regex": "7" } }),
        json!({ "output": "[1]", "expect": [1] }),
        json!({ "output": call("Oslo"), "expect_calls": call("Oslo") }),
        json!({ "output": "Rome", "expect": "Paris" }),
        json!({ "tool_calls": call("Bern"), "expect_calls": call("Oslo") }),
        json!({ "tool_calls": call("Oslo"), "expect_calls": [] }),
    ]);
    project.ok(IMPORT);
    let wanted = [["true"; 5].as_slice(), &["false"; 3]].concat();
    assert_eq!(trials(&project, "success"), wanted);
    project.write("same.toml", "format = 1\ntolerate = ['code_fence']");
    project
        .ok("rescore run.db --verifier same.toml")
        .prints("No trial flipped");
}

#[test]
fn a_whole_response_gives_the_reply_and_its_tokens() {
    let response = json!({
        "model": "m-2",
        "choices": [{ "message": { "content": r#"{"team":"sales"}"# }, "finish_reason": "stop" }],
        "usage": { "prompt_tokens": 11, "completion_tokens": 5 },
    });
    let project = with_replies([json!({ "response": response })]);
    project.ok(&format!("{IMPORT} --schema schema.json"));
    let names = "success returned_model input_tokens output_tokens stop cost_usd";
    assert_eq!(trials(&project, names), ["true m-2 11 5 done null"]);

    project.write_lines("text.jsonl", [json!({ "response": "Paris" })]);
    project
        .exits(2, "import text.jsonl")
        .says("text.jsonl:1")
        .says("--map output=response");
    project.ok("import text.jsonl --map output=response");
}

#[test]
fn an_imported_reply_is_never_reused_or_sent_again() {
    let simulator = Simulator::start(|request| request.reply(team("billing")));
    let project = Project::new(&simulator, 2);
    project.ok("run suite --out live.db");
    let exported = project.ok("export live.db --table trials --format jsonl");
    project.write("replies.jsonl", exported.stdout);
    project.ok(&format!(
        "{IMPORT} --map id=task --map output=text --map decision= --schema suite/schema.json"
    ));
    project
        .ok("compare live.db run.db")
        .prints("The new side was imported");

    project
        .ok("run suite --reuse run.db --out again.db")
        .says("never takes an imported reply");
    assert_eq!(simulator.requests().len(), 4);
    project.exits(2, "resume run.db").says("was imported");
}

#[test]
fn imports_of_one_name_have_a_history() {
    let project = with_replies([routed("a", team("billing"))]);
    project.ok("import replies.jsonl --name nightly");
    project.write_lines("replies.jsonl", [routed("a", team("sales"))]);
    project.ok("import replies.jsonl --name nightly");
    project
        .ok("history nightly")
        .prints("100% (7.7–100)")
        .prints("0% (0–92.3)")
        .never_prints("set-up changed");
}
