//! Under `tool_calls`: compares the calls that were made with those that the task wants.

use std::collections::{BTreeMap, HashSet};

use repeval_core::{Cause, Finding, Label, json, pointer};
use serde_json::Value;

use super::describe::describe_briefly;
use super::lists::Pairing;
use super::pairing::{TooManySteps, Unpaired, best_pairs};
use super::place::Place;
use super::{Compared, Terms};
use crate::contract::Parameters;
use crate::fingerprint::Fingerprint;

/// Pairs each wanted call with a call to the same function, in any order.
pub(super) fn compare_calls<'a>(
    wanted: &[Label<'a>],
    calls: &'a [Value],
    terms: Terms<'a>,
    parameters: &'a Parameters,
) -> Result<Compared<'a>, TooManySteps> {
    let list_of = |function: Option<&str>| list_of_calls(function, terms, parameters);
    let mut pairs = Vec::new();
    for (function, unpaired) in by_function(wanted, calls) {
        let list = list_of(Some(function));
        pairs.extend(best_pairs(&list, wanted, calls, unpaired)?);
    }
    let pairing = Pairing::new(wanted, calls, pairs);
    let place_of = |label: &Label<'_>, index| list_of(wanted_function(label)).item(index);
    let mut compared = pairing.compare(place_of, missing_call)?;
    compared.findings.extend(unwanted_calls(&pairing, calls));
    for index in pairing.left_over() {
        let call = &calls[index];
        let place = list_of(call["name"].as_str()).item(index);
        place.mark_invented(call, &mut compared);
    }
    Ok(compared)
}

pub(super) fn mark_calls_missed<'a>(
    wanted: &[Label<'a>],
    terms: Terms<'a>,
    parameters: &'a Parameters,
    compared: &mut Compared<'a>,
) {
    for (index, call) in wanted.iter().enumerate() {
        let list = list_of_calls(wanted_function(call), terms, parameters);
        list.item(index).mark_missed(call, compared);
    }
}

fn list_of_calls<'a>(
    function: Option<&str>,
    terms: Terms<'a>,
    parameters: &'a Parameters,
) -> Place<'a> {
    let contract = function.and_then(|name| parameters.get(name));
    Place::of_calls(terms, contract.map(AsRef::as_ref))
}

fn by_function<'a>(wanted: &[Label<'a>], calls: &'a [Value]) -> BTreeMap<&'a str, Unpaired> {
    let mut functions: BTreeMap<_, Unpaired> = BTreeMap::new();
    for (index, label) in wanted.iter().enumerate() {
        if let Some(name) = wanted_function(label) {
            functions.entry(name).or_default().labels.push(index);
        }
    }
    for (index, call) in calls.iter().enumerate() {
        if let Some(name) = call["name"].as_str() {
            functions.entry(name).or_default().items.push(index);
        }
    }
    functions
}

pub(crate) fn wanted_function<'a>(wanted: &Label<'a>) -> Option<&'a str> {
    match wanted.field("name")? {
        Label::Scalar(name) => name.as_str(),
        _ => None,
    }
}

fn missing_call(wanted: &Label<'_>) -> Finding {
    let message = format!("no call was made to match {}", describe_briefly(wanted));
    Finding::new(Cause::MissingCall, "", message)
}

fn unwanted_calls(pairing: &Pairing<'_, '_>, calls: &[Value]) -> Vec<Finding> {
    let left_over: Vec<_> = pairing.left_over().collect();
    if left_over.is_empty() {
        return Vec::new();
    }
    let paired: HashSet<_> = pairing
        .paired()
        .map(|index| Fingerprint::of(&calls[index]))
        .collect();
    let mut findings = Vec::new();
    for index in left_over {
        let call = &calls[index];
        let path = pointer::child("", index);
        findings.push(if paired.contains(&Fingerprint::of(call)) {
            let message = format!("{} repeats another call", json::brief(call));
            Finding::new(Cause::RepeatedCall, path, message)
        } else {
            let message = format!("{} was not wanted", json::brief(call));
            Finding::new(Cause::ExtraCall, path, message)
        });
    }
    findings
}
