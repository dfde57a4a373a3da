//! Decoding: reads a prompt, then takes one allowed token after another until the reply ends.

use std::time::Instant;

use candle_core::Tensor;
use llguidance::Matcher;

use crate::error::CallError;
use crate::llama::{Llama, Memory};
use crate::prefix_cache::{CHUNK_TOKENS, Prefix, PrefixCache};
use crate::sampler::Sampler;

pub(crate) struct Job<'a> {
    pub(crate) prompt: &'a [u32],
    /// `None` allows any text.
    pub(crate) grammar: Option<Matcher>,
    pub(crate) sampler: Sampler,
    /// The token by which the model ends its turn.
    pub(crate) end_token: u32,
    pub(crate) max_tokens: usize,
    pub(crate) deadline: Instant,
}

pub(crate) struct Completion {
    pub(crate) tokens: Vec<u32>,
    pub(crate) ending: Ending,
    pub(crate) cached_prompt_tokens: usize,
}

pub(crate) enum Ending {
    Finished,
    OutOfTokens,
}

/// A job under way.
struct Generation<'a> {
    llama: &'a Llama,
    job: Job<'a>,
    memory: Memory,
    reply: Vec<u32>,
    /// The last tokens of the prompt or the reply, which are not in `memory` yet.
    unread: Vec<u32>,
}

pub(crate) fn generate(
    llama: &Llama,
    cache: &mut PrefixCache,
    job: Job<'_>,
) -> Result<Completion, CallError> {
    // The last token is always read afresh, since its state gives the first of the reply.
    let whole_chunks = (job.prompt.len() - 1) / CHUNK_TOKENS;
    let (cacheable, tail) = job.prompt.split_at(whole_chunks * CHUNK_TOKENS);
    let mut generation = Generation {
        llama,
        memory: llama.memory(job.prompt.len() + job.max_tokens)?,
        job,
        reply: Vec::new(),
        unread: tail.to_vec(),
    };
    let cached_prompt_tokens = generation.read_chunks(cacheable, cache)?;
    let ending = generation.write_reply()?;
    Ok(Completion {
        tokens: generation.reply,
        ending,
        cached_prompt_tokens,
    })
}

impl Generation<'_> {
    /// Returns how many of the tokens came from the cache.
    fn read_chunks(&mut self, tokens: &[u32], cache: &mut PrefixCache) -> Result<usize, CallError> {
        let mut prefix = Prefix::default();
        let mut cached_tokens = 0;
        for chunk in tokens.chunks(CHUNK_TOKENS) {
            prefix = prefix.extended(chunk);
            if let Some(stretch) = cache.get(prefix) {
                self.memory.append(stretch)?;
                cached_tokens += CHUNK_TOKENS;
            } else {
                self.read(chunk)?;
                cache.insert(prefix, self.memory.copy_last(CHUNK_TOKENS)?);
            }
        }
        Ok(cached_tokens)
    }

    fn write_reply(&mut self) -> Result<Ending, CallError> {
        let max_tokens = self.job.max_tokens;
        loop {
            self.write_forced_tokens()?;
            let is_complete = self.job.grammar.as_ref().is_some_and(Matcher::is_stopped);
            if is_complete && self.reply.len() <= max_tokens {
                return Ok(Ending::Finished);
            }
            if self.reply.len() >= max_tokens {
                self.reply.truncate(max_tokens);
                return Ok(Ending::OutOfTokens);
            }
            let token = self.choose_token()?;
            if token == self.job.end_token {
                return Ok(Ending::Finished);
            }
            self.write_token(token)?;
        }
    }

    /// Tokens that the schema dictates need no choosing, and are read in one pass.
    fn write_forced_tokens(&mut self) -> Result<(), CallError> {
        let Some(grammar) = &mut self.job.grammar else {
            return Ok(());
        };
        let forced = grammar.consume_ff_tokens();
        if let Some(error) = grammar.get_error() {
            return Err(CallError::GrammarFailed(error.into()));
        }
        self.reply.extend(&forced);
        self.unread.extend(forced);
        Ok(())
    }

    fn write_token(&mut self, token: u32) -> Result<(), CallError> {
        if let Some(grammar) = &mut self.job.grammar {
            grammar
                .consume_token(token)
                .map_err(|error| CallError::GrammarFailed(error.into()))?;
        }
        self.reply.push(token);
        self.unread.push(token);
        Ok(())
    }

    /// One of the tokens that the grammar allows.
    fn choose_token(&mut self) -> Result<u32, CallError> {
        let unread = std::mem::take(&mut self.unread);
        let state = self.read(&unread)?;
        let logits = self.llama.logits(&state)?;
        let chosen = match &mut self.job.grammar {
            Some(grammar) => {
                let mask = grammar
                    .compute_mask_or_eos()
                    .map_err(|error| CallError::GrammarFailed(error.into()))?;
                self.job
                    .sampler
                    .choose(&logits, |token| mask.is_allowed(token))
            }
            None => self.job.sampler.choose(&logits, |_| true),
        };
        Ok(chosen.unwrap_or(self.job.end_token))
    }

    fn read(&mut self, tokens: &[u32]) -> Result<Tensor, CallError> {
        if Instant::now() > self.job.deadline {
            return Err(CallError::Timeout);
        }
        Ok(self.llama.read(tokens, &mut self.memory)?)
    }
}
