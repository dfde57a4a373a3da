//! A scratch folder with a small suite, and ways to run the binary in it.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use repeval_simulator::Simulator;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{FAMILY, Output, fields, model, unindent};

/// It has no spaces, so it is also the text that a request carries.
pub(crate) const SCHEMA: &str = concat!(
    r#"{"type":"object","required":["team"],"#,
    r#""properties":{"team":{"enum":["billing","sales"]},"about":{"type":"string"}},"#,
    r#""additionalProperties":false}"#,
);
pub(crate) const RUN: &str = "run suite --out run.db";

pub(crate) struct Project {
    folder: TempDir,
}

/// Setting up, and the files.
impl Project {
    pub(crate) fn empty() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// Tasks `t0`, `t1`, … that all expect `billing`, with one model, `m`, at the simulator.
    pub(crate) fn new(simulator: &Simulator, tasks: usize) -> Self {
        let project = Self::empty();
        project
            .write("suite/prompt.md", "Route <{{ input.text }}> as JSON.\n")
            .write("suite/schema.json", SCHEMA)
            .write_lines("suite/tasks.jsonl", (0..tasks).map(billing_task))
            .manifest("", &model("m", simulator, ""));
        project
    }

    /// Writes `suite.toml`. `top` has keys of the top level. `rest` follows the family, so it may
    /// start with more of the family's keys.
    pub(crate) fn manifest(&self, top: &str, rest: &str) -> &Self {
        let manifest = format!(
            "\
format = 1
name = 'test'
{top}
{FAMILY}{rest}
"
        );
        self.write("suite/suite.toml", manifest)
    }

    /// Moves a task to the `dev` split, which a preflight uses and a run leaves out.
    pub(crate) fn set_aside_for_dev(&self, task: &str) -> &Self {
        let id = format!(r#""id":"{task}""#);
        self.edit("suite/tasks.jsonl", &id, &format!(r#"{id},"split":"dev""#))
    }

    /// Makes a task of `new` expect `WRONG`'s team.
    pub(crate) fn relabel_as_sales(&self, task: &str) -> &Self {
        let label = format!(r#""{task}"}},"expect":{{"team":"billing"}}"#);
        self.edit(
            "suite/tasks.jsonl",
            &label,
            &label.replace("billing", "sales"),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// `text` is laid out as `unindent` wants it.
    pub(crate) fn write_text(&self, name: &str, text: &str) -> &Self {
        self.write(name, unindent(text))
    }

    pub(crate) fn write_json(&self, name: &str, value: &Value) -> &Self {
        self.write(name, value.to_string())
    }

    pub(crate) fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) -> &Self {
        let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
        self.write(name, text)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Replaces every `from`, of which there must be one.
    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replace(from, to))
    }
}

/// Running the binary. Its `arguments` are parted at spaces, and know no quoting.
impl Project {
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let arguments: Vec<_> = arguments.split_whitespace().collect();
        self.program(env!("CARGO_BIN_EXE_repeval"), &arguments)
    }

    /// With no key, proxy or model cache of the machine that runs the tests.
    pub(crate) fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", "/usr/local/bin:/usr/bin:/bin")
            .env("HOME", self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// A process that has ended may linger as a zombie, where nothing reaps orphans.
    pub(crate) fn has_ended(&self, process_id: &str) -> bool {
        let state = self
            .program("ps", &["-o", "state=", "-p", process_id])
            .output();
        matches!(state.unwrap().stdout.first(), None | Some(b'Z'))
    }

    pub(crate) fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    /// Runs the binary to its end, with a variable in its environment.
    pub(crate) fn with_variable(
        &self,
        name: &str,
        value: impl AsRef<OsStr>,
        arguments: &str,
    ) -> Output {
        Output::of(self.command(arguments).env(name, value).spawn().unwrap())
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, arguments: &str) -> Output {
        Output::of(self.spawn(arguments)).exits(code)
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Output {
        self.exits(0, arguments)
    }
}

/// Reading `run.db`.
impl Project {
    /// An exported table. `table` may be followed by more flags.
    #[track_caller]
    pub(crate) fn rows(&self, table: &str) -> Vec<Value> {
        self.ok(&format!("export run.db --format jsonl --table {table}"))
            .lines()
    }

    /// The first trial of a task.
    #[track_caller]
    pub(crate) fn trial(&self, task: &str) -> Value {
        self.rows("trials")
            .into_iter()
            .find(|trial| trial["task"] == task)
            .unwrap()
    }

    /// The trials as a scoring judges them, sorted by the ids of their tasks as text.
    #[track_caller]
    pub(crate) fn trials_by_task(&self, scoring: &str) -> Vec<Value> {
        let mut trials = self.rows(&format!("trials --scoring {scoring}"));
        trials.sort_by_key(|trial| fields(trial, "task"));
        trials
    }

    /// The first row of the report.
    #[track_caller]
    pub(crate) fn report_row(&self) -> Value {
        self.ok("report run.db --format json").json()["rows"][0].take()
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("run.db")).unwrap()
    }

    /// The first column of the first row.
    #[track_caller]
    pub(crate) fn query<T: rusqlite::types::FromSql>(&self, sql: &str) -> T {
        self.database()
            .query_row(sql, [], |row| row.get(0))
            .unwrap()
    }

    /// `from` is a view, which a `WHERE` may follow.
    #[track_caller]
    pub(crate) fn count(&self, from: &str) -> usize {
        self.query(&format!("SELECT count(*) FROM {from}"))
    }
}

fn billing_task(number: usize) -> Value {
    let id = format!("t{number}");
    json!({ "id": id, "input": { "text": id }, "expect": { "team": "billing" } })
}
