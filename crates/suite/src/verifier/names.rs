//! The names in a verifier: those of the suite must exist, and its own must differ.

use repeval_core::Experiment;
use repeval_core::text::choose_from;

use crate::toml_items::{Item, Table};

/// The families and tools that a verifier may name.
#[derive(Clone, Copy)]
pub(super) struct SuiteNames<'a> {
    /// `None` for a verifier without a suite, which may name any.
    pub(super) experiment: Option<&'a Experiment>,
}

impl SuiteNames<'_> {
    /// The list under `families`, to which a rule, a command or the judge is limited.
    pub(super) fn read_families(self, table: &Table<'_>) -> Vec<String> {
        if let Some(item) = table.get("families")
            && item.is_list()
            && item.list().is_empty()
        {
            item.warn("an empty `families` stands for all of them; name some, or take it out");
        }
        table.list_of("families", |item| {
            let name = item.text()?;
            self.check_family(item, &name);
            Some(name)
        })
    }

    pub(super) fn check_family(self, item: Item<'_>, name: &str) {
        if let Some(Experiment { families, .. }) = self.experiment {
            let known = families.iter().map(|family| family.name.as_str());
            check_exists(item, "family", name, known.collect());
        }
    }

    pub(super) fn check_tool(self, item: Item<'_>, name: &str) {
        if let Some(Experiment { tools, .. }) = self.experiment {
            let known = tools.iter().map(|tool| tool.spec.name.as_str());
            check_exists(item, "tool", name, known.collect());
        }
    }
}

fn check_exists(item: Item<'_>, thing: &str, name: &str, known: Vec<&str>) {
    if !known.contains(&name) {
        let hint = choose_from(name, known);
        item.error(format!("the suite has no {thing} `{name}`: {hint}"));
    }
}

/// No two of `items`, each the table of some `thing`, may have the same `name`.
pub(super) fn check_unique(items: &[Item<'_>], thing: &str) {
    let tables: Vec<_> = items.iter().map(|item| item.json()).collect();
    let mut earlier = Vec::new();
    for (item, table) in items.iter().zip(&tables) {
        let Some(name) = table["name"].as_str() else {
            continue;
        };
        if earlier.contains(&name) {
            item.error(format!(
                "there is already a {thing} named `{name}`; rename one"
            ));
        }
        earlier.push(name);
    }
}
