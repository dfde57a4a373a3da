//! What each command that makes no call prints, for the committed runs and the pinned suites.
//!
//! `varied` has groups, tools, repairs, decisions, a judge and reviews, `format-1` is unfinished,
//! and `example` is the README's.

use insta::assert_snapshot;

use super::transcript::Transcript;

const DOCUMENT_FORMATS: [&str; 5] = ["text", "md", "html", "latex", "json"];
const SUMMED_TABLES: [&str; 4] = ["rates", "causes", "fields", "cost"];
const LONG_TABLES: [&str; 2] = ["trials", "calls"];

#[test]
fn reports() {
    for format in DOCUMENT_FORMATS.into_iter().chain(["junit"]) {
        let mut transcript = Transcript::new();
        // The data of a page, and a report as JSON, are long: one run shows what they hold.
        if matches!(format, "html" | "json") {
            transcript.abridged(&format!("report varied --format {format}"));
        } else {
            transcript.whole(&format!("report varied --format {format}"));
        }
        transcript.whole(&format!(
            "report format-1 --scoring judged --format {format}"
        ));
        for view in [
            "example",
            "format-1",
            "varied --scoring judged",
            "varied --scoring reviewed",
            "varied --by family,tags.lang",
            "varied --by task",
        ] {
            transcript.abridged(&format!("report {view} --format {format}"));
        }
        assert_snapshot!(format!("report_as_{format}"), transcript.text);
    }
}

#[test]
fn reports_by_other_columns_and_scorings() {
    let mut transcript = Transcript::new();
    transcript.whole("report example");
    transcript.whole("report varied --by tags.lang --scoring reviewed");
    transcript.whole("report varied --by model --scoring judged");
    transcript.whole("report varied --by tags.missing");
    transcript.whole("report varied --scoring missing");
    assert_snapshot!(transcript.text);
}

#[test]
fn gates() {
    let mut transcript = Transcript::new();
    for gated in [
        "example --gate condition=schema:structure>=1 --gate success.low>=0.01",
        "example --gate success>=0.9 --gate structure.low>=0.8",
        "example --gate success.each_task>=0.5",
        "varied --by model --gate model=direct:success_repaired>=0.5 --gate protocol>=0.9",
        "varied --gate model=missing:success>=0",
        "format-1 --gate success>=0",
    ] {
        transcript.whole(&format!("report {gated} -o report.txt"));
    }
    for gated in [
        "example:condition=prompt example:condition=schema --gate success.diff.high>=0",
        "example:condition=schema example:condition=prompt --gate structure.diff.low>=-0.05",
        "format-1 format-1:scoring=judged --gate success.diff>=-1",
    ] {
        transcript.whole(&format!("compare {gated} -o comparison.txt"));
    }
    assert_snapshot!(transcript.text);
}

#[test]
fn comparisons() {
    let cells = "varied:model=gateway,condition=prompt varied:model=direct,scoring=judged";
    let mut transcript = Transcript::new();
    for format in DOCUMENT_FORMATS {
        transcript.whole(&format!("compare {cells} --format {format}"));
    }
    transcript.whole(&format!("compare {cells} --format junit"));
    transcript.whole("compare example:condition=prompt example:condition=schema");
    transcript.whole("compare varied varied:scoring=reviewed");
    transcript.whole("compare example varied");
    assert_snapshot!(transcript.text);
}

#[test]
fn exports() {
    for table in SUMMED_TABLES.into_iter().chain(LONG_TABLES) {
        let mut transcript = Transcript::new();
        let mut views = vec!["varied --scoring judged", "format-1", "example"];
        if SUMMED_TABLES.contains(&table) {
            transcript.whole(&format!("export varied --table {table}"));
            views.push("varied --by family,tags.lang --scoring reviewed");
        }
        for view in views {
            let export = format!("export {view} --table {table}");
            transcript.abridged(&format!("{export} --format csv"));
            transcript.abridged(&format!("{export} --format jsonl"));
            transcript.parquet(&export);
        }
        assert_snapshot!(format!("export_of_{table}"), transcript.text);
    }
}

#[test]
fn shown_trials() {
    let mut transcript = Transcript::new();
    transcript.whole("show varied tickets/quote");
    transcript.whole("show varied 16f939 --raw");
    transcript.whole("show varied 2a2810 --scoring judged");
    transcript.whole("show varied 93c69a");
    transcript.whole("show varied 6c6f4a --raw");
    transcript.whole("show format-1 cc838b");
    transcript.whole("show format-1 847112 --scoring reviewed");
    transcript.whole("show example 6836e5");
    transcript.whole("show example missing");
    assert_snapshot!(transcript.text);
}

