//! Names promptfoo's tests, providers and prompts, which it tells apart only by their places.
//!
//! A name rests on content where it can, so that a test is the same task in another run.

use std::collections::{BTreeMap, HashMap, HashSet};

use repeval_core::text::excerpt;
use repeval_core::{json, sha256};
use serde_json::{Value, json};

use super::TestResult;
use crate::standalone::imports::ImportRecord;

const MAX_NAME_CHARS: usize = 48;
const HASH_CHARS: usize = 8;

/// The tests and the columns of the log's table, by their indexes.
#[derive(Default)]
pub(super) struct Sightings {
    tests: BTreeMap<u64, Test>,
    columns: BTreeMap<u64, Column>,
}

struct Test {
    description: Option<String>,
    hash_of_vars: String,
    /// The same for the repeats of a test, and for nothing else.
    identity: String,
}

struct Column {
    model: String,
    condition: String,
}

pub(super) struct Names {
    /// Each test's id and repeat.
    tests: HashMap<u64, (String, u64)>,
    columns: BTreeMap<u64, Column>,
}

impl Sightings {
    pub(super) fn see(&mut self, result: &TestResult) {
        let test = self.tests.entry(result.test_idx);
        test.or_insert_with(|| Test::of(result));
        let column = self.columns.entry(result.prompt_idx);
        column.or_insert_with(|| Column::of(result));
    }

    pub(super) fn into_names(mut self) -> Names {
        // Providers that differ only in their settings have one id, unless the user labels them.
        let mut cells = HashMap::new();
        for column in self.columns.values_mut() {
            let cell = (column.model.clone(), column.condition.clone());
            column.model = next_name(&column.model, cells.entry(cell).or_default());
        }
        Names {
            tests: name_tests(&self.tests),
            columns: self.columns,
        }
    }
}

impl Names {
    /// A record that says only where the result belongs.
    pub(super) fn place(&self, result: &TestResult) -> ImportRecord {
        let test = self.tests.get(&result.test_idx);
        let column = self.columns.get(&result.prompt_idx);
        ImportRecord {
            id: test.map(|(id, _)| id.clone()),
            repeat: test.map(|(_, repeat)| repeat.to_string()),
            model: column.map(|column| column.model.clone()),
            condition: column.map(|column| column.condition.clone()),
            ..ImportRecord::default()
        }
    }
}

impl Test {
    fn of(result: &TestResult) -> Self {
        let case = &result.test_case;
        let has_vars = case["vars"].as_object().is_some_and(|it| !it.is_empty());
        let content = json!([case["description"], case["vars"], case["assert"]]);
        Self {
            description: name_in(&case["description"]),
            hash_of_vars: short_hash(&sorted_text(case["vars"].clone())),
            identity: match &result.repeat_group_id {
                Some(group) => group.clone(),
                None if has_vars => sha256(sorted_text(content)),
                None => result.test_idx.to_string(),
            },
        }
    }
}

impl Column {
    fn of(result: &TestResult) -> Self {
        let provider = &result.provider;
        let model = name_in(&provider["label"]).or_else(|| name_in(&provider["id"]));
        Self {
            model: model.unwrap_or_else(|| "provider".to_owned()),
            condition: name_in(&result.prompt["label"]).unwrap_or_else(|| "prompt".to_owned()),
        }
    }
}

fn name_tests(tests: &BTreeMap<u64, Test>) -> HashMap<u64, (String, u64)> {
    let mut by_description: HashMap<&str, HashSet<&str>> = HashMap::new();
    for test in tests.values() {
        if let Some(description) = &test.description {
            let identities = by_description.entry(description).or_default();
            identities.insert(&test.identity);
        }
    }

    let mut uses = HashMap::new();
    let mut by_identity = HashMap::new();
    let mut names = HashMap::new();
    for (index, test) in tests {
        let (id, repeats) = by_identity.entry(&test.identity).or_insert_with(|| {
            let name = match test.description.as_deref() {
                Some(name) if by_description[name].len() == 1 => name.to_owned(),
                name => format!("{}-{}", name.unwrap_or("test"), test.hash_of_vars),
            };
            (next_name(&name, uses.entry(name.clone()).or_default()), 0)
        });
        *repeats += 1;
        names.insert(*index, (id.clone(), *repeats));
    }
    names
}

/// `name`, with a number if it has been used before.
fn next_name(name: &str, uses: &mut u64) -> String {
    *uses += 1;
    match *uses {
        1 => name.to_owned(),
        ordinal => format!("{name}-{ordinal}"),
    }
}

/// A prompt without a label has its whole template for one, so a long text is cut and hashed.
fn name_in(written: &Value) -> Option<String> {
    let words: Vec<&str> = written.as_str()?.split_whitespace().collect();
    let name = words.join(" ");
    if name.chars().count() > MAX_NAME_CHARS {
        let start = excerpt(&name, MAX_NAME_CHARS - HASH_CHARS - 1);
        return Some(format!("{start}{}", short_hash(&name)));
    }
    Some(name).filter(|name| !name.is_empty())
}

fn sorted_text(mut value: Value) -> String {
    value.sort_all_objects();
    json::to_text(&value)
}

fn short_hash(text: &str) -> String {
    sha256(text)[..HASH_CHARS].to_owned()
}
