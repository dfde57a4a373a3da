//! A sum for each task, in little memory. A report holds several for every task in every cell.

use std::ops::AddAssign;

/// Additions are listed as they come, and merged when the list is full. A tree would take half as much
/// memory again, and ten times as much for a row of one task.
pub(super) struct Sums<K, V> {
    entries: Vec<(K, V)>,
}

impl<K, V> Default for Sums<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
        }
    }
}

impl<K: Ord + Copy, V: AddAssign + Default> Sums<K, V> {
    pub(super) fn add(&mut self, key: K, value: V) {
        if self.entries.len() == self.entries.capacity() {
            self.merge();
            // By itself the list would double.
            self.entries.reserve_exact(self.entries.len() / 4 + 1);
        }
        self.entries.push((key, value));
    }

    /// Each key comes once and in order only if nothing was added since [`Self::merge`].
    pub(super) fn iter(&self) -> impl Iterator<Item = &(K, V)> + Clone {
        self.entries.iter()
    }

    pub(super) fn merge(&mut self) {
        // This sort passes quickly over the part that is in order already.
        self.entries.sort_by_key(|(key, _)| *key);
        self.entries.dedup_by(|(key, value), (kept_key, kept)| {
            let is_same = key == kept_key;
            if is_same {
                *kept += std::mem::take(value);
            }
            is_same
        });
    }
}
