//! Walks a label and an output together, one place at a time.

use repeval_core::{Cause, Compare, FieldCheck, Finding, Label, json, pointer};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::comparison::Comparison;
use super::describe::describe_briefly;
use super::pairing::TooManySteps;
use super::{Compared, Mark, Terms};
use crate::{Contract, Shape};

/// A place in the output, and how the verifier wants it compared.
#[derive(Clone)]
pub(super) struct Place<'a> {
    /// The pointer that findings give.
    pub(super) path: String,
    pub(super) comparison: Comparison<'a>,
    /// The pointer with `*` for indexes, which values are tallied under.
    field: String,
    terms: Terms<'a>,
    /// In a list of calls to one function, and in each call, the schema of the arguments.
    parameters: Option<&'a Contract>,
}

impl<'a> Place<'a> {
    pub(super) fn of_output(terms: Terms<'a>, contract: &'a Contract) -> Self {
        Self::root(terms, terms.shape_of(contract))
    }

    pub(super) fn of_calls(terms: Terms<'a>, parameters: Option<&'a Contract>) -> Self {
        Self {
            parameters,
            ..Self::root(terms, None)
        }
    }

    fn root(terms: Terms<'a>, shape: Option<Shape<'a>>) -> Self {
        Self {
            path: String::new(),
            comparison: Comparison::EXACT.at("", terms.checks, shape),
            field: String::new(),
            terms,
            parameters: None,
        }
    }

    pub(super) fn item(&self, index: usize) -> Self {
        let shape = self.shape().map(|shape| shape.item(index));
        Self {
            parameters: self.parameters,
            ..self.child(&index.to_string(), "*", shape)
        }
    }

    pub(super) fn property(&self, key: &str) -> Self {
        let shape = match self.parameters {
            Some(contract) if key == "arguments" => self.terms.shape_of(contract),
            _ => self.shape().map(|shape| shape.property(key)),
        };
        self.child(key, key, shape)
    }

    fn child(&self, path_key: &str, field_key: &str, shape: Option<Shape<'a>>) -> Self {
        let path = pointer::child(&self.path, path_key);
        Self {
            comparison: self.comparison.at(&path, self.terms.checks, shape),
            path,
            field: pointer::child(&self.field, field_key),
            terms: self.terms,
            parameters: None,
        }
    }

    fn shape(&self) -> Option<&Shape<'a>> {
        self.comparison.shape.as_ref()
    }

    /// Whether an item of the list here may be compared in another way at another index.
    pub(super) fn tells_positions_apart(&self) -> bool {
        let depth = self.path.matches('/').count();
        let names_an_index = |check: &FieldCheck| {
            let key = check.pattern.split('/').nth(depth + 1);
            key.is_some_and(|key| key.parse::<usize>().is_ok())
        };
        self.terms.checks.iter().any(names_an_index) || self.shape().is_some_and(Shape::is_tuple)
    }

    pub(super) fn has_defaults(&self) -> bool {
        !self.terms.defaulted.is_empty()
    }

    /// `actual` is `None` where the output has no such field.
    pub(super) fn compare(
        &self,
        label: &Label<'_>,
        actual: Option<&Value>,
    ) -> Result<Compared, TooManySteps> {
        if self.is_ignored() {
            return Ok(Compared::default());
        }
        Ok(match (label, actual) {
            (Label::Absent, None) => self.right(),
            // It asks what was written, and a default was not.
            (Label::Absent, Some(_)) if self.terms.defaulted.covers(&self.path) => self.right(),
            (Label::Scalar(wanted), Some(actual)) if self.comparison.accepts(wanted, actual) => {
                self.right()
            }
            (Label::Any(options), _) => match self.best_option(options, actual)? {
                Some(best) => best,
                None => self.wrong(label, actual),
            },
            (Label::Object(labels), Some(Value::Object(fields))) => {
                let mut compared = Compared::default();
                for (key, label) in labels {
                    compared.absorb(self.property(key).compare(label, fields.get(*key))?);
                }
                compared
            }
            (Label::List(labels), Some(Value::Array(items))) => self.compare_list(labels, items)?,
            (Label::Contains(labels), Some(Value::Array(items))) => {
                self.compare_contains(labels, items)?
            }
            _ => self.wrong(label, actual),
        })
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

    pub(super) fn is_ignored(&self) -> bool {
        self.comparison.compare == Compare::Ignore
    }

    /// Of equals, the first. `None` if no option matches even in part.
    fn best_option(
        &self,
        options: &[Label<'_>],
        actual: Option<&Value>,
    ) -> Result<Option<Compared>, TooManySteps> {
        let mut best = None;
        for option in options {
            let compared = self.compare(option, actual)?;
            if compared.weight() > best.as_ref().map_or(0, Compared::weight) {
                best = Some(compared);
            }
        }
        Ok(best)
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
        if actual.is_some() && self.terms.defaulted.covers(&self.path) {
            message += " (the default of a key that was left out)";
        } else if looks_the_same(label, actual) {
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
