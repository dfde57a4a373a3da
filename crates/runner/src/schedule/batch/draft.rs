//! A batch that is being filled.

use rand::RngExt;
use repeval_core::{BatchLimits, hex};
use repeval_storage::{CallId, CallStart};

/// Room for what a batch's body has around its calls.
const ENVELOPE_BYTES: usize = 64;

pub(super) struct Draft {
    /// Our own name for the batch, by which it can be found again.
    pub(super) token: String,
    pub(super) calls: Vec<(CallId, CallStart)>,
    /// The calls, as the provider takes them.
    pub(super) items: Vec<String>,
    bytes: usize,
}

impl Draft {
    pub(super) fn new() -> Self {
        let token: [u8; 8] = rand::rng().random();
        Self {
            token: hex(&token),
            calls: Vec::new(),
            items: Vec::new(),
            bytes: ENVELOPE_BYTES,
        }
    }

    /// An empty batch takes any call, so that the provider is the one to refuse it.
    pub(super) fn has_room(&self, item: &str, limits: BatchLimits) -> bool {
        let fits = self.items.len() < limits.calls && self.bytes + item.len() < limits.bytes;
        fits || self.items.is_empty()
    }

    pub(super) fn push_item(&mut self, item: String) {
        // One byte parts it from the next.
        self.bytes += item.len() + 1;
        self.items.push(item);
    }
}

/// The name of a call within its batch, which its result carries too.
pub(super) fn custom_id(token: &str, call: CallId) -> String {
    format!("{token}-{call}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items_taken(item_bytes: usize, most_bytes: usize) -> usize {
        let limits = BatchLimits {
            calls: 50_000,
            bytes: most_bytes,
        };
        let item = "x".repeat(item_bytes);
        let mut draft = Draft::new();
        while draft.has_room(&item, limits) {
            draft.push_item(item.clone());
        }
        draft.items.len()
    }

    #[test]
    fn a_batch_is_full_at_its_limit_of_calls_or_of_bytes() {
        assert_eq!(items_taken(1, 200_000_000), 50_000);
        assert_eq!(items_taken(99, 1064), 10);
        assert_eq!(items_taken(5000, 1064), 1);
    }
}
