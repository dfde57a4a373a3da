//! A model judge, and its calibration.

mod bar;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::review::filled;
use crate::support::*;

const CALIBRATE: &str = "judge calibrate run.db --verifier v.toml --labels labelled.jsonl";
const JUDGE: &str = "judge run.db --verifier v.toml";
const TASKS: usize = 20;

/// A judge's reply, which finds the field `/about` "right" or "wrong".
fn ruling(request: &Request, verdict: &str) -> Response {
    request.reply(json!({ "reason": "scripted", "fields": { "/about": verdict } }))
}

/// The number of the task whose input a judge's request quotes.
fn task_asked_about(request: &Request) -> usize {
    let (_, rest) = request.body.split_once(r#"text\":\"t"#).unwrap();
    let (number, _) = rest.split_once('\\').unwrap();
    number.parse().unwrap()
}

fn good_judge(request: &Request) -> Response {
    let is_nonsense = request.body.contains("nonsense");
    ruling(request, if is_nonsense { "wrong" } else { "right" })
}

fn verifier(judge: &Simulator, judge_settings: &str) -> String {
    let model = model("j", judge, A_CENT_A_CALL).replace("models.j", "judge.model");
    format!(
        "
        format = 1

        [judge]
        rubric = 'rubric.md'
        inferred = ['/about']
        {judge_settings}
        {model}
        "
    )
}

fn output(about: &str) -> Value {
    json!({ "team": "billing", "about": about })
}

/// An output that should pass, and one that should fail.
fn labelled_outputs(number: usize) -> [Value; 2] {
    let task = format!("t{number}");
    [
        json!({ "task": task, "output": output("good"), "verdict": "pass" }),
        json!({ "task": task, "output": output("nonsense!"), "verdict": "fail" }),
    ]
}

/// Twenty tasks, twice each, that all pass the frozen verifier. Every fourth reply is nonsense.
fn judged_by(judge: &Simulator) -> Project {
    let model_under_test = Simulator::start(|request| {
        let is_nonsense = task_of(request).is_multiple_of(4);
        request.reply(output(if is_nonsense { "nonsense" } else { "sense" }))
    });
    let condition = "
        [conditions.secret]
        output = 'json_schema'
    ";
    let project = Project::new(&model_under_test, TASKS);
    project.manifest(
        "repeats = 2",
        &(model("m", &model_under_test, "") + condition),
    );
    project.ok(RUN);
    project
        .write_lines("labelled.jsonl", (0..TASKS).flat_map(labelled_outputs))
        .write("rubric.md", "It must make sense.")
        .write("v.toml", verifier(judge, ""));
    project
}

/// The trials that passed, all trials, the unscored, whether the judge counts, and its agreement.
fn rate(project: &Project, scoring: &str, metric: &str) -> String {
    let rows = project.rows(&format!("rates --scoring {scoring}"));
    let row = rows.iter().find(|row| row["metric"] == metric).unwrap();
    fields(row, "passed n unscored judge_validated judge_agreement")
}

#[test]
fn a_judge_at_chance_is_kept_out_of_the_verdicts() {
    let judge = Simulator::start(|request| {
        let is_even = task_asked_about(request).is_multiple_of(2);
        ruling(request, if is_even { "right" } else { "wrong" })
    });
    let project = judged_by(&judge);
    project
        .exits(1, CALIBRATE)
        .prints("50.0% 20/40")
        .prints("kappa 0.00. That misses the bar")
        .prints("pass 10 10 0 fail 10 10 0")
        .prints("labelled.jsonl:2: labelled fail, but the judge finds nothing wrong");

    project
        .ok(JUDGE)
        .says("will not count")
        .prints("No trial flipped");
    assert_eq!(rate(&project, "judged", "success"), "40 40 0 false 0.5");
    assert_eq!(rate(&project, "judged", "judge"), "20 40 0 false 0.5");
    project
        .ok("report run.db --scoring judged")
        .prints("Unvalidated, and in no verdict")
        .prints("judge (not counted) 20");
    project
        .exits(1, "report run.db --scoring judged --gate judge>=0")
        .says("no validated judge");
}

#[test]
fn a_good_judge_counts_once_it_is_calibrated_and_no_question_is_paid_for_twice() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project
        .ok(&format!("{JUDGE} --name early"))
        .prints("It has no calibration");
    assert_eq!(
        judge.count(),
        20,
        "repeats with one output are one question"
    );

    project
        .ok(CALIBRATE)
        .prints("kappa 1.00. That meets the bar");
    project.ok(JUDGE).prints("pass → fail judge 10");
    assert_eq!(judge.count(), 20 + 40);
    assert_eq!(rate(&project, "frozen", "semantics"), "40 40 0 null null");
    assert_eq!(rate(&project, "early", "semantics"), "40 40 0 false null");
    assert_eq!(rate(&project, "judged", "semantics"), "30 40 0 true 1.0");

    project
        .ok("report run.db --scoring judged")
        .prints("judge agrees")
        .prints("100% 40/40")
        .prints("judging took 60 calls (cost: $0.60)");
    let costs = fields_of_each(&project.rows("cost"), "purpose calls");
    assert_eq!(costs, ["trial 40", "judge 60"]);
    let judging = "calls WHERE purpose = 'judge' AND requested_model = 'j-id' AND trial IS NULL";
    assert_eq!(project.count(judging), 60);

    project.ok(JUDGE).prints("Nothing changed");
    assert_eq!(judge.count(), 60);
}

