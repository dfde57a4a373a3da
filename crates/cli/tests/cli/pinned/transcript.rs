//! Commands and what they print, as a terminal would show them.

use super::{canonical, pinned_project};
use crate::support::{Output, Project};

/// Runs commands in a pinned project, and records each with its output and its exit code.
pub(super) struct Transcript {
    pub(super) project: Project,
    pub(super) text: String,
}

impl Transcript {
    pub(super) fn new() -> Self {
        Self {
            project: pinned_project(),
            text: String::new(),
        }
    }

    /// Records all that the command prints.
    pub(super) fn whole(&mut self, arguments: &str) {
        let output = self.execute(arguments);
        let shown = canonical_stdout(&output);
        self.record(arguments, &shown, &output);
    }

    /// Records the start of what the command prints, and a hash of all of it.
    pub(super) fn abridged(&mut self, arguments: &str) {
        let output = self.execute(arguments);
        let shown = canonical::abridge(&canonical_stdout(&output));
        self.record(arguments, &shown, &output);
    }

    /// Records the start of the Parquet file that an export writes, and a hash of all its values.
    pub(super) fn parquet(&mut self, export: &str) {
        let arguments = format!("{export} -o table.parquet");
        let output = self.execute(&arguments);
        let table = canonical::parquet(&self.project.path("table.parquet"));
        let shown = canonical::abridge(&canonical::round_floats(&table));
        self.record(&arguments, &shown, &output);
    }

    /// Records a file that a command has written.
    pub(super) fn file(&mut self, name: &str) {
        self.text += &format!("$ cat {name}\n{}\n", self.project.read(name));
    }

    fn execute(&self, arguments: &str) -> Output {
        Output::of(self.project.spawn(arguments))
    }

    fn record(&mut self, arguments: &str, stdout: &str, output: &Output) {
        // A snapshot keeps no carriage return, and a review sheet ends its lines with one.
        let stdout = stdout.replace('\r', "␍");
        self.text += &format!("$ repeval {arguments}\n{stdout}");
        if !output.stderr.is_empty() {
            self.text += &format!("[stderr]\n{}", output.stderr);
        }
        self.text += &format!("[exit {}]\n\n", output.code.unwrap());
    }
}

fn canonical_stdout(output: &Output) -> String {
    let stdout = canonical::round_floats(&output.stdout);
    if stdout.starts_with("<?xml") {
        canonical::junit(&stdout)
    } else if stdout.starts_with("<!doctype html>") {
        canonical::html(&stdout)
    } else {
        stdout
    }
}
