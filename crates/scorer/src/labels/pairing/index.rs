//! Finds the items that a label may match, without comparing it with each.
//!
//! The items are split into groups by their value at one place, those groups by the value at the
//! next, and so on. A split is made when a label first needs it, and then serves all labels.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use repeval_core::Label;
use serde_json::Value;

use super::{Search, TooManySteps};
use crate::labels::comparison::Key;
use crate::labels::place::Place;

/// Some of the items, by its position in the index.
pub(super) type Group = usize;

const ALL_ITEMS: Group = 0;

pub(super) struct Index<'a> {
    search: &'a Search<'a>,
    /// The items of each group.
    groups: Vec<Vec<usize>>,
    splits: HashMap<(Group, Route<'a>), HashMap<Key<'a>, Group>>,
}

/// The way from an item to a value inside it.
type Route<'a> = Vec<Step<'a>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step<'a> {
    Field(&'a str),
    Item(usize),
    AnyItem,
}

/// What a label asks of the item that it matches.
pub(super) enum Demand<'a> {
    OneOf(Box<Probe<'a>>),
    /// Without any, it is met by every item.
    All(Vec<Demand<'a>>),
    Any(Vec<Demand<'a>>),
}

/// The value at the end of `route` must have one of the `keys`.
pub(super) struct Probe<'a> {
    route: Route<'a>,
    place: Place<'a>,
    keys: Vec<Key<'a>>,
    /// The labelled number, if it has a tolerance.
    approximate: Option<f64>,
}

impl<'a> Demand<'a> {
    const NOTHING: Self = Self::All(Vec::new());

    pub(super) fn of_item(label: &'a Label<'a>, list: &Place<'a>) -> Self {
        Self::of_any_item(label, list, Vec::new())
    }

    /// In a list that has a `key`, only an item that meets the label's can be paired with it.
    pub(super) fn of_key_or_item(label: &'a Label<'a>, list: &Place<'a>) -> Self {
        if let Some(key) = list.comparison.pairing_key
            && let Some(wanted) = label.field(key)
            && !list.tells_positions_apart()
        {
            return Self::of(wanted, list.item(0).property(key), vec![Step::Field(key)]);
        }
        Self::of_item(label, list)
    }

    /// The first labelled number that has a tolerance.
    pub(super) fn approximate(&self) -> Option<f64> {
        match self {
            Self::OneOf(probe) => probe.approximate,
            Self::All(parts) | Self::Any(parts) => parts.iter().find_map(Self::approximate),
        }
    }

    fn of_any_item(label: &'a Label<'a>, list: &Place<'a>, route: Route<'a>) -> Self {
        // A key is made without knowing where its item stands.
        if list.tells_positions_apart() {
            return Self::NOTHING;
        }
        Self::of(label, list.item(0), route)
    }

    fn of(label: &'a Label<'a>, place: Place<'a>, route: Route<'a>) -> Self {
        if place.is_ignored() {
            return Self::NOTHING;
        }
        let on = |step| [route.as_slice(), &[step]].concat();
        match label {
            Label::Regex(_) | Label::Includes(_) | Label::Not(_) => Self::NOTHING,
            Label::Scalar(wanted) if place.comparison.is_loose_about(wanted) => Self::NOTHING,
            Label::Scalar(wanted) => Self::OneOf(Box::new(Probe {
                keys: place.comparison.keys_near(wanted),
                approximate: place.comparison.approximate(wanted),
                route,
                place,
            })),
            // A key that was left out may hold its default.
            Label::Absent if place.has_defaults() => Self::NOTHING,
            Label::Absent => Self::OneOf(Box::new(Probe {
                keys: vec![Key::Absent],
                approximate: None,
                route,
                place,
            })),
            Label::Any(options) => {
                let of_option = |option| Self::of(option, place.clone(), route.clone());
                Self::Any(options.iter().map(of_option).collect())
            }
            Label::Object(fields) => {
                let demands = fields
                    .iter()
                    .map(|(key, field)| Self::of(field, place.property(key), on(Step::Field(key))));
                Self::All(demands.collect())
            }
            Label::List(items) if !place.comparison.is_unordered() => {
                let demands = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| Self::of(item, place.item(index), on(Step::Item(index))));
                Self::All(demands.collect())
            }
            Label::List(items) | Label::Contains(items) => {
                let of_item = |item| Self::of_any_item(item, &place, on(Step::AnyItem));
                Self::All(items.iter().map(of_item).collect())
            }
        }
    }
}

impl<'a> Index<'a> {
    pub(super) fn new(search: &'a Search<'a>, items: &[usize]) -> Self {
        Self {
            search,
            groups: vec![items.to_vec()],
            splits: HashMap::new(),
        }
    }

