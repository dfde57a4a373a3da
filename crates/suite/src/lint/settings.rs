//! Tells whether a label has what a setting of `[fields]` needs, to do anything.

use repeval_core::{Compare, FieldCheck, Label, json, pointer};
use serde_json::Value;

/// A setting of a field that bears only on labels.
#[derive(PartialEq)]
pub(super) struct LabelSetting<'a> {
    pub(super) name: &'static str,
    pub(super) pattern: &'a str,
    pub(super) needs: Needed<'a>,
}

/// What a label must have at a field, for a setting to bear on it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needed<'a> {
    Anything,
    List,
    /// Text, or an operator on text.
    Text,
    PlainText,
    Number,
    /// A list whose items have this field.
    ItemsWith(&'a str),
}

impl<'a> LabelSetting<'a> {
    pub(super) fn all_of(check: &'a FieldCheck) -> Vec<Self> {
        let setting = |name, needs| Self {
            name,
            pattern: &check.pattern,
            needs,
        };
        let mut settings = Vec::new();
        if let Some(compare) = check.compare {
            let needs = match compare {
                Compare::Exact | Compare::Ignore => Needed::Anything,
                Compare::IgnoreCase | Compare::Normalized => Needed::Text,
                Compare::Set => Needed::List,
            };
            settings.push(setting("compare", needs));
        }
        if check.tolerance.is_some() {
            settings.push(setting("tolerance", Needed::Number));
        }
        if let Some(key) = &check.key {
            settings.push(setting("key", Needed::ItemsWith(key)));
        }
        if check.similarity.is_some() {
            settings.push(setting("similarity", Needed::PlainText));
        }
        if check.replace.is_some() {
            settings.push(setting("replace", Needed::PlainText));
        }
        if check.strict_integers.is_some() {
            settings.push(setting("strict_integers", Needed::Number));
        }
        settings
    }

    pub(super) fn bears_on(&self, label: &Label<'_>) -> bool {
        self.needs.is_met_under(label, self.pattern)
    }
}

impl Needed<'_> {
    pub(super) fn words(self) -> String {
        match self {
            Self::Anything => "a value".to_owned(),
            Self::List => "a list".to_owned(),
            Self::Text | Self::PlainText => "text".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::ItemsWith(key) => format!("a list of items with `{key}`"),
        }
    }

    pub(super) fn is_met_under(self, label: &Label<'_>, pattern: &str) -> bool {
        let keys: Vec<_> = pointer::keys(pattern).collect();
        self.is_met_at(label, &keys)
    }

    /// `keys` lead from `label` to the field.
    fn is_met_at(self, label: &Label<'_>, keys: &[String]) -> bool {
        let Some((wanted, rest)) = keys.split_first() else {
            return self.is_met_by(label);
        };
        match label {
            Label::Any(options) => options.iter().any(|option| self.is_met_at(option, keys)),
            Label::Object(fields) => fields.iter().any(|(key, field)| {
                (wanted == "*" || wanted == key) && self.is_met_at(field, rest)
            }),
            // In a set, any label may come to stand at any index.
            Label::List(items) | Label::Contains(items) => {
                names_items(wanted) && items.iter().any(|item| self.is_met_at(item, rest))
            }
            Label::Not(unwanted) => self.is_met_at(unwanted, keys),
            _ => false,
        }
    }

    /// All settings but `set` and `key` reach down to what a field holds.
    fn is_met_by(self, label: &Label<'_>) -> bool {
        match (self, label) {
            (Self::Anything, _) | (Self::List, Label::List(_) | Label::Contains(_)) => true,
            (Self::ItemsWith(key), Label::List(items) | Label::Contains(items)) => {
                items.iter().any(|item| item.field(key).is_some())
            }
            (_, Label::Not(unwanted)) => self.is_met_by(unwanted),
            (_, Label::Any(members) | Label::List(members) | Label::Contains(members)) => {
                members.iter().any(|member| self.is_met_by(member))
            }
            (Self::List | Self::ItemsWith(_), _) | (_, Label::Absent) => false,
            (_, Label::Regex(_) | Label::Includes(_)) => self == Self::Text,
            (_, Label::Object(fields)) => fields.iter().any(|(_, field)| self.is_met_by(field)),
            (Self::Text | Self::PlainText, Label::Scalar(value)) => value.is_string(),
            // A schema may let a number be sent as text.
            (Self::Number, Label::Scalar(Value::String(text))) => json::decimal(text).is_some(),
            (Self::Number, Label::Scalar(value)) => value.is_number(),
        }
    }
}

pub(super) fn names_items(key: &str) -> bool {
    key == "*" || key.parse::<usize>().is_ok()
}
