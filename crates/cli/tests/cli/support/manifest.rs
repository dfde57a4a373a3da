//! Pieces of a `suite.toml`.

use repeval_simulator::Simulator;

pub(crate) const FAMILY: &str = "\
[families.tickets]
prompt = 'prompt.md'
schema = 'schema.json'
tasks = 'tasks.jsonl'
";

pub(crate) const PLAIN_AND_STRICT: &str = "
    [conditions.plain]
    output = 'prompt_only'

    [conditions.strict]
    output = 'json_schema'
";

/// A model's settings under which the simulator's 20 output tokens cost a cent, which is also the
/// worst case of a call.
pub(crate) const A_CENT_A_CALL: &str = "
    price = { input = 0, output = 500 }
    max_output_tokens = 20
";

/// A provider for each wire protocol.
pub(crate) const ONE_PROVIDER_PER_API: [&str; 4] =
    ["openai", "openai-responses", "anthropic", "gemini"];

/// The table of a model at the simulator, with the id `NAME-id`. `more` has further settings.
pub(crate) fn model(name: &str, simulator: &Simulator, more: &str) -> String {
    model_of("openai-compatible", name, simulator, more)
}

pub(crate) fn model_of(provider: &str, name: &str, simulator: &Simulator, more: &str) -> String {
    let base_url = simulator.base_url();
    format!(
        "\
[models.{name}]
provider = '{provider}'
model = '{name}-id'
base_url = '{base_url}'
{more}
"
    )
}

/// The table of a suite's only condition, `c`. More of its settings may follow.
pub(crate) fn only_condition(output: &str) -> String {
    format!(
        "
        [conditions.c]
        output = '{output}'
        "
    )
}
