//! How the figures came about, written from the record alone.

use std::collections::BTreeMap;

use repeval_core::text::{count, to_the_minute};
use repeval_core::{Cluster, Condition, Experiment, Model, Verifier, Word, json};
use repeval_storage::Scoring;

use crate::figures::{Leaderboard, Served};
use crate::wording::{caveats, drafts, first_names, imported, settings, short_hash, standing};
use crate::{Document, Report};

const ON_RETURNED_IDS: &str =
    "A returned id is the provider's word, and does not prove which checkpoint answered.";
const ON_GRADES: &str = "Field accuracy and own scores are means over trials. Precision, recall and F1 are of all \
     values pooled. A trial without a valid output has nothing right, gave nothing, and scores 0.";
const ON_RANKS: &str = "Ranks come from the paired differences of all pairs, on the tasks that every cell finished, \
     with Holm's correction at 5%. A range leaves out only the ranks that those rule out.";

pub(super) fn write(report: &Report, document: &mut Document) {
    document.heading("Methods");
    document.list(lines(report));
}

/// The suite, its models and its conditions.
fn describe_setup(report: &Report) -> Vec<String> {
    let experiment = &report.experiment;
    let mut lines = vec![describe_suite(report), describe_design(report)];
    lines.extend(caveats::subset(report));
    for (model, served) in report.calls.served.iter().enumerate() {
        if experiment.covers(|cell| cell.model == model) {
            lines.push(describe_model(report, model, served));
        }
    }
    if !experiment.has_only_applications() {
        lines.push(ON_RETURNED_IDS.to_owned());
    }
    for (index, condition) in experiment.conditions.iter().enumerate() {
        if experiment.covers(|cell| cell.condition == index) {
            lines.push(describe_condition(condition));
        }
    }
    lines
}

pub(crate) fn lines(report: &Report) -> Vec<String> {
    let experiment = &report.experiment;
    let scoring = &report.scoring;

    let mut lines = match &experiment.import {
        Some(import) => imported::methods(report, import),
        None => describe_setup(report),
    };
    lines.extend(describe_text_answers(experiment, &scoring.verifier));
    lines.extend(caveats::cell_notes(report));
    if experiment.preflight {
        lines.push(describe_preflight(report));
    }
    lines.push(describe_scoring(scoring, experiment));
    if report.has_labels || scoring.basis.review.is_some() {
        lines.push(standing::of_labels(scoring, report.counts.total()));
    }
    lines.extend(drafts::describe(&report.drafted_labels));
    if let Some(judge) = standing::of_judge(scoring) {
        lines.push(judge);
    }
    lines.push(describe_intervals(&experiment.cluster));
    if report.rows.iter().any(|row| !row.metrics.is_empty()) {
        lines.push(ON_GRADES.to_owned());
    }
    if report
        .leaderboard
        .as_ref()
        .is_some_and(Leaderboard::has_ranks)
    {
        lines.push(ON_RANKS.to_owned());
    }
    lines
}

fn describe_suite(report: &Report) -> String {
    let period = match &report.calls.period {
        Some(period) => format!(
            "Calls were made from {} to {} UTC",
            to_the_minute(&period.first),
            to_the_minute(&period.last)
        ),
        None => "No call has been made".to_owned(),
    };
    format!(
        "Suite {}, SHA-256 {}, frozen by repeval {}. {period}.",
        report.experiment.name, report.suite_hash, report.tool_version
    )
}

fn describe_design(report: &Report) -> String {
    let experiment = &report.experiment;
    let tasks = count(report.breakdown.test_tasks, "task");
    let families = count(experiment.family_count(), "family");
    let times = count(experiment.repeats, "time");
    let seed = experiment.seed;
    format!(
        "{tasks} in {families}, each run {times} in each cell, in a fresh conversation, \
         in an order shuffled with seed {seed}. Repeats are not further tasks."
    )
}

fn describe_model(report: &Report, index: usize, served: &Served) -> String {
    let experiment = &report.experiment;
    let model = &experiment.models[index];
    if model.provider.is_application() {
        return describe_application(model, served);
    }
    let mut details = Vec::new();
    if served.returned_models.is_empty() {
        details.push("returned no id".to_owned());
    } else {
        details.push(format!("returned {}", first_names(&served.returned_models)));
    }
    let base_url = report.base_urls.get(&model.name);
    if let Some(base_url) = base_url.or(model.base_url.as_ref()) {
        details.push(format!("called at {base_url}"));
    }
    if let Some(revision) = &model.revision {
        details.push(format!("weights {revision}, quantized to 8 bits"));
    }
    if let Some(upstream) = &model.upstream {
        details.push(format!("pinned to {upstream}"));
    }
    if !served.upstreams.is_empty() {
        details.push(format!("served by {}", first_names(&served.upstreams)));
    }
    if let Some(version) = &model.api_version {
        details.push(format!("API version {version}"));
    }
    details.extend(settings::of_model(experiment, index));
    if let Some(listed) = &model.list_price {
        details.push(format!("tokens counted at {}", listed.origin()));
    }
    details.extend(describe_tags(&model.tags));
    format!(
        "Model {}: requested {} from {}; {}.",
        model.name,
        model.model,
        model.provider,
        details.join("; ")
    )
}

