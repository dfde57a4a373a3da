//! Words where an imported run came from, whose verdicts it has, and what its records lack.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;
use repeval_core::{Cases, Fact, Import, Imported, ImportedFile, Untidiness};

use super::{short_hash, some_names};
use crate::{Measure, Report};

const NAMED_FILES: usize = 4;
const NAMED_CELLS: usize = 5;

/// For the sentence that opens a report.
pub(crate) fn origin(import: &Import) -> String {
    let with_hash = |file: &ImportedFile| format!("{} ({})", file.name, short_hash(&file.sha256));
    let files: Vec<String> = import.files.iter().map(with_hash).collect();
    format!("imported from {}", some_names(&files, NAMED_FILES))
}

/// For a comparison. `subject` names the side.
pub(crate) fn of_side(subject: &str, import: &Import) -> String {
    format!(
        "{subject} was {}, so how its replies were asked for is not known.",
        origin(import)
    )
}

/// What a reader must know before trusting the figures. Empty for a run that was not imported.
pub(crate) fn warnings(report: &Report) -> Vec<String> {
    let Some(import) = &report.experiment.import else {
        return Vec::new();
    };
    let mut warnings = Vec::from_iter(whose_verdicts(report, import));
    if import.unchecked > 0 {
        warnings.push(format!(
            "{} came with no label, schema or verdict. Unless the verifier checks more, success \
             says only that such a reply is whole and can be read.",
            count(import.unchecked, "reply")
        ));
    }
    if import.tasks_file.is_some() && !report.has_labels && report.recorded_verdicts == 0 {
        warnings.push(
            "No task has a label, so a wrong answer passes too. A sheet's labels are found by the \
             fields of --schema, or in columns such as `expect.team`."
                .to_owned(),
        );
    }
    warnings.extend(remarks(import));
    warnings.extend(missing(import));
    warnings.extend(
        import
            .untidy
            .iter()
            .map(|(kind, cases)| untidy(*kind, cases)),
    );
    warnings
}

/// The lines of the methods that stand in place of those on the suite, its models and conditions.
pub(crate) fn methods(report: &Report, import: &Import) -> Vec<String> {
    let mut lines = vec![format!(
        "Imported as {}, SHA-256 {}, by repeval {}, which made none of the calls.",
        report.experiment.name, report.suite_hash, report.tool_version
    )];
    for file in &import.files {
        let log = file
            .harness
            .as_ref()
            .map(|name| format!(", a log of {name}"));
        lines.push(format!(
            "File {}{}: {}, SHA-256 {}.",
            file.name,
            log.unwrap_or_default(),
            count(file.records, "record"),
            file.sha256
        ));
    }
    if let Some(tasks) = &import.tasks_file {
        lines.push(format!(
            "Tasks from {}, SHA-256 {}.",
            tasks.path, tasks.sha256
        ));
    }
    lines.push(lacks(import, report.counts.total()));
    lines.push(format!(
        "{} in {}, with up to {} in a cell. Repeats are not further tasks.",
        count(report.breakdown.test_tasks, "task"),
        count(report.experiment.families.len(), "family"),
        count(report.experiment.repeats, "repeat")
    ));
    lines.extend(whose_verdicts(report, import));
    lines
}

/// What is unknown, and so is neither shown nor counted as zero.
pub(crate) fn lacks(import: &Import, trials: u64) -> String {
    let mut by_trials: BTreeMap<u64, Vec<&str>> = BTreeMap::new();
    for (fact, lacking) in &import.lacks {
        by_trials.entry(*lacking).or_default().push(name_of(*fact));
    }
    let mut of_all = by_trials.remove(&trials).unwrap_or_default();
    of_all.extend([
        "provider",
        "temperature",
        "output mode",
        "time of the calls",
    ]);

    let mut text = format!("The records do not give: {}", of_all.join(", "));
    for (lacking, facts) in by_trials.into_iter().rev() {
        text += &format!("; for {lacking} of {trials} trials, {}", facts.join(", "));
    }
    text + "."
}

fn name_of(fact: Fact) -> &'static str {
    match fact {
        Fact::Output => "the reply",
        Fact::Prompt => "the prompt",
        Fact::FinishReason => "finish reason",
        Fact::InputTokens => "input tokens",
        Fact::OutputTokens => "output tokens",
        Fact::Cost => "cost",
        Fact::Latency => "latency",
    }
}

