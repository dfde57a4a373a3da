use std::fs;
use std::path::{Path, PathBuf};

use repeval_core::text::{count, excerpt};
use repeval_suite::{Options, Suite, Survey, survey_tasks};
use serde_json::json;

use crate::exit::{CommandResult, Exit, Failure};
use crate::{console, locate};

macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../../starter/", $name)))),*] };
}

const STARTER: &[(&str, &str)] = starter!(
    "suite.toml",
    "system.md",
    "prompt.md",
    "ticket.schema.json",
    "tickets.jsonl",
    "verifier.toml",
    "fixtures.jsonl",
    "README.md"
);

const OWN_MANIFEST: &str = include_str!("../../../../own/suite.toml");
const OWN_SYSTEM: &str = include_str!("../../../../own/system.md");
const OWN_VERIFIER: &str = include_str!("../../../../own/verifier.toml");
const OWN_TASKS: &str = include_str!("../../../../own/tasks.jsonl");

/// Write a suite that runs as it is: a starter, or one made of your own schema and tasks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  repeval init my-suite\n  repeval init invoices --schema invoice.schema.json --tasks invoices.xlsx"
)]
pub(crate) struct Flags {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Your contract: a JSON Schema, which may still be inside its response_format or tool
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Your tasks, as CSV, TSV, xlsx, JSON, JSONL or YAML. A table needs a column `id`, and has its labels in expect.FIELD
    #[arg(long, value_name = "FILE", requires = "schema")]
    tasks: Option<PathBuf>,
}

type Named = Vec<(String, Vec<u8>)>;

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    // A project's own README is no reason to refuse, and is never replaced.
    let starter = STARTER
        .iter()
        .filter(|(name, _)| *name != "README.md" || !flags.dir.join(name).exists());
    let files = match &flags.schema {
        Some(schema) => own_suite(flags, schema)?,
        None => starter
            .map(|(name, text)| ((*name).to_owned(), text.as_bytes().to_vec()))
            .collect(),
    };
    write_new(&flags.dir, &files)?;
    let folder = console::path(&flags.dir);
    let suite = Suite::load(&flags.dir, &Options::default()).map_err(|problems| {
        format!("the suite was written to {folder}, but must be mended there: {problems}")
    })?;
    suite.warnings.iter().for_each(console::warn);
    console::say(format!(
        "Wrote a suite of {} to {folder}.",
        count(suite.planned_tasks().len(), "task")
    ));

    if flags.schema.is_some() {
        console::say("Say in its system.md what the model is to do.");
    }
    let model = if flags.schema.is_some() {
        " --model PROVIDER/MODEL"
    } else {
        ""
    };
    console::say(format!(
        "Next:\n  repeval validate {folder}{model}\n  repeval run {folder}{model}"
    ));
    Ok(Exit::Done)
}

fn own_suite(flags: &Flags, schema: &Path) -> Result<Named, Failure> {
    let (contract, _) = repeval_suite::load_contract(schema)?;
    let mut files = Named::new();
    // A file that lies in the folder already is used where it is.
    let mut place = |path: Option<&Path>, name: String, bytes: Vec<u8>| {
        let is_there = path.is_some_and(|path| locate::is_same_file(&flags.dir.join(&name), path));
        files.extend((!is_there).then(|| (name.clone(), bytes)));
        json!(name).to_string()
    };
    let name_of = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let schema = place(
        Some(schema),
        name_of(schema),
        format!("{:#}\n", contract.schema().value).into(),
    );
    let (tasks, inputs) = match &flags.tasks {
        None => (
            place(None, "tasks.jsonl".to_owned(), OWN_TASKS.into()),
            vec!["text".to_owned()],
        ),
        Some(path) => {
            let survey = survey_tasks(path, &contract)?;
            describe(&survey);
            let name = if survey.converted.is_some() {
                "tasks.jsonl".to_owned()
            } else {
                name_of(path)
            };
            let used = flags.dir.join(&name);
            if !locate::is_same_file(&used, path) {
                console::say(format!(
                    "Runs read the suite's own copy of the tasks, {}; mend them there.",
                    used.display()
                ));
            }
            let tasks = match survey.converted {
                Some((_, lines)) => place(None, name, lines.into()),
                None => place(
                    Some(path),
                    name,
                    fs::read(path)
                        .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
                ),
            };
            (tasks, survey.inputs)
        }
    };
    let folder = std::path::absolute(&flags.dir).unwrap_or_default();
    let name = folder
        .file_name()
        .map_or("suite".into(), |name| name.to_string_lossy());
    let manifest = format!(
        "format = 1\nname = {}\n{OWN_MANIFEST}schema = {schema}\ntasks = {tasks}\n",
        json!(name)
    );
    let texts = [
        ("suite.toml", manifest),
        ("system.md", OWN_SYSTEM.into()),
        ("prompt.md", prompt(&inputs)),
        ("verifier.toml", OWN_VERIFIER.into()),
    ];
    files.extend(texts.map(|(name, text)| (name.to_owned(), text.into_bytes())));
    Ok(files)
}

/// A column of labels that is taken for input shows the model its answer, so all of this is worth a look.
fn describe(
    Survey {
        inputs,
        unlabelled,
        converted,
    }: &Survey,
) {
    if let Some((columns, _)) = converted {
        console::say(format!(
            "These columns are named like the schema's fields, so they became labels: {}",
            columns.join(", ")
        ));
    }
    if !inputs.is_empty() {
        console::say(format!("The prompt shows the model: {}", inputs.join(", ")));
    }
    if let Some(field) = unlabelled.first() {
        console::warn(format!(
            "no task has a label for {}, so any value passes there; if a column holds one, name it like expect.{field}",
            excerpt(&unlabelled.join(", "), 400)
        ));
    }
}

fn prompt(inputs: &[String]) -> String {
    let is_word = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let value = |key: &str| {
        if is_word(key) {
            format!("{{{{ input.{key} }}}}\n")
        } else {
            format!("{{{{ input[{}] }}}}\n", json!(key))
        }
    };
    match inputs {
        [] => "{{ input }}\n".to_owned(),
        [only] => value(only),
        several => several
            .iter()
            .map(|key| format!("{}: {}", key.replace('{', "("), value(key)))
            .collect(),
    }
}

/// Writes nothing if any of the files exists.
fn write_new(folder: &Path, files: &Named) -> Result<(), Failure> {
    if let Some(path) = files
        .iter()
        .map(|(name, _)| folder.join(name))
        .find(|path| path.symlink_metadata().is_ok())
    {
        return Err(format!(
            "{} already exists, so nothing was written; choose another folder",
            path.display()
        )
        .into());
    }
    let write = || {
        fs::create_dir_all(folder)?;
        files
            .iter()
            .try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
    };
    Ok(write().map_err(|error| format!("cannot write to {}: {error}", folder.display()))?)
}
