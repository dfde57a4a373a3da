//! Whether one value may fit two members of a `oneOf`. Only where it may does `anyOf` allow more.

use repeval_core::json;
use serde_json::Value;

use crate::kinds::{by_kind, field, includes, required};
use crate::sample::Sampler;

/// For a value of one of the `sent` kinds. Members are told apart by a type, a listed value or a required key, and
/// by nothing finer, so this errs towards yes.
pub(crate) fn may_fit_twice(contract: &Sampler<'_>, members: &[Value], sent: &[Value]) -> bool {
    let members: Vec<_> = members
        .iter()
        .map(|member| kinds(contract, member))
        .collect();
    let overlap = |a: &Value, b: &Value| {
        let is_apart_at = |name: &str| {
            let others = kinds(contract, field(b, name));
            kinds(contract, field(a, name))
                .iter()
                .all(|one| others.iter().all(|other| differ(one, other)))
        };
        let fits_both =
            |sent: &Value| !differ(sent, a) && !differ(sent, b) && !required(sent).any(is_apart_at);
        !differ(a, b)
            && !required(a).chain(required(b)).any(is_apart_at)
            && sent.iter().any(fits_both)
    };
    members.iter().enumerate().any(|(index, branches)| {
        members[..index]
            .iter()
            .flatten()
            .any(|earlier| branches.iter().any(|branch| overlap(earlier, branch)))
    })
}

fn kinds(sampler: &Sampler<'_>, schema: &Value) -> Vec<Value> {
    if *schema == false {
        Vec::new()
    } else {
        sampler.branches(schema).iter().flat_map(by_kind).collect()
    }
}

/// By their types, or their constants.
fn differ(a: &Value, b: &Value) -> bool {
    a["type"]
        .as_str()
        .zip(b["type"].as_str())
        .is_some_and(|(a, b)| !includes(a, b) && !includes(b, a))
        || a.get("const")
            .zip(b.get("const"))
            .is_some_and(|(a, b)| !json::equal(a, b))
}
