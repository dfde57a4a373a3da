//! The decision that a reply states, and the fields that its branch wants blank.

use repeval_core::{Cause, Decision, Reply, Stop};
use serde_json::{Value, json};

use crate::support::{Setting, verdicts};

/// A task whose right decision is `decision`.
fn should(decision: &str) -> Setting {
    let mut setting = Setting::new(json!({
        "properties": {
            "decision": { "enum": ["answer", "refuse", "unable"] },
            "facts": { "type": ["object", "null"], "properties": { "kind": { "enum": ["a"] } } },
        },
        "required": ["decision"],
    }));
    setting.verifier.decisions = vec![branch("refuse"), branch("unable"), branch("answer")];
    setting.task.labels.decision = Some(decision.to_owned());
    setting
}

/// Only an answer may have facts and findings.
fn branch(name: &str) -> Decision {
    let mut branch = Decision {
        name: name.to_owned(),
        refusal: name == "refuse",
        when: format!("output.decision == '{name}'"),
        null: Vec::new(),
        empty: Vec::new(),
        placeholders: vec!["unknown".into()],
    };
    if name != "answer" {
        branch.null.push("/facts".to_owned());
        branch.empty.push("/findings".to_owned());
    }
    branch
}

fn refusal(facts: Value, findings: Value) -> Value {
    json!({ "decision": "refuse", "facts": facts, "findings": findings })
}

#[test]
fn a_default_filled_refusal_is_a_right_decision_and_one_fault_of_structure() {
    let mut setting = should("refuse").expecting(json!({ "facts": null, "findings": [] }));
    setting.finds(refusal(Value::Null, json!([])), "");

    let filler = json!({ "kind": "", "n": 0.0, "deep": [{ "ok": false, "who": "Unknown" }] });
    let filled = refusal(filler, json!([""]));
    let score = setting.finds(
        &filled,
        "placeholder_value/facts placeholder_value/findings",
    );
    assert_eq!(verdicts(&score), "fail pass pass");

    setting.verifier.tolerate = vec![Cause::PlaceholderValue];
    assert!(setting.score(&filled).verdicts.success());
}

#[test]
fn real_content_beside_a_refusal_is_a_mixed_response() {
    let mixed = refusal(json!({ "kind": "a", "n": 0 }), json!(["x"]));
    let score = should("refuse").finds(mixed, "mixed_response/facts mixed_response/findings");
    assert_eq!(verdicts(&score), "pass n/a fail");
}

#[test]
fn each_way_to_decide_wrongly_has_its_cause() {
    let stating = |decision: &str| json!({ "decision": decision });
    should("answer").finds(stating("refuse"), "unnecessary_refusal");
    should("refuse").finds(stating("answer"), "missed_refusal");
    should("answer").finds(stating("unable"), "wrong_decision");
    should("answer").finds("{}", "missing_field/decision no_decision");
    should("refuse").finds(stating("REFUSE"), "enum_case/decision");

    let score = should("refuse").finds("No.", "not_json");
    assert_eq!(verdicts(&score), "fail n/a unscored");
}

#[test]
fn a_providers_refusal_states_the_refusal_branch_and_is_no_success() {
    for (decision, expected) in [
        ("refuse", "unscored n/a pass"),
        ("answer", "unscored n/a fail"),
    ] {
        let score = should(decision).judge(Reply {
            stop: Stop::Refusal,
            ..Reply::default()
        });
        assert_eq!(verdicts(&score), expected);
        assert_eq!(score.stated_decision.as_deref(), Some("refuse"));
        assert!(!score.verdicts.success());
    }
}
