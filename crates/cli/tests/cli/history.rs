//! `history`: a suite's runs over time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// A suite of 40 tasks at one address, whose script is told which night it is.
struct Nights {
    project: Project,
    night: Arc<AtomicUsize>,
    simulator: Simulator,
}

impl Nights {
    fn new(script: impl Fn(&Request, usize) -> Response + Send + Sync + 'static) -> Self {
        let night = Arc::new(AtomicUsize::new(0));
        let seen = Arc::clone(&night);
        let simulator =
            Simulator::start(move |request| script(request, seen.load(Ordering::SeqCst)));
        let project = Project::new(&simulator, 40);
        let settings =
            model("m", &simulator, A_CENT_A_CALL) + "[limits]\nretries = 0\noutage_s = 0";
        project.manifest("", &settings);
        Self {
            project,
            night,
            simulator,
        }
    }

    fn always_right() -> Self {
        Self::new(|request, _| request.reply(RIGHT))
    }

    /// The runs are `n1`, `n2` and so on.
    fn run(&self, flags: &str) -> &Self {
        self.run_to(0, flags)
    }

    fn run_to(&self, code: i32, flags: &str) -> &Self {
        let night = self.night.fetch_add(1, Ordering::SeqCst) + 1;
        let command = format!("run suite --out runs/n{night}.db {flags}");
        self.project.exits(code, &command);
        self
    }

    fn rows(&self, arguments: &str) -> Vec<Value> {
        let command = format!("history {arguments} --format jsonl");
        self.project.ok(&command).lines()
    }

    fn answer(&self) -> String {
        let history = self.project.ok("history test --format json").json();
        let (_, answer) = history["answer"]
            .as_str()
            .unwrap()
            .split_once(", ")
            .unwrap();
        answer.to_owned()
    }
}

fn answering(request: &Request, is_right: bool) -> Response {
    request.reply(if is_right { RIGHT } else { WRONG })
}

#[test]
fn a_swap_and_a_regression_are_flagged_and_neither_hides_behind_an_outage() {
    let nights = Nights::new(|request, night| {
        if night == 3 && task_of(request) < 16 {
            return Response::error(500, "down");
        }
        let (fingerprint, tokens) = if night < 4 {
            ("fp_a", 100)
        } else {
            ("fp_b", 132)
        };
        let usage = json!({ "prompt_tokens": tokens, "completion_tokens": 20 });
        answering(request, night < 4 || task_of(request) >= 16)
            .with("system_fingerprint", json!(fingerprint))
            .with("usage", usage)
    });
    nights.run("");
    assert!(nights.answer().ends_with("nothing to compare yet."));
    nights.run("");
    assert_eq!(
        nights.answer(),
        "success never moved beyond chance from one run to the next; no other change is flagged."
    );
    nights.run("");
    assert_eq!(
        nights.answer(),
        "success among replies never moved beyond chance from one run to the next; many trials \
         got no reply in n3."
    );
    nights.run("");
    assert!(
        nights
            .answer()
            .starts_with("success fell from 100% to 60.0% for m")
    );

    let rows = nights.rows("suite");
    assert_eq!(
        fields_of_each(
            &rows,
            "run value errors fingerprints against identical changes"
        ),
        [
            "n1 1.0 0 fp_a null null ",
            "n2 1.0 0 fp_a n1 40 ",
            "n3 0.6 16 fp_a n2 24 outage",
            "n4 0.6 0 fp_b n2 24 fell back_end",
        ]
    );
    assert_eq!(fields(&rows[3], "cost_usd mean_input_tokens"), "0.4 132.0");

    let project = &nights.project;
    let compared = project.ok("compare n2 n4 --format json").json();
    let of_compare = &compared["pairs"][0]["rows"][0];
    assert_eq!(rows[3]["diff_low"], of_compare["diff"]["low"]);
    assert_eq!(rows[3]["low"], of_compare["new"]["low"]);
    let p = |key: &str| rows[3][key].as_f64().unwrap();
    assert_eq!(p("p_adjusted"), 3.0 * p("p"));

    let text = project
        .ok("history")
        .prints("fingerprint: fp_a → fp_b; input tokens: +32%")
        .prints("16 of 40 trials got no reply")
        .stdout;
    let is_whole_row = |line: &&str| line.contains("n4 ") && line.ends_with("fell, back end");
    assert_eq!(text.lines().filter(is_whole_row).count(), 1, "{text}");
    project.ok("history test -o h.md");
    assert!(project.read("h.md").contains("| n4"));
    project.ok("history test -o h.csv --last 2");
    assert_eq!(project.read("h.csv").lines().count(), 3);
}

