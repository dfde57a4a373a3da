//! Loading a suite from files as people save them, and the plan that comes of it.

mod ignored;
mod mistakes;
mod pasted;

use serde_json::json;

use crate::support::*;

/// Saves each file of a suite, and `.env`, with `encode`, and checks the request that comes of it.
#[track_caller]
fn assert_sends_the_same(encode: fn(&str) -> Vec<u8>) {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let prompt = "
        Line één
        <{{ input.text }}>
    ";
    let variables = "
        # keys
        OPENAI_COMPATIBLE_API_KEY=from-file
    ";
    project
        .write_text("suite/prompt.md", prompt)
        .write_text(".env", variables);
    for file in [
        "suite/suite.toml",
        "suite/prompt.md",
        "suite/schema.json",
        "suite/tasks.jsonl",
        ".env",
    ] {
        project.write(file, encode(&project.read(file)));
    }
    project.ok(RUN).prints("100% 1/1");

    assert_eq!(simulator.count(), 1);
    let request = &simulator.requests()[0];
    assert_eq!(request.json()["messages"][0]["content"], "Line één\n<t0>");
    assert_eq!(request.header("authorization"), Some("Bearer from-file"));
}

#[test]
fn a_byte_order_mark_crlf_and_utf16_change_nothing_that_is_sent() {
    assert_sends_the_same(|text| text.into());
    assert_sends_the_same(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into());
    assert_sends_the_same(utf16);
}

#[test]
fn tasks_may_be_a_json_array_and_bring_in_files() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let tasks = json!([
        { "id": "a", "input": { "text": { "$file": "long.txt" } } },
        { "id": "b", "input": { "text": { "$literal": { "$file": 1 } } } },
    ]);
    project
        .write("suite/long.txt", "{{ as is }}")
        .write("suite/tasks.jsonl", format!("{tasks:#}"));
    project.ok(RUN);

    let mut prompts: Vec<_> = simulator
        .requests()
        .iter()
        .map(|request| fields(&request.json()["messages"][0], "content"))
        .collect();
    prompts.sort();
    assert_eq!(
        prompts,
        [
            r#"Route <{"$file":1}> as JSON."#,
            "Route <{{ as is }}> as JSON."
        ]
    );
}

#[test]
fn a_percent_encoded_reference_gives_a_label_its_type() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let schema = json!({
        "$ref": "#/$defs/Page%3CT%3E",
        "$defs": { "Page<T>": { "properties": { "code": { "type": "string" } } } },
    });
    let tasks = "
        id,text,expect.code
        1,a,12
    ";
    project
        .write_json("suite/schema.json", &schema)
        .write_text("suite/t.csv", tasks)
        .edit("suite/suite.toml", "tasks.jsonl", "t.csv");
    project.ok(RUN);
    assert_eq!(project.trial("1")["expect"], json!({ "code": "12" }));
}

#[test]
fn validate_prices_the_worst_case() {
    let simulator = always_right();
    let model = model("m", &simulator, "price = { input = 0, output = 10 }");
    Project::new(&simulator, 10)
        .manifest("max_output_tokens = 1000", &model)
        .ok("validate suite --repeats 3")
        .prints("Worst-case cost: $0.30");
}

/// The suite's hash, which follows one word on the second line of `validate`.
fn suite_hash(project: &Project, flags: &str) -> String {
    let plan = project.ok(&format!("validate suite {flags}")).stdout;
    let line = plan.lines().nth(1).unwrap();
    line.split_whitespace().nth(1).unwrap().to_owned()
}

#[test]
fn the_suites_hash_follows_the_plan_and_not_the_way_that_it_is_run() {
    let simulator = always_right();
    let project = Project::new(&simulator, 10);
    let hash = suite_hash(&project, "");
    assert_eq!(suite_hash(&project, ""), hash);
    assert_ne!(suite_hash(&project, "--repeats 2"), hash);

    let short_hash = &hash[..12];
    project
        .ok("run suite --out run.db --concurrency 3")
        .prints(short_hash);

    project.edit("suite/prompt.md", "Route", "Send");
    assert_ne!(suite_hash(&project, ""), hash);
}
