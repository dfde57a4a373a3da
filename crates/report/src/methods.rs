//! The methods block: how the figures came about, written from the record alone.

use repeval_core::text::{count, to_the_minute};
use repeval_core::{Cluster, Condition, Model, Word, json};

use crate::report::Served;
use crate::{Report, standing};

impl Report {
    pub(crate) fn methods(&self) -> Vec<String> {
        let (experiment, scoring) = (&self.experiment, &self.scoring);

        let period =
            self.period
                .as_ref()
                .map_or("No call has been made".to_owned(), |(first, last)| {
                    format!(
                        "Calls were made from {} to {} UTC",
                        to_the_minute(first),
                        to_the_minute(last)
                    )
                });
        let limit = experiment.task_limit.map_or(String::new(), |limit| {
            format!(" (only the first {limit} of each)")
        });
        let mut lines = vec![
            format!(
                "Suite {}, SHA-256 {}, frozen by repeval {}. {period}.",
                experiment.name, self.suite_hash, self.tool_version
            ),
            format!(
                "{} in {}{limit}, each run {} in each cell, in a fresh conversation, in an order shuffled with seed {}. \
                 Repeats are not further tasks.",
                count(self.breakdown.test_tasks, "task"),
                count(experiment.families.len(), "family"),
                count(experiment.repeats, "time"),
                experiment.seed
            ),
        ];
        lines.extend(
            experiment
                .models
                .iter()
                .zip(&self.served)
                .map(|(model, served)| describe_model(model, served)),
        );
        lines.push(
            "A returned id is the provider's word, and does not prove which checkpoint answered."
                .to_owned(),
        );
        lines.extend(experiment.conditions.iter().map(describe_condition));
        lines.extend(self.cell_notes());
        if experiment.preflight {
            lines.push(format!(
                "Each cell was first tried on the dev tasks, which no rate counts; that left out {}.",
                count(self.left_out.len(), "cell")
            ));
        }
        let when = match scoring.is_post_hoc() {
            true => {
                format!(
                    "is post hoc: it was added on {} UTC, after the run was frozen",
                    to_the_minute(&scoring.created_at)
                )
            }
            false => "was frozen with the run, before any call".to_owned(),
        };
        let tolerated: Vec<_> = scoring
            .verifier
            .tolerate
            .iter()
            .map(|cause| cause.as_str())
            .collect();
        lines.push(format!(
            "The scoring `{}` {when}. Verifier {}, labels {}, scorer version {}. Tolerated causes: {}.",
            scoring.name,
            short(&scoring.verifier_hash),
            short(&scoring.labels_hash),
            scoring.scorer_version,
            if tolerated.is_empty() { "none".to_owned() } else { tolerated.join(", ") }
        ));
        lines.push(standing::of_labels(scoring, self.counts.total()));
        lines.extend(standing::of_judge(scoring));
        let clusters = match &experiment.cluster {
            Cluster::Task => "task".to_owned(),
            other => format!("task and by {other}, whichever gives the smaller size"),
        };
        lines.push(format!(
            "Intervals are 95% Wilson intervals on an effective sample size, clustered by {clusters}, with Korn and \
             Graubard's correction for few clusters. A trial without a reply counts in n as not passed."
        ));
        lines
    }
}

fn describe_model(model: &Model, served: &Served) -> String {
    let list = |values: &std::collections::BTreeSet<String>| {
        values
            .iter()
            .take(8)
            .cloned()
            .collect::<Vec<_>>()
            .join(", ")
    };
    let details = [
        Some(format!(
            "returned {}",
            if served.returned_models.is_empty() {
                "no id".to_owned()
            } else {
                list(&served.returned_models)
            }
        )),
        model
            .revision
            .as_ref()
            .map(|revision| format!("weights {revision}, quantized to 8 bits")),
        model
            .upstream
            .as_ref()
            .map(|upstream| format!("pinned to {upstream}")),
        (!served.upstreams.is_empty()).then(|| format!("served by {}", list(&served.upstreams))),
        model
            .api_version
            .as_ref()
            .map(|version| format!("API version {version}")),
        Some(
            model
                .temperature
                .as_ref()
                .map_or("temperature omitted".to_owned(), |value| {
                    format!("temperature {value}")
                }),
        ),
        Some(format!("at most {} output tokens", model.max_output_tokens)),
        (!model.params.is_empty()).then(|| format!("params {}", json::to_text(&model.params))),
    ];
    format!(
        "Model {}: requested {} from {}; {}.",
        model.name,
        model.model,
        model.provider,
        details.into_iter().flatten().collect::<Vec<_>>().join("; ")
    )
}

fn describe_condition(condition: &Condition) -> String {
    let details = [
        Some(format!(
            "output {}",
            condition.output.map_or("auto", Word::as_str)
        )),
        condition
            .variant
            .as_ref()
            .map(|variant| format!("variant {variant}")),
        (!condition.vars.is_empty()).then(|| format!("vars {}", json::to_text(&condition.vars))),
        condition
            .adapt_schema
            .then(|| "schema adapted to the platform, and judged by the full contract".to_owned()),
        (condition.repairs > 0).then(|| format!("up to {}", count(condition.repairs, "repair"))),
    ];
    format!(
        "Condition {}: {}.",
        condition.name,
        details.into_iter().flatten().collect::<Vec<_>>().join("; ")
    )
}

pub(crate) fn short(hash: &str) -> &str {
    hash.get(..12).unwrap_or(hash)
}
