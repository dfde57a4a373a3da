//! Repairs: asking again after a reply of the wrong form.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

/// The calls of a trial, its success at the first try, and its success after repairs.
const OUTCOME: &str = "calls success success_repaired";

/// Each of the tasks 0 to 6 fails in its own way.
fn failing_in_every_way(request: &Request) -> Response {
    let has_the_first_cap = request.json()["max_tokens"] == 50;
    match task_of(request) {
        0 if !is_repair(request) => request.reply(r#"{"about": 1}"#),
        1 => request.reply(fenced(r#"{"team": "Billing"}"#)),
        2 if has_the_first_cap => Response::chat(json!({ "content": "{\"te" }), "length"),
        3 => Response::chat(json!({ "refusal": "No." }), "stop"),
        4 => request.reply(WRONG),
        5 => request.reply("never JSON"),
        6 if is_repair(request) => busy(500),
        6 => request.reply(""),
        _ => request.reply(RIGHT),
    }
}

fn project_with_two_repairs(simulator: &Simulator, tasks: usize) -> Project {
    let settings = "
        max_output_tokens = 50
        price = { input = 0, output = 500 }
    ";
    let condition = only_condition("prompt_only") + "repairs = 2";
    let project = Project::new(simulator, tasks);
    project.manifest("", &(model("m", simulator, settings) + &condition));
    project
}

#[test]
fn only_what_is_worth_asking_again_is_asked_and_the_first_try_keeps_its_verdicts() {
    let simulator = Simulator::start(failing_in_every_way);
    let project = project_with_two_repairs(&simulator, 8);
    project
        .ok("run suite --out run.db --retries 0")
        .prints("12.5% 1/8 (0.9–52.1) 50.0%")
        .prints("Repairs added 5 calls (cost: $0.04 + 1 unknown)");

    let outcomes = |scoring| fields_of_each(&project.trials_by_task(scoring), OUTCOME);
    let expected = [
        "2 false true",  // The model mends its output.
        "1 false true",  // The fence and the case are mended without a call.
        "2 false true",  // A higher cap lets it finish.
        "1 false false", // A refusal is not asked again.
        "1 false false", // Nor is a wrong answer.
        "3 false false", // The repairs run out.
        "2 false false", // The repair gets no reply.
        "1 true true",
    ];
    assert_eq!(outcomes("frozen"), expected);

    let verifier = "
        format = 1
        name = 'other'
        tolerate = ['bound']
    ";
    project.write_text("v.toml", verifier);
    project.ok("rescore run.db --verifier v.toml");
    assert_eq!(outcomes("other"), expected);
}

#[test]
fn a_repair_shows_the_reply_and_its_faults_but_not_the_label() {
    let simulator = Simulator::start(failing_in_every_way);
    project_with_two_repairs(&simulator, 1).ok(RUN);

    let repair = simulator.requests().pop().unwrap();
    assert_eq!(
        fields(&repair.json()["messages"][1], "role content"),
        r#"assistant {"about": 1}"#
    );
    assert!(repair.body.contains("missing_field at /team"));
    assert!(repair.body.contains("wrong_type at /about"));
    assert!(!repair.body.contains("billing"));
}

#[test]
fn show_and_the_page_say_how_the_model_was_asked_again() {
    let simulator = Simulator::start(failing_in_every_way);
    let project = project_with_two_repairs(&simulator, 7);
    project.ok("run suite --out run.db --retries 0");
    let show = |task| project.ok(&format!("show run.db {task}"));
    let objection = "[user] asking for a repair";
    let more_room = "asked again with twice the room: 100 output tokens in place of 50";

    show("t2").prints(more_room).never_prints(objection);
    show("t4").never_prints("repair]").never_prints(objection);
    assert_eq!(show("t5").stdout.matches(objection).count(), 2);
    // It was sent, though no reply came.
    show("t6").prints(objection);
    project
        .ok("report run.db --format html")
        .prints(objection)
        .prints(more_room);
}

#[test]
fn show_has_the_objection_between_the_replies_in_every_protocol() {
    let simulator = Simulator::start(|request| {
        let is_mended = request.body.contains("Mend:");
        let answer = json!({ "team": if is_mended { "billing" } else { "nobody" } });
        if request.body.contains("submit_answer") {
            return request.call_tools(&[("submit_answer", answer)]);
        }
        request.reply(answer)
    });
    let mut rest = String::new();
    for provider in ONE_PROVIDER_PER_API.into_iter().chain(["bedrock"]) {
        rest += &model_of(provider, provider, &simulator, "");
    }
    for mode in ["prompt_only", "strict_tool"] {
        rest += &format!("[conditions.{mode}]\noutput = '{mode}'\n");
        rest += "repairs = 1\nrepair_prompt = 'again.md'\n";
    }
    let project = Project::new(&simulator, 1);
    project
        .write("suite/again.md", "Mend: {{ errors }}")
        .manifest("", &rest);
    project.ok(RUN);

    let trials = project.rows("trials");
    assert_eq!(trials.len(), 10);
    for trial in trials {
        let speaker = match trial["condition"].as_str() {
            Some("strict_tool") => "[tool submit_answer] rejected, to ask for a repair",
            _ => "[user] asking for a repair",
        };
        let shown = project.ok(&format!("show run.db {}", fields(&trial, "id")));
        let (_, after_first) = shown.stdout.split_once("turn 1, stop").unwrap();
        let (between, _) = after_first.split_once("turn 2, stop").unwrap();
        let objection = format!("{speaker}\n    Mend: - enum_value at /team");
        assert_eq!(between.matches(&objection).count(), 1, "{}", shown.stdout);
    }
}

fn project_with_repair_prompt(simulator: &Simulator, prompt: &str) -> Project {
    let condition = "
        [conditions.c]
        output = 'strict_tool'
        repairs = 1
        repair_prompt = 'again.md'
    ";
    let project = Project::new(simulator, 1);
    project
        .write("suite/again.md", prompt)
        .manifest("", &(model("m", simulator, "") + condition));
    project
}

#[test]
fn a_repair_resumes_and_under_strict_tool_it_answers_the_call() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.call_tools(&[("submit_answer", json!({}))]),
        1 => no_credit(),
        _ => request.call_tools(&[("submit_answer", json!({ "team": "billing" }))]),
    });
    let project = project_with_repair_prompt(&simulator, "Mend: {{ errors }}\n");
    project.exits(3, RUN);
    project.ok("resume run.db");

    let repair = simulator.requests()[2].json();
    let turn = fields(&repair["messages"][2], "role tool_call_id content");
    assert!(
        turn.starts_with("tool call_0 Mend: - missing_field"),
        "{turn}"
    );
    assert_eq!(fields(&project.trial("t0"), OUTCOME), "3 false true");
}

