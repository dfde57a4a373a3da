//! `answer` and `answer_at`: which forms are answered in text, and what cannot go with that.

use std::sync::Arc;

use repeval_core::text::choose_from;
use repeval_core::{Schema, pointer};
use repeval_scorer::{Contract, Shape};
use serde_json::{Value, json};

use super::layers::Layers;

/// Why a schema has no place for an answer in text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misfit {
    #[error("`answer_at` names `{key}`, which the schema lacks: {hint}")]
    UnknownField { key: String, hint: String },
    #[error(
        "`answer_at` leads through `{key}`, but the schema has no object there; point it at a \
         field, or take it out"
    )]
    NoObject { key: String },
    #[error(
        "an answer in text is one value, but the schema wants an object or a list{}; name the \
         answer's field, as in answer_at = \"/answer\"",
        if .at.is_empty() { String::new() } else { format!(" at {}", .at) }
    )]
    NoSingleValue { at: String },
}

/// The answer's place in the output, if the form is answered in text.
pub(super) fn read(layers: &Layers<'_>) -> Option<String> {
    let kind = layers.get("answer")?;
    if kind.one_of("kind of answer", &["json", "text"])? == "json" {
        return None;
    }
    let place = layers.get("answer_at").and_then(|item| item.pointer());
    Some(place.unwrap_or_default())
}

/// That of a form without a schema: any text, at its place.
pub(super) fn implicit_contract(at: &str) -> Option<Contract> {
    let mut schema = json!({ "type": "string" });
    for key in Vec::from_iter(pointer::keys(at)).into_iter().rev() {
        schema = json!({
            "type": "object",
            "properties": { key: schema },
            "additionalProperties": true,
        });
    }
    Contract::compile(Arc::new(Schema::new(schema))).ok()
}

pub(crate) fn check_fit(schema: &Schema, at: &str) -> Result<(), Misfit> {
    let mut shape = Shape::of(&schema.value);
    for key in pointer::keys(at) {
        if !shape.allows_kind_of(&json!({})) {
            return Err(Misfit::NoObject { key });
        }
        if shape.lacks(&key) {
            let hint = choose_from(&key, shape.property_names());
            return Err(Misfit::UnknownField { key, hint });
        }
        shape = shape.property(&key);
    }
    let single_values: [Value; 3] = ["".into(), 0.into(), true.into()];
    let takes_one = single_values.iter().any(|kind| shape.allows_kind_of(kind));
    let has_only_fields = shape.keyword("type").is_none() && !shape.property_names().is_empty();
    if !takes_one || has_only_fields {
        return Err(Misfit::NoSingleValue { at: at.to_owned() });
    }
    Ok(())
}
