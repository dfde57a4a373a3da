//! The verifier's rules, in CEL.

use repeval_core::Cause;
use repeval_scorer::{Scope, check_expression};
use serde_json::json;

use crate::support::{Setting, verdicts};

#[track_caller]
fn mistake_in(source: &str) -> String {
    check_expression(source, Scope::Verifier)
        .unwrap_err()
        .to_string()
}

#[test]
fn a_function_that_does_not_exist_is_found_before_any_reply() {
    assert_eq!(
        mistake_in("output.a.startswith('x')"),
        "CEL has no function `startswith`"
    );
    assert_eq!(mistake_in("len(output.a) > 1"), "CEL has no function `len`");
    for sound in [
        "output.a.startsWith('x') && size(output.b) > math.abs(-1) && has(output.c)",
        "output.a.split(',').all(x, x.matches('a')) && output.b.distinct().size() == sum([1]) \
         && dyn(1) == 1",
        "timestamp(output.a).getFullYear() > math.greatest(1, 2) && type(output.b) == string",
    ] {
        assert_eq!(check_expression(sound, Scope::Verifier), Ok(()), "{sound}");
    }
}

#[test]
fn rules_see_numbers_as_the_schema_types_them() {
    let schema = json!({
        "properties": {
            "lines": { "items": { "$ref": "#/$defs/line" } },
            "total": { "type": "number" },
        },
        "$defs": {
            "line": {
                "properties": { "count": { "type": "integer" }, "price": { "type": "number" } },
            },
        },
    });
    let adds_up = "approx(sum(output.lines.map(l, double(l.count + 0) * l.price)), output.total, \
                   0.005) && 'A'.lowerAscii() == 'a'";
    let setting = Setting::new(schema.clone()).rule(None, adds_up);
    setting.finds(
        r#"{"lines": [{"count": 3, "price": 0.1}, {"count": 2.0, "price": 2}], "total": 4.305}"#,
        "",
    );
    setting.finds(r#"{"lines": [], "total": 1}"#, "rule");

    let mixed = Setting::new(schema).rule(None, "output.lines.all(l, l.count * l.price > 0)");
    let score = mixed.finds(r#"{"lines": [{"count": 1, "price": 1}]}"#, "verifier_error");
    let message = &score.findings[0].message;
    assert!(message.contains("double(quantity)"), "{message}");
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_never_a_verdict_on_the_model() {
    let schema = json!({
        "properties": { "n": { "type": ["integer", "null"] } },
        "required": ["n"],
    });
    let with_rule = |when, assert| Setting::new(schema.clone()).rule(when, assert);

    let asserting = with_rule(None, "output.n < 5");
    let valid = asserting.finds(r#"{"n": null}"#, "verifier_error");
    assert_eq!(verdicts(&valid), "pass unscored n/a");
    let broken = asserting.finds("{}", "missing_field/n");
    assert_eq!(verdicts(&broken), "fail unscored n/a");

    let conditional = with_rule(Some("output.n < 5"), "false");
    let skipped = conditional.finds("{}", "missing_field/n");
    assert_eq!(verdicts(&skipped), "fail pass n/a");

    let not_boolean = with_rule(None, "output.n");
    not_boolean.finds(r#"{"n": 1}"#, "verifier_error");
}

#[test]
fn keys_come_as_written_and_sorted_in_a_map_that_a_rule_builds() {
    let output = r#"{"z": 1, "y": {"q": 1, "c": 2, "p": 3, "a": 4}, "m": 1, "b": 1, "x": 1}"#;
    for assert in [
        "output.map(k, k) == ['z', 'y', 'm', 'b', 'x']",
        "[output].map(o, o.y)[0].filter(k, true) == ['q', 'c', 'p', 'a']",
        "[0].all(n, {'e': n, 'b': 1, 'd': 1, 'a': 1, 'c': 1}.map(k, k).join() == 'abcde')",
        "output.y == {'a': 4, 'c': 2, 'p': 3, 'q': 1} && {'a': {'b': 1}}.a['b'] == 1",
        "'z' in output && size(output) == 5 && type(output) == map && !has(output.w)",
    ] {
        Setting::any().rule(None, assert).finds(output, "");
    }
    for failing in [
        "{output: 1} == {}",
        "output + 1 == 1",
        "int(output) == 1",
        "output in output",
    ] {
        let setting = Setting::any().rule(None, failing);
        let findings = || setting.finds(output, "verifier_error").findings;
        assert_eq!(findings(), findings());
    }
}

#[test]
fn a_tolerated_fault_lets_no_rule_be_skipped() {
    let closed = json!({ "properties": { "n": {} }, "additionalProperties": false });
    let mut setting = Setting::new(closed).rule(Some("output.n > 1"), "false");
    setting.verifier.tolerate = vec![Cause::ExtraField];
    let score = setting.finds(r#"{"more": 1}"#, "extra_field/more verifier_error");
    assert_eq!(verdicts(&score), "pass unscored n/a");
}

#[test]
fn a_number_too_large_for_a_double_is_still_large() {
    let setting = Setting::any().rule(None, "output > 5.0");
    setting.finds("1e999", "");
}

#[test]
fn infinity_is_near_no_number() {
    let schema = json!({ "additionalProperties": { "type": "number" } });
    let setting = Setting::new(schema).rule(None, "approx(output.a / output.b, 0.5, 0.01)");
    setting.finds(r#"{"a": 1, "b": 2}"#, "");
    setting.finds(r#"{"a": 7, "b": 0}"#, "rule");
}
