//! Where a schema that is sent allows what the contract forbids.

use std::collections::HashSet;

use bigdecimal::BigDecimal;
use repeval_core::{json, pointer, word};
use serde::Serialize;
use serde_json::Value;

use crate::kinds::{allows_kind, by_kind, field, listed};
use crate::overlap::may_fit_twice;
use crate::sample::{Sampler, decimal};

word! {
    pub enum GapKind { WiderType, DroppedRequired, ExtraKeys, OpenEnum, LostBound, LostConstraint }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// A pointer into the output, with `*` for the items of a list.
    pub path: String,
    pub kind: GapKind,
    pub message: String,
}

/// Constraints that are compared as written: no attempt is made to show that one pattern implies another.
const LITERAL: [&str; 11] = [
    "pattern",
    "format",
    "not",
    "if",
    "contains",
    "propertyNames",
    "patternProperties",
    "dependentRequired",
    "dependentSchemas",
    "prefixItems",
    "unevaluatedProperties",
];

/// Bounds the work on schemas with many unions.
const MAX_COMPARISONS: usize = 200_000;

pub fn gaps(sent: &Value, contract: &Value) -> Vec<Gap> {
    let mut comparer = Comparer {
        sent: Sampler::new(sent),
        contract: Sampler::new(contract),
        open: HashSet::new(),
        done: 0,
    };
    let mut seen = HashSet::new();
    let mut gaps = comparer.place(sent, contract, "");
    gaps.retain(|gap| seen.insert((gap.path.clone(), gap.message.clone())));
    if comparer.done > MAX_COMPARISONS {
        gaps.push(gap(
            "",
            GapKind::LostConstraint,
            "the schemas have too many unions to be compared to the end".to_owned(),
        ));
    }
    gaps
}

struct Comparer<'a> {
    sent: Sampler<'a>,
    contract: Sampler<'a>,
    /// The pairs under comparison, so that recursive schemas end.
    open: HashSet<String>,
    done: usize,
}

fn gap(path: &str, kind: GapKind, message: String) -> Gap {
    Gap {
        path: path.to_owned(),
        kind,
        message,
    }
}

impl Comparer<'_> {
    fn place(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        self.done += 1;
        let pair = format!("{sent} {contract}");
        if *sent == false
            || self.done > MAX_COMPARISONS
            || path.matches('/').count() > json::MAX_DEPTH
            || !self.open.insert(pair.clone())
        {
            return Vec::new();
        }
        let (mut gaps, wanted) = (Vec::new(), self.contract.branches(contract));
        let sent_kinds: Vec<_> = self.sent.branches(sent).iter().flat_map(by_kind).collect();
        for branch in &sent_kinds {
            let fitting = wanted
                .iter()
                .filter(|wanted| *contract != false && allows_kind(wanted, branch));
            let closest = fitting
                .map(|wanted| self.branch(branch, wanted, path))
                .collect::<Vec<_>>()
                .into_iter()
                .min_by_key(Vec::len);
            let kind = branch["type"].as_str().unwrap_or("any type");
            gaps.extend(closest.unwrap_or_else(|| {
                vec![gap(
                    path,
                    GapKind::WiderType,
                    format!("{kind} is allowed, which the contract forbids"),
                )]
            }));
        }
        let overlaps = |members| may_fit_twice(&self.contract, members, &sent_kinds);
        if self.sent.one_ofs(sent).is_empty()
            && self.contract.one_ofs(contract).into_iter().any(overlaps)
        {
            let message =
                "the contract's oneOf is not kept, and a value may fit two of its branches";
            gaps.push(gap(path, GapKind::LostConstraint, message.to_owned()));
        }
        self.open.remove(&pair);
        gaps
    }

    fn branch(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        let mut gaps = Vec::new();
        match (listed(sent), listed(contract)) {
            (Some(sent), Some(wanted)) => {
                let extra = sent
                    .iter()
                    .filter(|value| !wanted.iter().any(|wanted| json::equal(value, wanted)));
                return extra
                    .map(|value| {
                        gap(
                            path,
                            GapKind::OpenEnum,
                            format!("{} is listed, but not in the contract", json::brief(value)),
                        )
                    })
                    .collect();
            }
            (None, Some(_)) if sent["type"] != "null" => gaps.push(gap(
                path,
                GapKind::OpenEnum,
                "any value is allowed, where the contract lists them".to_owned(),
            )),
            (Some(values), None) => {
                let Ok(wanted) = repeval_scorer::Contract::compile(
                    repeval_core::Schema::new(contract.clone()).into(),
                ) else {
                    return gaps;
                };
                let forbidden = values.iter().filter(|value| !wanted.is_valid(value));
                return forbidden
                    .map(|value| {
                        gap(
                            path,
                            GapKind::OpenEnum,
                            format!("{} is listed, but breaks the contract", json::brief(value)),
                        )
                    })
                    .collect();
            }
            _ => {}
        }
        let applies = |keyword: &str| {
            sent["type"]
                .as_str()
                .is_none_or(|kind| constrains(keyword, kind))
        };
        gaps.extend(
            lost_bounds(sent, contract)
                .filter(|(keyword, _)| applies(keyword))
                .map(|(_, message)| gap(path, GapKind::LostBound, message)),
        );
        let is_lost = |keyword: &&str| {
            applies(keyword)
                && contract
                    .get(keyword)
                    .is_some_and(|wanted| !json::equal(wanted, &sent[keyword]))
        };
        let unique = (contract["uniqueItems"] == true).then_some("uniqueItems");
        for keyword in LITERAL.into_iter().chain(unique).filter(is_lost) {
            gaps.push(gap(
                path,
                GapKind::LostConstraint,
                format!(
                    "the contract's {keyword} {} is not kept",
                    json::brief(&contract[keyword])
                ),
            ));
        }
        if applies("properties") {
            gaps.extend(self.object(sent, contract, path));
        }
        if applies("items") && contract["items"].is_object() {
            gaps.extend(self.place(
                &sent["items"],
                &contract["items"],
                &pointer::child(path, "*"),
            ));
        }
        gaps
    }

    fn object(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        let dropped = |name: Value| {
            gap(
                &pointer::child(path, name.as_str().unwrap_or_default()),
                GapKind::DroppedRequired,
                "the contract requires it".to_owned(),
            )
        };
        let mut gaps: Vec<_> = dropped_names(sent, contract)
            .into_iter()
            .map(dropped)
            .collect();
        let names = |schema: &Value| {
            schema["properties"]
                .as_object()
                .map(|fields| fields.keys().cloned().collect::<Vec<_>>())
                .unwrap_or_default()
        };
        let mut all = names(contract);
        all.extend(
            names(sent)
                .into_iter()
                .filter(|name| contract["properties"].get(name).is_none()),
        );
        for name in all {
            let (sent, wanted, path) = (
                field(sent, &name),
                field(contract, &name),
                pointer::child(path, &name),
            );
            if *wanted == false && *sent != false {
                gaps.push(gap(
                    &path,
                    GapKind::ExtraKeys,
                    "the contract has no such field".to_owned(),
                ));
            } else {
                gaps.extend(self.place(sent, wanted, &path));
            }
        }
        match (
            &sent["additionalProperties"],
            &contract["additionalProperties"],
        ) {
            (sent, Value::Bool(false)) if *sent != false => gaps.push(gap(
                path,
                GapKind::ExtraKeys,
                "other keys are allowed, which the contract forbids".to_owned(),
            )),
            (sent, wanted @ Value::Object(_)) => {
                gaps.extend(self.place(sent, wanted, &pointer::child(path, "*")))
            }
            _ => {}
        }
        gaps
    }
}

