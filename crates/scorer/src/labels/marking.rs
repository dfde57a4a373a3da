//! Notes what became of each value at a place: right, wrong, missed or invented.

use repeval_core::{Label, ValueCounts};
use serde_json::Value;

use super::Compared;
use super::marks::{Leaves, Mark};
use super::place::Place;

/// What the output has for one value of the label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Right,
    /// Something else.
    Wrong,
    /// Null or nothing.
    Missed,
}

impl<'a> Place<'a> {
    /// The one mark of a leaf or an operator.
    pub(super) fn mark(
        &self,
        label: &Label<'a>,
        fate: Fate,
        actual: Option<&'a Value>,
    ) -> Mark<'a> {
        let is_right = fate == Fate::Right;
        let leaves = match label {
            // A match counts as the labelled class, however it was spelled.
            Label::Scalar(wanted) if is_right => self.leaves(Some(wanted), Some(wanted)),
            Label::Scalar(wanted) => self.leaves(Some(wanted), actual),
            Label::Absent if fate == Fate::Wrong => self.leaves(None, actual),
            _ => None,
        };
        Mark {
            field: self.field.clone(),
            is_right: Some(is_right),
            counts: counts_of(label, fate),
            leaves,
        }
    }

    /// Marks a `label` that `actual` does not match at all.
    pub(super) fn mark_mismatch(
        &self,
        label: &Label<'a>,
        actual: Option<&'a Value>,
        compared: &mut Compared<'a>,
    ) {
        let holds_values = actual.is_some_and(|value| value.is_array() || value.is_object());
        match label {
            Label::Any(_) | Label::Contains(_) => {
                self.mark_missed(label, compared);
                self.count_as_one(label, actual, compared);
            }
            Label::Regex(_) | Label::Includes(_) | Label::Not(_) => {
                compared.marks.push(self.mark(label, failure(actual), None));
            }
            Label::Scalar(_) | Label::Absent if !holds_values => {
                let mark = self.mark(label, failure(actual), actual);
                compared.marks.push(mark);
            }
            _ => {
                self.mark_missed(label, compared);
                if let Some(actual) = actual {
                    self.mark_invented(actual, compared);
                }
            }
        }
    }

    /// Counts every labelled value from here down as missed, so that the number of values that a
    /// field is judged on does not depend on the reply.
    pub(super) fn mark_missed(&self, label: &Label<'a>, compared: &mut Compared<'a>) {
        if self.is_ignored() {
            return;
        }
        match label {
            Label::Object(labels) => {
                for (key, label) in labels {
                    self.property(key).mark_missed(label, compared);
                }
            }
            Label::List(labels) => self.mark_items_missed(labels, compared),
            Label::Any(_) | Label::Contains(_) => self.mark_operator_missed(label, compared),
            _ => compared.marks.push(self.mark(label, Fate::Missed, None)),
        }
    }

    /// Counts every leaf of `value` that is not null as given, where nothing was wanted.
    pub(super) fn mark_invented(&self, value: &'a Value, compared: &mut Compared<'a>) {
        if self.is_ignored() {
            return;
        }
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.property(key).mark_invented(field, compared);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.item(index).mark_invented(item, compared);
                }
            }
            leaf => compared.marks.push(Mark {
                field: self.field.clone(),
                is_right: None,
                counts: ValueCounts {
                    given: 1,
                    invented: 1,
                    ..ValueCounts::default()
                },
                leaves: self.leaves(None, Some(leaf)),
            }),
        }
    }

    /// Tallies the list here as a whole: it is right if nothing in it was found wrong.
    pub(super) fn mark_whole(&self, compared: &mut Compared<'a>) {
        let mark = self.tally_mark(compared.findings.is_empty());
        compared.marks.push(mark);
    }

    /// An operator is one value, however many it holds. Those stay in the tally alone. `compared`
    /// must be what came of that operator, and nothing else.
    pub(super) fn count_as_one(
        &self,
        operator: &Label<'a>,
        actual: Option<&Value>,
        compared: &mut Compared<'a>,
    ) {
        let fate = if compared.findings.is_empty() {
            Fate::Right
        } else {
            failure(actual)
        };
        self.replace_counts(operator, fate, &mut compared.marks);
    }

    fn replace_counts(&self, operator: &Label<'a>, fate: Fate, marks: &mut Vec<Mark<'a>>) {
        marks.retain(|mark| mark.is_right.is_some());
        for mark in marks.iter_mut() {
            mark.counts = ValueCounts::default();
            mark.leaves = None;
        }
        marks.push(Mark {
            is_right: None,
            ..self.mark(operator, fate, None)
        });
    }

    fn mark_operator_missed(&self, operator: &Label<'a>, compared: &mut Compared<'a>) {
        let mut inside = Compared::default();
        match operator {
            Label::Any(options) if let Some(first) = options.first() => {
                self.mark_missed(first, &mut inside);
            }
            Label::Contains(labels) => self.mark_items_missed(labels, &mut inside),
            _ => {}
        }
        self.replace_counts(operator, Fate::Missed, &mut inside.marks);
        compared.absorb(inside);
    }

    fn mark_items_missed(&self, labels: &[Label<'a>], compared: &mut Compared<'a>) {
        for (index, label) in labels.iter().enumerate() {
            self.item(index).mark_missed(label, compared);
        }
        compared.marks.push(self.tally_mark(false));
    }

    fn tally_mark(&self, is_right: bool) -> Mark<'a> {
        Mark {
            field: self.field.clone(),
            is_right: Some(is_right),
            ..Mark::default()
        }
    }

    fn leaves(&self, expected: Option<&'a Value>, given: Option<&'a Value>) -> Option<Leaves<'a>> {
        Some(Leaves {
            expected,
            given,
            described_by: self.described_by?,
        })
    }
}

fn failure(actual: Option<&Value>) -> Fate {
    if actual.is_some_and(has_a_leaf) {
        Fate::Wrong
    } else {
        Fate::Missed
    }
}

/// One that is not null.
fn has_a_leaf(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => items.iter().any(has_a_leaf),
        Value::Object(fields) => fields.values().any(has_a_leaf),
        _ => true,
    }
}

fn counts_of(label: &Label<'_>, fate: Fate) -> ValueCounts {
    let count_if = |wanted: Fate| u32::from(fate == wanted);
    if wants_nothing(label) {
        return ValueCounts {
            nulls: 1,
            nulls_right: count_if(Fate::Right),
            given: count_if(Fate::Wrong),
            invented: count_if(Fate::Wrong),
            ..ValueCounts::default()
        };
    }
    ValueCounts {
        right: count_if(Fate::Right),
        wrong: count_if(Fate::Wrong),
        missed: count_if(Fate::Missed),
        given: u32::from(fate != Fate::Missed),
        ..ValueCounts::default()
    }
}

fn wants_nothing(label: &Label<'_>) -> bool {
    match label {
        Label::Scalar(value) => value.is_null(),
        Label::Absent => true,
        Label::Any(options) => options.iter().all(wants_nothing),
        _ => false,
    }
}
