//! What differs between the set-ups of two cells, so that a difference in rates is not put down to the wrong thing.

use repeval_core::json;
use repeval_core::text::count;
use repeval_storage::TaskContent;
use serde_json::{Value, json};

use super::Side;
use crate::Error;

type Part = fn(&TaskContent) -> u64;

/// `tasks` has each shared task's index on either side.
pub(super) fn differences(
    (base, a): (&Side<'_>, usize),
    (new, b): (&Side<'_>, usize),
    tasks: &[(usize, usize)],
) -> Result<Vec<String>, Error> {
    let (before, after) = (settings(base, a), settings(new, b));
    let changed = before
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| after[name] != **value);
    let mut lines: Vec<_> = changed
        .map(|(name, value)| format!("{name}: {} → {}", brief(value), brief(&after[name])))
        .collect();

    let contents = |side: &Side<'_>, cell| {
        side.run.task_contents(
            side.scoring.id,
            &side.run.experiment.condition_of(cell).name,
        )
    };
    let (before, after) = (contents(base, a)?, contents(new, b)?);
    let parts: [(_, Part); 4] = [
        ("input or documents", |task| task.input),
        ("labels", |task| task.labels),
        ("prompt or tools", |task| task.prompt),
        ("schema", |task| task.schema),
    ];
    for (what, part) in parts {
        let changed = tasks
            .iter()
            .filter(|(old, young)| before.get(old).map(part) != after.get(young).map(part))
            .count();
        lines.extend(
            (changed > 0).then(|| format!("{what}: changed for {}", count(changed, "task"))),
        );
    }
    Ok(lines)
}

fn brief(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| json::brief(value), str::to_owned)
}

fn settings(side: &Side<'_>, cell: usize) -> Value {
    let experiment = &side.run.experiment;
    let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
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
        "output": experiment.cells[cell].output,
        "adapted to": experiment.adapts_to(cell),
        "variant": condition.variant,
        "vars": condition.vars,
        "repairs": condition.repairs,
        "repair_prompt": condition.repair_prompt,
        "repeats": experiment.repeats,
        "max_turns": experiment.max_turns,
        "cluster": experiment.cluster,
        "tools": crate::methods::short(&repeval_core::sha256(json::to_text(&experiment.tools))),
        "verifier": crate::methods::short(&side.scoring.verifier_hash),
        "tolerate": side.scoring.verifier.tolerate,
        "judge counts": crate::standing::judge_counts(&side.scoring),
        "reviews": side.scoring.basis.review.as_ref().map(|review| crate::methods::short(&review.hash)),
        "scorer version": side.scoring.scorer_version,
        "repeval version": side.run.tool_version,
    })
}
