//! Answers in text, calls that are written in text, and the reasoning beside an answer.

mod beside_json;
mod prompted_calls;
mod reasoning;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

const EXTRACT: &str = r"extract = 'Answer:\s*(.+)'";

/// Task `tN` is answered with the Nth of `replies`.
fn replying(replies: &'static [&'static str]) -> Simulator {
    Simulator::start(|request| {
        let is_asked = |number: &usize| request.body.contains(&format!("<t{number}>"));
        request.reply(replies[(0..replies.len()).find(is_asked).unwrap()])
    })
}

/// `family` has more keys of the one family, which has no schema, and may go on with other tables.
fn project(simulator: &Simulator, labels: &[Value], family: &str, checks: &str) -> Project {
    let task = |(number, label)| {
        let id = format!("t{number}");
        json!({ "id": id, "input": { "text": id }, "expect": label })
    };
    let project = Project::new(simulator, 0);
    let rest = format!("{family}\n{}", model("m", simulator, ""));
    project
        .write("suite/prompt.md", "Solve <{{ input.text }}>.")
        .write_lines("suite/tasks.jsonl", labels.iter().enumerate().map(task))
        .write("suite/verifier.toml", verifier("frozen", checks))
        .manifest("verifier = 'verifier.toml'", &rest)
        .edit("suite/suite.toml", "schema = 'schema.json'\ntasks", "tasks");
    project
}

fn verifier(name: &str, checks: &str) -> String {
    format!("format = 1\nname = '{name}'\n{checks}")
}

/// Each trial's output and causes.
fn outcomes(trials: &[Value]) -> Vec<String> {
    let outcome = |trial: &Value| format!("{} {}", trial["output"], causes(trial).join(" "));
    let outcomes = trials.iter().map(outcome);
    outcomes.map(|line| line.trim().to_owned()).collect()
}

#[test]
fn without_a_schema_the_trimmed_text_is_the_output() {
    let simulator = replying(&[
        "  Paris\n",
        "```json\n\"Paris\"\n```",
        "In Paris, France.",
        " ",
    ]);
    let labels = [
        json!("Paris"),
        json!("Paris"),
        json!({ "$includes": ["Paris", "France"] }),
        json!("Paris"),
    ];
    let project = project(&simulator, &labels, "answer = 'text'", "");
    project.ok(RUN).never_says("warning");
    assert_eq!(
        outcomes(&project.trials_by_task("frozen")),
        [
            r#""Paris""#,
            r#""```json\n\"Paris\"\n```" wrong_value"#,
            r#""In Paris, France.""#,
            "null empty",
        ]
    );
    assert!(
        bodies(&simulator)
            .iter()
            .all(|body| !body.to_lowercase().contains("json"))
    );
}

#[test]
fn no_answer_is_apart_from_a_wrong_one_and_another_pattern_is_a_rescore() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.reply("Answer: 7. No, wait.\n**Answer:** $1,200."),
        1 => request.reply("Answer: 7"),
        2 => request.reply("That makes 1200"),
        3 => request.reply("Answer: many"),
        _ => Response::chat(json!({ "content": "Answer: 1200" }), "length"),
    });
    let family = "answer = 'text'\nschema = { type = 'integer' }";
    let project = project(&simulator, &vec![json!(1200); 5], family, EXTRACT);
    project.ok(RUN).prints("no_answer 1");
    assert_eq!(
        outcomes(&project.trials_by_task("frozen")),
        [
            "1200",
            "7 wrong_value",
            "null no_answer",
            r#""many" wrong_type wrong_value"#,
            "null truncated",
        ]
    );
    project
        .ok("show run.db t0")
        .prints("Answer 1200 Expected 1200");
    project
        .ok("report run.db")
        .prints(r"Answered in text: tickets under prompt_only, where the answer is the last match");
    let page = project.ok("report run.db --format html").stdout;
    assert!(page.contains("nothing in the reply matches"));

    let patterns = r"[families.tickets]
        extract = ['Answer:\s*(.+)', '([0-9]+)']";
    project
        .write("last.toml", verifier("last", patterns))
        .ok("rescore run.db --verifier last.toml")
        .prints("fail → pass no_answer 1");
    assert_eq!(simulator.count(), 5);
}

#[test]
fn rules_and_commands_get_the_raw_text_of_any_answer() {
    let simulator = replying(&["Because.\nAnswer: a", "Answer: a"]);
    let checks = format!(
        r#"{EXTRACT}
        [[rules]]
        name = "explains"
        layer = "semantics"
        assert = 'text.startsWith("Because") && output == "a"'

        [[commands]]
        layer = "semantics"
        run = ["sh", "check.sh"]"#
    );
    let script = r#"
        while read -r line; do
          trial=${line#*\"trial\":\"}
          case $line in *'"text":"Because.'*) found= ;; *) found='{"cause":"ungrounded"}' ;; esac
          echo "{\"trial\":\"${trial%%\"*}\",\"findings\":[$found]}"
        done"#;
    let project = project(
        &simulator,
        &[json!("a"), json!("a")],
        "answer = 'text'",
        &checks,
    );
    project.write("suite/check.sh", script);
    project.ok("run suite --out run.db --allow-commands");
    assert_eq!(
        outcomes(&project.trials_by_task("frozen")),
        [r#""a""#, r#""a" rule ungrounded"#]
    );
}

