//! Makes a suite's files around the user's own function, command or service.

use std::path::{Path, PathBuf};
use std::{fs, io};

use repeval_core::Entry;
use repeval_runner::ProgramTarget;
use repeval_scorer::Contract;
use repeval_suite::{Survey, check_python_name, seen_from, survey_tasks};
use serde_json::{Value, json};

use super::own::{self, MANIFEST_FILE};
use super::tasks::{TaskFile, Tasks};
use super::{NewFile, check_free, create_folder};
use crate::{Error, Events, calls};

const SCHEMA_FILE: &str = "schema.json";
/// Taken for the interpreter where it exists, and none is named.
const USUAL_ENVIRONMENT: &str = ".venv/bin/python";

/// The user's application, and what there is to test it with. Paths start at the working directory,
/// where it will also run.
pub struct OwnTarget {
    pub kind: TargetKind,
    /// The interpreter of a function, or of a class that gives the schema.
    pub python: Option<String>,
    /// A file, or a Python class as `MODULE:NAME`. Without it, a function says what it returns.
    pub schema: Option<PathBuf>,
    pub tasks: Option<TaskFile>,
}

pub enum TargetKind {
    /// `MODULE:NAME`.
    Function(String),
    Command(Vec<String>),
    Url(String),
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Name(#[from] repeval_suite::NotAPythonName),
    #[error(transparent)]
    Url(#[from] repeval_suite::UrlError),
    #[error(
        "`{subject}` could not be imported with {python}; if that is the wrong interpreter, pass --python: {reason}"
    )]
    Import {
        subject: String,
        python: String,
        reason: String,
    },
    #[error(
        "nothing says which fields the output has; pass --schema with a JSON Schema's file, or with \
         a Pydantic class as MODULE:NAME"
    )]
    NoSchema,
    #[error(
        "the function takes `{field}`, but the tasks' input has only: {}; pass \
         --map input.{field}=COLUMN",
        inputs.join(", ")
    )]
    MissingInput { field: String, inputs: Vec<String> },
    #[error("cannot prepare the suite: {0}")]
    Io(#[from] io::Error),
}

/// What the worker says of a function or a class.
#[derive(Default)]
struct Description {
    /// Null where it does not say.
    schema: Value,
    /// The fields of a function's input, as far as it names them.
    takes: Vec<String>,
    /// Those of them that have no default.
    needs: Vec<String>,
}

pub(super) async fn suite_files(
    target: &OwnTarget,
    folder: &Path,
    events: &Events,
) -> Result<Vec<NewFile>, Error> {
    check_free(
        [MANIFEST_FILE, SCHEMA_FILE, own::VERIFIER_FILE].into_iter(),
        folder,
    )?;
    let python = target.interpreter();
    let function = match &target.kind {
        TargetKind::Function(name) => describe(name, &python).await?,
        TargetKind::Url(url) => {
            repeval_suite::check_url(url).map_err(TargetError::from)?;
            Description::default()
        }
        TargetKind::Command(_) => Description::default(),
    };
    let contract = match &target.schema {
        Some(given) => named_contract(given, &python).await?,
        None => contract_of(&function.schema)?,
    };
    let task_file = match &target.tasks {
        Some(file) => Some(fitted_to(&function, file, &contract)?),
        None => None,
    };
    let tasks = Tasks::survey(task_file.as_ref(), &contract, events)?;

    let mut files = vec![
        NewFile::new(SCHEMA_FILE, format!("{:#}\n", contract.schema().value)),
        NewFile::new(own::VERIFIER_FILE, own::verifier(&contract)),
    ];
    let task_lines = tasks.attach(folder, &mut files, events)?;
    create_folder(folder)?;
    let table = target.table(&python, folder).map_err(TargetError::from)?;
    let manifest = format!(
        "{}repeats = 3\nverifier = \"verifier.toml\"\n\n[models.app]\n{table}\n\n\
         [families.tasks]\nschema = \"{SCHEMA_FILE}\"\n{task_lines}",
        own::heading(folder)
    );
    files.push(NewFile::new(MANIFEST_FILE, manifest));
    Ok(files)
}

impl OwnTarget {
    fn interpreter(&self) -> String {
        let usual = match Path::new(USUAL_ENVIRONMENT).is_file() {
            true => USUAL_ENVIRONMENT,
            false => Entry::DEFAULT_PYTHON,
        };
        self.python.as_deref().unwrap_or(usual).to_owned()
    }

