//! Reading a finished run: `list`, `show`, `export` and plain SQL.

use std::collections::BTreeSet;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn plain_sql_gives_the_same_rows_as_export() {
    let spaced = r#"{"team": "sales"}"#;
    let simulator = Simulator::start(move |request| match task_of(request) {
        0 => request.reply(fenced(spaced)),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 2);
    let price = "price = { input = 0.1, output = 0.3 }";
    project.manifest("", &model("m", &simulator, price));
    project.ok(RUN);

    let text = |sql: &str| project.query::<String>(sql);
    let columns = "id model condition family task repeat status stop text input_tokens cost_usd \
                   calls schema_hash structure semantics";
    let as_one_line = columns.replace(' ', " || ' ' || ");
    for task in ["t0", "t1"] {
        let row = text(&format!(
            "SELECT {as_one_line} FROM trials WHERE task = '{task}'"
        ));
        assert_eq!(row, fields(&project.trial(task), columns));
    }

    let outputs = text("SELECT group_concat(output, ' ' ORDER BY task) FROM trials");
    assert_eq!(outputs, format!("{spaced} {RIGHT}"));
    let findings = text("SELECT group_concat(cause || path, ' ') FROM findings");
    assert_eq!(findings, "code_fence wrong_value/team");
    let schema: Vec<u8> = project.query("SELECT content FROM files WHERE path = 'schema.json'");
    assert_eq!(schema, SCHEMA.as_bytes());
    assert_eq!(text("PRAGMA journal_mode"), "wal");
    assert_eq!(project.count("pragma_foreign_key_check"), 0);
}

#[test]
fn runs_are_listed_and_the_latest_is_found_by_name() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project
        .exits(2, "report")
        .says("there is no run under runs/");
    project.ok("run suite");
    project.ok("run suite --repeats 2");

    // A run is named for its suite and its date.
    assert_eq!(project.ok("list").stdout.matches("test-20").count(), 2);
    project.ok("report").prints("= 2 trials");
    project.ok("report test").prints("= 2 trials");
}

#[test]
fn trials_are_found_by_id_or_task() {
    let simulator = Simulator::start(|request| request.reply(WRONG));
    let project = Project::new(&simulator, 1);
    project.ok("run suite --repeats 2");
    let trials = project.ok("export --table trials --format jsonl").lines();
    let id = fields(&trials[0], "id");

    project.ok("show t0").says("fits 2 trials").prints(&id);
    project
        .ok(&format!("show latest {} --raw", &id[..6]))
        .prints("[user] Route <t0> as JSON.")
        .prints(r#"wrong_value at /team: expected "billing", got "sales""#)
        .prints(r#""object":"chat.completion""#);
    project
        .exits(2, "show latest zz")
        .says("no trial or task `zz`");
}

fn csv_column(table: &str, name: &str) -> BTreeSet<String> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let headers = reader.headers().unwrap();
    let column = headers.iter().position(|header| header == name).unwrap();
    reader
        .records()
        .map(|record| record.unwrap()[column].to_owned())
        .collect()
}

#[test]
fn a_reply_stays_text_in_a_spreadsheet_and_in_a_terminal() {
    let escapes = "\u{1b}[2Jcleared, \"quoted\"\n\u{9b}";
    let replies = ["=1+1", " @SUM(A1)", escapes];
    let simulator = Simulator::start(move |request| request.reply(replies[task_of(request)]));
    let project = Project::new(&simulator, 3);
    project.ok(RUN);

    project.ok("export run.db --table trials -o trials.csv");
    let cells = csv_column(&project.read("trials.csv"), "text");
    assert_eq!(
        cells,
        ["'=1+1", "' @SUM(A1)", escapes].map(str::to_owned).into()
    );
    assert_eq!(project.trial("t0")["text"], "=1+1");

    project
        .ok("show run.db t2 --raw")
        .prints(r"\u{1b}[2Jcleared")
        .never_prints("\u{1b}")
        .never_prints("\u{9b}");
}

fn tagged_task(id: &str, group: &str, language: &str) -> Value {
    json!({ "id": id, "group": group, "tags": { "lang": language }, "input": { "text": id } })
}

#[test]
fn groups_get_rows_of_their_own_and_by_takes_tags() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let tasks = [
        tagged_task("t0", "a", "de"),
        tagged_task("t1", "b", "de"),
        tagged_task("t2", "b", "en"),
    ];
    project.write_lines("suite/tasks.jsonl", tasks);
    project.ok(RUN);

    let successes = |flags: &str, columns| {
        let mut rates = project.rows(&format!("rates {flags}"));
        rates.retain(|rate| rate["metric"] == "success");
        fields_of_each(&rates, columns)
    };
    assert_eq!(successes("", "group n"), ["a 1", "b 2"]);
    assert_eq!(successes("--by tags.lang", "tags.lang n"), ["de 2", "en 1"]);
    project
        .ok("report run.db --by model")
        .prints("pool the suite's groups");
    project
        .exits(2, "report run.db --by tags.langs")
        .says("did you mean `lang`?");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    // The export must be larger than a pipe's buffer.
    let simulator = Simulator::start(|request| request.reply("x".repeat(200_000)));
    let project = Project::new(&simulator, 2);
    project.ok(RUN);

    let mut export = project.spawn("export run.db --table calls");
    let pipe = export.stdout.take();
    drop(pipe);
    Output::of(export).exits(0).says_nothing();
}
