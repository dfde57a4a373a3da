//! The text stays short: a row is one line, and what many rows share is said once.

use serde_json::json;

use crate::support::*;

#[test]
fn thirty_models_fit_on_a_screen() {
    let simulator = wrong_when(|request| task_of(request) == 0);
    let name = |number: usize| format!("some-vendor-chat-{number:02}b-instruct-2026-01-01");
    let settings = format!("temperature = 0.5\n{A_CENT_A_CALL}");
    let models: String = (0..30)
        .map(|one| model(&name(one), &simulator, &settings))
        .collect();
    let project = Project::new(&simulator, 8);
    project.manifest("", &models);

    let summary = project
        .ok(RUN)
        .prints("and 27 more did not run at temperature zero")
        .stdout;
    assert!(summary.lines().count() <= 55, "{summary}");
    let rows: Vec<_> = summary
        .lines()
        .filter(|line| line.starts_with("1–30"))
        .collect();
    assert_eq!(rows.len(), 30, "{summary}");
    for (number, row) in rows.iter().enumerate() {
        assert!(
            row.contains(&name(number)) && row.contains("87.5% 7/8 ("),
            "{summary}"
        );
    }

    let report = project.ok("report run.db").prints("100% 8/8 (").stdout;
    for line in summary.lines().chain(report.lines()) {
        assert!(line.chars().count() <= 100, "{line}");
    }
}

#[test]
fn names_that_are_too_long_for_a_line_are_shortened_and_stay_apart() {
    let simulator = always_right();
    let name = |middle: &str| format!("{}{middle}{}", "a".repeat(45), "z".repeat(45));
    let models = model(&name("one"), &simulator, "") + &model(&name("two"), &simulator, "");
    let project = Project::new(&simulator, 1);
    project.manifest("", &models);

    let summary = project.ok(RUN).stdout;
    let rows: Vec<_> = summary
        .lines()
        .filter(|line| line.starts_with(" 1–2"))
        .collect();
    assert!(
        rows[0].contains("one") && rows[1].contains("two"),
        "{summary}"
    );
    assert!(
        rows.iter().all(|row| row.chars().count() <= 100),
        "{summary}"
    );
}

#[test]
fn methods_give_the_settings_that_were_sent() {
    let simulator = always_right();
    let conditions = "
        [conditions.cold]
        output = 'prompt_only'
        temperature = 0

        [conditions.hot]
        output = 'prompt_only'
        temperature = 0.7
        tags = { heat = 'high' }
    ";
    let settings = "temperature = 1.5\nsample_seed = 7";
    let models = model("a", &simulator, settings) + &model("b", &simulator, settings);
    let project = Project::new(&simulator, 8);
    project.manifest("", &(models + conditions));
    project.ok(RUN);

    let warning = "These conditions set a temperature other than zero: \
                   hot (temperature 0.7).";
    let report = project.ok("report run.db --format json").json();
    assert_eq!(report["warnings"], json!([warning]));
    project
        .ok("report run.db")
        .prints("sample seed 7 plus the repeat's index")
        .prints("temperature 0.7; tags heat=high")
        .never_prints("temperature 1.5");
    let by_heat = fields_of_each(&project.rows("cost --by tags.heat"), "tags.heat calls");
    assert_eq!(by_heat, ["null 16", "high 16"]);
}
