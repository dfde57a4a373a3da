//! Pairs labels with items by how much of them matches.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use super::index::{Demand, Group, Index};
use super::pool::Pool;
use super::{Pair, Search, TooManySteps, Unpaired};

/// The most pairs that are all weighed.
const MAX_WEIGHED_PAIRS: usize = 10_000;
/// Beyond that, how many items are weighed for each label.
const MAX_WEIGHED_ITEMS: usize = 16;

pub(super) fn pairs(search: &Search<'_>, unpaired: &Unpaired) -> Result<Vec<Pair>, TooManySteps> {
    match unpaired.count_pairs() {
        0 => Ok(Vec::new()),
        1..=MAX_WEIGHED_PAIRS => heaviest(search, unpaired),
        _ => likeliest(search, unpaired),
    }
}

/// The pairs with the most weight in all.
fn heaviest(search: &Search<'_>, unpaired: &Unpaired) -> Result<Vec<Pair>, TooManySteps> {
    let labels = &unpaired.labels;
    // Pairings of equal weight have equal grades, so the earlier item may as well be taken.
    let mut items = unpaired.items.clone();
    items.sort_unstable();
    // The algorithm needs at least as many columns as rows.
    let is_row_a_label = labels.len() <= items.len();
    let pair_at = |row: usize, column: usize| {
        let (label, item) = if is_row_a_label {
            (labels[row], items[column])
        } else {
            (labels[column], items[row])
        };
        Pair { label, item }
    };
    let rows = labels.len().min(items.len());
    let mut weights = Matrix::new(rows, labels.len().max(items.len()), 0);
    for (row, column) in weights.keys() {
        weights[(row, column)] = search.weigh(pair_at(row, column))?;
    }

    let (_total, columns) = kuhn_munkres(&weights);
    let cells = columns.into_iter().enumerate();
    let matching = cells.filter(|&cell| weights[cell] > 0);
    Ok(matching.map(|(row, column)| pair_at(row, column)).collect())
}

/// Each label takes the best of the items that share its rarest values. None matches wholly any
/// more, so the choice bears on which values are named as wrong, and not on whether the list is.
fn likeliest(search: &Search<'_>, unpaired: &Unpaired) -> Result<Vec<Pair>, TooManySteps> {
    let mut index = Index::new(search, &unpaired.items);
    let mut candidates = Vec::new();
    for &label in &unpaired.labels {
        let demand = Demand::of_key_or_item(&search.labels[label], search.list);
        candidates.push((label, index.meeting_a_part(&demand)?));
    }
    // The surest go first, so that a label whose item is missing does not take another's.
    candidates.sort_by_key(|(_, groups)| groups.first().map(|&rarest| index.items(rarest).len()));

    let mut free = Pool::new(&index);
    let mut pairs = Vec::new();
    for (label, groups) in candidates {
        if let Some(item) = best_item(search, label, &groups, &mut free)? {
            free.take(item);
            pairs.push(Pair { label, item });
        }
    }
    Ok(pairs)
}

fn best_item(
    search: &Search<'_>,
    label: usize,
    groups: &[Group],
    free: &mut Pool<'_, '_>,
) -> Result<Option<usize>, TooManySteps> {
    let mut items = Vec::new();
    free.find(groups, |item| {
        if !items.contains(&item) {
            items.push(item);
        }
        Ok(items.len() == MAX_WEIGHED_ITEMS)
    })?;
    let mut best = None;
    let mut best_weight = 0;
    for item in items {
        let weight = search.weigh(Pair { label, item })?;
        if weight > best_weight {
            best = Some(item);
            best_weight = weight;
        }
    }
    Ok(best)
}
