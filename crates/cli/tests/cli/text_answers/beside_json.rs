//! Prose and JSON as conditions of one family, with one label.

use std::collections::HashMap;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use super::{EXTRACT, outcomes, project, verifier};
use crate::support::*;

const BOTH_FORMS: &str = "
    schema = 'schema.json'
    variants.prose = { answer = 'text', answer_at = '/team' }

    [conditions.json]
    output = 'json_schema'

    [conditions.prose]
    output = 'prompt_only'
    variant = 'prose'
";

fn both_forms(simulator: &Simulator, checks: &str) -> Project {
    let label = json!({ "team": "billing", "about": "a refund" });
    project(
        simulator,
        &[label],
        BOTH_FORMS,
        &format!("{EXTRACT}\n{checks}"),
    )
}

/// Both forms name the right team, and the JSON is wrong in its other field.
fn answering() -> Simulator {
    Simulator::start(|request| match request.json().get("response_format") {
        Some(_) => request.reply(json!({ "team": "billing", "about": "nothing" })),
        None => request.reply("It is about money.\nAnswer: *Billing*."),
    })
}

fn by_condition(project: &Project, scoring: &str) -> [Value; 2] {
    let mut trials = project.rows(&format!("trials --scoring {scoring}"));
    trials.sort_by_key(|trial| fields(trial, "condition"));
    trials.try_into().unwrap()
}

#[test]
fn under_answer_at_nothing_that_needs_another_place_applies() {
    let checks = r#"
        vote = "/about"
        rules = [
          { name = "field", layer = "semantics", assert = 'size(output.about) > 9' },
          { name = "has", layer = "structure", assert = 'has(output.about) && text == ""' },
          { name = "index", layer = "semantics", assert = '"about" in output && text == ""' },
          { name = "label", layer = "semantics", when = 'expect["about"] != ""', assert = 'false' },
          { name = "path", layer = "semantics", assert = 'false', path = "/about" },
        ]
        scores = [
          { name = "about", value = 'double(size(output.about))' },
          { name = "team", value = 'double(size(output.team))' },
        ]
        decisions = [{ name = "route", when = 'output.about == "a refund"' }]
    "#;
    let simulator = answering();
    let project = both_forms(&simulator, checks);
    project
        .write(
            "suite/prompt.md",
            "<{{ input.text }}>{% if schema %} As {{ schema }}{% endif %}",
        )
        .edit(
            "suite/tasks.jsonl",
            r#""expect""#,
            r#""decision":"route","expect""#,
        )
        .ok(RUN)
        .never_says("warning");

    let [json, prose] = by_condition(&project, "frozen");
    assert_eq!(
        fields(&json, "structure semantics decision"),
        "fail fail fail"
    );
    assert_eq!(items(&json["findings"]).len(), 7);
    assert_eq!(
        fields(&prose, "structure semantics decision success"),
        "pass pass n/a true"
    );
    assert_eq!(outcomes(&[prose]), [r#"{"team":"billing"}"#]);
    let shown: Vec<_> = bodies(&simulator)
        .iter()
        .map(|body| body.contains("enum"))
        .collect();
    assert_eq!(shown.iter().filter(|has_schema| **has_schema).count(), 1);

    let within = r#"
        rules = [{ name = "team", layer = "semantics", assert = 'output.team == "sales"' }]
        decisions = [{ name = "route", when = 'output.team == "billing"' }]
    "#;
    project
        .write(
            "within.toml",
            verifier("within", &format!("{EXTRACT}{within}")),
        )
        .ok("rescore run.db --verifier within.toml");
    let [_, prose] = by_condition(&project, "within");
    assert_eq!(fields(&prose, "semantics decision"), "fail pass");
}

#[test]
fn a_judge_is_heard_only_on_the_place() {
    let judge = Simulator::start(|request| {
        let verdicts = HashMap::from([("/team", "right"), ("/about", "wrong")]);
        request.reply(json!({ "reason": "Scripted.", "fields": verdicts }))
    });
    let checks = format!(
        "[judge]
        model = {{ provider = 'openai-compatible', model = 'j', base_url = '{}' }}
        rubric = 'rubric.md'
        inferred = ['/team', '/about']",
        judge.base_url()
    );
    let simulator = answering();
    let project = both_forms(&simulator, &checks);
    project.write("suite/rubric.md", "Be fair.").ok(RUN);
    project.ok("judge run.db --name judged");
    let verdicts = fields_of_each(&by_condition(&project, "judged"), "judge");
    assert_eq!(verdicts, ["fail", "pass"]);
}
