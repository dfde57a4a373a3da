//! Finds the listed values and the constraints in which a sent branch departs from the contract's.

use repeval_core::json;
use repeval_scorer::Contract;
use serde_json::Value;

use super::kinds::{constrains, listed};
use super::{Gap, GapKind};

/// These are compared as written: no attempt is made to show that one pattern implies another.
const CONSTRAINTS: [&str; 18] = [
    "pattern",
    "format",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "minContains",
    "maxContains",
    "items",
    "dependencies",
    "propertyNames",
    "patternProperties",
    "dependentRequired",
    "dependentSchemas",
    "prefixItems",
    "unevaluatedProperties",
    "uniqueItems",
];

pub(super) fn lost_constraints(sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
    let keeps_condition = contract
        .get("if")
        .is_some_and(|condition| json::equal(condition, &sent["if"]));
    let mut gaps = Vec::new();
    for keyword in CONSTRAINTS {
        let Some(wanted) = contract.get(keyword) else {
            continue;
        };
        let is_compared = match keyword {
            "uniqueItems" => *wanted == true,
            // A schema for the items is compared part by part instead.
            "items" => *wanted == false || wanted.is_array(),
            // A lost `if` is one gap, with all that depends on it.
            "then" | "else" => keeps_condition,
            _ => true,
        };
        if !is_compared || !constrains(keyword, sent) || json::equal(wanted, &sent[keyword]) {
            continue;
        }
        let message = format!(
            "the contract's {keyword} {} is not kept",
            json::brief(wanted)
        );
        gaps.push(Gap::new(path, GapKind::LostConstraint, message));
    }
    gaps
}

/// A gap for each of the sent branch's listed `values` that the contract does not allow.
/// `contract` is a branch of `root`.
pub(super) fn forbidden_values(
    values: &[Value],
    root: &Value,
    contract: &Value,
    path: &str,
) -> Vec<Gap> {
    let gap = |value: &Value, fault: &str| {
        let message = format!("{} is listed, but {fault}", json::brief(value));
        Gap::new(path, GapKind::OpenEnum, message)
    };
    if let Some(allowed) = listed(contract) {
        return values
            .iter()
            .filter(|value| !allowed.iter().any(|allowed| json::equal(value, allowed)))
            .map(|value| gap(value, "not in the contract"))
            .collect();
    }
    let contract = match Contract::of_part(root, contract) {
        Ok(contract) => contract,
        Err(error) => {
            let message = format!("the listed values could not be tried on the contract: {error}");
            return vec![Gap::new(path, GapKind::LostConstraint, message)];
        }
    };
    values
        .iter()
        .filter(|value| !contract.is_valid(value))
        .map(|value| gap(value, "breaks the contract"))
        .collect()
}
