//! The schemas for editors, and completions for shells.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

/// A table of a TOML file, as the file's schema describes it.
struct Table<'a> {
    path: Vec<Step<'a>>,
    keys: BTreeSet<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step<'a> {
    Key(&'a str),
    ListItem,
}

/// Every table that `schema`, which lies at `path`, describes.
fn tables<'a>(root: &'a Value, schema: &'a Value, path: &[Step<'a>]) -> Vec<Table<'a>> {
    let schema = match schema["$ref"].as_str() {
        Some(reference) => root.pointer(reference.trim_start_matches('#')).unwrap(),
        None => schema,
    };
    let below = |step, inner| tables(root, inner, &[path, &[step]].concat());

    let mut found = Vec::new();
    if schema["additionalProperties"].is_object() {
        // The user chooses the key, as in `[models.name]`.
        found.extend(below(Step::Key("name"), &schema["additionalProperties"]));
    }
    if schema["items"].is_object() {
        found.extend(below(Step::ListItem, &schema["items"]));
    }
    if let Some(properties) = schema["properties"].as_object() {
        for (key, inner) in properties {
            found.extend(below(Step::Key(key), inner));
        }
        found.push(Table {
            path: path.to_vec(),
            keys: properties.keys().map(String::as_str).collect(),
        });
    }
    found
}

/// A TOML file with the key `zzz` in the table at `path`.
fn file_with_unknown_key(path: &[Step<'_>]) -> String {
    let mut content = json!({ "zzz": "z" });
    for step in path.iter().rev() {
        content = match *step {
            Step::Key(key) => json!({ key: content }),
            Step::ListItem => json!([content]),
        };
    }
    // Defaults are read only for a family.
    if path.first() == Some(&Step::Key("defaults")) {
        content["families"] = json!({ "f": {} });
    }
    format!("format = 1\n{}", toml::to_string(&content).unwrap())
}

/// The keys that the message about `zzz` offers in its place.
fn offered_keys(errors: &str) -> Option<BTreeSet<&str>> {
    let message = errors
        .lines()
        .find(|line| line.contains("`zzz` is not a key"))?;
    let (_, keys) = message.split_once("use one of: ")?;
    Some(keys.split(", ").collect())
}

/// `command` reads `file.toml` as a file of this `kind`.
fn assert_schema_has_the_keys_that_are_read(kind: &str, command: &str) {
    let project = Project::empty();
    project.write("schema.json", "{}").write("out.jsonl", "1");
    let schema = project.ok(&format!("schema of {kind}")).json();
    let tables = tables(&schema, &schema, &[]);
    assert!(tables.len() > 10);
    for Table { path, keys } in tables {
        project.write("file.toml", file_with_unknown_key(&path));
        let errors = project.exits(2, command).stderr;
        assert_eq!(offered_keys(&errors), Some(keys), "{path:?}: {errors}");
    }
}

#[test]
fn the_schema_of_a_suite_has_exactly_the_keys_that_are_read() {
    assert_schema_has_the_keys_that_are_read("suite", "validate file.toml");
}

#[test]
fn the_schema_of_a_verifier_has_exactly_the_keys_that_are_read() {
    let command = "check out.jsonl --schema schema.json --verifier file.toml";
    assert_schema_has_the_keys_that_are_read("verifier", command);
}

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::empty()
            .ok(&format!("completions {shell}"))
            .prints("rescore")
            .prints("retry-errors");
    }
}
