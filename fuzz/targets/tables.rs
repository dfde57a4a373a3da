//! Any CSV, YAML or xlsx file is records of valid JSON, or a mistake.
#![no_main]

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use repeval_core::{Schema, SheetSettings};
use repeval_scorer::Contract;
use serde_json::json;
use serde_json::value::RawValue;
use tempfile::TempDir;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

static CONTRACT: LazyLock<Contract> = LazyLock::new(|| {
    let schema = json!({
        "properties": {
            "total": { "type": "number" },
            "paid": { "type": "boolean" },
            "due": { "type": "string", "format": "date" },
            "teams": { "type": "array", "items": { "enum": ["billing", "sales"] } },
        },
    });
    Contract::compile(Schema::new(schema).into()).unwrap()
});

const WORKBOOK_PARTS: [&str; 6] = [
    "xl/worksheets/sheet1.xml",
    "xl/styles.xml",
    "xl/sharedStrings.xml",
    "xl/workbook.xml",
    "xl/_rels/workbook.xml.rels",
    "_rels/.rels",
];

// The input's first bytes choose its format.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [b'P', b'K', ..] => read("t.xlsx", bytes),
    [b'<', ..] => read("t.xlsx", &workbook(bytes)),
    [b'-' | b'[' | b'{', ..] => read("t.yaml", bytes),
    _ => read("t.csv", bytes),
});

fn read(file_name: &str, bytes: &[u8]) {
    let path = FOLDER.path().join(file_name);
    std::fs::write(&path, bytes).unwrap();
    // Guessing at the columns may refuse the file, but must not panic.
    let _ = repeval_suite::survey_tasks(&path, Some(&CONTRACT), &SheetSettings::default());
    let Ok(outputs) = repeval_suite::load_outputs(&path, Some("id"), &CONTRACT) else {
        return;
    };
    for line in outputs.lines {
        let record = line.unwrap().text;
        serde_json::from_str::<&RawValue>(&record).unwrap();
    }
}

/// One line a part. A change to the archive itself would only break its checksums.
fn workbook(lines: &[u8]) -> Vec<u8> {
    let uncompressed = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let parts = lines.split(|byte| *byte == b'\n');
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in WORKBOOK_PARTS.into_iter().zip(parts) {
        archive.start_file(name, uncompressed).unwrap();
        archive.write_all(part).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
