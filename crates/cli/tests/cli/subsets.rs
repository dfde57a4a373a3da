//! Runs of a part of a suite: what the flags choose, the ids that they keep, and who says so.

use std::collections::BTreeSet;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

const CONDITIONS: &str = "
    [conditions.plain]
    output = 'prompt_only'
    tags = { format = 'text' }

    [conditions.strict]
    output = 'json_schema'
    tags = { format = 'json' }
";

/// `tickets` has t0 to t5, and `mails` t0, t6 and t7. Even tasks are in German, and odd ones in
/// English, but for t7 in French.
fn two_families(simulator: &Simulator, top: &str, rest: &str) -> Project {
    let task = |number: usize| {
        let id = format!("t{number}");
        let lang = if number == 7 {
            "fr"
        } else {
            ["de", "en"][number % 2]
        };
        let expect = json!({ "team": "billing" });
        json!({ "id": id, "input": { "text": id }, "tags": { "lang": lang }, "expect": expect })
    };
    let mails = FAMILY
        .replace("tickets", "mails")
        .replace("tasks.", "mails.");
    let project = Project::new(simulator, 0);
    project
        .write_lines("suite/tasks.jsonl", (0..6).map(task))
        .write_lines("suite/mails.jsonl", [0, 6, 7].map(task))
        .manifest(top, &format!("{mails}{}{rest}", model("m", simulator, "")));
    project
}

/// The distinct values of an SQL expression over the trials of a new run with these flags.
fn of_run(project: &Project, flags: &str, expression: &str) -> BTreeSet<String> {
    let _ = std::fs::remove_file(project.path("run.db"));
    project.ok(&format!("{RUN} {flags}"));
    let sql = format!(
        "SELECT group_concat({expression}, ' ') FROM trial
         JOIN task ON task.id = trial.task JOIN cell ON cell.id = trial.cell"
    );
    let values: String = project.query(&sql);
    values.split(' ').map(str::to_owned).collect()
}

fn tasks_of(project: &Project, flags: &str) -> String {
    Vec::from_iter(of_run(
        project,
        flags,
        "substr(family, 1, 1) || '/' || name",
    ))
    .join(" ")
}

#[test]
fn repeats_of_a_flag_widen_and_different_flags_narrow() {
    let simulator = always_right();
    let project = two_families(&simulator, "", CONDITIONS);
    for (flags, tasks) in [
        ("--task t0", "m/t0 t/t0"),
        ("--task mails/t0 --task t3", "m/t0 t/t3"),
        ("--task t0 --task t1 --family mails", "m/t0"),
        ("--tag lang=fr --tag lang=en", "m/t7 t/t1 t/t3 t/t5"),
        ("--tag lang=en --tag format=json --limit 2", "t/t1 t/t3"),
    ] {
        assert_eq!(tasks_of(&project, flags), tasks, "{flags}");
    }
    assert_eq!(
        project.query::<String>("SELECT group_concat(condition) FROM cell"),
        "strict"
    );
}

#[test]
fn a_name_that_the_suite_lacks_stops_the_run_before_any_call() {
    let simulator = always_right();
    let project = two_families(&simulator, "", CONDITIONS);
    project.set_aside_for_dev("t5");
    for (flags, words) in [
        ("--task t1 --task tickets/t11", "did you mean `tickets/t1`?"),
        ("--task t5", "`t5` is a dev task"),
        ("--family mail", "no family `mail`: did you mean `mails`?"),
        ("--condition strikt", "did you mean `strict`?"),
        ("--tag langs=de", "did you mean `lang`?"),
        ("--tag lang=it", "use one of: de, en, fr"),
        ("--tag lang", "NAME=VALUE"),
        ("--family tickets --tag lang=fr", "no task meets all"),
        ("--condition plain --tag format=json", "no cell meets all"),
        ("--sample 0", "--sample"),
        ("--failed-in nowhere.db", "no run file `nowhere.db`"),
    ] {
        project.exits(2, &format!("{RUN} {flags}")).says(words);
    }
    assert!(simulator.requests().is_empty());
    assert!(!project.path("run.db").exists());
}

