//! What differs between the set-ups of two cells, so that a difference in rates is not put down to
//! the wrong thing.

use std::collections::BTreeMap;

use repeval_core::text::count;
use repeval_core::{identity, json};
use repeval_storage::TaskContent;
use serde_json::{Value, json};

use super::Partners;
use super::pair::SharedTask;
use super::side::SideCell;
use crate::Error;
use crate::wording::{short_hash, standing};

/// A part of a task that can change between runs.
struct Part {
    name: &'static str,
    hash: fn(&TaskContent) -> u64,
}

const PARTS: [Part; 4] = [
    Part {
        name: "input or documents",
        hash: |task| task.input,
    },
    Part {
        name: "labels",
        hash: |task| task.labels,
    },
    Part {
        name: "prompt or tools",
        hash: |task| task.prompt,
    },
    Part {
        name: "schema",
        hash: |task| task.schema,
    },
];

pub(super) fn differences(
    cells: Partners<'_>,
    tasks: &[SharedTask<'_>],
) -> Result<Vec<String>, Error> {
    let mut lines = changed_settings(cells);
    lines.extend(changed_task_parts(cells, tasks)?);
    Ok(lines)
}

fn changed_settings(cells: Partners<'_>) -> Vec<String> {
    let base = settings(cells.base);
    let new = settings(cells.new);
    let mut lines = Vec::new();
    for (name, before) in base.as_object().into_iter().flatten() {
        let after = &new[name];
        if before != after {
            lines.push(format!("{name}: {} → {}", brief(before), brief(after)));
        }
    }
    lines
}

/// An object, whose keys are the names that the reader sees.
fn settings(cell: SideCell<'_>) -> Value {
    let experiment = &cell.side.run.experiment;
    let scoring = &cell.side.scoring;
    let model = cell.model();
    let condition = cell.condition();
    let tools_hash = identity::tools_hash(&experiment.tools);
    let review = scoring.basis.review.as_ref();
    json!({
        "provider": model.provider,
        "model": model.model,
        "weights": model.revision,
        "base_url": model.base_url,
        "api_version": model.api_version,
        "upstream": model.upstream,
        "headers": model.headers,
        "params": model.params,
        "temperature": model.temperature,
        "max_output_tokens": model.max_output_tokens,
        "force_tool": model.force_tool,
        "output": experiment.cells[cell.index].output,
        "adapted to": experiment.adapts_to(cell.index),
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
        "repeval version": cell.side.run.tool_version,
    })
}

fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => json::brief(other),
    }
}

fn changed_task_parts(cells: Partners<'_>, tasks: &[SharedTask<'_>]) -> Result<Vec<String>, Error> {
    let base = task_contents(cells.base)?;
    let new = task_contents(cells.new)?;
    let mut lines = Vec::new();
    for part in PARTS {
        let mut changed = 0_u64;
        for task in tasks {
            let before = base.get(&task.base.facets.index).map(part.hash);
            let after = new.get(&task.new.facets.index).map(part.hash);
            if before != after {
                changed += 1;
            }
        }
        if changed > 0 {
            let tasks = count(changed, "task");
            lines.push(format!("{}: changed for {tasks}", part.name));
        }
    }
    Ok(lines)
}

/// By the task's index.
fn task_contents(cell: SideCell<'_>) -> Result<BTreeMap<usize, TaskContent>, Error> {
    let side = cell.side;
    let condition = &cell.condition().name;
    Ok(side.run.task_contents(side.scoring.id, condition)?)
}
