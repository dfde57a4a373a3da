//! Checks that values come from somewhere: the input, a tool's result, a fetched document.

mod citations;
mod grounding;

use repeval_core::{FieldCheck, pointer};
use serde_json::Value;

pub(crate) use citations::invented;
pub(crate) use grounding::ungrounded;

pub(crate) fn needs_a_source(check: &FieldCheck) -> bool {
    !check.grounded.is_empty() || check.cites_documents
}

/// Every scalar at or below the places that `check` names, with its pointer.
fn checked_values<'a>(
    check: &FieldCheck,
    output: &'a Value,
) -> impl Iterator<Item = (String, &'a Value)> {
    pointer::select(output, &check.pattern)
        .into_iter()
        .flat_map(|(path, value)| pointer::leaves(&path, value))
}
