//! Walks a label and an output together, one place at a time.

use repeval_core::{Cause, Compare, FieldCheck, Finding, Label, json, pointer};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::comparison::Comparison;
use super::describe::describe_briefly;
use super::{Compared, Mark};

/// A place in the output, and how the verifier wants it compared.
pub(super) struct Place<'a> {
    /// The pointer that findings give.
    pub(super) path: String,
    pub(super) comparison: Comparison<'a>,
    /// The pointer with `*` for indexes, which values are tallied under.
    field: String,
    checks: &'a [FieldCheck],
}

impl<'a> Place<'a> {
    pub(super) fn root(checks: &'a [FieldCheck]) -> Self {
        Self {
            path: String::new(),
            comparison: Comparison::EXACT.at("", checks),
            field: String::new(),
            checks,
        }
    }

    pub(super) fn item(&self, index: usize) -> Self {
        self.child(&index.to_string(), "*")
    }

    fn property(&self, key: &str) -> Self {
        self.child(key, key)
    }

    fn child(&self, path_key: &str, field_key: &str) -> Self {
        let path = pointer::child(&self.path, path_key);
        Self {
            comparison: self.comparison.at(&path, self.checks),
            path,
            field: pointer::child(&self.field, field_key),
            checks: self.checks,
        }
    }

    /// `actual` is `None` where the output has no such field.
    pub(super) fn compare(&self, label: &Label<'_>, actual: Option<&Value>) -> Compared {
        if self.is_ignored() {
            return Compared::default();
        }
        match (label, actual) {
            (Label::Absent, None) => self.right(),
            (Label::Scalar(wanted), Some(actual)) if self.comparison.accepts(wanted, actual) => {
                self.right()
            }
            (Label::Any(options), _) => match self.best_option(options, actual) {
                Some(best) => best,
                None => self.wrong(label, actual),
            },
            (Label::Object(labels), Some(Value::Object(fields))) => {
                let mut compared = Compared::default();
                for (key, label) in labels {
                    compared.absorb(self.property(key).compare(label, fields.get(*key)));
                }
                compared
            }
            (Label::List(labels), Some(Value::Array(items))) => self.compare_list(labels, items),
            (Label::Contains(labels), Some(Value::Array(items))) => {
                self.compare_contains(labels, items)
            }
            _ => self.wrong(label, actual),
        }
    }

    /// Counts every labelled value from here down as wrong, so that the number of values that a
    /// field is judged on does not depend on the reply.
    pub(super) fn mark_all_wrong(&self, label: &Label<'_>, compared: &mut Compared) {
        if self.is_ignored() {
            return;
        }
        match label {
            Label::Scalar(_) | Label::Absent => compared.marks.push(self.wrong_mark()),
            Label::Any(options) => {
                if let Some(first) = options.first() {
                    self.mark_all_wrong(first, compared);
                }
            }
            Label::Object(labels) => {
                for (key, label) in labels {
                    self.property(key).mark_all_wrong(label, compared);
                }
            }
            Label::List(labels) | Label::Contains(labels) => {
                for (index, label) in labels.iter().enumerate() {
                    self.item(index).mark_all_wrong(label, compared);
                }
                compared.marks.push(self.wrong_mark());
            }
        }
    }

    /// Counts the value here as a whole: it is right if nothing in it was found wrong.
    pub(super) fn mark_whole(&self, compared: &mut Compared) {
        compared.marks.push(Mark {
            field: self.field.clone(),
            is_right: compared.findings.is_empty(),
        });
    }

    fn wrong_mark(&self) -> Mark {
        Mark {
            field: self.field.clone(),
            is_right: false,
        }
    }

    fn is_ignored(&self) -> bool {
        self.comparison.compare == Compare::Ignore
    }

    /// `None` if no option matches even in part.
    fn best_option(&self, options: &[Label<'_>], actual: Option<&Value>) -> Option<Compared> {
        options
            .iter()
            // Of equals, `max_by_key` takes the last, and the first is wanted.
            .rev()
            .map(|option| self.compare(option, actual))
            .max_by_key(Compared::weight)
            .filter(|best| best.weight() > 0)
    }

    fn right(&self) -> Compared {
        let mark = Mark {
            field: self.field.clone(),
            is_right: true,
        };
        Compared {
            findings: Vec::new(),
            marks: vec![mark],
        }
    }

    fn wrong(&self, label: &Label<'_>, actual: Option<&Value>) -> Compared {
        let expected = describe_briefly(label);
        let got = actual.map_or_else(|| "no such field".to_owned(), json::brief);
        let mut message = format!("expected {expected}, got {got}");
        if looks_the_same(label, actual) {
            message += r#" (in another Unicode form, which compare = "normalized" ignores)"#;
        }
        let mut compared = Compared {
            findings: vec![Finding::new(Cause::WrongValue, &self.path, message)],
            marks: Vec::new(),
        };
        self.mark_all_wrong(label, &mut compared);
        compared
    }
}

fn looks_the_same(label: &Label<'_>, actual: Option<&Value>) -> bool {
    match (label, actual) {
        (Label::Scalar(Value::String(wanted)), Some(Value::String(actual))) => {
            wanted.nfc().eq(actual.nfc())
        }
        _ => false,
    }
}
