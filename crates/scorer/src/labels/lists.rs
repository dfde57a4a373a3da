//! Holds the labels of a list against its items, and finds what is missing or left over.

use repeval_core::{Cause, Finding, Label, json, pointer};
use serde_json::Value;

use super::Compared;
use super::describe::describe_briefly;
use super::pairing::{Pair, TooManySteps, Unpaired, best_pairs};
use super::place::Place;

/// Which item each label of a list is held against.
pub(super) struct Pairing<'a, 'l> {
    labels: &'l [Label<'a>],
    items: &'a [Value],
    /// For each label, the index of its item, if it has one.
    partners: Vec<Option<usize>>,
}

impl<'a> Place<'a> {
    /// A list that must hold the labelled items and no others.
    pub(super) fn compare_list(
        &self,
        labels: &[Label<'a>],
        items: &'a [Value],
    ) -> Result<Compared<'a>, TooManySteps> {
        let pairing = if self.comparison.is_unordered() {
            Pairing::best(self, labels, items)?
        } else {
            Pairing::by_position(labels, items)
        };
        let mut compared = self.compare_pairs(&pairing)?;
        for index in pairing.left_over() {
            let item = &items[index];
            compared.findings.push(self.extra_item(index, item));
            self.item(index).mark_invented(item, &mut compared);
        }
        self.mark_whole(&mut compared);
        Ok(compared)
    }

    /// A list that must hold the labelled items, in any order and among any others.
    pub(super) fn compare_contains(
        &self,
        labels: &[Label<'a>],
        items: &'a [Value],
    ) -> Result<Compared<'a>, TooManySteps> {
        let pairing = Pairing::best(self, labels, items)?;
        let mut compared = self.compare_pairs(&pairing)?;
        self.mark_whole(&mut compared);
        Ok(compared)
    }

    fn compare_pairs(&self, pairing: &Pairing<'a, '_>) -> Result<Compared<'a>, TooManySteps> {
        pairing.compare(
            |_, index| self.item(index),
            |label| self.missing_item(label),
        )
    }

    fn missing_item(&self, label: &Label<'_>) -> Finding {
        let message = format!("the list lacks {}", describe_briefly(label));
        Finding::new(Cause::MissingItem, &self.path, message)
    }

    fn extra_item(&self, index: usize, item: &Value) -> Finding {
        let message = format!("{} is not expected in the list", json::brief(item));
        Finding::new(Cause::ExtraItem, pointer::child(&self.path, index), message)
    }
}

impl<'a, 'l> Pairing<'a, 'l> {
    pub(super) fn new(
        labels: &'l [Label<'a>],
        items: &'a [Value],
        pairs: impl IntoIterator<Item = Pair>,
    ) -> Self {
        let mut partners = vec![None; labels.len()];
        for pair in pairs {
            partners[pair.label] = Some(pair.item);
        }
        Self {
            labels,
            items,
            partners,
        }
    }

    fn by_position(labels: &'l [Label<'a>], items: &'a [Value]) -> Self {
        let positions = 0..labels.len().min(items.len());
        Self::new(
            labels,
            items,
            positions.map(|label| Pair { label, item: label }),
        )
    }

    fn best(
        list: &Place<'_>,
        labels: &'l [Label<'a>],
        items: &'a [Value],
    ) -> Result<Self, TooManySteps> {
        let pairs = best_pairs(list, labels, items, Unpaired::all(labels, items))?;
        Ok(Self::new(labels, items, pairs))
    }

    /// Compares each label with its item. `missing` words the finding for one that has none.
    pub(super) fn compare(
        &self,
        place_of: impl Fn(&Label<'_>, usize) -> Place<'a>,
        missing: impl Fn(&Label<'_>) -> Finding,
    ) -> Result<Compared<'a>, TooManySteps> {
        let mut compared = Compared::default();
        for (position, label) in self.labels.iter().enumerate() {
            if let Some(index) = self.partners[position] {
                let item = &self.items[index];
                compared.absorb(place_of(label, index).compare(label, Some(item))?);
            } else {
                compared.findings.push(missing(label));
                place_of(label, position).mark_missed(label, &mut compared);
            }
        }
        Ok(compared)
    }

    /// The indexes of the items that have a label.
    pub(super) fn paired(&self) -> impl Iterator<Item = usize> {
        self.partners.iter().copied().flatten()
    }

    /// The indexes of the items that have none, in order.
    pub(super) fn left_over(&self) -> impl Iterator<Item = usize> {
        let mut is_paired = vec![false; self.items.len()];
        for index in self.paired() {
            is_paired[index] = true;
        }
        (0..self.items.len()).filter(move |&index| !is_paired[index])
    }
}
