//! Reads what an application returned as a reply or a fault.
//!
//! The output is kept as it was written, so that a key given twice is still seen.

use std::collections::{BTreeMap, HashMap};

use repeval_core::text::{ending, excerpt};
use repeval_core::{Reply, ReplyPart, ToolCall, Usage, Usd, Word, json, pointer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::wire::ending::ended_by;
use crate::wire::fields::{text, tokens, tool_call};
use crate::{Fault, FaultKind};

/// How much of an error's end a fault quotes.
const QUOTED_OF_AN_ERROR: usize = 1000;
/// How much of something that cannot be read a fault quotes.
const QUOTED_OF_A_MISFIT: usize = 200;

/// An object with one of these is a line of a log, unless it has an output.
const KEYS_OF_A_LOG: [&str; 6] = [
    "level",
    "levelname",
    "severity",
    "msg",
    "event",
    "timestamp",
];

/// A line on the stdout of a program that is kept alive.
pub enum AnswerLine {
    Answer(Box<Result<Reply, Fault>>),
    /// Something else that it printed.
    Stray,
}

/// Each as JSON.
struct Parts<'a>(BTreeMap<ReplyPart, &'a RawValue>);

impl AnswerLine {
    /// A line is the answer for `trial` if it is an object with an output or only known keys, and
    /// names no other trial. So a line of a log in JSON is not mistaken for one.
    pub fn read(line: &str, trial: &str) -> Self {
        let line = json::mend_surrogates(without_unended_print(line).trim());
        let mut fields: HashMap<String, &RawValue> = match serde_json::from_str(&line) {
            Ok(fields) => fields,
            Err(error) if line.starts_with('{') && line.contains("\"output\"") => {
                let quote = excerpt(&line, QUOTED_OF_A_MISFIT);
                let fault = failure(format!("its answer is not JSON ({error}): {quote}"));
                return Self::Answer(Box::new(Err(fault)));
            }
            Err(_) => return Self::Stray,
        };
        if let Some(named) = fields.remove("trial")
            && as_text(named) != trial
        {
            return Self::Stray;
        }
        let known = fields
            .iter()
            .filter_map(|(key, value)| Some((ReplyPart::parse(key)?, *value)));
        let parts = Parts(known.collect());
        let has = |part| parts.0.contains_key(&part);
        let is_of_a_log = KEYS_OF_A_LOG.iter().any(|key| fields.contains_key(*key));
        let says_more =
            has(ReplyPart::ToolCalls) || has(ReplyPart::Error) || has(ReplyPart::Rejected);
        let has_only_known_keys = parts.0.len() == fields.len();
        let is_answer =
            has(ReplyPart::Output) || has_only_known_keys || (says_more && !is_of_a_log);
        if !is_answer {
            return Self::Stray;
        }
        Self::Answer(Box::new(parts.into_reply()))
    }
}

/// `returned` is a body, a program's stdout, or a function's value. It is the output, unless one of
/// `pointers` says where in it that is.
pub fn read_returned(
    returned: &str,
    pointers: &BTreeMap<ReplyPart, String>,
) -> Result<Reply, Fault> {
    let returned = returned.trim_start_matches('\u{feff}');
    let mended = json::mend_surrogates(returned);
    let mut parts = Parts(BTreeMap::new());
    if !pointers.is_empty() {
        let root = serde_json::from_str(&mended).map_err(|_| {
            let quote = excerpt(returned.trim(), QUOTED_OF_A_MISFIT);
            failure(format!("`reply` needs JSON, but it returned {quote:?}"))
        })?;
        for (part, path) in pointers {
            parts.0.extend(pick(root, path).map(|value| (*part, value)));
        }
    }

    let has_answer = parts.0.contains_key(&ReplyPart::Output) || !parts.tool_calls()?.is_empty();
    let reply = parts.into_reply()?;
    match pointers.get(&ReplyPart::Output) {
        None => Ok(Reply {
            text: returned.to_owned(),
            ..reply
        }),
        Some(_) if has_answer || !reply.is_whole() => Ok(reply),
        Some(path) => {
            let quote = excerpt(returned.trim(), QUOTED_OF_A_MISFIT);
            Err(Fault {
                usage: reply.usage.map(Box::new),
                reported_cost: reply.reported_cost,
                ..failure(format!("it returned nothing at {path}: {quote}"))
            })
        }
    }
}

