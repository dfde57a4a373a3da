//! Walks a label and an output together, one place at a time.

use repeval_core::{Cause, Compare, FieldCheck, Finding, Label, Unlabelled, json, pointer};
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::comparison::Comparison;
use super::describe::describe_briefly;
use super::marking::Fate;
use super::marks::Described;
use super::pairing::TooManySteps;
use super::{Compared, Terms, texts};
use crate::{Contract, Shape};

/// A place in the output, and how the verifier wants it compared.
#[derive(Clone)]
pub(super) struct Place<'a> {
    /// The pointer that findings give.
    pub(super) path: String,
    pub(super) comparison: Comparison<'a>,
    /// The pointer with `*` for indexes, which values are tallied under.
    pub(super) field: String,
    pub(super) terms: Terms<'a>,
    /// `None` in a call, but for its arguments.
    pub(super) described_by: Option<Described<'a>>,
    /// In a list of calls to one function, and in each call, the schema of the arguments.
    parameters: Option<&'a Contract>,
}

impl<'a> Place<'a> {
    pub(super) fn of_output(terms: Terms<'a>, contract: &'a Contract) -> Self {
        Self {
            described_by: Some(Described { contract, start: 0 }),
            ..Self::root(terms, terms.shape_of(contract))
        }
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
            described_by: None,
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
        let Some(contract) = self.parameters.filter(|_| key == "arguments") else {
            return self.child(key, key, self.shape().map(|shape| shape.property(key)));
        };
        let mut arguments = self.child(key, key, self.terms.shape_of(contract));
        let start = arguments.field.len();
        arguments.described_by = Some(Described { contract, start });
        arguments
    }

    fn child(&self, path_key: &str, field_key: &str, shape: Option<Shape<'a>>) -> Self {
        let path = pointer::child(&self.path, path_key);
        Self {
            comparison: self.comparison.at(&path, self.terms.checks, shape),
            path,
            field: pointer::child(&self.field, field_key),
            terms: self.terms,
            described_by: self.described_by,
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
        label: &Label<'a>,
        actual: Option<&'a Value>,
    ) -> Result<Compared<'a>, TooManySteps> {
        if self.is_ignored() {
            return Ok(Compared::default());
        }
        Ok(match (label, actual) {
            (Label::Any(options), _)
                if let Some(mut best) = self.best_option(options, actual)? =>
            {
                self.count_as_one(label, actual, &mut best);
                best
            }
            (Label::Object(labels), Some(Value::Object(fields))) => {
                self.compare_object(labels, fields)?
            }
            (Label::List(labels), Some(Value::Array(items))) => self.compare_list(labels, items)?,
            (Label::Contains(labels), Some(Value::Array(items))) => {
                let mut compared = self.compare_contains(labels, items)?;
                self.count_as_one(label, actual, &mut compared);
                compared
            }
            _ if self.accepts(label, actual)? => self.right(label),
            _ => self.wrong(label, actual),
        })
    }

    /// Where only the verdict is needed, a plain value is spared its marks and its message.
    pub(super) fn is_met(
        &self,
        label: &Label<'a>,
        actual: Option<&'a Value>,
    ) -> Result<bool, TooManySteps> {
        match label {
            Label::Scalar(_) if !self.is_ignored() => self.accepts(label, actual),
            _ => Ok(self.compare(label, actual)?.findings.is_empty()),
        }
    }

    /// For the labels that have no parts.
    fn accepts(&self, label: &Label<'a>, actual: Option<&'a Value>) -> Result<bool, TooManySteps> {
        let Some(actual) = actual else {
            return Ok(*label == Label::Absent);
        };
        let compare = self.comparison.compare;
        Ok(match label {
            Label::Scalar(wanted) => self.comparison.accepts(wanted, actual),
            // It asks what was written, and a default was not.
            Label::Absent => self.terms.defaulted.covers(&self.path),
            Label::Regex(pattern) => texts::matches(pattern, actual, compare),
            Label::Includes(parts) => texts::includes(parts, actual, compare),
            Label::Not(unwanted) => {
                // What is ruled out stays so, whatever further keys it comes with.
                let mut lenient = self.clone();
                lenient.terms.unlabelled = Unlabelled::Ignored;
                !lenient.is_met(unwanted, Some(actual))?
            }
            Label::Object(_) | Label::List(_) | Label::Any(_) | Label::Contains(_) => false,
        })
    }

    fn compare_object(
        &self,
        labels: &[(&str, Label<'a>)],
        fields: &'a Map<String, Value>,
    ) -> Result<Compared<'a>, TooManySteps> {
        let mut compared = Compared::default();
        for (key, label) in labels {
            compared.absorb(self.property(key).compare(label, fields.get(*key))?);
        }
        if self.terms.unlabelled == Unlabelled::Wrong {
            self.find_unlabelled(labels, fields, &mut compared);
        }
        Ok(compared)
    }

    pub(super) fn is_ignored(&self) -> bool {
        self.comparison.compare == Compare::Ignore
    }

    /// Of equals, the first. `None` if no option matches even in part.
    fn best_option(
        &self,
        options: &[Label<'a>],
        actual: Option<&'a Value>,
    ) -> Result<Option<Compared<'a>>, TooManySteps> {
        let mut best = None;
        for option in options {
            let compared = self.compare(option, actual)?;
            if compared.weight() > best.as_ref().map_or(0, Compared::weight) {
                best = Some(compared);
            }
        }
        Ok(best)
    }

    fn right(&self, label: &Label<'a>) -> Compared<'a> {
        Compared {
            findings: Vec::new(),
            marks: vec![self.mark(label, Fate::Right, None)],
        }
    }

    fn wrong(&self, label: &Label<'a>, actual: Option<&'a Value>) -> Compared<'a> {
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
        self.mark_mismatch(label, actual, &mut compared);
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
