//! The user's own command or Python function as a target.
//!
//! Unlike a tool or a verifier, it is the user's product: it runs in its own folder, with the whole
//! environment. `process` is one running copy, and `log` keeps the end of what that prints.
//! `worker.py` is what calls a function.

mod log;
mod process;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use repeval_core::text::ending;
use repeval_core::{Reply, ReplyPart, json};
use repeval_provider::{
    AnswerLine, Exchange, Fault, FaultKind, Redactor, Request, Sending, Target, read_returned,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use self::process::{Mishap, Process};

const WORKER: &str = include_str!("worker.py");
/// The worker's line once it has imported the function.
const WORKER_IS_READY: &str = r#"{"ready": true}"#;
/// Imports may be slow, and are no part of a call.
const LEAST_TIME_TO_IMPORT: Duration = Duration::from_secs(120);
/// How long idle processes get to end by themselves, once their stdin is closed.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);
/// How much of the log's end a fault quotes.
const QUOTED_OF_A_LOG: usize = 1000;

/// Where and with what a program runs.
pub struct Surroundings {
    pub folder: PathBuf,
    /// Beside those that repeval itself has.
    pub variables: Vec<(String, String)>,
    /// Knows the secrets among both.
    pub redactor: Redactor,
}

pub struct ProgramTarget {
    run: Vec<String>,
    manner: Manner,
    pointers: BTreeMap<ReplyPart, String>,
    surroundings: Surroundings,
    idle: Mutex<Vec<Process>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// A process for each call.
    Once,
    KeptAlive,
    PythonWorker,
}

/// What a process printed in answer, without secrets, and what that says.
struct Answered {
    response: String,
    reply: Result<Reply, Fault>,
}

/// The part of a request that an answer may name.
#[derive(Default, Deserialize)]
struct Asked {
    trial: String,
}

impl ProgramTarget {
    pub fn command(
        run: &[String],
        keep_alive: bool,
        pointers: &BTreeMap<ReplyPart, String>,
        surroundings: Surroundings,
    ) -> Self {
        let manner = if keep_alive {
            Manner::KeptAlive
        } else {
            Manner::Once
        };
        Self {
            run: run.to_vec(),
            manner,
            pointers: pointers.clone(),
            surroundings,
            idle: Mutex::default(),
        }
    }

    /// `function` is `module:name`.
    pub fn python(
        python: &str,
        function: &str,
        pointers: &BTreeMap<ReplyPart, String>,
        surroundings: Surroundings,
    ) -> Self {
        let run = [python, "-c", WORKER, "serve", function].map(str::to_owned);
        let mut target = Self::command(&run, true, pointers, surroundings);
        target.manner = Manner::PythonWorker;
        target
    }

    /// What the worker can tell of `subject`, which is a class or a function, as `module:name`.
    pub async fn describe(
        python: &str,
        subject: &str,
        surroundings: Surroundings,
    ) -> Result<Value, Fault> {
        let run = [python, "-c", WORKER, "describe", subject].map(str::to_owned);
        let worker = Self::command(&run, false, &BTreeMap::new(), surroundings);
        let reply = worker
            .exchange(String::new(), LEAST_TIME_TO_IMPORT)
            .await
            .reply?;
        Ok(serde_json::from_str(&reply.text).unwrap_or_default())
    }

    async fn exchange(&self, request: String, limit: Duration) -> Exchange {
        let line = request + "\n";
        loop {
            let waiting = self.idle().pop();
            let is_fresh = waiting.is_none();
            let mut process = match waiting {
                Some(process) => process,
                None => match self.start(limit).await {
                    Ok(process) => process,
                    Err(fault) => return Exchange::failed(fault),
                },
            };
            let started = Instant::now();
            let outcome = timeout(limit, self.ask(&mut process, &line)).await;
            let latency = Some(started.elapsed());
            let log = process.take_log(&self.surroundings.redactor);

            let fault = match outcome {
                Ok(Ok(Answered { response, reply })) => {
                    if self.manner != Manner::Once {
                        self.idle().push(process);
                    }
                    return Exchange {
                        http_status: None,
                        request_id: None,
                        response: Some(response.into_bytes()),
                        reply,
                        latency,
                        first_token: None,
                        log,
                    };
                }
                // It ended between two trials, which is not this one's doing.
                Ok(Err(Mishap::EndedUnasked(_))) if !is_fresh => continue,
                Ok(Err(mishap @ Mishap::EndedUnasked(_))) => {
                    Fault::new(FaultKind::CannotStart, mishap.to_string())
                }
                Ok(Err(mishap)) => Fault::new(FaultKind::TargetFailed, mishap.to_string()),
                Err(_) => self.hang(limit),
            };
            let fault = quoting(fault, log.as_deref());
            return Exchange {
                latency,
                log,
                ..Exchange::failed(fault)
            };
        }
    }

    async fn start(&self, limit: Duration) -> Result<Process, Fault> {
        let cannot_start = |reason: String| Fault::new(FaultKind::CannotStart, reason);
        let name = self.run.first().map_or("", String::as_str);
        let mut process = Process::start(self.command_line(name)).map_err(|error| {
            let folder = self.surroundings.folder.display();
            cannot_start(format!("`{name}` cannot be started in {folder}: {error}"))
        })?;
        if self.manner != Manner::PythonWorker {
            return Ok(process);
        }
        let limit = limit.max(LEAST_TIME_TO_IMPORT);
        let is_ready = |line: &str| line.trim_end().ends_with(WORKER_IS_READY).then_some(());
        let reason = match timeout(limit, process.await_line(is_ready)).await {
            Ok(Ok(())) => return Ok(process),
            Ok(Err(_)) => "the function could not be imported".to_owned(),
            Err(_) => format!("importing the function took over {} s", limit.as_secs()),
        };
        let log = process.take_log(&self.surroundings.redactor);
        Err(quoting(cannot_start(reason), log.as_deref()))
    }

    fn command_line(&self, name: &str) -> Command {
        let Surroundings {
            folder, variables, ..
        } = &self.surroundings;
        // A bare name is looked for on the PATH.
        let is_a_path = Path::new(name).components().count() > 1;
        let mut command = if is_a_path {
            Command::new(folder.join(name))
        } else {
            Command::new(name)
        };
        command.args(self.run.iter().skip(1));
        command.current_dir(folder);
        command.envs(variables.iter().cloned());
        // Python would otherwise hold its answer in a buffer, and choose an encoding by the locale.
        command.env("PYTHONUNBUFFERED", "1");
        command.env("PYTHONIOENCODING", "utf-8");
        // Its cache takes a file for unchanged after an edit of the same size in the same second.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    async fn ask(&self, process: &mut Process, line: &str) -> Result<Answered, Mishap> {
        let redactor = &self.surroundings.redactor;
        if self.manner == Manner::Once {
            let response = redactor.text(&process.run_to_end(line).await?);
            let reply = read_returned(&response, &self.pointers);
            return Ok(Answered { response, reply });
        }
        let Asked { trial } = serde_json::from_str(line).unwrap_or_default();
        let recognize = |printed: &str| {
            let response = redactor.text(printed.trim_end());
            let AnswerLine::Answer(reply) = AnswerLine::read(&response, &trial) else {
                return None;
            };
            let reply = match *reply {
                Ok(returned) if self.manner == Manner::PythonWorker => {
                    read_returned(&returned.text, &self.pointers)
                }
                other => other,
            };
            Some(Answered { response, reply })
        };
        process.ask(line, recognize).await
    }

    fn hang(&self, limit: Duration) -> Fault {
        let mut fault = Fault::hang(limit);
        if self.manner == Manner::KeptAlive {
            fault.message += "; it must print and flush a line such as {\"output\": …}";
        }
        fault
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Target for ProgramTarget {
    fn encode(&self, request: &Request<'_>) -> String {
        json::to_text(&request.briefing())
    }

    fn send(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.exchange(body, timeout))
    }
}

impl Drop for ProgramTarget {
    /// An application may have traces or a coverage file to write as it exits.
    fn drop(&mut self) {
        let mut idle = self.idle();
        idle.iter_mut().for_each(Process::close_input);
        let deadline = Instant::now() + TIME_TO_TIDY_UP;
        while !idle.is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
            idle.retain_mut(Process::is_running);
        }
    }
}

/// The first line of the message then says most, since reports show only that.
fn quoting(mut fault: Fault, log: Option<&str>) -> Fault {
    let quote = ending(log.unwrap_or_default(), QUOTED_OF_A_LOG);
    if let Some(last_line) = quote.lines().last() {
        fault.message += &format!("; its last words: {}", last_line.trim());
    }
    if quote.contains('\n') {
        fault.message += &format!("\n{quote}");
    }
    fault
}
