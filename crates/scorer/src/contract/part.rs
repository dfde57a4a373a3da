//! Compiles a part of a schema by itself, with its references still leading into the whole.

use std::ptr;
use std::sync::{Arc, PoisonError};

use repeval_core::Schema;
use serde_json::{Value, json};

use super::{Contract, ContractError};

/// Where the whole schema is put, beside the part.
const WHOLE: &str = "#/definitions/whole";

impl Contract {
    /// The references in `part` are read as those in `root` are.
    pub fn of_part(root: &Value, part: &Value) -> Result<Self, ContractError> {
        let mut part = part.clone();
        let has_references = redirect_references(&mut part);
        let mut alone = json!({ "allOf": [part] });
        if let Some(draft) = root.get("$schema") {
            alone["$schema"] = draft.clone();
        }
        if has_references {
            alone["definitions"]["whole"] = embedded(root);
        }
        Self::compile(Schema::new(alone).into())
    }

    /// `branch` lies in this contract's own schema. It is compiled only once.
    pub(super) fn branch(&self, branch: &Value) -> Result<Arc<Self>, ContractError> {
        let mut branches = self.branches.lock().unwrap_or_else(PoisonError::into_inner);
        branches
            .entry(ptr::from_ref(branch).addr())
            .or_insert_with(|| Self::of_part(&self.schema.value, branch).map(Arc::new))
            .clone()
    }
}

fn embedded(root: &Value) -> Value {
    let mut whole = root.clone();
    redirect_references(&mut whole);
    if let Some(keywords) = whole.as_object_mut() {
        // These would make it a document of its own, in which references start afresh.
        keywords.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "$id" | "id"));
    }
    whole
}

/// Returns whether there were any.
fn redirect_references(value: &mut Value) -> bool {
    let mut has_references = false;
    if let Some(Value::String(reference)) = value.get_mut("$ref") {
        has_references = true;
        if reference == "#" || reference.starts_with("#/") {
            reference.replace_range(..1, WHOLE);
        }
    }
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    for child in children {
        has_references |= redirect_references(child);
    }
    has_references
}
