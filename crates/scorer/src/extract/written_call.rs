//! Finds a tool call that a model wrote into its text, where a server did not take it for one.

use std::sync::LazyLock;

use regex::Regex;
use repeval_core::Function;

use crate::text::pattern;

/// The ways in which models write a call. Each has the function's name as its only group.
const FORMS: [&str; 9] = [
    // {"name": "f"}, and {"f": {…}}
    r#"\{\s*["']name["']\s*:\s*["']([^"'\n]+)["']\s*\}"#,
    r#"\{\s*["']([^"'\n]+)["']\s*:\s*\{"#,
    // <function=f>, and <invoke name="f">
    r#"<(?:function|invoke|tool|tool_call)(?:=| name=)["']?([^"'<>\s]+)"#,
    // <f>{…}</f>, or with its arguments as tags
    r"<([^/<>\s]+)>\s*[{<]",
    // Harmony's to=functions.f
    r"to=functions\.([^<{\s]+)",
    // ReAct's
    r"Action: *(\S+)\s+Action Input:",
    // [f(a=1)], anywhere
    r"\[\s*([^\[(\s]+)\(\s*(?:\)|[0-9A-Za-z_]+ *=)",
    // f(a=1), on lines of its own
    r#"(?m)^[ \t`\[]*(?:print\()?([^`\[(\s]+)\((?:(?:[^()\n]*|.*[="'].*)\)[`\]);, ]*)?\r?$"#,
    // f {"a": 1}, at the start of a line
    r#"(?m)^[ >]*([^>{:\s]+):?\s*\{\s*["}]"#,
];

static NAMED_CALLS: LazyLock<[Regex; FORMS.len()]> = LazyLock::new(|| FORMS.map(pattern));

/// In an object, the name is a call only beside [`ARGUMENTS_KEY`]. The JSON may be broken.
static NAME_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"[{,]\s*["']?(?:name|tool|tool_name|function|function_name|action|recipient_name)["']?"#,
        r#"\s*:\s*["']([^"'\n]+)["']"#,
    ))
});

static ARGUMENTS_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"[{,]\s*["']?(?:[a-z]+_)?(?:arguments|args|parameters|params|input)["']?\s*:"#)
});

/// A chat template's own mark for a call, and then the start of one, to whatever function.
static MARKED_CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:<[|｜]?(?i:tool|function)[_▁]?(?i:calls?|use)(?:[_▁](?:begin|start))?[|｜]?>",
        r"|\[TOOL_CALLS\]|\[TOOL_REQUEST\]|<\|python_tag\|>|<\|python_start\|>|functools)",
        r"\s*(?:\[\s*)?(?:\{|<[^/]|[0-9A-Za-z_.:-]+\s*[(\[{<])",
    ))
});

/// Whether `text` holds a call. Words about a function, even with an example in a sentence, do not.
pub(crate) fn holds_written_call(text: &str, functions: &[Function]) -> bool {
    let names_offered = |form: &Regex| {
        form.captures_iter(text)
            .any(|call| is_offered(&call[1], functions))
    };
    MARKED_CALL.is_match(text)
        || NAMED_CALLS.iter().any(names_offered)
        || (names_offered(&NAME_KEY) && ARGUMENTS_KEY.is_match(text))
}

/// Some models put a namespace first, as in `functions.f`.
fn is_offered(name: &str, functions: &[Function]) -> bool {
    let is_named = |own: &str| {
        name.strip_suffix(own)
            .is_some_and(|namespace| namespace.is_empty() || namespace.ends_with('.'))
    };
    functions
        .iter()
        .any(|function| is_named(&function.spec.name) || is_named(&function.wire_name))
}
