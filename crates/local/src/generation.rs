//! One reply in the making: its prompt is read, and then one allowed token after another is taken.

use std::time::Duration;

use llguidance::Matcher;

use crate::error::CallError;
use crate::llama::{Memory, PAGE_TOKENS, Passage};
use crate::prefix_cache::{Prefix, PrefixCache};
use crate::sampler::Sampler;

pub(crate) struct Job {
    pub(crate) prompt: Vec<u32>,
    /// `None` allows any text.
    pub(crate) grammar: Option<Matcher>,
    pub(crate) sampler: Sampler,
    /// The token by which the model ends its turn.
    pub(crate) end_token: u32,
    pub(crate) max_tokens: usize,
    pub(crate) timeout: Duration,
}

pub(crate) struct Completion {
    pub(crate) tokens: Vec<u32>,
    pub(crate) ending: Ending,
    pub(crate) cached_prompt_tokens: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Finished,
    OutOfTokens,
}

/// `Ok(None)` while the reply goes on.
pub(crate) type Headway = Result<Option<Ending>, CallError>;

/// A job under way.
pub(crate) struct Generation {
    job: Job,
    /// The prompt, and then the reply so far. Those after the ones in `memory` are still unread.
    tokens: Vec<u32>,
    memory: Memory,
    /// Stands for the pages of the prompt that are in `memory`.
    prefix: Prefix,
    cached_prompt_tokens: usize,
    time_spent: Duration,
}

impl Generation {
    pub(crate) fn new(job: Job) -> Self {
        Self {
            tokens: job.prompt.clone(),
            job,
            memory: Memory::default(),
            prefix: Prefix::default(),
            cached_prompt_tokens: 0,
            time_spent: Duration::ZERO,
        }
    }

    pub(crate) fn is_in_prompt(&self) -> bool {
        self.memory.tokens() < self.job.prompt.len()
    }

    /// Whether every token has been read, so that the next can be chosen.
    pub(crate) fn has_read_all(&self) -> bool {
        self.memory.tokens() == self.tokens.len()
    }

    /// Takes the prompt's next pages from the cache, as far as it has them.
    pub(crate) fn take_cached_pages(&mut self, cache: &mut PrefixCache) {
        // The last token is always read afresh, since its state gives the first of the reply.
        let cacheable = &self.job.prompt[..self.job.prompt.len() - 1];
        let unread = cacheable.get(self.memory.tokens()..).unwrap_or_default();
        for tokens in unread.chunks_exact(PAGE_TOKENS) {
            let prefix = self.prefix.extended(tokens);
            let Some(page) = cache.get(prefix) else {
                return;
            };
            self.memory.share(page);
            self.prefix = prefix;
            self.cached_prompt_tokens += PAGE_TOKENS;
        }
    }

    /// Gives the cache the page that was just read, if it is a full one of the prompt.
    pub(crate) fn offer_page(&mut self, cache: &mut PrefixCache) {
        let end = self.memory.tokens();
        if let Some(page) = self.memory.just_filled()
            && let Some(tokens) = self.job.prompt.get(end - PAGE_TOKENS..end)
        {
            self.prefix = self.prefix.extended(tokens);
            cache.insert(self.prefix, page.clone());
        }
    }

    /// The unread tokens, up to the end of a page.
    pub(crate) fn passage(&mut self) -> Passage<'_> {
        let start = self.memory.tokens();
        let end_of_page = (start + 1).next_multiple_of(PAGE_TOKENS);
        Passage {
            tokens: &self.tokens[start..end_of_page.min(self.tokens.len())],
            memory: &mut self.memory,
        }
    }

    /// Counts this job's share of a pass towards its timeout.
    pub(crate) fn spend(&mut self, time: Duration) -> Result<(), CallError> {
        self.time_spent += time;
        if self.time_spent > self.job.timeout {
            return Err(CallError::Timeout);
        }
        Ok(())
    }

    /// Writes one of the tokens that the grammar allows, and those that must follow it.
    pub(crate) fn write_next(&mut self, logits: &[f32]) -> Headway {
        let token = self.choose_token(logits)?;
        if token == self.job.end_token {
            return Ok(Some(Ending::Finished));
        }
        if let Some(grammar) = &mut self.job.grammar {
            grammar
                .consume_token(token)
                .map_err(|error| CallError::GrammarFailed(error.into()))?;
        }
        self.tokens.push(token);
        self.write_forced_tokens()
    }

    /// Tokens that the schema dictates need no choosing, and are read together.
    pub(crate) fn write_forced_tokens(&mut self) -> Headway {
        if let Some(grammar) = &mut self.job.grammar {
            self.tokens.extend(grammar.consume_ff_tokens());
            if let Some(error) = grammar.get_error() {
                return Err(CallError::GrammarFailed(error.into()));
            }
        }
        Ok(self.ending())
    }

    pub(crate) fn completion(&self, ending: Ending) -> Completion {
        let reply = self.reply().iter().take(self.job.max_tokens);
        Completion {
            tokens: reply.copied().collect(),
            ending,
            cached_prompt_tokens: self.cached_prompt_tokens,
        }
    }

    fn reply(&self) -> &[u32] {
        &self.tokens[self.job.prompt.len()..]
    }

    fn ending(&self) -> Option<Ending> {
        let length = self.reply().len();
        let is_complete = self.job.grammar.as_ref().is_some_and(Matcher::is_stopped);
        if is_complete && length <= self.job.max_tokens {
            return Some(Ending::Finished);
        }
        (length >= self.job.max_tokens).then_some(Ending::OutOfTokens)
    }

    fn choose_token(&mut self, logits: &[f32]) -> Result<u32, CallError> {
        let sampler = &mut self.job.sampler;
        let chosen = match &mut self.job.grammar {
            Some(grammar) => {
                let mask = grammar
                    .compute_mask_or_eos()
                    .map_err(|error| CallError::GrammarFailed(error.into()))?;
                sampler.choose(logits, |token| mask.is_allowed(token))
            }
            None => sampler.choose(logits, |_| true),
        };
        Ok(chosen.unwrap_or(self.job.end_token))
    }
}