#[test]
fn listed_runs() {
    let mut transcript = Transcript::new();
    transcript.whole("list");
    transcript.whole("list suite");
    assert_snapshot!(transcript.text);
}

/// The stored replies are judged again, so this also holds the scorer to its findings.
#[test]
fn rescoring() {
    let mut transcript = Transcript::new();
    transcript
        .project
        .edit("suite/verifier.toml", "reasoning_tags", "code_fence");
    transcript.whole("rescore varied --allow-commands --verifier suite/verifier.toml --name new");
    transcript.whole("export varied --table causes --scoring new");
    transcript.abridged("export varied --table trials --scoring new");
    assert_snapshot!(transcript.text);
}

#[test]
fn checked_outputs() {
    let check = "check suite/outputs.jsonl --field output --schema suite/ticket.schema.json";
    let verifier = "--verifier suite/verifier.toml --family letters --allow-commands";
    let mut transcript = Transcript::new();
    transcript.whole(check);
    transcript.whole(&format!("{check} --json"));
    transcript.whole(&format!(
        "{check} {verifier} --max-rate 0.9 --platform openai"
    ));
    transcript.abridged(&format!("{check} {verifier} --platform openai --json"));
    assert_snapshot!(transcript.text);
}

#[test]
fn validated_suites() {
    let mut transcript = Transcript::new();
    transcript.whole("validate suite/everything.toml --allow-commands");
    transcript.whole("validate suite/minimal.toml");
    transcript.whole("validate suite/conditions.toml --model vllm/m");
    transcript.abridged("validate suite/platforms.toml");
    transcript
        .project
        .edit("suite/everything.toml", "max_turns", "max_turn")
        .edit("suite/everything.toml", "\"anthropic\"", "\"antropic\"")
        .edit("suite/tickets.jsonl", "\"amount\"", "\"sum\"")
        .edit("suite/verifier.toml", "< 4", "<");
    transcript.whole("validate suite/everything.toml");
    assert_snapshot!(transcript.text);
}

#[test]
fn schema_tools() {
    let contract = "suite/ticket.schema.json";
    let mut transcript = Transcript::new();
    for platform in ["openai", "azure", "anthropic", "gemini", "groq"] {
        transcript.whole(&format!("schema fit {contract} --platform {platform}"));
    }
    transcript.whole("schema fit suite/small.schema.json --platform openai --json");
    transcript.whole(&format!(
        "schema fit {contract} --platform anthropic -o sent.json"
    ));
    transcript.file("sent.json");
    transcript.whole(&format!("schema tighten sent.json --contract {contract}"));
    transcript.whole(&format!(
        "schema tighten sent.json --contract {contract} --json"
    ));
    transcript.whole(&format!("schema tighten {contract} --contract {contract}"));
    transcript.whole("schema fixtures suite/small.schema.json --task t");
    transcript.abridged(&format!("schema fixtures {contract}"));
    transcript.abridged("schema of suite");
    transcript.abridged("schema of verifier");
    assert_snapshot!(transcript.text);
}

#[test]
fn review_sheets() {
    let mut transcript = Transcript::new();
    transcript.whole("review export varied --sample 6");
    transcript.whole("review export varied --disputes");
    transcript.whole("review export varied --cause judge --scoring judged --seed 1 --sample 1");
    for run in ["varied", "format-1", "example"] {
        transcript.abridged(&format!("review export {run}"));
    }
    assert_snapshot!(transcript.text);
}

#[test]
fn help() {
    let mut transcript = Transcript::new();
    transcript.whole("--help");
    for command in [
        "init",
        "validate",
        "run",
        "resume",
        "rescore",
        "report",
        "export",
        "compare",
        "list",
        "show",
        "check",
        "schema",
        "schema fit",
        "schema tighten",
        "schema of",
        "schema fixtures",
        "probe",
        "judge",
        "judge calibrate",
        "review",
        "review export",
        "review import",
        "merge",
        "verify",
        "unpack",
        "completions",
    ] {
        transcript.whole(&format!("{command} --help"));
    }
    assert_snapshot!(transcript.text);
}
