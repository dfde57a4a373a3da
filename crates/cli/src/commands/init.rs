use std::fs;
use std::path::{Path, PathBuf};

use repeval_core::text::count;
use repeval_suite::{Options, Suite, Survey, survey_tasks};
use serde_json::json;

use crate::console;
use crate::exit::{CommandResult, Exit, Failure};

macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../starter/", $name)))),*] };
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

const OWN_MANIFEST: &str = include_str!("../../own/suite.toml");
const OWN_SYSTEM: &str = include_str!("../../own/system.md");
const OWN_VERIFIER: &str = include_str!("../../own/verifier.toml");
const OWN_TASKS: &str = include_str!("../../own/tasks.jsonl");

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
    let starter = STARTER.iter().filter(|(name, _)| *name != "README.md" || !flags.dir.join(name).exists());
    let files = match &flags.schema {
        Some(schema) => own_suite(flags, schema)?,
        None => starter.map(|(name, text)| ((*name).to_owned(), text.as_bytes().to_vec())).collect(),
    };
    write_new(&flags.dir, &files)?;
    let folder = console::path(&flags.dir);
    let suite = Suite::load(&flags.dir, &Options::default())
        .map_err(|problems| format!("the suite was written to {folder}, but must be mended there: {problems}"))?;
    suite.warnings.iter().for_each(console::warn);
    console::say(format!("Wrote a suite of {} to {folder}.", count(suite.planned_tasks().len(), "task")));
    if flags.tasks.is_some()
        && suite.planned_tasks().iter().all(|index| suite.task(*index).0.labels == Default::default())
    {
        console::warn(
            "no task has a label, so only structure will be judged; a column of labels is named expect.FIELD",
        );
    }
    if flags.schema.is_some() {
        console::say("Say in its system.md what the model is to do.");
    }
    console::say(format!("Next:\n  repeval validate {folder}\n  repeval run {folder}"));
    Ok(Exit::Done)
}

fn own_suite(flags: &Flags, schema: &Path) -> Result<Named, Failure> {
    let (contract, _) = repeval_suite::load_contract(schema)?;
    let mut files = Named::new();
    // A file that lies in the folder already is used where it is.
    let mut place = |path: Option<&Path>, name: String, bytes: Vec<u8>| {
        let is_there = path.is_some_and(|path| crate::locate::is_same_file(&flags.dir.join(&name), path));
        files.extend((!is_there).then(|| (name.clone(), bytes)));
        json!(name).to_string()
    };
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let schema = place(Some(schema), name_of(schema), format!("{:#}\n", contract.schema().value).into());
    let (tasks, inputs) = match flags
        .tasks
        .as_deref()
        .map(|path| Ok::<_, Failure>((path, survey_tasks(path, &contract)?)))
        .transpose()?
    {
        None => (place(None, "tasks.jsonl".to_owned(), OWN_TASKS.into()), vec!["text".to_owned()]),
        Some((_, Survey { inputs, converted: Some((columns, lines)) })) => {
            console::say(format!(
                "These columns are named like the schema's fields, so they became labels, in tasks.jsonl: {}",
                columns.join(", ")
            ));
            (place(None, "tasks.jsonl".to_owned(), lines.into()), inputs)
        }
        Some((path, Survey { inputs, .. })) => {
            let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            (place(Some(path), name_of(path), bytes), inputs)
        }
    };
    if !inputs.is_empty() {
        console::say(format!("The prompt shows the model: {}", inputs.join(", ")));
    }
    let folder = std::path::absolute(&flags.dir).unwrap_or_default();
    let name = folder.file_name().map_or("suite".into(), |name| name.to_string_lossy());
    let manifest = format!("format = 1\nname = {}\n{OWN_MANIFEST}schema = {schema}\ntasks = {tasks}\n", json!(name));
    let texts = [
        ("suite.toml", manifest),
        ("system.md", OWN_SYSTEM.into()),
        ("prompt.md", prompt(&inputs)),
        ("verifier.toml", OWN_VERIFIER.into()),
    ];
    files.extend(texts.map(|(name, text)| (name.to_owned(), text.into_bytes())));
    Ok(files)
}

fn prompt(inputs: &[String]) -> String {
    let is_word = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let value = |key: &str| {
        if is_word(key) { format!("{{{{ input.{key} }}}}\n") } else { format!("{{{{ input[{}] }}}}\n", json!(key)) }
    };
    match inputs {
        [] => "{{ input }}\n".to_owned(),
        [only] => value(only),
        several => several.iter().map(|key| format!("{}: {}", key.replace('{', "("), value(key))).collect(),
    }
}

/// Writes nothing if any of the files exists.
fn write_new(folder: &Path, files: &Named) -> Result<(), Failure> {
    if let Some(path) = files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(format!("{} already exists, so nothing was written; choose another folder", path.display()).into());
    }
    let write = || {
        fs::create_dir_all(folder)?;
        files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
    };
    Ok(write().map_err(|error| format!("cannot write to {}: {error}", folder.display()))?)
}
