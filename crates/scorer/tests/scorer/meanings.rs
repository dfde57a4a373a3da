//! Values that are the same by what their schema says they are.

use repeval_core::{Compare, Ground};
use serde_json::{Value, json};

use crate::support::Setting;

fn formatted(format: &str) -> Value {
    json!({ "type": "string", "format": format })
}

/// As Pydantic writes it.
fn decimal() -> Value {
    let text = json!({ "type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$" });
    json!({ "anyOf": [{ "type": "number" }, text] })
}

#[track_caller]
fn sorts(setting: Setting, right: &[&str], wrong: &[&str]) {
    for text in right {
        setting.finds(json!(text), "");
    }
    for text in wrong {
        setting.finds(json!(text), "wrong_value");
    }
}

#[test]
fn a_format_has_many_spellings() {
    let labelled = |format, label| Setting::new(formatted(format)).expecting(json!(label));
    for compare in [Compare::Exact, Compare::Normalized] {
        sorts(
            labelled("date-time", "2026-02-03T09:00:00Z").compare("", compare),
            &[
                "2026-02-03T09:00:00+00:00",
                "2026-02-03T09:00:00.000Z",
                "2026-02-02T23:30:00-09:30",
            ],
            &[
                "2026-02-03T09:00:00+01:00",
                "2026-02-03T09:00:00.0000000001Z",
                "2026-02-04T09:00:00Z",
            ],
        );
    }
    sorts(
        labelled("date-time", "9999-12-31T23:59:59Z"),
        &["9999-12-31T23:59:59.0Z"],
        &[],
    );
    sorts(
        labelled("time", "09:00:00Z"),
        &["10:00:00+01:00"],
        &["09:00:01Z"],
    );
    sorts(labelled("duration", "PT90M"), &["PT1H30M"], &["P90M"]);
    sorts(labelled("duration", "P7D"), &["P1W"], &["PT168H"]);
    let uuid = "123e4567-e89b-12d3-a456-426614174000";
    sorts(
        labelled("uuid", uuid),
        &[&uuid.to_uppercase()],
        &[&uuid.replace('e', "f")],
    );

    let plain = Setting::new(json!({ "type": "string" })).expecting(json!("09:00:00Z"));
    sorts(plain, &[], &["09:00:00+00:00"]);
}

#[test]
fn text_is_a_number_only_where_the_schema_says_so() {
    let near = |setting: Setting| setting.field("", |check| check.tolerance = "0.01".parse().ok());
    for label in [json!(12.5), json!("12.5")] {
        let setting = || Setting::new(decimal()).expecting(label.clone());
        setting().finds("12.50", "");
        sorts(
            setting(),
            &["12.50", "+012.5"],
            &["12.60", "12.51", "-12.5"],
        );
        sorts(near(setting()), &["12.51"], &["12.60"]);
    }
    sorts(
        Setting::new(decimal()).expecting(json!(0.5)),
        &[".5"],
        &["5."],
    );

    let either = || Setting::new(json!({ "type": ["number", "string"] })).expecting(json!(12.5));
    sorts(either(), &[], &["12.5"]);
    sorts(near(either()), &["12.50"], &["12.60"]);

    for zip in [
        json!({ "type": "string", "pattern": r"^\d+$" }),
        json!({ "type": ["integer", "string"], "pattern": r"^\d{4,5}$" }),
    ] {
        sorts(Setting::new(zip).expecting(json!("01234")), &[], &["1234"]);
    }

    let mut grounded = Setting::new(decimal()).field("", |check| {
        check.grounded = vec![Ground::Input(String::new())]
    });
    grounded.task.input = json!("It costs 12.5 in all.");
    grounded.finds(json!("12.50"), "");
    grounded.finds(json!("-12.50"), "ungrounded");
}

#[test]
fn meanings_reach_through_references_unions_lists_and_operators() {
    let schema = json!({
        "additionalProperties": { "type": "array", "items": { "$ref": "#/$defs/entry" } },
        "$defs": { "entry": { "properties": {
            "at": { "anyOf": [formatted("time"), { "type": "null" }] },
            "sum": decimal(),
        } } },
    });
    let label = json!({ "at": { "$any": [null, "09:00:00Z"] }, "sum": 1 });
    let entry = json!({ "at": "10:00:00+01:00", "sum": "1.00" });
    Setting::new(schema)
        .expecting(json!({ "list": [label], "set": [label, {}], "some": { "$contains": [label] } }))
        .compare("/set", Compare::Set)
        .finds(
            json!({ "list": [entry], "set": [{}, entry], "some": [{}, entry] }),
            "",
        );
}

#[test]
fn normalizing_keeps_what_changes_a_number() {
    let labelled = |label| {
        Setting::any()
            .expecting(json!(label))
            .compare("", Compare::Normalized)
    };
    sorts(
        labelled("-12 kg"),
        &["-12 KG.", "−12 kg", "–12 kg", "(12) kg"],
        &["12 kg"],
    );
    sorts(
        labelled("-$12"),
        &["$-12", "($12)", "$(12)", "$12-"],
        &["$12"],
    );
    sorts(
        labelled("net USD 12"),
        &["Net: USD 12"],
        &["net -USD 12", "net (USD 12)"],
    );
    sorts(
        labelled("1.5 kg"),
        &["1,5 kg"],
        &["1 5 kg", "1-5 kg", "15 kg", "1/5 kg"],
    );
    sorts(
        labelled("1,234.50 €"),
        &["1.234,50 €", "1 234.50 €"],
        &["(1,234.50 €)"],
    );
    sorts(labelled("1,234 kg"), &["1 234 kg"], &["1.234 kg"]);
    sorts(labelled("5 mg"), &["5 mg."], &[".5 mg", "-.5 mg"]);
    sorts(labelled("5%"), &["5 %"], &["5"]);
    sorts(labelled("1 1/2 cups"), &["1½ cups"], &["1 1-2 cups"]);
    sorts(labelled("102"), &[], &["10²"]);

    sorts(labelled("PO-544"), &["po 544"], &[]);
    sorts(
        labelled("555-123-4567"),
        &["(555) 123-4567", "555.123.4567"],
        &[],
    );
    sorts(labelled("2026-02-03"), &["2026/02/03", "2026.02.03"], &[]);
    sorts(labelled("Smith (2020)"), &["Smith, 2020"], &[]);
    sorts(labelled("5%-10%"), &["5% - 10%"], &[]);
}
