//! A verifier in any language: one long-lived process, with one line of JSON each way for each
//! trial.

use std::io;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Mutex, PoisonError};

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Layer, Word, pointer};
use serde::Deserialize;
use serde_json::Value;

use super::QUOTED_CHARACTERS;
use super::line_process::LineProcess;
use super::program::Program;

/// A command that hangs on every trial would otherwise cost its timeout for each.
const TIMEOUTS_BEFORE_GIVING_UP: u32 = 3;
const QUOTED_OF_AN_ANSWER: usize = 120;
/// Commands that are older than these causes may use their names for causes of their own.
const OPEN_TO_COMMANDS: [Cause; 2] = [Cause::NoAnswer, Cause::KeyOrder];

pub(crate) struct VerifierProcess {
    program: Program,
    layer: Layer,
    state: Mutex<State>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error("the command could not start: {0}")]
    Start(io::Error),
    #[error(
        "the command gave no answer within {timeout_s} s; \
         it must print and flush one line for each line that it reads"
    )]
    Timeout { timeout_s: f64 },
    #[error("the command ended without an answer: {last_words}")]
    Ended { last_words: String },
    #[error(
        "the command must answer {{\"trial\": …, \"findings\": […]}}, \
         but printed {printed:?} ({error})"
    )]
    Misshapen {
        printed: String,
        error: serde_json::Error,
    },
    #[error("the command answered for the trial {answered}, not for {asked}")]
    OtherTrial { answered: Value, asked: String },
    #[error("the command gave a `path` that is not a JSON pointer")]
    BadPath,
}

#[derive(Default)]
struct State {
    running: Option<LineProcess>,
    timeouts_in_a_row: u32,
}

#[derive(Deserialize)]
struct Printed {
    trial: Value,
    findings: Option<Vec<Reported>>,
    scores: Option<Value>,
}

/// What the command says of one trial.
pub(crate) struct Answer {
    pub(crate) findings: Vec<Finding>,
    pub(crate) scores: Option<Value>,
}

#[derive(Deserialize)]
struct Reported {
    cause: Option<String>,
    #[serde(alias = "name")]
    rule: Option<String>,
    path: Option<String>,
    message: Option<String>,
}

impl Printed {
    /// A command that gives scores need not give findings.
    fn parse(line: &str) -> Result<Self, serde_json::Error> {
        let printed: Self = serde_json::from_str(line)?;
        if printed.findings.is_none() && printed.scores.is_none() {
            return Err(serde::de::Error::missing_field("findings"));
        }
        Ok(printed)
    }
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
    pub(crate) fn ask(&self, trial: &str, question: &Value) -> Result<Answer, CommandError> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = self
            .exchange(&mut state, &question.to_string())
            .and_then(|line| self.read_answer(trial, &line));
        if answer.is_err() {
            // It may be a line ahead or behind now.
            state.running = None;
        }
        answer
    }

    fn exchange(&self, state: &mut State, question: &str) -> Result<String, CommandError> {
        let timeout_s = self.program.command.timeout_s;
        if state.timeouts_in_a_row == TIMEOUTS_BEFORE_GIVING_UP {
            return Err(CommandError::Timeout { timeout_s });
        }
        let is_fresh = state.running.is_none();
        let running = match &mut state.running {
            Some(running) => running,
            none => none.insert(LineProcess::start(&self.program).map_err(CommandError::Start)?),
        };
        match running.ask(question, self.program.timeout()) {
            Ok(line) => {
                state.timeouts_in_a_row = 0;
                Ok(line)
            }
            Err(RecvTimeoutError::Timeout) => {
                state.timeouts_in_a_row += 1;
                Err(CommandError::Timeout { timeout_s })
            }
            Err(RecvTimeoutError::Disconnected) if is_fresh => {
                let last_words = match running.last_words() {
                    Some(line) => excerpt(&line, QUOTED_CHARACTERS).into_owned(),
                    None => "it printed no error".to_owned(),
                };
                Err(CommandError::Ended { last_words })
            }
            // A command may well answer one line and exit.
            Err(RecvTimeoutError::Disconnected) => {
                state.running = None;
                self.exchange(state, question)
            }
        }
    }

    fn read_answer(&self, trial: &str, line: &str) -> Result<Answer, CommandError> {
        let answer = Printed::parse(line).map_err(|error| {
            let printed = excerpt(line, QUOTED_OF_AN_ANSWER).into_owned();
            CommandError::Misshapen { printed, error }
        })?;
        if answer.trial != trial {
            return Err(CommandError::OtherTrial {
                answered: answer.trial,
                asked: trial.to_owned(),
            });
        }
        let reported = answer.findings.into_iter().flatten();
        let findings = reported.map(|reported| self.finding(reported));
        Ok(Answer {
            findings: findings.collect::<Result<_, _>>()?,
            scores: answer.scores,
        })
    }

    fn finding(&self, reported: Reported) -> Result<Finding, CommandError> {
        let path = reported.path.unwrap_or_default();
        if !pointer::is_valid(&path) {
            return Err(CommandError::BadPath);
        }
        let message = reported.message.unwrap_or_default();
        if let Some(cause) = reported.cause.as_deref().and_then(Cause::parse)
            && cause.layer().is_some()
            && !OPEN_TO_COMMANDS.contains(&cause)
        {
            return Ok(Finding::new(cause, path, message).in_layer(self.layer));
        }
        // A cause of the command's own is a rule of that name.
        let own_cause = reported.cause.filter(|cause| cause != Cause::Rule.as_str());
        let rule = reported.rule.or(own_cause).unwrap_or_else(|| self.name());
        let finding = Finding::new(Cause::Rule, path, message);
        Ok(finding.in_layer(self.layer).of_rule(&rule))
    }
}
