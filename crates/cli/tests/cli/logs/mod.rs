//! `import` of other programs' logs. The real programs wrote those in `docs/examples/logs`.

mod archives;
mod batches;
mod inspect;
mod lm_eval;
mod promptfoo;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_suite::ImportReader;
use serde_json::Value;

use crate::support::*;

fn with_logs() -> Project {
    let project = Project::empty();
    copy_folder(&repository("docs/examples/logs"), &project.path(""));
    project
}

/// Replaces `run.db`.
#[track_caller]
fn import(project: &Project, arguments: &str) -> Output {
    _ = std::fs::remove_file(project.path("run.db"));
    project.ok(&format!("import {arguments} --out run.db"))
}

#[track_caller]
fn refused(project: &Project, arguments: &str) -> Output {
    let output = project.exits(2, &format!("import {arguments} --out refused.db"));
    assert!(!project.path("refused.db").exists());
    output
}

#[track_caller]
fn trials(project: &Project, names: &str) -> Vec<String> {
    fields_of_each(&project.rows("trials"), names)
}

fn figures(project: &Project) -> Vec<Value> {
    json_lines(&project.read("figures.jsonl"))
}

fn logs(project: &Project) -> BTreeSet<String> {
    fields_of_each(&figures(project), "log")
        .into_iter()
        .collect()
}

#[test]
fn each_log_gives_the_figures_of_its_own_program() {
    let project = with_logs();
    let figures = figures(&project);
    let of_one_import = |a: &Value, b: &Value| fields(a, "log scorer") == fields(b, "log scorer");
    for figures in figures.chunk_by(of_one_import) {
        let mut arguments = fields(&figures[0], "log");
        if let Some(scorer) = figures[0]["scorer"].as_str() {
            arguments += &format!(" --scorer {scorer}");
        }
        import(&project, &arguments);
        let report = project.ok("report run.db --format json").json();

        for figure in figures {
            let cell = fields(figure, "model condition");
            let mut rows = items(&report["rows"]).iter();
            let row = rows.find(|row| fields(row, "model condition") == cell);
            let ours = row.unwrap().pointer(&fields(figure, "pointer")).unwrap();
            let ours: f64 = repeval_core::json::plain(ours).parse().unwrap();
            let difference = ours - figure["value"].as_f64().unwrap();
            assert!(difference.abs() < 1e-9, "{ours} is not {figure}");
        }
    }
    assert_eq!(logs(&project).len(), 10);
}

#[test]
fn a_log_is_known_as_an_editor_or_a_shell_saves_it() {
    let project = with_logs();
    for log in logs(&project).iter().filter(|log| !log.ends_with(".eval")) {
        import(&project, log);
        let as_written = trials(&project, "model task success text");
        let text = project.read(log).replace('\n', "\r\n");
        for bytes in [utf16(&text), format!("\u{feff}{text}\r\n").into()] {
            project.write(log, bytes);
            import(&project, log);
            assert_eq!(trials(&project, "model task success text"), as_written);
        }
    }
}

#[test]
fn a_plain_record_with_some_of_a_logs_keys_stays_plain() {
    let project = Project::empty();
    for more in [
        r#""custom_id": "a", "result": "fine""#,
        r#""doc_id": 1, "doc": "a text""#,
        r#""version": 2, "status": "success", "eval": "nightly""#,
        r#""evalId": "e", "results": [{"version": 3}]"#,
        r#""input": {"gradingResult": 1}, "note": "\"gradingResult\": 1""#,
    ] {
        project.write("plain.jsonl", format!(r#"{{{more}, "output": "x"}}"#));
        import(&project, "plain.jsonl");
        assert_eq!(trials(&project, "model text"), ["plain x"], "{more}");
    }
}

#[test]
fn a_log_that_is_cut_off_is_never_read_as_a_shorter_one() {
    let project = with_logs();
    for log in logs(&project) {
        let whole = project.read_bytes(&log);
        project.write(&log, &whole[..whole.len() - 40]);
        refused(&project, &log).says(&log);
    }
    refused(&project, "promptfoo.json --skip-broken").says("the log is cut off at line");
}

#[test]
fn damage_never_panics_or_adds_a_record() {
    let project = with_logs();
    let mut random = ChaCha8Rng::seed_from_u64(20);
    let count_records = |log: &str| {
        let mut reader = ImportReader::new(&[], None, None);
        let file = reader.read(&project.path(log), &mut |_| ControlFlow::Continue(()));
        file.map_or(0, |file| file.records)
    };
    // A changed `doc_id` would be a further document, so no digit is put in.
    let marks = b"\"{}[],:-N\\\0\xff";
    for log in logs(&project) {
        let whole = project.read_bytes(&log);
        let records = count_records(&log);
        assert!(records > 0, "{log}");
        for _ in 0..20 {
            let mut damaged = whole.clone();
            let at = random.random_range(0..whole.len());
            damaged[at] = marks[random.random_range(0..marks.len())];
            project.write(&log, damaged);
            assert!(count_records(&log) <= records, "{log} at {at}");
        }
    }
}