#[test]
fn a_sample_is_spread_and_holds_every_smaller_one() {
    let simulator = always_right();
    let project = two_families(&simulator, "", "");
    let sample = |size: usize| of_run(&project, &format!("--sample {size}"), "family || name");
    let mut smaller = BTreeSet::new();
    for (size, mails) in [(2, 1), (4, 2), (6, 3), (8, 3), (50, 3)] {
        let drawn = sample(size);
        assert_eq!(drawn.len(), size.min(9));
        let of_mails = drawn.iter().filter(|name| name.starts_with("mails"));
        assert_eq!(of_mails.count(), mails);
        assert!(drawn.is_superset(&smaller), "{drawn:?}");
        smaller = drawn;
    }

    let before = sample(4);
    let tasks = project.read("suite/tasks.jsonl");
    project.write(
        "suite/tasks.jsonl",
        Vec::from_iter(tasks.lines().rev()).join("\n"),
    );
    assert_eq!(sample(4), before);
    project.edit("suite/suite.toml", "format = 1", "format = 1\nseed = 5");
    assert_ne!(sample(4), before);
}

#[test]
fn trials_keep_the_ids_of_a_whole_run() {
    let simulator = always_right();
    let first = model("a", &simulator, "platform = 'openai'");
    let twin = first.replace("[models.a]", "[models.twin]") + "tags = { size = 'small' }\n";
    let conditions = "
        [conditions.first]
        output = 'json_schema'
        adapt_schema = true

        [conditions.again]
        output = 'json_schema'
        adapt_schema = true

        [conditions.repairing]
        output = 'prompt_only'
        repairs = 1
    ";
    let project = two_families(&simulator, "", "");
    let plain = model("m", &simulator, "");
    let others = format!("{first}\n{twin}{conditions}");
    project.edit("suite/suite.toml", &plain, &others);

    let identity = "model || condition || family || name || trial.id";
    let whole = of_run(&project, "", identity);
    std::fs::rename(project.path("run.db"), project.path("whole.db")).unwrap();
    let calls = simulator.requests().len();
    for flags in [
        "--condition again",
        "--tag size=small --sample 3",
        "--family tickets --condition repairing",
    ] {
        let part = of_run(&project, &format!("{flags} --reuse whole.db"), identity);
        assert!(
            part.is_subset(&whole) && part.len() < whole.len(),
            "{flags}"
        );
    }
    assert_eq!(simulator.requests().len(), calls);
}

#[test]
fn a_preflight_tries_the_chosen_families_if_they_have_dev_tasks() {
    let simulator = always_right();
    let project = two_families(&simulator, "preflight = true", "");
    project.set_aside_for_dev("t5");
    assert_eq!(tasks_of(&project, "--task t6"), "m/t6 t/t5");
    project.edit(
        "suite/mails.jsonl",
        r#""id":"t7""#,
        r#""id":"t7","split":"dev""#,
    );
    assert_eq!(tasks_of(&project, "--task t6"), "m/t6 m/t7");
}

#[test]
fn shards_of_one_subset_merge_and_resume() {
    let simulator = always_right();
    let project = two_families(&simulator, "", CONDITIONS);
    project.ok("run suite --sample 4 --condition strict --shard 1/2 --out 1.db");
    project.ok("run suite --family mails --condition strict --shard 2/2 --out other.db");
    project.exits(2, "merge 1.db other.db --out run.db");
    project.ok("merge 1.db --allow-missing --out run.db");
    project
        .ok("resume run.db")
        .never_says("changed")
        .prints("4 of its 9 tasks in 1 of its 2 cells");
    assert_eq!(project.count("trials WHERE success"), 4);
}

