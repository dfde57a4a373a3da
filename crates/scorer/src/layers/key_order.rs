//! Under `key_order`: finds the objects whose keys are not in the order of their schema.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, pointer};
use serde_json::{Map, Value};

use crate::contract::Defaulted;
use crate::{Case, Judgement, Shape};

const MAX_KEYS_CHARS: usize = 200;

pub(super) fn judge_key_order(case: Case<'_>, output: &Value, judgement: &mut Judgement<'_>) {
    let mut search = Search {
        defaulted: &judgement.defaulted,
        findings: &mut judgement.findings,
    };
    if case.task.extras.functions.is_empty() {
        return search.visit(output, &case.contract.shape(), "");
    }
    for (index, call) in output.as_array().into_iter().flatten().enumerate() {
        let name = call["name"].as_str().unwrap_or_default();
        if let Some(contract) = judgement.parameters.get(name) {
            let path = format!("/{index}/arguments");
            search.visit(&call["arguments"], &contract.shape(), &path);
        }
    }
}

struct Search<'a> {
    defaulted: &'a Defaulted,
    findings: &'a mut Vec<Finding>,
}

impl Search<'_> {
    fn visit(&mut self, value: &Value, shape: &Shape<'_>, path: &str) {
        if let Value::Object(fields) = value {
            self.check_object(fields, shape, path);
            for (key, field) in fields.iter().filter(|(_, field)| may_hold_keys(field)) {
                self.visit(field, &shape.property(key), &pointer::child(path, key));
            }
        }
        let items = value.as_array().into_iter().flatten().enumerate();
        for (index, item) in items.filter(|(_, item)| may_hold_keys(item)) {
            self.visit(item, &shape.item(index), &pointer::child(path, index));
        }
    }

    fn check_object(&mut self, fields: &Map<String, Value>, shape: &Shape<'_>, path: &str) {
        let keys = || fields.keys().map(String::as_str);
        // The members of a union may each have an order of their own.
        let fits_a_branch = |keys: &[&str]| {
            let mut branches = shape.properties();
            branches.any(|properties| is_in_order(keys, properties.keys().map(String::as_str)))
        };
        if fits_a_branch(&keys().collect::<Vec<_>>()) {
            return;
        }

        let order = without_repeats(shape.property_names());
        let is_written = |key: &&str| !self.defaulted.covers(&pointer::child(path, key));
        let known: Vec<_> = keys()
            .filter(|key| order.contains(key))
            .filter(is_written)
            .collect();
        if fits_a_branch(&known) || is_in_order(&known, order.iter().copied()) {
            return;
        }
        let wanted = order.into_iter().filter(|name| known.contains(name));
        let message = format!(
            "the keys should come as {}, but came as {}",
            listed(&wanted.collect::<Vec<_>>()),
            listed(&known)
        );
        let finding = Finding::new(Cause::KeyOrder, path, message);
        self.findings.push(finding);
    }
}

fn may_hold_keys(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| item.is_array() || item.is_object()),
        other => other.is_object(),
    }
}

/// Whether `keys` are what is left of `order` when some are left out.
fn is_in_order<'a>(keys: &[&str], mut order: impl Iterator<Item = &'a str>) -> bool {
    keys.iter().all(|key| order.any(|name| name == *key))
}

fn without_repeats(names: Vec<&str>) -> Vec<&str> {
    let mut firsts = Vec::with_capacity(names.len());
    for name in names {
        if !firsts.contains(&name) {
            firsts.push(name);
        }
    }
    firsts
}

fn listed(keys: &[&str]) -> String {
    excerpt(&keys.join(", "), MAX_KEYS_CHARS).into_owned()
}