/// It leaves out the sampling settings, which an application is free to ignore.
fn describe_application(model: &Model, served: &Served) -> String {
    let mut details = vec![match &model.revision {
        Some(version) => format!("version {version}"),
        None => "no version was given".to_owned(),
    }];
    if !served.returned_models.is_empty() {
        details.push(format!("reported {}", first_names(&served.returned_models)));
    }
    details.extend(describe_tags(&model.tags));
    format!(
        "Target {}: {} `{}`; {}. Its tokens, costs and tool calls are its own word.",
        model.name,
        model.provider,
        model.model,
        details.join("; ")
    )
}

fn describe_condition(condition: &Condition) -> String {
    let output = condition.output.map_or("auto", Word::as_str);
    let mut details = vec![format!("output {output}")];
    if let Some(variant) = &condition.variant {
        details.push(format!("variant {variant}"));
    }
    if !condition.vars.is_empty() {
        details.push(format!("vars {}", json::to_text(&condition.vars)));
    }
    if condition.adapt_schema {
        details.push("schema adapted to the platform, and judged by the full contract".to_owned());
    }
    if !condition.tool_calling.is_native() {
        details.push("tools described in the prompt, and called in the reply's text".to_owned());
    }
    if condition.repairs > 0 {
        details.push(format!("up to {}", count(condition.repairs, "repair")));
    }
    details.extend(settings::of_condition(&condition.sampling));
    details.extend(describe_tags(&condition.tags));
    format!("Condition {}: {}.", condition.name, details.join("; "))
}

/// One line for each way of finding an answer, since a result for text depends on it.
fn describe_text_answers(experiment: &Experiment, verifier: &Verifier) -> Vec<String> {
    let mut families_by_way: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for family in &experiment.families {
        if family.text_answers.is_empty() {
            continue;
        }
        let conditions = Vec::from_iter(family.text_answers.keys().map(String::as_str)).join(", ");
        let answer = match verifier.extract_of(&family.name) {
            [] => "the whole reply".to_owned(),
            patterns => format!("the last match of `{}`", patterns.join("`, or else of `")),
        };
        let way = format!("under {conditions}, where the answer is {answer}");
        families_by_way.entry(way).or_default().push(&family.name);
    }
    families_by_way
        .into_iter()
        .map(|(way, families)| format!("Answered in text: {} {way}.", families.join(", ")))
        .collect()
}

fn describe_tags(tags: &BTreeMap<String, String>) -> Option<String> {
    let pairs = tags.iter().map(|(name, value)| format!("{name}={value}"));
    let pairs: Vec<String> = pairs.collect();
    (!pairs.is_empty()).then(|| format!("tags {}", pairs.join(", ")))
}

fn describe_preflight(report: &Report) -> String {
    let cells = count(report.left_out.len(), "cell");
    format!(
        "Each cell was first tried on the dev tasks, which no rate counts; that left out {cells}."
    )
}

fn describe_scoring(scoring: &Scoring, experiment: &Experiment) -> String {
    let origin = if scoring.is_post_hoc() {
        let added = to_the_minute(&scoring.created_at);
        format!("is post hoc: it was added on {added} UTC, after the run was frozen")
    } else if experiment.import.is_some() {
        "was made at the import, when the replies existed already".to_owned()
    } else {
        "was frozen with the run, before any call".to_owned()
    };
    let causes = scoring.verifier.tolerate.iter();
    let mut tolerated: Vec<&str> = causes.map(|cause| cause.as_str()).collect();
    if tolerated.is_empty() {
        tolerated.push("none");
    }
    format!(
        "The scoring `{name}` {origin}. Verifier {verifier}, labels {labels}, \
         scorer version {version}. Tolerated causes: {tolerated}.",
        name = scoring.name,
        verifier = short_hash(&scoring.verifier_hash),
        labels = short_hash(&scoring.labels_hash),
        version = scoring.scorer_version,
        tolerated = tolerated.join(", "),
    )
}

fn describe_intervals(cluster: &Cluster) -> String {
    let units = match cluster {
        Cluster::Task => "task".to_owned(),
        other => format!(
            "task and, where a figure spans several, by {other}, whichever gives the wider interval"
        ),
    };
    format!(
        "Intervals are 95% Wilson intervals with a continuity term, on an effective sample size \
         that allows for few clusters and for an unseen task that fails outright. They are \
         clustered by {units}. A figure of one task rests on its trials, and describes that task \
         alone. A trial without a reply counts in n as not passed."
    )
}