#[test]
fn failed_in_takes_failures_and_errors_of_the_same_cells() {
    let simulator = Simulator::start(|request| match task_of(request) {
        1 => request.reply(WRONG),
        2 => Response::error(400, "too long"),
        3 if request.body.contains("json_schema") => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let project = two_families(&simulator, "", CONDITIONS);
    project.ok("run suite --out old.db");
    for (flags, tasks) in [
        ("old.db", "t/t1 t/t2 t/t3"),
        ("old.db --condition plain", "t/t1 t/t2"),
        (
            "old.db:condition=strict --condition plain",
            "t/t1 t/t2 t/t3",
        ),
        ("old.db --tag lang=en --limit 1", "t/t1"),
    ] {
        assert_eq!(tasks_of(&project, &format!("--failed-in {flags}")), tasks);
    }

    project.write("labels.jsonl", r#"{"id":"t1","expect":{"team":"sales"}}"#);
    project.ok("rescore old.db --labels tickets=labels.jsonl --name mended");
    assert_eq!(
        tasks_of(&project, "--failed-in old.db:scoring=mended"),
        "t/t2 t/t3"
    );

    project.edit("suite/tasks.jsonl", r#""id":"t3""#, r#""id":"renamed""#);
    project
        .ok("validate suite --failed-in old.db")
        .says("the suite no longer has 1 task that did not succeed: tickets/t3")
        .says("scoring=mended")
        .prints("2 of its 9 tasks");
}

#[test]
fn nothing_failed_is_no_error_but_an_unrelated_run_is() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.ok("run suite --out old.db");
    project
        .ok("run suite --failed-in old.db --out run.db --gate success>=1")
        .prints("Nothing to run");
    project
        .ok("validate suite --failed-in old.db")
        .prints("0 of its 2 tasks");
    assert!(!project.path("run.db").exists());

    project.edit("suite/suite.toml", "families.tickets", "families.others");
    project
        .exits(2, "run suite --failed-in old.db")
        .says("old.db has no trial of any task of this suite");
    assert_eq!(simulator.requests().len(), 2);
}

#[test]
fn every_output_says_that_it_saw_a_subset_chosen_for_failing() {
    let simulator = wrong_when(|request| request.number < 12 && task_of(request) < 3);
    let project = Project::new(&simulator, 6);
    project.manifest("", &(model("m", &simulator, "") + CONDITIONS));
    project.ok("run suite --out runs/old.db");
    for command in [
        "run suite --failed-in old --out runs/new.db",
        "report new",
        "report new --format md",
        "report new --format latex",
        "report new --format html",
        "report new --format json",
        "report new --format junit",
        "report new --pivot condition",
        "compare old new",
        "compare old new --format json",
        "history test",
    ] {
        project
            .ok(command)
            .prints("a subset of the suite, 3 of its 6 tasks")
            .prints("biased upward");
    }
    project.ok("list").prints("3 of 6 tasks");
    project.ok("export new").says("a subset of the suite");
    project
        .ok("compare old new --format csv")
        .says("biased upward");
    for (code, command) in [
        (0, "report new --gate success>=1"),
        (5, "compare old new --allow-missing --no-worse 0.9"),
    ] {
        let command = format!("{command} --format json");
        let answer = project.exits(code, &command).json();
        let notes = answer["gates"][0]["notes"].to_string();
        assert!(
            notes.contains("a subset") && notes.contains("biased upward"),
            "{notes}"
        );
    }
    project.ok("report old").never_prints("subset");
}

#[test]
fn a_second_try_of_what_failed_never_shows_a_gain() {
    // Nothing is mended: each task merely has the other luck the second time.
    let simulator = wrong_when(|request| request.number < 60 && task_of(request).is_multiple_of(2));
    let project = Project::new(&simulator, 60);
    project.ok("run suite --out runs/old.db");
    project.ok("run suite --out runs/new.db --failed-in old");
    project
        .ok("compare old new")
        .prints("On the 30 tasks that got a second try, success went from 0% to 100%")
        .prints("only a run of the whole suite");
    for sides in ["old new", "new old"] {
        let answer = project.ok(&format!("compare {sides} --format json")).json();
        assert!(!answer["answer"].to_string().contains("new side is"));
        for row in items(&answer["pairs"][0]["rows"]) {
            assert_eq!(row["distinguishable"], false);
        }
    }
    project.exits(1, "compare old new --allow-missing --gate success.diff>=0");

    // Two tries of the same tasks are a fair comparison.
    project.ok("run suite --out runs/again.db --failed-in old");
    project.ok("compare new again --no-worse 0.2");
}

#[test]
fn validate_names_the_margin_at_which_no_worse_begins_to_pass() {
    let simulator = always_right();
    for (top, margin, smaller) in [
        ("", "0.308", "0.307"),
        ("cluster = 'family'", "0.77", "0.769"),
    ] {
        let project = two_families(&simulator, top, "");
        project
            .ok("validate suite")
            .prints(&format!("could pass is {margin},"));
        project.ok("run suite --out a.db");
        project.ok("run suite --out b.db");
        project.ok(&format!("compare a.db b.db --no-worse {margin}"));
        project.exits(5, &format!("compare a.db b.db --no-worse {smaller}"));
    }

    let project = Project::new(&simulator, 11);
    project.edit(
        "suite/tasks.jsonl",
        r#""id":"t"#,
        r#""group":"main","id":"t"#,
    );
    project.edit(
        "suite/tasks.jsonl",
        r#""main","id":"t0"#,
        r#""lone","id":"t0"#,
    );
    project
        .ok("validate suite")
        .prints("is none for lone and 0.278 for main,");
}
