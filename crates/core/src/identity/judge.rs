//! The hashes under which a run keeps a judge's replies and calibrations.

use serde_json::json;

use super::fields;
use super::trial::hash_settings;
use crate::{Hasher, Judge, Message, Schema};

/// Two judges with one hash are sent the same for any output. `system` holds the rubric and the
/// fields, and `schema` is what the judge's own reply must follow.
pub fn judge_hash(judge: &Judge, system: &Message, schema: &Schema) -> String {
    let request = json!([judge.output, fields::message(system), schema.hash]);
    let settings = hash_settings(&judge.model, judge.model.sampling());
    settings.json(&request).hex()
}

pub fn question_hash(judge_hash: &str, question: &Message) -> String {
    Hasher::default()
        .bytes(judge_hash)
        .json(&fields::message(question))
        .hex()
}
