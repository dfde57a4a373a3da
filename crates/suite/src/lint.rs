//! Finds where labels, schema and verifier do not fit one another.

use repeval_core::text::choose_from;
use repeval_core::{
    Cause, Family, Function, Ground, Label, Labels, Layer, Reply, Task, Transcript, Verifier,
    pointer,
};
use repeval_scorer::{Case, Contract, Scorer, Shape, known_part};
use serde_json::Value;

use crate::problem::{Log, Place};

/// A large file often has few distinct labels, and each needs checking only once.
#[derive(Default)]
pub(crate) struct SoundLabels(Vec<Labels>);

impl SoundLabels {
    const REMEMBERED: usize = 32;

    pub(crate) fn unless_known(&mut self, labels: &Labels, log: &Log, check: impl FnOnce()) {
        if !self.0.contains(labels) && log.is_silent_on(check) && self.0.len() < Self::REMEMBERED {
            self.0.push(labels.clone());
        }
    }
}

/// `contracts` are those that the task is judged by, under its conditions.
pub(crate) fn labels(
    family: &Family,
    task: &Task,
    contracts: &[&Contract],
    verifier: Option<&Verifier>,
    place: &Place,
    log: &Log,
) {
    if let Some((decision, verifier)) = task.labels.decision.as_deref().zip(verifier) {
        let declared = verifier
            .decisions_of(&task.family)
            .iter()
            .map(|branch| branch.name.as_str());
        if !declared.clone().any(|name| name == decision) {
            let hint = choose_from(decision, declared);
            log.error(
                place,
                format!(
                    "the decision `{decision}` is not among the verifier's [[decisions]]: {hint}"
                ),
            );
        }
    }
    let Some(Ok(label)) = task.labels.expect.as_ref().map(Label::parse) else {
        return;
    };
    if !task.extras.functions.is_empty() {
        return wanted_calls(&label, &task.extras.functions, &mut |message| {
            log.error(place, message)
        });
    }
    for contract in contracts {
        let label = if family.skip_unknown_labels {
            known_part(label.clone(), &contract.shape())
        } else {
            Some(label.clone())
        };
        let Some(label) = label else { continue };
        unknown_fields(&label, &contract.shape(), "", &mut |message| {
            log.error(place, message)
        });
        for option in 0..most_options(&label) {
            inexpressible(&label, option, contract, &mut |message| {
                log.warn(place, message)
            });
        }
    }
}

fn wanted_calls(label: &Label<'_>, functions: &[Function], report: &mut dyn FnMut(String)) {
    const FORM: &str =
        "`expect_calls` must be a list of {\"name\": …, \"arguments\": {…}}, or [] for no call";
    let Label::List(calls) = label else {
        return report(FORM.to_owned());
    };
    for call in calls {
        let Label::Object(fields) = call else {
            return report(FORM.to_owned());
        };
        let field = |wanted: &str| {
            fields
                .iter()
                .find(|(key, _)| *key == wanted)
                .map(|(_, label)| label)
        };
        let is_known = |(key, _): &(&str, _)| ["name", "arguments"].contains(key);
        let Some(Label::Scalar(Value::String(name))) =
            field("name").filter(|_| fields.iter().all(is_known))
        else {
            return report(FORM.to_owned());
        };
        match (
            functions
                .iter()
                .find(|function| function.spec.name == *name),
            field("arguments"),
        ) {
            (None, _) => report(format!(
                "`expect_calls` names `{name}`, which is not offered: {}",
                choose_from(
                    name,
                    functions.iter().map(|function| function.spec.name.as_str())
                )
            )),
            (Some(function), Some(arguments)) => unknown_fields(
                arguments,
                &Shape::of(&function.spec.parameters),
                "/*/arguments",
                report,
            ),
            (Some(_), None) => {}
        }
    }
}

fn unknown_fields(
    label: &Label<'_>,
    shape: &Shape<'_>,
    path: &str,
    report: &mut dyn FnMut(String),
) {
    match label {
        Label::Object(fields) => {
            for (key, label) in fields.iter().filter(|(_, label)| *label != Label::Absent) {
                let path = pointer::child(path, key);
                if shape.lacks(key) {
                    report(format!(
                        "there is a label for {path}, which the schema lacks: {}",
                        choose_from(key, shape.property_names())
                    ));
                } else {
                    unknown_fields(label, &shape.property(key), &path, report);
                }
            }
        }
        Label::List(items) | Label::Contains(items) => {
            for (index, item) in items.iter().enumerate() {
                unknown_fields(item, &shape.item(index), &pointer::child(path, "*"), report);
            }
        }
        Label::Any(options) => options
            .iter()
            .for_each(|option| unknown_fields(option, shape, path, report)),
        Label::Scalar(_) | Label::Absent => {}
    }
}

fn inexpressible(
    label: &Label<'_>,
    option: usize,
    contract: &Contract,
    report: &mut dyn FnMut(String),
) {
    let Some(output) = example(label, option) else {
        return;
    };
    for finding in contract.findings(&output) {
        let place = if finding.path.is_empty() {
            "the output"
        } else {
            &finding.path
        };
        // A label is only part of an output, so what is missing from it is no fault.
        match (finding.cause, output.pointer(&finding.path)) {
            (Cause::WrongType | Cause::EnumValue, Some(Value::Null)) => report(format!(
                "the label for {place} is null, which the schema forbids, so a model has no way to say \"not stated\"; \
                 allow null there"
            )),
            (Cause::WrongType, _)
            | (
                Cause::EnumValue | Cause::EnumCase | Cause::Pattern | Cause::Format | Cause::Bound,
                Some(Value::String(_) | Value::Number(_) | Value::Bool(_)),
            ) => report(format!(
                "the schema cannot express the label for {place}, so no valid output can match it: {}",
                finding.message
            )),
            _ => {}
        }
    }
}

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
        Label::Scalar(_) | Label::Absent => 1,
    }
}

