//! Sheets that were made without repeval in mind.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use repeval_simulator::Simulator;
use serde_json::{Value, json};

use super::team::{Team, two_tickets};
use super::{project, refused, tasks_in};
use crate::support::*;

const TICKETS: &str = "Text,Team,Notes\nCharged twice,billing,\nTen seats,sales,ask Sales\n";

fn team(sheet: &str) -> Team {
    Team::with("t.csv", unindent(sheet))
}

#[track_caller]
fn tasks_of(sheet: &str, flags: &str) -> Value {
    let team = team(sheet);
    team.init(flags);
    team.tasks()
}

#[test]
fn a_sheet_without_ids_stays_the_source_of_the_tasks() {
    let team = Team::with("t.csv", TICKETS);
    team.init("")
        .says("Text    input.text\n")
        .says("Team    expect.team\n")
        .says("Notes   nothing, since it looks like notes");
    assert_eq!(team.tasks(), two_tickets());
    team.never_sent("ask Sales");
    let ids = team.stored("task || ' ' || id");

    team.project.edit("t.csv", "sales,ask Sales", "billing,");
    team.project
        .ok("rescore run.db --labels t.csv")
        .prints("2 trials flipped")
        .never_says("warning");
    team.run().prints("100% 2/2");
    assert_eq!(team.stored("task || ' ' || id"), ids);
}

#[test]
fn a_made_id_never_changes() {
    let tasks = tasks_in("t.csv", "text\nCharged twice");
    assert_eq!(tasks[0]["id"], "t-1da134cbee27");
}

#[test]
fn a_row_keeps_its_id_however_rows_and_columns_are_added_or_moved() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let team = Team::with("t.csv", "Subject,Body,Team\ns0,b0,billing\ns1,b1,sales");
    team.init("");
    let mut known: Vec<Value> = Vec::new();
    for count in [2, 5, 9] {
        let mut rows: Vec<_> = (0..count)
            .map(|n| {
                [
                    format!("s{n}"),
                    format!("b{n}"),
                    "sales".into(),
                    format!("{count}"),
                ]
            })
            .collect();
        rows.shuffle(&mut random);
        rows.insert(0, ["Subject", "Body", "Team", "Added"].map(String::from));
        let mut order = [0, 1, 2, 3];
        order.shuffle(&mut random);
        let line = |row: &[String; 4]| order.map(|index| row[index].as_str()).join(",") + "\n";
        team.project
            .write("t.csv", rows.iter().map(line).collect::<String>());

        team.run().says("the column `Added` is not read");
        let ids = team.stored("task || ' ' || id").as_array().unwrap().clone();
        assert_eq!(ids.len(), count);
        assert_eq!(ids[..known.len()], known);
        known = ids;
    }
}

#[test]
fn a_row_that_is_added_after_a_run_does_not_hinder_a_rescore() {
    let team = Team::with("t.csv", TICKETS);
    team.init("");
    team.run();
    team.project
        .edit("t.csv", "Ten seats,sales", "New,sales,\nTen seats,billing");
    team.project
        .ok("rescore run.db --labels t.csv")
        .says("t.csv:3: the run has no task with this row's input")
        .prints("2 trials flipped");
}

#[test]
fn without_ids_a_repeated_row_counts_once_unless_its_labels_differ() {
    let team = Team::with("t.csv", format!("{TICKETS}Ten seats,Sales,\n"));
    team.init("").says("Left out 1 duplicate.");
    assert_eq!(team.tasks(), two_tickets());
    team.project.edit("t.csv", ",Sales,", ",billing,");
    team.project
        .exits(2, "validate suite")
        .says("t.csv:4: this has the same input as")
        .says("t.csv:3, but other labels");
}

#[test]
fn only_the_suite_that_a_sheet_was_given_to_may_read_it_outside_its_folder() {
    let team = Team::with("t.csv", TICKETS);
    team.init("");
    let project = &team.project;
    copy_folder(&project.path("suite"), &project.path("other"));
    project.exits(2, "validate other").says("lies outside");

    project.write("private.csv", TICKETS);
    project.edit("suite/suite.toml", "../t.csv", "../private.csv");
    project.exits(2, "validate suite").says("lies outside");
}

#[test]
fn a_sheet_beside_which_nothing_can_be_written_is_copied() {
    let team = Team::with("t.csv", TICKETS);
    team.project.write("t.csv.repeval/in-the-way", "");
    team.init("").says("suite/t.csv; mend them there");
    assert_eq!(team.tasks(), two_tickets());
}

