//! Under `tool_calls`: compares the calls that were made with those that the task wants.

use repeval_core::{Cause, FieldCheck, Finding, Label, json, pointer};
use serde_json::Value;

use super::Compared;
use super::describe::{describe, describe_briefly};
use super::lists::Pairing;
use super::place::Place;

/// Pairs each wanted call with a call to the same function, in any order.
pub(crate) fn compare_calls(
    wanted: &[Label<'_>],
    calls: &[Value],
    checks: &[FieldCheck],
) -> Compared {
    let root = Place::root(checks);
    let pairing = Pairing::best(&root, wanted, calls, is_same_function);
    let mut compared = pairing.compare(&root, missing_call);
    for index in pairing.left_over() {
        let call = &calls[index];
        let path = pointer::child("", index);
        let is_repeat = pairing
            .paired()
            .any(|paired| json::equal(&calls[paired], call));
        let finding = if is_repeat {
            let message = format!("{} repeats another call", json::brief(call));
            Finding::new(Cause::RepeatedCall, path, message)
        } else {
            let message = format!("{} was not wanted", json::brief(call));
            Finding::new(Cause::ExtraCall, path, message)
        };
        compared.findings.push(finding);
    }
    compared
}

fn is_same_function(wanted: &Label<'_>, call: &Value) -> bool {
    let Label::Object(fields) = wanted else {
        return false;
    };
    let Some((_, wanted_name)) = fields.iter().find(|(key, _)| *key == "name") else {
        return false;
    };
    // Both are compared as JSON text.
    let called_name = call["name"].to_string();
    describe(wanted_name) == called_name
}

fn missing_call(wanted: &Label<'_>) -> Finding {
    let message = format!("no call was made to match {}", describe_briefly(wanted));
    Finding::new(Cause::MissingCall, "", message)
}
