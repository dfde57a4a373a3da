//! A scratch project with a small suite, and ways to run the binary in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const SCHEMA: &str = r#"{"type":"object","required":["team"],"properties":{"team":{"enum":["billing","sales"]},"about":{"type":"string"}},"additionalProperties":false}"#;
pub(crate) const RIGHT: &str = r#"{"team":"billing"}"#;
pub(crate) const WRONG: &str = r#"{"team":"sales"}"#;
pub(crate) const RUN: &str = "run suite --out run.db";
pub(crate) const FAMILY: &str =
    "[families.tickets]\nprompt = 'prompt.md'\nschema = 'schema.json'\ntasks = 'tasks.jsonl'\n";

pub(crate) struct Project(TempDir);

pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Tasks `t0`, `t1`, … that all expect `billing`, with one model, `m`, at the simulator.
    pub(crate) fn new(simulator: &Simulator, tasks: usize) -> Self {
        let project = Self::empty();
        project
            .write("suite/prompt.md", "Route <{{ input.text }}> as JSON.\n")
            .write("suite/schema.json", SCHEMA);
        let task = |number| json!({ "id": format!("t{number}"), "input": { "text": format!("t{number}") }, "expect": { "team": "billing" } });
        project.write_lines("suite/tasks.jsonl", (0..tasks).map(task));
        project.manifest("", &model("m", simulator, ""));
        project
    }

    /// `top` has keys of the top level, and `rest` follows the family.
    pub(crate) fn manifest(&self, top: &str, rest: &str) -> &Self {
        self.write(
            "suite/suite.toml",
            format!("format = 1\nname = 'test'\n{top}\n{FAMILY}{rest}\n"),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) -> &Self {
        self.write(
            name,
            lines
                .into_iter()
                .map(|line| format!("{line}\n"))
                .collect::<String>(),
        )
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to))
    }

    /// With no key, proxy or model cache of the machine that runs the tests.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        self.program(
            env!("CARGO_BIN_EXE_repeval"),
            &arguments.split_whitespace().collect::<Vec<_>>(),
        )
    }

    pub(crate) fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env_clear();
        command
            .env("PATH", "/usr/local/bin:/usr/bin:/bin")
            .env("HOME", self.0.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, arguments: &str) -> Output {
        Output::of(self.spawn(arguments)).exits(code)
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Output {
        self.exits(0, arguments)
    }

    /// A table of `run.db`. `table` may be followed by more flags.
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

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("run.db")).unwrap()
    }

    #[track_caller]
    pub(crate) fn query<T: rusqlite::types::FromSql>(&self, sql: &str) -> T {
        self.database()
            .query_row(sql, [], |row| row.get(0))
            .unwrap()
    }

    #[track_caller]
    pub(crate) fn count(&self, from: &str) -> usize {
        self.query(&format!("SELECT count(*) FROM {from}"))
    }
}

impl Output {
    pub(crate) fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// On stderr.
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "stderr lacks {words:?}:\n{}",
            self.stderr
        );
        self
    }

    /// On stdout, however it is wrapped or padded.
    #[track_caller]
    pub(crate) fn prints(self, words: &str) -> Self {
        let squeezed = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            squeezed.contains(words),
            "stdout lacks {words:?}:\n{}",
            self.stdout
        );
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

pub(crate) fn model(name: &str, simulator: &Simulator, more: &str) -> String {
    model_of("openai-compatible", name, simulator, more)
}

pub(crate) fn model_of(provider: &str, name: &str, simulator: &Simulator, more: &str) -> String {
    format!(
        "[models.{name}]\nprovider = '{provider}'\nmodel = '{name}-id'\nbase_url = '{}'\n{more}\n",
        simulator.base_url()
    )
}

pub(crate) fn always_right() -> Simulator {
    Simulator::start(|request| request.reply(RIGHT))
}

/// The number of the task that a request is for.
pub(crate) fn task_of(request: &Request) -> usize {
    request
        .body
        .split_once("<t")
        .unwrap()
        .1
        .split_once('>')
        .unwrap()
        .0
        .parse()
        .unwrap()
}

/// A transient error that asks for next to no wait.
pub(crate) fn busy(status: u16) -> Response {
    Response::error(status, "busy").header("retry-after-ms", "1")
}

/// Sorted, each once.
pub(crate) fn causes(trial: &Value) -> Vec<&str> {
    let mut causes: Vec<_> = trial["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["cause"].as_str().unwrap())
        .collect();
    causes.sort_unstable();
    causes.dedup();
    causes
}

/// The named fields of a row, as one line.
pub(crate) fn fields(row: &Value, names: &str) -> String {
    let field = |name| {
        row[name]
            .as_str()
            .map_or_else(|| row[name].to_string(), str::to_owned)
    };
    names.split(' ').map(field).collect::<Vec<_>>().join(" ")
}

/// The limit only ends a test that hangs.
#[track_caller]
pub(crate) fn wait_until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Holds the simulator's replies back until a test lets them go.
#[derive(Clone, Default)]
pub(crate) struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub(crate) fn wait(&self) {
        drop(self.0.1.wait_timeout_while(
            self.0.0.lock().unwrap(),
            Duration::from_secs(60),
            |open| !*open,
        ));
    }

    pub(crate) fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}

/// Answers the first `free` requests at once, and the others when the latch opens.
pub(crate) fn latched(free: usize) -> (Simulator, Latch) {
    let latch = Latch::default();
    let held = latch.clone();
    let simulator = Simulator::start(move |request| {
        if request.number >= free {
            held.wait();
        }
        request.reply(RIGHT)
    });
    (simulator, latch)
}

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

pub(crate) fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
