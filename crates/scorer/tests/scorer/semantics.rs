use repeval_core::{Compare, FieldCheck, Ground, Layer, Rule};
use serde_json::{Value, json};

use crate::{Setting, parse, verdicts};

fn expecting(expect: Value) -> Setting {
    Setting::new(json!(true)).expecting(expect)
}

impl Setting {
    fn field(mut self, pattern: &str, set: impl FnOnce(&mut FieldCheck)) -> Self {
        let mut check = FieldCheck {
            pattern: pattern.into(),
            compare: None,
            tolerance: None,
            grounded: Vec::new(),
            cites_documents: false,
        };
        set(&mut check);
        self.verifier.fields.push(check);
        self
    }

    fn compare(self, pattern: &str, compare: Compare) -> Self {
        self.field(pattern, |check| check.compare = Some(compare))
    }

    fn rule(mut self, when: Option<&str>, assert: &str) -> Self {
        let (when, assert) = (when.map(str::to_owned), assert.to_owned());
        self.verifier.rules.push(Rule {
            name: "r".into(),
            layer: Layer::Semantics,
            when,
            assert,
            path: String::new(),
            families: Vec::new(),
        });
        self
    }
}

#[test]
fn a_label_is_a_part_of_the_output() {
    let setting = expecting(json!({ "a": { "b": null }, "n": 1 }));
    setting.finds(json!({ "a": { "b": null, "c": 1 }, "n": 1.0, "z": 0 }), "");
    setting.finds(
        json!({ "a": {}, "n": true }),
        "wrong_value/a/b wrong_value/n",
    );
    setting.finds(
        json!({ "a": null, "n": "1" }),
        "wrong_value/a wrong_value/n",
    );
    expecting(parse("123456789012345678901234567890"))
        .finds("123456789012345678901234567891", "wrong_value");
}

#[test]
fn operators_nest() {
    let setting = expecting(json!({
        "a": { "$any": ["x", { "$absent": true }] },
        "l": { "$contains": [{ "$any": [1, 2] }, 1] },
        "s": { "$literal": { "$any": 1 } },
    }));
    setting.finds(json!({ "l": [1, 9, 2], "s": { "$any": 1 } }), "");
    setting.finds(
        json!({ "a": null, "l": [1, 9], "s": 1 }),
        "missing_item/l wrong_value/a wrong_value/s",
    );
}

#[test]
fn a_list_is_ordered_unless_it_is_a_set_in_which_duplicates_count() {
    expecting(json!(["a", "b"])).finds(
        json!(["b", "a", "c"]),
        "extra_item/2 wrong_value/0 wrong_value/1",
    );
    let set = expecting(json!(["a", "b"])).compare("", Compare::Set);
    set.finds(json!(["b", "a"]), "");
    set.finds(json!(["a", "a"]), "extra_item/1 missing_item");
    set.finds(json!([]), "missing_item missing_item");
}

#[test]
fn objects_in_a_set_are_paired_for_the_best_match_and_counted_by_field() {
    let setting = expecting(
        json!({ "items": [{ "name": "nut", "price": 1 }, { "name": "nut", "price": 2 }, { "name": "bolt", "price": 3 }] }),
    );
    let setting = setting
        .compare("/items", Compare::Set)
        .field("/items/*/price", |check| {
            check.tolerance = "0.005".parse().ok()
        });
    let output = parse(
        r#"{"items": [{"name": "bolt", "price": 3.006}, {"name": "nut", "price": 2.005}, {"name": "nut", "price": 0.995}]}"#,
    );
    let fields = setting.finds(output, "wrong_value/items/0/price").fields;
    assert_eq!(
        json!(fields),
        json!({ "/items": [0, 1], "/items/*/name": [3, 3], "/items/*/price": [2, 3] })
    );
    assert_eq!(setting.score("{}").fields["/items/*/price"], [0, 3]);
}

#[test]
fn text_is_compared_as_the_verifier_says() {
    let label = || expecting(json!({ "a": ["Café Straße, Ltd."] }));
    let [other_case, other_form] = [
        json!({ "a": ["CAFÉ STRASSE, LTD."] }),
        json!({ "a": [" cafe\u{301}  straße ltd"] }),
    ];
    label().finds(&other_case, "wrong_value/a/0");
    label()
        .compare("/a", Compare::IgnoreCase)
        .finds(&other_case, "");
    label()
        .compare("/a", Compare::IgnoreCase)
        .finds(&other_form, "wrong_value/a/0");
    label()
        .compare("/*/*", Compare::Normalized)
        .finds(&other_form, "");
    label().compare("/a", Compare::Ignore).finds("{}", "");
    expecting(json!("C++"))
        .compare("", Compare::Normalized)
        .finds("\"C\"", "wrong_value");
}

