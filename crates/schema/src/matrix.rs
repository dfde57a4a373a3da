//! A starting matrix of outputs for a schema: valid ones, and ones with a single thing changed.

use std::collections::HashSet;

use bigdecimal::BigDecimal;
use repeval_core::pointer;
use repeval_scorer::Contract;
use serde_json::{Value, json};

use crate::sample::{Fill, MAX_LENGTH, Sampler, decimal, item, kind, limit, step, to_value};

const MAX_ROWS: usize = 2000;
const MAX_DEPTH: usize = 8;

pub struct Row {
    /// What was changed, and where: `missing-field:/total`.
    pub id: String,
    pub output: Value,
    /// The change is one that a contract usually forbids. The schema may accept it all the same.
    pub is_suspect: bool,
}

/// Empty when no valid value could be made up to start from.
pub fn matrix(contract: &Contract) -> Vec<Row> {
    let schema = &contract.schema().value;
    let mut builder = Builder {
        contract,
        sampler: Sampler::new(schema),
        rows: Vec::new(),
        ids: HashSet::new(),
        outputs: HashSet::new(),
        open: Vec::new(),
    };
    let least = builder.sampler.make(schema, Fill::Least);
    let fullest = builder.sampler.make(schema, Fill::Fullest);
    for (id, output) in [("least-valid", &least), ("fullest-valid", &fullest)] {
        if contract.is_valid(output) {
            builder.rows.push(Row {
                id: id.to_owned(),
                output: output.clone(),
                is_suspect: false,
            });
            builder.outputs.insert(output.to_string());
        }
    }
    builder.visit(schema, "", &fullest, 0);
    builder.rows
}

struct Builder<'a> {
    contract: &'a Contract,
    sampler: Sampler<'a>,
    rows: Vec<Row>,
    ids: HashSet<String>,
    outputs: HashSet<String>,
    /// The schemas being visited. A recursive one is covered once.
    open: Vec<Value>,
}

/// A change's name, the value that it puts in, and whether that is suspect.
type Change = (String, Value, bool);

impl Builder<'_> {
    fn visit(&mut self, schema: &Value, path: &str, whole: &Value, depth: usize) {
        if depth <= MAX_DEPTH && !self.open.contains(schema) {
            self.open.push(schema.clone());
            self.visit_branches(schema, path, whole, depth);
            self.open.pop();
        }
    }

    fn visit_branches(&mut self, schema: &Value, path: &str, whole: &Value, depth: usize) {
        for (index, branch) in self.sampler.branches(schema).iter().enumerate() {
            if self.rows.len() >= MAX_ROWS {
                return;
            }
            // Every change starts from a valid output, so that it is the only fault.
            let start = [Fill::Fullest, Fill::Least]
                .into_iter()
                .map(|fill| self.sampler.make(branch, fill));
            let start = start.chain(whole.pointer(path).filter(|_| index == 0).cloned());
            let mut start = start.map(|value| (with(whole, path, value.clone()), value));
            let Some((whole, value)) = start.find(|(whole, _)| self.contract.is_valid(whole))
            else {
                continue;
            };
            drop(start);
            for (name, changed, is_suspect) in changes(branch, &value) {
                self.add(&name, path, with(&whole, path, changed), is_suspect);
            }
            self.add(
                if value.is_null() { "null" } else { "branch" },
                path,
                whole.clone(),
                false,
            );
            for (key, _) in value.as_object().into_iter().flatten() {
                let mut without = value.clone();
                without
                    .as_object_mut()
                    .map(|fields| fields.shift_remove(key));
                self.add(
                    "missing-field",
                    &pointer::child(path, key),
                    with(&whole, path, without),
                    true,
                );
                self.visit(
                    &branch["properties"][key],
                    &pointer::child(path, key),
                    &whole,
                    depth + 1,
                );
            }
            if value.get(0).is_some() {
                self.visit(item(branch, 0), &pointer::child(path, 0), &whole, depth + 1);
            }
        }
    }

    fn add(&mut self, name: &str, path: &str, output: Value, is_suspect: bool) {
        let is_new = self.outputs.insert(output.to_string());
        if self.rows.len() >= MAX_ROWS
            || !(is_new || name.starts_with("enum-value") || name.starts_with("at-"))
        {
            return;
        }
        let stem = if path.is_empty() {
            name.to_owned()
        } else {
            format!("{name}:{path}")
        };
        if let Some(id) =
            repeval_core::text::numbered(&stem, '#').find(|id| self.ids.insert(id.clone()))
        {
            self.rows.push(Row {
                id,
                output,
                is_suspect,
            });
        }
    }
}

