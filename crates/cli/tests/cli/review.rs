//! Blinded review.

use std::cell::Cell;

use repeval_simulator::Simulator;

use crate::support::*;

fn rows(sheet: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(sheet.as_bytes())
        .records()
        .map(Result::unwrap)
        .collect()
}

/// As a German Excel would save it, sorted another way and with a title. `verdict` sees the input and the output.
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
    for row in rows(sheet).iter().rev() {
        let verdict = verdict(&format!("{} {}", &row[1], &row[2]));
        writer
            .write_record([
                row[2].as_bytes(),
                verdict.as_bytes(),
                row[0].as_bytes(),
                b"gepr\xfcft",
            ])
            .unwrap();
    }
    writer.into_inner().unwrap()
}

/// `t0` and `t1` go against their labels, `t2` is fenced, and `t3` is a formula.
fn project() -> Project {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => request.reply(WRONG),
        2 => request.reply(format!("```json\n{RIGHT}\n```")),
        3 => request.reply("=1+1"),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    project
        .manifest(
            "",
            &model(
                "hidden",
                &simulator,
                "[conditions.secret]\noutput = 'json_schema'",
            ),
        )
        .ok(RUN);
    project
}

#[test]
fn a_sheet_is_blind_seeded_and_safe_in_a_spreadsheet() {
    let project = project();
    let sheet = project.ok("review export run.db").stdout;
    assert!(
        sheet.starts_with("\u{feff}id,input,output,verdict,note,schema\r\n")
            && sheet.contains(",'=1+1,")
    );
    let ids = project
        .rows("trials")
        .iter()
        .map(|trial| fields(trial, "id")[..8].to_owned())
        .collect::<Vec<_>>();
    for telltale in ["hidden", "secret", "wrong_value", "```", "pass"]
        .into_iter()
        .chain(ids.iter().map(String::as_str))
    {
        assert!(!sheet.contains(telltale), "{telltale}");
    }
    let drawn = |flags: &str| -> Vec<_> {
        rows(&project.ok(&format!("review export run.db {flags}")).stdout)
            .iter()
            .map(|row| row[1].to_owned())
            .collect()
    };
    assert_eq!(drawn("--sample 4"), drawn("")[..4]);
    assert_ne!(drawn("--seed 1"), drawn(""));
    assert_eq!(drawn("--cause code_fence"), ["text: t2"]);
    project
        .write("s.csv", "mine")
        .exits(2, "review export run.db -o s.csv")
        .says("may hold someone's verdicts");
}

#[test]
fn a_sheet_makes_the_round_trip_with_two_reviewers_and_one_dispute() {
    let project = project();
    project.ok("report run.db").prints("Labels are provisional");
    let sheet = project.ok("review export run.db").stdout;
    let verdict = |row: &str, on_t1| match &row[6..8] {
        "t1" => on_t1,
        "t3" | "t4" => "Fail",
        "t9" => "",
        _ => "PASS",
    };
    project
        .write("a.csv", filled(&sheet, |row| verdict(row, "yes")))
        .write("b.csv", filled(&sheet, |row| verdict(row, "no")));
    project
        .ok("review import run.db a.csv --reviewer first --kind model")
        .says("9 verdicts of first; 1 left open")
        .prints("9 model-reviewed");
    let second = project
        .ok("review import run.db b.csv --reviewer second --kind person")
        .says("--disputes");
    second
        .prints("first and second 88.9% 8/9")
        .prints("0.73")
        .prints("1 dispute")
        .prints("first says pass (geprüft); second says fail");
    let semantics = |scoring: &str| {
        let mut trials = project.rows(&format!("trials --scoring {scoring}"));
        trials.sort_by_key(|trial| fields(trial, "task"));
        trials[..5]
            .iter()
            .map(|trial| fields(trial, "semantics"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(semantics("reviewed-2"), "pass unscored pass fail fail");

    let disputes = project
        .ok("review export run.db --disputes")
        .prints("pass: geprüft")
        .stdout;
    assert!(rows(&disputes).len() == 1 && !disputes.contains("first"));
    project.write("c.csv", filled(&disputes, |_| "fail"));
    project.ok(
        "review import run.db c.csv --reviewer third --kind person --adjudicate --name settled",
    );
    assert_eq!(
        [semantics("settled"), semantics("frozen")],
        ["pass fail pass fail fail", "fail fail pass unscored pass"]
    );
    let report = project
        .ok("report run.db --scoring settled")
        .prints("post hoc");
    report.prints(
        "9 reviewed by people, 0 model-reviewed, 0 disputed and so unscored, 1 provisional",
    );
    assert_eq!(project.count("reviews"), 19);
}

#[test]
fn a_sheet_with_a_mistake_is_refused_whole() {
    let project = project();
    let (sheet, row) = (project.ok("review export run.db").stdout, Cell::new(0));
    let import = "review import run.db s.csv --reviewer a --kind person";
    project.write(
        "s.csv",
        filled(&sheet, |_| {
            if row.replace(row.get() + 1) == 0 {
                "mostly"
            } else {
                "pass"
            }
        }),
    );
    project
        .exits(2, import)
        .says("s.csv:3: column `verdict`: `mostly` is not a verdict");
    project
        .write("s.csv", "id,verdict\nr-000,pass")
        .exits(2, import)
        .says("s.csv:2: `r-000` is not an id");
    project
        .write("s.csv", &sheet)
        .exits(2, import)
        .says("has no verdict");
    assert_eq!(project.count("reviews"), 0);
}
