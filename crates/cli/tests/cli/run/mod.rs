//! A run from end to end: the calls that it makes, and what they carry.

mod plan;
mod reading;

use std::collections::BTreeSet;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn two_conditions_ten_tasks_and_three_repeats_make_sixty_calls_and_errors_count_in_n() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => Response::error(500, "broken"),
        2 | 3 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let top = "
        repeats = 3

        [limits]
        retries = 0
    ";
    let model = model("m", &simulator, "price = { input = 1, output = 2 }");
    let project = Project::new(&simulator, 10);
    project.manifest(top, &(model + PLAIN_AND_STRICT));
    project
        .ok(RUN)
        .prints("60 trials; 48 replied, 12 errors")
        .prints("60.0% 18/30")
        .says("60/60 done, 12 errors");
    assert_eq!(simulator.count(), 60);

    let rates = project.rows("rates");
    assert_eq!(
        fields_of_each(&rates, "condition metric passed n errors clusters"),
        [
            "plain success 18 30 6 10",
            "plain structure 24 30 6 10",
            "plain semantics 18 30 6 10",
            "strict success 18 30 6 10",
            "strict structure 24 30 6 10",
            "strict semantics 18 30 6 10",
        ]
    );
    let cost = &project.rows("cost")[0];
    assert_eq!(
        fields(cost, "calls known_usd unknown_calls"),
        "30 0.00336 6"
    );

    let failed = project.trial("t0");
    assert_eq!(
        fields(
            &failed,
            "status structure semantics decision success cost_usd"
        ),
        "error unscored unscored n/a false null"
    );
    let wrong = project.trial("t2");
    assert_eq!(
        fields(&wrong, "status stop structure semantics success cost_usd"),
        "replied done pass fail false 0.00014"
    );
    let right = project.trial("t4");
    assert_eq!(
        fields(&right, "requested_model returned_model output"),
        r#"m-id simulated {"team":"billing"}"#
    );
}

#[test]
fn every_repeat_is_a_call_of_its_own() {
    let simulator = Simulator::start(|request| {
        request.reply(json!({ "team": "billing", "about": request.number.to_string() }))
    });
    let project = Project::new(&simulator, 1);
    project.ok("run suite --out run.db --repeats 5");
    let replies = fields_of_each(&project.rows("trials"), "text");
    assert_eq!(BTreeSet::from_iter(replies).len(), 5);
}

#[test]
fn requests_carry_the_schema_as_written_and_no_word_of_the_harness() {
    // Neither the order of its keys nor its numbers would survive an ordinary JSON library.
    let schema = concat!(
        r#"{"required":["team"],"type":"object","properties":{"team":{"type":"string"},"#,
        r#""a":{"maximum":1.50,"minimum":-18446744073709551617}}}"#,
    );
    let simulator = always_right();
    let model = model("m", &simulator, "params = { top_p = 0.5 }");
    let third_condition = "
        [conditions.object]
        output = 'json_object'
    ";
    let project = Project::new(&simulator, 1);
    project
        .write("suite/schema.json", schema.replace(',', ",\n  "))
        .manifest("", &(model + PLAIN_AND_STRICT + third_condition));
    project.ok(RUN);

    let start = concat!(
        r#"{"model":"m-id","messages":[{"role":"user","content":"Route <t0> as JSON."}],"#,
        r#""temperature":0,"max_tokens":2048"#,
    );
    let end = r#""top_p":0.5}"#;
    let named_schema = format!(r#"{{"name":"output","strict":true,"schema":{schema}}}"#);
    let schema_format = format!(r#"{{"type":"json_schema","json_schema":{named_schema}}}"#);
    let expected = BTreeSet::from([
        format!("{start},{end}"),
        format!(r#"{start},"response_format":{{"type":"json_object"}},{end}"#),
        format!(r#"{start},"response_format":{schema_format},{end}"#),
    ]);
    assert_eq!(BTreeSet::from_iter(bodies(&simulator)), expected);
}

#[test]
fn task_data_reaches_the_model_byte_for_byte_and_the_record_gives_it_back() {
    let texts = [
        "size is ${#items}",
        "x^{{2}} and {{other}} {% raw %}",
        "<b>&'\"</b>",
        "é",
        "è",
        "日本\u{0}語\r\n",
        &"long ü ".repeat(900),
        "",
    ];
    let tasks = texts
        .iter()
        .enumerate()
        .map(|(id, text)| json!({ "id": id, "input": { "text": text } }));
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project
        .write("suite/prompt.md", "{{ input.text }}")
        .write_lines("suite/tasks.jsonl", tasks);
    project.ok("run suite --out run.db --repeats 2");

    let prompts: BTreeSet<_> = simulator
        .requests()
        .iter()
        .map(|request| request.json()["messages"][0]["content"].to_string())
        .collect();
    assert_eq!(prompts, texts.map(|text| json!(text).to_string()).into());

    let recorded = fields_of_each(&project.rows("calls"), "request");
    assert_eq!(
        BTreeSet::from_iter(recorded),
        BTreeSet::from_iter(bodies(&simulator))
    );
}

#[test]
fn a_run_is_never_overwritten() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    let bytes_before = project.read_bytes("run.db");

    project.exits(2, RUN).says("run.db already exists");
    project
        .exits(2, "export run.db --format csv -o run.db")
        .says("never overwritten");
    assert_eq!(simulator.count(), 1);
    assert_eq!(project.read_bytes("run.db"), bytes_before);
}
