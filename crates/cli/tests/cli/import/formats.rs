//! The same records in each format.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::trials;
use super::{IMPORT, with_replies};
use crate::support::*;

const COLUMNS: &str = "task success text cost_usd input_tokens";
const TRIALS: [&str; 2] = [
    "a true {\"total\":\n12.5} 0.25 1204",
    "é false {\"total\": 3} null null",
];

fn records() -> [Value; 2] {
    [
        json!({
            "id": "a",
            "output": "{\"total\":\n12.5}",
            "expect": { "total": 12.5 },
            "cost_usd": 0.25,
            "input_tokens": 1204,
        }),
        json!({ "id": "é", "output": "{\"total\": 3}", "expect": { "total": 4 } }),
    ]
}

fn project() -> Project {
    let project = Project::empty();
    let schema = json!({ "type": "object", "properties": { "total": { "type": "number" } } });
    project.write_json("schema.json", &schema);
    project
}

#[track_caller]
fn assert_reads_alike(file: &str, content: impl AsRef<[u8]>, flags: &str) {
    let project = project();
    project.write(file, content);
    project.ok(&format!(
        "import {file} --schema schema.json --out run.db {flags}"
    ));
    assert_eq!(trials(&project, COLUMNS), TRIALS);
}

#[test]
fn json_may_be_lines_a_list_or_indented_records() {
    let [first, second] = records();
    assert_reads_alike("r.jsonl", utf16(&format!("{first}\r\n\r\n{second}")), "");
    assert_reads_alike("r.json", json!([first, second]).to_string(), "");
    assert_reads_alike("r.json", format!("{:#}", json!([first, second])), "");
    assert_reads_alike("r.json", format!("{first:#}\n{second:#}\n"), "");
}

#[test]
fn a_table_may_be_saved_by_any_spreadsheet() {
    let plain = "id,output,expect.total,cost_usd,input_tokens\n\
        a,\"{\"\"total\"\":\n12.5}\",12.5,0.25,1204\n\
        é,\"{\"\"total\"\": 3}\",4,,\n";
    assert_reads_alike("r.csv", plain, "");
    assert_reads_alike("r.tsv", plain.replace(',', "\t"), "");

    let german = "Unsere Antworten\r\n\r\nID;Antwort;Summe;Cost USD;Input Tokens\r\n\
        a;\"{\"\"total\"\":\r\n12.5}\";12,5;0,25;1.204\r\n;;;;\r\n\
        é;\"{\"\"total\"\": 3}\";4;n/a;NaN\r\n";
    let flags = "--map output=antwort --map expect.total=Summe";
    assert_reads_alike("r.csv", windows_1252(german), flags);
}

#[test]
fn a_row_that_cannot_be_read_is_named_by_its_line() {
    let project = project();
    project.write(
        "r.csv",
        "output,expect.total\n\"one\nreply\",1\nx,many\ny,2,3\nz,3\n",
    );
    let import = "import r.csv --schema schema.json --out run.db";
    project
        .exits(2, import)
        .says("r.csv:4: column `expect.total`: `many` is not a number");
    project
        .ok(&format!("{import} --skip-broken"))
        .prints("Skipped as broken: 2 records");
    assert_eq!(trials(&project, "task"), ["1", "4"]);

    for stray in ["Total,,12", "Checked on Monday,,"] {
        project.write(
            "sums.csv",
            format!("id,output,input_tokens\na,x,12\n{stray}\n"),
        );
        project
            .exits(2, "import sums.csv")
            .says("sums.csv:3: this row looks like a total or a note");
    }

    project.write("open.csv", "id,output\na,x\nb,\"y\nc,z\n");
    project
        .exits(2, "import open.csv --skip-broken")
        .says("line 3: a quote in this row is never closed");
}

