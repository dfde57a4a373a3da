//! Makes up a value that a schema is likely to accept. Callers validate it: this is a best effort.

pub(crate) mod number;
mod text;

use serde_json::{Map, Value};

use crate::branches::branches;
use crate::keywords::{self, declares_property, is_required, likely_type, list};

/// The longest text or list that is made.
pub(crate) const MAX_LENGTH: u64 = 5000;

/// Below this depth only what is required is made, which ends a recursive schema.
const FULL_DEPTH: usize = 6;
/// From this depth on everything is null, which ends a schema that requires itself.
const MAX_DEPTH: usize = 24;
/// Bounds the work on a schema that demands a million items.
const MAX_VALUES: usize = 5000;

/// How much of what a schema allows is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fill {
    /// Only the required fields, the shortest lists, and null where it may stand.
    Least,
    /// Every field, and an item in every list.
    Fullest,
}

/// A value for `schema`, which is a part of `root`.
pub(crate) fn sample(root: &Value, schema: &Value, fill: Fill) -> Value {
    let mut sampler = Sampler {
        root,
        values_made: 0,
        enclosing: Vec::new(),
    };
    let slot = Slot {
        fill,
        depth: 0,
        ordinal: 0,
    };
    sampler.value(schema, slot)
}

struct Sampler<'a> {
    root: &'a Value,
    values_made: usize,
    /// The schemas that the value being made lies within.
    enclosing: Vec<Value>,
}

/// Where the value being made will stand.
#[derive(Clone, Copy)]
struct Slot {
    fill: Fill,
    depth: usize,
    /// The index in the nearest list around it. It varies the items, which may have to differ.
    ordinal: usize,
}

impl Slot {
    fn of_field(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    fn of_item(self, index: usize) -> Self {
        Self {
            depth: self.depth + 1,
            ordinal: index,
            ..self
        }
    }
}

impl Sampler<'_> {
    fn value(&mut self, schema: &Value, mut slot: Slot) -> Value {
        self.values_made += 1;
        if slot.depth >= MAX_DEPTH || self.values_made >= MAX_VALUES {
            return Value::Null;
        }
        if slot.depth > FULL_DEPTH || self.enclosing.contains(schema) {
            slot.fill = Fill::Least;
        }
        let branches = branches(self.root, schema);
        let Some(branch) = choose_branch(&branches, slot.fill) else {
            return Value::Null;
        };
        self.enclosing.push(schema.clone());
        let value = self.value_of_branch(branch, slot);
        self.enclosing.pop();
        value
    }

    fn value_of_branch(&mut self, branch: &Value, slot: Slot) -> Value {
        if let Some(listed) = listed_value(branch, slot) {
            return listed.clone();
        }
        match likely_type(branch) {
            "object" => self.object(branch, slot),
            "array" => self.array(branch, slot),
            "integer" | "number" => number::sample(branch, slot.ordinal),
            "boolean" => Value::Bool(slot.fill == Fill::Fullest),
            "null" => Value::Null,
            _ => Value::String(text::sample(branch, slot.ordinal)),
        }
    }

    fn object(&mut self, branch: &Value, slot: Slot) -> Value {
        let declared = keywords::property_names(branch)
            .filter(|name| slot.fill == Fill::Fullest || is_required(branch, name));
        let undeclared = keywords::required(branch).filter(|name| !declares_property(branch, name));
        let mut fields = Map::new();
        for name in declared.chain(undeclared) {
            let value = self.value(&branch["properties"][name], slot.of_field());
            fields.insert(name.to_owned(), value);
        }
        Value::Object(fields)
    }

    fn array(&mut self, branch: &Value, slot: Slot) -> Value {
        let mut items = Vec::new();
        for index in 0..item_count(branch, slot.fill) {
            items.push(self.value(keywords::item(branch, index), slot.of_item(index)));
        }
        Value::Array(items)
    }
}

fn choose_branch(branches: &[Value], fill: Fill) -> Option<&Value> {
    match fill {
        Fill::Fullest => branches.first(),
        // Null if it may be, and otherwise the branch that is least likely to recur.
        Fill::Least => branches.iter().min_by_key(|branch| {
            let has_content = branch["type"] != "null";
            let references = branch.to_string().matches(r#""$ref""#).count();
            (has_content, references)
        }),
    }
}

/// The branch's `const`, or a value of its `enum`.
fn listed_value(branch: &Value, slot: Slot) -> Option<&Value> {
    if let Some(constant) = branch.get("const") {
        return Some(constant);
    }
    let mut options: Vec<_> = list(branch, "enum").iter().collect();
    if options.is_empty() {
        return None;
    }
    // Null comes first in the least value, and last in the fullest.
    match slot.fill {
        Fill::Least => options.sort_by_key(|option| !option.is_null()),
        Fill::Fullest => options.sort_by_key(|option| option.is_null()),
    }
    Some(options[slot.ordinal % options.len()])
}

fn item_count(branch: &Value, fill: Fill) -> usize {
    let mut count = match fill {
        Fill::Least => 0,
        Fill::Fullest => list(branch, "prefixItems").len().max(1) as u64,
    };
    if let Some(most) = branch["maxItems"].as_u64() {
        count = count.min(most);
    }
    if let Some(fewest) = branch["minItems"].as_u64() {
        count = count.max(fewest);
    }
    count.min(MAX_LENGTH) as usize
}
