//! Makes a suite's files out of the user's own schema and tasks.

use std::path::Path;

use repeval_scorer::Contract;
use repeval_suite::{Survey, has_defaults, survey_tasks};
use serde_json::json;

use super::{InitError, NewFile, OwnFiles};
use crate::event::{Note, Warning};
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
const EXAMPLE_TASKS: &str = include_str!("../../../own/tasks.jsonl");
/// The one input that the example tasks have.
const EXAMPLE_INPUT: &str = "text";
/// The name of a task file that is not a plain copy of the user's.
const TASKS_FILE: &str = "tasks.jsonl";

struct Tasks {
    file: NewFile,
    /// The user's file lies in the suite's folder already, and is used where it is.
    is_in_place: bool,
    /// The keys of each task's input.
    inputs: Vec<String>,
}

pub(super) fn suite_files(
    own: &OwnFiles,
    folder: &Path,
    events: &Events,
) -> Result<Vec<NewFile>, Error> {
    // Its warnings come when the finished suite is loaded.
    let contract = repeval_suite::load_contract(&own.schema)?.value;
    let schema_name = file_name(&own.schema);
    let tasks = match &own.tasks {
        Some(path) => own_tasks(path, &contract, folder, events)?,
        None => example_tasks(),
    };
    let manifest = manifest(folder, &schema_name, &tasks.file.name);

    let mut files = Vec::new();
    if !is_same_file(&folder.join(&schema_name), &own.schema) {
        let schema = format!("{:#}\n", contract.schema().value);
        files.push(NewFile::new(&schema_name, schema));
    }
    if !tasks.is_in_place {
        files.push(tasks.file);
    }
    files.extend([
        NewFile::new("suite.toml", manifest),
        NewFile::new("system.md", SYSTEM),
        NewFile::new("prompt.md", prompt(&tasks.inputs)),
        NewFile::new("verifier.toml", verifier(&contract)),
    ]);
    Ok(files)
}

fn example_tasks() -> Tasks {
    Tasks {
        file: NewFile::new(TASKS_FILE, EXAMPLE_TASKS),
        is_in_place: false,
        inputs: vec![EXAMPLE_INPUT.to_owned()],
    }
}

fn own_tasks(
    path: &Path,
    contract: &Contract,
    folder: &Path,
    events: &Events,
) -> Result<Tasks, Error> {
    let survey = survey_tasks(path, contract)?;
    tell_of(&survey, events);
    let is_converted = survey.converted.is_some();
    let name = if is_converted {
        TASKS_FILE.to_owned()
    } else {
        file_name(path)
    };
    let used = folder.join(&name);
    let is_same = is_same_file(&used, path);
    if !is_same {
        events.note(Note::TasksCopiedTo(used));
    }
    let bytes = match survey.converted {
        Some(conversion) => conversion.jsonl.into_bytes(),
        None => std::fs::read(path).map_err(|source| InitError::Read {
            path: path.to_owned(),
            source,
        })?,
    };
    Ok(Tasks {
        file: NewFile { name, bytes },
        is_in_place: is_same && !is_converted,
        inputs: survey.inputs,
    })
}

/// A column of labels that is taken for input shows the model its answer, so all of this is worth a
/// look.
fn tell_of(survey: &Survey, events: &Events) {
    if let Some(conversion) = &survey.converted {
        events.note(Note::ColumnsBecameLabels(conversion.columns.clone()));
    }
    if !survey.inputs.is_empty() {
        events.note(Note::PromptShows(survey.inputs.clone()));
    }
    if !survey.unlabelled.is_empty() {
        events.warn(Warning::UnlabelledFields(survey.unlabelled.clone()));
    }
}

fn manifest(folder: &Path, schema_file: &str, tasks_file: &str) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    // A string in JSON is also one in TOML.
    let name = match folder.file_name() {
        Some(name) => json!(name.to_string_lossy()),
        None => json!("suite"),
    };
    let schema = json!(schema_file);
    let tasks = json!(tasks_file);
    format!("format = 1\nname = {name}\n{MANIFEST}schema = {schema}\ntasks = {tasks}\n")
}

fn verifier(contract: &Contract) -> String {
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

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
