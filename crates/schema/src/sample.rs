//! Makes up a value that a schema is likely to accept. Callers validate it: this is a best effort.

use std::cell::{Cell, RefCell};

use bigdecimal::{BigDecimal, RoundingMode};
use regex_syntax::hir::{Class, Hir, HirKind};
use repeval_core::json;
use serde_json::{Map, Value};

use crate::kinds::required;

/// Below this depth only what is required is made, which ends a recursive schema.
const FULL_DEPTH: usize = 6;
const MAX_DEPTH: usize = 24;
/// Bounds the work on a schema that demands a million items.
const MAX_VALUES: usize = 5000;
pub(crate) const MAX_LENGTH: u64 = 5000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fill {
    Least,
    Fullest,
}

pub(crate) struct Sampler<'a> {
    root: &'a Value,
    made: Cell<usize>,
    /// The schemas that the value being made lies within.
    open: RefCell<Vec<Value>>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(root: &'a Value) -> Self {
        Self {
            root,
            made: Cell::new(0),
            open: RefCell::default(),
        }
    }

    /// The plain schemas that `schema` is a choice of, with `$ref` and `allOf` folded in. Those of null come last.
    pub(crate) fn branches(&self, schema: &Value) -> Vec<Value> {
        let mut branches = self.expand(schema, 0);
        branches.sort_by_key(|branch| branch["type"] == "null");
        branches
    }

    /// The members of each `oneOf` that [`Self::branches`] folds in.
    pub(crate) fn one_ofs<'s>(&'s self, schema: &'s Value) -> Vec<&'s [Value]> {
        let inner = |schema: &'s Value| {
            let members = ["allOf", "anyOf", "oneOf"]
                .into_iter()
                .filter_map(|keyword| schema[keyword].as_array());
            members
                .flatten()
                .chain(repeval_core::pointer::referenced(self.root, schema))
        };
        let deeper = |level: &Vec<&'s Value>| {
            Some(
                level
                    .iter()
                    .copied()
                    .flat_map(inner)
                    .take(MAX_VALUES)
                    .collect(),
            )
        };
        let levels = std::iter::successors(Some(vec![schema]), deeper).take(FULL_DEPTH);
        levels
            .flatten()
            .filter_map(|schema| schema["oneOf"].as_array())
            .map(Vec::as_slice)
            .collect()
    }

    fn expand(&self, schema: &Value, depth: usize) -> Vec<Value> {
        let Some(keywords) = schema.as_object().filter(|_| depth < FULL_DEPTH) else {
            return vec![Value::Object(Map::new())];
        };
        let mut own = keywords.clone();
        let mut choices: Vec<Vec<Value>> = Vec::new();
        let target = own
            .remove("$ref")
            .and(repeval_core::pointer::referenced(self.root, schema));
        choices.extend(target.map(|target| self.expand(target, depth + 1)));
        let mut members = |keyword| {
            own.remove(keyword)
                .and_then(|members| members.as_array().cloned())
                .unwrap_or_default()
        };
        choices.extend(
            members("allOf")
                .iter()
                .map(|member| self.expand(member, depth + 1)),
        );
        for union in [members("anyOf"), members("oneOf")]
            .into_iter()
            .filter(|union| !union.is_empty())
        {
            choices.push(
                union
                    .iter()
                    .flat_map(|member| self.expand(member, depth + 1))
                    .collect(),
            );
        }
        if let Some(Value::Array(kinds)) = own.get("type") {
            choices.insert(
                0,
                kinds
                    .iter()
                    .map(|kind| serde_json::json!({ "type": kind }))
                    .collect(),
            );
        }
        own.retain(|keyword, _| keyword != "$defs" && keyword != "definitions");
        choices
            .iter()
            .fold(vec![Value::Object(own)], |bases, options| {
                bases
                    .iter()
                    .flat_map(|base| options.iter().map(|option| merged(base, option)))
                    .take(32)
                    .collect()
            })
    }

    pub(crate) fn make(&self, schema: &Value, fill: Fill) -> Value {
        self.made.set(0);
        self.value(schema, fill, 0, 0)
    }

    /// `ordinal` varies the items of a list, which may have to differ.
    fn value(&self, schema: &Value, fill: Fill, depth: usize, ordinal: usize) -> Value {
        let recurs = self.open.borrow().contains(schema);
        self.open.borrow_mut().push(schema.clone());
        let value = self.fresh_value(
            schema,
            if recurs || depth > FULL_DEPTH {
                Fill::Least
            } else {
                fill
            },
            depth,
            ordinal,
        );
        self.open.borrow_mut().pop();
        value
    }

    fn fresh_value(&self, schema: &Value, fill: Fill, depth: usize, ordinal: usize) -> Value {
        let branches = self.branches(schema);
        let size = |branch: &&Value| {
            (
                branch["type"] != "null",
                branch.to_string().matches("\"$ref\"").count(),
            )
        };
        let least = branches
            .iter()
            .min_by_key(size)
            .filter(|_| fill == Fill::Least);
        self.made.set(self.made.get() + 1);
        let Some(schema) = least
            .or(branches.first())
            .filter(|_| depth < MAX_DEPTH && self.made.get() < MAX_VALUES)
        else {
            return Value::Null;
        };
        if let Some(constant) = schema.get("const") {
            return constant.clone();
        }
        if let Some(listed) = schema["enum"]
            .as_array()
            .filter(|listed| !listed.is_empty())
        {
            let mut listed: Vec<_> = listed.iter().collect();
            listed.sort_by_key(|value| value.is_null() != (fill == Fill::Least));
            return listed[ordinal % listed.len()].clone();
        }
        match kind(schema) {
            "object" => {
                let declared = schema["properties"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, _)| name.as_str());
                let wanted = declared.filter(|name| {
                    fill == Fill::Fullest || required(schema).any(|key| key == *name)
                });
                let undeclared =
                    required(schema).filter(|name| schema["properties"].get(name).is_none());
                let field = |name: &str| {
                    (
                        name.to_owned(),
                        self.value(&schema["properties"][name], fill, depth + 1, ordinal),
                    )
                };
                Value::Object(wanted.chain(undeclared).map(field).collect())
            }
            "array" => {
                let positional = schema["prefixItems"].as_array().map_or(0, Vec::len) as u64;
                let wanted = if fill == Fill::Fullest {
                    positional.max(1)
                } else {
                    0
                };
                let count = wanted
                    .min(limit(schema, "maxItems").unwrap_or(wanted))
                    .max(limit(schema, "minItems").unwrap_or(0));
                (0..count.min(MAX_LENGTH) as usize)
                    .map(|index| self.value(item(schema, index), fill, depth + 1, index))
                    .collect()
            }
            "integer" | "number" => number(schema, ordinal),
            "boolean" => (fill == Fill::Fullest).into(),
            "null" => Value::Null,
            _ => string(schema, ordinal).into(),
        }
    }
}

