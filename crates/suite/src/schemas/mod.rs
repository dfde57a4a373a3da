//! Schema files → compiled contracts.

mod bundle;
mod keywords;
mod wrappers;

use std::path::Path;
use std::sync::Arc;

use repeval_core::Schema;
use repeval_core::text::excerpt;
use repeval_scorer::Contract;
use serde_json::Value;

pub(crate) use self::bundle::bundle;
use crate::files::{Files, Reach, paths};
use crate::problems::{Log, Place};
use crate::records::parse_json;
use crate::{Loaded, Problems};

/// The compiler's message may quote the whole schema.
const MAX_REASON_CHARS: usize = 400;

#[derive(Debug, thiserror::Error)]
#[error("this is not a valid JSON Schema: {}", excerpt(.reason, MAX_REASON_CHARS))]
pub(crate) struct InvalidSchema {
    reason: String,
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
    let schema = Arc::new(Schema::new(value));
    let place = files.place(name);
    log.check(&place, compile(&schema, &place, log))
}

/// The file `name` as a schema that stands alone, but may not compile.
pub(crate) fn parse(named_at: &Place, name: &str, files: &Files, log: &Log) -> Option<Value> {
    let source = log.check(named_at, files.source(name))?;
    let value = log.check_parsed(&source.place, parse_json(&source.text))?;
    log.check(&source.place, bundle(value, name, files))
}

/// Logs only warnings: the caller decides whether an invalid schema is a mistake.
pub(crate) fn compile(
    schema: &Arc<Schema>,
    place: &Place,
    log: &Log,
) -> Result<Contract, InvalidSchema> {
    keywords::warn_of_unchecked(&schema.value, place, log);
    Contract::compile(schema.clone()).map_err(|error| InvalidSchema {
        reason: error.to_string(),
    })
}
