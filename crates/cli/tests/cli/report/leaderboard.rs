//! Ranks, and the pivoted table that shows them.

use std::collections::BTreeSet;

use repeval_simulator::{Request, Simulator};
use serde_json::json;

use crate::support::*;

const RANKS: &str = "model condition rank_low rank_high winner";

fn is_for(request: &Request, model: &str) -> bool {
    request.body.contains(&format!("\"{model}-id\""))
}

/// Of 40 tasks, `top` has all right under `strict` and 20 under `plain`. `low` has 19 and 0.
fn four_cells() -> Project {
    let simulator = wrong_when(|request| {
        let is_strict = request.body.contains("json_schema");
        let right = match (is_for(request, "top"), is_strict) {
            (true, true) => 40,
            (true, false) => 20,
            (false, true) => 19,
            (false, false) => 0,
        };
        task_of(request) >= right
    });
    let models = model("low", &simulator, "tags = { size = 'small' }")
        + &model("top", &simulator, "tags = { size = '<big>' }");
    let project = Project::new(&simulator, 40);
    project.manifest("", &(models + PLAIN_AND_STRICT));
    project
        .ok(RUN)
        .prints("Leaderboard rank model condition success")
        .prints("1–1 top strict 100% 40/40")
        .prints("Best beyond chance: top × strict.");
    project
}

#[test]
fn cells_are_ranked_jointly_and_a_winner_is_named_only_beyond_chance() {
    let project = four_cells();
    let expected = [
        "top strict 1 1 true",
        "top plain 2 3 false",
        "low strict 2 3 false",
        "low plain 4 4 false",
    ];
    assert_eq!(fields_of_each(&project.rows("ranks"), RANKS), expected);
    let board = &project.ok("report run.db --format json").json()["leaderboard"];
    assert_eq!(fields_of_each(items(&board["rows"]), RANKS), expected);
    assert_eq!(fields(board, "metric tasks tasks_left_out"), "success 40 0");

    for format in ["md", "latex", "html"] {
        let report = project.ok(&format!("report run.db --format {format}"));
        report.prints("Leaderboard").prints("Best beyond chance");
    }
    let by_size = project.rows("ranks --by tags.size");
    let by_size = fields_of_each(&by_size, "tags.size value trials rank_high");
    assert_eq!(by_size, ["<big> 0.75 80 1", "small 0.2375 80 2"]);

    project
        .ok("report run.db --metric structure")
        .prints("1–4 low plain")
        .prints("No row is best beyond chance");
    project
        .ok("report run.db --by task")
        .prints("1–1 top strict 100% (");
}

#[test]
fn a_pivoted_table_stands_alone() {
    let project = four_cells();
    project
        .ok("report run.db --pivot condition --format md")
        .prints("| model | plain | strict |")
        .prints("| top | 50.0 (34.3–65.7) | **100 (89.5–100)** |")
        .prints("n = 40 trials for each figure")
        .prints("95% Wilson intervals")
        .never_prints("Methods");
    project
        .ok("report run.db --pivot tags.size --format latex")
        .prints(r"\toprule condition & small & \textless{}big\textgreater{} \\")
        .prints(r"& \textbf{100 (89.5--100)} \\")
        .never_prints("documentclass");
    project
        .ok("report run.db --pivot model --metric structure --format latex")
        .prints("No figure is above all others")
        .never_prints("textbf");
}

#[test]
fn what_cannot_be_ranked_or_pivoted_is_refused() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.ok(RUN).never_prints("Leaderboard");
    let cases = [
        (
            "report --metric decision",
            "no finished trial of this run has it",
        ),
        (
            "report --metric field[/taem]",
            "did you mean `field[/team]`?",
        ),
        ("report --pivot task", "one task cannot tell cells apart"),
        (
            "report --pivot model --format json",
            "use --format md, latex or text",
        ),
        ("report --pivot tags.size", "the tag `size`"),
        (
            "export --table ranks --by task",
            "one task cannot tell cells apart",
        ),
        ("export --metric f1", "does not apply to `rates`"),
    ];
    for (command, error) in cases {
        let refused = project.exits(2, &format!("{command} run.db")).says(error);
        assert_eq!(refused.stdout, "");
    }
}

#[test]
fn ranks_hold_within_each_group_even_where_the_rows_pool_them() {
    let simulator = wrong_when(|request| is_for(request, "a") == (task_of(request) < 20));
    let tasks = (0..40).map(|number| {
        let id = format!("t{number}");
        let group = if number < 20 { "trap" } else { "control" };
        json!({ "id": id, "group": group, "input": { "text": id }, "expect": { "team": "billing" } })
    });
    let project = Project::new(&simulator, 0);
    project.write_lines("suite/tasks.jsonl", tasks).manifest(
        "",
        &(model("a", &simulator, "") + &model("b", &simulator, "")),
    );
    project.ok(RUN).prints("within each group");

    let ranks = project.rows("ranks --by model");
    let expected = ["b trap 1", "a trap 2", "a control 1", "b control 2"];
    assert_eq!(fields_of_each(&ranks, "model group rank_high"), expected);
}

#[test]
fn only_the_tasks_that_every_cell_finished_are_ranked() {
    let simulator = Simulator::start(|request| match (is_for(request, "b"), task_of(request)) {
        (true, 11) => no_credit(),
        (false, 11) => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 12);
    project.manifest(
        "",
        &(model("a", &simulator, "") + &model("b", &simulator, "")),
    );
    project.exits(3, "run suite --out run.db --concurrency 1");

    let trials = project.rows("trials");
    let pending = trials.iter().filter(|trial| trial["status"] == "pending");
    let left_out = pending
        .map(|trial| fields(trial, "task"))
        .collect::<BTreeSet<_>>()
        .len();
    let ranks = fields_of_each(&project.rows("ranks"), "value trials tasks_left_out");
    let expected = format!("1.0 {} {left_out}", 12 - left_out);
    assert_eq!(ranks, [expected.as_str(); 2]);
    project
        .ok("report run.db")
        .prints("success on shared tasks")
        .prints(&format!(
            "that every cell finished, and leaves out {left_out}."
        ));
}
