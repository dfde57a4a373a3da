//! `output = "auto"`: the strongest mode that a probe has confirmed.

use std::collections::BTreeSet;

use repeval_core::{Experiment, Model, OutputMode};

use super::{Capabilities, Outcome};

const RUNGS: [OutputMode; 2] = [OutputMode::JsonSchema, OutputMode::JsonObject];

/// Providers change what stands behind a model's id without notice.
const STALE_AFTER_DAYS: i64 = 30;

/// Fixes the mode of each `auto` cell, and returns what the user should know of any cell.
pub fn apply_ladder(
    experiment: &mut Experiment,
    capabilities: &Capabilities,
    now: jiff::Timestamp,
) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    for cell in &mut experiment.cells {
        let (model, condition) = (
            &experiment.models[cell.model],
            &experiment.conditions[cell.condition],
        );
        if capabilities
            .of(model)
            .next()
            .is_some_and(|latest| latest.missing)
        {
            warnings.insert(format!(
                "the latest probe found that the model `{}` no longer exists",
                model.name
            ));
        }
        if let Some(mode) = condition.output {
            let unenforced = |(outcome, _): &(Outcome, _)| {
                matches!(outcome, Outcome::Ignored | Outcome::Rejected)
            };
            if let Some((outcome, at)) = latest(capabilities, model, mode).filter(unenforced) {
                let (name, forcer) = (&model.name, &condition.name);
                warnings.insert(format!(
                    "the condition `{forcer}` forces {mode}, which `{name}` {outcome} when probed on {}",
                    day(at)
                ));
            }
            continue;
        }
        let known: Vec<_> = RUNGS
            .into_iter()
            .filter(|mode| model.provider.dialect().modes.contains(mode))
            .filter_map(|mode| Some((mode, latest(capabilities, model, mode)?)))
            .collect();
        let confirmed = known
            .iter()
            .find(|(_, (outcome, _))| *outcome == Outcome::Enforced);
        cell.output = confirmed.map_or(OutputMode::PromptOnly, |(mode, _)| *mode);
        let Some((_, (_, at))) = confirmed.or(known.first()) else {
            cell.chosen_because = Some("no probe of the model was found".to_owned());
            warnings.insert(format!(
                "no probe of `{}` was found, so `auto` is prompt_only for it; run `repeval probe` on this suite",
                model.name
            ));
            continue;
        };
        let age_days = (now.as_second() - at.as_second()) / 86_400;
        let stale = if age_days > STALE_AFTER_DAYS {
            format!(", which was {age_days} days old")
        } else {
            String::new()
        };
        cell.chosen_because = Some(format!(
            "the strongest mode confirmed by the probe of {}{stale}",
            day(*at)
        ));
        if !stale.is_empty() {
            warnings.insert(format!(
                "the probe of `{}` is stale, at {age_days} days; run `repeval probe` again",
                model.name
            ));
        }
    }
    warnings
}

/// An `unknown` proves nothing, so it does not undo an earlier finding.
fn latest(
    capabilities: &Capabilities,
    model: &Model,
    mode: OutputMode,
) -> Option<(Outcome, jiff::Timestamp)> {
    let found = capabilities
        .of(model)
        .filter_map(|probe| Some((probe.modes.get(&mode)?.outcome, probe.probed_at)));
    found
        .into_iter()
        .find(|(outcome, _)| *outcome != Outcome::Unknown)
}

fn day(time: jiff::Timestamp) -> impl std::fmt::Display {
    time.strftime("%Y-%m-%d").to_string()
}