fn with(whole: &Value, path: &str, value: Value) -> Value {
    let mut whole = whole.clone();
    if let Some(place) = whole.pointer_mut(path) {
        *place = value;
    }
    whole
}

fn changes(schema: &Value, value: &Value) -> Vec<Change> {
    let suspect = |name: &str, value: Value| (name.to_owned(), value, true);
    let listed: Vec<_> = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"))
        .collect();
    let mut changes: Vec<Change> = listed.iter().flat_map(|value| near_misses(value)).collect();
    match value {
        Value::Null => return changes,
        Value::Object(fields) => {
            let mut fields = fields.clone();
            fields.insert("unknown_field".to_owned(), "text".into());
            changes.push(suspect("unknown-field", fields.into()));
        }
        Value::Array(items) => changes.extend(length_bounds(schema, "Items", &|count| {
            (0..count)
                .map(|index| {
                    items
                        .get(index)
                        .or(items.last())
                        .cloned()
                        .unwrap_or_default()
                })
                .collect()
        })),
        Value::String(text) if listed.is_empty() => {
            let impossible = if schema["format"] == "date" {
                "2025-02-30"
            } else {
                "not / of this format"
            };
            changes.extend(
                schema
                    .get("format")
                    .map(|_| suspect("bad-format", impossible.into())),
            );
            changes.extend(
                schema
                    .get("pattern")
                    .map(|_| suspect("bad-pattern", "? !".into())),
            );
            changes.extend(length_bounds(schema, "Length", &|count| {
                text.chars()
                    .chain(std::iter::repeat(text.chars().last().unwrap_or('x')))
                    .take(count)
                    .collect::<String>()
                    .into()
            }));
        }
        Value::Number(number) => {
            changes.push(suspect("numeric-string", number.to_string().into()));
            changes.extend(
                ["NaN", "Infinity"].map(|word| suspect(&format!("string-{word}"), word.into())),
            );
            let precise = repeval_core::json::decimal(number.as_str()).unwrap_or_default()
                + BigDecimal::new(1.into(), 12);
            changes.push(suspect("excess-precision", to_value(&precise)));
            changes.extend(number_bounds(schema));
        }
        Value::Bool(value) => changes.push(("other-boolean".to_owned(), (!value).into(), false)),
        Value::String(_) => {}
    }
    changes.push(suspect(
        "wrong-type",
        if kind(schema) == "string" && value.is_string() {
            json!(7)
        } else {
            json!("text")
        },
    ));
    changes
}

fn near_misses(listed: &Value) -> Vec<Change> {
    let name = repeval_core::json::plain(listed);
    let mut changes = vec![(format!("enum-value-{name}"), listed.clone(), false)];
    if let Some(text) = listed.as_str() {
        let other_case = if text == text.to_uppercase() {
            text.to_lowercase()
        } else {
            text.to_uppercase()
        };
        changes.extend(
            (other_case != text).then(|| (format!("enum-case-{name}"), other_case.into(), true)),
        );
        changes.push((
            format!("enum-padded-{name}"),
            format!("{text} ").into(),
            true,
        ));
        changes.push((
            format!("enum-misspelled-{name}"),
            format!("{text}s").into(),
            true,
        ));
    }
    changes
}

fn length_bounds(schema: &Value, unit: &str, of_length: &dyn Fn(usize) -> Value) -> Vec<Change> {
    let bound = |(side, direction): (&str, isize)| {
        let keyword = format!("{side}{unit}");
        let at = limit(schema, &keyword).filter(|at| *at <= MAX_LENGTH)? as usize;
        let beyond = at
            .checked_add_signed(direction)
            .map(|count| (format!("beyond-{keyword}"), of_length(count), true));
        Some(
            [(format!("at-{keyword}"), of_length(at), false)]
                .into_iter()
                .chain(beyond),
        )
    };
    [("min", -1), ("max", 1)]
        .into_iter()
        .filter_map(bound)
        .flatten()
        .collect()
}

fn number_bounds(schema: &Value) -> Vec<Change> {
    // For each keyword: the last allowed value and the first forbidden one, in steps from the bound.
    let sides = [
        ("minimum", 0, -1),
        ("maximum", 0, 1),
        ("exclusiveMinimum", 1, 0),
        ("exclusiveMaximum", -1, 0),
    ];
    let bound = |(keyword, inside, outside): (&str, i32, i32)| {
        let bound = decimal(schema, keyword)?;
        let moved = |steps: i32| to_value(&(&bound + step(schema) * BigDecimal::from(steps)));
        Some([
            (format!("at-{keyword}"), moved(inside), false),
            (format!("beyond-{keyword}"), moved(outside), true),
        ])
    };
    sides.into_iter().filter_map(bound).flatten().collect()
}
