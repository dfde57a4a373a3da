//! Chooses which item of a list each label is held against, where order does not count.
//!
//! A short list has every pair weighed. In a long one, `index` finds the few items that a label can
//! match, `whole` pairs as many whole matches as there can be, and only the rest is weighed.

mod index;
mod partial;
mod pool;
mod whole;

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;

use repeval_core::Label;
use serde_json::Value;

use super::Compared;
use super::marks::total_of;
use super::place::Place;

/// Up to this many pairs, weighing them all is no slower than building an index.
const FEW_PAIRS: usize = 400;
/// The steps that one list may take, and how many more for each of its labels and items.
const MAX_STEPS: usize = 1_000_000;
const MAX_STEPS_EACH: usize = 100;
/// The room for each part of a weight, which holds the values of the largest reply.
const RANK_BITS: u32 = 24;

#[derive(Debug, thiserror::Error)]
#[error(
    "the list at `{path}` could not be paired with its labels in {steps} steps, since their values \
     do not tell its items apart: label a field that does, or compare the list in order"
)]
pub(crate) struct TooManySteps {
    path: String,
    steps: usize,
}

/// A label and its item, by their indexes.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) label: usize,
    pub(super) item: usize,
}

/// The indexes of the labels and the items that are to be paired.
#[derive(Default)]
pub(super) struct Unpaired {
    pub(super) labels: Vec<usize>,
    pub(super) items: Vec<usize>,
}

/// The search for one list's pairs.
struct Search<'a> {
    list: &'a Place<'a>,
    labels: &'a [Label<'a>],
    items: &'a [Value],
    /// By item, once it is known.
    leaves: Vec<OnceCell<u32>>,
    steps: Cell<usize>,
    max_steps: usize,
}

/// The pairs under which the most matches. What has nothing in common stays apart.
pub(super) fn best_pairs(
    list: &Place<'_>,
    labels: &[Label<'_>],
    items: &[Value],
    mut unpaired: Unpaired,
) -> Result<Vec<Pair>, TooManySteps> {
    let search = Search {
        list,
        labels,
        items,
        leaves: vec![OnceCell::new(); items.len()],
        steps: Cell::new(0),
        max_steps: MAX_STEPS + MAX_STEPS_EACH * (unpaired.labels.len() + unpaired.items.len()),
    };
    if unpaired.count_pairs() <= FEW_PAIRS {
        return partial::pairs(&search, &unpaired);
    }
    // What follows takes the first of equals, which must not depend on the output's order.
    unpaired
        .items
        .sort_by_cached_key(|&item| items[item].to_string());
    let mut pairs = whole::pairs(&search, &unpaired)?;
    pairs.extend(partial::pairs(&search, &unpaired.without(&pairs))?);
    Ok(pairs)
}

impl Unpaired {
    pub(super) fn all(labels: &[Label<'_>], items: &[Value]) -> Self {
        Self {
            labels: (0..labels.len()).collect(),
            items: (0..items.len()).collect(),
        }
    }

    fn count_pairs(&self) -> usize {
        self.labels.len().saturating_mul(self.items.len())
    }

    fn without(mut self, pairs: &[Pair]) -> Self {
        let labels: HashSet<_> = pairs.iter().map(|pair| pair.label).collect();
        let items: HashSet<_> = pairs.iter().map(|pair| pair.item).collect();
        self.labels.retain(|label| !labels.contains(label));
        self.items.retain(|item| !items.contains(item));
        self
    }
}

impl<'a> Search<'a> {
    /// `None` if the list has a `key`, and the two differ in it.
    fn compare(&self, pair: Pair) -> Result<Option<Compared<'a>>, TooManySteps> {
        self.take_steps(1)?;
        let place = self.list.item(pair.item);
        let label = &self.labels[pair.label];
        let item = &self.items[pair.item];
        if let Some(key) = self.list.comparison.pairing_key
            && let Some(wanted) = label.field(key)
            && !place.property(key).is_met(wanted, item.get(key))?
        {
            return Ok(None);
        }
        place.compare(label, Some(item)).map(Some)
    }

    /// Zero when nothing matches. Among equal matches it prefers the better grades, so that those
    /// do not depend on the order of the items.
    fn weigh(&self, pair: Pair) -> Result<i128, TooManySteps> {
        let Some(compared) = self.compare(pair)?.filter(|compared| compared.weight() > 0) else {
            return Ok(0);
        };
        let counts = total_of(&compared.marks);
        let spared = i64::from(self.count_leaves(pair.item)) - i64::from(counts.given);
        let ranks = [
            compared.weight(),
            counts.matched().into(),
            counts.right.into(),
            spared,
        ];
        let shifted_in = |weight: i128, rank: i64| (weight << RANK_BITS) + i128::from(rank);
        Ok(ranks.into_iter().fold(0, shifted_in))
    }

    /// How many values the item would count as given, if it were left over.
    fn count_leaves(&self, item: usize) -> u32 {
        *self.leaves[item].get_or_init(|| {
            let mut compared = Compared::default();
            let place = self.list.item(item);
            place.mark_invented(&self.items[item], &mut compared);
            total_of(&compared.marks).given
        })
    }

    fn take_steps(&self, steps: usize) -> Result<(), TooManySteps> {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > self.max_steps {
            return Err(TooManySteps {
                path: self.list.path.clone(),
                steps: self.max_steps,
            });
        }
        Ok(())
    }
}
