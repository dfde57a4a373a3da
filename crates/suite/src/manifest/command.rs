//! `run`, `files` and `timeout_s`: a command that a tool or a verifier runs.

use repeval_core::{Command, FrozenFile};

use crate::files::Files;
use crate::files::paths::{relative_to, tidy};
use crate::toml_items::{Item, Table};

const DEFAULT_TIMEOUT_S: f64 = 30.0;

/// Paths are relative to the file `origin`. An argument that names a file brings it along.
pub(crate) fn read(table: &Table<'_>, origin: &str, files: &Files) -> Command {
    let arguments = table.require("run").map(read_run).unwrap_or_default();

    let mut needed = arguments.clone();
    needed.retain(|argument| names_a_file(*argument, origin, files));
    needed.extend(table.list("files"));
    let mut frozen: Vec<FrozenFile> = Vec::new();
    for item in needed {
        if let Some(file) = freeze(item, origin, files) {
            frozen.retain(|earlier| earlier.path != file.path);
            frozen.push(file);
        }
    }

    let run = arguments.into_iter().filter_map(read_argument).collect();
    let timeout_s = table.get("timeout_s").and_then(Item::seconds_above_zero);
    Command {
        run,
        files: frozen,
        timeout_s: timeout_s.unwrap_or(DEFAULT_TIMEOUT_S),
    }
}

/// For a program that runs among its own files, so that none is frozen.
pub(super) fn read_arguments(run: Item<'_>) -> Vec<String> {
    read_run(run)
        .into_iter()
        .filter_map(read_argument)
        .collect()
}

/// The program and its arguments.
fn read_run(run: Item<'_>) -> Vec<Item<'_>> {
    let arguments = run.list();
    if run.is_list() && arguments.is_empty() {
        run.error("`run` needs a program, as in [\"python3\", \"tool.py\"]");
    }
    arguments
}

/// Unlike other text, an argument may be empty.
fn read_argument(item: Item<'_>) -> Option<String> {
    match item.as_str() {
        Some(text) => Some(text.to_owned()),
        None => item.text(),
    }
}

fn names_a_file(argument: Item<'_>, origin: &str, files: &Files) -> bool {
    argument
        .as_str()
        .is_some_and(|name| stays_below(name) && files.exists(&relative_to(origin, name)))
}

fn stays_below(path: &str) -> bool {
    !path.starts_with('/') && !tidy(path).starts_with("..")
}

/// The file that `item` names, under the path by which the command knows it.
fn freeze(item: Item<'_>, origin: &str, files: &Files) -> Option<FrozenFile> {
    let name = item.text()?;
    if !stays_below(&name) {
        item.error(format!(
            "`{name}` must lie in or below the folder of this file"
        ));
        return None;
    }
    let content = item.check(files.freeze(&relative_to(origin, &name)))?;
    Some(FrozenFile {
        path: tidy(&name),
        ..content.file
    })
}
