//! One running copy of an application, with its three pipes.
//!
//! All three are served at once, so that none can fill up and block it. Its end is known by its
//! exit and not by its pipes, which a child of its own may hold open.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use repeval_provider::Redactor;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use super::log::Log;
use crate::programs::group::Group;

const MAX_ANSWER_MIB: usize = 16;
const CHUNK_BYTES: usize = 16 << 10;
/// How long the pipes are read after the exit. Only a child that left the group keeps them open.
const TIME_TO_DRAIN: Duration = Duration::from_millis(500);

/// Dropping it ends the process, and all that the process started.
pub(super) struct Process {
    /// `None` once it has been ended.
    group: Option<Group>,
    child: Child,
    /// Each is `None` once it is closed.
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    /// What has come on stdout, and has not been taken yet.
    printed: Vec<u8>,
    log: Log,
}

/// Why a process gave no answer.
#[derive(Debug, thiserror::Error)]
pub(super) enum Mishap {
    #[error("the program ended with {0}")]
    Ended(ExitStatus),
    #[error("the program ended with {0} before it read a request")]
    EndedUnasked(ExitStatus),
    #[error("the program printed an answer of more than {MAX_ANSWER_MIB} MiB")]
    TooMuchOutput,
    #[error("the program could not be waited for: {0}")]
    Lost(#[from] io::Error),
}

/// What one step of waiting brought.
enum Step {
    Going,
    Exited(ExitStatus),
}

impl Process {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped());
        command.stderr(Stdio::piped());
        repeval_system::lead_a_group(&mut command);
        let mut child = tokio::process::Command::from(command)
            .kill_on_drop(true)
            .spawn()?;
        Ok(Self {
            group: child.id().map(Group::led_by),
            stdin: child.stdin.take(),
            stdout: child.stdout.take(),
            stderr: child.stderr.take(),
            child,
            printed: Vec::new(),
            log: Log::default(),
        })
    }

    /// Sends `line` and closes stdin. Returns all of stdout, if the process then ends well.
    pub(super) async fn run_to_end(&mut self, line: &str) -> Result<String, Mishap> {
        let mut unsent = line.as_bytes();
        let status = loop {
            if unsent.is_empty() {
                self.close_input();
            }
            if let Step::Exited(status) = self.step(&mut unsent).await? {
                break status;
            }
        };
        if !status.success() {
            // Some programs say on stdout what went wrong.
            self.log.add_if_empty(&self.printed);
            return Err(Mishap::Ended(status));
        }
        Ok(String::from_utf8_lossy(&self.printed).into_owned())
    }

    /// Sends `line`, and waits for the first line of which `recognize` makes something.
    pub(super) async fn ask<T>(
        &mut self,
        line: &str,
        recognize: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Mishap> {
        self.log_what_came_unasked().await;
        let mut unsent = line.as_bytes();
        match self.converse(&mut unsent, recognize).await {
            Err(Mishap::Ended(status)) if self.has_read_nothing(line, unsent) => {
                Err(Mishap::EndedUnasked(status))
            }
            outcome => outcome,
        }
    }

    /// Like [`Self::ask`], but it sends nothing.
    pub(super) async fn await_line<T>(
        &mut self,
        recognize: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Mishap> {
        self.converse(&mut &[][..], recognize).await
    }

    pub(super) fn take_log(&mut self, redactor: &Redactor) -> Option<String> {
        self.log.take(redactor)
    }

    pub(super) fn close_input(&mut self) {
        self.stdin = None;
    }

    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Lines that are not recognized go to the log.
    async fn converse<T>(
        &mut self,
        unsent: &mut &[u8],
        recognize: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Mishap> {
        loop {
            let searched = self.printed.len();
            let step = self.step(unsent).await?;
            if let Step::Exited(_) = step
                && self.printed.last().is_some_and(|last| *last != b'\n')
            {
                self.printed.push(b'\n');
            }
            if let Some(found) = self.take_lines(searched, &recognize) {
                self.log_waiting_errors().await;
                return Ok(found);
            }
            if let Step::Exited(status) = step {
                return Err(Mishap::Ended(status));
            }
        }
    }

    /// The first `searched` bytes are known to hold no line break.
    fn take_lines<T>(
        &mut self,
        searched: usize,
        recognize: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let last_break = self.printed[searched..]
            .iter()
            .rposition(|byte| *byte == b'\n')?;
        let rest = self.printed.split_off(searched + last_break + 1);
        let whole_lines = std::mem::replace(&mut self.printed, rest);
        let mut found = None;
        for line in whole_lines.split_inclusive(|byte| *byte == b'\n') {
            if found.is_none() {
                found = recognize(&String::from_utf8_lossy(line));
                if found.is_some() {
                    continue;
                }
            }
            self.log.add(line);
        }
        found
    }

    /// What was printed before a request cannot be its answer.
    async fn log_what_came_unasked(&mut self) {
        if let Some(stdout) = &mut self.stdout {
            let waiting = repeval_system::unread_bytes(stdout);
            read_bytes(stdout, waiting, &mut self.printed).await;
        }
        self.log.add(&std::mem::take(&mut self.printed));
    }

    /// The runtime may hear of an answer before it hears of the stderr that was written earlier.
    async fn log_waiting_errors(&mut self) {
        let mut errors = Vec::new();
        if let Some(stderr) = &mut self.stderr {
            let waiting = repeval_system::unread_bytes(stderr);
            read_bytes(stderr, waiting, &mut errors).await;
        }
        self.log.add(&errors);
    }

    /// `unsent` is the end of `line`, and the pipe still holds what was sent but not read.
    fn has_read_nothing(&self, line: &str, unsent: &[u8]) -> bool {
        let unread = self.stdin.as_ref().map_or(0, repeval_system::unread_bytes);
        unread + unsent.len() as u64 >= line.len() as u64
    }

    /// Waits until some of `unsent` is written, something is printed, or the process has exited.
    async fn step(&mut self, unsent: &mut &[u8]) -> Result<Step, Mishap> {
        let mut errors = Vec::new();
        let step = tokio::select! {
            // Stderr comes first, so that the log keeps what was written before an answer in order.
            biased;
            written = write_some(&mut self.stdin, unsent) => {
                *unsent = &unsent[written..];
                Step::Going
            }
            () = read_some(&mut self.stderr, &mut errors) => Step::Going,
            () = read_some(&mut self.stdout, &mut self.printed) => Step::Going,
            status = self.child.wait() => Step::Exited(status?),
        };
        self.log.add(&errors);
        if let Step::Exited(_) = step {
            self.group = None;
            let _ = tokio::time::timeout(TIME_TO_DRAIN, self.drain()).await;
        }
        if self.has_printed_too_much() {
            return Err(Mishap::TooMuchOutput);
        }
        Ok(step)
    }

    async fn drain(&mut self) {
        while (self.stdout.is_some() || self.stderr.is_some()) && !self.has_printed_too_much() {
            let mut errors = Vec::new();
            tokio::select! {
                () = read_some(&mut self.stderr, &mut errors) => self.log.add(&errors),
                () = read_some(&mut self.stdout, &mut self.printed) => {}
            }
        }
    }

    fn has_printed_too_much(&self) -> bool {
        self.printed.len() > MAX_ANSWER_MIB << 20
    }
}

/// Returns how much was written. Never ends if nothing can be, as when the program does not read.
async fn write_some(pipe: &mut Option<ChildStdin>, bytes: &[u8]) -> usize {
    if let Some(open) = pipe
        && !bytes.is_empty()
        && let Ok(written) = open.write(bytes).await
    {
        return written;
    }
    std::future::pending().await
}

/// Closes a pipe that has ended. Never ends if it is closed already.
async fn read_some(pipe: &mut Option<impl AsyncReadExt + Unpin>, into: &mut Vec<u8>) {
    let Some(open) = pipe else {
        return std::future::pending().await;
    };
    into.reserve(CHUNK_BYTES);
    if let Ok(0) | Err(_) = open.read_buf(into).await {
        *pipe = None;
    }
}

/// A pipe that fails here fails again in the next step.
async fn read_bytes(pipe: &mut (impl AsyncReadExt + Unpin), count: u64, into: &mut Vec<u8>) {
    let _ = pipe.take(count).read_to_end(into).await;
}
