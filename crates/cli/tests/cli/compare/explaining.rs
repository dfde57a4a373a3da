//! What `compare` says of a regression, an outage, another back end, and no change.

use serde_json::json;

use super::{COMPARE, Side, answering, outage, two_runs, two_runs_of};
use crate::support::*;

fn answer(project: &Project, command: &str) -> String {
    let comparison = project.ok(&format!("{command} --format json")).json();
    fields(&comparison, "answer")
}

#[test]
fn a_regression_is_named_with_its_field_and_its_tasks() {
    let project = two_runs(40, |request, side| {
        answering(request, side == Side::Base || task_of(request) >= 16)
    });
    assert_eq!(
        answer(&project, COMPARE),
        "The new side is worse: it succeeds less often, 60.0% against the base's 100%, a \
         difference of -40.0 points (95% interval -57.5 to -22.5); among its changes, field /team \
         fell \
         from 100% to 60.0%."
    );
    project
        .ok(COMPARE)
        .prints("cause wrong_value 0% 0/40 40.0% 16/40")
        .prints("Identical to a reply of the base: 24 of 40")
        .prints("cost of a trial $0.01 $0.01 +0%");
    project
        .ok("compare new.db base.db")
        .prints("The new side is better");

    let comparison = project.ok(&format!("{COMPARE} --format json")).json();
    let flip = &comparison["pairs"][0]["flipped"][0];
    assert_eq!(fields(flip, "task base new"), "t0 [1,1] [0,1]");
    let example = fields(&flip["example"], "cause path label old new");
    assert_eq!(example, "wrong_value /team billing billing sales");
}

#[test]
fn an_outage_is_no_regression() {
    let project = two_runs(40, |request, side| {
        if side == Side::New && task_of(request) < 16 {
            return outage();
        }
        request.reply(RIGHT)
    });
    project
        .ok(COMPARE)
        .prints("16 of the new side's 40 trials ended in errors and got no reply, and the data")
        .prints("cannot tell the two apart on success among replies")
        .prints("success among replies 100% 24/24 100% 24/24")
        .never_prints("less often")
        .never_prints("flipped");
}

#[test]
fn errors_in_the_base_do_not_make_a_worse_model_look_better() {
    let project = two_runs(40, |request, side| match side {
        Side::Base if task_of(request).is_multiple_of(2) => outage(),
        Side::Base => request.reply(RIGHT),
        Side::New => answering(request, task_of(request) >= 8),
    });
    project
        .ok(COMPARE)
        .prints("20 of the base's 40 trials ended in errors")
        .never_prints("is better");
    project
        .exits(1, &format!("{COMPARE} --gate success.diff.high>=0"))
        .says("could hide a loss");
    project.exits(5, &format!("{COMPARE} --no-worse 0.05"));
}

