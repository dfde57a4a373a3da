//! Finds the calls whose prompt a server has cut short without saying so, from the input tokens
//! that it reports. There are two signs: far too few tokens for the text, and one and the same
//! count for texts of different lengths.
//!
//! A request's size is known without reading it, so only those that look cut are read.

use std::collections::{BTreeMap, HashMap};

use repeval_storage::{CallId, CallSummary, RunFile};

use crate::Error;
use crate::sent::SentRequest;

/// Fewer characters fit in a small context of 2,048 tokens, and are never suspected.
const SHORTEST_SUSPECT: u64 = 8000;
/// English has four or five characters to a token, and most other text has fewer.
const MOST_CHARACTERS_A_TOKEN: u64 = 7;
/// So many requests of different sizes must share a count for that to be a sign.
const SIZES_OF_A_CEILING: usize = 5;
/// The longest of their texts must exceed the shortest by so much.
const SPREAD_PERCENT: u64 = 10;
/// In a large run any count is shared by chance, but then so are the counts this close to it.
const NEARBY_TOKENS: u64 = 16;
/// Keeps memory flat when every request is different.
const REMEMBERED_LENGTHS: usize = 10_000;

/// The calls of one model that look cut.
pub(crate) struct CutPrompts {
    pub(crate) model: usize,
    pub(crate) calls: u64,
    /// The longest of them.
    pub(crate) example: Prompt,
}

#[derive(Clone, Copy)]
pub(crate) struct Prompt {
    pub(crate) characters: u64,
    /// As the provider reported them.
    pub(crate) tokens: u64,
}

pub(super) struct PromptsTally<'a> {
    run: &'a RunFile,
    /// For each model, its long calls by their input tokens. No model has more counts than its
    /// context has tokens.
    models: Vec<BTreeMap<u64, SameCount>>,
    /// The characters of the requests that have been read.
    lengths: HashMap<Likeness, u64>,
}

/// Requests that agree in this are as good as equally long in their texts.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    base: i64,
    bytes: u64,
}

/// The long calls of one model that reported the same number of input tokens.
struct SameCount {
    calls: u64,
    /// Those with far too few tokens for their text.
    far_below: u64,
    /// The characters of the longest of those.
    longest_far_below: u64,
    /// The first few distinct sizes of the requests.
    sizes: Vec<u64>,
    smallest: SizedCall,
    largest: SizedCall,
}

#[derive(Clone, Copy)]
struct SizedCall {
    id: CallId,
    bytes: u64,
}

impl<'a> PromptsTally<'a> {
    pub(super) fn new(run: &'a RunFile) -> Self {
        let models = run.experiment.models.iter().map(|_| BTreeMap::new());
        Self {
            run,
            models: models.collect(),
            lengths: HashMap::new(),
        }
    }

    pub(super) fn add(&mut self, call: &CallSummary) -> Result<(), Error> {
        // A count of zero only says that the server does not count.
        let tokens = call.input_tokens.unwrap_or(0);
        if call.request_bytes < SHORTEST_SUSPECT || tokens == 0 {
            return Ok(());
        }
        // An application writes its own prompts, of which the run knows nothing.
        if self
            .run
            .experiment
            .model_of(call.cell)
            .provider
            .is_application()
        {
            return Ok(());
        }
        let length_if_cut = self.length_if_far_below(call, tokens)?;
        let sized = SizedCall {
            id: call.id,
            bytes: call.request_bytes,
        };
        let model = self.run.experiment.cells[call.cell].model;
        let same_count = self.models[model]
            .entry(tokens)
            .or_insert_with(|| SameCount::starting_with(sized));
        same_count.add(sized, length_if_cut);
        Ok(())
    }

    fn length_if_far_below(
        &mut self,
        call: &CallSummary,
        tokens: u64,
    ) -> Result<Option<u64>, Error> {
        // No text has more characters than its request has bytes.
        if !is_far_below(tokens, call.request_bytes) {
            return Ok(None);
        }
        let characters = self.remembered_length(call)?;
        Ok(is_far_below(tokens, characters).then_some(characters))
    }

