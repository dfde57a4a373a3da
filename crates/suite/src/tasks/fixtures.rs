//! A family's fixtures: made-up replies, and the verdicts and causes that they must get.

use std::collections::{BTreeSet, HashMap, HashSet};

use repeval_core::text::choose_from;
use repeval_core::{Cause, Condition, Fixture, Layer, Reply, Stop, ToolCall, Verdict, Word, json};
use serde_json::{Map, Value};

use crate::problems::Log;
use crate::records::{Keys, Record, Records, scalar_text};

const KEYS: Keys = Keys::Only(&[
    "id",
    "task",
    "condition",
    "replies",
    "verdicts",
    "causes",
    "deliveries",
    "executions",
    "note",
]);
const REPLY_KEYS: &[&str] = &["text", "output", "tool_calls", "stop"];
const CALL_KEYS: Keys = Keys::Only(&["name", "arguments"]);

const MAX_COUNT: u64 = 100;

/// `tasks` has the index of each of the family's tasks, by id.
pub(super) fn read(
    records: &Records,
    tasks: &HashMap<String, usize>,
    conditions: &[Condition],
    log: &Log,
) -> Vec<Fixture> {
    let mut reader = FixtureReader {
        tasks,
        conditions,
        seen_ids: HashSet::new(),
    };
    let mut fixtures = Vec::new();
    for record in records.iter("a fixture", KEYS, log) {
        if let Some(fixture) = reader.read(record) {
            fixtures.push(fixture);
        }
    }
    fixtures
}

struct FixtureReader<'a> {
    tasks: &'a HashMap<String, usize>,
    conditions: &'a [Condition],
    seen_ids: HashSet<String>,
}

impl FixtureReader<'_> {
    /// Every key is read before any is given up on, so that all of their mistakes are logged.
    fn read(&mut self, mut record: Record<'_>) -> Option<Fixture> {
        let id = self.read_id(&mut record);
        if !record.has("verdicts") && !record.has("causes") && !record.has("executions") {
            record.error("the fixture asserts nothing: give it `verdicts` or `causes`");
        }
        let task = self.read_task(&mut record);
        let condition = self.read_condition(&mut record);
        let replies = record.require("replies").list("replies");
        let verdicts = record.object("verdicts");
        let causes = record.list("causes");
        let deliveries = read_count(&mut record, "deliveries");
        let executions = read_count(&mut record, "executions");

        let verdicts = read_verdicts(&record, &verdicts);
        let causes = causes.and_then(|causes| read_causes(&record, &causes));
        let replies = read_replies(&record, replies.unwrap_or_default());
        Some(Fixture {
            id: id?,
            place: record.place.to_string(),
            task: task?,
            condition: condition?,
            replies: replies?,
            verdicts: verdicts?,
            causes,
            deliveries: deliveries.unwrap_or(1) as u32,
            executions: executions.map(|count| count as usize),
        })
    }

    fn read_id(&mut self, record: &mut Record<'_>) -> Option<String> {
        let id = record.require("id").name("id")?;
        let is_new = self.seen_ids.insert(id.clone());
        if !is_new {
            record.error(format!("the id `{id}` is used twice; rename one"));
        }
        Some(id)
    }

    /// The index of the task that it names, or else of the family's first.
    fn read_task(&self, record: &mut Record<'_>) -> Option<usize> {
        let Some(id) = record.name("task") else {
            return self.tasks.values().min().copied();
        };
        let index = self.tasks.get(&id).copied();
        if index.is_none() {
            let mut known: Vec<_> = self.tasks.keys().map(String::as_str).collect();
            known.sort_by_key(|id| self.tasks[*id]);
            let hint = choose_from(&id, known);
            record.error(format!("there is no task `{id}`: {hint}"));
        }
        index
    }

    /// The index of the condition that it names, or else of the first.
    fn read_condition(&self, record: &mut Record<'_>) -> Option<usize> {
        let Some(name) = record.name("condition") else {
            return Some(0);
        };
        let known = self.conditions.iter().map(|each| each.name.as_str());
        let index = known.clone().position(|known| known == name);
        if index.is_none() {
            let hint = choose_from(&name, known);
            record.error(format!("there is no condition `{name}`: {hint}"));
        }
        index
    }
}

fn read_count(fixture: &mut Record<'_>, key: &str) -> Option<u64> {
    let wanted = format!("a whole number up to {MAX_COUNT}");
    fixture.take_as(key, &wanted, |value| {
        value.as_u64().filter(|count| *count <= MAX_COUNT)
    })
}

fn read_verdicts(
    fixture: &Record<'_>,
    by_layer: &Map<String, Value>,
) -> Option<Vec<(Layer, Verdict)>> {
    let mut verdicts = Vec::new();
    for (layer, verdict) in by_layer {
        let layer = fixture.check(Layer::parse_or_hint(layer))?;
        verdicts.push((layer, read_word(fixture, verdict)?));
    }
    Some(verdicts)
}

fn read_causes(fixture: &Record<'_>, causes: &[Value]) -> Option<BTreeSet<Cause>> {
    causes
        .iter()
        .map(|cause| read_word(fixture, cause))
        .collect()
}

fn read_word<W: Word>(fixture: &Record<'_>, value: &Value) -> Option<W> {
    let text = scalar_text(value).unwrap_or_default();
    fixture.check(W::parse_or_hint(&text))
}

fn read_replies(fixture: &Record<'_>, replies: Vec<Value>) -> Option<Vec<Reply>> {
    replies
        .into_iter()
        .map(|reply| read_reply(fixture, reply))
        .collect()
}

/// Text, an object of [`REPLY_KEYS`], or any other JSON, which stands for its own text.
fn read_reply(fixture: &Record<'_>, value: Value) -> Option<Reply> {
    if !describes_a_reply(&value) {
        return Some(Reply {
            text: json::plain(&value),
            ..Reply::default()
        });
    }
    let mut reply = fixture.nested(value, "a reply", Keys::Only(REPLY_KEYS))?;

    let calls = reply.list("tool_calls").unwrap_or_default();
    let mut tool_calls = Vec::new();
    for (index, call) in calls.into_iter().enumerate() {
        tool_calls.push(read_call(fixture, call, index)?);
    }
    let stop = match reply.name("stop") {
        Some(stop) => reply.check(Stop::parse_or_hint(&stop))?,
        None if tool_calls.is_empty() => Stop::Done,
        None => Stop::ToolCall,
    };
    let output = reply.take("output").map(|output| output.to_string());
    let text = reply.take("text").map(|text| json::plain(&text));
    Some(Reply {
        text: output.or(text).unwrap_or_default(),
        tool_calls,
        stop,
        ..Reply::default()
    })
}

fn describes_a_reply(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| {
        !fields.is_empty() && fields.keys().all(|key| REPLY_KEYS.contains(&key.as_str()))
    })
}

fn read_call(fixture: &Record<'_>, call: Value, index: usize) -> Option<ToolCall> {
    let mut call = fixture.nested(call, "a tool call", CALL_KEYS)?;
    let arguments = match call.take("arguments") {
        Some(arguments) => json::plain(&arguments),
        None => "{}".to_owned(),
    };
    Some(ToolCall {
        id: format!("call_{index}"),
        name: call.require("name").name("name")?,
        arguments,
    })
}
