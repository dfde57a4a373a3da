//! Keeps the keys and values of prompt prefixes. It saves reading, never generating: no reply is cached.

use indexmap::IndexMap;
use repeval_core::Hasher;

use crate::llama::Stretch;

/// Prompts are read, and cached, in chunks that start at fixed positions. The arithmetic is then the same
/// whether or not a chunk was cached, so a reply does not depend on the calls before it.
pub(crate) const CHUNK: usize = 16;

/// 4,096 tokens, or about 340 MB for the 360M model.
const CAPACITY: usize = 256;

/// By a hash of the prompt up to the chunk's end, least recently used first.
#[derive(Default)]
pub(crate) struct PrefixCache(IndexMap<Prefix, Stretch>);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prefix([u8; 32]);

impl Prefix {
    pub(crate) fn extended(self, chunk: &[u32]) -> Self {
        Self(Hasher::default().bytes(self.0).json(&chunk).finish())
    }
}

impl PrefixCache {
    pub(crate) fn get(&mut self, prefix: Prefix) -> Option<&Stretch> {
        self.0
            .move_index(self.0.get_index_of(&prefix)?, self.0.len() - 1);
        self.0.get(&prefix)
    }

    pub(crate) fn insert(&mut self, prefix: Prefix, stretch: Stretch) {
        if self.0.len() == CAPACITY {
            self.0.shift_remove_index(0);
        }
        self.0.insert(prefix, stretch);
    }
}
