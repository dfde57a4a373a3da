//! The file that `check` judges, as lines.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use repeval_core::{Family, Task};
use repeval_scorer::Contract;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::files::{Files, MAX_FILE_BYTES, decode_saved};
use crate::lint::{self, SoundLabels};
use crate::problem::{Log, Place};
use crate::records::{Format, Layout, Records, respell};
use crate::{Problem, Problems};

/// As large as a response that `run` would accept. The rest of a longer line is passed over.
const MAX_LINE_BYTES: u64 = 32 << 20;
/// The column of a table that holds the outputs, unless another is named.
const USUAL_COLUMN: &str = "output";

/// Each with its number. An error names the file and the place.
type Lines = Box<dyn Iterator<Item = Result<(u64, String), String>>>;

pub struct Outputs {
    pub lines: Lines,
    /// The key under which each line, a record, has its output.
    pub field: Option<String>,
    pub warnings: Vec<Problem>,
}

/// Reads the labels that outputs come with, and holds them against their schema, as a suite's are.
pub struct LabelCheck<'a> {
    file: Place,
    contract: &'a Contract,
    sound: SoundLabels,
    log: Log,
}

impl<'a> LabelCheck<'a> {
    pub fn new(file: &str, contract: &'a Contract) -> Self {
        Self {
            file: Place::file(file),
            contract,
            sound: SoundLabels::default(),
            log: Log::default(),
        }
    }

    pub fn add(&mut self, line: u64, task: &mut Task) {
        let Self {
            file,
            contract,
            sound,
            log,
        } = self;
        if task.labels.expect.is_some() {
            log.check(
                &file.at(line as usize),
                respell(&mut task.labels, &[contract.shape()]),
            );
        }
        let check = || {
            lint::labels(
                &Family::default(),
                task,
                &[contract],
                None,
                &file.at(line as usize),
                log,
            )
        };
        sound.unless_known(&task.labels, log, check);
    }

    /// Returns the warnings.
    pub fn finish(self) -> Result<Vec<Problem>, Problems> {
        self.log.finish(Some(())).map(|((), warnings)| warnings)
    }
}

/// `-` is stdin. Lines are streamed. A table, a YAML file or indented JSON is read whole, with a line for each record.
pub fn load_outputs(
    path: &Path,
    field: Option<&str>,
    contract: &Contract,
) -> Result<Outputs, String> {
    let format = Format::of(&path.to_string_lossy());
    let is_table = matches!(format, Format::Delimited | Format::Workbook);
    let field = field
        .or(is_table.then_some(USUAL_COLUMN))
        .map(str::to_owned);
    let key = field.as_deref().unwrap_or(USUAL_COLUMN);
    let own = [
        key,
        "id",
        "decision",
        "stop",
        "finish_reason",
        "stop_reason",
    ];
    let (log, layout) = (
        Log::default(),
        Layout {
            shape: Some(contract.shape()),
            ..Layout::plain(key, &own)
        },
    );
    let records = if format == Format::Json {
        let mut lines = stream(path)?.peekable();
        let first = lines
            .peek()
            .and_then(|line| line.as_ref().ok())
            .map_or("", |(_, text)| text.trim());
        let is_named_json = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        // On a line of its own, a list may be one wrong output, unless records are expected.
        let opens_a_list = first.starts_with('[') && (field.is_some() || !is_json(first));
        let is_one_of_many = first.starts_with('{') && is_json(first);
        if is_one_of_many || !(is_named_json || first == "{" || opens_a_list) {
            return Ok(Outputs {
                lines: Box::new(lines),
                field,
                warnings: Vec::new(),
            });
        }
        let text = whole(lines, path)?;
        if let Some(lines) = unless_records(&text, field.is_some(), contract) {
            return Ok(Outputs {
                lines: Box::new(lines.into_iter().map(Ok)),
                field,
                warnings: Vec::new(),
            });
        }
        Records::from_bytes(
            text.as_bytes(),
            format,
            Place::file(&path.to_string_lossy()),
            &layout,
            &log,
        )
    } else {
        let (files, name) = Files::beside(path, true);
        Records::read(&files.place(&name), &name, &files, &layout, &log)
    };
    let (records, warnings) = log
        .finish(records)
        .map_err(|problems| problems.to_string())?;
    // In a list of bare outputs, a string is a reply's text.
    let text = |json: &str| match serde_json::from_str(json) {
        Ok(Value::String(text)) if field.is_none() && !contract.shape().declares("string") => text,
        _ => json.to_owned(),
    };
    let lines: Vec<_> = records
        .texts()
        .map(|(line, json)| Ok((line as u64, text(json))))
        .collect();
    Ok(Outputs {
        lines: Box::new(lines.into_iter()),
        field,
        warnings,
    })
}

fn whole(
    mut lines: impl Iterator<Item = Result<(u64, String), String>>,
    path: &Path,
) -> Result<String, String> {
    lines.try_fold(String::new(), |text, line| {
        match text.len() as u64 > MAX_FILE_BYTES {
            true => Err(format!(
                "{} is over {} MiB; write one output a line",
                path.display(),
                MAX_FILE_BYTES >> 20
            )),
            false => Ok(text + &line?.1),
        }
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

/// `None` where `text` is a list of outputs, or may be indented objects one after another.
fn unless_records(text: &str, has_field: bool, contract: &Contract) -> Option<Vec<(u64, String)>> {
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        // Where the contract is a list itself, so must each output be.
        Ok(items)
            if has_field
                || !contract.shape().declares("array")
                || items.iter().all(|item| item.get().starts_with('[')) =>
        {
            None
        }
        _ if is_json(text) => Some(vec![(1, text.to_owned())]),
        _ if text.trim_start().starts_with('{') => None,
        _ => Some((1..).zip(text.lines().map(str::to_owned)).collect()),
    }
}

fn stream(path: &Path) -> Result<Lines, String> {
    let (name, source): (_, Box<dyn Read>) = match path == "-" {
        true => ("stdin".to_owned(), Box::new(io::stdin())),
        false => {
            let file = std::fs::File::open(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            (path.display().to_string(), Box::new(file))
        }
    };
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source);
    let mut reader = BufReader::with_capacity(256 << 10, decoded);
    let mut next = move || {
        let mut line = Vec::new();
        if reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)? as u64
            == MAX_LINE_BYTES
            && !line.ends_with(b"\n")
        {
            reader.skip_until(b'\n')?;
        }
        let text = (!line.is_empty())
            .then(|| String::from_utf8(line).or_else(|error| decode_saved(error.as_bytes())));
        text.transpose()
            .map_err(|_| io::Error::other("this is not UTF-8 text; save the file as UTF-8"))
    };
    let numbered = std::iter::from_fn(move || next().transpose()).zip(1..);
    Ok(Box::new(numbered.map(move |(line, number)| {
        Ok((
            number,
            line.map_err(|error| format!("{name}:{number}: {error}"))?,
        ))
    })))
}
