//! Reads one line of the file that `check` judges, whatever made it.

use repeval_core::{Cause, Ending, Reply, Stop, Task, json};
use repeval_provider::{Recorded, recognize};
use repeval_scorer::Contract;
use serde_json::Value;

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

pub(super) struct Line {
    pub(super) id: Option<String>,
    /// `None` where the line does not say.
    pub(super) stop: Option<Stop>,
    pub(super) ending: Ending,
    /// The input and labels that a record carries.
    pub(super) task: Task,
    /// The key under which a record without `expect` seems to have its labels.
    pub(super) unread_labels: Option<&'static str>,
}

impl Line {
    /// A provider's response, a batch result, a bare output, or text.
    pub(super) fn read(text: &str, contract: &Contract) -> Self {
        match as_response(text, contract) {
            Some(recorded) => Self::of_response(recorded),
            None => Self::of_text(text.to_owned()),
        }
    }

    pub(super) fn of_text(text: String) -> Self {
        let reply = Reply {
            text,
            ..Reply::default()
        };
        Self::with_ending(Ending::Reply(reply.into()))
    }

    pub(super) fn without_output(message: String) -> Self {
        Self::with_ending(Ending::Error {
            cause: Cause::Empty,
            message,
        })
    }

    fn of_response(recorded: Recorded) -> Self {
        let line = match recorded.reply {
            Ok(reply) => Self::of_reply(reply),
            Err(fault) => Self::with_ending(Ending::Error {
                cause: fault.kind.cause(),
                message: fault.message,
            }),
        };
        Self {
            id: recorded.id,
            ..line
        }
    }

    /// Where the reply calls tools, its output is the arguments of the first call.
    fn of_reply(mut reply: Reply) -> Self {
        let calls = std::mem::take(&mut reply.tool_calls);
        if let Some(first) = calls.into_iter().next() {
            reply.text = first.arguments;
        }
        Self {
            stop: Some(reply.stop),
            ..Self::with_ending(Ending::Reply(reply.into()))
        }
    }

    fn with_ending(ending: Ending) -> Self {
        Self {
            id: None,
            stop: None,
            ending,
            task: Task::default(),
            unread_labels: None,
        }
    }
}

fn as_response(text: &str, contract: &Contract) -> Option<Recorded> {
    // This spares most bare outputs a second parse.
    if !TELLTALE_KEYS.iter().any(|key| text.contains(key)) {
        return None;
    }
    let value: Value = serde_json::from_str(&json::mend_surrogates(text)).ok()?;
    let recorded = recognize(&value)?;
    if is_own_output(&value, contract) {
        return None;
    }
    Some(recorded)
}

/// Whether `value` looks like a response only because the contract asks for such a key.
fn is_own_output(value: &Value, contract: &Contract) -> bool {
    let own_keys = contract.shape().property_names();
    let shares_a_key = TELLTALE_KEYS
        .iter()
        .any(|key| value.get(key).is_some() && own_keys.contains(key));
    shares_a_key && contract.is_valid(value)
}