impl Parts<'_> {
    /// A call that failed may still have cost something.
    fn into_reply(self) -> Result<Reply, Fault> {
        let usage = self.usage();
        let reported_cost = self.cost();
        match self.outcome() {
            Ok(reply) => Ok(Reply {
                usage,
                reported_cost,
                returned_model: text(&self.value(ReplyPart::Model)),
                ..reply
            }),
            Err(fault) => Err(Fault {
                usage: usage.map(Box::new),
                reported_cost,
                ..fault
            }),
        }
    }

    fn outcome(&self) -> Result<Reply, Fault> {
        if let Some(reason) = self.complaint(ReplyPart::Rejected) {
            return Err(Fault::new(FaultKind::Rejected, reason));
        }
        if let Some(error) = self.complaint(ReplyPart::Error) {
            return Err(failure(error));
        }
        let reason = text(&self.value(ReplyPart::FinishReason));
        let Ok(ended) = ended_by(reason.as_deref()) else {
            let reason = reason.unwrap_or_default();
            let reason = excerpt(&reason, QUOTED_OF_A_MISFIT);
            return Err(failure(format!("it gave `{reason}` as its finish_reason")));
        };
        let tool_calls = self.tool_calls()?;
        let text = match self.0.get(&ReplyPart::Output) {
            Some(output) if output.get() != "null" || tool_calls.is_empty() => as_text(output),
            _ => String::new(),
        };
        Ok(Reply {
            text,
            tool_calls,
            ..ended
        })
    }

    /// Null where it is absent.
    fn value(&self, part: ReplyPart) -> Value {
        let parsed = self.0.get(&part).map(|raw| json::parse(raw.get()));
        let parsed = parsed.and_then(Result::ok);
        parsed.map(|parsed| parsed.value).unwrap_or_default()
    }

    /// Applications write null, false or nothing where all is well.
    fn complaint(&self, part: ReplyPart) -> Option<String> {
        let raw = self.0.get(&part)?;
        if matches!(raw.get(), "null" | "false" | "\"\"" | "[]" | "{}") {
            return None;
        }
        Some(ending(as_text(raw).trim(), QUOTED_OF_AN_ERROR).into_owned())
    }

    /// Each is `{name, arguments}`, bare or as the Chat Completions API wraps it.
    fn tool_calls(&self) -> Result<Vec<ToolCall>, Fault> {
        let given = self.value(ReplyPart::ToolCalls);
        let misfit = || {
            failure(format!(
                "its tool_calls must be a list of {{\"name\": …, \"arguments\": …}}, not {}",
                json::brief(&given)
            ))
        };
        let items = match &given {
            Value::Null => return Ok(Vec::new()),
            Value::Array(items) => items,
            _ => return Err(misfit()),
        };
        let mut calls = Vec::new();
        for item in items {
            let function = item.get("function").unwrap_or(item);
            let call = tool_call(&item["id"], &function["name"], &function["arguments"]);
            if call.name.is_empty() {
                return Err(misfit());
            }
            calls.push(call);
        }
        Ok(calls)
    }

    /// One count alone would give a cost that is too low.
    fn usage(&self) -> Option<Usage> {
        Some(Usage {
            input_tokens: tokens(&self.value(ReplyPart::InputTokens))?,
            output_tokens: tokens(&self.value(ReplyPart::OutputTokens))?,
            ..Usage::default()
        })
    }

    fn cost(&self) -> Option<Usd> {
        json::plain(&self.value(ReplyPart::CostUsd)).parse().ok()
    }
}

/// A print without a line break, such as a dot of progress, runs into the answer. A log that quotes
/// an object sets it off, and so keeps its start.
fn without_unended_print(line: &str) -> &str {
    match line.find('{') {
        Some(start) if !line[..start].ends_with([' ', '\t', ':', '=', '[', '(', '"', '\'']) => {
            &line[start..]
        }
        _ => line,
    }
}

fn failure(message: String) -> Fault {
    Fault::new(FaultKind::TargetFailed, message)
}

/// A string as its own text, and any other value as it was written.
fn as_text(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}

fn pick<'a>(root: &'a RawValue, path: &str) -> Option<&'a RawValue> {
    pointer::keys(path).try_fold(root, |holder, key| {
        if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(holder.get()) {
            return items.get(key.parse::<usize>().ok()?).copied();
        }
        let fields: HashMap<String, &RawValue> = serde_json::from_str(holder.get()).ok()?;
        fields.get(&key).copied()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn output_of(line: &str) -> Option<String> {
        match AnswerLine::read(line, "t") {
            AnswerLine::Answer(answer) => Some(answer.unwrap().text),
            AnswerLine::Stray => None,
        }
    }

    #[test]
    fn a_line_of_a_log_is_no_answer() {
        for stray in [
            "loading",
            "42",
            "[]",
            "{'output': 1}",
            r#"{"level": "info", "model": "m"}"#,
            r#"{"level": "warn", "error": "slow"}"#,
            r#"got: {"output": 1}"#,
            r#"{"trial": "another", "output": 1}"#,
        ] {
            assert_eq!(output_of(stray), None, "{stray}");
        }
        assert_eq!(output_of("{}").unwrap(), "");
        assert_eq!(output_of(r#"{"output": "a", "took": 2}"#).unwrap(), "a");
        assert_eq!(output_of(r#"{"trial": "t", "output": 1}"#).unwrap(), "1");
    }

    #[test]
    fn an_output_is_kept_as_it_was_written() {
        let output = r#"{"a": 1.10, "a": 2}"#;
        let line = format!(r#"{{"output": {output}}}"#);
        assert_eq!(output_of(&line).unwrap(), output);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_pointer_finds_any_text_under_any_key(key in ".*", output in ".*") {
            let body = serde_json::json!([{ &key: output }]).to_string();
            let pointers = BTreeMap::from([(ReplyPart::Output, pointer::child("/0", &key))]);
            prop_assert_eq!(read_returned(&body, &pointers).unwrap().text, output);
        }
    }
}
