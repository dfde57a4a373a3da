//! The HTML report: the figures, and enough of the trials to go from any figure to the replies behind it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use repeval_core::json::to_text;
use repeval_core::text::{count, excerpt};
use repeval_core::{Attachment, MediaType, Status, Verdict};
use repeval_storage::{Outcome, Position, RunFile, TrialReader};
use serde_json::{Value, json};

use crate::document::{Block, Document};
use crate::render::html;
use crate::tally::FindingKind;
use crate::{Error, Metric, Report, show};

/// These keep the page quick to open. It says what they leave out.
const MAX_LISTED: usize = 200_000;
const MAX_DETAILED: usize = 3000;
const MAX_DETAIL_BYTES: usize = 24 << 20;
const MAX_IMAGE_BYTES: u64 = 24 << 20;
const MAX_TEXT_CHARS: usize = 20_000;
/// Of each cause in each row, so many trials get their conversation before any other does.
const EXAMPLES: usize = 5;

const EXPLORER: &str = include_str!("explorer.html");

/// Texts that many trials share are stored once, and named by their index.
#[derive(Default)]
struct Texts {
    all: IndexSet<String>,
    bytes: usize,
    /// By its hash, an attachment's name and, for an image that there is room for, its data URL.
    files: serde_json::Map<String, Value>,
    image_bytes: u64,
}

impl Texts {
    fn attach(&mut self, run: &RunFile, file: &Attachment) -> Result<(), Error> {
        if !self.files.contains_key(&file.sha256) {
            let is_shown = file.media_type != MediaType::Pdf
                && self.image_bytes + file.bytes <= MAX_IMAGE_BYTES;
            self.image_bytes += if is_shown { file.bytes } else { 0 };
            let url = is_shown
                .then(|| Attachment::fill_in(file.data_url(), |hash| run.blob(hash)))
                .transpose()?;
            self.files.insert(
                file.sha256.clone(),
                json!([run.file_name(&file.sha256)?, url]),
            );
        }
        Ok(())
    }
    fn index(&mut self, text: &str) -> usize {
        let text = match excerpt(text, MAX_TEXT_CHARS) {
            whole if whole == text => whole.into_owned(),
            cut => {
                format!("{cut}\n[cut at {MAX_TEXT_CHARS} characters; `repeval show` has it whole]")
            }
        };
        let length = text.len();
        let (index, is_new) = self.all.insert_full(text);
        self.bytes += if is_new { length } else { 0 };
        index
    }
}

#[derive(Default)]
struct Listing {
    /// As JSON, each followed by a comma: a tree of values would take ten times the memory.
    trials: String,
    listed: usize,
    /// How much each trial needs its details, the most first, with its index in `trials`.
    wanted: Vec<(u8, usize, Position)>,
    causes: IndexSet<String>,
    examples: HashMap<(usize, usize), usize>,
}

impl Listing {
    fn add(&mut self, report: &Report, outcome: &Outcome) {
        let (row, has_repairs) = (
            report.row_of(outcome.cell, outcome.task),
            report.experiment.condition_of(outcome.cell).repairs > 0,
        );
        let causes: BTreeSet<_> = outcome
            .findings
            .iter()
            .map(|finding| self.causes.insert_full(FindingKind::of(finding).name()).0)
            .collect();
        let letter = |metric: Metric| match (metric.verdict(outcome, has_repairs), outcome.status) {
            (Verdict::NotApplicable, _) => '-',
            (_, Status::Pending) => 'w',
            (Verdict::Pass, _) => 'p',
            (Verdict::Fail, _) => 'f',
            (Verdict::Unscored, _) => 'u',
        };
        let mut is_example = false;
        for cause in &causes {
            let seen = self.examples.entry((row, *cause)).or_default();
            is_example |= *seen < EXAMPLES;
            *seen += 1;
        }
        if outcome.status != Status::Pending {
            self.wanted.push((
                u8::from(!is_example) + u8::from(outcome.verdicts.success()),
                self.listed,
                outcome.position,
            ));
        }
        let verdicts: String = Metric::results().map(letter).collect();
        self.trials += &to_text(&(
            &outcome.id,
            row,
            outcome.cell,
            outcome.task,
            outcome.repeat,
            verdicts,
            causes,
        ));
        self.trials.push(',');
        self.listed += 1;
    }
}

