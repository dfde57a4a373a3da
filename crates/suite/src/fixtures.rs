//! A family's fixtures: made-up replies, and the verdicts and causes that they must get.

use std::collections::{HashMap, HashSet};

use repeval_core::text::choose_from;
use repeval_core::{Cause, Condition, Fixture, Layer, Reply, Stop, ToolCall, Verdict, Word, json};
use serde_json::Value;

use crate::problem::Log;
use crate::records::{Record, Records, scalar_text};

const KEYS: [&str; 9] = [
    "id",
    "task",
    "condition",
    "replies",
    "verdicts",
    "causes",
    "deliveries",
    "executions",
    "note",
];
const REPLY_KEYS: [&str; 4] = ["text", "output", "tool_calls", "stop"];

/// `tasks` has the index of each of the family's tasks, by id.
pub(crate) fn read(
    records: &Records,
    tasks: &HashMap<String, usize>,
    conditions: &[Condition],
    log: &Log,
) -> Vec<Fixture> {
    let mut ids = HashSet::new();
    let mut read_one = |mut record: Record<'_>| {
        let id = record.require("id").name("id");
        if let Some(id) = id.as_ref().filter(|id| !ids.insert((*id).clone())) {
            record.error(format!("the id `{id}` is used twice; rename one"));
        }
        if !record.has("verdicts") && !record.has("causes") && !record.has("executions") {
            record.error("the fixture asserts nothing: give it `verdicts` or `causes`");
        }
        let task = match record.name("task") {
            Some(name) => find(
                &record,
                "task",
                &name,
                tasks.iter().map(|(id, index)| (id.as_str(), *index)),
            ),
            None => tasks.values().min().copied(),
        };
        let condition = record.name("condition").map_or(Some(0), |name| {
            find(
                &record,
                "condition",
                &name,
                conditions
                    .iter()
                    .map(|condition| condition.name.as_str())
                    .zip(0..),
            )
        });
        let replies = record
            .require("replies")
            .list("replies")
            .unwrap_or_default();
        let verdict = |(layer, verdict): (String, Value)| {
            Ok((
                Layer::parse_or_hint(&layer)?,
                Verdict::parse_or_hint(&scalar_text(&verdict).unwrap_or_default())?,
            ))
        };
        let verdicts = record.object("verdicts").into_iter().map(verdict).collect();
        let cause = |cause: Value| Cause::parse_or_hint(&scalar_text(&cause).unwrap_or_default());
        let causes = record
            .list("causes")
            .map(|causes| causes.into_iter().map(cause).collect())
            .transpose();
        let mut count = |key| {
            record.take_as(key, "a whole number up to 100", |count| {
                count.as_u64().filter(|count| *count <= 100)
            })
        };
        let (deliveries, executions) = (count("deliveries"), count("executions"));
        let (verdicts, causes) = (record.check(verdicts), record.check(causes));
        Some(Fixture {
            replies: replies
                .into_iter()
                .map(|value| reply(&record, value))
                .collect::<Option<_>>()?,
            id: id?,
            place: record.place.to_string(),
            task: task?,
            condition: condition?,
            verdicts: verdicts?,
            causes: causes?,
            deliveries: deliveries.unwrap_or(1) as u32,
            executions: executions.map(|count| count as usize),
        })
    };
    (0..records.len())
        .filter_map(|index| read_one(records.get(index, "a fixture", &KEYS, log)?))
        .collect()
}

fn find<'a>(
    record: &Record<'_>,
    thing: &str,
    name: &str,
    known: impl Iterator<Item = (&'a str, usize)>,
) -> Option<usize> {
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|(_, index)| *index);
    let found = known
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, index)| *index);
    record.check(found.ok_or_else(|| {
        format!(
            "there is no {thing} `{name}`: {}",
            choose_from(name, known.iter().map(|(name, _)| *name))
        )
    }))
}

/// Text, an object of [`REPLY_KEYS`], or any other JSON, which stands for its own text.
fn reply(fixture: &Record<'_>, value: Value) -> Option<Reply> {
    let as_text = |value: Value| json::plain(&value);
    if !value.as_object().is_some_and(|fields| {
        !fields.is_empty() && fields.keys().all(|key| REPLY_KEYS.contains(&key.as_str()))
    }) {
        return Some(Reply {
            text: as_text(value),
            ..Reply::default()
        });
    }
    let mut record = fixture.nested(value, "a reply", &REPLY_KEYS)?;
    let call = |(index, call): (usize, Value)| {
        let mut call = fixture.nested(call, "a tool call", &["name", "arguments"])?;
        let arguments = call.take("arguments").map_or("{}".to_owned(), as_text);
        Some(ToolCall {
            id: format!("call_{index}"),
            name: call.require("name").name("name")?,
            arguments,
        })
    };
    let tool_calls: Vec<_> = record
        .list("tool_calls")
        .unwrap_or_default()
        .into_iter()
        .enumerate()
        .map(call)
        .collect::<Option<_>>()?;
    let stop = match record.name("stop") {
        Some(stop) => record.check(Stop::parse_or_hint(&stop))?,
        None if tool_calls.is_empty() => Stop::Done,
        None => Stop::ToolCall,
    };
    let text = record
        .take("output")
        .map(|output| output.to_string())
        .or(record.take("text").map(as_text));
    Some(Reply {
        text: text.unwrap_or_default(),
        tool_calls,
        stop,
        ..Reply::default()
    })
}
