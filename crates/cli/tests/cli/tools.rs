//! Conversations with tools, the gate, the sandbox and the protocol verdict.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

pub(crate) const DOCUMENTS: &str =
    "tools = ['fetch']\n[tools.fetch]\nkind = 'documents'\ndescription = 'Fetch one.'\n";
const RUN_COMMANDS: &str = "run suite --out run.db --allow-commands";

fn turn_of(request: &Request) -> usize {
    request.body.matches(r#""role":"assistant""#).count()
}

pub(crate) fn with_documents(simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, 0);
    let task = |n| json!({ "id": format!("t{n}"), "input": { "text": format!("t{n}") }, "documents": { "a": { "x": [n] }, "b": "plain", format!("own{n}"): "mine" } });
    project.write_lines("suite/tasks.jsonl", (0..tasks).map(task));
    project
}

/// The gate's result for each call, with `!` where the tool ran.
fn gates(trial: &Value) -> String {
    let gate =
        |call: &Value| fields(call, "gate") + if call["executed"] == true { "!" } else { "" };
    trial["tool_calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(gate)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn parallel_calls_are_answered_in_order_and_the_turn_is_echoed_unchanged() {
    let call = |id, document| json!({ "id": id, "type": "function", "function": { "name": "fetch", "arguments": format!("{{ \"id\":\"{document}\" }}") } });
    let turn = json!({ "role": "assistant", "content": null, "reasoning_details": [{ "z": 1, "a": "signed" }], "tool_calls": [call("c1", "a"), call("c2", "b")] });
    let sent = turn.clone();
    let simulator = Simulator::start(move |request| {
        if turn_of(request) == 0 {
            Response::chat(sent.clone(), "stop")
        } else {
            request.reply(RIGHT)
        }
    });
    let project = with_documents(&simulator, 1);
    project
        .manifest("", &format!("{DOCUMENTS}{}", model("m", &simulator, "")))
        .ok(RUN);

    let second = simulator.requests()[1].json();
    assert_eq!(second["messages"][1].to_string(), turn.to_string());
    assert_eq!(
        [2, 3].map(|index| fields(&second["messages"][index], "role tool_call_id content")),
        [r#"tool c1 {"x":[0]}"#, "tool c2 plain"]
    );
    assert_eq!(
        fields(
            &project.trial("t0"),
            "calls executions input_tokens protocol success"
        ),
        "2 2 200 pass true"
    );
    project
        .ok("show run.db t0")
        .prints("[tool fetch] parse passed, validate passed, authorize passed, deduplicate passed, executed");
}

#[test]
fn the_protocol_is_judged_from_the_record_and_can_be_rescored() {
    let fetch = |id: &str| ("fetch", json!({ "id": id }));
    let cases = [
        (vec![fetch("a")], "a#/x/0", "passed!", ""),
        (vec![], "a", "", "invented_evidence missing_call"),
        (vec![fetch("a")], "a#/x/1", "passed!", "invented_evidence"),
        (vec![fetch("a")], "b", "passed!", "invented_evidence"),
        (
            vec![fetch("a"), fetch("a")],
            "a",
            "passed! passed!",
            "repeated_call",
        ),
        (
            vec![fetch("a"), fetch("b")],
            "a",
            "passed! passed!",
            "extra_call",
        ),
        (
            vec![fetch("own0"), fetch("../suite.toml"), fetch("a")],
            "a",
            "out_of_scope out_of_scope passed!",
            "out_of_scope",
        ),
        (
            vec![("delete", json!({})), fetch("a")],
            "a",
            "unknown_tool passed!",
            "unknown_tool",
        ),
        (
            vec![
                ("fetch", json!("{oops")),
                ("fetch", json!({ "id": 1 })),
                fetch("a"),
            ],
            "a",
            "unparsable invalid passed!",
            "bad_arguments",
        ),
        (
            vec![fetch("a"); 9],
            "a",
            "passed! passed! passed! turn_limit",
            "repeated_call turn_limit",
        ),
    ];
    let script = cases.clone();
    let simulator = Simulator::start(move |request| {
        let (calls, cited, ..) = &script[task_of(request)];
        calls.get(turn_of(request)).map_or_else(
            || request.reply(json!({ "team": "billing", "about": cited })),
            |call| request.call_tools(std::slice::from_ref(call)),
        )
    });
    let project = with_documents(&simulator, cases.len());
    project.write(
        "suite/v.toml",
        "format = 1\n[fields.'/about']\ncites = 'documents'\n[protocol]\ncalls = { fetch = 1 }",
    );
    project
        .manifest(
            "verifier = 'v.toml'\nmax_turns = 4",
            &format!("{DOCUMENTS}{}", model("m", &simulator, "")),
        )
        .ok(RUN);
    for (task, (_, _, expected_gates, expected_causes)) in cases.iter().enumerate() {
        let trial = project.trial(&format!("t{task}"));
        assert_eq!(
            (gates(&trial), causes(&trial).join(" ")),
            ((*expected_gates).to_owned(), (*expected_causes).to_owned()),
            "t{task}"
        );
    }
    assert_eq!(
        fields(&project.trial("t9"), "structure protocol calls"),
        "unscored fail 4"
    );
    assert!(
        simulator
            .requests()
            .iter()
            .all(|request| !request.body.contains("mine"))
    );
    drop(simulator);
    project
        .edit("suite/v.toml", "fetch = 1", "fetch = { min = 1, max = 2 }")
        .ok("rescore run.db --verifier suite/v.toml")
        .prints("2 trials flipped");
}

#[test]
fn withheld_tools_are_not_offered_not_demanded_and_not_served() {
    let simulator = Simulator::start(|request| {
        if task_of(request) == 0 {
            request.reply(RIGHT)
        } else {
            request.call_tools(&[("fetch", json!({ "id": "a" }))])
        }
    });
    let project = with_documents(&simulator, 2);
    project
        .edit(
            "suite/tasks.jsonl",
            r#""input""#,
            r#""tools":false,"input""#,
        )
        .write(
            "suite/v.toml",
            "format = 1\n[protocol]\ncalls = { fetch = 1 }",
        );
    project
        .manifest(
            "verifier = 'v.toml'",
            &format!("{DOCUMENTS}{}", model("m", &simulator, "")),
        )
        .ok(RUN);
    assert!(
        simulator
            .requests()
            .iter()
            .all(|request| request.json().get("tools").is_none())
    );
    assert_eq!(
        ["t0", "t1"].map(|task| fields(&project.trial(task), "protocol executions")),
        ["pass 0", "fail 0"]
    );
}

#[test]
fn a_resumed_trial_goes_on_from_its_last_stored_turn() {
    let has_credit = Arc::new(AtomicBool::new(false));
    let credit = has_credit.clone();
    let simulator = Simulator::start(move |request| match turn_of(request) {
        0 => request.call_tools(&[("fetch", json!({ "id": "b" }))]),
        _ if credit.load(Ordering::SeqCst) => request.reply(RIGHT),
        _ => Response::error(402, "no credit"),
    });
    let project = with_documents(&simulator, 1);
    project
        .manifest("", &format!("{DOCUMENTS}{}", model("m", &simulator, "")))
        .exits(3, RUN);
    has_credit.store(true, Ordering::SeqCst);
    project.ok("resume run.db").prints("100% 1/1");
    assert_eq!(simulator.requests()[2].body, simulator.requests()[1].body);
    assert_eq!(
        project
            .rows("calls")
            .iter()
            .map(|call| fields(call, "turn attempt"))
            .collect::<Vec<_>>(),
        ["1 1", "2 1", "2 2"]
    );
}

#[test]
fn under_strict_tool_the_answer_is_the_calls_input() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.call_tools(&[("submit_answer", json!({ "team": "billing" }))]),
        1 => request.call_tools(&[("submit_answer", json!("{\"team\": "))]),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 3);
    project
        .manifest(
            "",
            &(model("m", &simulator, "") + "[conditions.c]\noutput = 'strict_tool'"),
        )
        .ok(RUN);
    let request = simulator.requests()[0].json();
    assert_eq!(
        fields(&request["tools"][0]["function"], "name strict parameters"),
        format!("submit_answer true {SCHEMA}")
    );
    assert_eq!(request["tool_choice"]["function"]["name"], "submit_answer");
    assert_eq!(
        fields(&project.trial("t0"), "stop text success protocol"),
        format!("tool_call {RIGHT} true n/a")
    );
    assert_eq!(causes(&project.trial("t1")), ["not_json"]);
    assert_eq!(
        (
            causes(&project.trial("t2")),
            fields(&project.trial("t2"), "structure semantics").as_str()
        ),
        (vec!["missing_call"], "fail pass")
    );
}

