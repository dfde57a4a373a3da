//! A run from end to end, and reading it afterwards.

use std::collections::BTreeSet;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

const TWO_CONDITIONS: &str =
    "[conditions.plain]\noutput = 'prompt_only'\n[conditions.strict]\noutput = 'json_schema'\n";

#[test]
fn two_conditions_ten_tasks_and_three_repeats_make_sixty_calls_and_errors_count_in_n() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 | 1 => Response::error(500, "broken"),
        2 | 3 => request.reply(WRONG),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 10);
    project.manifest(
        "repeats = 3\n[limits]\nretries = 0",
        &(model("m", &simulator, "price = { input = 1, output = 2 }") + TWO_CONDITIONS),
    );
    project
        .ok(RUN)
        .prints("60 trials; 48 replied, 12 errors")
        .prints("60.0% 18/30")
        .says("60/60 done, 12 errors");

    assert_eq!(simulator.count(), 60);
    let rates: Vec<_> = project
        .rows("rates")
        .iter()
        .map(|row| fields(row, "condition metric passed n errors clusters"))
        .collect();
    let expected = [
        "success 18 30 6 10",
        "structure 24 30 6 10",
        "semantics 18 30 6 10",
    ];
    assert_eq!(
        rates,
        ["plain", "strict"]
            .iter()
            .flat_map(|name| expected.map(|rate| format!("{name} {rate}")))
            .collect::<Vec<_>>()
    );
    assert_eq!(
        fields(&project.rows("cost")[0], "calls known_usd unknown_calls"),
        "30 0.00336 6"
    );
    assert_eq!(
        fields(
            &project.trial("t0"),
            "status structure semantics decision success cost_usd"
        ),
        "error unscored unscored n/a false null"
    );
    assert_eq!(
        fields(
            &project.trial("t2"),
            "status stop structure semantics success cost_usd"
        ),
        "replied done pass fail false 0.00014"
    );
    assert_eq!(
        fields(
            &project.trial("t4"),
            "requested_model returned_model output"
        ),
        r#"m-id simulated {"team":"billing"}"#
    );
}

#[test]
fn every_repeat_is_a_call_of_its_own() {
    let simulator = Simulator::start(|request| {
        request.reply(json!({ "team": "billing", "about": request.number.to_string() }))
    });
    let project = Project::new(&simulator, 1);
    project.ok("run suite --out run.db --repeats 5");
    assert_eq!(
        project
            .rows("trials")
            .iter()
            .map(|trial| trial["text"].to_string())
            .collect::<BTreeSet<_>>()
            .len(),
        5
    );
}