fn merged(base: &Value, extra: &Value) -> Value {
    let mut merged = base.clone();
    for (keyword, value) in extra.as_object().into_iter().flatten() {
        match (keyword.as_str(), &mut merged[keyword], value) {
            ("required", Value::Array(names), Value::Array(more)) => {
                names.extend(more.iter().cloned())
            }
            ("properties", Value::Object(fields), Value::Object(more)) => {
                for (name, schema) in more {
                    let both = fields
                        .get(name)
                        .map(|first| serde_json::json!({ "allOf": [first, schema] }));
                    fields.insert(name.clone(), both.unwrap_or_else(|| schema.clone()));
                }
            }
            (_, present, _) => *present = value.clone(),
        }
    }
    merged
}

pub(crate) fn kind(schema: &Value) -> &str {
    let implied = [
        ("properties", "object"),
        ("required", "object"),
        ("items", "array"),
        ("minimum", "number"),
    ];
    let implied = implied
        .into_iter()
        .find(|(keyword, _)| schema.get(keyword).is_some())
        .map(|(_, kind)| kind);
    schema["type"].as_str().or(implied).unwrap_or("string")
}

pub(crate) fn item(schema: &Value, index: usize) -> &Value {
    schema["prefixItems"]
        .get(index)
        .or_else(|| schema["items"].get(index))
        .unwrap_or(&schema["items"])
}

