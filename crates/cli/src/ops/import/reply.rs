//! The part of a record that is about its reply, with a provider's response decoded.

use std::collections::BTreeMap;

use repeval_core::{Cause, Reply, Stop, Usage, Usd};
use repeval_provider::recognize_text;
use repeval_suite::{ImportRecord, RecordedOutput};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct RecordedReply {
    pub(super) outcome: Outcome,
    pub(super) response: Option<String>,
    pub(super) success: Option<bool>,
    pub(super) scores: BTreeMap<String, f64>,
    pub(super) input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
    pub(super) cost: Option<Usd>,
    pub(super) latency_ms: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    Reply(Box<Reply>),
    Error(Cause, String),
    /// There was a reply, of which only a verdict was kept.
    Unrecorded,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`response` is not a whole response of the Chat, Responses, Anthropic, Gemini or Converse API; \
     if it is the reply itself, pass --map output=response"
)]
pub(super) struct UnknownResponse;

impl RecordedReply {
    /// Takes its part out of `record`. What the record states wins over what its response does.
    pub(super) fn take_from(record: &mut ImportRecord) -> Result<Self, UnknownResponse> {
        let mut response = None;
        let mut outcome = match (record.error.take(), record.output.take()) {
            (Some(message), output) => {
                if let Some(RecordedOutput::Response(text)) = output {
                    response = Some(text);
                }
                Outcome::Error(Cause::ApiError, message)
            }
            (None, Some(RecordedOutput::Response(text))) => decode(response.insert(text))?,
            (None, Some(RecordedOutput::Text(text))) => Outcome::Reply(Box::new(Reply {
                text,
                tool_calls: std::mem::take(&mut record.tool_calls),
                ..Reply::default()
            })),
            (None, None) => Outcome::Unrecorded,
        };

        let mut input_tokens = record.input_tokens;
        let mut output_tokens = record.output_tokens;
        let mut reported_cost = None;
        if let Outcome::Reply(reply) = &mut outcome {
            input_tokens = input_tokens.or(reply.usage.map(|usage| usage.input_tokens));
            output_tokens = output_tokens.or(reply.usage.map(|usage| usage.output_tokens));
            // As a rescore will read it from the run.
            reply.usage = input_tokens
                .zip(output_tokens)
                .map(|(input, output)| Usage {
                    input_tokens: input,
                    output_tokens: output,
                    ..reply.usage.unwrap_or_default()
                });
            reported_cost = reply.reported_cost;
            if let Some(reason) = record.finish_reason.take() {
                reply.stop = Stop::early(&reason).unwrap_or(reply.stop);
                reply.raw_stop = Some(reason);
            }
        }
        Ok(Self {
            outcome,
            response,
            success: record.success,
            scores: std::mem::take(&mut record.scores),
            input_tokens,
            output_tokens,
            cost: record.cost_usd.or(reported_cost),
            latency_ms: record.latency_ms,
        })
    }
}

fn decode(response: &str) -> Result<Outcome, UnknownResponse> {
    let recorded = recognize_text(response).ok_or(UnknownResponse)?;
    Ok(match recorded.reply {
        Ok(reply) => Outcome::Reply(reply.into()),
        Err(fault) => Outcome::Error(fault.kind.cause(), fault.message),
    })
}
