//! What families of hosted models are known not to take.
//!
//! The table ages, so it only gives warnings. It never changes a request, and never stops a run.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::RegexSet;
use repeval_core::{Experiment, OutputMode, Provider, Sampling};
use serde_json::{Number, Value};

use crate::toml_items::Table;

/// When the table was last held against the vendors' documents and their users' reports.
const AS_OF: &str = "December 2026";
/// Under a lower cap, even short reasoning often leaves no room for the answer.
const LEAST_CAP_FOR_REASONING: u32 = 1024;
/// The temperature that a model which refuses the others still takes.
const VENDORS_DEFAULT_TEMPERATURE: f64 = 1.0;
/// A gateway's `VENDOR/`, or Bedrock's `REGION.VENDOR.`.
const VENDOR_PREFIX: &str = r"(.*/)?([a-z-]+\.)*";

#[derive(Clone, Copy)]
enum Limit {
    RefusesTemperature,
    IgnoresTemperature,
    ReasonsWithinTheCap,
    RefusesForcedTool,
}

struct ModelFamily {
    /// A pattern for the start of a model's id, after any [`VENDOR_PREFIX`].
    ids: &'static str,
    limits: &'static [Limit],
}

const FAMILIES: &[ModelFamily] = &[
    // gpt-5 and its smaller kinds, gpt-5.6 and later, and the o-series.
    ModelFamily {
        ids: r"(gpt-5($|-mini|-nano|-pro|-codex|-20)|gpt-5\.[6-9]|gpt-6|o[134]($|-))",
        limits: &[Limit::RefusesTemperature, Limit::ReasonsWithinTheCap],
    },
    ModelFamily {
        ids: r"gpt-oss",
        limits: &[Limit::ReasonsWithinTheCap],
    },
    // Claude 4.7 and later.
    ModelFamily {
        ids: r"claude-[a-z]+-(4[-.][7-9]|[5-9])",
        limits: &[Limit::RefusesTemperature],
    },
    ModelFamily {
        ids: r"claude-((sonnet|opus)-5[-.]5|(fable|mythos)-5[-.]1)",
        limits: &[Limit::RefusesForcedTool],
    },
    ModelFamily {
        ids: r"gemini-(2\.5|3(\.[0-9])?)-(pro|flash($|-preview))",
        limits: &[Limit::ReasonsWithinTheCap],
    },
    ModelFamily {
        ids: r"gemini-3\.[6-9]",
        limits: &[Limit::IgnoresTemperature],
    },
];

static IDS: LazyLock<RegexSet> = LazyLock::new(|| {
    let pattern = |family: &ModelFamily| format!("^{VENDOR_PREFIX}{}", family.ids);
    RegexSet::new(FAMILIES.iter().map(pattern)).expect("the patterns are valid")
});

pub(super) fn warn(root: &Table<'_>, experiment: &Experiment) {
    let mut warnings = IndexSet::new();
    for cell in 0..experiment.cells.len() {
        let model = experiment.model_of(cell);
        if model.provider == Provider::Local || model.provider.is_application() {
            continue;
        }
        for family in IDS.matches(&model.model) {
            for limit in FAMILIES[family].limits {
                if let Some(warning) = limit.warning(experiment, cell) {
                    warnings.insert((&model.name, warning));
                }
            }
        }
    }

    let entries = root.entries("models");
    for (name, warning) in warnings {
        let entry = entries.iter().find(|item| item.name == name.as_str());
        let item = entry.copied().unwrap_or(root.item);
        item.warn(format!("as of {AS_OF}, `{name}` {warning}"));
    }
}

impl Limit {
    /// `None` if the cell keeps within this limit.
    fn warning(self, experiment: &Experiment, cell: usize) -> Option<String> {
        let sampling = experiment.sampling_of(cell);
        let condition = experiment.condition_of(cell);
        let temperature = sampling.temperature.as_ref().and_then(Number::as_f64);
        let may_reason = !is_reasoning_off(&sampling);
        let to_omit = match condition.sampling.temperature {
            Some(_) => format!("take `temperature` out of `{}`", condition.name),
            None => "pass --temperature omit".to_owned(),
        };
        match self {
            Self::RefusesTemperature => {
                let sent = temperature.filter(|sent| *sent != VENDORS_DEFAULT_TEMPERATURE)?;
                may_reason.then(|| format!("refuses a temperature of {sent}; {to_omit}"))
            }
            Self::IgnoresTemperature => temperature.map(|sent| {
                format!("ignores the temperature, so it will not be {sent}; {to_omit}")
            }),
            Self::ReasonsWithinTheCap => {
                let cap = sampling.max_output_tokens;
                let is_studied = condition.sampling.max_output_tokens.is_some();
                let is_tight = may_reason && !is_studied && cap < LEAST_CAP_FOR_REASONING;
                is_tight.then(|| {
                    format!(
                        "reasons within its cap of {cap} output tokens, which may leave none for \
                         the answer; pass --max-output-tokens {}",
                        Sampling::ROOMY_CAP
                    )
                })
            }
            Self::RefusesForcedTool => {
                let is_forced = experiment.cells[cell].output == OutputMode::StrictTool
                    && experiment.model_of(cell).force_tool;
                is_forced.then(|| {
                    "refuses the forced call of `strict_tool`; under [models], give it \
                     force_tool = false"
                        .to_owned()
                })
            }
        }
    }
}

fn is_reasoning_off(sampling: &Sampling) -> bool {
    let params = Value::Object(sampling.params.clone());
    let thinking_budget = &params["generationConfig"]["thinkingConfig"]["thinkingBudget"];
    params["reasoning_effort"] == "none"
        || params["reasoning"]["effort"] == "none"
        || thinking_budget.as_u64() == Some(0)
}