    fn remembered_length(&mut self, call: &CallSummary) -> Result<u64, Error> {
        let likeness = Likeness {
            base: call.request_base,
            bytes: call.request_bytes,
        };
        if let Some(characters) = self.lengths.get(&likeness) {
            return Ok(*characters);
        }
        if self.lengths.len() == REMEMBERED_LENGTHS {
            self.lengths.clear();
        }
        let characters = self.length(call.id)?;
        self.lengths.insert(likeness, characters);
        Ok(characters)
    }

    /// Only of the text that every provider counts as input, which a schema is not.
    fn length(&self, call: CallId) -> Result<u64, Error> {
        let request = SentRequest::parse(&self.run.request_of(call)?);
        Ok(request
            .told()
            .iter()
            .map(|told| characters(told.text))
            .sum())
    }

    pub(super) fn sum_up(self) -> Result<Vec<CutPrompts>, Error> {
        let mut of_models = Vec::new();
        for (model, counts) in self.models.iter().enumerate() {
            let mut cuts = Vec::new();
            for tokens in counts.keys() {
                cuts.extend(self.cut_to(model, *tokens)?);
            }
            let calls = cuts.iter().map(|cut| cut.calls).sum();
            if let Some(longest) = cuts.into_iter().max_by_key(|cut| cut.example.characters) {
                of_models.push(CutPrompts { calls, ..longest });
            }
        }
        Ok(of_models)
    }

    /// The calls that look cut, among those that reported so many tokens.
    fn cut_to(&self, model: usize, tokens: u64) -> Result<Option<CutPrompts>, Error> {
        let same_count = &self.models[model][&tokens];
        let cut = |calls, characters| CutPrompts {
            model,
            calls,
            example: Prompt { characters, tokens },
        };
        if stands_out(&self.models[model], tokens) {
            // Requests can differ in size by their schemas alone.
            let shortest = self.length(same_count.smallest.id)?;
            let longest = self.length(same_count.largest.id)?;
            let texts_differ = longest * 100 >= shortest * (100 + SPREAD_PERCENT);
            if texts_differ && shortest >= SHORTEST_SUSPECT {
                return Ok(Some(cut(same_count.calls, longest)));
            }
        }
        if same_count.far_below == 0 {
            return Ok(None);
        }
        Ok(Some(cut(
            same_count.far_below,
            same_count.longest_far_below,
        )))
    }
}

impl SameCount {
    fn starting_with(call: SizedCall) -> Self {
        Self {
            calls: 0,
            far_below: 0,
            longest_far_below: 0,
            sizes: Vec::new(),
            smallest: call,
            largest: call,
        }
    }

    fn add(&mut self, call: SizedCall, length_if_far_below: Option<u64>) {
        self.calls += 1;
        if let Some(characters) = length_if_far_below {
            self.far_below += 1;
            self.longest_far_below = self.longest_far_below.max(characters);
        }
        if self.sizes.len() < SIZES_OF_A_CEILING && !self.sizes.contains(&call.bytes) {
            self.sizes.push(call.bytes);
        }
        if call.bytes < self.smallest.bytes {
            self.smallest = call;
        } else if call.bytes > self.largest.bytes {
            self.largest = call;
        }
    }
}

fn is_far_below(tokens: u64, characters: u64) -> bool {
    characters >= SHORTEST_SUSPECT && characters > tokens.saturating_mul(MOST_CHARACTERS_A_TOKEN)
}

/// Whether requests of many sizes have this count, and more of them than have all counts near it.
fn stands_out(counts: &BTreeMap<u64, SameCount>, tokens: u64) -> bool {
    let same_count = &counts[&tokens];
    if same_count.sizes.len() < SIZES_OF_A_CEILING {
        return false;
    }
    let nearby = tokens.saturating_sub(NEARBY_TOKENS)..=tokens.saturating_add(NEARBY_TOKENS);
    let all_nearby: u64 = counts.range(nearby).map(|(_, count)| count.calls).sum();
    same_count.calls * 2 > all_nearby
}

/// A run of spaces or of one sign, as in a padded table, counts once, since it takes few tokens.
fn characters(text: &str) -> u64 {
    let mut count = 0;
    let mut previous = None;
    for character in text.chars() {
        if character.is_alphanumeric() || previous != Some(character) {
            count += 1;
        }
        previous = Some(character);
    }
    count
}