#[test]
fn what_the_user_changed_or_left_out_is_not_put_down_to_the_model() {
    let nights = Nights::always_right();
    nights.run("").run("--limit 3").run("--shard 1/2");
    nights.run_to(3, "--budget 0.05").run("--reuse n1");
    for task in 0..20 {
        nights.project.relabel_as_sales(&format!("t{task}"));
    }
    nights.project.set_aside_for_dev("t39");
    nights.run("");

    let rows = nights.rows("test");
    assert_eq!(
        fields_of_each(&rows[1..], "against changes"),
        [
            "n1 incomplete",
            "n1 incomplete",
            "n1 incomplete",
            "n1 reused",
            "n5 fell setup"
        ]
    );
    let notes = [
        "limited to the first 3",
        "only shard 1/2",
        "unfinished, with 35 trials pending",
        "40 of 40 replies were reused",
        "(labels: changed for 20 tasks; 1 task removed)",
    ];
    for (row, note) in rows[1..].iter().zip(notes) {
        assert!(fields(row, "notes").contains(note), "{row}");
    }
    assert!(nights.answer().contains("in n6; the set-up changed in n6;"));
}

#[test]
fn each_cell_is_held_against_the_last_run_that_had_it() {
    let nights = Nights::new(|request, night| {
        let is_b = request.body.contains("b-id");
        answering(request, !is_b || night > 3)
    });
    let models = model("a", &nights.simulator, "") + &model("b", &nights.simulator, "");
    nights.project.manifest("", &models);
    nights
        .run("--model a")
        .run("--model b")
        .run("--model a")
        .run("");
    assert_eq!(
        fields_of_each(&nights.rows("latest"), "run model against changes"),
        [
            "n1 a null ",
            "n2 b null ",
            "n3 a n1 ",
            "n4 a n3 ",
            "n4 b n2 rose"
        ]
    );
    let narrowed = nights.rows("test:model=b --metric field[/team]");
    assert_eq!(fields_of_each(&narrowed, "run value"), ["n2 0.0", "n4 1.0"]);
    nights.project.exits(2, "history test:model=c").says("`c`");
}

#[test]
fn replies_that_change_without_a_word_from_the_provider_are_flagged() {
    let nights = Nights::new(|request, night| match night {
        1 | 2 => request.reply(RIGHT),
        _ => request.reply(json!({ "team": "billing", "about": night.to_string() })),
    });
    nights.run("").run("").run("").run("");
    let changes = fields_of_each(&nights.rows("n2"), "changes");
    assert_eq!(changes, ["", "", "replies", ""]);
}

#[test]
fn mistakes_are_named_and_an_unreadable_run_hides_no_other() {
    let nights = Nights::always_right();
    let project = &nights.project;
    project
        .exits(2, "history suite")
        .says("there is no run in runs");
    nights.run("");
    project.edit("suite/suite.toml", "'test'", "'other'");
    project
        .exits(2, "history suite")
        .says("no run of the suite `other` in runs");
    nights.run("");
    project.exits(2, "history tset").says("`test`");
    project
        .exits(2, "history test --metric field[/tema]")
        .says("choose another --metric");
    project
        .exits(2, "history test --metric succes")
        .says("`success`");

    let whole = project.read_bytes("runs/n1.db");
    project
        .write("runs/cut.db", &whole[..whole.len() / 2])
        .write("runs/empty.db", "")
        .ok("history test")
        .says("cut.db")
        .says("empty.db")
        .prints("In 1 run of test")
        .prints("2 runs could not be used");
}
