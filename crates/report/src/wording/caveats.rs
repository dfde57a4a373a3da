//! Words what a reader must know before trusting a report's figures.

use repeval_core::Model;
use repeval_core::text::count;

use super::{drafts, first_names, imported, legend, settings};
use crate::figures::{CutPrompts, Dimension, Metric, Report, Served};
use crate::sections::corrected;

/// `None` for a finished run.
pub(crate) fn unfinished(report: &Report) -> Option<String> {
    let pending = report.counts.pending;
    if pending == 0 {
        return None;
    }
    let trials = count(report.counts.total(), "trial");
    Some(format!(
        "Unfinished: {pending} of {trials} pending. The figures cover only the finished ones."
    ))
}

pub(crate) fn warnings(report: &Report) -> Vec<String> {
    let mut warnings = gaps(report);
    warnings.extend(imported::warnings(report));
    warnings.extend(corrected::warnings(report));
    warnings.extend(cut_prompts(report));
    warnings.extend(drafted_labels(report));
    for (model, served) in report.experiment.models.iter().zip(&report.calls.served) {
        warnings.extend(model_warnings(model, served));
    }
    warnings.extend(legend::few_clusters(report));
    if pools_groups(report) {
        let pooled = "These rows pool the suite's groups, which ask different things; \
                      add group to --by.";
        warnings.push(pooled.to_owned());
    }
    warnings
}

/// Worth knowing, but no cause for alarm, since somebody chose them.
pub(crate) fn temperatures(report: &Report) -> Vec<String> {
    settings::temperature_notes(&report.experiment)
}

/// `None` for a run of the whole suite.
pub(crate) fn subset(report: &Report) -> Option<String> {
    let notes = report.experiment.subset_notes("This run");
    (!notes.is_empty()).then(|| format!("{}.", notes.join(": ")))
}

pub(crate) fn drafted_labels(report: &Report) -> Vec<String> {
    drafts::describe(&report.drafted_labels)
}

/// What the run was meant to measure and did not.
fn gaps(report: &Report) -> Vec<String> {
    let mut warnings = Vec::from_iter(subset(report));
    if let Some(shard) = report.shard {
        warnings.push(format!(
            "This is only shard {shard} of the plan; `repeval merge` joins it with the others."
        ));
    }
    if report.verifier_errors() > 0 {
        let checks = count(report.verifier_errors(), "check");
        warnings.push(format!(
            "The verifier failed on {checks} (verifier_error), which is not the model's fault. \
             Mend it and rescore."
        ));
    }
    if report.unanswered_repairs > 0 {
        let trials = count(report.unanswered_repairs, "trial");
        warnings.push(format!(
            "The repair of {trials} got no reply, which counts as not repaired; \
             `resume --retry-errors` asks again."
        ));
    }
    for left_out in &report.left_out {
        warnings.push(format!(
            "{}: compatibility not established, so it has no rates. Its preflight got: {}",
            report.experiment.cell_name(left_out.cell),
            left_out.evidence
        ));
    }
    warnings
}

/// One for each model whose server seems to have cut prompts short.
pub(crate) fn cut_prompts(report: &Report) -> Vec<String> {
    let describe = |cut: &CutPrompts| {
        format!(
            "The server of {name} seems to have cut long prompts short: {calls} reported too few \
             input tokens for what was sent, such as {tokens} tokens for {characters} characters. \
             Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), and start a \
             new run.",
            name = report.experiment.models[cut.model].name,
            calls = count(cut.calls, "call"),
            tokens = cut.example.tokens,
            characters = cut.example.characters,
        )
    };
    report.cut_prompts.iter().map(describe).collect()
}

fn model_warnings(model: &Model, served: &Served) -> Vec<String> {
    let name = &model.name;
    let mut warnings = Vec::new();
    let answered_by = [
        ("returned model id", &served.returned_models),
        ("upstream", &served.upstreams),
    ];
    for (what, values) in answered_by {
        if values.len() > 1 {
            let values = first_names(values);
            warnings.push(format!(
                "The {what} of {name} changed during the run: {values}."
            ));
        }
    }
    warnings
}

fn pools_groups(report: &Report) -> bool {
    let by = &report.breakdown.by;
    let keeps_groups_apart = by.contains(&Dimension::Group) || by.contains(&Dimension::Task);
    report.breakdown.has_groups && !keeps_groups_apart
}

/// `None` unless the run has labels, and its scoring is of a release without partial credit.
pub(crate) fn lack_of_grades(report: &Report) -> Option<String> {
    let has_labels = report.metrics().contains(&Metric::Semantics);
    (has_labels && !report.scoring.has_grades()).then(|| {
        "This scoring is of an earlier release, and has no field_accuracy, precision, recall or \
         f1. `repeval rescore` adds one that has them, without a call."
            .to_owned()
    })
}

/// What was left out or reused, and the modes that `auto` chose.
pub(crate) fn cell_notes(report: &Report) -> Vec<String> {
    let experiment = &report.experiment;
    let mut notes = Vec::new();
    for exclusion in &experiment.exclusions {
        notes.push(format!(
            "Left out: {} × {}: {}",
            exclusion.model, exclusion.condition, exclusion.reason
        ));
    }
    if let Some(skipped) = experiment.describe_skipped() {
        notes.push(skipped);
    }
    for (index, cell) in experiment.cells.iter().enumerate() {
        if let Some(reason) = &cell.chosen_because {
            let name = experiment.cell_name(index);
            notes.push(format!("{name}: auto chose {}: {reason}", cell.output));
        }
    }
    for reuse in &report.reuses {
        notes.push(format!(
            "Reused: {} of the run {}, whose calls were made from {} to {}.",
            count(reuse.trials, "trial"),
            reuse.run,
            day(&reuse.from),
            day(&reuse.to)
        ));
    }
    notes
}

/// The date of an RFC 3339 time.
fn day(time: &str) -> String {
    time.chars().take("YYYY-MM-DD".len()).collect()
}
