//! Finds labels that no output could meet.

use std::sync::Arc;

use repeval_core::text::choose_from;
use repeval_core::{Cause, Family, Function, Label, Labels, Schema, Task, Verifier, pointer};
use repeval_scorer::{Contract, Shape, known_part};
use serde_json::{Value, json};

use crate::problems::{Log, Place};

/// Each task's labels are compared with all that are remembered, so those must be few.
const MAX_REMEMBERED: usize = 32;

/// What the labels at one place are held against.
pub(crate) struct LabelLint<'a> {
    pub(crate) family: &'a Family,
    /// Those that the task is judged by, under its conditions.
    pub(crate) contracts: &'a [&'a Contract],
    /// Without one, decisions are not checked.
    pub(crate) verifier: Option<&'a Verifier>,
    pub(crate) place: &'a Place,
    pub(crate) log: &'a Log,
}

/// A large file often has few distinct labels, and each needs checking only once.
#[derive(Default)]
pub(crate) struct SoundLabels {
    remembered: Vec<Labels>,
}

impl SoundLabels {
    /// Every `lint` must have the same family, contracts and verifier.
    pub(crate) fn check_unless_known(&mut self, lint: &LabelLint<'_>, task: &Task) {
        if self.remembered.contains(&task.labels) {
            return;
        }
        let logged_before = lint.log.count();
        lint.check(task);
        let is_sound = lint.log.count() == logged_before;
        if is_sound && self.remembered.len() < MAX_REMEMBERED {
            self.remembered.push(task.labels.clone());
        }
    }
}

impl LabelLint<'_> {
    pub(crate) fn check(&self, task: &Task) {
        self.check_decision(task);
        let Some(Ok(label)) = task.labels.expect.as_ref().map(Label::parse) else {
            return;
        };
        if !task.extras.functions.is_empty() {
            self.check_wanted_calls(&label, &task.extras.functions);
            return;
        }
        for contract in self.contracts {
            if !self.family.skip_unknown_labels {
                self.check_against(&label, contract, "");
            } else if let Some(known) = known_part(label.clone(), &contract.shape()) {
                self.check_against(&known, contract, "");
            }
        }
    }

    fn check_decision(&self, task: &Task) {
        let Some(decision) = &task.labels.decision else {
            return;
        };
        let Some(verifier) = self.verifier else {
            return;
        };
        let branches = verifier.decisions_of(&task.family);
        if branches.iter().any(|branch| branch.name == *decision) {
            return;
        }
        let hint = choose_from(decision, branches.iter().map(|branch| branch.name.as_str()));
        let message =
            format!("the decision `{decision}` is not among the verifier's [[decisions]]: {hint}");
        self.log.error(self.place, message);
    }

    fn check_wanted_calls(&self, label: &Label<'_>, functions: &[Function]) {
        const MALFORMED: &str = "`expect_calls` must be a list of {\"name\": …, \
            \"arguments\": {…}}, or [] for no call";
        let Label::List(calls) = label else {
            self.log.error(self.place, MALFORMED);
            return;
        };
        for call in calls {
            let Some(call) = WantedCall::of(call) else {
                self.log.error(self.place, MALFORMED);
                return;
            };
            self.check_wanted_call(&call, functions);
        }
    }

    fn check_wanted_call(&self, call: &WantedCall<'_>, functions: &[Function]) {
        let name = call.name;
        let specs = functions.iter().map(|function| &function.spec);
        let Some(spec) = specs.clone().find(|spec| spec.name == name) else {
            let hint = choose_from(name, specs.map(|spec| spec.name.as_str()));
            let message = format!("`expect_calls` names `{name}`, which is not offered: {hint}");
            self.log.error(self.place, message);
            return;
        };
        let Some(arguments) = call.arguments else {
            return;
        };
        // Parameters that do not compile are reported where they are read.
        if let Ok(contract) = Contract::compile(Arc::new(Schema::new(spec.parameters.clone()))) {
            self.check_against(arguments, &contract, "/*/arguments");
        }
    }

    /// `label` and `contract` are those at `path`.
    fn check_against(&self, label: &Label<'_>, contract: &Contract, path: &str) {
        self.check_fields_exist(label, &contract.shape(), path);
        for option in 0..most_options(label) {
            if let Some(output) = example_output(label, option) {
                self.warn_of_forbidden_values(&output, contract, path);
            }
        }
    }

    /// `label` and `shape` are those at `path`.
    fn check_fields_exist(&self, label: &Label<'_>, shape: &Shape<'_>, path: &str) {
        match label {
            Label::Object(fields) => {
                for (key, field) in fields {
                    self.check_field_exists(key, field, shape, path);
                }
            }
            Label::List(items) | Label::Contains(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.check_fields_exist(item, &shape.item(index), &pointer::child(path, "*"));
                }
            }
            Label::Any(options) => {
                for option in options {
                    self.check_fields_exist(option, shape, path);
                }
            }
            Label::Not(unwanted) => self.check_fields_exist(unwanted, shape, path),
            Label::Regex(_) => self.check_may_be_text("$regex", shape, path),
            Label::Includes(_) => self.check_may_be_text("$includes", shape, path),
            Label::Scalar(_) | Label::Absent => {}
        }
    }

    /// A number or a boolean is read as its text.
    fn check_may_be_text(&self, operator: &str, shape: &Shape<'_>, path: &str) {
        let kinds = [json!(""), json!(1), json!(true)];
        if kinds.iter().any(|kind| shape.allows_kind_of(kind)) {
            return;
        }
        let field = if path.is_empty() { "the output" } else { path };
        let message = format!(
            "`{operator}` is for text, which the schema does not allow for {field}; for the items \
             of a list, put it inside `$contains`"
        );
        self.log.error(self.place, message);
    }

    fn check_field_exists(&self, key: &str, label: &Label<'_>, parent: &Shape<'_>, path: &str) {
        // A field that must be absent need not be in the schema.
        if *label == Label::Absent {
            return;
        }
        let path = pointer::child(path, key);
        if parent.lacks(key) {
            let hint = choose_from(key, parent.property_names());
            let message = format!("there is a label for {path}, which the schema lacks: {hint}");
            self.log.error(self.place, message);
            return;
        }
        if has_no_fields(parent) {
            let message = format!(
                "there is a label for {path}, where the schema has no fields at all; add it to \
                 the schema's `properties`"
            );
            self.log
                .warn_of("labels without a field", &path, self.place, message);
        }
        self.check_fields_exist(label, &parent.property(key), &path);
    }

    /// `output` is made of labels. It is only part of an output, so what it lacks is no fault.
    fn warn_of_forbidden_values(&self, output: &Value, contract: &Contract, path: &str) {
        let tolerated = self.verifier.map_or(&[][..], |verifier| &verifier.tolerate);
        for finding in contract.findings(output) {
            if tolerated.contains(&finding.cause) {
                continue;
            }
            let field = field_name(path, &finding.path, output);
            let value = output.pointer(&finding.path);
            let is_null = value.is_some_and(Value::is_null);
            if is_null && matches!(finding.cause, Cause::WrongType | Cause::EnumValue) {
                let message = format!(
                    "the label for {field} is null, which the schema forbids, so a model has no \
                     way to say \"not stated\"; allow null there"
                );
                self.log.warn_of("null labels", &field, self.place, message);
            } else if rules_out(finding.cause, value) {
                let message = format!(
                    "the schema cannot express the label for {field}, so no valid output can \
                     match it: {}",
                    finding.message
                );
                let kind = "labels that the schema cannot express";
                self.log.warn_of(kind, &field, self.place, message);
            }
        }
    }
}

