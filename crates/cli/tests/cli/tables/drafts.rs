//! From a run without labels to a sheet of drafts, and back.

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use super::team::{Team, two_tickets};
use crate::support::*;

const DRAFT: &str = "review draft run.db -o l.csv";
const RESCORE: &str = "rescore run.db --labels l.csv";

/// Text that a spreadsheet would run, round, trim or take for something else.
const FRAGILE_TEXTS: [&str; 18] = [
    "=1+1",
    "@SUM(A1)",
    "-5",
    "+1 555",
    "007",
    "1e5",
    "12345678901234567890",
    "3/4",
    "SEPT2",
    "TRUE",
    "null",
    "N/A",
    "",
    " padded ",
    "'quoted",
    "\"quoted\"",
    "line\r\nbreak, é",
    r#"{"$any": [1]}"#,
];

/// Saves a CSV file again with the changes that a spreadsheet makes on the way.
fn through_a_spreadsheet(project: &Project, name: &str) {
    let text = project.read(name);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes());
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in reader.records() {
        let row = row.unwrap();
        writer.write_record(row.iter().map(as_saved)).unwrap();
    }
    project.write(name, writer.into_inner().unwrap());
}

fn as_saved(cell: &str) -> String {
    match cell.trim().parse::<f64>() {
        Ok(number) => format!("{number:.10e}").parse::<f64>().unwrap().to_string(),
        Err(_) if cell.starts_with(['=', '+', '-', '@']) => "#NAME?".to_owned(),
        Err(_) if cell == "true" || cell == "false" => cell.to_uppercase(),
        Err(_) if cell == "3/4" || cell == "SEPT2" => "2026-09-02".to_owned(),
        Err(_) => cell.trim_start_matches('\'').replace('\r', ""),
    }
}

fn drafted_labels(project: &Project, scoring: &str) -> Vec<Value> {
    let report = project.ok(&format!("report run.db --scoring {scoring} --format json"));
    report.json()["drafted_labels"].as_array().unwrap().clone()
}

#[test]
fn outputs_become_labels_that_a_person_corrects_and_reports_say_so() {
    let team = Team::with("t.csv", "text\nCharged twice\nTen seats\n");
    let project = &team.project;
    team.init("");
    team.run().never_prints("began as outputs");
    project
        .ok(DRAFT)
        .says("Filled in 2 tasks from")
        .says("repeval rescore run.db --labels l.csv");
    project.exits(2, DRAFT).says("already exists");

    let told = "the labels of 2 tasks began as outputs of";
    project.edit("l.csv", "Ten seats,billing", "Ten seats,Sales");
    project.ok(RESCORE).never_says("warning").prints(told);
    for format in ["text", "md", "html"] {
        project
            .ok(&format!("report run.db --scoring latest --format {format}"))
            .prints("50.0%")
            .prints(told)
            .prints("1 corrected, and 1 left as drafted");
    }
    project
        .ok("report run.db --scoring latest --format junit")
        .prints(told);
    project
        .ok("compare run.db run.db:scoring=latest")
        .prints(told);
    let trial = team.stored("id")[1].as_str().unwrap().to_owned();
    project
        .ok(&format!("show run.db {trial} --scoring latest"))
        .prints("That label began as an output of vllm/x × prompt, and was corrected.");
    let drafted = drafted_labels(project, "latest");
    assert_eq!(drafted[1]["task"], team.stored("task")[1]);
    assert_eq!(drafted[1]["unchanged"], false);

    // Their origin is remembered through a later mend by another file.
    project.write("m.csv", "text,team\nCharged twice,sales\n");
    project
        .ok("rescore run.db --scoring latest --labels m.csv")
        .prints("2 corrected, and 0 left as drafted");

    project.edit("suite/suite.toml", "../t.csv", "l.csv");
    project.write("suite/l.csv", project.read("l.csv"));
    assert_eq!(team.tasks(), two_tickets());
    project
        .ok("report run.db")
        .prints("1 corrected, and 1 left");
}

