//! The most that a trial can cost, before anything is sent.

use repeval_core::{Experiment, Price, Prompt, Task, Tool, ToolCalling, ToolKind, Usd, json};
use repeval_provider::Request;

/// Every turn taken, every reply at its cap, and in each turn all that the tools can return.
/// Retries are not included.
///
/// `None` for a model without a price, and for an application unless its price is zero.
pub fn worst_case(
    experiment: &Experiment,
    cell: usize,
    task: &Task,
    prompt: &Prompt,
) -> Option<Usd> {
    let model = experiment.model_of(cell);
    let price = model.price_for(0)?;
    if model.provider.is_application() && price != Price::default() {
        return None;
    }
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
        occasion: None,
    };
    let cap = u64::from(sampling.max_output_tokens);
    let tools = executed_tools(experiment, task);
    let mut growth_a_turn = cap + most_result_bytes(task, &tools);
    if !experiment.condition_of(cell).tool_calling.is_native() {
        let tags = tools
            .iter()
            .map(|tool| ToolCalling::written_result(&tool.spec.name, ""));
        growth_a_turn += tags.map(|tags| tags.len() as u64).sum::<u64>();
    }
    let turns = if tools.is_empty() {
        1
    } else {
        experiment.max_turns
    };

    let mut input_tokens = request.most_input_tokens(&request.encode());
    let mut total = Usd::ZERO;
    for repair in 0..=experiment.condition_of(cell).repairs {
        // Each repair may follow a cut-off, and so have twice the room of the try before.
        let room = cap << repair;
        for _ in 0..turns {
            total += model.worst_case(input_tokens, room)?;
            input_tokens += growth_a_turn;
        }
    }
    Some(total)
}

/// Those that the task is offered to work with, whether by the API or in the prompt.
fn executed_tools<'a>(experiment: &'a Experiment, task: &Task) -> Vec<&'a Tool> {
    let works_with_tools = !task.tools_withheld && task.extras.functions.is_empty();
    let Some(family) = experiment.family(&task.family).filter(|_| works_with_tools) else {
        return Vec::new();
    };
    let is_offered = |tool: &&Tool| family.tools.contains(&tool.spec.name);
    experiment.tools.iter().filter(is_offered).collect()
}

/// What one call to each of the `tools` can return.
fn most_result_bytes(task: &Task, tools: &[&Tool]) -> u64 {
    tools
        .iter()
        .map(|tool| match tool.kind {
            ToolKind::Documents => json::to_text(&task.documents).len() as u64,
            ToolKind::Reported => 0,
            ToolKind::Command {
                max_output_bytes, ..
            } => max_output_bytes,
        })
        .sum()
}
