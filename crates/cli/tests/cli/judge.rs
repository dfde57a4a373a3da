//! A model judge, and its calibration.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

const CALIBRATE: &str = "judge calibrate run.db --verifier v.toml --labels labelled.jsonl";
const JUDGE: &str = "judge run.db --verifier v.toml";

fn says(request: &Request, is_right: bool) -> Response {
    request.reply(json!({ "reason": "scripted", "fields": { "/about": if is_right { "right" } else { "wrong" } } }))
}

fn number_asked_about(request: &Request) -> usize {
    request
        .body
        .split_once(r#"text\":\"t"#)
        .unwrap()
        .1
        .split_once('\\')
        .unwrap()
        .0
        .parse()
        .unwrap()
}

fn good_judge(request: &Request) -> Response {
    says(request, !request.body.contains("nonsense"))
}

fn verifier(judge: &Simulator, more: &str) -> String {
    let model = model(
        "j",
        judge,
        "price = { input = 0, output = 500 }\nmax_output_tokens = 20",
    )
    .replace("models.j", "judge.model");
    format!("format = 1\n[judge]\nrubric = 'rubric.md'\ninferred = ['/about']\n{more}\n{model}")
}

/// Twenty tasks, twice each, that all pass the frozen verifier. Every fourth reply is nonsense.
fn judged_by(judge: &Simulator) -> Project {
    let output = |about| json!({ "team": "billing", "about": about });
    let model_under_test = Simulator::start(move |request| {
        request.reply(output(if task_of(request).is_multiple_of(4) {
            "nonsense"
        } else {
            "sense"
        }))
    });
    let project = Project::new(&model_under_test, 20);
    project
        .manifest(
            "repeats = 2",
            &model(
                "m",
                &model_under_test,
                "[conditions.secret]\noutput = 'json_schema'",
            ),
        )
        .ok(RUN);
    let labelled = |task| {
        [("good", "pass"), ("nonsense!", "fail")]
            .map(|(about, verdict)| json!({ "task": format!("t{task}"), "output": output(about), "verdict": verdict }))
    };
    project
        .write_lines("labelled.jsonl", (0..20).flat_map(labelled))
        .write("rubric.md", "It must make sense.");
    project.write("v.toml", verifier(judge, ""));
    project
}

fn rate(project: &Project, scoring: &str, metric: &str) -> String {
    let rows = project.rows(&format!("rates --scoring {scoring}"));
    fields(
        rows.iter().find(|row| row["metric"] == metric).unwrap(),
        "passed n unscored judge_validated judge_agreement",
    )
}

#[test]
fn a_judge_at_chance_is_kept_out_of_the_verdicts() {
    let judge =
        Simulator::start(|request| says(request, number_asked_about(request).is_multiple_of(2)));
    let project = judged_by(&judge);
    let calibrated = project
        .exits(1, CALIBRATE)
        .prints("50.0% 20/40")
        .prints("kappa 0.00. That misses the bar");
    calibrated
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
fn a_good_judge_is_let_in_only_while_that_exact_judge_meets_the_bar() {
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
    assert_eq!(
        ["frozen", "early", "judged"].map(|scoring| rate(&project, scoring, "semantics")),
        [
            "40 40 0 null null",
            "40 40 0 false null",
            "30 40 0 true 1.0"
        ]
    );
    let report = project
        .ok("report run.db --scoring judged")
        .prints("judge agrees")
        .prints("100% 40/40");
    report.prints("judging took 60 calls (cost: $0.60)");
    assert_eq!(
        project
            .rows("cost")
            .iter()
            .map(|row| fields(row, "purpose calls"))
            .collect::<Vec<_>>(),
        ["trial 40", "judge 60"]
    );
    assert_eq!(
        project
            .count("calls WHERE purpose = 'judge' AND requested_model = 'j-id' AND trial IS NULL"),
        60
    );

    let body = judge.requests()[0].body.clone();
    assert!(
        body.contains("sales") && body.contains("inferred") && body.contains("It must make sense")
    );
    assert!(
        !body.contains("m-id") && !body.contains("secret") && !body.contains("Route"),
        "{body}"
    );

    project.ok(JUDGE).prints("Nothing changed");
    project
        .write("v.toml", verifier(&judge, "bar = { agreement = 0.99 }"))
        .ok("rescore run.db --verifier v.toml --name strict");
    assert_eq!(
        (
            rate(&project, "strict", "semantics").as_str(),
            judge.count()
        ),
        ("40 40 0 false 1.0", 60)
    );
    project
        .write("v.toml", verifier(&judge, ""))
        .write("rubric.md", "Another.")
        .ok(&format!("{JUDGE} --name other"));
    assert_eq!(rate(&project, "other", "semantics"), "40 40 0 false null");
}

#[test]
fn judging_keeps_the_budget_goes_on_where_it_stopped_and_leaves_unusable_replies_unscored() {
    let judge = Simulator::start(|request| match number_asked_about(request) {
        1 if request.body.contains(r#"\"sense"#) => request.reply("I cannot say."),
        _ => good_judge(request),
    });
    let project = judged_by(&judge);
    project.ok(CALIBRATE);
    project
        .exits(3, &format!("{JUDGE} --budget 0.45"))
        .says("Stopped at the budget");
    assert_eq!(
        (judge.count(), project.count("scores WHERE post_hoc")),
        (45, 0)
    );
    project.ok(&format!("{JUDGE} --budget 1"));
    assert_eq!(
        (
            judge.count(),
            rate(&project, "judged", "semantics").as_str()
        ),
        (60, "28 40 2 true 1.0")
    );
}

#[test]
fn a_calibration_can_come_from_reviews_or_from_another_run() {
    let judge = Simulator::start(good_judge);
    let (project, other) = (judged_by(&judge), judged_by(&judge));
    project
        .exits(2, "judge calibrate run.db --verifier v.toml")
        .says("no settled review");
    let sheet = project.ok("review export run.db").stdout;
    project.write(
        "s.csv",
        crate::review::filled(&sheet, |output| {
            if output.contains("nonsense") {
                "fail"
            } else {
                "pass"
            }
        }),
    );
    project.ok("review import run.db s.csv --reviewer scripted --kind model");
    project
        .ok("judge calibrate run.db --verifier v.toml")
        .prints("(0 by people, 40 by models only) on 100% 20/20");

    other
        .ok(&format!(
            "{JUDGE} --calibration {}",
            project.path("run.db").display()
        ))
        .prints("counts in semantics");
    other.write("rubric.md", "Another.");
    other
        .exits(
            2,
            &format!("{JUDGE} --calibration {}", project.path("run.db").display()),
        )
        .says("this exact judge");
}

#[test]
fn mistakes_are_named_and_a_model_that_judges_itself_is_warned_of() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.exits(2, "judge run.db").says("declares no judge");
    project
        .edit("labelled.jsonl", r#""t3""#, r#""t99""#)
        .exits(2, CALIBRATE)
        .says("labelled.jsonl:7: the family `tickets` has no task `t99`");
    project
        .edit("v.toml", "j-id", "vendor/m-id")
        .ok(JUDGE)
        .says("the same model as `m`");
    project
        .edit("v.toml", "inferred = ['/about']", "")
        .exits(2, JUDGE)
        .says("covers no field");
}

#[test]
fn judging_on_top_of_reviews_keeps_them() {
    let judge = Simulator::start(good_judge);
    let project = judged_by(&judge);
    project.write(
        "s.csv",
        crate::review::filled(&project.ok("review export run.db").stdout, |_| "fail"),
    );
    project.ok("review import run.db s.csv --reviewer first --kind model");
    project
        .ok("review import run.db s.csv --reviewer First --kind model")
        .prints("Nothing changed");
    project.ok(&format!("{JUDGE} --scoring reviewed"));
    assert_eq!(rate(&project, "judged", "success"), "0 40 0 false null");
}