/// An output that the label accepts, taking the `option`-th of each `$any`.
fn example(label: &Label<'_>, option: usize) -> Option<Value> {
    match label {
        Label::Scalar(value) => Some((*value).clone()),
        Label::Absent => None,
        Label::Any(options) => example(options.get(option).or(options.first())?, option),
        Label::List(items) | Label::Contains(items) => Some(
            items
                .iter()
                .filter_map(|item| example(item, option))
                .collect(),
        ),
        Label::Object(fields) => Some(
            fields
                .iter()
                .filter_map(|(key, label)| Some((*key, example(label, option)?)))
                .collect(),
        ),
    }
}

/// A pointer that no schema has would switch a check off unnoticed.
pub(crate) fn verifier_pointers(
    verifier: &Verifier,
    schemas: &[(&str, &Value)],
    place: &Place,
    log: &Log,
) {
    let pointers_of = |family: &str| -> Vec<&String> {
        let branches = verifier
            .decisions_of(family)
            .iter()
            .flat_map(|branch| branch.null.iter().chain(&branch.empty));
        verifier
            .fields_of(family)
            .iter()
            .map(|check| &check.pattern)
            .chain(branches)
            .chain(&verifier.confidence)
            .chain(
                verifier
                    .judge_of(family)
                    .into_iter()
                    .flat_map(|judge| judge.fields()),
            )
            .collect()
    };
    let reaches = |schema: &Value, pattern: &str| {
        pointer::keys(pattern)
            .try_fold(Shape::of(schema), |shape, key| {
                (key == "*" || !shape.lacks(&key)).then(|| shape.step(&key))
            })
            .is_some()
    };
    for pattern in schemas
        .iter()
        .flat_map(|(family, _)| pointers_of(family))
        .collect::<indexmap::IndexSet<_>>()
    {
        if !schemas.iter().any(|(family, schema)| {
            pointers_of(family).contains(&pattern) && reaches(schema, pattern)
        }) {
            log.warn(
                place,
                format!(
                    "no schema has the field {pattern}, so the verifier's check of it does nothing"
                ),
            );
        }
    }
}

/// Checks one family against the verifier, with one of its tasks as an example.
pub(crate) fn family(
    scorer: &Scorer,
    family: &Family,
    task: &Task,
    names_decisions: bool,
    place: &Place,
    log: &Log,
) {
    let verifier = scorer.verifier();
    if !names_decisions && !verifier.decisions_of(&family.name).is_empty() {
        log.warn(
            place,
            format!(
                "no task of `{}` names its `decision`, so that layer is not judged",
                family.name
            ),
        );
    }
    if !scorer.layers(family, task).contains(&Layer::Protocol) {
        for rule in verifier
            .rules_of(&family.name)
            .filter(|rule| rule.layer == Layer::Protocol)
        {
            log.warn(
                place,
                format!(
                    "`{}` has no tools, so the protocol rule `{}` is not applied",
                    family.name, rule.name
                ),
            );
        }
    }
    for source in verifier
        .fields_of(&family.name)
        .iter()
        .flat_map(|check| &check.grounded)
    {
        if let Ground::Input(path) = source
            && task.input.pointer(path).is_none()
        {
            log.warn(
                place,
                format!(
                    "the verifier grounds a field in input{}, which `{}` lacks",
                    path.replace('/', "."),
                    task.id
                ),
            );
        }
    }
}

/// Tries valid outputs on the verifier: one that breaks its own branch shows that the schema does not force it.
pub(crate) fn unforced_branches(scorer: &Scorer, case: Case<'_>, place: &Place, log: &Log) {
    let branches = scorer.verifier().decisions_of(&case.family.name);
    if branches
        .iter()
        .all(|branch| branch.null.is_empty() && branch.empty.is_empty())
    {
        return;
    }
    let task = Task {
        labels: repeval_core::Labels {
            expect: None,
            decision: Some(String::new()),
        },
        ..case.task.clone()
    };
    let mut unforced = std::collections::BTreeSet::new();
    for row in repeval_schema::matrix(case.contract)
        .iter()
        .filter(|row| case.contract.is_valid(&row.output))
    {
        let transcript = Transcript::of(Reply {
            text: row.output.to_string(),
            ..Reply::default()
        });
        let score = scorer
            .judge(
                Case {
                    task: &task,
                    ..case
                },
                &transcript,
            )
            .finish();
        if score.findings.iter().any(|finding| {
            matches!(
                finding.cause,
                Cause::MixedResponse | Cause::PlaceholderValue
            )
        }) {
            unforced.extend(score.stated_decision);
        }
    }
    if !unforced.is_empty() {
        let names = unforced.into_iter().collect::<Vec<_>>().join("`, `");
        let message = format!(
            "this family's schema does not force the null and empty fields of the branch `{names}`, so a model held to it may still \
             fill them; to rule that out, write each branch as a member of `anyOf` (below the root, for OpenAI)"
        );
        log.warn(place, message);
    }
}
