//! Repairs, and the preflight.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn only_what_is_worth_asking_again_is_asked_and_the_first_try_keeps_its_verdicts() {
    let simulator = Simulator::start(|request| {
        match (task_of(request), request.body.contains("required format")) {
            (0, false) => request.reply(r#"{"about": 1}"#),
            (1, _) => request.reply("```json\n{\"team\": \"Billing\"}\n```"),
            (2, _) if request.json()["max_tokens"] == 50 => {
                Response::chat(json!({ "content": "{\"te" }), "length")
            }
            (3, _) => Response::chat(json!({ "refusal": "No." }), "stop"),
            (4, _) => request.reply(WRONG),
            (5, _) => request.reply("never JSON"),
            (6, false) => request.reply(""),
            (6, true) => busy(500),
            _ => request.reply(RIGHT),
        }
    });
    let project = Project::new(&simulator, 8);
    let model = model(
        "m",
        &simulator,
        "max_output_tokens = 50\nprice = { input = 0, output = 500 }",
    );
    project.manifest(
        "",
        &(model + "[conditions.c]\noutput = 'prompt_only'\nrepairs = 2"),
    );
    project
        .ok("run suite --out run.db --retries 0")
        .prints("12.5% 1/8 50.0% 4/8")
        .prints("Repairs added 5 calls (cost: $0.04 + 1 unknown)");

    let outcomes = |scoring| -> Vec<_> {
        let mut trials = project.rows(&format!("trials --scoring {scoring}"));
        trials.sort_by_key(|trial| fields(trial, "task"));
        trials
            .iter()
            .map(|trial| fields(trial, "calls success success_repaired"))
            .collect()
    };
    let expected = [
        "2 false true",
        "1 false true",
        "2 false true",
        "1 false false",
        "1 false false",
        "3 false false",
        "2 false false",
        "1 true true",
    ];
    assert_eq!(outcomes("frozen"), expected);
    let repair = simulator
        .requests()
        .into_iter()
        .rfind(|request| task_of(request) == 0)
        .unwrap();
    assert_eq!(
        fields(&repair.json()["messages"][1], "role content"),
        r#"assistant {"about": 1}"#
    );
    assert!(
        repair.body.contains("missing_field at /team")
            && repair.body.contains("wrong_type at /about")
            && !repair.body.contains("billing")
    );
    project
        .write("v.toml", "format = 1\nname = 'other'\ntolerate = ['bound']")
        .ok("rescore run.db --verifier v.toml");
    assert_eq!(outcomes("other"), expected);
}

#[test]
fn a_repair_resumes_and_under_strict_tool_it_answers_the_call() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.call_tools(&[("submit_answer", json!({}))]),
        1 => Response::error(402, "no credit"),
        _ => request.call_tools(&[("submit_answer", json!({ "team": "billing" }))]),
    });
    let project = Project::new(&simulator, 1);
    project.write("suite/again.md", "Mend: {{ errors }}\n");
    project
        .manifest(
            "",
            &(model("m", &simulator, "")
                + "[conditions.c]\noutput = 'strict_tool'\nrepairs = 1\nrepair_prompt = 'again.md'"),
        )
        .exits(3, RUN);
    project.ok("resume run.db");
    assert!(
        fields(
            &simulator.requests()[2].json()["messages"][2],
            "role tool_call_id content"
        )
        .starts_with("tool call_0 Mend: - missing_field")
    );
    assert_eq!(
        fields(&project.trial("t0"), "calls success success_repaired"),
        "3 false true"
    );
    project
        .write("suite/again.md", "{{ expect }}")
        .exits(2, "validate suite")
        .says("may use only {{ errors }}");
}

#[test]
fn a_cell_that_fails_its_preflight_is_left_out_with_the_evidence_and_never_shown_as_zero() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let simulator = Simulator::start(move |request| {
        match request.body.contains("json_schema") && !mended.load(Ordering::SeqCst) {
            true => Response::error(400, "this format is not supported"),
            false => request.reply(RIGHT),
        }
    });
    let project = Project::new(&simulator, 5);
    let conditions =
        "[conditions.plain]\noutput = 'prompt_only'\n[conditions.strict]\noutput = 'json_schema'";
    project.manifest(
        "preflight = true\nrepeats = 2",
        &(model("m", &simulator, "price = { input = 0, output = 500 }") + conditions),
    );
    project.exits(2, RUN).says("`preflight` needs tasks");
    project.edit(
        "suite/tasks.jsonl",
        r#""id":"t0""#,
        r#""id":"t0","split":"dev""#,
    );
    project
        .ok(RUN)
        .says("8/8 done")
        .prints("m × strict: compatibility not established")
        .prints("this format is not supported");

    assert_eq!(simulator.count(), 2 + 8);
    assert!(
        simulator.requests()[..2]
            .iter()
            .all(|request| task_of(request) == 0)
    );
    assert!(
        project
            .rows("rates")
            .iter()
            .all(|row| fields(row, "condition n pending") == "plain 8 0")
    );
    assert_eq!(
        project
            .rows("cost")
            .iter()
            .map(|row| fields(row, "condition calls known_usd"))
            .collect::<Vec<_>>(),
        ["plain 9 0.09", "strict 1 0"]
    );
    assert_eq!(
        (
            project.count("calls WHERE purpose = 'preflight'"),
            project.count("trials")
        ),
        (2, 8)
    );
    project
        .exits(1, "report run.db --gate success>=0")
        .says("compatibility was not established");
    project.ok("resume run.db").says("The run is finished");
    is_mended.store(true, Ordering::SeqCst);
    project
        .ok("resume run.db --retry-errors")
        .prints("16 trials; 16 replied");
}

#[test]
fn a_repair_that_got_no_reply_is_flagged_and_can_be_asked_again() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply("{}"),
        1 => busy(500),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &(model("m", &simulator, "") + "[conditions.c]\noutput = 'prompt_only'\nrepairs = 1"),
    );
    project
        .ok("run suite --out run.db --retries 0")
        .prints("The repair of 1 trial got no reply")
        .says("--retry-errors");
    assert!(
        !project
            .ok("resume run.db --retry-errors")
            .says("1/1 done")
            .stdout
            .contains("got no reply")
    );
    assert_eq!(
        fields(&project.trial("t0"), "calls success success_repaired"),
        "3 false true"
    );
}

#[test]
fn a_provider_that_is_down_at_the_start_does_not_fail_the_preflight() {
    let simulator = Simulator::start(|request| {
        if request.number < 2 {
            busy(503)
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 3);
    project.manifest("preflight = true", &model("m", &simulator, ""));
    project.edit(
        "suite/tasks.jsonl",
        r#""id":"t0""#,
        r#""id":"t0","split":"dev""#,
    );
    project
        .ok("run suite --out run.db --retries 0")
        .says("answering again")
        .prints("100% 2/2");
}