/// Such a file is read in pieces, whose ends fall inside cells.
#[test]
fn a_long_table_keeps_every_cell_and_line_number() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let bits = ["\n", "\n\n", "\"", ",", "é", "a,b\n", &"word ".repeat(400)];
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["output", "success"]).unwrap();
    let mut outputs = Vec::new();
    for _ in 0..400 {
        let length = random.random_range(1..60);
        let output: String = (0..length)
            .map(|_| *bits.choose(&mut random).unwrap())
            .collect();
        writer.write_record([&output, "1"]).unwrap();
        outputs.push(output);
    }
    let table = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    assert!(table.len() > 3 << 20);

    let project = Project::empty();
    project.write("r.csv", format!("{table}last,maybe\n"));
    let line = table.lines().count() + 1;
    project
        .ok("import r.csv --skip-broken --out run.db")
        .prints(&format!("r.csv:{line}: `success`"));
    assert!(trials(&project, "text") == outputs);
}

#[test]
fn parquet_gives_its_structs_and_nulls_however_it_is_packed() {
    let schema = "message records {
        required binary id (STRING);
        required binary output (STRING);
        required group expect { required double total; }
        optional double cost_usd;
        optional int64 input_tokens;
        required int64 made_at (TIMESTAMP(MICROS, true));
    }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let only_first = Some([1, 0].as_slice());
    let outputs = records().map(|record| record["output"].as_str().unwrap().into());
    let packings = [
        Compression::SNAPPY,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
    ];
    for packing in packings {
        let folder = Project::empty();
        let file = File::create(folder.path("r.parquet")).unwrap();
        let settings = WriterProperties::builder().set_compression(packing).build();
        let mut writer = SerializedFileWriter::new(file, schema.clone(), settings.into()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        macro_rules! column {
            ($kind:ty, $values:expr, $levels:expr) => {
                let mut column = group.next_column().unwrap().unwrap();
                column
                    .typed::<$kind>()
                    .write_batch($values, $levels, None)
                    .unwrap();
                column.close().unwrap();
            };
        }
        column!(ByteArrayType, &["a".into(), "é".into()], None);
        column!(ByteArrayType, &outputs, None);
        column!(DoubleType, &[12.5, 4.0], None);
        column!(DoubleType, &[0.25], only_first);
        column!(Int64Type, &[1204], only_first);
        // The second is how databases write "infinity".
        column!(Int64Type, &[0, i64::MAX], None);
        group.close().unwrap();
        writer.close().unwrap();

        let bytes = folder.read_bytes("r.parquet");
        assert_reads_alike("r.parquet", &bytes, "");
        folder.write("cut.parquet", &bytes[..bytes.len() / 2]);
        folder
            .exits(2, "import cut.parquet")
            .says("cut.parquet: this is no whole Parquet file");
    }
}

#[test]
fn a_workbook_gives_the_rows_of_one_sheet() {
    let project = Project::empty();
    project.write("r.xlsx", include_bytes!("../../files/untidy.xlsx"));
    project
        .ok("import r.xlsx --map output=Message --skip-broken --out run.db")
        .prints("Only the sheet `Tickets` was read");
    let replies = ["Charged twice", "Refund is late", "Locked out"];
    let texts = trials(&project, "text");
    assert!(
        replies
            .iter()
            .all(|reply| texts.contains(&reply.to_string())),
        "{texts:?}"
    );
}

#[test]
fn a_teams_sheet_gives_the_tasks_and_later_mends_their_labels() {
    let record = |id| json!({ "id": id, "output": { "team": "billing" } });
    let project = with_replies([7, 8].map(record));
    let import = format!("{IMPORT} --schema schema.json --tasks t.csv");
    project.write("t.csv", "Text,Correct team\nHi,billing\nHo,sales\n");
    project
        .exits(2, &import)
        .says("no column is clearly the id");

    project.write(
        "t.csv",
        "Ticket #,Text,Correct team\n7,Hi,billing\n8,Ho,sales\n",
    );
    project.ok(&import).says("`Correct team` is expect.team");
    assert_eq!(trials(&project, "task success"), ["7 true", "8 false"]);

    project.edit("t.csv", "sales", "billing");
    project
        .ok("rescore run.db --labels t.csv")
        .prints("1 trial flipped");
}

#[test]
fn a_sheet_of_tasks_needs_no_input() {
    let project = with_replies([json!({ "id": "a", "output": { "team": "billing" } })]);
    project.write("t.csv", "id,team\na,sales\n");
    project.ok(&format!("{IMPORT} --schema schema.json --tasks t.csv"));
    assert_eq!(trials(&project, "task success"), ["a false"]);
}
