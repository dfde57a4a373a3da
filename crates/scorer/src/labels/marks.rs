//! What the comparison notes of each value, and what those notes add up to.

use std::collections::BTreeMap;

use repeval_core::text::excerpt;
use repeval_core::{ClassCount, FieldCount, FieldGrades, FieldTally, ValueCounts, json};
use serde_json::Value;

use crate::Contract;

/// An output may make up any number of keys. Beyond this many, they count for the whole of it.
const MAX_INVENTED_FIELDS: usize = 100;
const MAX_CLASS_CHARS: usize = 100;

/// One value of the label or of the output, or a list as a whole.
#[derive(Default)]
pub(super) struct Mark<'a> {
    /// Its pointer, with `*` for indexes.
    pub(super) field: String,
    /// For the tally, which also has lists and what operators hold. `None` for what it lacks.
    pub(super) is_right: Option<bool>,
    pub(super) counts: ValueCounts,
    /// `None` for an operator or a list, which is of no class.
    pub(super) leaves: Option<Leaves<'a>>,
}

/// What the label and the output have at one place.
#[derive(Clone, Copy)]
pub(super) struct Leaves<'a> {
    pub(super) expected: Option<&'a Value>,
    pub(super) given: Option<&'a Value>,
    pub(super) described_by: Described<'a>,
}

/// The schema that a place lies in.
#[derive(Clone, Copy)]
pub(super) struct Described<'a> {
    pub(super) contract: &'a Contract,
    /// The length of the pointer at which that schema starts.
    pub(super) start: usize,
}

/// What all the marks of one output come to.
#[derive(Default)]
pub(crate) struct Marked {
    pub(crate) tally: FieldTally,
    pub(crate) total: ValueCounts,
    pub(crate) fields: FieldGrades,
    pub(crate) classes: Vec<ClassCount>,
}

impl Marked {
    pub(super) fn of(mut marks: Vec<Mark<'_>>) -> Self {
        let mut marked = Self::default();
        marked.fields.exceptions = Some(BTreeMap::new());
        let mut invented_fields = 0;
        let mut of_the_whole = ValueCounts::default();
        marks.sort_unstable_by(|a, b| a.field.cmp(&b.field));
        for same_field in marks.chunk_by_mut(|a, b| a.field == b.field) {
            let counts = total_of(same_field);
            marked.total += counts;
            marked
                .classes
                .extend(same_field.iter().filter_map(class_of));

            let tallied = tally_of(same_field);
            let is_invented = tallied.is_none() && counts.labelled() == 0;
            invented_fields += usize::from(is_invented);
            let field = std::mem::take(&mut same_field[0].field);
            if field.is_empty() || (is_invented && invented_fields > MAX_INVENTED_FIELDS) {
                of_the_whole += counts;
            } else {
                marked.fields.add(&field, counts, tallied);
            }
            if let Some(tallied) = tallied {
                marked.tally.insert(field, tallied);
            }
        }
        let tallied = marked.tally.get("").copied();
        marked.fields.add("", of_the_whole, tallied);
        merge_equal(&mut marked.classes);
        marked
    }

    /// Makes the grades those of a trial that gave nothing. The tally stays as it is.
    pub(crate) fn void(&mut self) {
        let mut fields = FieldGrades {
            exceptions: Some(BTreeMap::new()),
        };
        for (field, tallied) in &self.tally {
            fields.add(field, ValueCounts::default(), Some(*tallied));
        }
        for (field, counts) in self.fields.each(&self.tally) {
            fields.add(field, voided(counts), self.tally.get(field).copied());
        }
        self.fields = fields;
        self.total = voided(self.total);

        self.classes.retain(|class| class.expected.is_some());
        for class in &mut self.classes {
            class.given = None;
        }
        merge_equal(&mut self.classes);
    }
}

pub(super) fn total_of(marks: &[Mark<'_>]) -> ValueCounts {
    let mut total = ValueCounts::default();
    for mark in marks {
        total += mark.counts;
    }
    total
}

fn tally_of(marks: &[Mark<'_>]) -> Option<FieldCount> {
    let mut count = FieldCount::default();
    for is_right in marks.iter().filter_map(|mark| mark.is_right) {
        count.judged += 1;
        count.right += u32::from(is_right);
    }
    (count.judged > 0).then_some(count)
}

fn voided(counts: ValueCounts) -> ValueCounts {
    ValueCounts {
        missed: counts.wanted(),
        nulls: counts.nulls,
        ..ValueCounts::default()
    }
}

fn class_of(mark: &Mark<'_>) -> Option<ClassCount> {
    let leaves = mark.leaves?;
    let Described { contract, start } = leaves.described_by;
    if !contract.has_classes_at(&mark.field[start..]) {
        return None;
    }
    Some(ClassCount {
        field: mark.field.clone(),
        expected: leaves.expected.map(class_name),
        given: leaves.given.map(class_name),
        count: 1,
    })
}

fn class_name(value: &Value) -> String {
    let name = json::plain(value);
    if name.len() <= MAX_CLASS_CHARS {
        return name;
    }
    excerpt(&name, MAX_CLASS_CHARS).into_owned()
}

fn merge_equal(classes: &mut Vec<ClassCount>) {
    classes.sort_unstable_by(|a, b| cell_of(a).cmp(&cell_of(b)));
    classes.dedup_by(|next, kept| {
        let is_same = cell_of(next) == cell_of(kept);
        if is_same {
            kept.count += next.count;
        }
        is_same
    });
}

fn cell_of(class: &ClassCount) -> impl Ord {
    (&class.field, &class.expected, &class.given)
}