#[test]
fn a_grounded_value_stands_in_its_source_as_whole_words_or_as_a_number() {
    let mut setting = Setting::new(json!(true)).field("", |check| {
        check.grounded = vec![Ground::Input("/text".into())]
    });
    setting.task.input = json!({ "text": "Joanna O'Neil paid $1,234.50 (PO-544), -7 left, 12,5 kg. 東京都に住む", "other": "Bob 99" });
    for grounded in [
        "null",
        r#""joanna o’neil""#,
        "1234.5",
        "544",
        "-7",
        "12.5",
        r#""東京""#,
        r#"["PO 544", true]"#,
    ] {
        setting.finds(grounded, "");
    }
    for invented in [
        r#""Anna""#,
        r#""Bob""#,
        r#""text""#,
        "234.5",
        "99",
        "7",
        "-544",
    ] {
        assert_eq!(
            verdicts(&setting.finds(invented, "ungrounded")),
            "pass fail n/a"
        );
    }
}

#[test]
fn punctuation_and_parts_of_numbers_ground_nothing() {
    let mut setting = Setting::new(json!(true)).field("", |check| {
        check.grounded = vec![Ground::Input(String::new())]
    });
    setting.task.input = json!("It took 1.7 hours, at .5 each: C++");
    for grounded in [r#""1.7""#, "0.5", r#""++""#, r#""""#] {
        setting.finds(grounded, "");
    }
    for invented in [r#""7""#, "5", r#""-""#, r#""???""#] {
        setting.finds(invented, "ungrounded");
    }
    expecting(json!("5"))
        .compare("", Compare::Normalized)
        .finds(r#""-5""#, "wrong_value");
}

#[test]
fn a_function_that_does_not_exist_is_found_before_any_reply() {
    let check = |source| repeval_scorer::check_expression(source, repeval_scorer::Scope::Verifier);
    assert_eq!(
        check("output.a.startswith('x')"),
        Err("CEL has no function `startswith`".to_owned())
    );
    assert_eq!(
        check("len(output.a) > 1"),
        Err("CEL has no function `len`".to_owned())
    );
    for sound in [
        "output.a.startsWith('x') && size(output.b) > math.abs(-1) && has(output.c)",
        "output.a.split(',').all(x, x.matches('a')) && output.b.distinct().size() == sum([1]) && dyn(1) == 1",
        "timestamp(output.a).getFullYear() > math.greatest(1, 2) && type(output.b) == string",
    ] {
        assert_eq!(check(sound), Ok(()), "{sound}");
    }
}

#[test]
fn rules_see_numbers_as_the_schema_types_them() {
    let line =
        json!({ "properties": { "count": { "type": "integer" }, "price": { "type": "number" } } });
    let schema = json!({ "properties": { "lines": { "items": { "$ref": "#/$defs/line" } }, "total": { "type": "number" } }, "$defs": { "line": line } });
    let adds_up = "approx(sum(output.lines.map(l, double(l.count + 0) * l.price)), output.total, 0.005) && 'A'.lowerAscii() == 'a'";
    let setting = Setting::new(schema.clone()).rule(None, adds_up);
    setting.finds(
        r#"{"lines": [{"count": 3, "price": 0.1}, {"count": 2.0, "price": 2}], "total": 4.305}"#,
        "",
    );
    setting.finds(r#"{"lines": [], "total": 1}"#, "rule");
    let mixed = Setting::new(schema).rule(None, "output.lines.all(l, l.count * l.price > 0)");
    let score = mixed.finds(r#"{"lines": [{"count": 1, "price": 1}]}"#, "verifier_error");
    assert!(
        score.findings[0].message.contains("double(quantity)"),
        "{:?}",
        score.findings
    );
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_never_a_verdict_on_the_model() {
    let schema =
        json!({ "properties": { "n": { "type": ["integer", "null"] } }, "required": ["n"] });
    let setting = Setting::new(schema.clone()).rule(None, "output.n < 5");
    assert_eq!(
        verdicts(&setting.finds(r#"{"n": null}"#, "verifier_error")),
        "pass unscored n/a"
    );
    assert_eq!(
        verdicts(&setting.finds("{}", "missing_field/n")),
        "fail unscored n/a"
    );
    assert_eq!(
        verdicts(
            &Setting::new(schema.clone())
                .rule(Some("output.n < 5"), "false")
                .finds("{}", "missing_field/n")
        ),
        "fail pass n/a"
    );
    Setting::new(schema)
        .rule(None, "output.n")
        .finds(r#"{"n": 1}"#, "verifier_error");
}

#[test]
fn texts_that_look_the_same_are_said_to_differ_in_form() {
    let message = |text| {
        expecting(json!("Cafe\u{301}"))
            .finds(json!(text), "wrong_value")
            .findings
            .remove(0)
            .message
    };
    assert!(
        message("Café").contains("another Unicode form") && !message("Cafe").contains("Unicode")
    );
}
