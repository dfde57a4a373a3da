//! Checks that a citation, `id` or `id#/pointer`, names a document that the model has fetched.

use repeval_core::{Cause, FieldCheck, Finding, Task, ToolRecord, json};
use serde_json::Value;

use super::checked_values;

/// Each message follows the citation itself.
#[derive(Debug, thiserror::Error)]
enum CitationError<'a> {
    #[error("is not a document's id")]
    NotText,
    #[error("names no document of this task")]
    UnknownDocument,
    #[error("names a document that was not fetched in this trial")]
    NotFetched,
    #[error("points at nothing in {id}")]
    UnknownPlace { id: &'a str },
}

/// A finding for each citation that `check` covers and that leads nowhere.
pub(crate) fn invented(
    check: &FieldCheck,
    output: &Value,
    task: &Task,
    tool_calls: &[ToolRecord],
) -> Vec<Finding> {
    if !check.cites_documents {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (path, citation) in checked_values(check, output) {
        if citation.is_null() {
            continue;
        }
        if let Err(error) = follow(citation, task, tool_calls) {
            let message = format!("{} {error}", json::brief(citation));
            findings.push(Finding::new(Cause::InventedEvidence, path, message));
        }
    }
    findings
}

fn follow<'a>(
    citation: &'a Value,
    task: &Task,
    tool_calls: &[ToolRecord],
) -> Result<(), CitationError<'a>> {
    let citation = citation.as_str().ok_or(CitationError::NotText)?;
    // An id may itself hold a `#`.
    let (id, place) = match citation.split_once('#') {
        Some(parts) if !was_fetched(citation, tool_calls) => parts,
        _ => (citation, ""),
    };
    let Some(document) = task.documents.get(id) else {
        return Err(CitationError::UnknownDocument);
    };
    if !was_fetched(id, tool_calls) {
        return Err(CitationError::NotFetched);
    }
    if !has_place(document, place) {
        return Err(CitationError::UnknownPlace { id });
    }
    Ok(())
}

fn was_fetched(id: &str, tool_calls: &[ToolRecord]) -> bool {
    tool_calls
        .iter()
        .any(|record| record.document.as_deref() == Some(id))
}

/// A document may be JSON, or text that holds JSON.
fn has_place(document: &Value, place: &str) -> bool {
    if document.pointer(place).is_some() {
        return true;
    }
    let Some(text) = document.as_str() else {
        return false;
    };
    json::parse(text).is_ok_and(|parsed| parsed.value.pointer(place).is_some())
}