    /// Its keys in the manifest. A string or a list in JSON is also one in TOML.
    fn table(&self, python: &str, folder: &Path) -> io::Result<String> {
        let mut lines = match &self.kind {
            TargetKind::Function(name) => vec![
                "provider = \"python\"".to_owned(),
                format!("function = {}", json!(name)),
                format!("python = {}", json!(python)),
                version_line(name),
            ],
            TargetKind::Command(run) => vec![
                "provider = \"command\"".to_owned(),
                format!("run = {}", json!(run)),
                "# keep_alive = true   # if it answers line after line".to_owned(),
                "# version = { files = [\"src/**\"] }".to_owned(),
            ],
            TargetKind::Url(url) => return Ok(service_table(url)),
        };
        let here = seen_from(&folder.canonicalize()?, &Path::new(".").canonicalize()?);
        if !here.is_empty() {
            lines.insert(1, format!("folder = {}", json!(here)));
        }
        Ok(lines.join("\n"))
    }
}

fn service_table(url: &str) -> String {
    let lines = [
        "provider = \"http\"",
        &format!("url = {}", json!(url)),
        "# Each task's input is sent as JSON, and the whole body is the output, unless you say:",
        "# body = { ticket = \"{{ input.text }}\" }",
        "# reply = { output = \"/result\", cost_usd = \"/meta/cost\" }",
        "# version = { env = \"GIT_SHA\" }",
    ];
    lines.join("\n")
}

/// By the function's package, or else by the modules beside it.
fn version_line(function: &str) -> String {
    let top = function.split(['.', ':']).next().unwrap_or_default();
    let pattern = if Path::new(top).is_dir() {
        format!("{top}/**/*.py")
    } else if Path::new(top).with_extension("py").is_file() {
        "*.py".to_owned()
    } else {
        return "# version = { env = \"GIT_SHA\" }".to_owned();
    };
    format!(
        "version = {{ files = [{}] }}   # add whatever else it reads, such as prompts",
        json!(pattern)
    )
}

async fn describe(subject: &str, python: &str) -> Result<Description, Error> {
    check_python_name(subject).map_err(TargetError::from)?;
    let surroundings = calls::in_working_directory()?;
    let described = ProgramTarget::describe(python, subject, surroundings).await;
    let described = described.map_err(|fault| TargetError::Import {
        subject: subject.to_owned(),
        python: python.to_owned(),
        reason: fault.message,
    })?;
    Ok(Description {
        schema: described["schema"].clone(),
        takes: serde_json::from_value(described["takes"].clone()).unwrap_or_default(),
        needs: serde_json::from_value(described["needs"].clone()).unwrap_or_default(),
    })
}

async fn named_contract(given: &Path, python: &str) -> Result<Contract, Error> {
    let name = given.to_string_lossy();
    if !given.exists() && check_python_name(&name).is_ok() {
        return contract_of(&describe(&name, python).await?.schema);
    }
    // Its warnings come when the finished suite is loaded.
    Ok(repeval_suite::load_contract(given)?.value)
}

/// A bare `dict` or `str` has a schema too, but one that any output would meet.
fn contract_of(schema: &Value) -> Result<Contract, Error> {
    const TELLING_KEYWORDS: [&str; 5] = ["properties", "items", "$ref", "anyOf", "oneOf"];
    if !TELLING_KEYWORDS.iter().any(|key| schema.get(key).is_some()) {
        return Err(TargetError::NoSchema.into());
    }
    let scratch = tempfile::tempdir().map_err(TargetError::from)?;
    let path = scratch.path().join(SCHEMA_FILE);
    fs::write(&path, schema.to_string()).map_err(TargetError::from)?;
    Ok(repeval_suite::load_contract(&path)?.value)
}

/// Where one field lacks a column and one column lacks a field, they are taken to belong together.
fn fitted_to(
    function: &Description,
    file: &TaskFile,
    contract: &Contract,
) -> Result<TaskFile, Error> {
    let Survey {
        inputs,
        mut settings,
        ..
    } = survey_tasks(&file.path, Some(contract), &file.settings)?;
    let path = file.path.clone();
    let missing = Vec::from_iter(
        function
            .needs
            .iter()
            .filter(|field| !inputs.contains(field)),
    );
    if missing.is_empty() || inputs.is_empty() || settings.columns.is_empty() {
        let settings = file.settings.clone();
        return Ok(TaskFile { path, settings });
    }
    let field = missing[0].clone();
    let mut spare = settings.columns.iter_mut().filter(|column| {
        let input = column.key.strip_prefix("input.");
        input.is_some_and(|input| !function.takes.iter().any(|taken| taken == input))
    });
    match (spare.next(), spare.next()) {
        (Some(only), None) if missing.len() == 1 => only.key = format!("input.{field}"),
        _ => return Err(TargetError::MissingInput { field, inputs }.into()),
    }
    // The others are left to be guessed again, so that the reasons are told.
    settings.columns.retain(|mapping| {
        let mut given = file.settings.columns.iter();
        let is_given = given.any(|own| own.column.eq_ignore_ascii_case(&mapping.column));
        is_given || !mapping.is_ignored()
    });
    Ok(TaskFile { path, settings })
}
