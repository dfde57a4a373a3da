//! The keys of a record, and `--map`, which says where a file has them.

use std::fmt;
use std::str::FromStr;

use repeval_core::{UnknownWord, Word, word};

use super::ImportRecord;

word! {
    pub enum Key {
        Id,
        Family,
        Model,
        Condition,
        Repeat,
        Output,
        Response,
        ToolCalls,
        Input,
        Expect,
        ExpectCalls,
        Decision,
        Schema,
        Group,
        Tags,
        Success,
        Scores,
        Error,
        FinishReason,
        InputTokens,
        OutputTokens,
        CostUsd,
        LatencyMs,
        LatencyS,
    }
}

impl Key {
    /// Whether it can also be given member by member, as in `tags.lang`.
    pub(super) fn has_members(self) -> bool {
        matches!(self, Self::Input | Self::Expect | Self::Tags | Self::Scores)
    }

    pub(super) fn is_of_numbers(self) -> bool {
        use Key::*;
        matches!(
            self,
            Success | Scores | InputTokens | OutputTokens | CostUsd | LatencyMs | LatencyS
        )
    }
}

/// One `--map KEY=PATH`.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(super) key: Key,
    /// The `lang` of `tags.lang`.
    pub(super) member: Option<String>,
    /// `None` leaves the key out.
    pub(super) path: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error("write KEY=PATH, as in output=result.text")]
    NoEquals,
    #[error(transparent)]
    UnknownKey(#[from] UnknownWord),
    #[error("`{0}` has no members; only input, expect, tags and scores have")]
    NoMembers(Key),
    #[error("`{0}` seems to hold seconds; write --map latency_s={0}")]
    Seconds(String),
}

impl FromStr for Mapping {
    type Err = MapError;

    fn from_str(text: &str) -> Result<Self, MapError> {
        let (name, path) = text.split_once('=').ok_or(MapError::NoEquals)?;
        let (key, member) = name.split_once('.').unwrap_or((name, ""));
        let key = Key::parse_or_hint(key)?;
        if !member.is_empty() && !key.has_members() {
            return Err(MapError::NoMembers(key));
        }
        let last_word = path
            .rsplit(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty());
        let unit = last_word.unwrap_or_default().to_lowercase();
        if key == Key::LatencyMs && matches!(&*unit, "s" | "sec" | "secs" | "seconds") {
            return Err(MapError::Seconds(path.to_owned()));
        }
        let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Ok(Self {
            key,
            member: unless_empty(member),
            path: unless_empty(path),
        })
    }
}

impl fmt::Display for Mapping {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.key)?;
        if let Some(member) = &self.member {
            write!(formatter, ".{member}")?;
        }
        write!(formatter, "={}", self.path.as_deref().unwrap_or_default())
    }
}

impl Mapping {
    /// One leaves a key out, and the other says where it is.
    pub fn contradicts(&self, other: &Self) -> bool {
        let has_same_target = self.key == other.key && self.member == other.member;
        has_same_target && self.path.is_some() != other.path.is_some()
    }

    pub(super) fn places_the_reply(&self) -> bool {
        self.path.is_some() && matches!(self.key, Key::Output | Key::Response | Key::Success)
    }
}

/// Applies each `--map KEY=`. It is the one form that holds for logs too.
pub(super) fn drop_unwanted(record: &mut ImportRecord, mappings: &[Mapping]) {
    let task = &mut record.task;
    for mapping in mappings.iter().filter(|mapping| mapping.path.is_none()) {
        let is_kept = |name: &String| mapping.member.as_ref().is_some_and(|one| one != name);
        match mapping.key {
            Key::Id => record.id = None,
            Key::Family => record.family = None,
            Key::Model => record.model = None,
            Key::Condition => record.condition = None,
            Key::Repeat => record.repeat = None,
            Key::Success => record.success = None,
            Key::Scores => record.scores.retain(|name, _| is_kept(name)),
            Key::Tags => task.tags.retain(|name, _| is_kept(name)),
            Key::Input => drop_from(&mut task.input, mapping),
            Key::Expect => drop_from(&mut task.expect, mapping),
            Key::ExpectCalls => task.expect_calls = None,
            Key::Decision => task.decision = None,
            Key::Schema => task.schema = None,
            Key::Group => task.group = None,
            Key::ToolCalls => record.tool_calls.clear(),
            Key::FinishReason => record.finish_reason = None,
            Key::InputTokens => record.input_tokens = None,
            Key::OutputTokens => record.output_tokens = None,
            Key::CostUsd => record.cost_usd = None,
            Key::LatencyMs | Key::LatencyS => record.latency_ms = None,
            // A plain file's were never read, and a log's trial would be nothing without them.
            Key::Output | Key::Response | Key::Error => {}
        }
    }
}

fn drop_from(value: &mut Option<serde_json::Value>, mapping: &Mapping) {
    let Some(member) = &mapping.member else {
        *value = None;
        return;
    };
    if let Some(members) = value.as_mut().and_then(|value| value.as_object_mut()) {
        members.shift_remove(member);
    }
}