#[test]
fn any_text_or_number_comes_back_from_a_spreadsheet_as_it_went() {
    let amounts = [
        "1.50",
        "-0.0",
        "123456789012345678",
        "0.1234567890123456",
        "1e21",
    ];
    let simulator = Simulator::start(move |request| {
        let number = task_of(request);
        let amount: Value = amounts[number % amounts.len()].parse().unwrap();
        let output = json!({
            "order": FRAGILE_TEXTS[number],
            "amount": amount,
            "items": [{ "$any": number }],
            "nested": if number == 0 { json!(null) } else { json!({ "is_new": true }) },
        });
        request.reply(output)
    });
    let tasks = FRAGILE_TEXTS.iter().enumerate().map(|(number, fragile)| {
        let input = json!({ "text": format!("t{number}"), "Pasted": fragile, "count": number });
        json!({ "id": format!("0{number}"), "input": input, "tags": { "Lot": "01" } })
    });
    let schema = json!({
        "properties": {
            "order": { "type": ["string", "null"] },
            "amount": { "type": "number" },
            "items": { "type": "array" },
            "nested": { "type": ["object", "null"] },
        },
    });
    let project = Project::new(&simulator, 0);
    project
        .write_json("suite/schema.json", &schema)
        .write_lines("suite/tasks.jsonl", tasks);
    project.ok(RUN);
    project.ok(DRAFT);
    through_a_spreadsheet(&project, "l.csv");

    project.ok(RESCORE).never_says("warning");
    let drafted = drafted_labels(&project, "latest");
    assert_eq!(drafted.len(), FRAGILE_TEXTS.len());
    assert!(
        drafted.iter().all(|label| label["unchanged"] == true),
        "{drafted:?}"
    );
    assert_eq!(
        project.count("scores WHERE semantics = 'pass'"),
        FRAGILE_TEXTS.len()
    );

    // As the suite's tasks, the sheet gives the same inputs and trials.
    let trials = "SELECT group_concat(id || input || tags) FROM (SELECT * FROM trials ORDER BY id)";
    let before: String = project.query(trials);
    project.write("suite/l.csv", project.read("l.csv")).edit(
        "suite/suite.toml",
        "tasks.jsonl",
        "l.csv",
    );
    std::fs::remove_file(project.path("run.db")).unwrap();
    project.ok(RUN);
    assert_eq!(project.query::<String>(trials), before);
}

#[test]
fn a_draft_is_the_commonest_valid_output_and_never_replaces_a_label() {
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let simulator = Simulator::start(move |request| match task_of(request) {
        1 if asked.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 0 => request.reply(RIGHT),
        2 => request.reply(r#"{"team": "nobody"}"#),
        _ => request.reply(WRONG),
    });
    let project = Project::new(&simulator, 3);
    for task in ["t1", "t2"] {
        let labelled = format!(r#""{task}"}},"expect":{{"team":"billing"}}"#);
        project.edit("suite/tasks.jsonl", &labelled, &format!(r#""{task}"}}"#));
    }
    project.ok("run suite --repeats 3 --out run.db");
    project
        .exits(2, "review draft run.db --model n")
        .says("the run has no model `n`");
    project
        .ok(DRAFT)
        .says("Kept the labels of 1 task.")
        .says("Left 1 task blank");
    let sheet = project.read("l.csv");
    let rows: Vec<_> = sheet.lines().collect();
    assert!(rows[0].ends_with("id,input.text,expect.team,expect.about,draft (keep this column)"));
    assert_eq!(rows[1], "t0,t0,billing,,");
    assert!(rows[2].starts_with("t1,t1,sales,,m"), "{sheet}");
    assert_eq!(rows[3], "t2,t2,,,");

    project.edit("l.csv", " #", " ");
    project
        .exits(2, RESCORE)
        .says("l.csv:3:")
        .says("put that back");
}
