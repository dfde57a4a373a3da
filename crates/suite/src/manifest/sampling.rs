//! `temperature`, `max_output_tokens`, `params`, `sample_seed` and `stream`, wherever they stand.

use repeval_core::{Condition, Sampling, SamplingChanges, Setting};
use serde_json::{Map, Number, Value};

use super::factors::Recipe;
use crate::toml_items::{Item, Table};

/// Request fields that the harness controls, as pointers into `params`.
const RESERVED_PARAMS: &[&str] = &[
    "/model",
    "/messages",
    "/input",
    "/instructions",
    "/system",
    "/contents",
    "/systemInstruction",
    "/temperature",
    "/max_tokens",
    "/max_completion_tokens",
    "/max_output_tokens",
    "/n",
    "/stream",
    "/tools",
    "/tool_choice",
    "/toolConfig",
    "/functions",
    "/response_format",
    "/output_format",
    "/text/format",
    "/output_config/format",
    "/generation_config",
    "/generationConfig/temperature",
    "/generationConfig/maxOutputTokens",
    "/generationConfig/candidateCount",
    "/generationConfig/responseMimeType",
    "/generationConfig/responseSchema",
    "/generationConfig/responseJsonSchema",
    "/generationConfig/responseFormat",
    "/inferenceConfig/temperature",
    "/inferenceConfig/maxTokens",
    "/outputConfig/textFormat",
    "/provider/only",
    "/models",
    "/background",
    "/previous_response_id",
];

const MAX_TEMPERATURE: f64 = 2.0;
/// With the most repeats added, it still fits the signed 32 bits that some APIs take.
const MAX_SEED: u32 = 2_000_000_000;

#[derive(Debug, thiserror::Error)]
#[error("`temperature` must be a number from 0 to 2, or \"omit\"")]
pub struct InvalidTemperature;

/// As `--temperature` takes it.
pub fn parse_temperature(text: &str) -> Result<Setting<Number>, InvalidTemperature> {
    if text == "omit" {
        return Ok(Setting::Omitted);
    }
    let number = match text.parse::<u64>() {
        Ok(whole) => Some(whole.into()),
        Err(_) => text.parse().ok().and_then(Number::from_f64),
    };
    checked_temperature(number).map(Setting::Sent)
}

pub(super) fn read(table: &Table<'_>) -> SamplingChanges {
    SamplingChanges {
        temperature: read_setting(table, "temperature", read_temperature),
        max_output_tokens: table.integer("max_output_tokens", 1..=Sampling::HIGHEST_CAP),
        params: read_params(table),
        seed: read_setting(table, "sample_seed", read_seed),
        stream: table.flag("stream"),
    }
}

fn read_setting<T>(
    table: &Table<'_>,
    key: &str,
    read_value: fn(Item<'_>) -> Option<T>,
) -> Option<Setting<T>> {
    let item = table.get(key)?;
    if item.as_str() == Some("omit") {
        return Some(Setting::Omitted);
    }
    read_value(item).map(Setting::Sent)
}

fn read_temperature(item: Item<'_>) -> Option<Number> {
    let checked = checked_temperature(item.json().as_number().cloned());
    if let Err(error) = &checked {
        item.error(error.to_string());
    }
    checked.ok()
}

fn checked_temperature(number: Option<Number>) -> Result<Number, InvalidTemperature> {
    let float = number.as_ref().and_then(Number::as_f64);
    if !float.is_some_and(|float| (0.0..=MAX_TEMPERATURE).contains(&float)) {
        return Err(InvalidTemperature);
    }
    // `0.0` and `0` are one setting, and must give trials one identity.
    if float == Some(0.0) {
        return Ok(0.into());
    }
    number.ok_or(InvalidTemperature)
}

fn read_seed(item: Item<'_>) -> Option<u32> {
    let number = item.json().as_u64();
    let Some(seed) = number.filter(|seed| *seed <= MAX_SEED.into()) else {
        item.error(format!(
            "`sample_seed` must be a whole number from 0 to {MAX_SEED}, or \"omit\""
        ));
        return None;
    };
    Some(seed as u32)
}

fn read_params(table: &Table<'_>) -> Map<String, Value> {
    let params = table.object("params");
    if let Some(item) = table.get("params") {
        refuse_reserved(item, &params.clone().into());
    }
    params
}

fn refuse_reserved(item: Item<'_>, params: &Value) {
    for reserved in RESERVED_PARAMS {
        if overwrites(params, reserved) {
            let field = reserved.trim_start_matches('/').replace('/', ".");
            item.error(format!(
                "`params` may not set `{field}`, which the harness controls; use the suite's own \
                 key for it"
            ));
        }
    }
}

/// Whether `params` has a seed, in any protocol's place for one.
pub(super) fn has_seed(params: &Map<String, Value>) -> bool {
    let config = params.get("generationConfig");
    params.contains_key("seed") || config.is_some_and(|config| config.get("seed").is_some())
}

/// Whether `params` sets the field at `pointer`, or replaces the object that holds it.
fn overwrites(params: &Value, pointer: &str) -> bool {
    let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
    let replaces_parent = params
        .pointer(parent)
        .is_some_and(|parent| !parent.is_object());
    replaces_parent || params.pointer(pointer).is_some()
}

/// A condition's own setting is what a study compares, so a flag leaves it alone.
pub(super) fn warn_of_idle_flags(
    recipes: &[Recipe<'_>],
    conditions: &[Condition],
    flags: &SamplingChanges,
) {
    for (recipe, condition) in recipes.iter().zip(conditions) {
        let own = &condition.sampling;
        let mut kept = Vec::new();
        if flags.temperature.is_some() && own.temperature.is_some() {
            kept.push("temperature");
        }
        if flags.max_output_tokens.is_some() && own.max_output_tokens.is_some() {
            kept.push("max_output_tokens");
        }
        for key in kept {
            let flag = key.replace('_', "-");
            recipe.entry_with(key).warn(format!(
                "--{flag} does not change a condition's own `{key}`; change it here"
            ));
        }
    }
}
