//! The graded scores and the gates of `check`.

use serde_json::json;

use super::{label, partly_right, schema};
use crate::support::*;

const CHECK: &str = "check outputs.jsonl --schema schema.json --field output --verifier v.toml";

/// The first three are repeats of one task.
fn project() -> Project {
    let records = [
        json!({ "id": "a", "output": label(), "expect": label() }),
        json!({ "id": "a", "output": label(), "expect": label() }),
        json!({ "id": "a", "output": partly_right(), "expect": label() }),
        json!({ "id": "b", "output": "no JSON", "expect": label() }),
    ];
    let verifier =
        "format = 1\nvote = '/team'\n[[scores]]\nname = 'n'\nvalue = 'size(output.tags)'";
    let project = Project::empty();
    project
        .write_json("schema.json", &schema())
        .write_lines("outputs.jsonl", records)
        .write("v.toml", verifier);
    project
}

#[test]
fn records_with_labels_are_graded() {
    let project = project();
    let report = project.exits(1, &format!("{CHECK} --json")).json();
    let metric = |name: &str| fields(&report["metrics"][name], "value clusters");
    assert_eq!(metric("field_accuracy"), "0.5625 2");
    assert_eq!(report["metrics"]["precision"]["value"], 0.7);
    assert_eq!(metric("majority"), "0.5 2");
    assert_eq!(metric("n"), "1.5 2");
    assert_eq!(fields(&report["values"], "right wanted given"), "7 12 10");
    assert_eq!(
        fields(&report["fields"]["/tags/*"], "missed wrong invented"),
        "2 1 0"
    );
    project
        .exits(1, CHECK)
        .prints("precision 70.0%")
        .prints("/tags/* 5/8 2 1 0");
}

#[test]
fn gates_decide_the_exit_code_in_place_of_single_failures() {
    let project = project();
    let cases = [
        (
            0,
            "--gate precision>=0.7 --gate n>=1.5 --gate errors<=0 --gate structure>=0.75",
        ),
        (
            0,
            "--gate field[/team]>=0.5 --gate success>=0.5 --gate success>=0.4",
        ),
        (1, "--gate field[/team]>0.5"),
        (1, "--gate precision>0.7"),
        (1, "--gate precision.low>=0.7"),
        (1, "--gate recall.each_task>0"),
        (1, "--gate precision>=0.7 --max-rate 0.1"),
        (1, "--gate decision>=0"),
        (2, "--gate presicion>=0"),
        (2, "--gate cost_usd<=1"),
        (2, "--gate model=m:success>=0"),
    ];
    for (code, flags) in cases {
        project.exits(code, &format!("{CHECK} {flags}"));
    }
    let report = project
        .exits(1, &format!("{CHECK} --json --gate f1>=0.9"))
        .json();
    assert_eq!(fields(&report["gates"][0], "gate verdict"), "f1>=0.9 fails");

    project.edit("v.toml", "size(output.tags)", "output.nothing");
    project
        .exits(1, &format!("{CHECK} --max-rate 1"))
        .prints("the score could not be evaluated");
}
