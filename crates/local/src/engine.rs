//! Answers one Chat Completions request by greedy decoding.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use candle_core::Tensor;
use llguidance::Matcher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::Config;
use crate::llama::{Llama, Memory};
use crate::prefix_cache::{CHUNK, Prefix, PrefixCache};
use crate::vocabulary::{Turn, Vocabulary};
use crate::weights::{CONFIG, TENSORS};
use crate::{LoadError, Weights};

pub(crate) struct Engine {
    llama: Llama,
    vocabulary: Vocabulary,
    fingerprint: String,
    /// Held for a whole call: one generation already uses every core.
    cache: Mutex<PrefixCache>,
}

#[derive(Debug)]
pub(crate) enum CallError {
    /// This request cannot be served: its schema, or its length.
    Rejected(String),
    Timeout,
    Failed(String),
}

impl From<candle_core::Error> for CallError {
    fn from(error: candle_core::Error) -> Self {
        Self::Failed(format!("the embedded model failed: {error}"))
    }
}

#[derive(Deserialize)]
struct Request {
    model: String,
    messages: Vec<Turn>,
    max_tokens: usize,
    #[serde(default)]
    response_format: Value,
}

struct Generation<'a> {
    llama: &'a Llama,
    memory: Memory,
    deadline: Instant,
}

impl Engine {
    pub(crate) fn load(weights: &Weights) -> Result<Self, LoadError> {
        let config = Config::read(&weights.folder.join(CONFIG))?;
        let vocabulary = Vocabulary::load(&weights.folder, config.vocab_size)?;
        let path = weights.folder.join(TENSORS);
        let llama = Llama::load(&path, config).map_err(|error| {
            let reason = error.to_string();
            LoadError::file(
                &path,
                format!(
                    "{}; delete the file and fetch it again",
                    reason.lines().next().unwrap_or_default()
                ),
            )
        })?;
        Ok(Self {
            llama,
            vocabulary,
            fingerprint: format!("{}-q8_0", weights.revision()),
            cache: Mutex::default(),
        })
    }

    /// Blocks until the reply is whole. Returns a Chat Completions response.
    pub(crate) fn complete(&self, body: &str, timeout: Duration) -> Result<String, CallError> {
        let request: Request =
            serde_json::from_str(body).map_err(|error| CallError::Rejected(error.to_string()))?;
        let schema = match request.response_format["type"].as_str() {
            Some("json_schema") => Some(&request.response_format["json_schema"]["schema"]),
            Some("json_object") => Some(&json!({ "type": "object" })),
            _ => None,
        };
        let grammar = schema
            .map(|schema| self.vocabulary.grammar(schema))
            .transpose();
        let grammar = grammar.map_err(|error| {
            CallError::Rejected(format!("the schema cannot be enforced: {error}"))
        })?;
        let prompt = self.vocabulary.prompt(&request.messages);
        let context = self.llama.context_length();
        if prompt.len() >= context {
            return Err(CallError::Rejected(format!(
                "the prompt has {} tokens, and the context holds {context}",
                prompt.len()
            )));
        }
        let limit = request.max_tokens.min(context - prompt.len());

        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let memory = self.llama.memory(prompt.len() + limit)?;
        let mut generation = Generation {
            llama: &self.llama,
            memory,
            deadline: Instant::now() + timeout,
        };
        // The last token is always read afresh, since its state gives the first of the reply.
        let (whole_chunks, tail) = prompt.split_at((prompt.len() - 1) / CHUNK * CHUNK);
        let cached_tokens = generation.read_chunks(whole_chunks, &mut cache)?;
        let (reply, finished) = generation.write(tail, grammar, self.vocabulary.turn_end, limit)?;

        let message = json!({ "role": "assistant", "content": self.vocabulary.text(&reply) });
        let response = json!({
            "object": "chat.completion",
            "model": request.model,
            "system_fingerprint": self.fingerprint,
            "choices": [{ "index": 0, "message": message, "finish_reason": if finished { "stop" } else { "length" } }],
            "usage": {
                "prompt_tokens": prompt.len(),
                "completion_tokens": reply.len(),
                "prompt_tokens_details": { "cached_tokens": cached_tokens },
            },
        });
        Ok(response.to_string())
    }
}

impl Generation<'_> {
    fn read(&mut self, tokens: &[u32]) -> Result<Tensor, CallError> {
        if Instant::now() > self.deadline {
            return Err(CallError::Timeout);
        }
        Ok(self.llama.read(tokens, &mut self.memory)?)
    }

    /// Returns how many of the tokens came from the cache.
    fn read_chunks(&mut self, tokens: &[u32], cache: &mut PrefixCache) -> Result<usize, CallError> {
        let (mut prefix, mut cached) = (Prefix::default(), 0);
        for chunk in tokens.chunks(CHUNK) {
            prefix = prefix.extended(chunk);
            if let Some(stretch) = cache.get(prefix) {
                self.memory.append(stretch, CHUNK)?;
                cached += CHUNK;
            } else {
                self.read(chunk)?;
                cache.insert(prefix, self.memory.copy_last(CHUNK)?);
            }
        }
        Ok(cached)
    }

    /// Returns the reply's tokens, and whether it ended before `limit`.
    fn write(
        &mut self,
        tail: &[u32],
        mut grammar: Option<Matcher>,
        end: u32,
        limit: usize,
    ) -> Result<(Vec<u32>, bool), CallError> {
        let gave_up = |error: &dyn ToString| {
            CallError::Failed(format!(
                "the schema could not be enforced: {}",
                error.to_string()
            ))
        };
        let (mut reply, mut unread) = (Vec::new(), tail.to_vec());
        loop {
            if let Some(grammar) = &mut grammar {
                // Tokens that the schema dictates need no choosing, and are read in one pass.
                let forced = grammar.consume_ff_tokens();
                reply.extend(&forced);
                unread.extend(forced);
                if let Some(error) = grammar.get_error() {
                    return Err(gave_up(&error));
                }
                if grammar.is_stopped() && reply.len() <= limit {
                    return Ok((reply, true));
                }
            }
            if reply.len() >= limit {
                reply.truncate(limit);
                return Ok((reply, false));
            }
            let logits = self.llama.logits(&self.read(&unread)?)?;
            let mask = grammar
                .as_mut()
                .map(Matcher::compute_mask_or_eos)
                .transpose()
                .map_err(|error| gave_up(&error))?;
            let allowed = (0_u32..)
                .zip(logits)
                .filter(|(token, _)| mask.as_ref().is_none_or(|mask| mask.is_allowed(*token)));
            let token = allowed
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(end, |(token, _)| token);
            if token == end {
                return Ok((reply, true));
            }
            grammar
                .as_mut()
                .map(|grammar| grammar.consume_token(token))
                .transpose()
                .map_err(|error| gave_up(&error))?;
            reply.push(token);
            unread = vec![token];
        }
    }
}