/// `None` where every verdict and score is our own.
fn whose_verdicts(report: &Report, import: &Import) -> Option<String> {
    let mut sentences = Vec::new();
    let source = source_of_verdicts(import);
    if report.recorded_verdicts > 0 {
        let trials = count(report.recorded_verdicts, "trial");
        sentences.push(format!(
            "The success of {trials} rests on a verdict that was reached elsewhere, {source}, and \
             not by repeval."
        ));
    }
    let kept_apart = Measure::Own(Imported::VERDICT_SCORE.to_owned());
    if report
        .rows
        .iter()
        .any(|row| row.metrics.contains_key(&kept_apart))
    {
        sentences.push(format!(
            "Where a schema or `extract` lets repeval hold a reply against its label, its own \
             verdict counts. The one reached elsewhere, {source}, is the score {}.",
            Imported::VERDICT_SCORE
        ));
    }
    let mut names = Vec::from_iter(import.scores.iter().map(String::as_str));
    names.retain(|name| import.gives(name, &report.scoring.verifier));
    if !names.is_empty() {
        sentences.push(format!(
            "These scores were worked out elsewhere, and came with the records: {}. Each is a \
             mean over the trials that have it.",
            names.join(", ")
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn source_of_verdicts(import: &Import) -> String {
    let source = |file: &ImportedFile| match (&file.harness, &file.scorer) {
        (Some(harness), Some(scorer)) => format!("{harness} ({scorer})"),
        (Some(harness), None) => harness.clone(),
        (None, _) => "whoever wrote the imported records".to_owned(),
    };
    let sources: BTreeSet<String> = import.files.iter().map(source).collect();
    format!("by {}", Vec::from_iter(sources).join(" or "))
}

/// Each is said once, since one benchmark may come as dozens of logs that are alike.
fn remarks(import: &Import) -> impl Iterator<Item = String> {
    let mut files_by_remark: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for file in &import.files {
        for remark in &file.remarks {
            files_by_remark
                .entry(remark)
                .or_default()
                .push(file.name.clone());
        }
    }
    let remarks = files_by_remark.into_iter();
    remarks.map(|(remark, files)| format!("{}: {remark}", some_names(&files, NAMED_FILES)))
}

fn missing(import: &Import) -> Vec<String> {
    let mut warnings = Vec::new();
    for cell in import.missing.iter().take(NAMED_CELLS) {
        warnings.push(format!(
            "Missing from {} × {}: {} that others have ({}). Its rates leave them out.",
            cell.model,
            cell.condition,
            count(cell.tasks.count, "task"),
            examples(&cell.tasks, ", ")
        ));
    }
    if import.missing.len() > NAMED_CELLS {
        let cells = count(import.missing.len() - NAMED_CELLS, "more cell");
        warnings.push(format!(
            "Tasks are missing from {cells}; the JSON report has all."
        ));
    }
    warnings
}

fn untidy(kind: Untidiness, cases: &Cases) -> String {
    let tasks = count(cases.count, "task");
    let records = count(cases.count, "record");
    let what = match kind {
        Untidiness::BrokenRecord => format!("Skipped as broken: {records}"),
        Untidiness::BrokenSchema => format!("Left out: {records} whose schema cannot be compiled"),
        Untidiness::LabelOutsideSchema => {
            format!("The label of {tasks} has what its schema lacks, and is judged as it stands")
        }
        Untidiness::LabelAgainstSchema => {
            format!("The label of {tasks} breaks its schema, and is judged as it stands")
        }
        Untidiness::UndeclaredDecision => format!(
            "The decision of {tasks} is not judged, since no --verifier declares it under \
             [[decisions]]"
        ),
        Untidiness::InputsDiffer => format!(
            "The records of {tasks} differ in their input, and the first was kept. Check that an \
             id names the same task in all"
        ),
        Untidiness::SchemasDiffer => {
            format!("The records of {tasks} differ in their schema, and each is judged by its own")
        }
        Untidiness::TaskWithoutRecord => {
            format!("Missing from every cell: {tasks} of --tasks that no record has")
        }
        Untidiness::RecordWithoutTask => format!("--tasks lacks {tasks} that the records have"),
        Untidiness::UnevenRepeats => format!(
            "Repeats are uneven. In {}, a task has fewer than the most, so it weighs less in a \
             rate and is left out of pass^k",
            count(cases.count, "case")
        ),
    };
    format!("{what} ({}).", examples(cases, "; "))
}

fn examples(cases: &Cases, separator: &str) -> String {
    let more = match cases.count.saturating_sub(cases.first.len() as u64) {
        0 => String::new(),
        more => format!("{separator}and {more} more"),
    };
    cases.first.join(separator) + &more
}
