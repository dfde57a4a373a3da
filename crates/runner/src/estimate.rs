//! The most that a trial can cost, before anything is sent.

use repeval_core::{Experiment, Prompt, Task, ToolKind, ToolSpec, Usd, json};
use repeval_provider::Request;

/// Every turn taken, every reply at its cap, and in each turn all that the tools can return.
/// Retries are not included.
///
/// `None` for a model without a price.
pub fn worst_case(
    experiment: &Experiment,
    cell: usize,
    task: &Task,
    prompt: &Prompt,
) -> Option<Usd> {
    let model = experiment.model_of(cell);
    let price = model.price?;
    let setup = &prompt.setup;
    // The last repeat has the longest seed.
    let sampling = experiment.sampling_of(cell).for_repeat(experiment.repeats);
    let request = Request {
        model,
        mode: experiment.cells[cell].output,
        schema: &setup.schema.value,
        tools: &setup.tools,
        messages: prompt.messages().collect(),
        sampling: &sampling,
    };
    let cap = u64::from(sampling.max_output_tokens);
    let growth_a_turn = cap + most_result_bytes(experiment, task, &setup.tools);
    let executes_tools = !setup.tools.is_empty() && task.extras.functions.is_empty();
    let turns = if executes_tools {
        experiment.max_turns
    } else {
        1
    };

    let mut input_tokens = request.most_input_tokens(&request.encode());
    let mut total = Usd::ZERO;
    for repair in 0..=experiment.condition_of(cell).repairs {
        // Each repair may follow a cut-off, and so have twice the room of the try before.
        let room = cap << repair;
        for _ in 0..turns {
            total += price.worst_case(input_tokens, room);
            input_tokens += growth_a_turn;
        }
    }
    Some(total)
}

/// What one call to each of the `offered` tools can return.
fn most_result_bytes(experiment: &Experiment, task: &Task, offered: &[ToolSpec]) -> u64 {
    experiment
        .tools
        .iter()
        .filter(|tool| offered.contains(&tool.spec))
        .map(|tool| match tool.kind {
            ToolKind::Documents => json::to_text(&task.documents).len() as u64,
            ToolKind::Command {
                max_output_bytes, ..
            } => max_output_bytes,
        })
        .sum()
}