/// As for a function that takes no arguments.
fn has_no_fields(shape: &Shape<'_>) -> bool {
    let is_closed = match shape.keyword("additionalProperties") {
        Some(additional) => additional == false,
        None => shape.keyword("properties").is_some(),
    };
    is_closed && shape.keyword("patternProperties").is_none() && shape.property_names().is_empty()
}

/// The place `within` an `output` that lies at `path`, with `*` for indexes.
fn field_name(path: &str, within: &str, mut output: &Value) -> String {
    let mut name = path.to_owned();
    for key in pointer::keys(within) {
        if let Ok(index) = key.parse::<usize>()
            && output.is_array()
        {
            name = pointer::child(&name, "*");
            output = &output[index];
        } else {
            name = pointer::child(&name, &key);
            output = &output[&key];
        }
    }
    if name.is_empty() {
        return "the output".to_owned();
    }
    name
}

/// Whether a finding at `value` would stand however the rest of the output were filled in.
fn rules_out(cause: Cause, value: Option<&Value>) -> bool {
    match cause {
        Cause::WrongType => true,
        Cause::EnumValue | Cause::EnumCase | Cause::Pattern | Cause::Format | Cause::Bound => {
            matches!(
                value,
                Some(Value::String(_) | Value::Number(_) | Value::Bool(_))
            )
        }
        _ => false,
    }
}

/// One item of `expect_calls`.
pub(super) struct WantedCall<'a> {
    pub(super) name: &'a str,
    pub(super) arguments: Option<&'a Label<'a>>,
}

impl<'a> WantedCall<'a> {
    /// `None` unless `label` has a `name`, and besides it at most `arguments`.
    pub(super) fn of(label: &'a Label<'a>) -> Option<Self> {
        let Label::Object(fields) = label else {
            return None;
        };
        let mut name = None;
        let mut arguments = None;
        for (key, field) in fields {
            match (*key, field) {
                ("name", Label::Scalar(Value::String(text))) => name = Some(text),
                ("arguments", _) => arguments = Some(field),
                _ => return None,
            }
        }
        Some(Self {
            name: name?,
            arguments,
        })
    }
}

/// How many options the longest `$any` has; 1 without any.
fn most_options(label: &Label<'_>) -> usize {
    match label {
        Label::Any(options) => options
            .iter()
            .map(most_options)
            .fold(options.len(), usize::max),
        Label::List(items) | Label::Contains(items) => {
            items.iter().map(most_options).fold(1, usize::max)
        }
        Label::Object(fields) => fields
            .iter()
            .map(|(_, label)| most_options(label))
            .fold(1, usize::max),
        _ => 1,
    }
}

/// The values that the label names. Of each `$any` it takes that `option`, or else the first.
fn example_output(label: &Label<'_>, option: usize) -> Option<Value> {
    match label {
        Label::Scalar(value) => Some((*value).clone()),
        Label::Absent | Label::Regex(_) | Label::Includes(_) | Label::Not(_) => None,
        Label::Any(options) => {
            let chosen = options.get(option).or(options.first())?;
            example_output(chosen, option)
        }
        Label::List(items) | Label::Contains(items) => {
            let items = items.iter().filter_map(|item| example_output(item, option));
            Some(items.collect())
        }
        Label::Object(fields) => {
            let fields = fields
                .iter()
                .filter_map(|(key, field)| Some((*key, example_output(field, option)?)));
            Some(fields.collect())
        }
    }
}
