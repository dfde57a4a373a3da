//! The file that `check` judges, as lines that each hold one output, or a record with one.

mod label_check;
pub(super) mod stream;

use std::io;
use std::path::{Path, PathBuf};

use repeval_scorer::Contract;
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::label_check::LabelCheck;
use self::stream::LineStream;
use super::read_records;
use crate::files::{MAX_FILE_BYTES, MIB};
use crate::problems::{Log, Place};
use crate::records::{Format, Layout, Records};
use crate::{Problem, Problems};

/// The column of a table that holds the outputs, unless another is named.
const USUAL_COLUMN: &str = "output";

pub struct Outputs {
    pub lines: Box<dyn Iterator<Item = Result<OutputLine, OutputsError>>>,
    /// The key under which each line, a record, has its output.
    pub field: Option<String>,
    pub warnings: Vec<Problem>,
}

pub struct OutputLine {
    /// The line or the row of the file where it starts, from 1.
    pub number: u64,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum OutputsError {
    #[error("cannot read {}: {reason}", .path.display())]
    CannotOpen { path: PathBuf, reason: io::Error },
    #[error("{file}:{line}: {reason}")]
    CannotRead {
        file: String,
        line: u64,
        reason: io::Error,
    },
    #[error("{file}:{line}: this is not UTF-8 text; save the file as UTF-8")]
    NotText { file: String, line: u64 },
    #[error("{} is over {} MiB; write one output a line", .path.display(), MAX_FILE_BYTES / MIB)]
    TooLarge { path: PathBuf },
    #[error(transparent)]
    Mistakes(#[from] Problems),
}

/// `-` is stdin. Lines are streamed. A table, a YAML file or indented JSON is read whole, and gives
/// a line for each record.
pub fn load_outputs(
    path: &Path,
    field: Option<&str>,
    contract: &Contract,
) -> Result<Outputs, OutputsError> {
    let format = Format::of(&path.to_string_lossy());
    let default_field = format.is_table().then_some(USUAL_COLUMN);
    let file = OutputFile {
        path,
        field: field.or(default_field),
        contract,
    };
    match format {
        Format::Json => file.read_json(),
        Format::Yaml | Format::Delimited | Format::Workbook => file.read_converted(),
    }
}

struct OutputFile<'a> {
    path: &'a Path,
    /// Where outputs come in records: the key that holds them.
    field: Option<&'a str>,
    contract: &'a Contract,
}

impl OutputFile<'_> {
    /// A table or YAML.
    fn read_converted(&self) -> Result<Outputs, OutputsError> {
        let key = self.field.unwrap_or(USUAL_COLUMN);
        let own = [
            key,
            "id",
            "decision",
            "stop",
            "finish_reason",
            "stop_reason",
        ];
        let layout = Layout {
            shape: Some(self.contract.shape()),
            ..Layout::plain(key, &own)
        };
        let log = Log::default();
        let records = read_records(self.path, &layout, &log);
        self.outputs_of_records(records, log)
    }

    /// JSON, or any other text, since an output need not be JSON.
    fn read_json(&self) -> Result<Outputs, OutputsError> {
        let mut lines = LineStream::open(self.path)?.peekable();
        let first_line = match lines.peek() {
            Some(Ok(line)) => line.text.trim(),
            _ => "",
        };
        if !self.may_span_lines(first_line) {
            return Ok(self.outputs(lines));
        }
        let text = self.joined(lines)?;
        if self.holds_records(&text) {
            let log = Log::default();
            let place = Place::file(&self.path.to_string_lossy());
            let records = Records::from_json(text.as_bytes(), place, &log);
            return self.outputs_of_records(records, log);
        }
        let texts = if is_json(&text) {
            vec![text]
        } else {
            text.lines().map(str::to_owned).collect()
        };
        let lines = (1..)
            .zip(texts)
            .map(|(number, text)| Ok(OutputLine { number, text }));
        Ok(self.outputs(lines))
    }

    /// Whether a file that starts so must be read whole to tell where its outputs are.
    fn may_span_lines(&self, first_line: &str) -> bool {
        let is_one_of_many = first_line.starts_with('{') && is_json(first_line);
        if is_one_of_many {
            return false;
        }
        let is_named_json = self
            .path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        // On a line of its own, a list may be one wrong output, unless records are expected.
        let opens_a_list =
            first_line.starts_with('[') && (self.field.is_some() || !is_json(first_line));
        is_named_json || first_line == "{" || opens_a_list
    }

    fn joined(
        &self,
        lines: impl Iterator<Item = Result<OutputLine, OutputsError>>,
    ) -> Result<String, OutputsError> {
        let mut text = String::new();
        for line in lines {
            if text.len() > MAX_FILE_BYTES {
                let path = self.path.to_owned();
                return Err(OutputsError::TooLarge { path });
            }
            text += &line?.text;
        }
        Ok(text)
    }

    /// Whether `text` is a list of outputs, or may be indented objects one after another.
    fn holds_records(&self, text: &str) -> bool {
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) else {
            return text.trim_start().starts_with('{') && !is_json(text);
        };
        // Where the contract is a list itself, so must each output be.
        self.field.is_some()
            || !self.contract.shape().declares("array")
            || items.iter().all(|item| item.get().starts_with('['))
    }

    /// `log` has what went wrong in reading `records`.
    fn outputs_of_records(
        &self,
        records: Option<Records>,
        log: Log,
    ) -> Result<Outputs, OutputsError> {
        let loaded = log.finish(records)?;
        let lines: Vec<_> = loaded
            .value
            .texts()
            .map(|record| OutputLine {
                number: record.line as u64,
                text: self.text_of(record.json),
            })
            .collect();
        Ok(Outputs {
            warnings: loaded.warnings,
            ..self.outputs(lines.into_iter().map(Ok))
        })
    }

    /// In a list of bare outputs, a string is a reply's text, unless the contract wants a string.
    fn text_of(&self, json: &str) -> String {
        if self.field.is_none()
            && let Ok(Value::String(text)) = serde_json::from_str(json)
            && !self.contract.shape().declares("string")
        {
            return text;
        }
        json.to_owned()
    }

    fn outputs(
        &self,
        lines: impl Iterator<Item = Result<OutputLine, OutputsError>> + 'static,
    ) -> Outputs {
        Outputs {
            lines: Box::new(lines),
            field: self.field.map(str::to_owned),
            warnings: Vec::new(),
        }
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}
