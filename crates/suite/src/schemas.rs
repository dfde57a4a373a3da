//! Schema files.

use std::path::Path;
use std::sync::Arc;

use repeval_core::Schema;
use repeval_scorer::Contract;
use serde_json::Value;

use crate::files::Files;
use crate::problem::{Log, Place};
use crate::records::parse_json;
use crate::{Problem, Problems};

const ASSERTED_FORMATS: [&str; 19] = [
    "date",
    "date-time",
    "time",
    "duration",
    "email",
    "idn-email",
    "hostname",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uri-reference",
    "iri",
    "iri-reference",
    "uri-template",
    "uuid",
    "json-pointer",
    "relative-json-pointer",
    "regex",
];

/// A schema on its own, with any warnings.
pub fn load_contract(path: &Path) -> Result<(Contract, Vec<Problem>), Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let contract = read(&files.place(&name), &name, &files, &log);
    log.finish(contract)
}

/// `named_at` is where to report that the file cannot be read.
pub(crate) fn read(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Contract> {
    let source = log.check(named_at, files.source(name))?;
    let value = parse_json(&source.text).map_err(|(line, message)| log.error(&source.place.at(line), message)).ok()?;
    compile(value, &source.place, log)
}

pub(crate) fn compile(value: Value, place: &Place, log: &Log) -> Option<Contract> {
    for (path, schema) in repeval_schema::subschemas(&value) {
        if let Some(format) = schema["format"].as_str().filter(|format| !ASSERTED_FORMATS.contains(format)) {
            log.warn(
                place,
                format!("the format `{format}` at {path} is not a standard one, so it is not checked; use `pattern`"),
            );
        }
    }
    let contract = Contract::compile(Arc::new(Schema::new(value)));
    log.check(place, contract.map_err(|error| format!("this is not a valid JSON Schema: {error}")))
}
