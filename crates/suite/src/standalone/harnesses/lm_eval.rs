//! lm-evaluation-harness's `samples_TASK_TIME.jsonl`, which has a line for each document and filter.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use repeval_core::{Message, as_score, json};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::log_json::{self, each_line};
use super::opening::Opening;
use super::parts;
use super::scorers::{Scorers, listed, verdict};
use crate::standalone::imports::harness::{BadLog, Harness, LogFile, LogNotes, Sink};
use crate::standalone::imports::{BadRecord, ImportRecord, RecordedOutput, RecordedTask};

pub(super) const HARNESS: Harness = Harness {
    name: "lm-evaluation-harness",
    recognises,
    read,
};

/// Its results name a score `METRIC,FILTER`, and this ends the name where there is no filter.
const UNFILTERED: &str = ",none";

/// All that a line has beside its metrics, for releases that do not list those.
const NOT_METRICS: [&str; 10] = [
    "doc_id",
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "filter",
    "doc_hash",
    "prompt_hash",
    "target_hash",
];

type Line = Map<String, Value>;

/// What the first reading learns.
#[derive(Default)]
struct Survey {
    scorers: Scorers,
    /// [`Document`] holds indexes into these two, since a log may have millions.
    filters: IndexSet<String>,
    score_names: IndexSet<String>,
    documents: HashMap<u64, Document>,
    /// The lines that have the document and the filter of an earlier one.
    doubled: HashSet<u64>,
    /// The metrics whose values mean something only over all documents, such as BLEU's.
    not_numbers: BTreeSet<String>,
    has_votes: bool,
}

struct Document {
    first_line: u64,
    filters: Vec<usize>,
    scores: Vec<(usize, f64)>,
}

/// What the name and the place of a file say of it.
#[derive(Default)]
struct Source {
    task: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize)]
struct Results {
    model_name: String,
}

fn recognises(file_name: &str, head: &[u8]) -> bool {
    let opening = Opening::of(head);
    // A long document hides the keys after it.
    let is_named_so = file_name.starts_with("samples_") && opening.has(&["doc"]);
    opening.has(&["doc_id"]) && (is_named_so || opening.has(&["resps", "filtered_resps"]))
}

fn read(log: LogFile<'_>, sink: &mut Sink<'_>) -> Result<LogNotes, BadLog> {
    let mut survey = Survey::default();
    each_line(log.path, &mut |entry| {
        if let Ok((number, line)) = entry {
            survey.see(number, &line);
        }
        ControlFlow::Continue(())
    })?;
    let documents = survey.documents.len() as u64;
    let mut notes = survey
        .scorers
        .choose(log.scorer.map(short_name), documents)?;
    notes.remarks.extend(survey.remarks());

    let source = Source::of(log.path).unwrap_or_default();
    each_line(log.path, &mut |entry| {
        let record = entry.and_then(|(number, line)| survey.record(number, line));
        let Some(record) = record.transpose() else {
            return ControlFlow::Continue(());
        };
        sink(record.map(|record| ImportRecord {
            family: source.task.clone(),
            model: source.model.clone(),
            success: verdict(&notes, &record.scores),
            ..record
        }))
    })?;
    Ok(notes)
}

impl Survey {
    fn see(&mut self, number: u64, line: &Line) {
        let Some(id) = document_id(line) else {
            return;
        };
        let document = self.documents.entry(id).or_insert(Document {
            first_line: number,
            filters: Vec::new(),
            scores: Vec::new(),
        });
        // Older releases do not name the filter, but write each one's lines in turn.
        let filter = match (line.get("filter"), document.filters.len()) {
            (Some(name), _) => json::plain(name),
            (None, 0) => "none".to_owned(),
            (None, earlier) => format!("filter-{}", earlier + 1),
        };
        let (filter_index, _) = self.filters.insert_full(filter.clone());
        if document.filters.contains(&filter_index) {
            self.doubled.insert(number);
            return;
        }
        document.filters.push(filter_index);

        self.has_votes |= replies(line).len() > 1;
        for (metric, value) in metrics(line) {
            if let Some(value) = as_score(value) {
                let name = short_name(&format!("{metric},{filter}")).to_owned();
                self.scorers.see(&name, value);
                let (index, _) = self.score_names.insert_full(name);
                document.scores.push((index, value));
            } else if !value.is_null() {
                self.not_numbers.insert(metric.to_owned());
            }
        }
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if !self.not_numbers.is_empty() {
            remarks.push(format!(
                "Left out, since a document has no single number for it: {}.",
                listed(self.not_numbers.iter().map(String::as_str))
            ));
        }
        if self.has_votes {
            let remark = "Several replies stand behind one verdict. They make one trial, whose \
                          text is the list of them.";
            remarks.push(remark.to_owned());
        }
        remarks
    }