#[test]
fn a_repair_prompt_may_not_show_the_labels() {
    project_with_repair_prompt(&always_right(), "{{ expect }}")
        .exits(2, "validate suite")
        .says("may use only {{ errors }}");
}

#[test]
fn a_repair_that_got_no_reply_is_flagged_and_can_be_asked_again() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply("{}"),
        1 => busy(500),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 1);
    let condition = only_condition("prompt_only") + "repairs = 1";
    project.manifest("", &(model("m", &simulator, "") + &condition));
    project
        .ok("run suite --out run.db --retries 0")
        .prints("The repair of 1 trial got no reply")
        .says("--retry-errors");
    project
        .ok("resume run.db --retry-errors")
        .says("1/1 done")
        .never_prints("The repair of");
    assert_eq!(fields(&project.trial("t0"), OUTCOME), "3 false true");
}

#[test]
fn what_stops_a_delivery_is_asked_for_again_though_a_program_could_mend_it() {
    let simulator = Simulator::start(|request| match task_of(request) {
        _ if is_repair(request) => request.reply(RIGHT),
        0 => request.reply(fenced(RIGHT)),
        _ => request.reply(r#"{"team": "Billing"}"#),
    });
    let project = Project::new(&simulator, 2);
    let delivery = "
        deliver = 'file'

        [tools.file]
        kind = 'command'
        run = ['cat']
        sandbox = 'none'
        parameters = 'schema.json'
    ";
    let condition = only_condition("prompt_only");
    let model = model("m", &simulator, "");
    project.manifest("", &format!("{delivery}{model}{condition}repairs = 1"));
    project.ok(&format!("{RUN} --allow-commands"));
    for task in ["t0", "t1"] {
        assert_eq!(fields(&project.trial(task), OUTCOME), "2 false true");
    }
    assert_eq!(project.count("tool_calls WHERE executed"), 2);
}
