//! Words the settings that replies were generated with. A condition's replace its model's.

use indexmap::{IndexMap, IndexSet};
use repeval_core::{Experiment, SamplingChanges, json};
use serde_json::Number;

use super::some_names;

const NAMED: usize = 3;

/// Without those that every one of its conditions replaces, since no request had them.
pub(crate) fn of_model(experiment: &Experiment, model: usize) -> Vec<String> {
    let own = experiment.models[model].sampling();
    let cells = experiment.cells_of(model);
    let is_ever_sent = |is_replaced: fn(&SamplingChanges) -> bool| {
        let mut conditions = cells.iter().map(|cell| experiment.condition_of(*cell));
        cells.is_empty() || conditions.any(|condition| !is_replaced(&condition.sampling))
    };

    let mut details = Vec::new();
    if is_ever_sent(|changes| changes.temperature.is_some()) {
        details.push(temperature(own.temperature.as_ref()));
    }
    if is_ever_sent(|changes| changes.max_output_tokens.is_some()) {
        details.push(cap(own.max_output_tokens));
    }
    if own.seed.is_some() && is_ever_sent(|changes| changes.seed.is_some()) {
        details.push(seed(own.seed.as_ref()));
    }
    if own.stream && is_ever_sent(|changes| changes.stream.is_some()) {
        details.push(delivery(own.stream));
    }
    if !own.params.is_empty() {
        details.push(format!("params {}", json::to_text(&own.params)));
    }
    details
}

/// `None` for a condition that leaves its models' settings as they are.
pub(crate) fn of_condition(changes: &SamplingChanges) -> Option<String> {
    let mut details = Vec::new();
    details.extend(
        changes
            .temperature
            .as_ref()
            .map(|one| temperature(one.sent())),
    );
    details.extend(changes.max_output_tokens.map(cap));
    details.extend(changes.seed.as_ref().map(|one| seed(one.sent())));
    details.extend(changes.stream.map(delivery));
    if !changes.params.is_empty() {
        details.push(format!("params {}", json::to_text(&changes.params)));
    }
    (!details.is_empty()).then(|| format!("over the model's settings: {}", details.join(", ")))
}

fn temperature(sent: Option<&Number>) -> String {
    match sent {
        Some(temperature) => format!("temperature {temperature}"),
        None => "temperature omitted".to_owned(),
    }
}

fn cap(tokens: u32) -> String {
    format!("at most {tokens} output tokens")
}

fn delivery(is_streamed: bool) -> String {
    let words = if is_streamed {
        "streamed"
    } else {
        "not streamed"
    };
    words.to_owned()
}

fn seed(sent: Option<&u32>) -> String {
    match sent {
        Some(seed) => format!("sample seed {seed} plus the repeat's index"),
        None => "no sample seed".to_owned(),
    }
}

/// One for each temperature other than zero that models have, and one for all that conditions set.
pub(super) fn temperature_notes(experiment: &Experiment) -> Vec<String> {
    if experiment.import.is_some() {
        return Vec::new();
    }
    let mut models = IndexMap::<Option<Number>, IndexSet<&str>>::new();
    let mut conditions = IndexSet::new();
    for cell in 0..experiment.cells.len() {
        let sampling = experiment.sampling_of(cell);
        let condition = experiment.condition_of(cell);
        if sampling.has_zero_temperature() {
            continue;
        }
        if condition.sampling.temperature.is_some() {
            let sent = temperature(sampling.temperature.as_ref());
            conditions.insert(format!("{} ({sent})", condition.name));
        } else {
            let names = models.entry(sampling.temperature).or_default();
            names.insert(&experiment.model_of(cell).name);
        }
    }

    let mut notes = Vec::new();
    for (sent, names) in models {
        let names = some_names(&Vec::from_iter(names), NAMED);
        let setting = match sent {
            Some(temperature) => format!("it was {temperature}"),
            None => "the field was omitted".to_owned(),
        };
        notes.push(format!(
            "{names} did not run at temperature zero: {setting}."
        ));
    }
    if !conditions.is_empty() {
        let names = some_names(&Vec::from_iter(conditions), NAMED);
        notes.push(format!(
            "These conditions set a temperature other than zero: {names}."
        ));
    }
    notes
}