    /// A document's first line gives its record, with the scores of all. `None` for the others.
    fn record(&self, number: u64, line: Line) -> Result<Option<ImportRecord>, BadRecord> {
        let bad = |reason| BadRecord { number, reason };
        let found = document_id(&line).and_then(|id| self.documents.get_key_value(&id));
        let (id, document) = found.ok_or_else(|| bad("the line has no `doc_id`".to_owned()))?;
        if self.doubled.contains(&number) {
            return Err(bad(format!(
                "an earlier line has the same filter and the `doc_id` {id}; keep each run and \
                 task in a file of its own"
            )));
        }
        if number != document.first_line {
            return Ok(None);
        }

        let (text, target) = match replies(&line) {
            [] => (None, None),
            [only] => (Some(json::plain(only)), line.get("target")),
            several => (Some(json::to_text(several)), None),
        };
        let named = |&(index, value): &(usize, f64)| (self.score_names[index].clone(), value);
        Ok(Some(ImportRecord {
            number,
            id: Some(id.to_string()),
            repeat: Some("1".to_owned()),
            output: text.map(RecordedOutput::Text),
            messages: prompt(&line).unwrap_or_default(),
            scores: document.scores.iter().map(named).collect(),
            task: RecordedTask {
                input: line.get("doc").cloned(),
                expect: target.and_then(parts::label),
                ..RecordedTask::default()
            },
            ..ImportRecord::default()
        }))
    }
}

impl Source {
    /// `None` for a file that has been renamed.
    fn of(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_str()?;
        let (task, time) = stem.strip_prefix("samples_")?.rsplit_once('_')?;
        time.get(.."2026-01-31".len())?
            .parse::<jiff::civil::Date>()
            .ok()?;

        // No line names the model. The run's results do, and so, as a rule, does their folder.
        let results = log_json::outline(&path.with_file_name(format!("results_{time}.json")));
        let stated = results.ok().map(|results: Results| results.model_name);
        let of_folder = || {
            let path = std::path::absolute(path).ok()?;
            Some(path.parent()?.file_name()?.to_str()?.replace("__", "/"))
        };
        Some(Self {
            task: Some(task.to_owned()),
            model: stated.filter(|name| !name.is_empty()).or_else(of_folder),
        })
    }
}

fn short_name(score: &str) -> &str {
    score.strip_suffix(UNFILTERED).unwrap_or(score)
}

fn document_id(line: &Line) -> Option<u64> {
    line.get("doc_id")?.as_u64()
}

fn metrics(line: &Line) -> IndexMap<&str, &Value> {
    let listed = line.get("metrics").and_then(Value::as_array);
    let is_metric = |key: &str| match listed {
        Some(names) => names.iter().any(|name| name == key),
        None => !NOT_METRICS.contains(&key),
    };
    let members = line.iter().map(|(key, value)| (key.as_str(), value));
    members.filter(|(key, _)| is_metric(key)).collect()
}

/// The texts that the model wrote. There are none where it was asked for likelihoods.
fn replies(line: &Line) -> &[Value] {
    let of_first_request = line.get("resps").and_then(|resps| resps[0].as_array());
    let settings = first_request(line).map(|request| &request["arg_1"]);
    match of_first_request {
        Some(texts) if settings.is_some_and(Value::is_object) => texts,
        _ => &[],
    }
}

fn first_request(line: &Line) -> Option<&Value> {
    line.get("arguments")?.get("gen_args_0")
}

/// `None` where the choices differ in their prompts, and not in what follows.
fn prompt(line: &Line) -> Option<Vec<Message>> {
    let prompt = &first_request(line)?["arg_0"];
    let mut requests = line["arguments"].as_object()?.values();
    if requests.any(|request| request["arg_0"] != *prompt) {
        return None;
    }
    // Messages for a chat API come as JSON, in a list of one.
    let text = prompt.as_str().or(prompt[0].as_str())?;
    Some(parts::prompt_messages(text))
}
