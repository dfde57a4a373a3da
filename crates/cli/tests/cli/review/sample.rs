//! Success, corrected by a random sample of reviews.

use serde_json::Value;

use super::{Row, filled, rows};
use crate::support::*;

const REPORT: &str = "report run.db --scoring latest";

fn run_of(tasks: usize, is_wrong: fn(usize) -> bool) -> Project {
    let simulator = wrong_when(move |request| is_wrong(task_of(request)));
    let project = Project::new(&simulator, tasks);
    project.ok(RUN);
    project
}

fn export(project: &Project, flags: &str) -> Vec<Row> {
    rows(&project.ok(&format!("review export run.db {flags}")).stdout)
}

/// Sends back only the ids and verdicts. `verdict` sees a row's index.
fn import(
    project: &Project,
    rows: &[Row],
    reviewer: &str,
    verdict: impl Fn(usize) -> &'static str,
) -> Output {
    let mut sheet = "id,verdict\n".to_owned();
    for (index, row) in rows.iter().enumerate() {
        sheet += &format!("{},{}\n", row.id, verdict(index));
    }
    project.write("s.csv", sheet).ok(&format!(
        "review import run.db s.csv --kind person --reviewer {reviewer}"
    ))
}

fn every_other(index: usize) -> &'static str {
    ["pass", "fail"][index % 2]
}

/// Of each row.
fn corrected(project: &Project, flags: &str) -> Vec<Value> {
    let report = project
        .ok(&format!("{REPORT} --format json {flags}"))
        .json();
    let rows = items(&report["rows"]).iter();
    rows.map(|row| row["success_corrected"].clone()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn five_failed_of_a_random_ten_make_half_in_every_format() {
    let project = run_of(40, |_| false);
    let sheet = export(&project, "--sample 10");
    import(&project, &sheet, "first", every_other).prints("50.0% (");

    let found = &corrected(&project, "")[0];
    assert_eq!(fields(found, "rate"), "0.5");
    assert!((0.2..0.22).contains(&number(&found["low"])), "{found}");
    let checked = fields(&found["of_passes"], "trials reviewed passed open");
    assert_eq!(checked, "40 10 5 0");

    project
        .ok(REPORT)
        .prints("The uncorrected 87.5%")
        .prints("5/10 of 40");
    for format in ["text", "md", "latex", "html", "json", "junit"] {
        project
            .ok(&format!("{REPORT} --format {format}"))
            .prints("random sample of reviews puts the success")
            .prints("at 50.0");
    }
    let rates = project.rows("rates --scoring latest");
    let exported = fields_of_each(&rates[..2], "metric rate corrected");
    assert_eq!(exported, ["success 0.875 0.5", "structure 1.0 null"]);
}

#[test]
fn only_sheets_that_were_drawn_at_random_count() {
    let project = run_of(40, |task| task < 20);
    let by_cause = project
        .ok("review export run.db --cause wrong_value")
        .stdout;
    project
        .write("c.csv", filled(&by_cause, |_| "pass"))
        .ok("review import run.db c.csv --reviewer a --kind person")
        .says("not those of a random draw");
    project
        .write("c.csv", by_cause.replace("}\",,,", "}\",pass,,"))
        .ok("review import run.db c.csv --reviewer a --kind person")
        .says("drawn by cause or by dispute");
    project.ok(REPORT).prints("No review is known to come from");

    let project = run_of(40, |_| false);
    let all = export(&project, "");
    import(&project, &all[30..35], "a", |_| "fail").says("not those of a random draw");
    let every_fifth = |index| if index % 5 == 4 { "fail" } else { "" };
    import(&project, &all[..20], "b", every_fifth).says("left open. Fill");
    assert_eq!(corrected(&project, ""), [Value::Null]);

    let reseeded = project
        .ok("review export run.db --sample 4 --seed 99")
        .stdout;
    project
        .write("r.csv", reseeded.replace("}\",,,", "}\",fail,,"))
        .ok("review import run.db r.csv --reviewer c --kind model")
        .prints("0/4 of 40");
}

#[test]
fn sheets_add_up_and_what_is_left_open_or_disputed_widens_the_interval() {
    let project = run_of(40, |_| false);
    let all = export(&project, "");
    let first_ten = |index| if index < 10 { every_other(index) } else { "" };
    import(&project, &all, "first", first_ten).prints("5/10 of 40");
    let settled = corrected(&project, "").remove(0);

    let more = export(&project, "--more --sample 3");
    assert_eq!(more[0].id, all[10].id);
    import(&project, &more, "first", |index| {
        ["", "pass", "pass"][index]
    });
    import(&project, &more[2..], "second", |_| "fail").prints("2 drawn trials left open");
    import(&project, &more[1..2], "second", |_| "fail");
    let unsettled = corrected(&project, "").remove(0);
    assert_eq!(fields(&unsettled["of_passes"], "reviewed open"), "10 3");
    assert!(number(&unsettled["low"]) < number(&settled["low"]));
    assert!(number(&unsettled["high"]) > number(&settled["high"]));

    project
        .ok("report run.db --scoring reviewed")
        .never_prints("drawn trial ");
    import(&project, &more, "third --adjudicate", |_| "pass").prints("8/13 of 40");

    import(&project, &all, "third --adjudicate", every_other).never_prints("corrected");
    let whole = &corrected(&project, "")[0];
    assert_eq!(
        whole["low"],
        project.rows("rates --scoring latest")[0]["low"]
    );
}

#[test]
fn each_verdict_of_each_row_gets_a_review_and_goes_by_its_own() {
    let one_wrong = wrong_when(|request| task_of(request) == 0);
    let half_fenced = repeval_simulator::Simulator::start(|request| match task_of(request) {
        0..20 => request.reply(fenced(RIGHT)),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&one_wrong, 40);
    let models = model("a", &one_wrong, "") + &model("b", &half_fenced, "");
    project.manifest("", &models).ok(RUN);

    project
        .ok("review export run.db --sample 2")
        .says("--sample 3 at the least");
    import(
        &project,
        &export(&project, "--sample 1"),
        "first",
        |_| "pass",
    )
    .prints("needs reviews")
    .prints("--scoring reviewed --more --sample");

    // The one failure is overturned, and no review can mend a fence.
    let more = export(&project, "--scoring reviewed --more --sample 8");
    import(&project, &more, "first", |_| "pass").never_prints("needs reviews");
    let by_model = corrected(&project, "");
    assert_eq!(fields_of_each(&by_model, "rate"), ["1.0", "0.5"]);
    assert_eq!(fields(&by_model[0]["of_failures"], "trials passed"), "1 1");
    assert_eq!(corrected(&project, "--by condition")[0]["rate"], 0.75);
}

#[test]
fn a_pooled_row_weighs_each_review_by_the_trials_that_it_stands_for() {
    let steady = always_right();
    let seldom_right = repeval_simulator::Simulator::start(|request| match task_of(request) {
        0 | 1 => request.reply(r#"{"team":"billing","about":"nonsense"}"#),
        _ => request.reply("no"),
    });
    let project = Project::new(&steady, 40);
    let models = model("a", &steady, "") + &model("b", &seldom_right, "");
    project.manifest("", &models).ok(RUN);

    let sheet = export(&project, "--sample 2");
    let is_nonsense = |index: usize| sheet[index].output.contains("nonsense");
    import(&project, &sheet, "first", |index| {
        if is_nonsense(index) { "fail" } else { "pass" }
    });
    let pooled = number(&corrected(&project, "--by condition")[0]["rate"]);
    assert!((pooled - 0.5).abs() < 1e-9, "{pooled}");
}
