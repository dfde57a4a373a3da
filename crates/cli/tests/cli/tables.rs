//! Tasks as people save them: CSV, TSV, xlsx and YAML.

use serde_json::{Value, json};

use crate::support::*;

const CLEAN: &str = "id,text,expect.total,expect.paid,expect.due_date,expect.code,tags.lang\n\
    007,\"Café; \"\"1,50\"\"\nline two\",1234.5,true,2026-04-13,0042,de\n8, 1.10,0.3,false,2026-04-03,,en\n";

fn project(name: &str, content: impl AsRef<[u8]>) -> (Project, repeval_simulator::Simulator) {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let properties = json!({
        "total": { "type": "number" }, "paid": { "type": "boolean" }, "due_date": { "type": "string", "format": "date" },
        "code": { "type": ["string", "null"] }, "lines": { "type": "array" },
        "teams": { "type": "array", "items": { "enum": ["billing", "sales", "a, b"] } },
        "names": { "type": "array", "items": { "type": "string" } },
    });
    project.write(
        "suite/schema.json",
        json!({ "properties": properties }).to_string(),
    );
    project
        .edit("suite/suite.toml", "tasks.jsonl", name)
        .write(&format!("suite/{name}"), content);
    (project, simulator)
}

/// Each task's id, input, labels and tags.
fn read(name: &str, content: impl AsRef<[u8]>) -> Value {
    let (project, _simulator) = project(name, content);
    project.ok(RUN);
    let sql = "SELECT json_group_array(json_array(task, json(input), json(expect), json(tags))) FROM (SELECT * FROM trials ORDER BY task)";
    serde_json::from_str(&project.query::<String>(sql)).unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_tasks() {
    let expected = json!([
        ["007", { "text": "Café; \"1,50\"\nline two" }, { "total": 1234.5, "paid": true, "due_date": "2026-04-13", "code": "0042" }, { "lang": "de" }],
        ["8", { "text": " 1.10" }, { "total": 0.3, "paid": false, "due_date": "2026-04-03" }, { "lang": "en" }],
    ]);
    let german = "sep=;\r\nRechnungen;;\r\n\r\n ID ;TEXT;Expect.Total;expect.Paid;expect.Due Date;expect.code;Tags.Lang;\r\n\
        007;\"Café; \"\"1,50\"\"\r\nline two\";1.234,5 €;TRUE;13.04.2026;0042;de;\r\n;;;;;;;\r\n8; 1.10;0,3;False;3.4.2026;;en\r\n";
    let tabbed = "id\ttext\texpect.total\texpect.paid\texpect.due_date\texpect.code\ttags.lang\n\
        007\t\"Café; \"\"1,50\"\"\nline two\"\t$1,234.5\tyes\t04/13/2026\t0042\tde\n8\t 1.10\t.3\t0\t04/03/2026\t\ten";
    let yaml = "- id: 007\n  input:\n    text: |-\n      Café; \"1,50\"\n      line two\n  tags: &tags {lang: de}\n  \
        expect: {total: 1234.5, paid: True, due_date: 2026-04-13, code: 0042}\n\
        - id: 8\n  input: {text: ' 1.10'}\n  tags: {<<: *tags, lang: en}\n  expect: {total: 0.3, paid: false, due_date: 2026-04-03}\n";
    let typed = yaml
        .replace("2026-04-13", "13.04.2026")
        .replace("false", "no")
        .replace("0.3", "'0,3'");
    let utf16: Vec<u8> = format!("\u{feff}{tabbed}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let spelled_out = CLEAN
        .replace("2026-04-13", "\"April 13th, 2026\"")
        .replace("2026-04-03", "3-Apr-2026");
    let windows: Vec<u8> = german
        .chars()
        .map(|c| if c == '€' { 0x80 } else { c as u8 })
        .collect();
    for (name, content) in [
        ("t.csv", CLEAN.as_bytes()),
        ("bom.csv", format!("\u{feff}{spelled_out}").as_bytes()),
        ("german.CSV", german.as_bytes()),
        ("windows.csv", &windows),
        ("t.tsv", &utf16),
        ("t.yaml", yaml.as_bytes()),
        ("typed.yaml", typed.as_bytes()),
        ("t.xlsx", include_bytes!("../files/tasks.xlsx")),
    ] {
        assert_eq!(read(name, content), expected, "{name}");
    }
}

#[test]
fn a_label_in_json_is_respelled_only_where_the_schema_cannot_take_it() {
    let line =
        |expect: &Value| json!({ "id": 1, "input": { "text": "a" }, "expect": expect }).to_string();
    for (typed, meant) in [
        (
            json!({ "paid": "TRUE", "total": "1,234.50" }),
            r#"{"paid":true,"total":1234.50}"#,
        ),
        (
            json!({ "due_date": { "$any": ["1 May 2026", "2026/05/02"] } }),
            r#"{"due_date":{"$any":["2026-05-01","2026-05-02"]}}"#,
        ),
        (
            json!({ "teams": { "$contains": ["Sales"] } }),
            r#"{"teams":{"$contains":["sales"]}}"#,
        ),
    ] {
        assert_eq!(read("t.jsonl", line(&typed))[0][2].to_string(), meant);
    }
    for kept in [
        json!({ "code": "1,50", "names": ["TRUE", "13.04.2026"], "lines": ["7"] }),
        json!({ "total": { "$literal": "7" }, "due_date": "soon" }),
    ] {
        assert_eq!(read("t.jsonl", line(&kept))[0][2], kept);
    }
    for (field, text) in [("total", "1,234"), ("due_date", "03/04/2026")] {
        let message = format!("t.jsonl:1: the label for /{field}: `{text}` is ambiguous");
        project("t.jsonl", line(&json!({ field: text })))
            .0
            .exits(2, "validate suite")
            .says(&message);
    }
}

#[test]
fn corrected_labels_and_those_of_check_are_respelled_too() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    project.write("l.yaml", "- {id: t0, expect: {team: BILLING}}");
    project
        .ok("rescore run.db --labels l.yaml")
        .prints("Nothing changed");
    project.write_lines(
        "o.jsonl",
        [json!({ "output": RIGHT, "expect": { "team": "Billing" } })],
    );
    project
        .ok("check o.jsonl --schema suite/schema.json --field output")
        .prints("1 passed");
}

#[test]
fn a_label_that_one_variant_takes_as_it_stands_is_kept() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let conditions = "[conditions.a]\noutput = 'prompt_only'\n[conditions.b]\noutput = 'prompt_only'\nvariant = 'v'\n";
    project.manifest(
        "",
        &format!(
            "variants.v.schema = 'v.json'\n{conditions}{}",
            model("m", &simulator, "")
        ),
    );
    project.write("suite/v.json", SCHEMA.replace("billing", "BILLING"));
    project.write_lines(
        "suite/tasks.jsonl",
        [json!({ "id": 1, "input": { "text": "a" }, "expect": { "team": "BILLING" } })],
    );
    project
        .ok(RUN)
        .says("the schema cannot express the label for /team");
    assert_eq!(project.trial("1")["expect"], json!({ "team": "BILLING" }));
}

