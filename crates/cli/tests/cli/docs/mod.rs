//! The examples in the README, the manual and each command's help.

mod commands;
mod help;
mod links;
mod manifests;
mod queries;
mod sessions;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Output, Project, repository};

/// The README, or a page of the manual.
struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    /// The README, the notes for contributors, and every page in or below `docs/`.
    fn all() -> Vec<Self> {
        let mut paths = vec![repository("README.md"), repository("CONTRIBUTING.md")];
        collect_markdown(&repository("docs"), &mut paths);
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        Self { path, text }
    }

    /// The text of each code block in this language.
    fn blocks(&self, language: &str) -> Vec<&str> {
        let opening = format!("\n```{language}\n");
        self.text
            .split(&opening)
            .skip(1)
            .map(|rest| rest.split_once("\n```\n").unwrap().0)
            .collect()
    }

    /// The lines of all code blocks in this language.
    fn lines(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks(language).into_iter().flat_map(str::lines)
    }
}

fn collect_markdown(folder: &Path, paths: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            collect_markdown(&path, paths);
        } else if path.extension().is_some_and(|ending| ending == "md") {
            paths.push(path);
        }
    }
}

/// Runs a line of an example in `folder` of the project, with the binary on the path.
fn run_in_shell(project: &Project, folder: &str, line: &str) -> Output {
    let binaries = Path::new(env!("CARGO_BIN_EXE_repeval")).parent().unwrap();
    // The examples need a Python, wherever this machine keeps it.
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut command = project.program("sh", &["-c", line]);
    command
        .current_dir(project.path(folder))
        .env("PATH", path)
        .env("HF_HUB_OFFLINE", "1")
        // An edit within the same second would not outdate compiled code.
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("SLURM_ARRAY_TASK_ID", "1");
    Output::of(command.spawn().unwrap())
}
