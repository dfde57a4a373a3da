//! The JSON Schemas that editors get must list exactly the keys that the readers accept.
//!
//! For each table that a schema describes, a file is loaded that has an unknown key there. The
//! message lists the keys that the reader takes in that table.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use repeval_suite::{Options, Problems, Suite, load_verifier};
use serde_json::{Value, json};

/// Like no real key, so that the message lists them all and suggests none.
const UNKNOWN_KEY: &str = "zzz";

#[test]
fn the_manifest_takes_the_keys_of_its_schema() {
    check("suite", |path| Suite::load(path, &Options::default()).err());
}

#[test]
fn the_verifier_takes_the_keys_of_its_schema() {
    check("verifier", |path| load_verifier(path, None).err());
}

fn check(name: &str, load: fn(&Path) -> Option<Problems>) {
    let schemas = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/schemas");
    let text = fs::read_to_string(schemas.join(format!("{name}.schema.json"))).unwrap();
    let schema: Value = serde_json::from_str(&text).unwrap();
    let tables = tables_in(&schema, &schema);
    assert!(tables.len() > 10, "only {} tables were found", tables.len());

    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("unknown-key-{name}.toml"));
    for table in tables {
        let file = file_with(table.with_unknown_key);
        fs::write(&path, &file).unwrap();
        let message = load(&path)
            .expect("an unknown key is a mistake")
            .to_string();
        assert_eq!(keys_offered_by(&message), table.keys, "{file}\n{message}");
    }
}

/// A table with fixed keys, somewhere in what a schema describes.
struct Table {
    keys: BTreeSet<String>,
    /// A value that holds only this table, which has only the unknown key.
    with_unknown_key: Value,
}

fn tables_in(schema: &Value, root: &Value) -> Vec<Table> {
    if let Some(reference) = schema["$ref"].as_str() {
        let target = root.pointer(reference.trim_start_matches('#')).unwrap();
        return tables_in(target, root);
    }
    let mut tables = Vec::new();
    if let Some(properties) = schema["properties"].as_object() {
        tables.push(Table {
            keys: properties.keys().cloned().collect(),
            with_unknown_key: json!({ UNKNOWN_KEY: true }),
        });
        for (key, property) in properties {
            tables.extend(tables_below(property, root, |inner| json!({ key: inner })));
        }
    }
    if let Some(entry) = schema.get("additionalProperties") {
        tables.extend(tables_below(entry, root, |inner| json!({ "any": inner })));
    }
    if let Some(item) = schema.get("items") {
        tables.extend(tables_below(item, root, |inner| json!([inner])));
    }
    for option in schema["anyOf"].as_array().into_iter().flatten() {
        tables.extend(tables_in(option, root));
    }
    tables
}

/// The tables of `child`, as seen from the parent that `wrap` makes around it.
fn tables_below(child: &Value, root: &Value, wrap: impl Fn(Value) -> Value) -> Vec<Table> {
    let mut tables = tables_in(child, root);
    for table in &mut tables {
        table.with_unknown_key = wrap(table.with_unknown_key.take());
    }
    tables
}

fn file_with(mut content: Value) -> String {
    // What is in `[defaults]` is read only for a family.
    if content.get("defaults").is_some() {
        content["families"] = json!({ "any": {} });
    }
    // These tables are read only for the user's own application.
    if let Some(model) = content.pointer_mut("/models/any")
        && (model.get("reply").is_some() || model.get("version").is_some())
    {
        model["provider"] = json!("command");
    }
    format!("format = 1\n{}", toml::to_string(&content).unwrap())
}

/// Empty if the message has no such list.
fn keys_offered_by(message: &str) -> BTreeSet<String> {
    let complaint = format!("`{UNKNOWN_KEY}` is not a key");
    let line = message.lines().find(|line| line.contains(&complaint));
    match line.and_then(|line| line.split_once("use one of: ")) {
        Some((_, keys)) => keys.split(", ").map(str::to_owned).collect(),
        None => BTreeSet::new(),
    }
}
