//! Compiles the schemas that records bring, and holds labels against them. What would be a mistake
//! in a suite is only named here, since the replies have been paid for already.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use repeval_core::{Family, Schema, Task, Untidiness, Verifier, json};
use repeval_scorer::Contract;
use serde_json::{Map, Value};

use super::values::unpacked;
use crate::files::{Files, Reach};
use crate::lint::LabelLint;
use crate::problems::{Log, Place};
use crate::records::respell;
use crate::schemas;

/// Keeps memory flat when every task has a schema of its own.
const CACHED_SCHEMAS: usize = 256;

#[derive(Default)]
pub struct RecordedSchemas {
    /// By the schema as it was written, after its folder. An error says why it does not compile.
    compiled: HashMap<String, Result<Arc<Contract>, String>>,
}

impl RecordedSchemas {
    /// `written` is a schema, or the name of a file beside `origin`.
    pub fn get(&mut self, written: &Value, origin: &Path) -> Result<Arc<Contract>, String> {
        if self.compiled.len() == CACHED_SCHEMAS {
            self.compiled.clear();
        }
        let folder = origin.parent().unwrap_or(origin);
        let key = format!("{}\n{}", folder.display(), json::to_text(written));
        let entry = self.compiled.entry(key);
        entry.or_insert_with(|| compile(written, origin)).clone()
    }
}

fn compile(written: &Value, origin: &Path) -> Result<Arc<Contract>, String> {
    let log = Log::default();
    let place = Place::file("schema");
    // Records may come from a stranger.
    let files = Files::beside(origin, Reach::OwnFolder);
    let value = match written {
        Value::String(name) => schemas::parse(&place, name, &files, &log),
        inline => schemas::inline(inline, &place, &files, &log),
    };
    let contract = value.and_then(|value| {
        let schema = Arc::new(Schema::new(value));
        log.check(&place, schemas::compile(&schema, &place, &log))
    });
    match log.finish(contract) {
        Ok(loaded) => Ok(loaded.value.into()),
        Err(problems) => Err(problems.first_message()),
    }
}

/// Reads the task's labels in the light of the `contracts` that judge it, and says what is amiss.
pub fn fit_labels(
    task: &mut Task,
    contracts: &[&Contract],
    verifier: &Verifier,
) -> Vec<(Untidiness, String)> {
    let mut amiss = Vec::new();
    let declared = verifier.decisions_of(&task.family);
    let is_undeclared = |name: &mut String| !declared.iter().any(|branch| branch.name == *name);
    if let Some(decision) = task.labels.decision.take_if(is_undeclared) {
        amiss.push((Untidiness::UndeclaredDecision, format!("`{decision}`")));
    }

    let shapes: Vec<_> = contracts.iter().map(|contract| contract.shape()).collect();
    if shapes.iter().any(|shape| !shape.declares("string")) {
        task.labels.expect = task.labels.expect.take().map(unpacked);
    }
    // An `expect` without keys judges nothing, and must not count as a pass.
    let expect = &mut task.labels.expect;
    expect.take_if(|label| label.as_object().is_some_and(Map::is_empty));
    if expect.is_none() || contracts.is_empty() {
        return amiss;
    }

    let log = Log::default();
    let place = Place::file("label");
    if let Err(error) = respell(&mut task.labels, &shapes) {
        log.warn(&place, error);
    }
    let lint = LabelLint {
        family: &Family::default(),
        contracts,
        verifier: None,
        place: &place,
        log: &log,
    };
    lint.check(task);
    match log.into_warnings() {
        Err(mistakes) => amiss.push((Untidiness::LabelOutsideSchema, mistakes.first_message())),
        Ok(warnings) => {
            let first = warnings.first().map(|warning| warning.message().to_owned());
            amiss.extend(first.map(|message| (Untidiness::LabelAgainstSchema, message)));
        }
    }
    amiss
}
