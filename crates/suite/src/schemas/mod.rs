//! Schema files → compiled contracts.

mod bundle;
mod keywords;
mod python_types;
mod wrappers;

use std::path::Path;
use std::sync::Arc;

use repeval_core::Schema;
use repeval_core::text::excerpt;
use repeval_scorer::Contract;
use serde_json::{Map, Value};

use self::bundle::bundle;
use crate::files::{Files, Reach, paths};
use crate::problems::{Log, Place};
use crate::records::parse_json;
use crate::{Loaded, Problems};

/// The compiler's message may quote the whole schema.
const MAX_REASON_CHARS: usize = 400;

#[derive(Debug, thiserror::Error)]
pub(crate) enum InvalidSchema {
    #[error("this is not a valid JSON Schema: {}", excerpt(.reason, MAX_REASON_CHARS))]
    Malformed { reason: String },
    #[error(
        "this schema would accept anything, since none of its keys (`{}`) is a constraint of JSON \
         Schema; give the schema itself, with its `type` and `properties`, or {{}} for any JSON",
        excerpt(.keys, MAX_REASON_CHARS)
    )]
    NoConstraint { keys: String },
}

/// A schema on its own, with any warnings.
pub fn load_contract(path: &Path) -> Result<Loaded<Contract>, Problems> {
    let log = Log::default();
    let files = Files::beside(path, Reach::Anywhere);
    let name = paths::file_name(path);
    let contract = read(&files.place(&name), &name, &files, &log);
    log.finish(contract)
}

/// Parses and compiles the file `name`. `named_at` is where to report that it cannot be read.
pub(crate) fn read(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Contract> {
    let value = parse(named_at, name, files, log)?;
    compile_file(value, &files.place(name), log)
}

/// Like [`read`], for the parameters of a tool.
pub(crate) fn read_parameters(
    named_at: &Place,
    name: &str,
    files: &Files,
    log: &Log,
) -> Option<Contract> {
    let value = parse(named_at, name, files, log)?;
    compile_file(python_types::renamed(value), &files.place(name), log)
}

fn compile_file(value: Value, place: &Place, log: &Log) -> Option<Contract> {
    let schema = Arc::new(Schema::new(value));
    log.check(place, compile(&schema, place, log))
}

/// The file `name` as a schema that stands alone, but may not compile.
pub(crate) fn parse(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Value> {
    let source = log.check(named_at, files.source(name))?;
    let value = log.check_parsed(&source.place, parse_json(&source.text))?;
    stand_alone(&value, name, &source.place, files, log)
}

/// A schema that has no file, whose references start at the suite's folder.
pub(crate) fn inline(written: &Value, place: &Place, files: &Files, log: &Log) -> Option<Value> {
    stand_alone(written, "-", place, files, log)
}

/// The schema in `written`, without wrappers or references to other files. Those are relative to
/// the file `origin`.
fn stand_alone(
    written: &Value,
    origin: &str,
    place: &Place,
    files: &Files,
    log: &Log,
) -> Option<Value> {
    if let Some(key) = wrappers::passed_over(written) {
        let message = format!(
            "there are two schemas here, and the one under `{key}` is passed over; if that one is \
             meant, give it alone"
        );
        log.warn(place, message);
    }
    let schema = wrappers::unwrapped(written).clone();
    log.check(place, bundle(schema, origin, files))
}

/// A tool's parameters, without a wrapper, and with the types' names of JSON Schema.
pub(crate) fn parameters_in(written: Value) -> Value {
    if keywords::constrains(&written) {
        return python_types::renamed(written);
    }
    python_types::renamed(wrappers::unwrapped(&written).clone())
}

/// Logs only warnings: the caller decides whether an invalid schema is a mistake.
pub(crate) fn compile(
    schema: &Arc<Schema>,
    place: &Place,
    log: &Log,
) -> Result<Contract, InvalidSchema> {
    keywords::warn_of_unchecked(&schema.value, place, log);
    let contract = Contract::compile(schema.clone()).map_err(|error| InvalidSchema::Malformed {
        reason: error.to_string(),
    })?;
    check_constrains(&schema.value, place, log)?;
    Ok(contract)
}

/// Unknown keywords check nothing, so any JSON object would pass for a schema.
fn check_constrains(whole: &Value, place: &Place, log: &Log) -> Result<(), InvalidSchema> {
    let schema = keywords::behind_references(whole);
    if schema == true || schema.as_object().is_some_and(Map::is_empty) {
        let message = "this schema accepts any JSON; if that is not meant, give it a `type` and \
            `properties`";
        log.warn(place, message);
    } else if let Some(keywords) = schema.as_object()
        && !keywords::constrains(schema)
    {
        let keys: Vec<_> = keywords.keys().map(String::as_str).collect();
        let keys = keys.join("`, `");
        return Err(InvalidSchema::NoConstraint { keys });
    }
    Ok(())
}