fn dropped_names(sent: &Value, contract: &Value) -> Vec<Value> {
    let kept = |name: &&Value| {
        sent["required"]
            .as_array()
            .is_some_and(|names| names.contains(name))
    };
    contract["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|name| !kept(name))
        .cloned()
        .collect()
}

fn constrains(keyword: &str, kind: &str) -> bool {
    match keyword {
        "not" | "if" => true,
        "pattern" | "format" | "minLength" | "maxLength" => kind == "string",
        "minimum" | "maximum" | "multipleOf" => kind == "number" || kind == "integer",
        "items" | "prefixItems" | "contains" | "uniqueItems" | "minItems" | "maxItems" => {
            kind == "array"
        }
        _ => kind == "object",
    }
}

fn lost_bounds(sent: &Value, contract: &Value) -> impl Iterator<Item = (&'static str, String)> {
    // As a lower bound: its value, and whether that value is itself excluded.
    let bound = |schema: &Value, keyword: &str, exclusive: &str| -> Option<(BigDecimal, bool)> {
        let signed = |value: BigDecimal| {
            if keyword.starts_with("max") {
                -value
            } else {
                value
            }
        };
        let closed =
            decimal(schema, keyword).map(|value| (signed(value), schema[exclusive] == true));
        closed.max(decimal(schema, exclusive).map(|value| (signed(value), true)))
    };
    let pairs = [
        ("minimum", "exclusiveMinimum"),
        ("maximum", "exclusiveMaximum"),
    ];
    let counts = [
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
    ]
    .map(|keyword| (keyword, ""));
    let lost = pairs
        .into_iter()
        .chain(counts)
        .filter(move |(keyword, exclusive)| {
            let natural =
                (exclusive.is_empty() && keyword.starts_with("min")).then(|| (0.into(), false));
            bound(sent, keyword, exclusive).max(natural) < bound(contract, keyword, exclusive)
        });
    let is_coarser = |step: &BigDecimal| {
        let own =
            decimal(sent, "multipleOf").or_else(|| (sent["type"] == "integer").then(|| 1.into()));
        *step > 0 && own.is_some_and(|own| (own / step).is_integer())
    };
    let step = decimal(contract, "multipleOf")
        .filter(|step| !is_coarser(step))
        .map(|_| ("multipleOf", ""));
    lost.chain(step).map(move |(keyword, exclusive)| {
        let written = if contract[exclusive].is_number() {
            exclusive
        } else {
            keyword
        };
        (
            keyword,
            format!(
                "the contract's {written} of {} is not kept",
                contract[written]
            ),
        )
    })
}
