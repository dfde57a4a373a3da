//! The report's figures, its forms, and gates.

use std::sync::atomic::{AtomicUsize, Ordering};

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn first_row(project: &Project) -> Value {
    project.ok("report run.db --format json").json()["rows"][0].clone()
}

/// Of ten trials: four right, two fenced, one wrong, one fenced and wrong, one cut off, and one error.
fn mixed() -> Project {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => request.reply(format!("```\n{RIGHT}\n```")),
        2 => request.reply(WRONG),
        3 => request.reply(format!("```\n{WRONG}\n```")),
        4 => Response::chat(json!({ "content": "{" }), "length"),
        5 => Response::error(400, "</td><b>x</b> & \u{1b}[2J"),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    project
        .manifest(
            "",
            &model("m", &simulator, "price = { input = 0, output = 400 }"),
        )
        .ok(RUN);
    project
}

#[test]
fn failures_are_split_and_second_figures_are_labelled() {
    let project = mixed();
    let row = first_row(&project);
    assert_eq!(
        row["failures"],
        json!({ "no_reply": 0, "request_refused": 1, "representation_only": 2, "wrong_in_substance": 2, "not_judged": 1 })
    );
    let shares = [
        &row["rates"]["success"],
        &row["success_among_replies"],
        &row["success_among_valid"],
        &row["causes"][0]["success_if_tolerated"],
        &row["fields"]["/team"],
    ];
    assert_eq!(
        shares.map(|share| fields(share, "passed n")),
        ["4 10", "4 9", "4 5", "6 10", "6 8"]
    );
    assert_eq!(fields(&row, "cost_per_success input_tokens"), "0.018 900");
    let output = project
        .ok("report run.db")
        .prints("Diagnostic, not a result")
        .prints("code_fence 40.0% 4/10 (16.8–68.7) 60.0% 6/10");
    output
        .prints("requested m-id from openai-compatible; returned simulated")
        .prints("does not prove which checkpoint")
        .prints("was frozen with the run");
}

#[test]
fn repeats_show_tasks_that_always_pass_and_outputs_that_agree() {
    let seen = AtomicUsize::new(0);
    let simulator = Simulator::start(move |request| {
        request.reply(
            if task_of(request) == 1 && seen.fetch_add(1, Ordering::SeqCst) == 0 {
                WRONG
            } else {
                RIGHT
            },
        )
    });
    let project = Project::new(&simulator, 2);
    project
        .ok("run suite --out run.db --repeats 3")
        .prints("83.3% 5/6");
    let repeats = &first_row(&project)["repeats"];
    assert_eq!(
        [&repeats["pass_all"], &repeats["same_output"]].map(|share| fields(share, "passed n")),
        ["1 2", "1 2"]
    );
    assert_eq!(fields(repeats, "pass_some pass_none"), "1 0");
    assert_eq!(
        [0, 1, 2].map(|k| format!("{:.3}", repeats["pass_k"][k].as_f64().unwrap())),
        ["0.833", "0.667", "0.500"]
    );
}

#[test]
fn stated_confidence_gets_a_brier_score_and_a_reliability_table() {
    let answers = [
        ("billing", 1.0),
        ("sales", 0.9),
        ("sales", 0.3),
        ("billing", 70.0),
    ];
    let simulator = Simulator::start(move |request| {
        request.reply(
            json!({ "team": answers[task_of(request)].0, "sure": answers[task_of(request)].1 }),
        )
    });
    let project = Project::new(&simulator, 4);
    project
        .write("suite/schema.json", "{}")
        .write("suite/v.toml", "format = 1\nconfidence = '/sure'");
    project
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""))
        .ok(RUN);
    project
        .ok("report run.db")
        .prints("0.300 (n=3) 0.2–0.4 30.0% 0% 0/1")
        .prints("0.8–1.0 95.0% 50.0% 1/2");
}

