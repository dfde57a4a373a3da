//! Answers one Chat Completions request.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use llguidance::Matcher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::Config;
use crate::error::CallError;
use crate::files::{CONFIG, TENSORS};
use crate::generation::{Completion, Ending, Job, generate};
use crate::llama::Llama;
use crate::prefix_cache::PrefixCache;
use crate::sampler::Sampler;
use crate::vocabulary::{Turn, Vocabulary};
use crate::{FileError, LoadError, Weights};

/// That of a request without one, as in Chat Completions.
const DEFAULT_TEMPERATURE: f64 = 1.0;

pub(crate) struct Engine {
    llama: Llama,
    vocabulary: Vocabulary,
    fingerprint: String,
    /// Held for a whole call: one generation already uses every core.
    cache: Mutex<PrefixCache>,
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
        let llama = Llama::load(&path, config)
            .map_err(|error| LoadError::file(&path, FileError::Tensors(Box::new(error))))?;
        Ok(Self {
            llama,
            vocabulary,
            fingerprint: format!("{}-q8_0", weights.revision()),
            cache: Mutex::default(),
        })
    }

    /// Blocks until the reply is whole. Returns a Chat Completions response.
    pub(crate) fn complete(&self, body: &str, timeout: Duration) -> Result<String, CallError> {
        let request: Request = serde_json::from_str(body).map_err(CallError::BadRequest)?;
        let grammar = self.grammar(&request.response_format)?;
        let prompt = self.vocabulary.prompt(&request.messages);
        let max_tokens = request.max_tokens.min(self.room_after(&prompt)?);
        let temperature = request.temperature.unwrap_or(DEFAULT_TEMPERATURE);

        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let job = Job {
            prompt: &prompt,
            grammar,
            sampler: Sampler::new(temperature, request.seed),
            end_token: self.vocabulary.turn_end,
            max_tokens,
            // The wait for other calls does not count.
            deadline: Instant::now() + timeout,
        };
        let completion = generate(&self.llama, &mut cache, job)?;
        let response = self.response(&request, prompt.len(), &completion);
        Ok(response.to_string())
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
        let context_length = self.llama.context_length();
        if prompt.len() >= context_length {
            return Err(CallError::PromptTooLong {
                tokens: prompt.len(),
                context_length,
            });
        }
        Ok(context_length - prompt.len())
    }

    fn response(&self, request: &Request, prompt_tokens: usize, completion: &Completion) -> Value {
        let content = self.vocabulary.text(&completion.tokens);
        let finish_reason = match completion.ending {
            Ending::Finished => "stop",
            Ending::OutOfTokens => "length",
        };
        json!({
            "object": "chat.completion",
            "model": request.model,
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
