//! Data that is amiss, and flags that do not fit it.

use serde_json::{Value, json};

use super::{IMPORT, routed, team, trials, with_replies};
use crate::support::*;

#[track_caller]
fn assert_no_run(project: &Project) {
    for entry in std::fs::read_dir(project.path("")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(
            !name.to_string_lossy().contains("run.db"),
            "{name:?} is left"
        );
    }
}

#[test]
fn a_broken_record_is_an_error_with_its_line_unless_it_is_to_be_skipped() {
    let first = json!({ "id": "a", "repeat": 1, "output": "x", "expect": "x" });
    let broken = [
        (r#"{"id": "b", "output": "#, "this is not JSON"),
        ("7", "must be a JSON object"),
        (r#"{"output": "x", "cost_usd": NaN}"#, "write null there"),
        (r#"{"id": "b", "text": "x"}"#, "It has id, text"),
        (r#"{"id": "b", "success": 0.5}"#, "--map scores.NAME=PATH"),
        (
            r#"{"output": "x", "input_tokens": -1}"#,
            "`input_tokens` must be a whole number",
        ),
        (
            r#"{"output": "x", "expect": {"$anny": [1]}}"#,
            "did you mean `$any`",
        ),
        (
            r#"{"id": "a", "repeat": 1, "output": "x"}"#,
            "replies.jsonl:1 has the same",
        ),
        (
            r#"{"id": "a", "output": "x", "expect": "y"}"#,
            "another label at replies.jsonl:1",
        ),
    ];
    for (line, reason) in broken {
        let project = Project::empty();
        project.write(
            "replies.jsonl",
            format!("{first}\n\n{line}\n{{\"output\": \"z\"}}\n"),
        );
        project
            .exits(2, IMPORT)
            .says("replies.jsonl:3: ")
            .says(reason)
            .says("--skip-broken");
        assert_no_run(&project);

        project.ok(&format!("{IMPORT} --skip-broken"));
        assert_eq!(trials(&project, "task"), ["a", "4"]);
        project
            .ok("report run.db")
            .prints("Skipped as broken: 1 record (replies.jsonl:3: ");
    }
}

#[test]
fn labels_and_schemas_that_do_not_fit_are_named_and_stop_nothing() {
    let project = with_replies([
        routed("sound", team("billing")),
        json!({ "id": "stray", "output": team("sales"), "expect": { "teem": "sales" } }),
        json!({ "id": "unlisted", "output": team("sales"), "expect": team("legal") }),
        json!({ "id": "shapeless", "output": team("sales"), "schema": { "type": "thing" } }),
    ]);
    project
        .ok(&format!("{IMPORT} --schema schema.json"))
        .prints("Left out: 1 record whose schema cannot be compiled (shapeless at replies.jsonl:4")
        .prints("The label of 1 task has what its schema lacks")
        .prints("stray: there is a label for /teem")
        .prints("unlisted: the schema cannot express the label for /team");
    assert_eq!(
        trials(&project, "task success"),
        ["sound true", "stray false", "unlisted false"]
    );
}

#[test]
fn a_wrong_mapping_lists_the_paths_that_exist() {
    let project =
        with_replies([json!({ "output": "x", "meta": { "key": 1, "all": [{ "n": 2 }] } })]);
    for mapping in [
        "output=meta.text",
        "id=meta.id",
        "expect=gold",
        "tags.lang=lang",
    ] {
        for skipping in ["", "--skip-broken"] {
            project
                .exits(2, &format!("{IMPORT} --map {mapping} {skipping}"))
                .says(&format!("--map {mapping}"))
                .says("output, meta, meta.key, meta.all, meta.all.0");
        }
    }
    project
        .exits(2, &format!("{IMPORT} --map outptu=meta"))
        .says("did you mean `output`?");
    assert_no_run(&project);
}

#[test]
fn what_would_give_a_false_or_an_empty_run_is_refused() {
    let project = with_replies([json!({ "output": "x" })]);
    project.write("empty.jsonl", "\n");
    project.write("cut.json", r#"[{"output": "x"}, {"output": "y"#);
    project.write("broken.jsonl", "{broken\n");
    project.write(
        "other.toml",
        "format = 1\n[families.tickets]\nextract = '(.)'",
    );
    let refused = [
        ("replies.jsonl ./replies.jsonl", "is given twice"),
        ("replies.jsonl empty.jsonl", "empty.jsonl has no records"),
        ("cut.json --skip-broken", "is never closed"),
        ("broken.jsonl --skip-broken", "every record was left out"),
        (
            "replies.jsonl --scorer match",
            "none of these files is a log",
        ),
        ("replies.jsonl --verifier other.toml", "tickets"),
        ("absent.jsonl", "cannot read absent.jsonl"),
    ];
    for (arguments, reason) in refused {
        project
            .exits(2, &format!("import {arguments} --out run.db"))
            .says(reason);
        assert_no_run(&project);
    }
    project
        .ok(IMPORT)
        .prints("1 reply came with no label, schema or verdict");
    project.exits(2, IMPORT).says("already exists");
}

#[test]
fn what_programs_write_for_no_error_is_none() {
    let none = json!([false, "False", "FALSE", "NA", "None", 0.0, { "code": null, "message": "" }]);
    let errors =
        json!(["timeout", { "code": 500, "message": null }, { "code": 500, "message": "" }]);
    for (values, status) in [(none, "replied"), (errors, "error")] {
        let record = |error: &Value| json!({ "output": "a", "expect": "a", "error": error });
        let project = with_replies(items(&values).iter().map(record));
        project.ok(IMPORT);
        assert_eq!(
            trials(&project, "status"),
            vec![status; items(&values).len()]
        );
    }
}

#[test]
fn a_recorded_finish_reason_means_what_it_does_in_a_live_call() {
    let record = |reason| json!({ "output": "a", "expect": "a", "finish_reason": reason });
    let reasons = [
        "RECITATION",
        "guardrail_intervened",
        "model_context_window_exceeded",
    ];
    let project = with_replies(reasons.map(record));
    project.ok(IMPORT);
    assert_eq!(
        trials(&project, "stop success"),
        ["filtered false", "filtered false", "truncated false"]
    );
}

#[test]
fn a_list_may_start_after_blanks() {
    let project = Project::empty();
    project.write(
        "replies.json",
        "    [\n{\"success\": 1},\n{\"success\": 0}]",
    );
    project.ok("import replies.json --out run.db");
    assert_eq!(trials(&project, "success"), ["true", "false"]);
}

#[test]
fn a_score_too_large_to_add_up_is_refused() {
    let project = with_replies([json!({ "success": 1, "scores": { "q": 1e308 } })]);
    project.exits(2, IMPORT).says("within ±1e100");
}

#[test]
fn tasks_that_no_record_meets_are_refused_and_tasks_without_labels_are_named() {
    let project = with_replies([json!({ "doc": "a", "output": team("sales") })]);
    let import = format!("{IMPORT} --tasks t.csv");
    project.write("t.csv", "id,text,Team\na,Hi,billing\n");
    project
        .exits(2, &import)
        .says("ids such as `1`, and the tasks such as `a`");
    assert_no_run(&project);

    project
        .ok(&format!("{import} --map id=doc"))
        .prints("No task has a label");
}

#[test]
fn files_of_different_shapes_are_ranked_together() {
    let project =
        with_replies([json!({ "doc": "a", "output": team("billing"), "latency_ms": 70 })]);
    project.write(
        "other.csv",
        "Key,Answer,Time_s\na,\"{\"\"team\"\":\"\"sales\"\"}\",1.25\n",
    );
    project.write("t.csv", "id,text,team\na,Hi,billing\n");
    let import = format!(
        "{IMPORT} other.csv --tasks t.csv --schema schema.json --map id=doc --map id=Key --map \
         output=Answer --map output=output"
    );
    project
        .exits(2, &format!("{import} --map latency_ms=Time_s"))
        .says("--map latency_s=Time_s");
    project.ok(&format!("{import} --map latency_s=Time_s"));
    let mut found = trials(&project, "model success latency_ms");
    found.sort();
    assert_eq!(found, ["other false 1250", "replies true 70"]);
}

#[test]
fn a_blank_label_can_mean_null() {
    let project = with_replies([json!({ "id": "a", "output": { "team": "x", "po": "invented" } })]);
    project.write(
        "s.json",
        r#"{"properties": {"team": {"type": "string"}, "po": {"type": ["string", "null"]}}}"#,
    );
    project.write("t.csv", "id,text,team,po\na,Hi,x,\n");
    project.ok(&format!(
        "{IMPORT} --tasks t.csv --schema s.json --blank null"
    ));
    assert_eq!(trials(&project, "success"), ["false"]);
}
