//! Calls as the answer, and replies that make none.

use repeval_core::{Cause, OutputMode, Reply, Verdict};
use serde_json::{Value, json};

use crate::support::{Setting, causes, reply_calling};

fn wanting(calls: Value) -> Setting {
    Setting::offering(json!({ "type": "object" })).expecting(calls)
}

#[test]
fn a_mute_reply_does_not_decline() {
    for mute in [
        "",
        " \n\u{200b}",
        "<think>No tool fits.</think>\n",
        "<think>Still thinking",
        "<tool_call>\n</tool_call><|im_end|>",
    ] {
        let score = wanting(json!([])).finds(mute, "empty");
        assert!(!score.verdicts.success());
    }
    wanting(json!([{ "name": "weather.get" }])).finds("", "missing_call");
}

#[test]
fn a_call_written_as_text_does_not_decline() {
    let setting = wanting(json!([]));
    for call in [
        r#"{"name": "weather_get", "arguments": {"city": "Oslo"}}"#,
        r#"[{"parameters": {"city": "Oslo"}, "name": "weather.get"}]"#,
        r#"{"name": "weather_get"}"#,
        r#"{"weather_get": {"city": "Oslo"}}"#,
        r#"{'name': 'weather_get', 'arguments': {'city': 'Os"#,
        "Sure.\n```json\n{\"tool\": \"weather_get\", \"tool_input\": {}}\n```",
        r#"{"type": "function", "function": {"name": "weather_get", "arguments": "{}"}}"#,
        r#"<tool_call>{"name": "made_up", "arguments": {}}</tool_call>"#,
        "<tool_call>weather_get\n<arg_key>city</arg_key>",
        r#"[TOOL_CALLS]weather_get[ARGS]{"city": "Oslo"}"#,
        r#"<function=weather_get>{"city": "Oslo"}</function>"#,
        r#"<invoke name="weather_get"><parameter name="city">Oslo</parameter></invoke>"#,
        "<weather_get>\n<city>Oslo</city>\n</weather_get>",
        r#"<|python_tag|>weather_get.call(city="Oslo")"#,
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>weather_get\n```json\n{}",
        r#"commentary to=functions.weather_get json{"city": "Oslo"}"#,
        "Action: weather_get\nAction Input: Oslo",
        r#"Let me see. [weather_get(city="Oslo")]"#,
        "```tool_code\nprint(default_api.weather_get(city='Oslo'))\n```",
        "weather_get(\n  city='Oslo'\n)",
        r#"weather_get {"city": "Oslo"}"#,
    ] {
        let score = setting.finds(call, "extra_call");
        assert_eq!(score.verdicts.protocol, Verdict::Fail);
    }
}

#[test]
fn words_decline_even_if_they_mention_the_tool() {
    let setting = wanting(json!([]));
    for words in [
        "No.",
        "[]",
        "I only have weather_get, which cannot book a table.",
        r#"A call such as `weather_get(city="Oslo")` would not help."#,
        "weather_get(city) gives the weather (and nothing else)",
        "weather_get (the only tool) does not fit.",
        "I will write no <tool_call> for this.",
        r#"{"tool": "weather_get", "fits": false}"#,
        r#"{"name": "Ada", "arguments": ["for", "against"]}"#,
        "```python\nprint(sorted(cities))\n```",
        r#"<think>{"name": "weather_get", "arguments": {}}? No.</think>I cannot."#,
    ] {
        assert!(setting.finds(words, "").verdicts.success());
    }
}

#[test]
fn a_malformed_reply_never_succeeds() {
    let mut strict_tool = Setting::any();
    strict_tool.mode = OutputMode::StrictTool;
    for mut setting in [Setting::any(), strict_tool, wanting(json!([]))] {
        for tolerate in [
            vec![],
            vec![Cause::CodeFence, Cause::MissingCall, Cause::SchemaOther],
        ] {
            setting.verifier.tolerate = tolerate;
            for text in ["", "{}", "```\n{}\n```", "I cannot."] {
                let score = setting.judge(Reply {
                    text: text.to_owned(),
                    malformed: true,
                    ..Reply::default()
                });
                assert_ne!(score.verdicts.structure, Verdict::Pass, "{text}");
                assert!(!score.findings.is_empty(), "{text}");
            }
        }
    }
}

#[test]
fn parameters_that_are_no_schema_pass_nothing() {
    let setting = Setting::offering(json!({ "type": "dict" }));
    let score = setting.judge(reply_calling([json!({})]));
    assert_eq!(causes(&score), "verifier_error");
    assert_eq!(score.verdicts.structure, Verdict::Unscored);
}

#[test]
fn arguments_are_read_by_their_functions_schema() {
    let parameters = json!({ "properties": {
        "at": { "type": "string", "format": "date-time" },
        "unit": { "default": "C" },
    } });
    let wanted = json!({ "at": "2026-02-03T09:00:00Z", "unit": "C" });
    let mut setting = Setting::offering(parameters)
        .expecting(json!([{ "name": "weather.get", "arguments": wanted }]));
    let reply = || reply_calling([json!({ "at": "2026-02-03T10:00:00+01:00" })]);
    assert_eq!(
        causes(&setting.judge(reply())),
        "wrong_value/0/arguments/unit"
    );

    setting.verifier.apply_defaults = true;
    let score = setting.judge(reply());
    assert_eq!(causes(&score), "");
    assert!(!score.output.unwrap().contains("unit"));
}

#[test]
fn thousands_of_calls_are_paired() {
    let arguments = |n: usize| json!({ "n": n });
    let wanted = (0..2000).map(|n| json!({ "name": "weather.get", "arguments": arguments(n) }));
    let made = [9999].into_iter().chain((1..2000).rev()).chain([1999]);
    let score = wanting(wanted.collect()).judge(reply_calling(made.map(arguments)));
    assert_eq!(
        causes(&score),
        "repeated_call/2000 wrong_value/0/arguments/n"
    );
}
