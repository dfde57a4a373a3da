//! A row of a plain file → a record, by its keys and the user's mappings.

use std::borrow::Cow;
use std::collections::BTreeMap;

use repeval_core::{LabelError, Word, json};
use serde_json::{Map, Value};

use super::row::{Row, RowText};
use super::values::{self, Kind, unpacked};
use super::{BadRecord, ImportFileError, ImportRecord, Key, Mapping, RecordedOutput, RecordedTask};

/// The message of a trial whose record has null for its output, and gives no reason.
const NULL_OUTPUT: &str = "the record's output is null";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Replies,
    Tasks,
}

pub(super) struct PlainReader<'a> {
    subject: Subject,
    mappings: &'a [Mapping],
    /// Those whose path no row has had so far.
    unmet: Vec<&'a Mapping>,
    /// `None` before the first row.
    first_paths: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("{0}")]
    NotARow(String),
    #[error(
        "the record has no `output`, `response`, `error` or `success`; say where one is, as in \
         --map output=PATH. It has {paths}"
    )]
    NoReply { paths: String },
    #[error("--map {mapping}: the record has nothing there. It has {paths}")]
    NothingAtPath { mapping: String, paths: String },
    #[error("the task has no `id`, by which records find it")]
    NoId,
    #[error("`{name}` must be {wanted}, not {given}; mend it, or leave it out with --map {name}=")]
    WrongKind {
        name: String,
        wanted: &'static str,
        given: String,
    },
    #[error("`{name}` cannot be read: {reason}")]
    Unreadable {
        name: String,
        reason: json::ParseError,
    },
    #[error(transparent)]
    Label(#[from] LabelError),
}

/// One row, seen through the mappings.
struct Fields<'a> {
    row: &'a Row<'a>,
    mappings: &'a [Mapping],
}

impl<'a> PlainReader<'a> {
    pub(super) fn new(subject: Subject, mappings: &'a [Mapping]) -> Self {
        Self {
            subject,
            mappings,
            unmet: mappings.iter().filter(|one| one.path.is_some()).collect(),
            first_paths: None,
        }
    }

    pub(super) fn read(&mut self, text: RowText<'_>) -> Result<ImportRecord, BadRecord> {
        self.record_of(&text).map_err(|mistake| BadRecord {
            number: text.number,
            reason: mistake.to_string(),
        })
    }

    pub(super) fn check_mappings_were_met(self) -> Result<(), ImportFileError> {
        let Some(mapping) = self.unmet.first().map(ToString::to_string) else {
            return Ok(());
        };
        Err(match self.first_paths {
            Some(paths) => ImportFileError::UnknownPath { mapping, paths },
            None => ImportFileError::MapOfLog(mapping),
        })
    }

    fn record_of(&mut self, text: &RowText<'_>) -> Result<ImportRecord, Mistake> {
        let json = json::mend_surrogates(text.json);
        let row = Row::parse(&json).map_err(Mistake::NotARow)?;
        self.first_paths.get_or_insert_with(|| row.paths());
        self.unmet.retain(|mapping| {
            let path = mapping.path.as_deref().unwrap_or_default();
            row.find(path).is_none()
        });

        let fields = Fields {
            row: &row,
            mappings: self.mappings,
        };
        let mut record = match self.subject {
            Subject::Replies => fields.reply()?,
            Subject::Tasks => ImportRecord::default(),
        };
        record.number = text.number;
        record.family = fields.place(Key::Family)?;
        record.task = fields.task()?;
        record.id = match (fields.place(Key::Id)?, self.subject) {
            (Some(id), _) => Some(id),
            (None, Subject::Replies) => Some(text.ordinal.to_string()),
            (None, Subject::Tasks) => return Err(Mistake::NoId),
        };
        Ok(record)
    }
}

