//! Finds a name in the flags that the suite lacks, which would otherwise shrink a run unnoticed.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::Choice;
use repeval_core::text::choose_from;

use super::{Candidate, SubsetError};
use crate::Suite;

pub(super) fn check(suite: &Suite, choice: &Choice) -> Result<(), SubsetError> {
    let experiment = &suite.experiment;
    let families = experiment.families.iter().map(|one| one.name.as_str());
    check_among("family", &choice.families, &families.collect())?;
    let conditions = experiment.conditions.iter().map(|one| one.name.as_str());
    check_among("condition", &choice.conditions, &conditions.collect())?;
    check_tasks(suite, &choice.tasks)?;
    check_tags(suite, &choice.tags)
}

fn check_among<'a>(
    kind: &'static str,
    given: impl IntoIterator<Item = &'a String>,
    known: &BTreeSet<&str>,
) -> Result<(), SubsetError> {
    let Some(name) = given
        .into_iter()
        .find(|name| !known.contains(name.as_str()))
    else {
        return Ok(());
    };
    Err(SubsetError::Unknown {
        kind,
        name: name.clone(),
        hint: choose_from(name, known.iter().copied()),
    })
}

fn check_tasks(suite: &Suite, given: &[String]) -> Result<(), SubsetError> {
    if given.is_empty() {
        return Ok(());
    }
    let tasks = &suite.planned.candidates;
    let ids: BTreeSet<&str> = tasks.iter().map(|task| task.id.as_str()).collect();
    let full_names: BTreeSet<String> = tasks.iter().map(Candidate::full_name).collect();
    let is_known = |name: &String| ids.contains(name.as_str()) || full_names.contains(name);
    let Some(name) = given.iter().find(|name| !is_known(name)) else {
        return Ok(());
    };

    let is_named = |family: &str, id: &str| name == id || *name == format!("{family}/{id}");
    let mut dev_tasks = suite.dev.candidates.iter();
    if dev_tasks.any(|task| is_named(&task.family, &task.id)) {
        return Err(SubsetError::DevTask(name.clone()));
    }
    let mut skipped = suite.experiment.skipped_tasks.iter();
    if let Some(task) = skipped.find(|task| is_named(&task.family, &task.id)) {
        return Err(SubsetError::SkippedTask {
            name: name.clone(),
            reason: task.reason.clone(),
        });
    }
    if name.contains('/') {
        let known = full_names.iter().map(String::as_str).collect();
        return check_among("task", [name], &known);
    }
    check_among("task", [name], &ids)
}

fn check_tags(suite: &Suite, given: &BTreeMap<String, Vec<String>>) -> Result<(), SubsetError> {
    let experiment = &suite.experiment;
    let of_tasks = suite.planned.candidates.iter().map(|task| &task.tags);
    let of_models = experiment.models.iter().map(|model| &model.tags);
    let of_conditions = experiment.conditions.iter().map(|one| &one.tags);
    let mut known = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, value) in of_tasks.chain(of_models).chain(of_conditions).flatten() {
        known.entry(name).or_default().insert(value);
    }

    check_among("tag", given.keys(), &known.keys().copied().collect())?;
    for (name, values) in given {
        let known = &known[name.as_str()];
        if let Some(value) = values.iter().find(|one| !known.contains(one.as_str())) {
            return Err(SubsetError::UnknownValue {
                name: name.clone(),
                value: value.clone(),
                hint: choose_from(value, known.iter().copied()),
            });
        }
    }
    Ok(())
}
