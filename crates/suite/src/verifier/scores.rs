//! `[[scores]]`: numbers of the user's own, worked out from each output.

use repeval_core::{ScoreRule, check_score_name};

use super::names::{SuiteNames, check_unique};
use super::read_expression;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &["name", "value", "families"];

pub(super) fn read(root: &Table<'_>, names: SuiteNames<'_>) -> Vec<ScoreRule> {
    let items = root.list("scores");
    check_unique(&items, "score");
    let read_one = |item| read_score(item, names);
    items.into_iter().filter_map(read_one).collect()
}

fn read_score(item: Item<'_>, names: SuiteNames<'_>) -> Option<ScoreRule> {
    let table = item.table(KEYS)?;
    let name = table.require("name").and_then(read_name);
    let value = table.require("value").and_then(read_expression);
    let families = names.read_families(&table);
    Some(ScoreRule {
        name: name?,
        value: value?,
        families,
    })
}

fn read_name(item: Item<'_>) -> Option<String> {
    let name = item.text()?;
    item.check(check_score_name(&name))?;
    Some(name)
}