impl Fields<'_> {
    fn reply(&self) -> Result<ImportRecord, Mistake> {
        let error = self.value(Key::Error)?;
        let mut record = ImportRecord {
            output: self.output(),
            tool_calls: self
                .read(Key::ToolCalls, values::CALLS)?
                .unwrap_or_default(),
            success: self.read(Key::Success, values::VERDICT)?,
            error: error.as_ref().and_then(values::error_message),
            ..ImportRecord::default()
        };
        if record.output.is_none() && !record.tool_calls.is_empty() {
            record.output = Some(RecordedOutput::Text(String::new()));
        }
        if record.output.is_none() && record.error.is_none() && record.success.is_none() {
            if self
                .json(Key::Output)
                .or(self.json(Key::Response))
                .is_none()
            {
                return Err(self.lack_of_reply());
            }
            record.error = Some(NULL_OUTPUT.to_owned());
        }
        Ok(ImportRecord {
            model: self.place(Key::Model)?,
            condition: self.place(Key::Condition)?,
            repeat: self.value(Key::Repeat)?.as_ref().map(json::plain),
            scores: self.named(Key::Scores, values::SCORE)?,
            finish_reason: self.read(Key::FinishReason, values::NAME)?,
            input_tokens: self.read(Key::InputTokens, values::TOKENS)?,
            output_tokens: self.read(Key::OutputTokens, values::TOKENS)?,
            cost_usd: self.read(Key::CostUsd, values::DOLLARS)?,
            latency_ms: self.latency_ms()?,
            ..record
        })
    }

    fn latency_ms(&self) -> Result<Option<u64>, Mistake> {
        match self.read(Key::LatencyMs, values::MILLISECONDS)? {
            None => self.read(Key::LatencyS, values::SECONDS_AS_MILLISECONDS),
            given => Ok(given),
        }
    }

    fn task(&self) -> Result<RecordedTask, Mistake> {
        let task = RecordedTask {
            input: self.with_members(Key::Input)?,
            expect: self.with_members(Key::Expect)?,
            expect_calls: self.value(Key::ExpectCalls)?.map(unpacked),
            decision: self.read(Key::Decision, values::NAME)?,
            schema: self.value(Key::Schema)?.map(unpacked),
            group: self.read(Key::Group, values::NAME)?,
            tags: self.named(Key::Tags, values::NAME)?,
        };
        for label in task.expect.iter().chain(&task.expect_calls) {
            repeval_core::Label::parse(label)?;
        }
        Ok(task)
    }

    /// Of the two keys, one that the user has mapped comes first.
    fn output(&self) -> Option<RecordedOutput> {
        let text_at = |key| {
            let json = self.json(key).filter(|json| json != "null")?;
            Some(serde_json::from_str(&json).unwrap_or_else(|_| json.into_owned()))
        };
        let output = || text_at(Key::Output).map(RecordedOutput::Text);
        let response = || text_at(Key::Response).map(RecordedOutput::Response);
        match (self.mapped(Key::Output), self.mapped(Key::Response)) {
            (None, Some(_)) => response(),
            (Some(_), None) => output(),
            _ => output().or_else(response),
        }
    }

    fn lack_of_reply(&self) -> Mistake {
        let paths = self.row.paths();
        match self.mappings.iter().find(|one| one.places_the_reply()) {
            Some(mapping) => Mistake::NothingAtPath {
                mapping: mapping.to_string(),
                paths,
            },
            None => Mistake::NoReply { paths },
        }
    }

    /// A name that says where the trial belongs. Its default would put a record in the wrong
    /// place, if the user has said where the name is.
    fn place(&self, key: Key) -> Result<Option<String>, Mistake> {
        let name = self.read(key, values::NAME)?;
        match self.mapped(key) {
            Some(mapping) if name.is_none() => Err(Mistake::NothingAtPath {
                mapping: mapping.to_string(),
                paths: self.row.paths(),
            }),
            _ => Ok(name),
        }
    }

    /// Files of different shapes may have a key at different paths. The first that this row has holds.
    fn mapping(&self, key: Key) -> Option<&Mapping> {
        let is_of_key = |one: &&Mapping| one.key == key && one.member.is_none();
        let mut of_key = self.mappings.iter().filter(is_of_key);
        let mut chosen = of_key.next()?;
        for other in of_key {
            if chosen
                .path
                .as_ref()
                .is_some_and(|path| self.row.find(path).is_none())
            {
                chosen = other;
            }
        }
        Some(chosen)
    }

    fn mapped(&self, key: Key) -> Option<&Mapping> {
        self.mapping(key).filter(|mapping| mapping.path.is_some())
    }

    /// `None` for a key that the user has left out.
    fn path(&self, key: Key) -> Option<&str> {
        match self.mapping(key) {
            Some(mapping) => mapping.path.as_deref(),
            None => Some(key.as_str()),
        }
    }

    fn json(&self, key: Key) -> Option<Cow<'_, str>> {
        self.row.find(self.path(key)?)
    }

    fn value(&self, key: Key) -> Result<Option<Value>, Mistake> {
        match self.json(key) {
            Some(json) => parse(key.as_str(), &json),
            None => Ok(None),
        }
    }

    fn read<T>(&self, key: Key, kind: Kind<T>) -> Result<Option<T>, Mistake> {
        match self.value(key)? {
            Some(value) => read_as(key.as_str(), &value, &kind),
            None => Ok(None),
        }
    }

    /// The key's value, with the members that columns or mappings give one by one.
    fn with_members(&self, key: Key) -> Result<Option<Value>, Mistake> {
        let mut members = Vec::new();
        if let Some(path) = self.path(key) {
            let flattened = self.row.flattened(path);
            members.extend(flattened.map(|(name, json)| (name, Cow::Borrowed(json))));
        }
        for mapping in self.mappings.iter().filter(|mapping| mapping.key == key) {
            if let (Some(name), Some(path)) = (&mapping.member, &mapping.path) {
                members.extend(self.row.find(path).map(|json| (name.as_str(), json)));
            }
        }

        let mut whole = self.value(key)?;
        for (name, json) in members {
            if let Some(value) = parse(name, &json)? {
                let keys = name.split('.');
                *place_within(whole.get_or_insert_default(), keys) = value;
            }
        }
        Ok(whole)
    }

    /// Tags or scores.
    fn named<T>(&self, key: Key, kind: Kind<T>) -> Result<BTreeMap<String, T>, Mistake> {
        let mut named = BTreeMap::new();
        let members = match self.with_members(key)?.map(unpacked) {
            None => return Ok(named),
            Some(Value::Object(members)) => members,
            Some(Value::Array(items)) if items.is_empty() => return Ok(named),
            Some(other) => return Err(wrong_kind(key.as_str(), "an object", &other)),
        };
        for (name, value) in members {
            let is_left_out = self.mappings.iter().any(|one| {
                one.key == key && one.path.is_none() && one.member.as_ref() == Some(&name)
            });
            if !is_left_out && let Some(value) = read_as(&format!("{key}.{name}"), &value, &kind)? {
                named.insert(name, value);
            }
        }
        Ok(named)
    }
}

