//! The report's figures.

mod cut_prompts;
mod forms;
mod gates;
mod graded;
mod leaderboard;
mod retried;
mod terminal;
mod units;

use std::fs;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// Of ten trials, four are right, two fenced, one wrong, one fenced and wrong, and one cut off.
/// The last is an error whose message has markup and an escape sequence.
fn mixed_run() -> Project {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => request.reply(plainly_fenced(RIGHT)),
        2 => request.reply(WRONG),
        3 => request.reply(plainly_fenced(WRONG)),
        4 => Response::chat(json!({ "content": "{" }), "length"),
        5 => Response::error(400, "</td><b>x</b> & \u{1b}[2J"),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    let price = "price = { input = 0, output = 400 }";
    project.manifest("", &model("m", &simulator, price));
    project.ok(RUN);
    project
}

fn share(rate: &Value) -> String {
    format!("{}/{}", rate["passed"], rate["n"])
}

#[test]
fn failures_are_split_and_second_figures_are_labelled() {
    let project = mixed_run();
    let row = project.report_row();
    let failures = json!({
        "no_reply": 0,
        "request_refused": 1,
        "representation_only": 2,
        "wrong_in_substance": 2,
        "not_judged": 1,
    });
    assert_eq!(row["failures"], failures);
    assert_eq!(share(&row["rates"]["success"]), "4/10");
    assert_eq!(share(&row["success_among_replies"]), "4/9");
    assert_eq!(share(&row["success_among_valid"]), "4/5");
    assert_eq!(share(&row["causes"][0]["success_if_tolerated"]), "6/10");
    assert_eq!(share(&row["fields"]["/team"]), "6/8");
    assert_eq!(fields(&row, "cost_per_success input_tokens"), "0.018 900");

    project
        .ok("report run.db")
        .prints("Diagnostic, not a result")
        .prints("code_fence 40.0% 4/10 (14.3–71.9) 60.0% 6/10")
        .prints("requested m-id from openai-compatible; returned simulated")
        .prints("does not prove which checkpoint")
        .prints("was frozen with the run");
}

#[test]
fn a_failure_is_of_representation_only_where_its_content_is_not_in_doubt() {
    const REPLIES: [&str; 7] = [
        "```json\n{\"team\": \"billing\"}\n```",
        r#"{"team": "Billing"}"#,
        r#"{"team": "billing", "more": 1}"#,
        r#"{"team": "billing", "about": 1}"#,
        "{}",
        "No JSON.",
        r#"{"team": "bil"#,
    ];
    let simulator = Simulator::start(|request| {
        let index = task_of(request) % REPLIES.len();
        let stop = if index == 6 { "length" } else { "stop" };
        Response::chat(json!({ "content": REPLIES[index] }), stop)
    });
    let tasks = (0..2 * REPLIES.len()).map(|number| {
        let id = format!("t{number}");
        let mut task = json!({ "id": id, "input": { "text": id } });
        if number < REPLIES.len() {
            task["expect"] = json!({ "team": "billing" });
        }
        task
    });
    let project = Project::new(&simulator, 0);
    project.write_lines("suite/tasks.jsonl", tasks);
    project.ok(RUN);

    let report = project.ok("report run.db --by task --format json").json();
    let kind = |row: &Value| {
        let mut kinds = row["failures"].as_object().unwrap().iter();
        kinds.find(|(_, trials)| **trials == 1).unwrap().0.clone()
    };
    let kinds: Vec<_> = items(&report["rows"]).iter().map(kind).collect();
    let (form, wrong, open) = ("representation_only", "wrong_in_substance", "not_judged");
    let with_labels = [form, form, form, open, wrong, open, open];
    let without_labels = [form, form, open, open, open, open, open];
    assert_eq!(kinds, [with_labels, without_labels].concat());

    let row = project.report_row();
    let mut unchecked = fields_of_each(items(&row["causes"]), "cause unchecked_if_tolerated");
    unchecked.retain(|cause| !cause.ends_with(" 0"));
    unchecked.sort();
    let expected = ["extra_field 1", "missing_field 1", "wrong_type 2"];
    assert_eq!(unchecked, expected);
    project
        .ok("report run.db")
        .prints("Their content may be wrong too");
}

