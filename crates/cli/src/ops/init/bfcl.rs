//! Makes a suite's files out of the data of the Berkeley Function Calling Leaderboard.

use std::fmt::Display;
use std::path::Path;

use repeval_core::{ToolCalling, Word};
use repeval_suite::{BfclCategory, load_bfcl};
use serde_json::json;

use super::NewFile;
use crate::{Error, Events};

/// The start of each manifest.
const MANIFEST: &str = include_str!("../../../bfcl/suite.toml");
const VERIFIER: &str = include_str!("../../../bfcl/verifier.toml");
/// A rule, but for its `families`.
const ANY_CALL: &str = include_str!("../../../bfcl/any-call.toml");
const FIXTURES: &str = include_str!("../../../bfcl/any-call-fixtures.jsonl");
const FIXTURES_FILE: &str = "any-call-fixtures.jsonl";

pub(super) fn suite_files(data_folder: &Path, events: &Events) -> Result<Vec<NewFile>, Error> {
    let loaded = load_bfcl(data_folder)?;
    events.warn_of(&loaded.warnings);
    let data = loaded.value;
    let categories = &data.categories;
    let mut files = vec![
        NewFile::new("suite.toml", manifest(categories, ToolCalling::Native)),
        NewFile::new("prompted.toml", manifest(categories, ToolCalling::Prompted)),
        NewFile::new("prompt.md", "{{ input.text }}\n"),
        NewFile::new("verifier.toml", verifier(categories)),
    ];
    for category in categories {
        files.push(NewFile::new(&tasks_file(category), lines(&category.tasks)));
    }
    if categories.iter().any(|category| category.wants_any_call) {
        files.push(NewFile::new(FIXTURES_FILE, FIXTURES));
    }
    if !data.left_out.is_empty() {
        files.push(NewFile::new("left-out.txt", lines(&data.left_out)));
    }
    Ok(files)
}

fn manifest(categories: &[BfclCategory], tool_calling: ToolCalling) -> String {
    let calling = tool_calling.as_str();
    let mut manifest = format!(
        r#"{MANIFEST}name = "bfcl"

[conditions.{calling}]
output = "tool_calls"
tool_calling = "{calling}"

[defaults]
prompt = "prompt.md"
"#
    );
    for category in categories {
        let name = category.name;
        let tasks = tasks_file(category);
        let is_live = name.starts_with("live_");
        let set = if is_live { "live" } else { "non_live" };
        manifest += &format!(
            r#"
[families.{name}]
tasks = "{tasks}"
tags = {{ set = "{set}" }}
"#
        );
        if category.wants_any_call {
            manifest += &format!("fixtures = \"{FIXTURES_FILE}\"\n");
        }
    }
    manifest
}

fn verifier(categories: &[BfclCategory]) -> String {
    let families: Vec<_> = categories
        .iter()
        .filter(|category| category.wants_any_call)
        .map(|category| category.name)
        .collect();
    if families.is_empty() {
        return VERIFIER.to_owned();
    }
    // A list of strings in JSON is also one in TOML.
    format!("{VERIFIER}{ANY_CALL}families = {}\n", json!(families))
}

fn tasks_file(category: &BfclCategory) -> String {
    format!("{}.jsonl", category.name)
}

fn lines(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("{item}\n")).collect()
}
