//! The tasks of a new suite: the user's own file, which stays their source, or else an example.

use std::fs;
use std::path::{Path, PathBuf};

use repeval_core::{Blank, ColumnMapping, SheetSettings};
use repeval_scorer::Contract;
use repeval_suite::{Shared, share_with_suite, survey_tasks};
use serde_json::json;

use super::{InitError, NewFile, file_name};
use crate::event::{Note, Warning};
use crate::{Error, Events};

const EXAMPLE_FILE: &str = "tasks.jsonl";
const EXAMPLE_TASKS: &str = include_str!("../../../own/tasks.jsonl");
/// The one input that the example tasks have.
const EXAMPLE_INPUT: &str = "text";

/// A sheet, a log or a file of tasks that the user has.
pub struct TaskFile {
    pub path: PathBuf,
    /// What the user has said of it. The rest is guessed.
    pub settings: SheetSettings,
}

pub(super) struct Tasks {
    /// `None` for the example.
    path: Option<PathBuf>,
    settings: SheetSettings,
    /// The keys of each task's input. Empty where it is to be shown whole.
    pub(super) inputs: Vec<String>,
}

impl Tasks {
    /// Reads the file, and tells what was made of it. Nothing is written yet.
    pub(super) fn survey(
        file: Option<&TaskFile>,
        contract: &Contract,
        events: &Events,
    ) -> Result<Self, Error> {
        let Some(file) = file else {
            return Ok(Self {
                path: None,
                settings: SheetSettings::default(),
                inputs: vec![EXAMPLE_INPUT.to_owned()],
            });
        };
        let survey = survey_tasks(&file.path, Some(contract), &file.settings)?;
        events.note(Note::Surveyed(Box::new(survey.clone())));
        if !survey.unlabelled.is_empty() {
            events.warn(Warning::UnlabelledFields(survey.unlabelled));
        }
        Ok(Self {
            path: Some(file.path.clone()),
            settings: survey.settings,
            inputs: survey.inputs,
        })
    }

    /// Gives the suite in `folder` its tasks, adding to `files` if it needs one for them. Returns
    /// the lines of its family that say where they are and how they are read.
    pub(super) fn attach(
        &self,
        folder: &Path,
        files: &mut Vec<NewFile>,
        events: &Events,
    ) -> Result<String, InitError> {
        let name = match &self.path {
            Some(path) => share_or_copy(path, folder, files, events)?,
            None => {
                files.push(NewFile::new(EXAMPLE_FILE, EXAMPLE_TASKS));
                EXAMPLE_FILE.to_owned()
            }
        };
        // A string in JSON is also one in TOML.
        let mut lines = vec![format!("tasks = {}", json!(name))];
        lines.extend(settings_lines(&self.settings));
        Ok(lines.join("\n") + "\n")
    }
}

/// The file's name in the manifest. It is copied only if it lies where no note can be left.
fn share_or_copy(
    path: &Path,
    folder: &Path,
    files: &mut Vec<NewFile>,
    events: &Events,
) -> Result<String, InitError> {
    super::create_folder(folder)?;
    if let Ok(Shared { name, note }) = share_with_suite(path, folder) {
        let tasks = path.to_owned();
        events.note(Note::TasksStayIn { tasks, note });
        return Ok(name);
    }
    let bytes = fs::read(path).map_err(|source| InitError::Read {
        path: path.to_owned(),
        source,
    })?;
    let name = file_name(path);
    events.note(Note::TasksCopiedTo(folder.join(&name)));
    files.push(NewFile::new(&name, bytes));
    Ok(name)
}

fn settings_lines(settings: &SheetSettings) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(name) = &settings.name {
        lines.push(format!("sheet = {}", json!(name)));
    }
    if settings.blank != Blank::default() {
        lines.push(format!("blank = {}", json!(settings.blank)));
    }
    if settings.skip_duplicates {
        lines.push("skip_duplicates = true".to_owned());
    }
    let (ignored, read): (Vec<_>, Vec<_>) =
        settings.columns.iter().partition(|each| each.is_ignored());
    if !read.is_empty() {
        lines.push("\n# The column that each part of a task comes from. No other is read.".into());
    }
    for mapping in &read {
        let key = toml_key(&mapping.key, &read);
        lines.push(format!("columns.{key} = {}", json!(mapping.column)));
    }
    if !ignored.is_empty() {
        let titles: Vec<_> = ignored
            .iter()
            .map(|each| json!(each.column).to_string())
            .collect();
        lines.push(format!("columns.ignore = [{}]", titles.join(", ")));
    }
    lines
}

/// In quotes if it has odd characters, or lies below another key, which TOML would not allow.
fn toml_key(key: &str, all: &[&ColumnMapping]) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_below = |other: &&ColumnMapping| key.starts_with(&format!("{}.", other.key));
    if key.chars().all(is_bare) && !all.iter().any(is_below) {
        key.to_owned()
    } else {
        json!(key).to_string()
    }
}
