//! Words a label for a finding's message.

use repeval_core::Label;
use repeval_core::text::excerpt;

/// How much of a label a finding quotes.
const MAX_LABEL_CHARS: usize = 160;

pub(super) fn describe_briefly(label: &Label<'_>) -> String {
    excerpt(&describe(label), MAX_LABEL_CHARS).into_owned()
}

fn describe(label: &Label<'_>) -> String {
    match label {
        Label::Scalar(value) => value.to_string(),
        Label::Absent => "no such field".to_owned(),
        Label::Any(options) => describe_each(options, " or "),
        Label::List(items) => format!("[{}]", describe_each(items, ", ")),
        Label::Contains(items) => format!("a list that holds {}", describe_each(items, " and ")),
        Label::Regex(pattern) => format!("text that matches /{}/", pattern.regex()),
        Label::Includes(parts) => {
            let quoted: Vec<_> = parts.iter().map(|part| format!("{part:?}")).collect();
            format!("text that includes {}", quoted.join(" and "))
        }
        Label::Not(unwanted) => format!("a value other than {}", describe(unwanted)),
        Label::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(key, label)| format!("{key:?}: {}", describe(label)))
                .collect();
            format!("{{{}}}", fields.join(", "))
        }
    }
}

fn describe_each(labels: &[Label<'_>], separator: &str) -> String {
    let described: Vec<_> = labels.iter().map(describe).collect();
    described.join(separator)
}
