//! Hands out each item of an index once, and does not look again at those that are gone.

use std::collections::{HashMap, HashSet, VecDeque};

use super::TooManySteps;
use super::index::{Group, Index};

pub(super) struct Pool<'a, 'i> {
    index: &'i Index<'a>,
    /// What is left of each group, but for items that were taken through another.
    left: HashMap<Group, VecDeque<usize>>,
    taken: HashSet<usize>,
}

impl<'a, 'i> Pool<'a, 'i> {
    pub(super) fn new(index: &'i Index<'a>) -> Self {
        Self {
            index,
            left: HashMap::new(),
            taken: HashSet::new(),
        }
    }

    pub(super) fn take(&mut self, item: usize) {
        self.taken.insert(item);
    }

    /// The first item left in `groups` that `is_wanted`.
    pub(super) fn find(
        &mut self,
        groups: &[Group],
        mut is_wanted: impl FnMut(usize) -> Result<bool, TooManySteps>,
    ) -> Result<Option<usize>, TooManySteps> {
        for &group in groups {
            let whole_group = || self.index.items(group).iter().copied().collect();
            let left = self.left.entry(group).or_insert_with(whole_group);
            let mut seen = Vec::new();
            let mut found = None;
            while found.is_none()
                && let Some(item) = left.pop_front()
            {
                if !self.taken.contains(&item) {
                    seen.push(item);
                    found = is_wanted(item)?.then_some(item);
                }
            }
            for item in seen.into_iter().rev() {
                left.push_front(item);
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
