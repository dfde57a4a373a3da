//! What differs between the set-ups of two cells, so that a difference in rates is not put down to
//! the wrong thing.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use repeval_core::text::count;
use repeval_core::{Entry, identity, json};
use repeval_storage::TaskContent;
use serde_json::{Value, json};

use super::Side;
use super::paired::{Arm, Paired};
use crate::Error;
use crate::wording::{short_hash, standing};

/// The settings that an imported run has. Its others are not known.
const KNOWN_OF_AN_IMPORT: [&str; 9] = [
    "model",
    "repeats",
    "cluster",
    "verifier",
    "tolerate",
    "judge counts",
    "reviews",
    "scorer version",
    "repeval version",
];

/// A part of a task that can change between runs.
struct Part {
    name: &'static str,
    hash: fn(&TaskContent) -> u64,
    may_be_unrecorded: bool,
}

const LABELS: &str = "labels";

const PARTS: [Part; 4] = [
    Part {
        name: "input or documents",
        hash: |task| task.input,
        may_be_unrecorded: true,
    },
    Part {
        name: LABELS,
        hash: |task| task.labels,
        may_be_unrecorded: false,
    },
    Part {
        name: "prompt or tools",
        hash: |task| task.prompt,
        may_be_unrecorded: true,
    },
    Part {
        name: "schema",
        hash: |task| task.schema,
        may_be_unrecorded: false,
    },
];

pub(super) struct Differences {
    pub(super) lines: Vec<String>,
    pub(super) relabelled_tasks: u64,
}

pub(super) fn differences(paired: &Paired<'_>) -> Result<Differences, Error> {
    let mut found = Differences {
        lines: changed_settings(paired),
        relabelled_tasks: 0,
    };
    for (part, changed) in changed_task_parts(paired)? {
        let tasks = count(changed, "task");
        found.lines.push(format!("{part}: changed for {tasks}"));
        if part == LABELS {
            found.relabelled_tasks = changed;
        }
    }
    Ok(found)
}

fn changed_settings(paired: &Paired<'_>) -> Vec<String> {
    let new = settings_of(&paired.new);
    let has_import = paired.base.is_imported() || paired.new.is_imported();
    let mut lines = Vec::new();
    for (name, before) in settings_of(&paired.base) {
        let after = &new[&name];
        if has_import && !KNOWN_OF_AN_IMPORT.contains(&name.as_str()) {
            continue;
        }
        if before != *after {
            lines.push(format!("{name}: {} → {}", list(&before), list(after)));
        }
    }
    lines
}

/// Each setting, with the values that it has in the arm's cells.
fn settings_of(arm: &Arm<'_>) -> IndexMap<String, IndexSet<Value>> {
    let mut all = IndexMap::<String, IndexSet<Value>>::new();
    for cell in &arm.cells {
        let Value::Object(of_cell) = settings(arm.results.side, *cell) else {
            continue;
        };
        for (name, value) in of_cell {
            all.entry(name).or_default().insert(value);
        }
    }
    all
}

fn list(values: &IndexSet<Value>) -> String {
    let values: Vec<String> = values.iter().map(brief).collect();
    values.join(" and ")
}

/// An object, whose keys are the names that the reader sees.
fn settings(side: &Side<'_>, cell: usize) -> Value {
    let experiment = &side.run.experiment;
    let scoring = &side.scoring;
    let model = experiment.model_of(cell);
    let condition = experiment.condition_of(cell);
    let sampling = experiment.sampling_of(cell);
    let tools_hash = identity::tools_hash(&experiment.tools);
    let review = scoring.basis.review.as_ref();
    let application = model.application.as_ref();
    let (weights, version) = match application {
        Some(_) => (None, model.revision.as_ref()),
        None => (model.revision.as_ref(), None),
    };
    let body = application.and_then(|application| match &application.entry {
        Entry::Http(service) => service.body.as_ref(),
        Entry::Command { .. } | Entry::Python { .. } => None,
    });
    json!({
        "provider": model.provider,
        "model": model.model,
        "weights": weights,
        "version": version,
        "body": body,
        "reply": application.map(|application| &application.reply).filter(|reply| !reply.is_empty()),
        "base_url": model.base_url,
        "region": model.region,
        "api_version": model.api_version,
        "upstream": model.upstream,
        "headers": model.headers,
        "params": sampling.params,
        "temperature": sampling.temperature,
        "max_output_tokens": sampling.max_output_tokens,
        "sample_seed": sampling.seed,
        "stream": sampling.stream,
        "force_tool": model.force_tool,
        "output": experiment.cells[cell].output,
        "adapted to": experiment.adapts_to(cell),
        "tool_calling": condition.tool_calling,
        "variant": condition.variant,
        "vars": condition.vars,
        "repairs": condition.repairs,
        "repair_prompt": condition.repair_prompt,
        "repeats": experiment.repeats,
        "max_turns": experiment.max_turns,
        "cluster": experiment.cluster,
        "tools": short_hash(&tools_hash),
        "verifier": short_hash(&scoring.verifier_hash),
        "tolerate": scoring.verifier.tolerate,
        "judge counts": standing::judge_counts(scoring),
        "reviews": review.map(|review| short_hash(&review.hash)),
        "scorer version": scoring.scorer_version,
        "repeval version": side.run.tool_version,
    })
}

fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => json::brief(other),
    }
}

/// Each part's name, and in how many tasks it has changed.
fn changed_task_parts(paired: &Paired<'_>) -> Result<Vec<(&'static str, u64)>, Error> {
    let base = task_contents(&paired.base)?;
    let new = task_contents(&paired.new)?;
    let mut parts = Vec::new();
    for part in PARTS {
        // What one side's records lack has not changed for that.
        if part.may_be_unrecorded && paired.base.is_imported() != paired.new.is_imported() {
            continue;
        }
        let mut changed = 0_u64;
        for task in &paired.tasks {
            let before = base.get(&task.facets.index).map(part.hash);
            let after = new.get(&task.index_in_new).map(part.hash);
            if before != after {
                changed += 1;
            }
        }
        if changed > 0 {
            parts.push((part.name, changed));
        }
    }
    Ok(parts)
}

/// By the task's index. The first of pooled cells stands for all.
fn task_contents(arm: &Arm<'_>) -> Result<BTreeMap<usize, TaskContent>, Error> {
    let side = arm.results.side;
    let condition = &side.run.experiment.condition_of(arm.cells[0]).name;
    Ok(side.run.task_contents(side.scoring.id, condition)?)
}