#[test]
fn a_cell_may_hold_null_a_list_or_an_operator() {
    let content = "id,text,expect.code,expect.lines,expect.total\n1,a,NULL,\"[1, 2]\",\"{\"\"$any\"\": [1, 2]}\"";
    assert_eq!(
        read("t.csv", content)[0][2],
        json!({ "code": null, "lines": [1, 2], "total": { "$any": [1, 2] } })
    );
}

#[test]
fn a_cell_that_has_only_one_reading_needs_no_json() {
    for (field, cell, label) in [
        ("total", "($1,234.50)", "-1234.50"),
        ("teams", "Billing, sales;", r#"["billing","sales"]"#),
        ("teams", "a, b", r#"["a, b"]"#),
        ("names", "Acme Ltd", r#"["Acme Ltd"]"#),
        ("code", r#"""N/A"""#, r#""N/A""#),
    ] {
        assert_eq!(
            read("t.csv", format!("id,text,expect.{field}\n1,a,\"{cell}\""))[0][2][field]
                .to_string(),
            label
        );
    }
}

#[test]
fn a_small_workbook_that_unpacks_to_a_huge_one_is_refused() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file(
            "xl/sharedStrings.xml",
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    let size = bytes
        .windows(4)
        .position(|mark| mark == b"PK\x01\x02")
        .unwrap()
        + 24;
    bytes[size..size + 4].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    project("t.xlsx", bytes)
        .0
        .exits(2, RUN)
        .says("the workbook unpacks to over 512 MiB");
}

#[test]
fn what_could_be_misread_is_refused_with_its_row_and_column() {
    let laughs: String = (1..12)
        .map(|level| {
            format!(
                "  a{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(9)
            )
        })
        .collect();
    for (name, content, message) in [
        (
            "t.csv",
            CLEAN.replace("0.3", "\"1,234\""),
            "t.csv:4: column `expect.total`: `1,234` is ambiguous",
        ),
        (
            "t.csv",
            "id;text;expect.total\n1;a;1.234".to_owned(),
            "`1.234` is ambiguous: it may be 1.234 or 1234",
        ),
        (
            "t.csv",
            CLEAN.replace("2026-04-03", "03/04/2026"),
            "t.csv:4: column `expect.due_date`: `03/04/2026` is ambiguous",
        ),
        (
            "t.csv",
            CLEAN.replace("2026-04-03", "3/4/26"),
            "is not a real date with a year of four digits",
        ),
        (
            "t.csv",
            CLEAN.replace("0042", "None"),
            "`None` is ambiguous",
        ),
        (
            "t.csv",
            "id,expect.total\n1,2".to_owned(),
            "no column of input",
        ),
        ("t.csv", CLEAN.replace("0.3", "12%"), "`12%` is ambiguous"),
        (
            "t.csv",
            CLEAN.replace("0.3", "(-3)"),
            "`(-3)` is not a number; write one such as 1234.5, or leave the cell empty (row 3 in a spreadsheet)",
        ),
        (
            "t.csv",
            CLEAN.replace("2026-04-03", "46095"),
            "format the column as dates",
        ),
        (
            "t.csv",
            CLEAN.replace("0042", "N/A"),
            "`N/A` is ambiguous: write null for no value",
        ),
        (
            "t.csv",
            "id,text,expect.names\n1,a,\"Acme, Inc.\"".to_owned(),
            "write it as JSON",
        ),
        (
            "t.csv",
            "id,text,expect.names\n1,a,none".to_owned(),
            "write it as JSON",
        ),
        (
            "t.csv",
            "id,text,expect.teams\n1,a,billing;sale".to_owned(),
            "write it as JSON",
        ),
        (
            "t.csv",
            CLEAN.replace("false", "perhaps"),
            "neither true nor false",
        ),
        (
            "t.csv",
            "id,text\n\n\n1,a,b".to_owned(),
            "t.csv:4: this row has more cells",
        ),
        (
            "t.csv",
            "id,text\n1,\"a\n2,b".to_owned(),
            "t.csv:2: a quote in this row is never closed",
        ),
        (
            "t.csv",
            "id,text,Text\n1,a,b".to_owned(),
            "`text` and `Text` mean the same",
        ),
        (
            "t.csv",
            "name,text\n1,a".to_owned(),
            "no header row has the column `id`",
        ),
        (
            "t.csv",
            "id,text\n1,a\n1,b".to_owned(),
            "t.csv:3: the id `1` is used twice",
        ),
        (
            "t.csv",
            "id,text,expect.totl\n1,a,1".to_owned(),
            "did you mean `total`?",
        ),
        ("t.csv", "id,text\n".to_owned(), "has no tasks"),
        ("t.xlsx", CLEAN.to_owned(), "not an xlsx workbook"),
        (
            "t.yaml",
            "- id: 1\n  id: 2".to_owned(),
            "t.yaml:2: the key `id` is given twice",
        ),
        (
            "t.yaml",
            format!("- a0: &a0 {}\n{laughs}", "x".repeat(100_000)),
            "the aliases expand to over",
        ),
    ] {
        project(name, content)
            .0
            .exits(2, "validate suite")
            .says(message);
    }
}

#[test]
fn a_workbook_is_read_as_it_shows_and_what_it_does_not_hold_is_refused() {
    let expected = json!([["007", { "text": "15%" }, { "total": 0.15, "code": "00501" }, {}], ["8", { "text": "26:00:00" }, null, {}]]);
    assert_eq!(
        read("t.xlsx", include_bytes!("../files/formatted.xlsx")),
        expected
    );
    project("t.xlsx", include_bytes!("../files/merged.xlsx"))
        .0
        .exits(2, RUN)
        .says("t.xlsx:2: column `expect.code`: this cell is merged");
    project("t.xlsx", include_bytes!("../files/uncomputed.xlsx"))
        .0
        .exits(2, RUN)
        .says("t.xlsx:2: column `expect.total`: the formula has no");
}

#[test]
fn a_column_that_looks_like_labels_and_a_row_without_input_are_warned_of() {
    let (project, _simulator) = project("t.csv", "id,text,Expected Total\n1,a,2\nSum,,");
    project
        .ok("validate suite")
        .says("name it `expect.total`")
        .says("t.csv:3: all of this task's input is empty");
}

#[test]
fn a_table_corrects_only_the_labels_that_it_has_columns_for() {
    let (project, _simulator) = project("t.csv", CLEAN);
    project.ok(RUN);
    project
        .write("l.csv", "id,expect.total,expect.paid\n8,2,")
        .ok("rescore run.db --labels l.csv");
    let labels: String = project.query("SELECT expect FROM scores WHERE post_hoc AND task = '8'");
    assert_eq!(labels, r#"{"total":2,"due_date":"2026-04-03"}"#);
}

#[test]
fn check_reads_the_same_outputs_from_any_format() {
    let project = Project::empty();
    project.write("schema.json", SCHEMA);
    let yaml = format!(
        "- {{id: a, output: {RIGHT}}}\n- {{id: b, output: '{WRONG}', expect: {{team: billing}}}}\n- {{id: c, output: nö}}"
    );
    let list = json!([{ "id": "a", "output": RIGHT }, { "id": "b", "output": WRONG, "expect": { "team": "billing" } }, { "id": "c", "output": "nö" }]);
    let table = format!("ID\tOutput\texpect.Team\r\na\t{RIGHT}\r\nb\t{WRONG}\tbilling\r\nc\tnö");
    let latin = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let lines = list
        .as_array()
        .unwrap()
        .iter()
        .map(|record| format!("{record}\n"))
        .collect();
    for (name, content) in [
        ("o.yaml", yaml.into_bytes()),
        ("o.json", format!("{list:#}").into_bytes()),
        ("o.tsv", latin(table)),
        ("o.jsonl", latin(lines)),
    ] {
        let report = project
            .write(name, content)
            .exits(
                1,
                &format!("check {name} --schema schema.json --field output --json"),
            )
            .json();
        let failures = report["failures"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| format!("{} {}", fields(one, "id"), causes(one)[0]));
        assert_eq!(
            (
                fields(&report, "total"),
                failures.collect::<Vec<_>>().join(" ")
            ),
            ("3".to_owned(), "b wrong_value c not_json".to_owned()),
            "{name}"
        );
    }
    project
        .write("one.json", "{\n  \"team\": \"sales\"\n}")
        .ok("check one.json --schema schema.json")
        .prints("1 output: 1 passed");
}

#[test]
fn check_holds_labels_against_the_schema() {
    let (project, check) = (Project::empty(), "check o.tsv --schema schema.json");
    project
        .write("schema.json", SCHEMA)
        .write("o.tsv", format!("output\texpect.teem\n{RIGHT}\tbilling"));
    project
        .exits(2, check)
        .says("o.tsv:2: there is a label for /teem, which the schema lacks");
    project.write("o.tsv", format!("output\texpect.team\n{RIGHT}\tbiling"));
    project
        .exits(1, check)
        .says("o.tsv:2: the schema cannot express the label for /team");
}
