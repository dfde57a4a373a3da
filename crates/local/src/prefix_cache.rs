//! Keeps the keys and values of prompt prefixes. It saves reading, never generating: no reply is
//! cached.

use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::Hasher;

use crate::llama::Page;

/// 4,096 tokens, or about 340 MB for the 360M model.
const MAX_PAGES: usize = 256;

#[derive(Default)]
pub(crate) struct PrefixCache {
    /// By the prompt up to the page's end, least recently used first.
    pages: IndexMap<Prefix, Arc<Page>>,
}

/// Stands for the tokens of a prompt's first pages. The default is that of none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prefix {
    hash: [u8; 32],
}

impl Prefix {
    pub(crate) fn extended(self, page: &[u32]) -> Self {
        let hash = Hasher::default().bytes(self.hash).json(&page).finish();
        Self { hash }
    }
}

impl PrefixCache {
    /// The last page of `prefix`, which then counts as the most recently used.
    pub(crate) fn get(&mut self, prefix: Prefix) -> Option<Arc<Page>> {
        let index = self.pages.get_index_of(&prefix)?;
        let newest = self.pages.len() - 1;
        self.pages.move_index(index, newest);
        self.pages.get(&prefix).cloned()
    }

    pub(crate) fn insert(&mut self, prefix: Prefix, last_page: Arc<Page>) {
        self.pages.insert(prefix, last_page);
        if self.pages.len() > MAX_PAGES {
            self.pages.shift_remove_index(0);
        }
    }
}
