//! What a command is sent, and what it may answer.

use super::*;

const ECHO_TO_FILE: &str = "
    import sys
    with open('requests.jsonl', 'a') as requests:
        requests.write(sys.stdin.read())
    print('{\"team\": \"billing\"}')
";

fn requests(project: &Project) -> Vec<Value> {
    let mut requests = json_lines(&project.read("suite/requests.jsonl"));
    requests.sort_by_key(|request| fields(request, "condition repeat"));
    requests
}

#[test]
fn a_command_is_told_of_its_trial_and_never_of_the_labels() {
    let conditions = "
        concurrency = 1
        sample_seed = 7
        [conditions.a]
        vars = { style = 'short' }
        [conditions.b]
        output = 'json_schema'
        temperature = 0.5
    ";
    let project = project_of(&format!("{ONCE}{conditions}"), 1);
    project.write_text("suite/app.py", ECHO_TO_FILE);
    project
        .ok(&format!("{RUN_IT} --repeats 2"))
        .never_says("warning");

    let requests = requests(&project);
    assert_eq!(
        fields_of_each(&requests, "condition repeat seed output_mode temperature"),
        [
            "a 1 7 prompt_only 0",
            "a 2 8 prompt_only 0",
            "b 1 7 json_schema 0.5",
            "b 2 8 json_schema 0.5"
        ]
    );
    let id: String = project.query("SELECT id FROM trials WHERE condition = 'a' AND repeat = 1");
    let whole = json!({
        "trial": id, "task": "t0", "repeat": 1, "condition": "a",
        "input": { "text": "t0" }, "vars": { "style": "short" }, "messages": [],
        "schema": serde_json::from_str::<Value>(SCHEMA).unwrap(),
        "output_mode": "prompt_only", "temperature": 0, "seed": 7, "max_output_tokens": 2048,
    });
    assert_eq!(requests[0], whole);
    assert_eq!(outcomes(&project), ["ok"; 4]);
}

#[test]
fn a_target_runs_beside_a_model_and_leaves_its_ids_alone() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.ok("run suite --out alone.db");
    let both = format!("{}[models.app]\n{ONCE}", model("m", &simulator, ""));
    project
        .manifest("", &both)
        .write_text("suite/app.py", ECHO_TO_FILE);
    project.ok(&format!("{RUN_IT} --reuse alone.db"));

    assert_eq!(simulator.count(), 1);
    assert_eq!(outcomes(&project), ["ok", "ok"]);
    let messages = json!([{ "role": "user", "content": "Route <t0> as JSON." }]);
    assert_eq!(requests(&project)[0]["messages"], messages);
}

#[test]
fn a_kept_alive_program_answers_in_parts() {
    let project = project_of(&format!("{KEPT_ALIVE}concurrency = 2"), 6);
    project.write_text(
        "suite/app.py",
        r#"
        import json, sys
        print("started", file=open("starts", "a"))
        ANSWERS = {
            "t0": {"output": {"team": "billing"}, "model": "inner", "cost_usd": 0.25,
                   "input_tokens": 7, "output_tokens": 3},
            "t1": {"output": '{"team": "sales"}'},
            "t2": {"output": '{"te', "finish_reason": "length"},
            "t3": {"error": "no index", "cost_usd": 0.5},
            "t4": {"rejected": "no such schema"},
            "t5": {},
        }
        for line in sys.stdin:
            print(json.dumps(ANSWERS[json.loads(line)["task"]]))
        "#,
    );
    project.ok(RUN_IT).prints("target_error: no index");

    let wanted = [
        "ok",
        "wrong_value",
        "truncated",
        "target_error",
        "request_rejected",
        "empty",
    ];
    assert_eq!(outcomes(&project), wanted);
    let reported = "returned_model input_tokens output_tokens cost_usd";
    assert_eq!(fields(&project.trial("t0"), reported), "inner 7 3 0.25");
    assert_eq!(project.trial("t3")["cost_usd"], "0.5");
    assert_eq!(project.trial("t1")["cost_usd"], Value::Null);
    assert_eq!(project.count("calls"), 6);
    assert!(project.read("suite/starts").lines().count() <= 2);
}

#[test]
fn input_stays_data() {
    let texts = [
        "$(touch made); `touch made`",
        "a\nb\r\n\u{2028}\0",
        "{{ 7 * 7 }} é😀",
    ];
    let code = "
        def answer(input):
            return {'team': 'billing', 'about': input['text']}
    ";
    for project in each_kind_of_program(code, "", 0) {
        write_tasks(&project, texts);
        project.ok(RUN_IT);
        for (number, text) in texts.iter().enumerate() {
            let reply = fields(&project.trial(&format!("t{number}")), "text");
            assert_eq!(
                serde_json::from_str::<Value>(&reply).unwrap()["about"],
                *text
            );
        }
        assert!(!project.path("suite/made").exists());
    }
}

#[test]
fn a_repair_brings_the_faults_in_the_messages() {
    let project = project_of(&format!("{ONCE}[conditions.c]\nrepairs = 1"), 1);
    project.write_text(
        "suite/app.py",
        r#"
        import json, sys
        roles = [message["role"] for message in json.load(sys.stdin)["messages"]]
        print('{"team": "billing"}' if roles == ["assistant", "user"] else "{}")
        "#,
    );
    project.ok(RUN_IT);
    assert_eq!(
        fields(&project.trial("t0"), "success success_repaired"),
        "false true"
    );
}
