//! Where a schema that is sent allows what the contract forbids.
//!
//! The two schemas are walked together. At each place, every branch of the sent one is compared
//! with the contract's branch that is closest to it.

mod bounds;
mod constraints;
mod kinds;
mod overlap;

use std::collections::HashSet;

use repeval_core::{json, pointer, word};
use serde::Serialize;
use serde_json::Value;

use crate::branches::{branches, is_cut_short, one_ofs};
use crate::keywords::{declares_property, field, list, property_names};
use bounds::lost_bounds;
use constraints::{forbidden_values, lost_constraints};
use kinds::{allows_kind, constrains, kinds, listed};
use overlap::may_fit_twice;

/// Bounds the work on schemas with many unions.
const MAX_COMPARISONS: usize = 200_000;

word! {
    pub enum GapKind { WiderType, DroppedRequired, ExtraKeys, OpenEnum, LostBound, LostConstraint }
}

/// One thing that the sent schema allows and the contract forbids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// A pointer into the output, with `*` for the items of a list.
    pub path: String,
    pub kind: GapKind,
    pub message: String,
}

impl Gap {
    fn new(path: &str, kind: GapKind, message: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            message: message.into(),
        }
    }
}

pub fn gaps(sent: &Value, contract: &Value) -> Vec<Gap> {
    let mut comparer = Comparer {
        sent_root: sent,
        contract_root: contract,
        enclosing: HashSet::new(),
        comparisons: 0,
    };
    let mut gaps = distinct(comparer.compare(sent, contract, ""));
    if comparer.has_given_up() {
        let message = "the schemas have too many unions to be compared to the end";
        gaps.push(Gap::new("", GapKind::LostConstraint, message));
    }
    gaps
}

/// Several branches may have the same gap.
fn distinct(gaps: Vec<Gap>) -> Vec<Gap> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for gap in gaps {
        let is_new = seen.insert((gap.path.clone(), gap.message.clone()));
        if is_new {
            distinct.push(gap);
        }
    }
    distinct
}

struct Comparer<'a> {
    sent_root: &'a Value,
    contract_root: &'a Value,
    /// The pairs of schemas under comparison, as text, so that recursive schemas end.
    enclosing: HashSet<String>,
    comparisons: usize,
}

impl Comparer<'_> {
    /// Compares what the two schemas say of the place at `path`, and of all below it.
    fn compare(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        self.comparisons += 1;
        // No output that is nested deeper is read.
        let is_too_deep = path.matches('/').count() > json::MAX_DEPTH;
        if *sent == false || is_too_deep || self.has_given_up() {
            return Vec::new();
        }
        let pair = format!("{sent} {contract}");
        if self.enclosing.contains(&pair) {
            return Vec::new();
        }
        self.enclosing.insert(pair.clone());
        let gaps = self.compare_unions(sent, contract, path);
        self.enclosing.remove(&pair);
        gaps
    }

    fn has_given_up(&self) -> bool {
        self.comparisons > MAX_COMPARISONS
    }

    fn compare_unions(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        let sent_kinds = kinds(self.sent_root, sent);
        let contract_branches = if *contract == false {
            Vec::new()
        } else {
            branches(self.contract_root, contract)
        };
        let mut gaps = Vec::new();
        for sent_kind in &sent_kinds {
            gaps.extend(self.compare_with_closest(sent_kind, &contract_branches, path));
        }
        if self.leaves_some_out(sent, contract) {
            let message = "there are too many branches or references here to compare them all";
            gaps.push(Gap::new(path, GapKind::LostConstraint, message));
        }
        if self.loses_one_of(sent, contract, &sent_kinds) {
            let message =
                "the contract's oneOf is not kept, and a value may fit two of its branches";
            gaps.push(Gap::new(path, GapKind::LostConstraint, message));
        }
        gaps
    }

    fn leaves_some_out(&self, sent: &Value, contract: &Value) -> bool {
        let is_cut =
            is_cut_short(self.sent_root, sent) || is_cut_short(self.contract_root, contract);
        is_cut && self.sent_root != self.contract_root
    }

    fn loses_one_of(&self, sent: &Value, contract: &Value, sent_kinds: &[Value]) -> bool {
        if !one_ofs(self.sent_root, sent).is_empty() {
            return false;
        }
        one_ofs(self.contract_root, contract)
            .into_iter()
            .any(|members| may_fit_twice(self.contract_root, members, sent_kinds))
    }

    /// The closest of the contract's branches is the one that leaves the fewest gaps.
    fn compare_with_closest(
        &mut self,
        sent: &Value,
        contract_branches: &[Value],
        path: &str,
    ) -> Vec<Gap> {
        let mut outcomes = Vec::new();
        for contract in contract_branches {
            if allows_kind(contract, sent) {
                outcomes.push(self.compare_branches(sent, contract, path));
            }
        }
        if let Some(closest) = outcomes.into_iter().min_by_key(Vec::len) {
            return closest;
        }
        let kind = sent["type"].as_str().unwrap_or("any type");
        let message = format!("{kind} is allowed, which the contract forbids");
        vec![Gap::new(path, GapKind::WiderType, message)]
    }

    fn compare_branches(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        // Where the values are listed, each can be tried, and no keyword needs comparing.
        if let Some(values) = listed(sent) {
            return forbidden_values(values, self.contract_root, contract, path);
        }
        let mut gaps = Vec::new();
        if listed(contract).is_some() && sent["type"] != "null" {
            let message = "any value is allowed, where the contract lists them";
            gaps.push(Gap::new(path, GapKind::OpenEnum, message));
        }
        gaps.extend(lost_bounds(sent, contract, path));
        gaps.extend(lost_constraints(sent, contract, path));
        if constrains("properties", sent) {
            gaps.extend(dropped_requirements(sent, contract, path));
            gaps.extend(self.compare_named_fields(sent, contract, path));
            gaps.extend(self.compare_other_fields(sent, contract, path));
        }
        if constrains("items", sent) && contract["items"].is_object() {
            let items_path = pointer::child(path, "*");
            gaps.extend(self.compare(&sent["items"], &contract["items"], &items_path));
        }
        gaps
    }

    /// The fields that either schema has under `properties`, the contract's first.
    fn compare_named_fields(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        let only_sent = property_names(sent).filter(|name| !declares_property(contract, name));
        let mut gaps = Vec::new();
        for name in property_names(contract).chain(only_sent) {
            let sent_field = field(sent, name);
            let contract_field = field(contract, name);
            let field_path = pointer::child(path, name);
            if *contract_field == false && *sent_field != false {
                let message = "the contract has no such field";
                gaps.push(Gap::new(&field_path, GapKind::ExtraKeys, message));
            } else {
                gaps.extend(self.compare(sent_field, contract_field, &field_path));
            }
        }
        gaps
    }

    fn compare_other_fields(&mut self, sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
        let sent_others = &sent["additionalProperties"];
        let contract_others = &contract["additionalProperties"];
        if *contract_others == false && *sent_others != false {
            let message = "other keys are allowed, which the contract forbids";
            return vec![Gap::new(path, GapKind::ExtraKeys, message)];
        }
        if contract_others.is_object() {
            return self.compare(sent_others, contract_others, &pointer::child(path, "*"));
        }
        Vec::new()
    }
}

fn dropped_requirements(sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
    let kept = list(sent, "required");
    let mut gaps = Vec::new();
    for name in list(contract, "required") {
        if !kept.contains(name) {
            let field_path = pointer::child(path, name.as_str().unwrap_or_default());
            let message = "the contract requires it";
            gaps.push(Gap::new(&field_path, GapKind::DroppedRequired, message));
        }
    }
    gaps
}
