//! Answers one Chat Completions request.

use std::sync::Arc;
use std::time::Duration;

use llguidance::Matcher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::Config;
use crate::decoder::Decoder;
use crate::error::CallError;
use crate::files::{CONFIG, TENSORS};
use crate::generation::{Completion, Ending, Job};
use crate::llama::Llama;
use crate::sampler::Sampler;
use crate::vocabulary::{Turn, Vocabulary};
use crate::{LoadError, Weights};

/// That of a request without one, as in Chat Completions.
const DEFAULT_TEMPERATURE: f64 = 1.0;

pub(crate) struct Engine {
    decoder: Decoder,
    vocabulary: Vocabulary,
    context_length: usize,
    fingerprint: String,
}

/// The fields of a request that the engine heeds.
#[derive(Deserialize)]
struct Request {
    model: String,
    messages: Vec<Turn>,
    max_tokens: usize,
    temperature: Option<f64>,
    seed: Option<u64>,
    #[serde(default)]
    response_format: Value,
}

impl Engine {
    pub(crate) fn load(weights: &Weights) -> Result<Self, LoadError> {
        let config = Config::read(&weights.folder.join(CONFIG))?;
        let vocabulary = Vocabulary::load(&weights.folder, config.vocab_size)?;
        let path = weights.folder.join(TENSORS);
        let bytes = std::fs::read(&path).map_err(|error| LoadError::file(&path, error))?;
        let llama = Llama::load(&bytes, config).map_err(|error| LoadError::file(&path, error))?;
        Ok(Self {
            context_length: llama.context_length(),
            decoder: Decoder::start(llama),
            vocabulary,
            fingerprint: format!("{}-q8_0", weights.revision()),
        })
    }

    /// Returns a Chat Completions response.
    pub(crate) async fn complete(
        self: Arc<Self>,
        body: &str,
        timeout: Duration,
    ) -> Result<String, CallError> {
        let request: Request = serde_json::from_str(body).map_err(CallError::BadRequest)?;
        let model = request.model.clone();
        // A large schema takes long to become a grammar.
        let engine = self.clone();
        let preparing = tokio::task::spawn_blocking(move || engine.job(&request, timeout));
        let job = preparing.await.map_err(|_| CallError::Crashed)??;

        let prompt_tokens = job.prompt.len();
        let completion = self.decoder.generate(job).await?;
        Ok(self
            .response(&model, prompt_tokens, &completion)
            .to_string())
    }

    fn job(&self, request: &Request, timeout: Duration) -> Result<Job, CallError> {
        let grammar = self.grammar(&request.response_format)?;
        let prompt = self.vocabulary.prompt(&request.messages);
        let temperature = request.temperature.unwrap_or(DEFAULT_TEMPERATURE);
        Ok(Job {
            max_tokens: request.max_tokens.min(self.room_after(&prompt)?),
            prompt,
            grammar,
            sampler: Sampler::new(temperature, request.seed),
            end_token: self.vocabulary.turn_end,
            timeout,
        })
    }

    fn grammar(&self, response_format: &Value) -> Result<Option<Matcher>, CallError> {
        let schema = match response_format["type"].as_str() {
            Some("json_schema") => &response_format["json_schema"]["schema"],
            Some("json_object") => &json!({ "type": "object" }),
            _ => return Ok(None),
        };
        Ok(Some(self.vocabulary.grammar(schema)?))
    }

    /// How many tokens the context has left for a reply.
    fn room_after(&self, prompt: &[u32]) -> Result<usize, CallError> {
        let context_length = self.context_length;
        if prompt.len() >= context_length {
            return Err(CallError::PromptTooLong {
                tokens: prompt.len(),
                context_length,
            });
        }
        Ok(context_length - prompt.len())
    }

    fn response(&self, model: &str, prompt_tokens: usize, completion: &Completion) -> Value {
        let content = self.vocabulary.text(&completion.tokens);
        let finish_reason = match completion.ending {
            Ending::Finished => "stop",
            Ending::OutOfTokens => "length",
        };
        json!({
            "object": "chat.completion",
            "model": model,
            "system_fingerprint": self.fingerprint,
            "choices": [{
                "index": 0,
                "message": { "role": "assistant", "content": content },
                "finish_reason": finish_reason,
            }],
            "usage": {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": completion.tokens.len(),
                "prompt_tokens_details": { "cached_tokens": completion.cached_prompt_tokens },
            },
        })
    }
}
