//! Makes a suite's files out of the user's own schema and tasks.

use std::path::Path;

use repeval_scorer::Contract;
use repeval_suite::has_defaults;
use serde_json::json;

use super::tasks::Tasks;
use super::{NewFile, OwnFiles, check_free, file_name};
use crate::runs::is_same_file;
use crate::{Error, Events};

/// The middle of the manifest. It ends inside the table of the one family.
const MANIFEST: &str = include_str!("../../../own/suite.toml");
const SYSTEM: &str = include_str!("../../../own/system.md");
const VERIFIER: &str = include_str!("../../../own/verifier.toml");
/// Follows the verifier's first keys, where the schema has defaults.
const APPLY_DEFAULTS: &str = include_str!("../../../own/defaults.toml");
/// The end of the verifier.
const FIELD_EXAMPLES: &str = include_str!("../../../own/fields.toml");
pub(super) const MANIFEST_FILE: &str = "suite.toml";
pub(super) const VERIFIER_FILE: &str = "verifier.toml";

pub(super) fn suite_files(
    own: &OwnFiles,
    folder: &Path,
    events: &Events,
) -> Result<Vec<NewFile>, Error> {
    // Its warnings come when the finished suite is loaded.
    let contract = repeval_suite::load_contract(&own.schema)?.value;
    let schema_name = file_name(&own.schema);
    let tasks = Tasks::survey(own.tasks.as_ref(), &contract, events)?;

    let mut files = vec![
        NewFile::new("system.md", SYSTEM),
        NewFile::new("prompt.md", prompt(&tasks.inputs)),
        NewFile::new(VERIFIER_FILE, verifier(&contract)),
    ];
    if !is_same_file(&folder.join(&schema_name), &own.schema) {
        let schema = format!("{:#}\n", contract.schema().value);
        files.push(NewFile::new(&schema_name, schema));
    }
    // Attaching the tasks leaves a note beside them, which a refusal must not.
    let names = files.iter().map(|file| file.name.as_str());
    check_free(names.chain([MANIFEST_FILE]), folder)?;
    let task_lines = tasks.attach(folder, &mut files, events)?;
    let manifest = manifest(folder, &schema_name, &task_lines);
    files.push(NewFile::new(MANIFEST_FILE, manifest));
    Ok(files)
}

fn manifest(folder: &Path, schema_file: &str, task_lines: &str) -> String {
    let schema = json!(schema_file);
    format!(
        "{}{MANIFEST}schema = {schema}\n{task_lines}",
        heading(folder)
    )
}

/// The first lines of a manifest, which name the suite after its folder.
pub(super) fn heading(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    // A string in JSON is also one in TOML.
    let name = match folder.file_name() {
        Some(name) => json!(name.to_string_lossy()),
        None => json!("suite"),
    };
    format!("format = 1\nname = {name}\n")
}

pub(super) fn verifier(contract: &Contract) -> String {
    if has_defaults(&contract.schema().value) {
        return [VERIFIER, APPLY_DEFAULTS, FIELD_EXAMPLES].concat();
    }
    [VERIFIER, FIELD_EXAMPLES].concat()
}

/// A template that shows the model each of `inputs`.
fn prompt(inputs: &[String]) -> String {
    match inputs {
        [] => "{{ input }}\n".to_owned(),
        [only] => format!("{}\n", placeholder(only)),
        // A brace in a title could open a tag of the template.
        several => several
            .iter()
            .map(|key| format!("{}: {}\n", key.replace('{', "("), placeholder(key)))
            .collect(),
    }
}

fn placeholder(key: &str) -> String {
    let is_identifier = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_identifier {
        format!("{{{{ input.{key} }}}}")
    } else {
        format!("{{{{ input[{}] }}}}", json!(key))
    }
}
