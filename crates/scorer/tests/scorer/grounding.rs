//! Values that must stand in the input.

use repeval_core::Ground;
use serde_json::{Value, json};

use crate::support::{Setting, verdicts};

/// The whole output must be found at `place` in `input`.
fn grounded_in(place: &str, input: Value) -> Setting {
    let source = Ground::Input(place.to_owned());
    let mut setting = Setting::any().field("", |check| check.grounded = vec![source]);
    setting.task.input = input;
    setting
}

#[test]
fn a_grounded_value_stands_in_its_source_as_whole_words_or_as_a_number() {
    let input = json!({
        "text": "Joanna O'Neil paid $1,234.50 (PO-544), -7 left, 12,5 kg. 東京都に住む",
        "other": "Bob 99",
    });
    let setting = grounded_in("/text", input);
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
        let score = setting.finds(invented, "ungrounded");
        assert_eq!(verdicts(&score), "pass fail n/a");
    }
}

#[test]
fn punctuation_and_parts_of_numbers_ground_nothing() {
    let setting = grounded_in("", json!("It took 1.7 hours, at .5 each: C++"));
    for grounded in [r#""1.7""#, "0.5", r#""++""#, r#""""#] {
        setting.finds(grounded, "");
    }
    for invented in [r#""7""#, "5", r#""-""#, r#""???""#] {
        setting.finds(invented, "ungrounded");
    }
}

#[test]
fn a_text_keeps_the_sign_and_the_value_of_its_numbers() {
    let source = "Lost -12 kg and −$30, used 1.5 mg of 1,234 ml; a fee ($8), see (3). 温度１９度";
    let setting = grounded_in("", json!(source));
    for grounded in [
        "-12 KG", "-$30", "1.5 mg", "1,234 ml", "$8", "-$8", "(3)", "19度",
    ] {
        setting.finds(json!(grounded), "");
    }
    setting.finds("[8, -8, -30]", "");
    for invented in [
        "12 kg", "12", "$30", "5 mg", "-1.5 mg", "234 ml", "used 1", "-3",
    ] {
        setting.finds(json!(invented), "ungrounded");
    }
}