#[test]
fn a_repair_speaks_of_no_json_and_its_pattern_is_part_of_the_trial() {
    let simulator = Simulator::start(|request| {
        request.reply(if is_repair(request) { "Answer: a" } else { "a" })
    });
    let family = format!(
        "answer = 'text'{}repairs = 1",
        only_condition("prompt_only")
    );
    let project = project(&simulator, &[json!("a")], &family, EXTRACT);
    project.ok(RUN);
    assert_eq!(
        fields(&project.trial("t0"), "success success_repaired"),
        "false true"
    );
    let repair = &bodies(&simulator)[1];
    assert!(
        repair.contains("nothing in the reply matches `Answer:"),
        "{repair}"
    );
    assert!(!repair.contains("JSON"), "{repair}");

    project.edit("suite/verifier.toml", "Answer:", "(?i)Answer:");
    project.ok("run suite --out again.db --reuse run.db");
    assert_eq!(simulator.count(), 4);
}

#[test]
fn a_judge_is_calibrated_on_free_text_and_a_reviewer_reads_it_as_it_was_written() {
    let judge = Simulator::start(|request| {
        let verdict = if request.body.contains("Go away") {
            "wrong"
        } else {
            "right"
        };
        request.reply(json!({ "reason": "Scripted.", "fields": { "": verdict } }))
    });
    let checks = format!(
        "[judge]
        model = {{ provider = 'openai-compatible', model = 'j', base_url = '{}' }}
        rubric = 'rubric.md'
        inferred = ['']",
        judge.base_url()
    );
    let simulator = replying(&["Dear reader,\nthank you.", "Go away."]);
    let project = project(
        &simulator,
        &[Value::Null, Value::Null],
        "answer = 'text'",
        &checks,
    );
    project.write("suite/rubric.md", "Be polite.").ok(RUN);
    project.ok("judge run.db --name judged");
    assert_eq!(
        fields_of_each(&project.trials_by_task("judged"), "judge"),
        ["pass", "fail"]
    );
    project
        .ok("review export run.db")
        .prints("\"Dear reader, thank you.\"");

    let labelled = [("Hello.", "pass"), ("Go away now.", "fail")]
        .map(|(output, verdict)| json!({ "task": "t0", "output": output, "verdict": verdict }));
    project
        .write_lines("labelled.jsonl", labelled)
        .exits(1, "judge calibrate run.db --labels labelled.jsonl")
        .prints("2/2");
}

#[test]
fn check_reads_text_where_the_verifier_extracts() {
    let project = Project::empty();
    let records = ["Answer: 1.234,5", "Answer: 2", "1234,5"]
        .map(|output| json!({ "output": output, "expect": 1234.5 }));
    project
        .write("schema.json", r#"{"type": "number"}"#)
        .write(
            "v.toml",
            verifier("v", &format!("{EXTRACT}\ndecimal_comma = true")),
        )
        .write_lines("outputs.jsonl", records)
        .exits(
            1,
            "check outputs.jsonl --field output --schema schema.json --verifier v.toml",
        )
        .never_says("warning")
        .prints("line 2: wrong_value")
        .prints("line 3: no_answer");
}

#[test]
fn what_cannot_go_with_text_is_refused_and_what_would_do_nothing_is_warned_of() {
    let simulator = always_right();
    let families = "
        answer = 'text'

        [families.whole]
        prompt = 'prompt.md'
        tasks = 'teams.jsonl'
        schema = 'schema.json'
        variants.object = { answer = 'text' }
        variants.misspelled = { answer = 'text', answer_at = '/taem' }
        variants.deep = { answer = 'text', answer_at = '/team/name' }
        variants.idle = { answer_at = '/team' }
        variants.unknown = { answer = 'prose' }
        variants.other = { answer = 'text', answer_at = '/about' }

        [conditions.strict]
        output = 'json_schema'

        [conditions.other]
        output = 'prompt_only'
        variant = 'other'
    ";
    let project = project(&simulator, &[json!(42)], families, "");
    let team = json!({ "id": "t", "input": { "text": "t" }, "expect": { "team": "sales" } });
    project
        .write_lines("suite/teams.jsonl", [team])
        .exits(2, "validate suite")
        .says("under `strict` the family `tickets` is answered in text, which goes only with")
        .says("tasks.jsonl:1: without a schema an answer stays text, which this label is not")
        .says("an answer in text is one value, but the schema wants an object or a list")
        .says("`answer_at` names `taem`, which the schema lacks")
        .says("`answer_at` leads through `name`, but the schema has no object there")
        .says("`answer_at` is for an answer in text")
        .says("there is no kind of answer `prose`")
        .says("teams.jsonl:1: an answer in text gives only /about, for which this task has no");

    let project = self::project(&simulator, &[json!("a")], "answer = 'text'", EXTRACT);
    project
        .write("suite/prompt.md", "{{ input.text }} {{ schema }}")
        .ok("validate suite")
        .says("`schema` is empty for an answer in text");
    project
        .edit(
            "suite/suite.toml",
            "answer = 'text'",
            "schema = { type = 'string' }",
        )
        .ok("validate suite")
        .says("so `extract` does nothing");
}