#[test]
fn repeats_show_tasks_that_always_pass_and_outputs_that_agree() {
    let has_erred = Switch::default();
    let simulator = Simulator::start(move |request| {
        if task_of(request) == 1 && !has_erred.is_on() {
            has_erred.turn_on();
            return request.reply(WRONG);
        }
        request.reply(RIGHT)
    });
    let project = Project::new(&simulator, 2);
    project
        .ok("run suite --out run.db --repeats 3 --concurrency 1")
        .prints("83.3% 5/6");

    let repeats = &project.report_row()["repeats"];
    assert_eq!(share(&repeats["pass_all"]), "1/2");
    assert_eq!(share(&repeats["same_output"]), "1/2");
    assert_eq!(fields(repeats, "pass_some pass_none"), "1 0");
    let pass_k: Vec<_> = items(&repeats["pass_k"])
        .iter()
        .map(|chance| format!("{:.3}", chance.as_f64().unwrap()))
        .collect();
    assert_eq!(pass_k, ["0.833", "0.667", "0.500"]);

    let exported = project.rows("repeats");
    let describe = |row: &Value| {
        let value = row["value"].as_f64().unwrap();
        format!("{} {value:.3}", fields(row, "k metric clusters"))
    };
    let expected = [
        "1 pass_all 2 0.833",
        "1 pass_any 2 0.833",
        "2 pass_all 2 0.667",
        "2 pass_any 2 1.000",
        "3 pass_all 2 0.500",
        "3 pass_any 2 1.000",
    ];
    assert_eq!(exported.iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(repeats["by_k"][1]["pass_all"]["low"], exported[2]["low"]);
}

#[test]
fn rejections_are_grouped_by_message_and_an_outage_is_neither_accepted_nor_rejected() {
    let simulator = Simulator::start(|request| match task_of(request) {
        task @ 0..3 => Response::error(400, &format!("enum {task} is too long (req_{task}ab)")),
        3 => Response::error(400, "oneOf is not permitted"),
        4 => busy(500),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 12);
    project.ok("run suite --out run.db --retries 0 --outage 0");

    let row = project.report_row();
    assert_eq!(share(&row["accepted"]), "7/11");
    let expected = [
        "3 HTTP 400: enum # is too long (#)",
        "1 HTTP 400: oneOf is not permitted",
    ];
    assert_eq!(
        fields_of_each(items(&row["rejections"]), "trials message"),
        expected
    );
    project
        .ok("report run.db")
        .prints("63.6% 7/11")
        .prints("- 3 trials of m");
}

#[test]
fn a_tail_of_latency_needs_enough_replies() {
    let simulator = always_right();
    let project = Project::new(&simulator, 100);
    for (replies, known) in [(19, 1), (20, 2), (99, 2), (100, 3)] {
        project.ok(&format!("run suite --out {replies}.db --limit {replies}"));
        let report = project
            .ok(&format!("report {replies}.db --format json"))
            .json();
        let latency = report["rows"][0]["latency_ms"].as_object().unwrap();
        assert_eq!(latency.values().filter(|ms| ms.is_number()).count(), known);
    }
}

#[test]
fn stated_confidence_gets_a_brier_score_and_a_reliability_table() {
    let answers = [
        json!({ "team": "billing", "sure": 1.0 }),
        json!({ "team": "sales", "sure": 0.9 }),
        json!({ "team": "sales", "sure": 0.3 }),
        json!({ "team": "billing", "sure": 70.0 }),
    ];
    let simulator = Simulator::start(move |request| request.reply(&answers[task_of(request)]));
    let verifier = "
        format = 1
        confidence = '/sure'
    ";
    let project = Project::new(&simulator, 4);
    project
        .write("suite/schema.json", "{}")
        .write_text("suite/v.toml", verifier)
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""));
    project.ok(RUN);
    project
        .ok("report run.db")
        .prints("0.300 (n=3) 0.2–0.4 30.0% 0% 0/1")
        .prints("0.8–1.0 95.0% 50.0% 1/2");
}

fn recorded_run() -> Project {
    let project = Project::empty();
    fs::copy(repository("runs/example.db"), project.path("run.db")).unwrap();
    project
}

#[test]
fn the_recorded_run_gives_the_readmes_figures() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let report = recorded_run().ok("report run.db").stdout;
    let table: Vec<_> = report
        .lines()
        .skip_while(|line| !line.starts_with("rank"))
        .take_while(|line| !line.is_empty())
        .collect();
    assert!(table.len() > 2, "{report}");
    assert!(readme.contains(&table.join("\n")), "{report}");
}

#[test]
fn the_recorded_run_can_be_exported_compared_and_rescored() {
    let project = recorded_run();
    assert_eq!(project.rows("trials").len(), 48);
    assert_eq!(project.rows("calls").len(), 48);
    project
        .ok("compare run.db:condition=prompt run.db:condition=schema")
        .prints("the same 12 tasks");

    let verifier = "
        format = 1
        tolerate = ['extra_field']
    ";
    project.write_text("v.toml", verifier);
    project.ok("rescore run.db --verifier v.toml");
    assert_eq!(project.count("scores WHERE post_hoc"), 48);
}

#[test]
fn the_ending_of_a_report_may_be_in_capitals() {
    let project = recorded_run();
    project.ok("report run.db -o r.TXT");
    assert_eq!(project.read("r.TXT"), project.ok("report run.db").stdout);
}