#[test]
fn columns_are_mapped_by_name() {
    let team = team(
        "
        Nummer;Kunde;Nachricht;Abteilung;Sprache
        7;Acme;Charged twice;billing;de
        8;Bolt;Ten seats;sales;en",
    );
    team.init_exits(2, "--map input.text=Nachrict")
        .says("there is no column `Nachrict`")
        .says("did you mean `Nachricht`?");
    team.init_exits(2, "--map label=Abteilung")
        .says("cannot be mapped to `label`");
    team.init(
        "--map id=nummer --map input.text=Nachricht --map expect.team=Abteilung \
         --map tags.lang=Sprache",
    );
    assert_eq!(team.tasks(), two_tickets());
    assert_eq!(
        team.stored("task || (tags ->> 'lang')"),
        json!(["7de", "8en"])
    );

    team.project.edit("t.csv", "sales", "billing");
    team.project
        .ok("rescore run.db --labels t.csv")
        .prints("2 trials flipped");
    team.project.edit("t.csv", "Abteilung", "Bereich");
    team.project
        .exits(2, "validate suite")
        .says("there is no column `Abteilung`, which is mapped to `expect.team`");
}

#[test]
fn a_column_that_looks_like_the_answer_is_kept_from_the_model_unless_it_is_asked_for() {
    let cases = [
        ("__expected", "equals:billing"),
        ("Ground truth", "the billing desk"),
        ("modelOutput", "it is billing"),
        ("Queue", "BILLING"),
    ];
    for (title, cell) in cases {
        let sheet = format!("id,text,{title}\n1,Charged twice,{cell}\n");
        let team = Team::with("t.csv", &sheet);
        team.init("").says(&format!(
            "{title:6}  nothing, since it seems to give the answer away"
        ));
        team.run();
        team.never_sent(cell);

        let asking = Team::with("t.csv", &sheet);
        if !title.contains(' ') {
            asking.init(&format!("--map input.hint={title}"));
            assert_eq!(asking.tasks()[0][0], json!({ "hint": cell }));
        }
    }
}

#[test]
fn of_several_columns_for_one_field_the_marked_one_holds_the_labels() {
    let sheet = "
        Text,Team (old),Team,Correct team
        Charged twice,sales,sales,billing
        Ten seats,billing,billing,sales";
    assert_eq!(tasks_of(sheet, ""), two_tickets());
    let by_values = "
        Text,Label
        Charged twice,billing
        Ten seats,sales";
    assert_eq!(tasks_of(by_values, ""), two_tickets());
}

#[test]
fn a_table_with_ids_and_no_mapping_means_what_it_always_has() {
    let sheet = "id,text,total,Answer,notes\n1,a,5,b,c\n2,a,5,b,c\nTotal,,10,,";
    let tasks = tasks_in("t.csv", sheet);
    let input = json!({ "text": "a", "total": "5", "answer": "b", "notes": "c" });
    assert_eq!(tasks[1]["input"], input);
    assert_eq!(tasks[2]["id"], "Total");
    project(&always_right(), "t.csv", sheet)
        .ok("validate suite")
        .says("the column `total` is read as input")
        .says("the column `Answer` is read as input");
}

#[test]
fn headings_totals_and_footnotes_are_no_tasks() {
    let expected = json!([[{ "text": "a" }, { "amount": 2 }], [{ "text": "b" }, { "amount": 3 }]]);
    let sheets = [
        "id,text,amount\n1,a,2\n2,b,3\n,Total,5\n",
        "id,text,amount\n1,a,2\n2,b,3\nTOTAL:,,$5.00\nExported on Monday,,\n",
        "Refunds,\nOwner:,Finance\n\ntext,amount\na,2\nSubtotal,2\nb,3\nSum (2 rows),5\n* in USD,\n",
        "#,text,amount\n1,a,2\n2,b,3\n,,5\n,,\n,Checked in May,\n",
        "```csv\ntext,amount\na,2\n-----\nb,3\n```\n",
    ];
    for sheet in sheets {
        let team = Team::with("t.csv", sheet);
        team.init("").says("so it is passed over");
        assert_eq!(team.tasks(), expected, "{sheet}");
    }
}