#[test]
fn a_judge_counts_only_while_that_exact_judge_meets_the_bar() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.ok(CALIBRATE);
    project.ok(JUDGE);

    project.write("v.toml", verifier(&judge, "bar = { agreement = 0.99 }"));
    project.ok("rescore run.db --verifier v.toml --name strict");
    assert_eq!(rate(&project, "strict", "semantics"), "40 40 0 false 1.0");
    assert_eq!(judge.count(), 60);

    project
        .write("v.toml", verifier(&judge, ""))
        .write("rubric.md", "Another.");
    project.ok(&format!("{JUDGE} --name other"));
    assert_eq!(rate(&project, "other", "semantics"), "40 40 0 false null");
}

#[test]
fn a_judge_sees_the_schema_and_the_rubric_but_not_the_model_condition_or_prompt() {
    let judge = Simulator::start(good_judge);
    judged_by(&judge).ok(JUDGE);
    assert_eq!(judge.count(), TASKS);
    for body in bodies(&judge) {
        for shown in ["sales", "inferred", "It must make sense"] {
            assert!(body.contains(shown), "{shown} is not in {body}");
        }
        for hidden in ["m-id", "secret", "Route"] {
            assert!(!body.contains(hidden), "{hidden} is in {body}");
        }
    }
}

#[test]
fn judging_keeps_the_budget_goes_on_where_it_stopped_and_leaves_unusable_replies_unscored() {
    let judge = Simulator::start(|request| {
        let is_about_a_trial = request.body.contains(r#"\"sense"#);
        if is_about_a_trial && task_asked_about(request) == 1 {
            return request.reply("I cannot say.");
        }
        good_judge(request)
    });
    let project = judged_by(&judge);
    project.ok(CALIBRATE);
    project
        .exits(3, &format!("{JUDGE} --budget 0.45"))
        .says("Stopped at the budget");
    assert_eq!(judge.count(), 45);
    assert_eq!(project.count("scores WHERE post_hoc"), 0);

    project.ok(&format!("{JUDGE} --budget 1"));
    assert_eq!(judge.count(), 60);
    assert_eq!(rate(&project, "judged", "semantics"), "28 40 2 true 1.0");
}

#[test]
fn a_calibration_can_come_from_reviews_or_from_another_run() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    let calibrate_by_reviews = "judge calibrate run.db --verifier v.toml";
    project
        .exits(2, calibrate_by_reviews)
        .says("no settled review");

    let sheet = project.ok("review export run.db").stdout;
    let verdict = |row: &str| {
        if row.contains("nonsense") {
            "fail"
        } else {
            "pass"
        }
    };
    project.write("s.csv", filled(&sheet, verdict));
    project.ok("review import run.db s.csv --reviewer scripted --kind model");
    project
        .exits(1, calibrate_by_reviews)
        .prints("(0 by people, 40 by models only) on 100% 20/20")
        .prints("about 7 more outputs labelled fail");
    project.ok(CALIBRATE);

    let other = judged_by(&judge);
    let borrowing = format!("{JUDGE} --calibration {}", project.path("run.db").display());
    other.ok(&borrowing).prints("counts in semantics");
    other.write("rubric.md", "Another.");
    other.exits(2, &borrowing).says("this exact judge");
}

