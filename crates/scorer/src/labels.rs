//! Compares an output with a task's `expect`.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use repeval_core::text::excerpt;
use repeval_core::{Cause, Compare, FieldCheck, FieldTally, Finding, Label, json, pointer};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::fields::Comparison;
use crate::{Shape, words};

#[derive(Default)]
pub(crate) struct Compared {
    pub(crate) findings: Vec<Finding>,
    /// Each labelled value: its pointer with `*` for indexes, and whether it was right.
    marks: Vec<(String, bool)>,
}

impl Compared {
    pub(crate) fn tally(&self) -> FieldTally {
        let mut tally = FieldTally::new();
        for (field, right) in &self.marks {
            let [passed, judged] = tally.entry(field.clone()).or_default();
            *passed += u32::from(*right);
            *judged += 1;
        }
        tally
    }

    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.marks.extend(other.marks);
    }

    /// Zero when nothing matches. A whole match outweighs any number of partial ones.
    fn weight(&self) -> i64 {
        let right = self.marks.iter().filter(|(_, right)| *right).count() as i64;
        if self.findings.is_empty() {
            1_000_000_000 + right
        } else {
            right
        }
    }
}

pub(crate) fn compare(label: &Label<'_>, output: &Value, checks: &[FieldCheck]) -> Compared {
    let root = Place {
        path: String::new(),
        field: String::new(),
        how: Comparison::EXACT.at("", checks),
        checks,
    };
    root.compare(label, Some(output))
}

/// Pairs each wanted call with a call to the same function, in any order.
pub(crate) fn compare_calls(
    wanted: &[Label<'_>],
    calls: &[Value],
    checks: &[FieldCheck],
) -> Compared {
    let root = Place {
        path: String::new(),
        field: String::new(),
        how: Comparison::EXACT.at("", checks),
        checks,
    };
    let name_of = |label: &Label<'_>| match label {
        Label::Object(fields) => fields
            .iter()
            .find(|(key, _)| *key == "name")
            .map(|(_, name)| describe(name)),
        _ => None,
    };
    let pairs = root.best_pairs(wanted, calls, &|label, call| {
        name_of(label) == Some(call["name"].to_string())
    });
    let mut compared = Compared::default();
    for (position, (label, pair)) in wanted.iter().zip(&pairs).enumerate() {
        match *pair {
            Some(index) => compared.absorb(root.item(index).compare(label, Some(&calls[index]))),
            None => {
                let message = format!(
                    "no call was made to match {}",
                    excerpt(&describe(label), 160)
                );
                compared
                    .findings
                    .push(Finding::new(Cause::MissingCall, "", message));
                root.item(position).mark_wrong(label, &mut compared);
            }
        }
    }
    for (index, call) in calls
        .iter()
        .enumerate()
        .filter(|(index, _)| !pairs.contains(&Some(*index)))
    {
        let repeats = pairs
            .iter()
            .flatten()
            .any(|paired| json::equal(&calls[*paired], call));
        let (cause, what) = if repeats {
            (Cause::RepeatedCall, "repeats another call")
        } else {
            (Cause::ExtraCall, "was not wanted")
        };
        compared.findings.push(Finding::new(
            cause,
            pointer::child("", index),
            format!("{} {what}", json::brief(call)),
        ));
    }
    compared
}

/// A label without the fields that the schema lacks. `None` if nothing is left of it.
pub fn known_part<'a>(label: Label<'a>, shape: &Shape<'_>) -> Option<Label<'a>> {
    // An item that has no known field must still be there.
    let items = |items: Vec<Label<'a>>| {
        let item = |(index, item)| {
            known_part(item, &shape.item(index)).unwrap_or(Label::Object(Vec::new()))
        };
        items.into_iter().enumerate().map(item).collect()
    };
    match label {
        Label::Object(fields) if !fields.is_empty() => {
            let known = fields.into_iter().filter(|(key, _)| !shape.lacks(key));
            let known: Vec<_> = known
                .filter_map(|(key, label)| Some((key, known_part(label, &shape.property(key))?)))
                .collect();
            (!known.is_empty()).then_some(Label::Object(known))
        }
        Label::List(labels) => Some(Label::List(items(labels))),
        Label::Contains(labels) => Some(Label::Contains(items(labels))),
        Label::Any(options) => options
            .into_iter()
            .map(|option| known_part(option, shape))
            .collect::<Option<_>>()
            .map(Label::Any),
        whole => Some(whole),
    }
}