#[test]
fn a_task_is_not_taken_for_a_total_a_footnote_or_the_header() {
    let sheet = "
        Text,State,Amount
        Total refund please,ID,2
        Not labelled yet,,";
    let expected = json!([
        [{ "text": "Not labelled yet", "state": "" }, null],
        [{ "text": "Total refund please", "state": "ID" }, { "amount": 2 }],
    ]);
    assert_eq!(tasks_of(sheet, ""), expected);
}

#[test]
fn a_header_is_found_though_none_of_its_titles_is_known() {
    let tasks = tasks_of("\nReport for May\n\nBetreff;Inhalt\na;b, c, d\ne;f", "");
    assert_eq!(tasks[0][0], json!({ "betreff": "a", "inhalt": "b, c, d" }));
    let tasks = tasks_of("\nInhalt\na; b\nc\nd", "");
    assert_eq!(tasks[0][0], json!({ "inhalt": "a; b" }));
}

#[test]
fn a_blank_label_is_unjudged_or_else_null_where_the_schema_allows() {
    let sheet = "
        Text,Team,Order,Items
        a,billing,,
        b,,A-1,";
    team(sheet)
        .init("")
        .says("expect.order (blank in 1 row)")
        .says("set blank = \"null\"");
    assert_eq!(tasks_of(sheet, "")[0][1], json!({ "team": "billing" }));
    let tasks = tasks_of(sheet, "--blank null");
    assert_eq!(
        tasks[0][1],
        json!({ "team": "billing", "order": null, "items": [] })
    );
    assert_eq!(tasks[1][1], json!({ "order": "A-1", "items": [] }));
}

#[test]
fn a_label_is_read_as_the_one_value_that_it_can_mean() {
    let sheet = "
        id,text,expect.team,expect.amount
        1,a,Account Access,$-40.10
        2,b,account-access.,$ (40.10)
        3,c,AccountAccess,-₹40.10";
    for task in tasks_of(sheet, "").as_array().unwrap() {
        assert_eq!(
            task[1].to_string(),
            r#"{"team":"account_access","amount":-40.10}"#
        );
    }
    refused("t.csv", "text,total\na,-$-4").says("is not a number");
    refused("t.csv", "text,teams\na,sales-").says("write it as JSON");
}

#[test]
fn numbered_columns_are_the_items_of_a_list() {
    let headers = [
        "expect.items.0.sku,expect.items.1.sku",
        "expect.items[0].sku,expect.items[1].sku",
        "Items.1.SKU,Items.2.SKU",
    ];
    for header in headers {
        let reply = r#"{"items":[{"sku":"A"},{"sku":"007"}]}"#;
        let simulator = Simulator::start(move |request| request.reply(reply));
        let sheet = format!("id,text,{header}\n1,a,A,007\n2,b,A,C\n3,c,A,\n");
        let team = Team::served_by(simulator, "t.csv", sheet);
        team.init("").never_says("cannot express");
        assert_eq!(team.tasks()[2][1], json!({ "items": [{ "sku": "A" }] }));
        assert_eq!(team.stored("success"), json!([1, 0, 0]));

        team.project.edit("t.csv", "A,C", "A,007");
        team.project
            .ok("rescore run.db --labels t.csv")
            .prints("2 trials flipped");
    }
}

#[test]
fn a_blank_item_is_no_item_even_where_blank_means_null() {
    let sheet = "
        text,items.0.sku,items.0.size,items.1.sku,items.1.size
        a,A,,,
        b,,,,";
    let tasks = tasks_of(sheet, "--blank null");
    assert_eq!(
        tasks[0][1],
        json!({ "items": [{ "sku": "A", "size": null }] })
    );
    assert_eq!(tasks[1][1], json!({ "items": [] }));
}

#[test]
fn a_file_of_the_wrong_kind_gets_a_remedy_that_fits_it() {
    refused("t.csv", "").says("add a row").never_says("{");
    Team::with("t.csv", "")
        .init_exits(2, "")
        .says("add a row of titles");
    for (file, content) in [("t.csv", "Text,Team\n"), ("t.jsonl", "")] {
        let team = Team::with(file, content);
        team.init_exits(2, "").says("for each task");
        assert!(!team.project.path("suite").exists());
    }
    Team::with("t.csv", "Team,Answer\nsales,x")
        .init_exits(2, "")
        .says("--map input.text=COLUMN, as one of: Team, Answer");
    refused("t.csv", include_bytes!("../../files/tasks.xlsx")).says("must end in .xlsx");

    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    project
        .exits(2, "run run.db")
        .says("`repeval resume` goes on with it")
        .never_says("NUL");
}
