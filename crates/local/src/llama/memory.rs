//! The keys and values of the tokens that have been read, so that none is read twice.

use std::sync::Arc;

use crate::config::Config;

pub(crate) const PAGE_TOKENS: usize = 16;

/// Those of one conversation. Conversations that begin alike share their first pages.
#[derive(Default)]
pub(crate) struct Memory {
    pages: Vec<Arc<Page>>,
    tokens: usize,
}

/// The keys and values of `PAGE_TOKENS` tokens in a row. A full page never changes.
#[derive(Clone)]
pub(crate) struct Page {
    layers: Vec<Layer>,
}

/// The part of a page that one block wrote.
#[derive(Clone)]
pub(super) struct Layer {
    /// Each number of a key, for all the tokens. A query thus meets all their keys at once.
    pub(super) keys: Vec<[f32; PAGE_TOKENS]>,
    /// The tokens' values, one token after another.
    pub(super) values: Vec<f32>,
}

impl Memory {
    pub(crate) fn tokens(&self) -> usize {
        self.tokens
    }

    /// How many tokens can be added before another page is needed, or 0 after a full one.
    fn room_in_page(&self) -> usize {
        self.pages.len() * PAGE_TOKENS - self.tokens
    }

    /// The last page, if it is full.
    pub(crate) fn just_filled(&self) -> Option<&Arc<Page>> {
        self.pages.last().filter(|_| self.room_in_page() == 0)
    }

    /// Takes over a full page. The pages before it must be full too.
    pub(crate) fn share(&mut self, page: Arc<Page>) {
        self.pages.push(page);
        self.tokens += PAGE_TOKENS;
    }

    /// Makes room for a token, and returns its position.
    pub(super) fn add_token(&mut self, config: &Config) -> usize {
        if self.room_in_page() == 0 {
            self.pages.push(Arc::new(Page::empty(config)));
        }
        self.tokens += 1;
        self.tokens - 1
    }

    pub(super) fn write(&mut self, layer: usize, position: usize, key: &[f32], value: &[f32]) {
        let page = Arc::make_mut(&mut self.pages[position / PAGE_TOKENS]);
        let layer = &mut page.layers[layer];
        let slot = position % PAGE_TOKENS;
        for (of_all_tokens, &number) in layer.keys.iter_mut().zip(key) {
            of_all_tokens[slot] = number;
        }
        layer.values[slot * value.len()..][..value.len()].copy_from_slice(value);
    }

    /// What one block wrote, in the pages of the first `tokens` tokens.
    pub(super) fn layers(&self, layer: usize, tokens: usize) -> impl Iterator<Item = &Layer> {
        let pages = &self.pages[..tokens.div_ceil(PAGE_TOKENS)];
        pages.iter().map(move |page| &page.layers[layer])
    }
}

impl Page {
    fn empty(config: &Config) -> Self {
        let layer = Layer {
            keys: vec![[0.0; PAGE_TOKENS]; config.key_size()],
            values: vec![0.0; PAGE_TOKENS * config.key_size()],
        };
        Self {
            layers: vec![layer; config.num_hidden_layers],
        }
    }
}
