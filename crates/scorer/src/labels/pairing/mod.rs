//! Chooses which item of a list each label is held against, where order does not count.
//!
//! A short list has every pair weighed. In a long one, `index` finds the few items that a label can
//! match, `whole` pairs as many whole matches as there can be, and only the rest is weighed.

mod index;
mod partial;
mod pool;
mod whole;

use std::cell::Cell;
use std::collections::HashSet;

use repeval_core::Label;
use serde_json::Value;

use super::Compared;
use super::place::Place;

/// Up to this many pairs, weighing them all is no slower than building an index.
const FEW_PAIRS: usize = 400;
/// The steps that one list may take, and how many more for each of its labels and items.
const MAX_STEPS: usize = 1_000_000;
const MAX_STEPS_EACH: usize = 100;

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
    steps: Cell<usize>,
    max_steps: usize,
}

/// The pairs under which the most matches. What has nothing in common stays apart.
pub(super) fn best_pairs(
    list: &Place<'_>,
    labels: &[Label<'_>],
    items: &[Value],
    unpaired: Unpaired,
) -> Result<Vec<Pair>, TooManySteps> {
    let search = Search {
        list,
        labels,
        items,
        steps: Cell::new(0),
        max_steps: MAX_STEPS + MAX_STEPS_EACH * (unpaired.labels.len() + unpaired.items.len()),
    };
    if unpaired.count_pairs() <= FEW_PAIRS {
        return partial::pairs(&search, &unpaired);
    }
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

impl Search<'_> {
    fn compare(&self, pair: Pair) -> Result<Compared, TooManySteps> {
        self.take_steps(1)?;
        let place = self.list.item(pair.item);
        place.compare(&self.labels[pair.label], Some(&self.items[pair.item]))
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
