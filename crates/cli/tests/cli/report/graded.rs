//! Graded scores, the faults of each field, and confusion tables.

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

/// Each label is `billing`, with an `about` of `x`, but the last two want no `about`.
fn graded_run(verifier: &str) -> Project {
    let replies = [
        r#"{"team": "billing", "about": "x"}"#,
        r#"{"team": "sales", "about": "x"}"#,
        r#"{"team": "billing", "about": null}"#,
        "No JSON.",
        r#"{"team": "billing", "about": "made up"}"#,
        r#"{"team": "billing", "about": null}"#,
    ];
    let simulator = Simulator::start(move |request| request.reply(replies[task_of(request)]));
    let tasks = (0..replies.len()).map(|number| {
        let id = format!("t{number}");
        let expect = json!({ "team": "billing", "about": (number < 4).then_some("x") });
        json!({ "id": id, "input": { "text": id }, "expect": expect })
    });
    let project = Project::new(&simulator, 0);
    project
        .edit(
            "suite/schema.json",
            r#""type":"string""#,
            r#""type":["string","null"]"#,
        )
        .write_lines("suite/tasks.jsonl", tasks)
        .write("suite/v.toml", format!("format = 1\n{verifier}"))
        .manifest(
            "verifier = 'v.toml'\nrepeats = 2",
            &model("m", &simulator, ""),
        );
    project.ok(RUN).prints("Graded scores");
    project
}

fn named_values(rows: &[Value]) -> Vec<String> {
    let describe = |row: &Value| {
        let value = row["value"].as_f64().unwrap();
        assert!(row["low"].as_f64() < Some(value) && Some(value) < row["high"].as_f64());
        format!("{} {value:.3}", fields(row, "metric"))
    };
    rows.iter().map(describe).collect()
}

#[test]
fn graded_scores_are_reported_exported_and_ranked_alike() {
    let verifier = "vote = '/team'\n[[scores]]\nname = 'letters'\nvalue = 'size(output.team)'";
    let project = graded_run(verifier);
    let metrics = project.rows("metrics");
    // Of 10 wanted values and 8 given ones, 6 are right. One of the two nulls is right too.
    let expected = [
        "field_accuracy 0.583",
        "precision 0.750",
        "recall 0.600",
        "f1 0.667",
        "majority 0.667",
        "letters 5.500",
    ];
    assert_eq!(named_values(&metrics), expected);

    let row = project.report_row();
    for exported in &metrics {
        let name = fields(exported, "metric");
        let figure = fields(exported, "value low high clusters unit");
        assert_eq!(
            fields(&row["metrics"][&name], "value low high clusters unit"),
            figure
        );
        let ranked = &project.rows(&format!("ranks --metric {name}"))[0];
        assert_eq!(fields(ranked, "value low high clusters unit"), figure);
    }
    project
        .ok("report run.db")
        .prints("58.3% (")
        .prints("5.50 (");

    let columns = "field_accuracy values_right values_wanted values_given scores";
    assert_eq!(
        fields(&project.trial("t4"), columns),
        r#"0.5 1 1 2 {"letters":7.0}"#
    );
    let silent = &project.rows("metrics --by task")[3 * expected.len() + 1];
    assert_eq!(fields(silent, "task metric value"), "t3 precision null");
    project.ok("report run.db --by task").prints("undefined");
}

#[test]
fn each_field_says_how_it_failed_and_an_enum_gets_a_confusion_table() {
    let project = graded_run("");
    let columns = "field missed wrong invented values_right values_given values_wanted";
    let rows = project.rows("fields");
    assert_eq!(
        fields_of_each(&rows, columns),
        ["/about 4 0 2 4 6 8", "/team 2 2 0 8 10 12"]
    );
    assert_eq!(fields(&rows[1], "precision"), "0.8");

    let confusion = fields_of_each(&project.rows("confusion"), "field expected given count");
    let expected = [
        "/team billing null 2",
        "/team billing billing 8",
        "/team billing sales 2",
    ];
    assert_eq!(confusion, expected);
    let classes = project.rows("classes");
    let counts = fields_of_each(&classes, "class right expected given precision");
    assert_eq!(counts, ["billing 8 12 8 1.0", "sales 0 0 2 0.0"]);
    assert_eq!(classes[1]["recall"], Value::Null);
    project
        .ok("report run.db")
        .prints("expected billing sales (none) recall precision")
        .prints("billing 8 2 2 66.7% (")
        .prints("sales 0 0 0 undefined 0% (");
}

#[test]
fn a_scoring_of_the_last_release_says_that_a_rescore_gains_them() {
    let project = Project::empty();
    let old = repository("crates/cli/tests/files/format-1.db");
    std::fs::copy(old, project.path("run.db")).unwrap();
    project
        .ok("report run.db")
        .prints("`repeval rescore` adds one that has them");
    project
        .exits(2, "export run.db --table metrics")
        .says("repeval rescore");
}