#[test]
fn every_form_is_the_same_each_time_and_keeps_foreign_text_inert() {
    let project = mixed();
    project
        .write(
            "v.toml",
            "format = 1\nname = '<b>_x_|$%&</b>'\ntolerate = ['bound']",
        )
        .ok("rescore run.db --verifier v.toml");
    for (format, name) in [
        ("text", "<b>_x_|$%&</b>"),
        ("json", "<b>_x_|$%&</b>"),
        ("md", r"\<b\>\_x\_\|\$%\&\</b\>"),
        ("latex", r"<b>\_x\_|\$\%\&</b>"),
        ("html", "&lt;b&gt;_x_|$%&amp;&lt;/b&gt;"),
        ("junit", "&lt;b&gt;_x_|$%&amp;&lt;/b&gt;"),
    ] {
        let command = format!("report run.db --format {format} --scoring <b>_x_|$%&</b>");
        let text = project.ok(&command).prints(name).stdout;
        assert_eq!(project.ok(&command).stdout, text);
        assert!(
            text.contains("post") && !text.contains('\u{1b}'),
            "{format}"
        );
        assert!(
            ["text", "json", "latex"].contains(&format) || !text.contains("<b>x</b>"),
            "{format}"
        );
    }
    project.ok("report run.db -o report.xml");
    assert!(
        project
            .read("report.xml")
            .contains(r#"tests="10" failures="5" errors="1" skipped="0""#)
    );
}

#[test]
fn text_fits_a_hundred_columns_whatever_the_names() {
    let simulator = Simulator::start(|request| {
        request.reply(if task_of(request) == 0 {
            "{\"a-very-long-unknown-field-name-from-the-model\": 1}"
        } else {
            RIGHT
        })
    });
    let project = Project::new(&simulator, 3);
    let conditions =
        "[conditions.a-rather-long-name-for-a-condition]\noutput = 'prompt_only'\nrepairs = 1";
    project
        .manifest(
            "repeats = 2",
            &(model(&"long-model-name-".repeat(5), &simulator, "") + conditions),
        )
        .ok(RUN);
    let text = project
        .ok("report run.db --by model,condition,family,task")
        .stdout;
    assert_eq!(text.lines().find(|line| line.chars().count() > 100), None);
}

#[test]
fn a_gate_holds_every_row_to_a_rate_a_lower_end_or_each_task() {
    let simulator = Simulator::start(|request| {
        request.reply(if task_of(request) == 7 { WRONG } else { RIGHT })
    });
    let project = Project::new(&simulator, 20);
    project
        .exits(1, "run suite --out run.db --repeats 5 --gate success>=0.96")
        .says("m × prompt_only has 0.9500");
    for (gate, code) in [
        ("success>=0.95", 0),
        ("success>0.95", 1),
        ("success>=95%", 0),
        ("structure>=1", 0),
        ("success.low>=0.9", 1),
        ("decision>=0", 1),
        ("succes>=1", 2),
        ("success>=95", 2),
    ] {
        project.exits(code, &format!("report run.db --gate {gate}"));
    }
    project
        .exits(
            1,
            "report run.db --gate structure.each_task>=1 --gate success.each_task>=0.8",
        )
        .says("0/5 on its worst task, tickets/t7");
    project
        .write(
            "v.toml",
            "format = 1\n[[rules]]\nname = 'r'\nassert = 'output.nope'",
        )
        .ok("rescore run.db --verifier v.toml");
    project
        .exits(1, "report run.db --scoring v --gate structure>=0")
        .says("the verifier failed");
}

#[test]
fn a_gate_may_be_narrowed_to_a_model_or_a_condition() {
    let simulator = Simulator::start(|request| {
        let body = request.json();
        request.reply(
            if body["model"] == "good:8b" && body.get("response_format").is_some() {
                RIGHT
            } else {
                WRONG
            },
        )
    });
    let project = Project::new(&simulator, 2);
    let table = |name: &str| {
        format!(
            "[models.'{name}']\nprovider = 'vllm'\nmodel = '{name}'\nbase_url = '{}'\n",
            simulator.base_url()
        )
    };
    let rest = "[conditions.prompt]\noutput = 'prompt_only'\n[conditions.schema]\noutput = 'json_schema'\n\
                [[exclude]]\nmodel = 'bad'\ncondition = 'schema'\nreason = 'It has none.'";
    project.manifest("", &(table("good:8b") + &table("bad") + rest));
    for (filter, message) in [
        (
            "condition=shema",
            "no condition `shema`: did you mean `schema`?",
        ),
        ("model=bad,condition=schema", "the suite excludes it"),
        ("modle=bad", "did you mean `model`?"),
        ("model=bad,model=good:8b", "`model` is given twice"),
        ("schema", "is not KEY=VALUE"),
    ] {
        project
            .exits(2, &format!("{RUN} --gate {filter}:success>=0"))
            .says(message);
    }
    assert_eq!(
        (simulator.count(), project.path("run.db").exists()),
        (0, false)
    );
    project
        .ok(&format!("{RUN} --gate condition=schema:success>=1"))
        .says("holds");
    project.ok("report run.db --gate model=good:8b,condition=schema:success.each_task>=1");
    let failed = project
        .exits(1, "report run.db --gate model=good:8b:success>=1")
        .says("good:8b × prompt has 0.0000");
    assert!(!failed.stderr.contains("bad ×"), "{}", failed.stderr);
    project
        .exits(
            2,
            "report run.db --by model --gate condition=schema:success>=1",
        )
        .says("add condition to --by");
    project
        .exits(
            2,
            "compare run.db run.db --gate condition=schema:success.diff>=0",
        )
        .says("narrow the sides");
}

#[test]
fn an_unfinished_run_passes_no_gate() {
    let simulator = Simulator::start(|request| {
        if request.number == 3 {
            Response::error(402, "no credit")
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 5);
    project.exits(
        3,
        "run suite --out run.db --concurrency 1 --gate success>=0.5",
    );
    project
        .exits(1, "report run.db --gate success>=0.5")
        .says("unfinished, with 2 trials pending");
    project
        .exits(1, "compare run.db run.db --gate success.diff.high>=0")
        .says("unfinished");
    project
        .ok("resume run.db --gate success>=0.5")
        .says("holds");
}

#[test]
fn the_recorded_run_opens_whole_and_gives_the_readmes_figures() {
    let project = Project::empty();
    std::fs::copy(repository("runs/example.db"), project.path("run.db")).unwrap();
    let (readme, report) = (
        std::fs::read_to_string(repository("README.md")).unwrap(),
        project.ok("report run.db").stdout,
    );
    let table: Vec<_> = report
        .lines()
        .skip_while(|line| !line.starts_with("model"))
        .take_while(|line| !line.is_empty())
        .collect();
    assert!(
        table.len() > 2 && readme.contains(&table.join("\n")),
        "{report}"
    );
    assert_eq!(
        (project.rows("trials").len(), project.rows("calls").len()),
        (48, 48)
    );
    project
        .ok("compare run.db:condition=prompt run.db:condition=schema")
        .prints("12 shared tasks");
    project
        .write("v.toml", "format = 1\ntolerate = ['extra_field']")
        .ok("rescore run.db --verifier v.toml");
}