pub(crate) fn render(report: &Report, run: &RunFile) -> Result<String, Error> {
    let (mut listing, mut used_tasks) = (Listing::default(), BTreeSet::new());
    run.each_outcome(report.scoring.id, |outcome| {
        if listing.listed < MAX_LISTED {
            listing.add(report, &outcome);
            used_tasks.insert(outcome.task);
        }
        Ok::<_, Error>(())
    })?;
    let mut tasks = BTreeMap::new();
    run.each_task_facets(report.scoring.id, |task| {
        let name = if report.experiment.families.len() > 1 {
            format!("{}/{}", task.family, task.id)
        } else {
            task.id
        };
        tasks.extend(
            used_tasks
                .contains(&task.index)
                .then_some((task.index, name)),
        );
        Ok::<_, Error>(())
    })?;

    listing.wanted.sort_unstable();
    let (mut details, mut texts, mut reader) = (
        serde_json::Map::new(),
        Texts::default(),
        TrialReader::new(vec![report.scoring.id]),
    );
    for (_, index, position) in listing.wanted.iter().take(MAX_DETAILED) {
        if texts.bytes < MAX_DETAIL_BYTES {
            details.insert(
                index.to_string(),
                detail(report, run, &mut reader, *position, &mut texts)?,
            );
        }
    }

    let mut left_out = Vec::new();
    if (listing.listed as u64) < report.counts.total() {
        left_out.push(format!(
            "The grid and the list cover the first {MAX_LISTED} trials, in their shuffled order; the rates cover all."
        ));
    }
    if details.len() < listing.wanted.len() {
        let kept = count(details.len(), "trial");
        left_out.push(format!("To stay quick, this page holds the conversations of {kept}, failures first. Only those are searched by their text; `repeval show` has the rest."));
    }
    let experiment = &report.experiment;
    let data = json!({
        "metrics": Metric::results().collect::<Vec<_>>(),
        "rows": report.rows.iter().map(|row| row_data(row, &mut listing.causes)).collect::<Vec<_>>(),
        "cells": (0..experiment.cells.len()).map(|cell| [&experiment.model_of(cell).name, &experiment.condition_of(cell).name]).collect::<Vec<_>>(),

        "causes": listing.causes,

        "details": details,
        "texts": texts.all,
        "files": texts.files,
        "legend": report.legend(),
        "leftOut": left_out,
    });
    let (trials, tasks) = (listing.trials.trim_end_matches(','), to_text(&tasks));
    let data = format!(
        r#"{{"trials":[{trials}],"tasks":{tasks},{}"#,
        &data.to_string()[1..]
    );
    Ok(html::page(
        &format!("{} · repeval", report.run),
        &body(report),
        Some(&data),
    ))
}

fn body(report: &Report) -> String {
    let mut head = Document(
        report
            .unfinished()
            .into_iter()
            .map(Block::Warning)
            .collect(),
    );
    head.paragraph(format!("{} {}", report.state(), report.total_cost()));
    head.0
        .extend(report.warnings().into_iter().map(Block::Warning));
    let mut details = Document::default();
    report.judged(&mut details);
    report.details(&mut details);
    let title = format!(
        "<header><h1>{}</h1><button id=\"theme\" type=\"button\">Light or dark</button></header>\n",
        html::escape(&report.run)
    );
    [
        title,
        html::blocks(&head),
        EXPLORER.to_owned(),
        html::blocks(&details),
    ]
    .concat()
}

fn row_data(row: &crate::report::Row, causes: &mut IndexSet<String>) -> Value {
    let rate = |metric| {
        row.rates
            .get(&metric)
            .map(|rate| json!({ "interval": rate.share.interval, "text": rate.share.cell().0 }))
    };
    let cause = |cause: &crate::report::CauseCount| {
        json!([
            causes.insert_full(cause.fault.name()).0,
            cause.trials,
            cause.fault.layer
        ])
    };
    json!({
        "labels": row.labels(),
        "trials": row.counts.replied + row.counts.errors,
        "rates": Metric::results().map(rate).collect::<Vec<_>>(),
        "causes": row.causes.iter().map(cause).collect::<Vec<_>>(),
    })
}

fn detail(
    report: &Report,
    run: &RunFile,
    reader: &mut TrialReader,
    position: Position,
    texts: &mut Texts,
) -> Result<Value, Error> {
    let record = run.trial_record(
        reader,
        report.scoring.id,
        run.outcome(report.scoring.id, position)?,
    )?;
    let turns: Vec<_> = show::conversation(&record.trial)
        .iter()
        .map(|(speaker, text)| [texts.index(speaker), texts.index(text)])
        .collect();
    let files = &record.trial.task.extras.attachments;
    files.iter().try_for_each(|file| texts.attach(run, file))?;
    let response = run.calls_of(position)?.pop().and_then(|call| call.response);
    let output = record
        .score
        .output
        .as_deref()
        .and_then(|output| serde_json::from_str::<Value>(output).ok());
    let mut laid_out = |value: &Value| texts.index(&lines_with_pointers(value));
    Ok(json!({
        "expected": record.trial.task.labels.expect.as_ref().map(&mut laid_out),
        "actual": output.as_ref().map(&mut laid_out),
        "decisions": [record.trial.task.labels.decision, record.score.stated_decision],
        "findings": record.score.findings,
        "turns": turns,
        "files": files.iter().map(|file| &file.sha256).collect::<Vec<_>>(),
        "response": response.map(|response| texts.index(&response)),
    }))
}

/// Indented JSON in which each line starts with its pointer and a tab. The browser's parser would round large numbers.
fn lines_with_pointers(value: &Value) -> String {
    fn write(value: &Value, path: &str, lead: &str, depth: usize, comma: &str, lines: &mut String) {
        let mut line =
            |text: &str| *lines += &format!("{}\t{}{text}\n", json!(path), "  ".repeat(depth));
        let (open, close, children): (_, _, Vec<_>) = match value {
            Value::Object(fields) if !fields.is_empty() => (
                "{",
                "}",
                fields
                    .iter()
                    .map(|(key, value)| (key.clone(), format!("{}: ", json!(key)), value))
                    .collect(),
            ),
            Value::Array(items) if !items.is_empty() => (
                "[",
                "]",
                items
                    .iter()
                    .zip(0..)
                    .map(|(item, index)| (format!("{index}"), String::new(), item))
                    .collect(),
            ),
            leaf => return line(&format!("{lead}{leaf}{comma}")),
        };
        line(&format!("{lead}{open}"));
        for (index, (key, lead, child)) in children.iter().enumerate() {
            write(
                child,
                &repeval_core::pointer::child(path, key),
                lead,
                depth + 1,
                if index + 1 < children.len() { "," } else { "" },
                lines,
            );
        }
        *lines += &format!("\t{}{close}{comma}\n", "  ".repeat(depth));
    }
    let mut lines = String::new();
    write(value, "", "", 0, "", &mut lines);
    lines
}
