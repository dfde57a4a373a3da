//! Any CSV, YAML or xlsx file is records of valid JSON, or a mistake.
#![no_main]

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use repeval_core::Schema;
use repeval_scorer::Contract;
use serde_json::json;
use tempfile::TempDir;
use zip::write::{SimpleFileOptions, ZipWriter};

static TERMS: LazyLock<(TempDir, Contract)> = LazyLock::new(|| {
    let properties = json!({
        "total": { "type": "number" },
        "paid": { "type": "boolean" },
        "due": { "type": "string", "format": "date" },
        "teams": { "type": "array", "items": { "enum": ["billing", "sales"] } },
    });
    (
        TempDir::new().unwrap(),
        Contract::compile(Schema::new(json!({ "properties": properties })).into()).unwrap(),
    )
});

const PARTS: [&str; 6] = [
    "xl/worksheets/sheet1.xml",
    "xl/styles.xml",
    "xl/sharedStrings.xml",
    "xl/workbook.xml",
    "xl/_rels/workbook.xml.rels",
    "_rels/.rels",
];

/// One line a part. A change to the archive itself would only break its checksums.
fn workbook(lines: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in PARTS.into_iter().zip(lines.split(|byte| *byte == b'\n')) {
        archive
            .start_file(
                name,
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
        archive.write_all(part).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn read(name: &str, bytes: &[u8]) {
    let path = TERMS.0.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let outputs = repeval_suite::load_outputs(&path, Some("id"), &TERMS.1);
    for line in outputs.into_iter().flat_map(|outputs| outputs.lines) {
        serde_json::from_str::<&serde_json::value::RawValue>(&line.unwrap().1).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [b'P', b'K', ..] => read("t.xlsx", bytes),
    [b'<', ..] => read("t.xlsx", &workbook(bytes)),
    [b'-' | b'[' | b'{', ..] => read("t.yaml", bytes),
    _ => read("t.csv", bytes),
});
