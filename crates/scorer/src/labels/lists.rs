//! Pairs the labels of a list with its items, and finds what is missing or left over.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;
use repeval_core::{Cause, Compare, Finding, Label, json, pointer};
use serde_json::Value;

use super::Compared;
use super::describe::describe_briefly;
use super::place::Place;

/// Which item each label of a list is held against.
pub(super) struct Pairing<'a> {
    labels: &'a [Label<'a>],
    items: &'a [Value],
    /// For each label, the index of its item, if it has one.
    partners: Vec<Option<usize>>,
}

impl Place<'_> {
    /// A list that must hold the labelled items and no others.
    pub(super) fn compare_list(&self, labels: &[Label<'_>], items: &[Value]) -> Compared {
        let pairing = if self.comparison.compare == Compare::Set {
            Pairing::best(self, labels, items, any_pair)
        } else {
            Pairing::by_position(labels, items)
        };
        let mut compared = pairing.compare(self, |label| self.missing_item(label));
        for index in pairing.left_over() {
            compared
                .findings
                .push(self.extra_item(index, &items[index]));
        }
        self.mark_whole(&mut compared);
        compared
    }

    /// A list that must hold the labelled items, in any order and among any others.
    pub(super) fn compare_contains(&self, labels: &[Label<'_>], items: &[Value]) -> Compared {
        let pairing = Pairing::best(self, labels, items, any_pair);
        let mut compared = pairing.compare(self, |label| self.missing_item(label));
        self.mark_whole(&mut compared);
        compared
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

impl<'a> Pairing<'a> {
    fn by_position(labels: &'a [Label<'a>], items: &'a [Value]) -> Self {
        let partners = (0..labels.len())
            .map(|index| (index < items.len()).then_some(index))
            .collect();
        Self {
            labels,
            items,
            partners,
        }
    }

    /// The pairing under which the most matches. What has nothing in common stays apart.
    pub(super) fn best(
        list: &Place<'_>,
        labels: &'a [Label<'a>],
        items: &'a [Value],
        may_pair: fn(&Label<'_>, &Value) -> bool,
    ) -> Self {
        let mut partners = Vec::with_capacity(labels.len());
        if !labels.is_empty() {
            let weights = weigh_pairs(list, labels, items, may_pair);
            let (_total, columns) = kuhn_munkres(&weights);
            for (row, column) in columns.into_iter().enumerate() {
                let has_a_match = weights[(row, column)] > 0;
                partners.push(has_a_match.then_some(column));
            }
        }
        Self {
            labels,
            items,
            partners,
        }
    }

    /// Compares each label with its item. `missing` words the finding for one that has none.
    pub(super) fn compare(
        &self,
        list: &Place<'_>,
        missing: impl Fn(&Label<'_>) -> Finding,
    ) -> Compared {
        let mut compared = Compared::default();
        for (position, label) in self.labels.iter().enumerate() {
            if let Some(index) = self.partners[position] {
                let item = &self.items[index];
                compared.absorb(list.item(index).compare(label, Some(item)));
            } else {
                compared.findings.push(missing(label));
                list.item(position).mark_all_wrong(label, &mut compared);
            }
        }
        compared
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

/// A row for each label, and a column for each item. The algorithm needs at least as many columns
/// as rows, so a short list is padded with columns of zeros.
fn weigh_pairs(
    list: &Place<'_>,
    labels: &[Label<'_>],
    items: &[Value],
    may_pair: fn(&Label<'_>, &Value) -> bool,
) -> Matrix<i64> {
    let columns = items.len().max(labels.len());
    let mut weights = Matrix::new(labels.len(), columns, 0);
    for (column, item) in items.iter().enumerate() {
        let place = list.item(column);
        for (row, label) in labels.iter().enumerate() {
            if may_pair(label, item) {
                weights[(row, column)] = place.compare(label, Some(item)).weight();
            }
        }
    }
    weights
}

fn any_pair(_label: &Label<'_>, _item: &Value) -> bool {
    true
}
