//! Any CSV, YAML or xlsx file is records of valid JSON, or a mistake.
#![no_main]

use std::sync::LazyLock;

use repeval_core::Schema;
use repeval_scorer::Contract;
use serde_json::json;
use tempfile::TempDir;

static TERMS: LazyLock<(TempDir, Contract)> = LazyLock::new(|| {
    let properties = json!({
        "total": { "type": "number" },
        "paid": { "type": "boolean" },
        "due": { "type": "string", "format": "date" },
    });
    (TempDir::new().unwrap(), Contract::compile(Schema::new(json!({ "properties": properties })).into()).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in if bytes.starts_with(b"PK") { &["t.xlsx"][..] } else { &["t.csv", "t.yaml"] } {
        let path = TERMS.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let outputs = repeval_suite::load_outputs(&path, Some("id"), &TERMS.1);
        for line in outputs.into_iter().flat_map(|outputs| outputs.lines) {
            serde_json::from_str::<&serde_json::value::RawValue>(&line.unwrap().1).unwrap();
        }
    }
});
