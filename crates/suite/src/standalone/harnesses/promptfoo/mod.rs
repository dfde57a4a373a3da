//! What promptfoo's `--output` writes: one JSON object, or a result on each line.

mod names;

use std::ops::ControlFlow;

use indexmap::IndexMap;
use repeval_core::as_score;
use repeval_core::json;
use repeval_core::text::count;
use serde::Deserialize;
use serde_json::Value;

use self::names::{Names, Sightings};
use super::log_json::{EntrySink, each_item, each_line};
use super::opening::Opening;
use super::parts;
use super::scorers::{Scorers, verdict};
use crate::standalone::imports::harness::{BadLog, Harness, LogFile, LogNotes, Sink};
use crate::standalone::imports::{ImportRecord, RecordedOutput, RecordedTask};

pub(super) const HARNESS: Harness = Harness {
    name: "promptfoo",
    recognises,
    read,
};

/// A `failureReason`. After a failed assertion, `error` is set too.
const ERROR: u8 = 2;
/// What stands for an output that the user had promptfoo leave out.
const STRIPPED: &str = "[output stripped]";

/// One test, for one provider and one prompt.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    /// Each repeat of a test has its own.
    test_idx: u64,
    /// Stands for the provider and the prompt together.
    prompt_idx: u64,
    /// Only newer releases have it, and only for a test that is repeated.
    repeat_group_id: Option<String>,
    test_case: Value,
    provider: Value,
    prompt: Value,
    #[serde(default)]
    response: Value,
    success: bool,
    score: Option<f64>,
    named_scores: Option<IndexMap<String, Value>>,
    failure_reason: Option<u8>,
    error: Option<String>,
    latency_ms: Option<f64>,
}

fn recognises(_file_name: &str, head: &[u8]) -> bool {
    let opening = Opening::of(head);
    // A long prompt or reply hides the keys after it.
    let is_a_result = opening.has(&["gradingResult"]) || opening.has(&["promptIdx", "testIdx"]);
    is_one_object(&opening) || is_a_result
}

fn is_one_object(opening: &Opening) -> bool {
    opening.has(&["evalId", "results.version"])
}

fn read(log: LogFile<'_>, sink: &mut Sink<'_>) -> Result<LogNotes, BadLog> {
    let each_result = |sink: &mut EntrySink<'_, TestResult>| {
        if is_one_object(&Opening::of(log.head)) {
            return each_item(log.path, &["results", "results"], sink);
        }
        each_line(log.path, sink)
    };

    let mut sightings = Sightings::default();
    let mut scorers = Scorers::default();
    let mut judged = 0_u64;
    let mut unchecked = 0_u64;
    let mut cached = 0_u64;
    each_result(&mut |entry| {
        if let Ok((_, result)) = entry {
            sightings.see(&result);
            result
                .scores()
                .for_each(|(name, value)| scorers.see(name, value));
            judged += u64::from(result.error().is_none());
            unchecked += u64::from(result.success && result.test_case["assert"].get(0).is_none());
            cached += u64::from(result.is_cached());
        }
        ControlFlow::Continue(())
    })?;

    // Unless the user names a metric, the verdict is that of all the assertions.
    let mut notes = match log.scorer {
        Some(_) => scorers.choose(log.scorer, judged)?,
        None => LogNotes::default(),
    };
    if unchecked > 0 {
        let results = count(unchecked, "result");
        notes
            .remarks
            .push(format!("{results} passed without any assertion."));
    }
    if cached > 0 {
        let replies = count(cached, "reply");
        notes.remarks.push(format!(
            "{replies} came from promptfoo's cache, and so from an earlier call."
        ));
    }

    let names = sightings.into_names();
    each_result(&mut |entry| sink(entry.map(|(number, it)| it.record(number, &names, &notes))))?;
    Ok(notes)
}

impl TestResult {
    fn record(&self, number: u64, names: &Names, notes: &LogNotes) -> ImportRecord {
        let output = self.response.get("output");
        let output = output.filter(|output| !output.is_null() && *output != STRIPPED);
        let prompt = self.prompt["raw"].as_str();
        let mut record = ImportRecord {
            number,
            output: output.map(json::plain).map(RecordedOutput::Text),
            messages: prompt.map(parts::prompt_messages).unwrap_or_default(),
            scores: self
                .scores()
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
            error: self.error(),
            finish_reason: self.response["finishReason"].as_str().map(str::to_owned),
            task: RecordedTask {
                input: self.test_case.get("vars").cloned(),
                tags: parts::tags(&self.test_case["metadata"]),
                ..RecordedTask::default()
            },
            ..names.place(self)
        };
        record.success = match notes.scorer {
            Some(_) => verdict(notes, &record.scores),
            None => Some(self.success),
        };

        // Beside the response, promptfoo writes 0 for what it does not know.
        if !self.is_cached() {
            let usage = &self.response["tokenUsage"];
            let is_counted = usage["total"] != 0;
            let tokens = |key: &str| u32::deserialize(&usage[key]).ok().filter(|_| is_counted);
            record.input_tokens = tokens("prompt").map(u64::from);
            record.output_tokens = tokens("completion").map(u64::from);
            record.cost_usd = parts::dollars(&self.response["cost"]);
            let latency = self.latency_ms.filter(|_| self.response.is_object());
            record.latency_ms = latency.and_then(parts::milliseconds);
        }
        record
    }

    /// Each metric, and `score` for all the assertions. An error has none, though it states a 0.
    fn scores(&self) -> impl Iterator<Item = (&str, f64)> {
        let metrics = self.named_scores.iter().flatten();
        let metrics = metrics.filter_map(|(name, it)| Some((name.as_str(), as_score(it)?)));
        let overall = self.score.map(|score| ("score", score));
        let is_scored = self.error().is_none();
        overall
            .into_iter()
            .chain(metrics)
            .filter(move |_| is_scored)
    }

    fn error(&self) -> Option<String> {
        let of_provider = self.response["error"].as_str();
        let is_error = self.failure_reason == Some(ERROR) || !self.response.is_object();
        let stated = self.error.as_deref().filter(|_| is_error);
        of_provider.or(stated).map(str::to_owned)
    }

    fn is_cached(&self) -> bool {
        self.response["cached"] == true
    }
}
