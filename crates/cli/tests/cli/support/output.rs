//! What a finished command wrote, with assertions that chain.

use std::process::Child;

use serde_json::Value;

use super::json_lines;

pub(crate) struct Output {
    /// `None` if a signal ended the command.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    /// Waits for the command to end.
    pub(crate) fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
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
        let stderr = &self.stderr;
        assert!(stderr.contains(words), "stderr lacks {words:?}:\n{stderr}");
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, words: &str) -> Self {
        let stderr = &self.stderr;
        assert!(!stderr.contains(words), "stderr has {words:?}:\n{stderr}");
        self
    }

    #[track_caller]
    pub(crate) fn says_nothing(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }

    /// On stdout, however it is wrapped or padded.
    #[track_caller]
    pub(crate) fn prints(self, words: &str) -> Self {
        let stdout = &self.stdout;
        assert!(self.has_printed(words), "stdout lacks {words:?}:\n{stdout}");
        self
    }

    #[track_caller]
    pub(crate) fn never_prints(self, words: &str) -> Self {
        let stdout = &self.stdout;
        assert!(!self.has_printed(words), "stdout has {words:?}:\n{stdout}");
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Stdout as JSONL.
    pub(crate) fn lines(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    fn has_printed(&self, words: &str) -> bool {
        let printed: Vec<_> = self.stdout.split_whitespace().collect();
        printed.join(" ").contains(words)
    }
}