#[test]
fn requests_carry_the_schema_as_written_and_no_word_of_the_harness() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let schema = r#"{"required":["team"],"type":"object","properties":{"team":{"type":"string"},"a":{"maximum":1.50,"minimum":-18446744073709551617}}}"#;
    project.write("suite/schema.json", schema.replace(',', ",\n  "));
    let conditions = format!("{TWO_CONDITIONS}[conditions.object]\noutput = 'json_object'");
    project
        .manifest(
            "",
            &(model("m", &simulator, "params = { top_p = 0.5 }") + &conditions),
        )
        .ok(RUN);

    let start = r#"{"model":"m-id","messages":[{"role":"user","content":"Route <t0> as JSON."}],"temperature":0,"max_tokens":2048"#;
    let formats = [
        String::new(),
        r#","response_format":{"type":"json_object"}"#.to_owned(),
        format!(
            r#","response_format":{{"type":"json_schema","json_schema":{{"name":"output","strict":true,"schema":{schema}}}}}"#
        ),
    ];
    let sent: BTreeSet<_> = simulator
        .requests()
        .into_iter()
        .map(|request| request.body)
        .collect();
    assert_eq!(
        sent,
        formats
            .map(|format| format!(r#"{start}{format},"top_p":0.5}}"#))
            .into()
    );
}

#[test]
fn task_data_reaches_the_model_byte_for_byte_and_the_record_gives_it_back() {
    let texts = [
        "size is ${#items}",
        "x^{{2}} and {{other}} {% raw %}",
        "<b>&'\"</b>",
        "é",
        "è",
        "日本\u{0}語\r\n",
        &"long ü ".repeat(900),
        "",
    ];
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project.write("suite/prompt.md", "{{ input.text }}");
    project.write_lines(
        "suite/tasks.jsonl",
        texts
            .iter()
            .zip(0..)
            .map(|(text, id)| json!({ "id": id, "input": { "text": text } })),
    );
    project.ok("run suite --out run.db --repeats 2");

    let sent: BTreeSet<_> = simulator
        .requests()
        .iter()
        .map(|request| request.json()["messages"][0]["content"].to_string())
        .collect();
    assert_eq!(sent, texts.map(|text| json!(text).to_string()).into());
    let stored: BTreeSet<_> = project
        .rows("calls")
        .iter()
        .map(|call| call["request"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(
        stored,
        simulator
            .requests()
            .into_iter()
            .map(|request| request.body)
            .collect()
    );
}

#[test]
fn the_seed_fixes_the_order_and_an_id_depends_only_on_what_is_sent() {
    let run = |top: &str, more: &str, simulator: &Simulator| {
        let (project, before) = (Project::new(simulator, 12), simulator.count());
        project
            .manifest(top, &model("m", simulator, more))
            .ok("run suite --out run.db --concurrency 1");
        let ids: BTreeSet<_> = project
            .rows("trials")
            .iter()
            .map(|trial| fields(trial, "task repeat id"))
            .collect();
        (
            simulator.requests()[before..]
                .iter()
                .map(task_of)
                .collect::<Vec<_>>(),
            ids,
        )
    };
    let simulator = always_right();
    let (order, ids) = run("seed = 1", "", &simulator);
    assert!(!order.is_sorted());
    assert_eq!(run("seed = 1", "", &simulator).0, order);
    let (other_order, other_ids) = run("seed = 2", "price = { input = 1, output = 1 }", &simulator);
    assert_ne!(other_order, order);
    assert_eq!(other_ids, ids);
    assert!(run("repeats = 2", "", &simulator).1.is_superset(&ids));
    assert!(
        run("max_output_tokens = 9", "", &simulator)
            .1
            .is_disjoint(&ids)
    );
}

#[test]
fn defaults_variants_vars_and_exclusions_shape_the_plan() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project
        .write("suite/system.md", "Be {{ vars.tone }}.")
        .write(
            "suite/terse.md",
            "<{{ input.text }}> {{ schema }} {{ input }} {{ none }}",
        );
    let manifest = format!(
        "format = 1\nname = 'x'\n[defaults]\nsystem = 'system.md'\nprompt = 'prompt.md'\nschema = 'schema.json'\ntasks = 'tasks.jsonl'\n\
         [families.one]\n[families.one.variants.terse]\nprompt = 'terse.md'\n[families.two]\n\
         [conditions.kind]\noutput = 'prompt_only'\nvars = {{ tone = 'kind' }}\n\
         [conditions.terse]\noutput = 'prompt_only'\nvariant = 'terse'\nvars = {{ tone = 'brief' }}\n\
         [[exclude]]\nmodel = 'b'\ncondition = 'terse'\nreason = 'too dear'\n{}{}",
        model("a", &simulator, ""),
        model("b", &simulator, "")
    );
    project
        .write("suite/suite.toml", manifest)
        .ok("validate suite")
        .prints("3 cells × 2 tasks × 1 repeat = 6 trials");
    project.ok(RUN).prints("Left out: b × terse: too dear");

    let said = |request: repeval_simulator::Request| {
        [0, 1]
            .map(|turn| fields(&request.json()["messages"][turn], "content"))
            .join(" ")
    };
    let prompts: BTreeSet<_> = simulator.requests().into_iter().map(said).collect();
    let terse = format!(r#"Be brief. <t0> {SCHEMA} {{"text":"t0"}} null"#);
    assert_eq!(
        prompts,
        [
            "Be kind. Route <t0> as JSON.".to_owned(),
            "Be brief. Route <t0> as JSON.".to_owned(),
            terse
        ]
        .into()
    );
    project
        .ok("validate suite --model b")
        .prints("1 cell × 2 tasks");
}

#[test]
fn dev_tasks_and_those_beyond_the_limit_are_not_run() {
    let simulator = always_right();
    let project = Project::new(&simulator, 5);
    project
        .edit(
            "suite/tasks.jsonl",
            r#""id":"t0""#,
            r#""id":"t0","split":"dev""#,
        )
        .ok("run suite --out run.db --limit 2");
    assert_eq!(
        simulator
            .requests()
            .iter()
            .map(task_of)
            .collect::<BTreeSet<_>>(),
        [1, 2].into()
    );
}

#[test]
fn plain_sql_gives_the_same_rows_as_export() {
    let simulator = Simulator::start(|request| {
        request.reply(if task_of(request) == 0 {
            "```json\n{\"team\": \"sales\"}\n```"
        } else {
            RIGHT
        })
    });
    let project = Project::new(&simulator, 2);
    project
        .manifest(
            "",
            &model("m", &simulator, "price = { input = 0.1, output = 0.3 }"),
        )
        .ok(RUN);

    let columns = "id model condition family task repeat status stop text input_tokens cost_usd calls schema_hash structure semantics";
    for task in ["t0", "t1"] {
        let sql = format!(
            "SELECT {} FROM trials WHERE task = '{task}'",
            columns.replace(' ', " || ' ' || ")
        );
        assert_eq!(
            project.query::<String>(&sql),
            fields(&project.trial(task), columns)
        );
    }
    assert_eq!(
        project.query::<String>("SELECT group_concat(output, ' ' ORDER BY task) FROM trials"),
        format!(r#"{{"team": "sales"}} {RIGHT}"#)
    );
    assert_eq!(
        project.query::<String>("SELECT group_concat(cause || path, ' ') FROM findings"),
        "code_fence wrong_value/team"
    );
    assert_eq!(
        project.query::<Vec<u8>>("SELECT content FROM files WHERE path = 'schema.json'"),
        SCHEMA.as_bytes()
    );
    assert_eq!(project.query::<String>("PRAGMA journal_mode"), "wal");
    assert_eq!(project.count("pragma_foreign_key_check"), 0);
}

#[test]
fn a_run_is_never_overwritten() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok(RUN);
    let before = std::fs::read(project.path("run.db")).unwrap();
    project.exits(2, RUN).says("run.db already exists");
    project
        .exits(2, "export run.db --format csv -o run.db")
        .says("never overwritten");
    assert_eq!(
        (
            simulator.count(),
            std::fs::read(project.path("run.db")).unwrap()
        ),
        (1, before)
    );
}

#[test]
fn runs_are_found_by_name_and_trials_by_id_or_task() {
    let simulator = Simulator::start(|request| request.reply(WRONG));
    let project = Project::new(&simulator, 1);
    project
        .exits(2, "report")
        .says("there is no run under runs/");
    project.ok("run suite");
    project.ok("run suite --repeats 2");
    assert_eq!(project.ok("list").stdout.matches("test-20").count(), 2);
    project.ok("report").prints("= 2 trials");
    project.ok("report test").prints("= 2 trials");

    let id = fields(
        &project.ok("export --table trials --format jsonl").lines()[0],
        "id",
    );
    project.ok("show t0").says("fits 2 trials").prints(&id);
    let shown = project
        .ok(&format!("show latest {} --raw", &id[..6]))
        .prints("[user] Route <t0> as JSON.");
    shown
        .prints(r#"wrong_value at /team: expected "billing", got "sales""#)
        .prints(r#""object":"chat.completion""#);
    project
        .exits(2, "show latest zz")
        .says("no trial or task `zz`");
}

#[test]
fn a_reply_stays_text_in_a_spreadsheet_and_in_a_terminal() {
    let replies = ["=1+1", " @SUM(A1)", "\u{1b}[2Jcleared, \"quoted\"\n\u{9b}"];
    let simulator = Simulator::start(move |request| request.reply(replies[task_of(request)]));
    let project = Project::new(&simulator, 3);
    project.ok(RUN);
    project.ok("export run.db --table trials -o trials.csv");
    let mut reader = csv::Reader::from_path(project.path("trials.csv")).unwrap();
    let column = reader
        .headers()
        .unwrap()
        .iter()
        .position(|name| name == "text")
        .unwrap();
    let texts: BTreeSet<_> = reader
        .records()
        .map(|record| record.unwrap()[column].to_owned())
        .collect();
    assert_eq!(
        texts,
        ["'=1+1", "' @SUM(A1)", replies[2]]
            .map(str::to_owned)
            .into()
    );
    assert_eq!(project.trial("t0")["text"], "=1+1");
    assert!(
        !project
            .ok("show run.db t2 --raw")
            .prints(r"\u{1b}[2Jcleared")
            .stdout
            .contains(['\u{1b}', '\u{9b}'])
    );
}

#[test]
fn groups_get_rows_of_their_own_and_by_takes_tags() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let task = |(id, group, language)| json!({ "id": id, "group": group, "tags": { "lang": language }, "input": { "text": id } });
    project
        .write_lines(
            "suite/tasks.jsonl",
            [("t0", "a", "de"), ("t1", "b", "de"), ("t2", "b", "en")].map(task),
        )
        .ok(RUN);
    let success = |by: &str, columns| -> Vec<_> {
        project
            .rows(&format!("rates {by}"))
            .iter()
            .filter(|row| row["metric"] == "success")
            .map(|row: &Value| fields(row, columns))
            .collect()
    };
    assert_eq!(success("", "group n"), ["a 1", "b 2"]);
    assert_eq!(success("--by tags.lang", "tags.lang n"), ["de 2", "en 1"]);
    project
        .ok("report run.db --by model")
        .prints("pool the suite's groups");
    project
        .exits(2, "report run.db --by tags.langs")
        .says("did you mean `lang`?");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let simulator = Simulator::start(|request| request.reply("x".repeat(200_000)));
    let project = Project::new(&simulator, 2);
    project.ok(RUN);
    let mut child = project.spawn("export run.db --table calls");
    drop(child.stdout.take());
    assert_eq!(Output::of(child).exits(0).stderr, "");
}
