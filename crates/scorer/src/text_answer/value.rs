//! Reads an answer as the number, boolean or listed value that its schema wants.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use repeval_core::json;
use serde_json::Value;

use crate::Shape;
use crate::text::pattern;

const EMPHASIS_MARKS: [char; 3] = ['*', '_', '`'];

static WITH_DECIMAL_POINT: LazyLock<Regex> = LazyLock::new(|| number_pattern(r"\.", ","));
static WITH_DECIMAL_COMMA: LazyLock<Regex> = LazyLock::new(|| number_pattern(",", r"\."));

/// An answer that is none of those stays text, which the schema then takes or refuses.
pub(super) fn read(answer: &str, shape: &Shape<'_>, has_decimal_comma: bool) -> Value {
    let unmarked = without_emphasis(answer);
    let bare = without_emphasis(unmarked.strip_suffix('.').unwrap_or(unmarked));
    // A listed value may itself end in a full stop or a mark.
    let mut spellings = [answer, unmarked, bare].into_iter();
    if let Some(value) = spellings.find_map(|spelling| listed_text(spelling, shape)) {
        return value.into();
    }
    let value = keyword(bare).or_else(|| number(bare, has_decimal_comma));
    match value {
        Some(value) if is_wanted(&value, shape) => value,
        _ => answer.into(),
    }
}

fn without_emphasis(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || EMPHASIS_MARKS.contains(&c))
}

/// A schema that does not say what it wants gets text.
fn is_wanted(value: &Value, shape: &Shape<'_>) -> bool {
    let says_its_kinds = shape.keyword("type").is_some() || !shape.listed_values().is_empty();
    // Where free text may stand too, a word such as "no" is taken as that.
    let is_word_for_text = !value.is_number() && shape.declares("string");
    says_its_kinds && shape.allows_kind_of(value) && !is_word_for_text
}

/// The listed value that `text` is, or else the only one that it is in another case.
fn listed_text<'a>(text: &str, shape: &Shape<'a>) -> Option<&'a str> {
    let listed = shape.listed_values().into_iter();
    let values: BTreeSet<_> = listed.filter_map(Value::as_str).collect();
    if values.is_empty() {
        return None;
    }
    if let Some(exact) = values.get(text) {
        return Some(exact);
    }
    let lowercase = text.to_lowercase();
    let mut alike = values
        .into_iter()
        .filter(|value| value.to_lowercase() == lowercase);
    let first = alike.next()?;
    let is_the_only_one = alike.next().is_none();
    is_the_only_one.then_some(first)
}

fn keyword(text: &str) -> Option<Value> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" => Some(true.into()),
        "false" | "no" => Some(false.into()),
        "null" => Some(Value::Null),
        _ => None,
    }
}

/// Both marks are as a regular expression writes them.
fn number_pattern(decimal_mark: &str, group_mark: &str) -> Regex {
    // LaTeX writes a backslash before a dollar.
    let currency = r"\\?\p{Sc}";
    let gap = r"[\s*_`]*";
    let separator = format!(r"[{group_mark}\u{{a0}}\u{{202f}}]");
    // India parts the digits before the last three in pairs.
    let grouped = format!("[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{2,3}})*{separator}[0-9]{{3}}");
    let parts = [
        "^(?<sign>[-+−])?",
        &format!("(?:{currency}{gap}(?<late_sign>[-−])?)?"),
        &format!("(?<whole>[0-9]*|{grouped})"),
        &format!("(?:{decimal_mark}(?<fraction>[0-9]+))?"),
        "(?<exponent>[eE][-+]?[0-9]{1,3})?",
        &format!("(?:{gap}{currency})?$"),
    ];
    pattern(&parts.concat())
}

fn number(text: &str, has_decimal_comma: bool) -> Option<Value> {
    let form = if has_decimal_comma {
        &WITH_DECIMAL_COMMA
    } else {
        &WITH_DECIMAL_POINT
    };
    let groups = form.captures(text)?;
    let part = |name| groups.name(name).map_or("", |found| found.as_str());
    let has_digits = !part("whole").is_empty() || !part("fraction").is_empty();
    let sign = match [part("sign"), part("late_sign")] {
        _ if !has_digits => return None,
        ["" | "+", ""] => "",
        [_, ""] | ["", _] => "-",
        _ => return None,
    };
    let digits = part("whole").replace(|c: char| !c.is_ascii_digit(), "");
    let whole = match digits.trim_start_matches('0') {
        "" => "0",
        whole => whole,
    };
    let exponent = part("exponent");
    let written = match part("fraction") {
        "" => format!("{sign}{whole}{exponent}"),
        fraction => format!("{sign}{whole}.{fraction}{exponent}"),
    };
    Some(json::parse(&written).ok()?.value)
}