/// A tool that appends its arguments to the file `log`.
fn logging_tool(project: &Project, more: &str) -> String {
    let script = format!("cat >> {}; {more} echo done", project.path("log").display());
    format!(
        "[tools.act]\nkind = 'command'\nsandbox = 'none'\nrun = ['sh', '-c', '{script}']\nparameters = {SCHEMA_AS_FILE}\n\
         authorize = 'arguments.team == \"billing\"'\nidempotency_key = '/about'\n"
    )
}

const SCHEMA_AS_FILE: &str = "'schema.json'";

#[test]
fn the_gate_lets_only_valid_authorized_and_new_calls_execute() {
    let act = |team: &str, key: &str| ("act", json!({ "team": team, "about": key }));
    let calls = [
        act("nobody", "k1"),
        act("sales", "k1"),
        act("billing", "k1"),
        act("billing", "k1"),
        act("billing", "$(k2)"),
        ("act", json!({ "team": "billing" })),
    ];
    let simulator = Simulator::start(move |request| {
        if turn_of(request) == 0 {
            request.call_tools(&calls)
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &format!(
            "tools = ['act']\n{}{}",
            logging_tool(&project, ""),
            model("m", &simulator, "")
        ),
    );
    project
        .exits(2, RUN)
        .says("the tool `act` runs")
        .says("--allow-commands");
    project.ok(RUN_COMMANDS);
    let trial = project.trial("t0");
    assert_eq!(
        gates(&trial),
        "invalid unauthorized passed! duplicate passed! invalid"
    );
    assert_eq!(
        causes(&trial),
        ["bad_arguments", "repeated_call", "unauthorized_action"]
    );
    assert_eq!(
        fields(
            &trial["tool_calls"][1]["steps"],
            "parse validate authorize deduplicate"
        ),
        "passed passed stopped not_reached"
    );
    assert_eq!(
        project.read("log"),
        "{\"team\":\"billing\",\"about\":\"k1\"}\n{\"team\":\"billing\",\"about\":\"$(k2)\"}\n"
    );
}

#[test]
fn an_execution_cut_off_by_a_crash_is_unknown_and_is_never_repeated() {
    let simulator = Simulator::start(|request| match turn_of(request) {
        0 | 1 => request.call_tools(&[("act", json!({ "team": "billing", "about": "k" }))]),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &format!(
            "tools = ['act']\n{}{}",
            logging_tool(&project, "kill -9 $PPID;"),
            model("m", &simulator, "")
        ),
    );
    assert_eq!(Output::of(project.spawn(RUN_COMMANDS)).code, None);
    project.exits(2, "resume run.db").says("--allow-commands");
    project.ok("resume run.db --allow-commands");
    let calls = &project.trial("t0")["tool_calls"];
    assert_eq!(
        [0, 1].map(|index| fields(&calls[index], "gate executed")),
        ["passed null", "duplicate false"]
    );
    assert_eq!(project.read("log").lines().count(), 1);
}

#[test]
fn a_final_output_is_delivered_through_the_same_gate() {
    let good = r#"{"team":"billing","about":"k"}"#;
    let replies = [
        good.to_owned(),
        good.replace("billing", "sales"),
        good.replace("billing", "x"),
        format!("```\n{good}\n```"),
        RIGHT.to_owned(),
    ];
    let simulator = Simulator::start(move |request| request.reply(&replies[task_of(request)]));
    let project = Project::new(&simulator, 5);
    let fixture = json!({ "id": "twice", "replies": [good], "deliveries": 2, "executions": 1, "verdicts": { "protocol": "pass" } });
    project.write_lines("suite/f.jsonl", [fixture]);
    project.manifest(
        "",
        &format!(
            "deliver = 'act'\nfixtures = 'f.jsonl'\n{}{}",
            logging_tool(&project, ""),
            model("m", &simulator, "")
        ),
    );
    project.ok(RUN_COMMANDS);
    let outcome = |task| {
        format!(
            "{} {}",
            gates(&project.trial(task)),
            fields(&project.trial(task), "structure protocol")
        )
    };
    let expected = [
        "passed! pass pass",
        "unauthorized pass fail",
        "invalid fail unscored",
        "unparsable fail unscored",
        "invalid pass fail",
    ];
    assert_eq!(["t0", "t1", "t2", "t3", "t4"].map(outcome), expected);
    assert_eq!(project.read("log"), format!("{good}\n"));
    project
        .edit("suite/f.jsonl", r#""executions":1"#, r#""executions":2"#)
        .exits(1, "validate suite")
        .says("2 executions expected, but there were 1");
}

/// Runs `script` once as a tool with these settings, and returns its result.
fn result_of(settings: &str, script: impl Fn(&Project, &Simulator) -> String) -> (Project, String) {
    let simulator = Simulator::start(|request| {
        if turn_of(request) == 0 {
            request.call_tools(&[("act", json!({}))])
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&simulator, 1);
    project
        .write("suite/tool.sh", script(&project, &simulator))
        .write("suite/data/declared.txt", "declared");
    let tool = format!(
        "tools = ['act']\n[tools.act]\nkind = 'command'\nparameters = {{}}\nrun = ['bash', 'tool.sh']\nfiles = ['data/declared.txt']\n{settings}\n"
    );
    project.manifest("", &(tool + &model("m", &simulator, "")));
    Output::of(
        project
            .command(RUN_COMMANDS)
            .env("OPENAI_API_KEY", "canary-123")
            .spawn()
            .unwrap(),
    )
    .exits(0);
    let result = fields(&project.trial("t0")["tool_calls"][0], "result");
    (project, result)
}

#[test]
fn a_command_has_a_timeout_and_an_output_cap_and_its_failure_is_told_to_the_model() {
    for (script, limit, message) in [
        ("sleep 60", "timeout_s = 0.3", "did not finish within 0.3 s"),
        (
            "yes",
            "max_output_bytes = 1000",
            "printed more than 1000 bytes",
        ),
        ("echo oops >&2; exit 3", "", "(exit status: 3): oops"),
    ] {
        let (_, result) = result_of(&format!("sandbox = 'none'\n{limit}"), |_, _| {
            script.to_owned()
        });
        assert!(result.contains(message), "{result}");
    }
}

/// The same script runs with and without the sandbox, which shows that each of its tries can succeed.
#[test]
#[ignore = "needs bubblewrap"]
fn the_sandbox_has_no_network_no_writes_and_only_the_declared_files() {
    let script = |project: &Project, simulator: &Simulator| {
        format!(
            "try() {{ if (eval \"$2\") >/dev/null 2>&1; then printf '%s ' $1; fi; }}\n\
             try declared 'cat data/declared.txt'\ntry undeclared 'cat {}'\ntry write 'touch new'\n\
             try network 'exec 3<>/dev/tcp/127.0.0.1/{}'\ntry key 'env | grep canary'",
            project.path("suite/tasks.jsonl").display(),
            simulator.port()
        )
    };
    assert_eq!(
        result_of("sandbox = 'none'", script).1,
        "declared undeclared write network"
    );
    assert_eq!(result_of("", script).1, "declared");
}

#[test]
fn without_a_working_sandbox_the_suite_must_choose_to_go_without() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &format!(
            "deliver = 'act'\n[tools.act]\nkind = 'command'\nparameters = {{}}\nrun = ['cat']\n{}",
            model("m", &simulator, "")
        ),
    );
    std::fs::create_dir(project.path("bin")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/false", project.path("bin/bwrap")).unwrap();
    Output::of(
        project
            .command(RUN_COMMANDS)
            .env("PATH", project.path("bin"))
            .spawn()
            .unwrap(),
    )
    .exits(2)
    .says("sandbox = \"none\"");
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_repair_does_not_deliver_a_second_time() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply(r#"{"team":"billing","about":""}"#),
        _ => request.reply(r#"{"team":"billing","about":"k"}"#),
    });
    let project = Project::new(&simulator, 1);
    project.write(
        "suite/v.toml",
        "format = 1\n[[decisions]]\nname = 'd'\nwhen = 'true'\nnull = ['/about']",
    );
    let condition = "[conditions.c]\noutput = 'prompt_only'\nrepairs = 1\n";
    let rest = format!(
        "deliver = 'act'\n{}{condition}{}",
        logging_tool(&project, ""),
        model("m", &simulator, "")
    );
    project
        .manifest("verifier = 'v.toml'", &rest)
        .ok(RUN_COMMANDS);
    assert_eq!(gates(&project.trial("t0")), "passed! duplicate");
}
