//! Reads one line of the file that `check` judges, whatever made it.

use std::collections::HashMap;

use repeval_core::text::choose_from;
use repeval_core::{Cause, Ending, Label, Labels, Reply, Stop, Task, json};
use repeval_provider::{Recorded, recognize};
use repeval_scorer::Contract;
use serde_json::Value;
use serde_json::value::RawValue;

/// Keys by which a provider's response is known. A contract may have a field of the same name.
const TELLTALE_KEYS: [&str; 7] = [
    "choices",
    "candidates",
    "content",
    "output",
    "error",
    "custom_id",
    "promptFeedback",
];

pub(crate) struct Line {
    pub(crate) id: Option<String>,
    /// `None` where the line does not say.
    pub(crate) stop: Option<Stop>,
    pub(crate) ending: Ending,
    /// The input and labels that a record carries.
    pub(crate) task: Task,
}

/// What to say if a file's first line suggests that the file is being read in the wrong way.
pub(crate) fn doubt(text: &str, field: Option<&str>, contract: &Contract) -> Option<&'static str> {
    let value: Value = serde_json::from_str(text).unwrap_or_default();
    let has =
        |key: &str| value.get(key).is_some() && !contract.shape().property_names().contains(&key);
    let is_export = has("schema_hash") || value["input"].get("schema_hash").is_some();
    match field {
        None | Some("output") if is_export => Some(
            "this looks like repeval's own export, whose replies as written are under --field text",
        ),
        None if has("output") && recognize(&value).is_none() => {
            Some("this may be a record, but is judged whole; if so, pass --field output")
        }
        _ if text.contains("}\r{") => {
            Some("a carriage return alone does not end a line; save the file with LF or CRLF")
        }
        None if text.trim().trim_end_matches(char::is_alphabetic) == "```" => Some(
            "each line is judged as one output; give a reply of several lines as a JSON record, with --field",
        ),
        _ => None,
    }
}

impl Line {
    /// A provider's response, a batch result, a bare output, or text.
    pub(crate) fn read(text: &str, contract: &Contract) -> Self {
        let may_be_response = TELLTALE_KEYS.iter().any(|key| text.contains(key));
        let value = may_be_response
            .then(|| serde_json::from_str::<Value>(&json::mend_surrogates(text)).ok())
            .flatten()
            .unwrap_or_default();
        let is_own_output = || {
            let own_keys = contract.shape().property_names();
            TELLTALE_KEYS
                .iter()
                .any(|key| value.get(key).is_some() && own_keys.contains(key))
                && contract.is_valid(&value)
        };
        recognize(&value)
            .filter(|_| !is_own_output())
            .map_or_else(|| Self::of_text(text.to_owned()), Self::of_response)
    }

    /// A record whose `field` holds the output. The error says why this line is none.
    pub(crate) fn read_record(
        text: &str,
        field: &str,
        contract: &Contract,
    ) -> Result<Self, String> {
        let record: HashMap<String, &RawValue> =
            serde_json::from_str(text).map_err(|_| "the line is not a JSON object".to_owned())?;
        let Some(output) = record.get(field).map(|raw| raw.get()) else {
            let mut keys: Vec<_> = record.keys().map(String::as_str).collect();
            keys.sort_unstable();
            return Err(format!(
                "the record has no `{field}`: {}",
                choose_from(field, keys)
            ));
        };
        let mut line = serde_json::from_str(&json::mend_surrogates(output))
            .map_or_else(|_| Self::read(output, contract), Self::of_text);
        let other = |key: &str| {
            Some(
                json::parse(record.get(key).filter(|_| key != field)?.get())
                    .ok()?
                    .value,
            )
            .filter(|value| !value.is_null())
        };
        let name = |key: &str| other(key).map(|value| json::plain(&value));
        line.id = name("id").or(line.id);
        line.task.input = other("input").unwrap_or_default();
        line.task.labels = Labels {
            expect: other("expect"),
            decision: name("decision"),
        };
        line.task
            .labels
            .expect
            .as_ref()
            .map(Label::parse)
            .transpose()?;
        let stop = match ["stop", "finish_reason", "stop_reason"]
            .into_iter()
            .find_map(name)
            .as_deref()
        {
            Some("truncated" | "length" | "max_tokens" | "MAX_TOKENS") => Stop::Truncated,
            Some("refusal") => Stop::Refusal,
            Some("filtered" | "content_filter") => Stop::Filtered,
            _ => return Ok(line),
        };
        if let Ending::Reply(reply) = &mut line.ending {
            (reply.stop, line.stop) = (stop, Some(stop));
        }
        Ok(line)
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self {
            id: None,
            stop: None,
            ending: Ending::Reply(
                Reply {
                    text,
                    ..Reply::default()
                }
                .into(),
            ),
            task: Task::default(),
        }
    }

    pub(crate) fn without_output(message: String) -> Self {
        Self {
            ending: Ending::Error {
                cause: Cause::Empty,
                message,
            },
            ..Self::of_text(String::new())
        }
    }

    fn of_response(Recorded { id, reply }: Recorded) -> Self {
        let (stop, ending) = match reply {
            Ok(mut reply) => {
                if let Some(call) = std::mem::take(&mut reply.tool_calls).into_iter().next() {
                    reply.text = call.arguments;
                }
                (Some(reply.stop), Ending::Reply(reply.into()))
            }
            Err(fault) => (
                None,
                Ending::Error {
                    cause: fault.kind.cause(),
                    message: fault.message,
                },
            ),
        };
        Self {
            id,
            stop,
            ending,
            task: Task::default(),
        }
    }
}
