//! The bar on each kind of label, and how often labels have been used.

use super::*;

/// It passes the nonsense of every other task.
fn lenient_judge(request: &Request) -> Response {
    if task_asked_about(request).is_multiple_of(8) || task_asked_about(request) % 2 == 1 {
        return good_judge(request);
    }
    ruling(request, "right")
}

/// 90 right outputs and 10 wrong ones, of which the lenient judge catches half.
fn mostly_right_labels() -> impl Iterator<Item = Value> {
    let wrong = [1, 3, 5, 7, 9, 2, 4, 6, 10, 12];
    (0..100).map(move |number| {
        let (about, verdict) = if wrong.contains(&number) {
            ("nonsense", "fail")
        } else {
            ("good", "pass")
        };
        let input = json!({ "text": format!("t{number}") });
        json!({ "input": input, "output": output(about), "verdict": verdict })
    })
}

#[test]
fn a_judge_that_misses_half_the_wrong_outputs_counts_only_if_the_verifier_lowers_the_bar() {
    let judge = Simulator::start(lenient_judge);
    let project = judged_by(&judge);
    project.write_lines("labelled.jsonl", mostly_right_labels());
    project
        .exits(1, CALIBRATE)
        .prints("wrong outputs caught 50.0% 5/10")
        .prints("right outputs passed 100% 90/90")
        .prints("For wrong outputs caught, more labels would not help")
        .never_prints("For agreement");
    project.ok(JUDGE).says("will not count");

    project.write("v.toml", verifier(&judge, "bar = { wrong_caught = 0.2 }"));
    let found = project.ok(&format!("{CALIBRATE} --json")).json();
    assert_eq!(
        fields(&found["bar"], "wrong_caught right_passed"),
        "0.2 0.7"
    );
    project.ok(&format!("{JUDGE} --name lenient"));
    assert_eq!(rate(&project, "lenient", "success"), "34 40 0 true 0.95");

    // As format 1 has it: validated, without a word on each kind of label.
    let database = rusqlite::Connection::open(project.path("run.db")).unwrap();
    let as_of_format_1 = "
        UPDATE scoring SET verifier = json_remove(verifier, '$.judge.bar.wrong_caught'),
          basis = json_remove(basis, '$.judge.calibration.by_label',
                              '$.judge.calibration.label_use')";
    database.execute_batch(as_of_format_1).unwrap();
    drop(database);
    project
        .ok("report run.db --scoring lenient")
        .prints("would miss today's bar: it caught 50.0% 5/10");
    project
        .write("v.toml", verifier(&judge, ""))
        .ok("rescore run.db --scoring lenient --verifier v.toml")
        .says("will not count");
}

#[test]
fn reviews_correct_a_judges_verdicts() {
    let judge = Simulator::start(lenient_judge);
    let project = judged_by(&judge);
    project.write("v.toml", verifier(&judge, "bar = { agreement = 0.3 }"));
    project.ok(CALIBRATE);
    project.ok(JUDGE);

    let sheet = project.ok("review export run.db --scoring judged --sample 20");
    let verdict = |row: &str| {
        if row.contains("nonsense") {
            "fail"
        } else {
            "pass"
        }
    };
    project
        .write("s.csv", filled(&sheet.stdout, verdict))
        .ok("review import run.db s.csv --scoring judged --reviewer first --kind model")
        .prints("Only models reviewed 20 drawn trials");
    let report = project.ok("report run.db --scoring reviewed --format json");
    let corrected = &report.json()["rows"][0]["success_corrected"];
    assert_eq!(corrected["of_passes"]["trials"], 34);
    assert_eq!(fields(&corrected["of_failures"], "trials passed"), "6 0");
    let upheld = |key: &str| corrected["of_passes"][key].as_f64().unwrap();
    let expected = 0.85 * upheld("passed") / upheld("reviewed");
    assert!((corrected["rate"].as_f64().unwrap() - expected).abs() < 1e-9);
}

#[test]
fn a_calibration_says_how_many_its_labels_have_had() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.ok(CALIBRATE).prints("had 1 calibration, of this");

    let renamed = project.read("labelled.jsonl");
    project
        .write("renamed.jsonl", renamed)
        .write("rubric.md", "Another.")
        .ok(&CALIBRATE.replace("labelled", "renamed"))
        .prints("had 2 calibrations, of 2 different judges");
    project
        .edit("labelled.jsonl", "good", "fine")
        .ok(CALIBRATE)
        .prints("had 2 calibrations, of 2 different judges");
    project.ok(JUDGE);
    project
        .ok("report run.db --scoring judged")
        .prints("confirm it on fresh labels");

    let fresh = project.read("labelled.jsonl").replace("fine", "sound");
    project
        .write("fresh.jsonl", fresh)
        .ok(&CALIBRATE.replace("labelled", "fresh"))
        .prints("had 1 calibration,");
}
