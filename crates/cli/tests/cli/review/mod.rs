//! Blinded review.

mod sample;

use std::cell::Cell;

use repeval_simulator::Simulator;

use crate::support::*;

/// A row of an exported sheet.
struct Row {
    id: String,
    input: String,
    output: String,
}

fn rows(sheet: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for record in csv::Reader::from_reader(sheet.as_bytes()).records() {
        let record = record.unwrap();
        rows.push(Row {
            id: record[0].to_owned(),
            input: record[1].to_owned(),
            output: record[2].to_owned(),
        });
    }
    rows
}

/// The sheet with its verdicts, as a German Excel would save it, sorted another way and with a
/// title. `verdict` sees a row's input and output.
pub(crate) fn filled(sheet: &str, verdict: impl Fn(&str) -> &'static str) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b';')
        .flexible(true)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    writer.write_record(["My review"]).unwrap();
    writer
        .write_record(["Output", " Verdict ", "ID", "Note"])
        .unwrap();
    let note = windows_1252("geprüft");
    for row in rows(sheet).iter().rev() {
        let verdict = verdict(&format!("{} {}", row.input, row.output));
        let record = [
            row.output.as_bytes(),
            verdict.as_bytes(),
            row.id.as_bytes(),
            &note,
        ];
        writer.write_record(record).unwrap();
    }
    writer.into_inner().unwrap()
}

/// Of ten tasks, `t0` and `t1` go against their labels, `t2` is fenced, and `t3` is a formula.
fn finished_run() -> Project {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => request.reply(WRONG),
        2 => request.reply(fenced(RIGHT)),
        3 => request.reply("=1+1"),
        _ => request.reply(RIGHT),
    });
    let condition = "
        [conditions.secret]
        output = 'json_schema'
    ";
    let project = Project::new(&simulator, 10);
    project.manifest("", &(model("hidden", &simulator, "") + condition));
    project.ok(RUN);
    project
}

#[test]
fn a_sheet_is_blind_and_safe_in_a_spreadsheet() {
    let project = finished_run();
    let sheet = project.ok("review export run.db").stdout;
    assert!(sheet.starts_with("\u{feff}id,input,output,verdict,note,schema\r\n"));
    assert!(sheet.contains(",'=1+1,"));

    for telltale in ["hidden", "secret", "wrong_value", "```", "pass"] {
        assert!(!sheet.contains(telltale), "{telltale}");
    }
    for trial_id in fields_of_each(&project.rows("trials"), "id") {
        assert!(!sheet.contains(&trial_id[..8]), "{trial_id}");
    }
}

#[test]
fn a_sheet_is_drawn_by_its_seed_and_may_be_narrowed() {
    let project = finished_run();
    let drawn = |flags: &str| -> Vec<_> {
        let sheet = project.ok(&format!("review export run.db {flags}")).stdout;
        rows(&sheet).into_iter().map(|row| row.input).collect()
    };
    let all = drawn("");
    assert_eq!(drawn("--sample 9"), all[..9]);
    let smallest = drawn("--sample 2");
    let is_wrong = |input: &&String| ["text: t0", "text: t1"].contains(&input.as_str());
    assert_eq!(smallest.iter().filter(is_wrong).count(), 1);
    let larger = drawn("--sample 4");
    assert!(smallest.iter().all(|input| larger.contains(input)));
    assert_ne!(drawn("--seed 1"), all);
    assert_eq!(drawn("--cause code_fence"), ["text: t2"]);
}

#[test]
fn a_sheet_is_never_overwritten() {
    let project = finished_run();
    project.write("s.csv", "mine");
    project
        .exits(2, "review export run.db -o s.csv")
        .says("may hold someone's work");
    assert_eq!(project.read("s.csv"), "mine");
}

