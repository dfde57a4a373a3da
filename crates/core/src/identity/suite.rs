//! A suite's hash, which covers every file and the flags that change the plan.

use serde_json::{Value, json};

use super::fields::{self, list};
use crate::{
    Cell, Condition, Exclusion, Experiment, Family, FrozenFile, Hasher, Model, SamplingChanges,
    SkippedTask, Tool, sha256,
};

pub fn suite_hash<'a>(
    experiment: &Experiment,
    files: impl IntoIterator<Item = &'a FrozenFile>,
) -> String {
    let mut hasher = Hasher::default().json(&settings(experiment));
    for file in files {
        hasher = hasher.json(&fields::frozen_file(file));
    }
    hasher.hex()
}

/// Of the tasks of a subset, in order, each as its family and its id.
pub fn task_names_hash<'a>(names: impl IntoIterator<Item = [&'a str; 2]>) -> String {
    let parts = names.into_iter().flatten();
    parts.fold(Hasher::default(), Hasher::bytes).hex()
}

/// Equal for two experiments whose tools are the same.
pub fn tools_hash(tools: &[Tool]) -> String {
    sha256(list(tools, fields::tool).to_string())
}

fn settings(experiment: &Experiment) -> Value {
    let Experiment {
        name,
        repeats,
        seed,
        cluster,
        max_turns,
        preflight,
        task_limit,
        limits: _,
        models,
        conditions,
        cells,
        exclusions,
        families,
        tools,
        skipped_tasks,
        subset,
        // An import has a hash of its own.
        import: _,
    } = experiment;
    let mut form = json!({
        "name": name,
        "repeats": repeats,
        "seed": seed,
        "cluster": cluster.to_string(),
        "max_turns": max_turns,
        "preflight": preflight,
        "task_limit": task_limit,
        // Limits say how to operate, so fixed values stand in for them.
        "limits": {
            "concurrency": 16,
            "budget_usd": null,
            "timeout_s": 120.0,
            "retries": 4,
            "outage_s": 60.0,
            "batch": false,
            "batch_size": null,
        },
        "models": list(models, model_without_weights),
        "conditions": list(conditions, condition),
        "cells": list(cells, cell),
        "exclusions": list(exclusions, exclusion),
        "families": list(families, family),
        "tools": list(tools, fields::tool),
        "skipped_tasks": list(skipped_tasks, skipped_task),
    });
    // What a subset left counts, and not the flags that chose it. Its cells are listed above.
    if let Some(hash) = subset.as_ref().and_then(|one| one.tasks_hash.as_ref()) {
        form["subset"] = json!(hash);
    }
    form
}

/// `validate` gives the same hash as `run`, though it fetches no weights.
fn model_without_weights(model: &Model) -> Value {
    fields::model(&Model {
        revision: None,
        ..model.clone()
    })
}

fn condition(condition: &Condition) -> Value {
    let Condition {
        name,
        output,
        adapt_schema,
        repairs,
        repair_prompt,
        variant,
        vars,
        sampling,
        tags,
        tool_calling,
    } = condition;
    let mut form = json!({
        "name": name,
        "output": output,
        "adapt_schema": adapt_schema,
        "repairs": repairs,
        "repair_prompt": repair_prompt,
        "variant": variant,
        "vars": vars,
    });
    if !sampling.is_empty() {
        form["sampling"] = sampling_changes(sampling);
    }
    if !tags.is_empty() {
        form["tags"] = json!(tags);
    }
    if !tool_calling.is_native() {
        form["tool_calling"] = json!(tool_calling);
    }
    form
}

fn sampling_changes(changes: &SamplingChanges) -> Value {
    let SamplingChanges {
        temperature,
        max_output_tokens,
        params,
        seed,
        stream,
    } = changes;
    let mut form = json!({
        "temperature": temperature.as_ref().map(|setting| [setting.sent()]),
        "max_output_tokens": max_output_tokens,
        "params": params,
        "seed": seed.as_ref().map(|setting| [setting.sent()]),
    });
    if let Some(stream) = stream {
        form["stream"] = json!(stream);
    }
    form
}

fn cell(cell: &Cell) -> Value {
    let Cell {
        model,
        condition,
        output,
        chosen_because,
    } = cell;
    json!({
        "model": model,
        "condition": condition,
        "output": output,
        "chosen_because": chosen_because,
    })
}

fn exclusion(exclusion: &Exclusion) -> Value {
    let Exclusion {
        model,
        condition,
        reason,
    } = exclusion;
    json!({ "model": model, "condition": condition, "reason": reason })
}

fn family(family: &Family) -> Value {
    let Family {
        name,
        tools,
        deliver,
        skip_unknown_labels,
        text_answers,
        // The suite's hash has these already, in the manifest's own.
        sheet: _,
    } = family;
    let mut form = json!({
        "name": name,
        "tools": tools,
        "deliver": deliver,
        "skip_unknown_labels": skip_unknown_labels,
    });
    if !text_answers.is_empty() {
        form["text_answers"] = json!(text_answers);
    }
    form
}

fn skipped_task(task: &SkippedTask) -> Value {
    let SkippedTask { family, id, reason } = task;
    json!({ "family": family, "id": id, "reason": reason })
}
