//! Keeps the keys and values of prompt prefixes. It saves reading, never generating: no reply is
//! cached.

use indexmap::IndexMap;
use repeval_core::Hasher;

use crate::llama::Stretch;

/// Prompts are read, and cached, in chunks that start at fixed positions. The arithmetic is then
/// the same whether or not a chunk was cached, so a reply does not depend on the calls before it.
pub(crate) const CHUNK_TOKENS: usize = 16;

/// 4,096 tokens, or about 340 MB for the 360M model.
const MAX_CHUNKS: usize = 256;

#[derive(Default)]
pub(crate) struct PrefixCache {
    /// By the prompt up to the chunk's end, least recently used first.
    chunks: IndexMap<Prefix, Stretch>,
}

/// Stands for a prompt's first chunks. The default is that of none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prefix {
    hash: [u8; 32],
}

impl Prefix {
    pub(crate) fn extended(self, chunk: &[u32]) -> Self {
        let hash = Hasher::default().bytes(self.hash).json(&chunk).finish();
        Self { hash }
    }
}

impl PrefixCache {
    /// The last chunk of `prefix`, which then counts as the most recently used.
    pub(crate) fn get(&mut self, prefix: Prefix) -> Option<&Stretch> {
        let index = self.chunks.get_index_of(&prefix)?;
        let newest = self.chunks.len() - 1;
        self.chunks.move_index(index, newest);
        self.chunks.get(&prefix)
    }

    pub(crate) fn insert(&mut self, prefix: Prefix, last_chunk: Stretch) {
        if self.chunks.len() == MAX_CHUNKS {
            self.chunks.shift_remove_index(0);
        }
        self.chunks.insert(prefix, last_chunk);
    }
}