struct Place<'a> {
    path: String,
    field: String,
    how: Comparison<'a>,
    checks: &'a [FieldCheck],
}

impl Place<'_> {
    fn below(&self, key: &str, field: &str) -> Self {
        let path = pointer::child(&self.path, key);
        let how = self.how.at(&path, self.checks);
        Self {
            path,
            field: pointer::child(&self.field, field),
            how,
            checks: self.checks,
        }
    }

    fn item(&self, index: usize) -> Self {
        self.below(&index.to_string(), "*")
    }

    fn compare(&self, label: &Label<'_>, actual: Option<&Value>) -> Compared {
        if self.how.compare == Compare::Ignore {
            return Compared::default();
        }
        match (label, actual) {
            (Label::Any(options), _) => {
                let outcomes = options
                    .iter()
                    .rev()
                    .map(|option| self.compare(option, actual));
                match outcomes.max_by_key(Compared::weight) {
                    Some(best) if best.weight() > 0 => best,
                    _ => self.wrong(label, actual),
                }
            }
            (Label::Absent, None) => self.right(),
            (Label::Scalar(wanted), Some(actual)) if self.same(wanted, actual) => self.right(),
            (Label::Object(fields), Some(Value::Object(actual))) => {
                let mut compared = Compared::default();
                for (key, label) in fields {
                    compared.absorb(self.below(key, key).compare(label, actual.get(*key)));
                }
                compared
            }
            (Label::List(labels) | Label::Contains(labels), Some(Value::Array(items))) => {
                let open = matches!(label, Label::Contains(_));
                let pairs = if open || self.how.compare == Compare::Set {
                    self.best_pairs(labels, items, &|_, _| true)
                } else {
                    (0..labels.len())
                        .map(|index| (index < items.len()).then_some(index))
                        .collect()
                };
                self.list(labels, items, &pairs, open)
            }
            _ => self.wrong(label, actual),
        }
    }

    fn same(&self, wanted: &Value, actual: &Value) -> bool {
        match (wanted, actual, self.how.compare) {
            (Value::Number(a), Value::Number(b), _) => json::within(a, b, self.how.tolerance),
            (Value::String(a), Value::String(b), Compare::IgnoreCase) => {
                words::fold_case(a) == words::fold_case(b)
            }
            (Value::String(a), Value::String(b), Compare::Normalized) => {
                // In a number, a sign or a point is no mere punctuation.
                let numbers = json::decimal(a.trim()).zip(json::decimal(b.trim()));
                words::normalize(a) == words::normalize(b) && numbers.is_none_or(|(a, b)| a == b)
            }
            _ => wanted == actual,
        }
    }

    /// For each label, the item that it is paired with, so that the most match. Items with nothing in common stay apart.
    fn best_pairs(
        &self,
        labels: &[Label<'_>],
        items: &[Value],
        may_pair: &dyn Fn(&Label<'_>, &Value) -> bool,
    ) -> Vec<Option<usize>> {
        if labels.is_empty() {
            return Vec::new();
        }
        let places: Vec<_> = (0..items.len()).map(|index| self.item(index)).collect();
        let weights = Matrix::from_fn(
            labels.len(),
            items.len().max(labels.len()),
            |(label, item)| {
                items
                    .get(item)
                    .filter(|actual| may_pair(&labels[label], actual))
                    .map_or(0, |actual| {
                        places[item].compare(&labels[label], Some(actual)).weight()
                    })
            },
        );
        let (_, chosen) = kuhn_munkres(&weights);
        chosen
            .into_iter()
            .enumerate()
            .map(|(label, item)| (weights[(label, item)] > 0).then_some(item))
            .collect()
    }

    fn list(
        &self,
        labels: &[Label<'_>],
        items: &[Value],
        pairs: &[Option<usize>],
        open: bool,
    ) -> Compared {
        let mut compared = Compared::default();
        let mut paired = vec![open; items.len()];
        for (position, (label, pair)) in labels.iter().zip(pairs).enumerate() {
            if let Some(index) = *pair {
                paired[index] = true;
                compared.absorb(self.item(index).compare(label, Some(&items[index])));
            } else {
                let message = format!("the list lacks {}", excerpt(&describe(label), 160));
                compared
                    .findings
                    .push(Finding::new(Cause::MissingItem, &self.path, message));
                self.item(position).mark_wrong(label, &mut compared);
            }
        }
        for (index, item) in items
            .iter()
            .enumerate()
            .filter(|(index, _)| !paired[*index])
        {
            let message = format!("{} is not expected in the list", json::brief(item));
            compared.findings.push(Finding::new(
                Cause::ExtraItem,
                pointer::child(&self.path, index),
                message,
            ));
        }
        compared
            .marks
            .push((self.field.clone(), compared.findings.is_empty()));
        compared
    }

    fn right(&self) -> Compared {
        Compared {
            findings: Vec::new(),
            marks: vec![(self.field.clone(), true)],
        }
    }

    fn wrong(&self, label: &Label<'_>, actual: Option<&Value>) -> Compared {
        let got = actual.map_or("no such field".to_owned(), json::brief);
        let looks_the_same = matches!((label, actual), (Label::Scalar(Value::String(a)), Some(Value::String(b))) if a.nfc().eq(b.nfc()));
        let hint = if looks_the_same {
            " (in another Unicode form, which compare = \"normalized\" ignores)"
        } else {
            ""
        };
        let message = format!(
            "expected {}, got {got}{hint}",
            excerpt(&describe(label), 160)
        );
        let mut compared = Compared {
            findings: vec![Finding::new(Cause::WrongValue, &self.path, message)],
            marks: Vec::new(),
        };
        self.mark_wrong(label, &mut compared);
        compared
    }

    /// Counts every labelled value below here as wrong, so that a field's n does not depend on the reply.
    fn mark_wrong(&self, label: &Label<'_>, compared: &mut Compared) {
        match label {
            _ if self.how.compare == Compare::Ignore => {}
            Label::Object(fields) => fields
                .iter()
                .for_each(|(key, label)| self.below(key, key).mark_wrong(label, compared)),
            Label::Any(options) => options
                .iter()
                .take(1)
                .for_each(|label| self.mark_wrong(label, compared)),
            Label::List(labels) | Label::Contains(labels) => {
                labels
                    .iter()
                    .enumerate()
                    .for_each(|(index, label)| self.item(index).mark_wrong(label, compared));
                compared.marks.push((self.field.clone(), false));
            }
            Label::Scalar(_) | Label::Absent => compared.marks.push((self.field.clone(), false)),
        }
    }
}

fn describe(label: &Label<'_>) -> String {
    let each = |labels: &[Label<'_>], separator| {
        labels
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(separator)
    };
    match label {
        Label::Scalar(value) => value.to_string(),
        Label::Absent => "no such field".to_owned(),
        Label::Any(options) => each(options, " or "),
        Label::List(items) => format!("[{}]", each(items, ", ")),
        Label::Contains(items) => format!("a list that holds {}", each(items, " and ")),
        Label::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(key, label)| format!("{key:?}: {}", describe(label)))
                .collect();
            format!("{{{}}}", fields.join(", "))
        }
    }
}
