//! Whether one value may fit two members of a `oneOf`. Only where it may does `anyOf` allow more.
//!
//! Members are told apart by a type, a listed value or a required key, and by nothing finer, so
//! this errs towards yes.

use repeval_core::json;
use serde_json::Value;

use super::kinds::{includes, kinds};
use crate::keywords::{field, required};

/// Whether a value of one of the `sent_kinds` may fit two `members`, which are parts of `root`.
pub(super) fn may_fit_twice(root: &Value, members: &[Value], sent_kinds: &[Value]) -> bool {
    let mut earlier_kinds = Vec::new();
    for member in members {
        let own_kinds = kinds(root, member);
        for own in &own_kinds {
            let overlaps = |earlier| may_fit_both(root, earlier, own, sent_kinds);
            if earlier_kinds.iter().any(overlaps) {
                return true;
            }
        }
        earlier_kinds.extend(own_kinds);
    }
    false
}

fn may_fit_both(root: &Value, a: &Value, b: &Value, sent_kinds: &[Value]) -> bool {
    let tells_apart = |name: &str| are_disjoint(root, field(a, name), field(b, name));
    if differ(a, b) || required(a).chain(required(b)).any(tells_apart) {
        return false;
    }
    sent_kinds
        .iter()
        .filter(|sent| !differ(sent, a) && !differ(sent, b))
        .any(|sent| !required(sent).any(tells_apart))
}

/// Whether no value fits both schemas.
fn are_disjoint(root: &Value, a: &Value, b: &Value) -> bool {
    let b_kinds = kinds(root, b);
    kinds(root, a)
        .iter()
        .all(|a_kind| b_kinds.iter().all(|b_kind| differ(a_kind, b_kind)))
}

/// Whether no value fits both branches.
fn differ(a: &Value, b: &Value) -> bool {
    differ_in_type(a, b) || differ_in_constant(a, b)
}

fn differ_in_type(a: &Value, b: &Value) -> bool {
    match (a["type"].as_str(), b["type"].as_str()) {
        (Some(a), Some(b)) => !includes(a, b) && !includes(b, a),
        _ => false,
    }
}

fn differ_in_constant(a: &Value, b: &Value) -> bool {
    match (a.get("const"), b.get("const")) {
        (Some(a), Some(b)) => !json::equal(a, b),
        _ => false,
    }
}