#[test]
fn mistakes_are_named() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.exits(2, "judge run.db").says("declares no judge");

    project.edit("labelled.jsonl", r#""t3""#, r#""t99""#);
    project
        .exits(2, CALIBRATE)
        .says("labelled.jsonl:7: the family `tickets` has no task `t99`");

    project.edit("v.toml", "inferred = ['/about']", "");
    project.exits(2, JUDGE).says("covers no field");
}

#[test]
fn a_model_that_judges_itself_is_warned_of() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.edit("v.toml", "j-id", "vendor/m-id");
    project.ok(JUDGE).says("the same model as `m`");
}

#[test]
fn judging_on_top_of_reviews_keeps_them() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    let sheet = project.ok("review export run.db").stdout;
    project.write("s.csv", filled(&sheet, |_| "fail"));
    project.ok("review import run.db s.csv --reviewer first --kind model");
    project
        .ok("review import run.db s.csv --reviewer First --kind model")
        .prints("Nothing changed");
    project.ok(&format!("{JUDGE} --scoring reviewed"));
    assert_eq!(rate(&project, "judged", "success"), "0 40 0 false null");
}

/// A suite of one right output for each task, beside the judge of `project`.
fn with_steady_model(project: &Project) -> Simulator {
    let simulator = Simulator::start(|request| request.reply(output("sense")));
    project.manifest("", &model("m", &simulator, A_CENT_A_CALL));
    std::fs::remove_file(project.path("run.db")).unwrap();
    simulator
}

#[test]
fn reuse_brings_the_judges_replies_and_calibration_at_no_cost() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    let _simulator = with_steady_model(&project);
    project.ok("run suite --out first.db");
    project.ok(&CALIBRATE.replace("run.db", "first.db"));
    project.ok(&JUDGE.replace("run.db", "first.db"));
    let asked = judge.count();

    project
        .ok("run suite --out second.db --reuse first.db")
        .says("Reusing 60 answers of judges");
    project
        .ok("run suite --out run.db --reuse second.db --reuse first.db --repeats 2 --budget 0.2")
        .says("no trial is taken from first.db");
    project
        .ok("rescore run.db --verifier v.toml")
        .says("judge is not asked");
    project.ok(JUDGE).prints("counts in semantics");
    assert_eq!(judge.count(), asked);
    assert_eq!(project.count("calibration"), 1);
    assert_eq!(project.count("calls WHERE purpose = 'judge'"), asked);
    assert_eq!(
        project.count("calls WHERE purpose = 'judge' AND reused_from = 'first'"),
        asked
    );
    project
        .ok("report run.db --scoring judged")
        .never_prints("judging took")
        .prints("earlier runs paid the judge for 60 calls (cost: $0.60)");
    let costs = fields_of_each(&project.rows("cost"), "purpose calls reused_calls");
    assert_eq!(costs[1], "judge 0 60");
}

#[test]
fn a_merge_keeps_what_the_judge_said_of_each_shard() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    let _simulator = with_steady_model(&project);
    for index in [1, 2] {
        project.ok(&format!("run suite --shard {index}/2 --out s{index}.db"));
        project.ok(&format!("judge s{index}.db --verifier v.toml"));
    }
    project.ok(&CALIBRATE.replace("run.db", "s2.db"));
    let asked = judge.count();

    project
        .ok("merge s1.db s2.db --out run.db")
        .prints("judging took 60 calls");
    project.ok(JUDGE).prints("counts in semantics");
    assert_eq!(judge.count(), asked);
    assert_eq!(project.count("pragma_foreign_key_check"), 0);
}

#[test]
fn a_judge_is_heard_on_imported_replies() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    let records = (0..TASKS).map(|task| {
        let about = if task == 0 { "nonsense" } else { "sense" };
        let name = format!("t{task}");
        json!({ "id": name, "input": { "text": name }, "output": output(about) })
    });
    project.write_lines("replies.jsonl", records);
    std::fs::remove_file(project.path("run.db")).unwrap();
    project.ok("import replies.jsonl --schema suite/schema.json --out run.db");
    project.ok(CALIBRATE);
    project.ok(JUDGE);
    let verdicts = fields_of_each(&project.rows("trials --scoring latest"), "judge");
    assert_eq!(verdicts[..2], ["fail", "pass"]);
}
