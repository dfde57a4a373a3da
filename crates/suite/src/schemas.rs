//! Schema files.

use std::path::Path;
use std::sync::Arc;

use repeval_core::Schema;
use repeval_core::text::excerpt;
use repeval_scorer::{ASSERTED_FORMATS, Contract};
use serde_json::Value;

use crate::bundle::bundle;
use crate::files::Files;
use crate::problem::{Log, Place};
use crate::records::parse_json;
use crate::{Problem, Problems};

/// Those that a misspelling would switch off unnoticed.
const CONSTRAINTS: &str = "type enum const required properties additionalProperties patternProperties propertyNames \
    minProperties maxProperties dependentRequired dependentSchemas dependencies unevaluatedProperties items prefixItems \
    additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems minLength maxLength \
    pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf allOf anyOf oneOf not if then else";

/// A schema on its own, with any warnings.
pub fn load_contract(path: &Path) -> Result<(Contract, Vec<Problem>), Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let contract = read(&files.place(&name), &name, &files, &log);
    log.finish(contract)
}

/// `named_at` is where to report that the file cannot be read.
pub(crate) fn read(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Contract> {
    let (schema, place) = (
        Arc::new(Schema::new(parse(named_at, name, files, log)?)),
        files.place(name),
    );
    log.check(&place, compile(&schema, &place, log))
}

pub(crate) fn parse(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Value> {
    let source = log.check(named_at, files.source(name))?;
    let value = parse_json(&source.text)
        .map_err(|(line, message)| log.error(&source.place.at(line), message))
        .ok()?;
    log.check(&source.place, bundle(value, name, files))
}

/// Logs its warnings.
pub(crate) fn compile(whole: &Arc<Schema>, place: &Place, log: &Log) -> Result<Contract, String> {
    for (path, schema) in repeval_schema::subschemas(&whole.value) {
        for keyword in schema
            .as_object()
            .into_iter()
            .flat_map(|keywords| keywords.keys())
        {
            if let Some(remedy) = mend_keyword(keyword) {
                log.warn(
                    place,
                    format!("`{keyword}` at {path}/ is not a keyword of JSON Schema, so it checks nothing; {remedy}"),
                );
            }
        }
        if let Some(format) = schema["format"]
            .as_str()
            .filter(|format| !ASSERTED_FORMATS.contains(format))
        {
            log.warn(
                place,
                format!("the format `{format}` at {path} is not a standard one, so it is not checked; use `pattern`"),
            );
        }
    }
    Contract::compile(whole.clone())
        .map_err(|error| format!("this is not a valid JSON Schema: {}", excerpt(&error, 400)))
}

/// `None` for a real keyword, and for one that is plainly an annotation.
fn mend_keyword(keyword: &str) -> Option<String> {
    if keyword == "nullable" {
        return Some("add \"null\" to `type`".to_owned());
    }
    if keyword.starts_with('$')
        || keyword == "id"
        || CONSTRAINTS.split_whitespace().any(|known| known == keyword)
    {
        return None;
    }
    let plain = keyword.to_lowercase().replace(['_', '-'], "");
    let is_close = |known: &&str| {
        strsim::damerau_levenshtein(&plain, &known.to_lowercase()) <= usize::from(known.len() > 4)
    };
    CONSTRAINTS
        .split_whitespace()
        .find(is_close)
        .map(|known| format!("did you mean `{known}`?"))
}