/// A reviewer's verdict. They differ only on `t1`, and leave `t9` open.
fn verdict(row: &str, on_t1: &'static str) -> &'static str {
    let task = row
        .strip_prefix("text: ")
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    match task {
        "t1" => on_t1,
        "t3" | "t4" => "Fail",
        "t9" => "",
        _ => "PASS",
    }
}

/// The semantic verdicts of `t0` to `t4`.
fn semantics(project: &Project, scoring: &str) -> String {
    let trials = project.trials_by_task(scoring);
    fields_of_each(&trials[..5], "semantics").join(" ")
}

#[test]
fn a_sheet_makes_the_round_trip_with_two_reviewers_and_one_dispute() {
    let project = finished_run();
    project.ok("report run.db").prints("Labels are provisional");
    let sheet = project.ok("review export run.db").stdout;

    project.write("a.csv", filled(&sheet, |row| verdict(row, "yes")));
    project
        .ok("review import run.db a.csv --reviewer first --kind model")
        .says("9 verdicts of first; 1 left open")
        .prints("9 model-reviewed");

    project.write("b.csv", filled(&sheet, |row| verdict(row, "no")));
    project
        .ok("review import run.db b.csv --reviewer second --kind person")
        .says("--disputes")
        .prints("first and second 88.9% 8/9")
        .prints("0.73")
        .prints("1 dispute")
        .prints("first says pass (geprüft); second says fail");
    assert_eq!(
        semantics(&project, "reviewed-2"),
        "pass unscored pass fail fail"
    );

    let disputes = project
        .ok("review export run.db --disputes")
        .prints("pass: geprüft")
        .never_prints("first")
        .stdout;
    assert_eq!(rows(&disputes).len(), 1);

    project.write("c.csv", filled(&disputes, |_| "fail"));
    project.ok(
        "review import run.db c.csv --reviewer third --kind person --adjudicate --name settled",
    );
    assert_eq!(semantics(&project, "settled"), "pass fail pass fail fail");
    assert_eq!(
        semantics(&project, "frozen"),
        "fail fail pass unscored pass"
    );
    project
        .ok("report run.db --scoring settled")
        .prints("post hoc")
        .prints(
            "9 reviewed by people, 0 model-reviewed, 0 disputed and so unscored, 1 provisional",
        );
    assert_eq!(project.count("reviews"), 19);
}

#[test]
fn a_sheet_with_a_mistake_is_refused_whole() {
    let project = finished_run();
    let sheet = project.ok("review export run.db").stdout;
    let import = "review import run.db s.csv --reviewer a --kind person";

    // The first row gets "mostly", and all the others "pass".
    let next_verdict = Cell::new("mostly");
    project.write("s.csv", filled(&sheet, |_| next_verdict.replace("pass")));
    project
        .exits(2, import)
        .says("s.csv:3: column `verdict`: `mostly` is not a verdict");

    let unknown_id = "
        id,verdict
        r-000,pass
    ";
    project.write_text("s.csv", unknown_id);
    project
        .exits(2, import)
        .says("s.csv:2: `r-000` is not an id");

    project.write("s.csv", &sheet);
    project.exits(2, import).says("has no verdict");
    assert_eq!(project.count("reviews"), 0);
}

#[test]
fn a_reviewer_who_goes_back_to_earlier_verdicts_makes_their_scoring_the_latest() {
    let project = finished_run();
    let sheet = project.ok("review export run.db").stdout;
    for verdict in ["fail", "pass", "fail"] {
        let all_but_one = |row: &str| if row.contains("t9") { "" } else { verdict };
        project
            .write("s.csv", filled(&sheet, all_but_one))
            .ok("review import run.db s.csv --reviewer first --kind model")
            .says("a note without a verdict is not stored");
    }
    project.ok("report run.db").says("--scoring reviewed\n");
    project
        .ok("report run.db --scoring reviewed-2")
        .says("`reviewed` came later");
}

#[test]
fn a_reviewer_needs_a_name() {
    let project = finished_run();
    let sheet = project.ok("review export run.db").stdout;
    project.write("s.csv", filled(&sheet, |_| "pass"));
    let mut import = project.command("review import run.db s.csv --kind person --reviewer");
    Output::of(import.arg(" ").spawn().unwrap())
        .exits(2)
        .says("--reviewer is blank");
    assert_eq!(project.count("reviews"), 0);
}
