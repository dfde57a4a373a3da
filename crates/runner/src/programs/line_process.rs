//! A long-lived process that is sent lines and answers in lines.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::group::Group;
use super::program::Program;

const MAX_LINE_BYTES: u64 = 4 << 20;

/// Dropping it ends the process, and all that the process started.
pub(super) struct LineProcess {
    /// `None` once it has been ended.
    group: Option<Group>,
    child: Child,
    questions: Sender<String>,
    answers: Receiver<String>,
    last_error_line: Option<JoinHandle<Option<String>>>,
}

impl LineProcess {
    /// Each stream has a thread, so that no full pipe can block past the timeout.
    pub(super) fn start(program: &Program) -> io::Result<Self> {
        let mut child = program.process().spawn()?;
        let group = Group::led_by(child.id());
        let unpiped = || io::Error::other("its streams are not piped");
        let stdin = child.stdin.take().ok_or_else(unpiped)?;
        let stdout = child.stdout.take().ok_or_else(unpiped)?;
        let stderr = child.stderr.take().ok_or_else(unpiped)?;
        let (questions, asked) = mpsc::channel();
        let (answered, answers) = mpsc::sync_channel(1);
        thread::spawn(move || write_lines(&asked, stdin));
        thread::spawn(move || lines(stdout).try_for_each(|line| answered.send(line)));
        let last_error_line = thread::spawn(move || lines(stderr).last());
        Ok(Self {
            group: Some(group),
            child,
            questions,
            answers,
            last_error_line: Some(last_error_line),
        })
    }

    pub(super) fn ask(&self, line: &str, timeout: Duration) -> Result<String, RecvTimeoutError> {
        // A process that no longer reads shows itself by not answering.
        let _ = self.questions.send(format!("{line}\n"));
        self.answers.recv_timeout(timeout)
    }

    /// Ends the process, and returns the last thing that it printed on stderr.
    pub(super) fn last_words(&mut self) -> Option<String> {
        self.kill();
        let reader = self.last_error_line.take()?;
        reader.join().ok()?
    }

    fn kill(&mut self) {
        drop(self.group.take());
        let _ = self.child.kill();
    }
}

impl Drop for LineProcess {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
    }
}

fn write_lines(lines: &Receiver<String>, mut stdin: ChildStdin) -> io::Result<()> {
    for line in lines {
        stdin.write_all(line.as_bytes())?;
    }
    Ok(())
}

/// Those that are not blank.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut reader = BufReader::new(stream);
    std::iter::from_fn(move || read_line(&mut reader)).filter(|line| !line.is_empty())
}

fn read_line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let length = reader
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut line)
        .ok()?;
    if length == 0 {
        return None;
    }
    Some(String::from_utf8_lossy(&line).trim().to_owned())
}
