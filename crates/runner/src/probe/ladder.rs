//! `output = "auto"`: the strongest mode that a probe has confirmed.

use std::collections::BTreeSet;

use jiff::Timestamp;
use repeval_core::{Cell, Experiment, Model, OutputMode};

use super::capabilities::{Capabilities, Outcome, Probe, Tested};

/// Strongest first.
const RUNGS: [OutputMode; 2] = [OutputMode::JsonSchema, OutputMode::JsonObject];
/// Providers change what stands behind a model's id without notice.
const STALE_AFTER_DAYS: i64 = 30;
const SECONDS_A_DAY: i64 = 86_400;

/// What a probe last found of one mode.
struct Known {
    mode: OutputMode,
    outcome: Outcome,
    probed_at: Timestamp,
}

/// Fixes the mode of each `auto` cell, and returns what the user should know of any cell.
pub fn apply_ladder(
    experiment: &mut Experiment,
    capabilities: &Capabilities,
    now: Timestamp,
) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    for cell in &mut experiment.cells {
        let model = &experiment.models[cell.model];
        let condition = &experiment.conditions[cell.condition];
        let sampling = model.sampling().changed_by(&condition.sampling);
        let model = &model.clone().with_sampling(sampling);
        let latest_probe = capabilities.of(model).next();
        if latest_probe.is_some_and(|probe| probe.missing) {
            warnings.insert(format!(
                "the latest probe found that the model `{}` no longer exists",
                model.name
            ));
        }
        let warning = match condition.output {
            // Prompted calls ask nothing of the API.
            Some(_) if !condition.tool_calling.is_native() => None,
            Some(forced) => doubt_forced_mode(capabilities, model, &condition.name, forced),
            None => choose_mode(cell, capabilities, model, now),
        };
        warnings.extend(warning);
    }
    warnings
}

/// What the probes behind a run's `auto` cells must have found, so that [`apply_ladder`] chooses as
/// it did. The run holds no more of them than that, and was `started` after they were made.
pub fn probes_behind(experiment: &Experiment, started: Timestamp) -> Capabilities {
    let mut capabilities = Capabilities::default();
    for (index, cell) in experiment.cells.iter().enumerate() {
        let is_auto = experiment.conditions[cell.condition].output.is_none();
        if !is_auto || !RUNGS.contains(&cell.output) {
            continue;
        }
        let model = &experiment.models[cell.model];
        let reason = cell.chosen_because.as_deref().unwrap_or_default();
        let tested = Tested {
            outcome: Outcome::Enforced,
            disagreement: false,
            note: Some(format!("taken from a run, without its samples: {reason}")),
            samples: Vec::new(),
        };
        capabilities.probes.push(Probe {
            probed_at: day_in(reason).unwrap_or(started),
            provider: model.provider,
            model: model.model.clone(),
            base_url: model.base_url.clone(),
            upstream: model.upstream.clone(),
            stream: experiment.sampling_of(index).stream,
            missing: false,
            error: None,
            modes: [(cell.output, tested)].into(),
            keywords: Default::default(),
            other: Default::default(),
        });
    }
    capabilities
}

fn doubt_forced_mode(
    capabilities: &Capabilities,
    model: &Model,
    condition: &str,
    mode: OutputMode,
) -> Option<String> {
    let known = latest(capabilities, model, mode)?;
    if !matches!(known.outcome, Outcome::Ignored | Outcome::Rejected) {
        return None;
    }
    Some(format!(
        "the condition `{condition}` forces {mode}, which `{}` {} when probed on {}",
        model.name,
        known.outcome,
        day(known.probed_at)
    ))
}

/// Returns a warning where the choice rests on no probe, or on an old one.
fn choose_mode(
    cell: &mut Cell,
    capabilities: &Capabilities,
    model: &Model,
    now: Timestamp,
) -> Option<String> {
    let name = &model.name;
    let (probe, command) = if model.stream {
        ("streamed probe", "repeval probe --stream")
    } else {
        ("probe", "repeval probe")
    };
    let known: Vec<_> = RUNGS
        .into_iter()
        .filter(|mode| model.dialect().modes.contains(mode))
        .filter_map(|mode| latest(capabilities, model, mode))
        .collect();
    let confirmed = known.iter().find(|rung| rung.outcome == Outcome::Enforced);
    cell.output = confirmed.map_or(OutputMode::PromptOnly, |rung| rung.mode);
    let Some(evidence) = confirmed.or(known.first()) else {
        cell.chosen_because = Some(format!("no {probe} of the model was found"));
        return Some(format!(
            "no {probe} of `{name}` was found, so `auto` is prompt_only for it; \
             run `{command}` on this suite"
        ));
    };
    let reason = format!(
        "the strongest mode confirmed by the probe of {}",
        day(evidence.probed_at)
    );
    let age_days = (now.as_second() - evidence.probed_at.as_second()) / SECONDS_A_DAY;
    if age_days <= STALE_AFTER_DAYS {
        cell.chosen_because = Some(reason);
        return None;
    }
    cell.chosen_because = Some(format!("{reason}, which was {age_days} days old"));
    Some(format!(
        "the {probe} of `{name}` is stale, at {age_days} days; run `{command}` again"
    ))
}

/// An `unknown` proves nothing, so it does not undo an earlier finding.
fn latest(capabilities: &Capabilities, model: &Model, mode: OutputMode) -> Option<Known> {
    for probe in capabilities.of(model) {
        if let Some(tested) = probe.modes.get(&mode)
            && tested.outcome != Outcome::Unknown
        {
            return Some(Known {
                mode,
                outcome: tested.outcome,
                probed_at: probe.probed_at,
            });
        }
    }
    None
}

/// The start of the first [`day`] that `text` names.
fn day_in(text: &str) -> Option<Timestamp> {
    let mut words = text.split([' ', ',']);
    words.find_map(|word| format!("{word}T00:00:00Z").parse().ok())
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
