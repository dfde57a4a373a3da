use repeval_core::{Cause, Decision, Reply, Stop};
use serde_json::{Value, json};

use crate::{Setting, verdicts};

fn should(decision: &str) -> Setting {
    let facts = json!({ "type": ["object", "null"], "properties": { "kind": { "enum": ["a"] } } });
    let mut setting = Setting::new(
        json!({ "properties": { "decision": { "enum": ["answer", "refuse", "unable"] }, "facts": facts }, "required": ["decision"] }),
    );
    let branch = |name: &str| Decision {
        name: name.to_owned(),
        refusal: name == "refuse",
        when: format!("output.decision == '{name}'"),
        null: (name != "answer")
            .then(|| "/facts".to_owned())
            .into_iter()
            .collect(),
        empty: (name != "answer")
            .then(|| "/findings".to_owned())
            .into_iter()
            .collect(),
        placeholders: vec!["unknown".into()],
    };
    setting.verifier.decisions = ["refuse", "unable", "answer"].map(branch).into();
    setting.task.labels.decision = Some(decision.to_owned());
    setting
}

fn refusal(facts: Value, findings: Value) -> Value {
    json!({ "decision": "refuse", "facts": facts, "findings": findings })
}

#[test]
fn a_default_filled_refusal_is_a_right_decision_and_one_fault_of_structure() {
    let mut setting = should("refuse").expecting(json!({ "facts": null, "findings": [] }));
    setting.finds(refusal(Value::Null, json!([])), "");
    let filled = refusal(
        json!({ "kind": "", "n": 0.0, "deep": [{ "ok": false, "who": "Unknown" }] }),
        json!([""]),
    );
    assert_eq!(
        verdicts(&setting.finds(
            &filled,
            "placeholder_value/facts placeholder_value/findings"
        )),
        "fail pass pass"
    );
    setting.verifier.tolerate = vec![Cause::PlaceholderValue];
    assert!(setting.score(&filled).verdicts.success());
}

#[test]
fn real_content_beside_a_refusal_is_a_mixed_response() {
    let score = should("refuse").finds(
        refusal(json!({ "kind": "a", "n": 0 }), json!(["x"])),
        "mixed_response/facts mixed_response/findings",
    );
    assert_eq!(verdicts(&score), "pass n/a fail");
}

#[test]
fn each_way_to_decide_wrongly_has_its_cause() {
    for (expected, output, causes) in [
        (
            "answer",
            json!({ "decision": "refuse" }),
            "unnecessary_refusal",
        ),
        ("refuse", json!({ "decision": "answer" }), "missed_refusal"),
        ("answer", json!({ "decision": "unable" }), "wrong_decision"),
        ("answer", json!({}), "missing_field/decision no_decision"),
        (
            "refuse",
            json!({ "decision": "REFUSE" }),
            "enum_case/decision",
        ),
    ] {
        should(expected).finds(output, causes);
    }
    assert_eq!(
        verdicts(&should("refuse").finds("No.", "not_json")),
        "fail n/a unscored"
    );
}

#[test]
fn a_providers_refusal_states_the_refusal_branch_and_is_no_success() {
    for (expected, verdict) in [
        ("refuse", "unscored n/a pass"),
        ("answer", "unscored n/a fail"),
    ] {
        let score = should(expected).judge(Reply {
            stop: Stop::Refusal,
            ..Reply::default()
        });
        assert_eq!(
            (
                verdicts(&score).as_str(),
                score.stated_decision.as_deref(),
                score.verdicts.success()
            ),
            (verdict, Some("refuse"), false)
        );
    }
}
