//! Records of JSON that are not written as tasks: flat rows, and logs of traffic.

use serde_json::{Value, json};

use super::tasks_in;
use super::team::{Team, two_tickets};

fn team(records: impl IntoIterator<Item = Value>) -> Team {
    let lines: String = records
        .into_iter()
        .map(|each| format!("{each}\n"))
        .collect();
    Team::with("t.jsonl", lines)
}

/// One ticket comes twice, and one request is no ticket.
fn traffic() -> Team {
    let entry = |id: u32, text: &str, team: &str| {
        json!({
            "id": id,
            "ts": format!("2026-05-0{id}"),
            "request": { "headers": { "authorization": "Bearer 123" }, "body": { "text": text } },
            "response": { "team": team },
        })
    };
    team([
        entry(1, "Charged twice", "billing"),
        json!({ "id": 2, "request": { "path": "/health" } }),
        entry(3, "Ten seats", "sales"),
        entry(4, "Charged twice", "billing"),
    ])
}

#[test]
fn flat_records_are_read_as_a_table_is() {
    let team = team([
        json!({ "id": "a", "text": "Charged twice", "team": "billing" }),
        json!({ "team": "Sales", "id": "b", "text": "Ten seats", "notes": "easy" }),
    ]);
    team.init("");
    assert_eq!(team.tasks(), two_tickets());
    assert_eq!(team.stored("task"), json!(["a", "b"]));

    team.project.edit("t.jsonl", "Sales", "billing");
    team.project
        .ok("rescore run.db --labels t.jsonl")
        .prints("2 trials flipped");
}

#[test]
fn a_manifest_may_name_flat_records_whose_values_keep_their_types() {
    let row = json!({ "text": 7, "total": "1,234.50", "code": "N/A", "paid": null, "lines": [1] });
    for file in ["t.jsonl", "t.yaml"] {
        let task = &tasks_in(file, format!("[{row}]"))[0];
        assert_eq!(task["input"], json!({ "text": 7 }));
        let labels = r#"{"total":1234.50,"code":"N/A","lines":[1]}"#;
        assert_eq!(task["expect"].to_string(), labels);
    }
}

#[test]
fn tasks_need_no_ids_either() {
    let task = json!({ "input": { "text": "a" }, "expect": { "total": 1 } });
    assert_eq!(
        tasks_in("t.jsonl", task.to_string()),
        tasks_in("t.csv", "text,total\na,1")
    );
}

#[test]
fn a_log_gives_each_distinct_request_once_and_keeps_its_responses_from_the_model() {
    let team = traffic();
    team.init("")
        .says("Left out 1 duplicate.")
        .says("t.jsonl:2: this row has no input");
    let unlabelled = json!([[{ "text": "Charged twice" }, null], [{ "text": "Ten seats" }, null]]);
    assert_eq!(team.tasks(), unlabelled);
    team.never_sent("Bearer");
}

#[test]
fn a_log_is_read_by_dotted_paths() {
    let team = traffic();
    team.init_exits(2, "--map input.text=request.body.txt")
        .says("did you mean `request.body.text`?");
    team.init("--map input=request.body --map expect=response");
    assert_eq!(team.tasks(), two_tickets());
}

#[test]
fn a_logged_conversation_that_ends_with_the_reply_is_not_taken_whole() {
    let turns = json!([
        { "role": "user", "content": "Charged twice" },
        { "role": "assistant", "content": "billing" },
    ]);
    let team = team([json!({ "messages": turns })]);
    team.init_exits(2, "")
        .says("no column is clearly the input");
    team.init("--map input.text=messages[-2].content");
    assert_eq!(team.tasks()[0][0], json!({ "text": "Charged twice" }));
}

#[test]
fn what_a_log_holds_is_never_an_operator() {
    let body = json!({ "$file": "system.md" });
    let team = team([json!({ "request": { "body": body } })]);
    team.init("--map input=request.body");
    assert_eq!(team.tasks()[0][0], body);
}

#[test]
fn an_object_that_is_null_or_empty_in_one_record_is_not_taken_whole_in_the_others() {
    for nothing in [json!(null), json!({})] {
        let team = team([
            json!({ "ticket": nothing }),
            json!({ "ticket": { "text": "Charged twice", "answer": "the billing desk" } }),
        ]);
        team.init("").says("nothing, since its fields are columns");
        assert_eq!(team.tasks(), json!([[{ "text": "Charged twice" }, null]]));
        team.never_sent("the billing desk");
    }
}

#[test]
fn a_labelled_record_may_have_an_empty_input_but_not_lack_one() {
    let team = team([
        json!({ "text": "", "team": "billing" }),
        json!({ "text": null, "team": "billing" }),
        json!({ "team": "sales" }),
    ]);
    team.init("").says("t.jsonl:2: this row has no input");
    let tasks = json!([[{ "text": "" }, { "team": "billing" }]]);
    assert_eq!(team.tasks(), tasks);
}
