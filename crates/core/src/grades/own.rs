//! The user's own scores, from `[[scores]]` and from commands.

use std::collections::BTreeMap;

use crate::text::excerpt;

/// By name. Each is a finite number, or `None` where it applies but there was no valid output to
/// give it for. A command's are known only once it has answered, so they may be missing instead.
pub type OwnScores = BTreeMap<String, Option<f64>>;

const MAX_NAME_CHARS: usize = 64;

/// The names by which reports and gates know their own figures.
const TAKEN_NAMES: &[&str] = &[
    "success",
    "success_repaired",
    "structure",
    "semantics",
    "decision",
    "protocol",
    "judge",
    "field_accuracy",
    "precision",
    "recall",
    "f1",
    "majority",
    "pass_all",
    "pass_any",
    "errors",
    "cost_usd",
    "latency_p50_ms",
    "latency_p95_ms",
    "latency_p99_ms",
];

#[derive(Debug, thiserror::Error)]
pub enum ScoreNameError {
    #[error(
        "`{0}` cannot name a score: use up to {MAX_NAME_CHARS} letters, digits, `_` and `-`, \
         starting with a letter"
    )]
    Unfit(String),
    #[error("`{0}` is one of repeval's own metrics: give the score another name, such as `my_{0}`")]
    Taken(String),
}

/// A score's name must be one that a gate and `--metric` can use.
pub fn check_score_name(name: &str) -> Result<(), ScoreNameError> {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-".contains(character);
    let is_fit = name.starts_with(char::is_alphabetic)
        && name.chars().all(is_allowed)
        && name.chars().count() <= MAX_NAME_CHARS;
    if !is_fit {
        let quoted = excerpt(name, MAX_NAME_CHARS).into_owned();
        return Err(ScoreNameError::Unfit(quoted));
    }
    if TAKEN_NAMES.contains(&name) {
        return Err(ScoreNameError::Taken(name.to_owned()));
    }
    Ok(())
}