/// A null counts as absent.
fn parse(name: &str, json: &str) -> Result<Option<Value>, Mistake> {
    let parsed = json::parse(json).map_err(|reason| Mistake::Unreadable {
        name: name.to_owned(),
        reason,
    })?;
    Ok(Some(parsed.value).filter(|value| !value.is_null()))
}

/// So does empty text.
fn read_as<T>(name: &str, value: &Value, kind: &Kind<T>) -> Result<Option<T>, Mistake> {
    if value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()) {
        return Ok(None);
    }
    let read = (kind.read)(value).ok_or_else(|| wrong_kind(name, kind.wanted, value))?;
    Ok(Some(read))
}

fn wrong_kind(name: &str, wanted: &'static str, given: &Value) -> Mistake {
    Mistake::WrongKind {
        name: name.to_owned(),
        wanted,
        given: json::brief(given),
    }
}

/// Makes objects of whatever is on the way.
fn place_within<'v, 'k>(
    mut value: &'v mut Value,
    keys: impl Iterator<Item = &'k str>,
) -> &'v mut Value {
    for key in keys.take(json::MAX_DEPTH) {
        *value = match unpacked(value.take()) {
            object @ Value::Object(_) => object,
            _ => Map::new().into(),
        };
        value = &mut value[key];
    }
    value
}
