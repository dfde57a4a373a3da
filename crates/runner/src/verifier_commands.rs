//! A verifier in any language: one long-lived process, with one line of JSON each way for each trial.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Layer, Word, pointer};
use serde::Deserialize;
use serde_json::Value;

use crate::process::{Program, kill_group};

const MAX_LINE_BYTES: u64 = 4 << 20;
/// A command that hangs on every trial would otherwise cost its timeout for each.
const TIMEOUTS_BEFORE_GIVING_UP: u32 = 3;

pub(crate) struct VerifierProcess {
    program: Program,
    layer: Layer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: Option<Running>,
    timeouts_in_a_row: u32,
}

struct Running {
    child: Child,
    questions: Sender<String>,
    answers: Receiver<String>,
    last_error_line: Option<JoinHandle<String>>,
}

#[derive(Deserialize)]
struct Answer {
    trial: Value,
    findings: Vec<Reported>,
}

#[derive(Deserialize)]
struct Reported {
    cause: Option<String>,
    #[serde(alias = "name")]
    rule: Option<String>,
    path: Option<String>,
    message: Option<String>,
}

impl VerifierProcess {
    pub(crate) fn new(program: Program, layer: Layer) -> Self {
        Self {
            program,
            layer,
            state: Mutex::default(),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.program.command.run.join(" ")
    }

    /// Blocks until the command has answered `question`, which is about `trial`.
    pub(crate) fn ask(&self, trial: &str, question: &Value) -> Result<Vec<Finding>, String> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let findings = self
            .exchange(&mut state, &format!("{question}\n"))
            .and_then(|line| self.read_answer(trial, &line));
        if findings.is_err() {
            // It may be a line ahead or behind now.
            state.running = None;
        }
        findings.map_err(|reason| format!("the command {reason}"))
    }

    fn exchange(&self, state: &mut State, question: &str) -> Result<String, String> {
        let timeout_s = self.program.command.timeout_s;
        let late = format!(
            "gave no answer within {timeout_s} s; it must print and flush one line for each line that it reads"
        );
        if state.timeouts_in_a_row == TIMEOUTS_BEFORE_GIVING_UP {
            return Err(late);
        }
        let is_fresh = state.running.is_none();
        let running = match &mut state.running {
            Some(running) => running,
            none => none.insert(
                Running::start(&self.program)
                    .map_err(|error| format!("could not start: {error}"))?,
            ),
        };
        let _ = running.questions.send(question.to_owned());
        match running
            .answers
            .recv_timeout(Duration::try_from_secs_f64(timeout_s).unwrap_or_default())
        {
            Ok(line) => {
                state.timeouts_in_a_row = 0;
                Ok(line)
            }
            Err(RecvTimeoutError::Timeout) => {
                state.timeouts_in_a_row += 1;
                Err(late)
            }
            Err(RecvTimeoutError::Disconnected) if is_fresh => {
                Err(format!("ended without an answer: {}", running.end()))
            }
            // A command may well answer one line and exit.
            Err(RecvTimeoutError::Disconnected) => {
                state.running = None;
                self.exchange(state, question)
            }
        }
    }

    fn read_answer(&self, trial: &str, line: &str) -> Result<Vec<Finding>, String> {
        let answer: Answer = serde_json::from_str(line).map_err(|error| {
            format!(
                "must answer {{\"trial\": …, \"findings\": […]}}, but printed {:?} ({error})",
                excerpt(line, 120)
            )
        })?;
        if answer.trial != trial {
            return Err(format!(
                "answered for the trial {}, not for {trial}",
                answer.trial
            ));
        }
        let finding = |Reported {
                           cause,
                           rule,
                           path,
                           message,
                       }| {
            let path = Some(path.unwrap_or_default()).filter(|path| pointer::is_valid(path));
            let path = path.ok_or("gave a `path` that is not a JSON pointer")?;
            let finding = |cause| {
                Finding::new(cause, &path, message.clone().unwrap_or_default()).in_layer(self.layer)
            };
            // A cause of the command's own is a rule of that name.
            Ok(match cause.as_deref().and_then(Cause::parse) {
                Some(known) if known.layer().is_some() => finding(known),
                _ => finding(Cause::Rule).of_rule(
                    &rule
                        .or(cause.filter(|cause| cause != "rule"))
                        .unwrap_or_else(|| self.name()),
                ),
            })
        };
        answer.findings.into_iter().map(finding).collect()
    }
}

impl Running {
    /// Each stream has a thread, so that no full pipe can block past the timeout.
    fn start(program: &Program) -> std::io::Result<Self> {
        let mut child = program.process().spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(std::io::Error::other("its streams are not piped"));
        };
        let ((questions, asked), (answered, answers)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(1));
        thread::spawn(move || {
            asked
                .iter()
                .try_for_each(|question| stdin.write_all(question.as_bytes()))
        });
        thread::spawn(move || lines(stdout).try_for_each(|line| answered.send(line)));
        let last_error_line = Some(thread::spawn(move || {
            lines(stderr).last().unwrap_or_default()
        }));
        Ok(Self {
            child,
            questions,
            answers,
            last_error_line,
        })
    }

    /// Returns the last thing that it printed on stderr.
    fn end(&mut self) -> String {
        kill_group(self.child.id());
        let _ = self.child.kill();
        let line = self
            .last_error_line
            .take()
            .and_then(|reader| reader.join().ok());
        excerpt(
            &line
                .filter(|line| !line.is_empty())
                .unwrap_or_else(|| "it printed no error".to_owned()),
            300,
        )
        .into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        kill_group(self.child.id());
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Those that are not blank.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut reader = BufReader::new(stream);
    let next = move || {
        let mut line = Vec::new();
        let length = reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .ok()?;
        (length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
    };
    std::iter::from_fn(next).filter(|line| !line.is_empty())
}
