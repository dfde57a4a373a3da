//! The most that a trial can cost, before anything is sent.

use repeval_core::{Experiment, Prompt, Task, ToolKind, Usd, json};
use repeval_provider::Request;

/// Every turn taken, every reply at its cap, and in each turn all that the tools can return. Retries are not included.
///
/// `None` for a model without a price.
pub fn worst_case(
    experiment: &Experiment,
    cell: usize,
    task: &Task,
    prompt: &Prompt,
) -> Option<Usd> {
    let (model, setup) = (experiment.model_of(cell), &prompt.setup);
    let price = model.price?;
    let request = Request {
        model,
        mode: experiment.cells[cell].output,
        schema: &setup.schema.value,
        tools: &setup.tools,
        messages: prompt.messages().collect(),
        max_output_tokens: model.max_output_tokens,
    };
    let result_bytes = |tool: &repeval_core::Tool| match tool.kind {
        ToolKind::Documents => json::to_text(&task.documents).len() as u64,
        ToolKind::Command {
            max_output_bytes, ..
        } => max_output_bytes,
    };
    let offered = experiment
        .tools
        .iter()
        .filter(|tool| setup.tools.contains(&tool.spec));
    let (cap, first) = (
        u64::from(model.max_output_tokens),
        request.most_input_tokens(&request.encode()),
    );
    let growth = cap + offered.map(result_bytes).sum::<u64>();
    let turns: u32 = if setup.tools.is_empty() || !task.extras.functions.is_empty() {
        1
    } else {
        experiment.max_turns
    };
    // Each repair may follow a cut-off, and so have twice the room of the try before.
    let tries = (0..=experiment.condition_of(cell).repairs)
        .flat_map(|repair| (0..turns).map(move |_| cap << repair));
    Some(tries.zip(0..).fold(Usd::ZERO, |total, (cap, earlier)| {
        total + price.worst_case(first + earlier * growth, cap)
    }))
}
