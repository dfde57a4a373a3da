//! Judges a reply that did not run to its end. Its text is no evidence of how the model formats.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Layer, Reply, Stop, Word};

use crate::{Case, Judgement, Scorer};

/// How much of a refusal's own words a finding quotes.
const MAX_REFUSAL_CHARS: usize = 200;

impl Scorer {
    pub(crate) fn judge_stop(&self, case: Case<'_>, reply: &Reply, judgement: &mut Judgement<'_>) {
        judgement.unscored.extend(Layer::all());
        match reply.stop {
            Stop::Refusal => {
                judgement.add([refused(reply)]);
                // A refusal is a decision, even without an output.
                judgement.unscored.remove(&Layer::Decision);
                self.judge_refusal(case, judgement);
            }
            Stop::Filtered => judgement.add([filtered(reply)]),
            _ => judgement.add([truncated(reply)]),
        }
    }
}

fn refused(reply: &Reply) -> Finding {
    let mut message = "the provider signalled a refusal".to_owned();
    if !reply.text.is_empty() {
        message += &format!(": {}", excerpt(&reply.text, MAX_REFUSAL_CHARS));
    }
    Finding::new(Cause::ProviderRefusal, "", message)
}

fn filtered(reply: &Reply) -> Finding {
    let filter = reply.raw_stop.as_deref().unwrap_or("content filter");
    let message = format!("the provider withheld the reply ({filter})");
    Finding::new(Cause::ContentFilter, "", message)
}

fn truncated(reply: &Reply) -> Finding {
    let mut message = "the reply was cut off".to_owned();
    if let Some(usage) = reply.usage {
        message += &format!(" after {} tokens", usage.output_tokens);
        if usage.reasoning_tokens > 0 {
            message += &format!(", {} of them reasoning", usage.reasoning_tokens);
        }
    }
    Finding::new(Cause::Truncated, "", message)
}