pub(crate) fn limit(schema: &Value, keyword: &str) -> Option<u64> {
    schema[keyword].as_u64()
}

pub(crate) fn decimal(schema: &Value, keyword: &str) -> Option<BigDecimal> {
    json::decimal(schema[keyword].as_number()?.as_str())
}

/// The least difference between two values that `schema` tells apart, or that a person would try.
pub(crate) fn step(schema: &Value) -> BigDecimal {
    let unit = if kind(schema) == "integer" {
        BigDecimal::from(1)
    } else {
        BigDecimal::new(1.into(), 2)
    };
    decimal(schema, "multipleOf")
        .filter(|step| *step > 0)
        .unwrap_or(unit)
}

pub(crate) fn to_value(number: &BigDecimal) -> Value {
    number
        .normalized()
        .to_plain_string()
        .parse()
        .unwrap_or(Value::Null)
}

fn number(schema: &Value, ordinal: usize) -> Value {
    let step = step(schema);
    let low =
        decimal(schema, "minimum").or_else(|| Some(decimal(schema, "exclusiveMinimum")? + &step));
    let high =
        decimal(schema, "maximum").or_else(|| Some(decimal(schema, "exclusiveMaximum")? - &step));
    let on_grid =
        |value: BigDecimal, rounding| (value / &step).with_scale_round(0, rounding) * &step;
    let wanted = low.unwrap_or_default().max(1.into()) + BigDecimal::from(ordinal as u64);
    let wanted = on_grid(wanted, RoundingMode::Ceiling);
    to_value(
        &high
            .map(|high| on_grid(high, RoundingMode::Floor))
            .filter(|high| *high < wanted)
            .unwrap_or(wanted),
    )
}

fn string(schema: &Value, ordinal: usize) -> String {
    let formatted = match schema["format"].as_str().unwrap_or_default() {
        "date" => Some("2025-01-31"),
        "date-time" => Some("2025-01-31T09:30:00Z"),
        "time" => Some("09:30:00Z"),
        "duration" => Some("P3D"),
        "email" | "idn-email" => Some("name@example.com"),
        "hostname" | "idn-hostname" => Some("example.com"),
        "ipv4" => Some("192.0.2.1"),
        "ipv6" => Some("2001:db8::1"),
        "uri" | "iri" | "uri-reference" | "iri-reference" => Some("https://example.com/a"),
        "uuid" => Some("123e4567-e89b-42d3-a456-426614174000"),
        "json-pointer" => Some("/a"),
        _ => None,
    };
    let shortest = limit(schema, "minLength").unwrap_or(0).min(MAX_LENGTH) as usize;
    let matching = schema["pattern"]
        .as_str()
        .and_then(|pattern| regex_syntax::parse(pattern).ok())
        .map(|pattern| {
            let mut text = String::new();
            spell(&pattern, shortest, &mut text);
            text
        });
    formatted
        .map(str::to_owned)
        .or(matching)
        .unwrap_or_else(|| {
            let text = if ordinal == 0 {
                "text".to_owned()
            } else {
                format!("{ordinal} text")
            };
            let longest = limit(schema, "maxLength").unwrap_or(MAX_LENGTH) as usize;
            format!("{text:x<shortest$}")
                .chars()
                .take(longest)
                .collect()
        })
}

/// Writes a short text that matches, repeating where it may until the text has `shortest` bytes.
fn spell(pattern: &Hir, shortest: usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| {
                class
                    .ranges()
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            };
            text.extend(
                ['a', 'A', '1']
                    .into_iter()
                    .find(holds)
                    .or(class.ranges().first().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            for done in 0..repetition.max.unwrap_or(u32::MAX) {
                let before = text.len();
                if (done >= repetition.min && before >= shortest) || before as u64 > MAX_LENGTH {
                    break;
                }
                spell(&repetition.sub, 0, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => spell(&capture.sub, shortest, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, shortest, text)),
        HirKind::Alternation(options) => options
            .iter()
            .take(1)
            .for_each(|option| spell(option, shortest, text)),
        _ => {}
    }
}
