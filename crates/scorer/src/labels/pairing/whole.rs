//! Pairs as many labels as can be with items that match them wholly.
//!
//! Each label first takes a free item. That may leave another label none, under a tolerance or
//! `$any`, so labels then move aside for each other: a maximum matching, after Pothen and Fan.

use std::collections::{BTreeMap, HashMap};

use super::index::{Demand, Group, Index};
use super::pool::Pool;
use super::{Pair, Search, TooManySteps, Unpaired};

pub(super) fn pairs(search: &Search<'_>, unpaired: &Unpaired) -> Result<Vec<Pair>, TooManySteps> {
    let mut index = Index::new(search, &unpaired.items);
    let mut candidates = HashMap::new();
    let mut by_number = Vec::new();
    for &label in &unpaired.labels {
        let demand = Demand::of_item(&search.labels[label], search.list);
        candidates.insert(label, index.meeting(&demand)?);
        by_number.push((demand.approximate().unwrap_or_default(), label));
    }
    // Where each label in rising order takes the lowest number that it can, none has to move.
    by_number.sort_by(|(a, _), (b, _)| a.total_cmp(b));

    let mut matching = Matching {
        search,
        candidates: &candidates,
        free: Pool::new(&index),
        holders: BTreeMap::new(),
    };
    let mut waiting = Vec::new();
    for (_, label) in by_number {
        if !matching.take_free_item(label)? {
            waiting.push(label);
        }
    }
    matching.make_room(waiting, &index)?;
    let holders = matching.holders.into_iter();
    Ok(holders.map(|(item, label)| Pair { label, item }).collect())
}

struct Matching<'a, 'i> {
    search: &'a Search<'a>,
    /// By label.
    candidates: &'i HashMap<usize, Vec<Group>>,
    free: Pool<'a, 'i>,
    /// The label of each item that has one.
    holders: BTreeMap<usize, usize>,
}

impl Matching<'_, '_> {
    /// Goes round the labels that have no item, until a round finds none for any.
    fn make_room(
        &mut self,
        mut waiting: Vec<usize>,
        index: &Index<'_>,
    ) -> Result<(), TooManySteps> {
        loop {
            let mut untried = Pool::new(index);
            let mut still_waiting = Vec::new();
            for &label in &waiting {
                if !self.displace(label, &mut untried)? {
                    still_waiting.push(label);
                }
            }
            if still_waiting.len() == waiting.len() {
                return Ok(());
            }
            waiting = still_waiting;
        }
    }

    /// Looks for a chain in which each label takes the next one's item, and the last a free one.
    fn displace(&mut self, first: usize, untried: &mut Pool<'_, '_>) -> Result<bool, TooManySteps> {
        let mut chain: Vec<Pair> = Vec::new();
        let mut label = first;
        loop {
            let groups = &self.candidates[&label];
            let Some(item) = untried.find(groups, |item| matches(self.search, label, item))? else {
                let Some(dead_end) = chain.pop() else {
                    return Ok(false);
                };
                label = dead_end.label;
                continue;
            };
            untried.take(item);
            chain.push(Pair { label, item });
            // Had the item been free, this label would have taken it before.
            label = self.holders[&item];
            if self.take_free_item(label)? {
                let moves = chain.iter().map(|pair| (pair.item, pair.label));
                self.holders.extend(moves);
                return Ok(true);
            }
        }
    }

    fn take_free_item(&mut self, label: usize) -> Result<bool, TooManySteps> {
        let groups = &self.candidates[&label];
        let is_match = |item| matches(self.search, label, item);
        let Some(item) = self.free.find(groups, is_match)? else {
            return Ok(false);
        };
        self.free.take(item);
        self.holders.insert(item, label);
        Ok(true)
    }
}

fn matches(search: &Search<'_>, label: usize, item: usize) -> Result<bool, TooManySteps> {
    let compared = search.compare(Pair { label, item })?;
    Ok(compared.is_some_and(|compared| compared.findings.is_empty()))
}