    pub(super) fn items(&self, group: Group) -> &[usize] {
        &self.groups[group]
    }

    /// Groups that hold every item that meets `demand`, and perhaps some that do not.
    pub(super) fn meeting(&mut self, demand: &Demand<'a>) -> Result<Vec<Group>, TooManySteps> {
        self.narrow(vec![ALL_ITEMS], demand)
    }

    /// The groups whose items meet some part of `demand`, the smallest first.
    pub(super) fn meeting_a_part(
        &mut self,
        demand: &Demand<'a>,
    ) -> Result<Vec<Group>, TooManySteps> {
        let mut groups = Vec::new();
        match demand {
            Demand::OneOf(probe) => groups.extend(self.probe(ALL_ITEMS, probe)?),
            Demand::All(parts) | Demand::Any(parts) => {
                if parts.is_empty() {
                    groups.push(ALL_ITEMS);
                }
                for part in parts {
                    groups.extend(self.meeting_a_part(part)?);
                }
            }
        }
        groups.sort_by_key(|&group| self.groups[group].len());
        Ok(groups)
    }

    fn narrow(
        &mut self,
        groups: Vec<Group>,
        demand: &Demand<'a>,
    ) -> Result<Vec<Group>, TooManySteps> {
        let mut narrowed = Vec::new();
        match demand {
            Demand::OneOf(probe) => {
                for group in groups {
                    if self.groups[group].len() == 1 {
                        narrowed.push(group);
                    } else {
                        narrowed.extend(self.probe(group, probe)?);
                    }
                }
            }
            Demand::All(parts) => {
                narrowed = groups;
                for part in parts {
                    narrowed = self.narrow(narrowed, part)?;
                }
            }
            Demand::Any(options) => {
                for option in options {
                    narrowed.extend(self.narrow(groups.clone(), option)?);
                }
                narrowed.sort_unstable();
                narrowed.dedup();
            }
        }
        // An item may be in several groups, so nested lists could multiply them without end.
        self.search.take_steps(narrowed.len().saturating_sub(1))?;
        Ok(narrowed)
    }

    /// The parts of `group` that have one of the probe's keys.
    fn probe(&mut self, group: Group, probe: &Probe<'a>) -> Result<Vec<Group>, TooManySteps> {
        let parts = match self.splits.entry((group, probe.route.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                self.search.take_steps(self.groups[group].len())?;
                let keyed = keyed_items(self.search.items, &self.groups[group], probe);
                new.insert(split(keyed, &mut self.groups))
            }
        };
        let found = probe.keys.iter().filter_map(|key| parts.get(key));
        Ok(found.copied().collect())
    }
}

struct Keyed<'a> {
    item: usize,
    key: Key<'a>,
    approximate: f64,
}

/// Under a tolerance, they come in the order of their numbers.
fn keyed_items<'a>(items: &'a [Value], group: &[usize], probe: &Probe<'a>) -> Vec<Keyed<'a>> {
    let comparison = &probe.place.comparison;
    let mut keyed = Vec::with_capacity(group.len());
    for &item in group {
        for value in follow(&probe.route, Some(&items[item])) {
            let approximate = value.and_then(|value| comparison.approximate(value));
            keyed.push(Keyed {
                item,
                key: value.map_or(Key::Absent, |value| comparison.coarse_key(value)),
                approximate: approximate.unwrap_or_default(),
            });
        }
    }
    keyed.sort_by(|a, b| a.approximate.total_cmp(&b.approximate));
    keyed
}

/// Adds a group for each key to `groups`.
fn split<'a>(keyed: Vec<Keyed<'a>>, groups: &mut Vec<Vec<usize>>) -> HashMap<Key<'a>, Group> {
    let mut parts = HashMap::new();
    for Keyed { item, key, .. } in keyed {
        let part = *parts.entry(key).or_insert(groups.len());
        match groups.get_mut(part) {
            Some(items) if items.last() == Some(&item) => {}
            Some(items) => items.push(item),
            None => groups.push(vec![item]),
        }
    }
    parts
}

/// Each value that `route` leads to, or `None` where it leads to nothing.
fn follow<'a>(route: &[Step<'_>], value: Option<&'a Value>) -> Vec<Option<&'a Value>> {
    let (Some((step, rest)), Some(parent)) = (route.split_first(), value) else {
        return vec![value];
    };
    match step {
        Step::Field(key) => follow(rest, parent.get(key)),
        Step::Item(index) => follow(rest, parent.get(index)),
        Step::AnyItem => {
            let items = parent.as_array().into_iter().flatten();
            items.flat_map(|item| follow(rest, Some(item))).collect()
        }
    }
}