#[test]
fn another_back_end_is_noticed_though_every_answer_is_still_right() {
    let project = two_runs(30, |request, side| {
        let (fingerprint, text, tokens) = match side {
            Side::Base => ("fp_old", RIGHT, 100),
            Side::New => ("fp_new", r#"{ "team": "billing" }"#, 132),
        };
        let usage = json!({ "prompt_tokens": tokens, "completion_tokens": 20 });
        let reply = request.reply(text).with("usage", usage);
        reply.with("system_fingerprint", json!(fingerprint))
    });
    let answer = answer(&project, COMPARE);
    let opening = "Another back end seems to have answered (fingerprint: fp_old → fp_new, input \
                   tokens: +32% for requests of the same size), and 0 of 30 replies are identical";
    assert!(answer.starts_with(opening), "{answer}");
    project
        .ok(COMPARE)
        .never_prints("nothing that the record shows");
}

#[test]
fn two_equal_runs_of_thirty_tasks_cannot_rule_out_nine_points() {
    let project = two_runs(30, |request, _| answering(request, task_of(request) < 15));
    assert_eq!(
        answer(&project, COMPARE),
        "Nothing changed: 30 of 30 replies are identical; the data cannot tell the two apart on \
         success: 50.0% against the base's 50.0%, a difference of +0.0 points (95% interval -9.2 \
         to +9.2)."
    );
}

#[test]
fn reused_replies_are_no_new_evidence() {
    let simulator = always_right();
    let project = Project::new(&simulator, 60);
    project.ok("run suite --out base.db");
    project.ok("run suite --out new.db --reuse base.db");
    let reused = "60 of the new side's 60 replies were reused from an earlier run, and are no new";
    project.ok(COMPARE).prints(reused);
    project
        .ok("compare new.db base.db")
        .prints("no new evidence");

    let gated = format!("{COMPARE} --no-worse 0.05");
    project.exits(5, &gated).says("only with reused replies");
    project.ok(&format!("{gated} --allow-reused"));
}

#[test]
fn a_field_that_falls_on_tasks_that_already_failed_is_named() {
    let label_two_fields = |project: &Project| {
        project.edit(
            "suite/tasks.jsonl",
            r#""team":"billing""#,
            r#""team":"sales","about":"x""#,
        );
    };
    let project = two_runs_of(40, label_two_fields, |request, side| {
        let is_lost = side == Side::New && task_of(request) < 20;
        request.reply(json!({ "team": "billing", "about": if is_lost { "y" } else { "x" } }))
    });
    project
        .ok(COMPARE)
        .prints("but field /about fell from 100% to 50.0%")
        .prints("field /about 100% 40/40 50.0% 20/40");
    project.exits(
        1,
        &format!("{COMPARE} --no-worse 0.05 --metric field[/about]"),
    );
    project.exits(
        1,
        &format!("{COMPARE} --no-worse 0.05 --metric field_accuracy"),
    );
    project.exits(1, &format!("{COMPARE} --gate field[/about].diff>=-0.1"));
}

#[test]
fn a_tag_that_changed_is_named_and_the_flat_table_has_both_p_values() {
    let tag_by_half = |project: &Project| {
        let task = |number: usize| {
            let id = format!("t{number}");
            let tags = json!({ "lang": if number < 20 { "de" } else { "en" } });
            json!({ "id": id, "tags": tags, "input": { "text": id }, "expect": { "team": "billing" } })
        };
        project.write_lines("suite/tasks.jsonl", (0..40).map(task));
    };
    let project = two_runs_of(40, tag_by_half, |request, side| {
        answering(request, side == Side::Base || task_of(request) >= 15)
    });
    project
        .ok(COMPARE)
        .prints("tags.lang de 100% 20/20 25.0% 5/20")
        .never_prints("tags.lang en");

    let by_language = format!("{COMPARE} --by tags.lang --no-worse 0.2");
    let lines = project
        .exits(1, &format!("{by_language} --format jsonl"))
        .lines();
    let success: Vec<_> = lines
        .iter()
        .filter(|line| fields(line, "kind metric") == "metric success")
        .collect();
    assert_eq!(
        fields(success[0], "tags.lang diff change unit"),
        "de -0.75 lower task"
    );
    assert_eq!(
        fields(success[1], "tags.lang p p_adjusted change"),
        "en 1.0 1.0 not_shown"
    );
    let doubled = 2.0 * success[0]["p"].as_f64().unwrap();
    assert_eq!(success[0]["p_adjusted"].as_f64(), Some(doubled));
    assert_eq!(fields(lines.last().unwrap(), "kind verdict"), "gate fails");

    project.exits(1, &format!("{by_language} -o flat.csv"));
    assert!(
        project
            .read("flat.csv")
            .starts_with("base,new,tags.lang,kind,metric,")
    );
    project
        .exits(2, &format!("{COMPARE} --by tags.lan"))
        .says("did you mean `lang`?");
}

#[test]
fn a_flip_in_a_set_shows_only_the_items_that_differ() {
    let label_sets = |project: &Project| {
        project
            .write("suite/schema.json", r#"{"type":"object"}"#)
            .edit(
                "suite/tasks.jsonl",
                r#""team":"billing""#,
                r#""teams":["a","b","c"]"#,
            )
            .edit(
                "suite/suite.toml",
                "name = 'test'",
                "name = 'test'\nverifier = 'v.toml'",
            )
            .write(
                "suite/v.toml",
                "format = 1\n[fields.'/teams']\ncompare = 'set'\n",
            );
    };
    let project = two_runs_of(2, label_sets, |request, side| match side {
        Side::Base => request.reply(json!({ "teams": ["c", "b", "a"] })),
        Side::New => request.reply(json!({ "teams": ["x", "a", "c"] })),
    });
    project.ok(COMPARE).prints(r#"/teams ["b"] ["b"] ["x"]"#);
}

#[test]
fn a_side_without_any_reply_is_no_other_back_end() {
    let project = two_runs(4, |request, side| match side {
        Side::Base => request.reply(RIGHT).with("system_fingerprint", json!("fp")),
        Side::New => outage(),
    });
    project.ok(COMPARE).never_prints("back end seems");
}

#[test]
fn an_import_of_a_runs_own_replies_is_no_other_back_end() {
    let project = two_runs(4, |request, _| {
        request.reply(RIGHT).with("system_fingerprint", json!("fp"))
    });
    project.ok("export base.db --table trials -o trials.jsonl");
    project.ok(
        "import trials.jsonl --map id=task --map output=text --map model=requested_model \
         --schema suite/schema.json --out imported.db",
    );
    project
        .ok("compare base.db imported.db")
        .prints("4 of 4 replies are identical")
        .never_prints("back end seems");
}
