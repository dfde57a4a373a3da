//! What OpenAI's two protocols, Chat Completions and Responses, have in common.

use repeval_core::Usage;
use serde_json::Value;

use super::fields::tokens;

/// Both want a name for a schema.
pub(super) const SCHEMA_NAME: &str = "output";

/// Both want a name for a PDF.
pub(super) const PDF_NAME: &str = "document.pdf";

/// The two report usage in one form, under different names.
pub(super) struct UsageFields {
    pub(super) input: &'static str,
    pub(super) input_details: &'static str,
    pub(super) output: &'static str,
    pub(super) output_details: &'static str,
}

impl UsageFields {
    pub(super) fn read(&self, usage: &Value) -> Option<Usage> {
        let input_tokens = tokens(&usage[self.input])?;
        let stated_output = tokens(&usage[self.output])?;
        let input_details = &usage[self.input_details];
        let output_details = &usage[self.output_details];

        // Some hosts leave reasoning out of the output and show it only in the total.
        let total = tokens(&usage["total_tokens"]).unwrap_or(0);
        let hidden_reasoning = total.saturating_sub(input_tokens + stated_output);
        let stated_reasoning = tokens(&output_details["reasoning_tokens"]).unwrap_or(0);

        // A gateway may fill in its upstream's name for a count, and leave OpenAI's at 0.
        let cache_read_tokens = highest([
            &input_details["cached_tokens"],
            &usage["prompt_cache_hit_tokens"],
            &usage["cache_read_input_tokens"],
        ]);
        let cache_write_tokens = highest([
            &input_details["cache_write_tokens"],
            &input_details["cache_creation_tokens"],
            &usage["cache_creation_input_tokens"],
        ]);
        Some(Usage {
            input_tokens,
            output_tokens: stated_output + hidden_reasoning,
            cache_read_tokens,
            cache_write_tokens,
            reasoning_tokens: stated_reasoning.max(hidden_reasoning),
        })
    }
}

fn highest(counts: [&Value; 3]) -> u64 {
    counts.into_iter().filter_map(tokens).max().unwrap_or(0)
}
