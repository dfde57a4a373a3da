//! `init --from-bfcl`, on a small folder of our own in the layout of BFCL's data.

use std::fs;

use repeval_simulator::{Request, Simulator};
use serde_json::{Value, json};

use crate::support::*;

const INIT: &str = "init suite --from-bfcl data";
const SIMPLE: &str = "data/BFCL_v4_simple_python.json";
const SIMPLE_ANSWERS: &str = "data/possible_answer/BFCL_v4_simple_python.json";

fn ferry() -> Value {
    let properties = json!({
        "port": { "type": "string" },
        "seats": { "type": "integer", "default": 2 },
        "deck": { "type": "string", "enum": ["Upper", "Lower"], "default": null },
        "weight": { "type": "float" },
        "stops": { "type": "tuple", "items": { "type": "string" } },
        "car": { "type": "dict", "properties": { "plate": { "type": "string" } } },
        "note": { "type": "any" },
        "year": { "type": "integer" },
    });
    json!({
        "name": "ferry.book",
        "description": "Books a crossing.",
        "parameters": { "type": "dict", "properties": properties, "required": ["port"] },
    })
}

/// Its text is its id.
fn question(id: &str) -> Value {
    json!({ "id": id, "question": [[{ "role": "user", "content": id }]], "function": [ferry()] })
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn answer(id: &str, calls: &[Value]) -> Value {
    let calls: Vec<_> = calls
        .iter()
        .map(|each| json!({ "ferry.book": each }))
        .collect();
    json!({ "id": id, "ground_truth": calls })
}

fn to_oban(id: &str) -> Value {
    answer(id, &[json!({ "port": ["Oban"] })])
}

/// Four categories of one task each, and one that is not Python.
pub(crate) fn write_data(project: &Project, folder: &str) {
    let write = |name: &str, line| project.write_lines(&format!("{folder}/{name}.json"), [line]);
    let booking = json!({
        "port": ["St. Mary's Bay", "SMB"],
        "seats": [2],
        "deck": ["", null, "upper"],
        "weight": [3.0, ""],
        "stops": ["", ["Iona", "Mull"]],
        "car": ["", { "plate": ["AB-12"], "towing": [false, ""] }],
        "year": ["", "whenever"],
        "undeclared": ["", 1],
    });
    write("BFCL_v4_simple_python", question("book"));
    write(
        "possible_answer/BFCL_v4_simple_python",
        answer("book", &[booking]),
    );

    let both = [
        json!({ "port": ["Oban", "Uig"] }),
        json!({ "port": ["Oban"] }),
    ];
    write("BFCL_v4_parallel", question("both"));
    write("possible_answer/BFCL_v4_parallel", answer("both", &both));

    let chat = json!([[
        { "role": "system", "content": "Be {{ brief }}." },
        { "role": "user", "content": "Hello." },
        { "role": "assistant", "content": "Good day." },
        { "role": "user", "content": "chat" },
    ]]);
    write(
        "BFCL_v4_live_irrelevance",
        with(question("chat"), "question", chat),
    );
    write("BFCL_v4_live_relevance", question("any"));
    write("BFCL_v4_simple_java", question("java"));
}

fn with_data() -> Project {
    let project = Project::empty();
    write_data(&project, "data");
    project
}

fn append(project: &Project, name: &str, text: &str) {
    project.write(name, project.read(name) + text);
}

fn append_lines(project: &Project, name: &str, lines: impl IntoIterator<Item = Value>) {
    for line in lines {
        append(project, name, &format!("{line}\n"));
    }
}

fn id_of(request: &Request) -> &'static str {
    let is_asked = |id: &&str| request.body.contains(&format!(r#":"{id}""#));
    ["chat", "both", "any", "book"]
        .into_iter()
        .find(is_asked)
        .unwrap()
}

fn right_calls(request: &Request) -> Vec<(&'static str, Value)> {
    let arguments = match id_of(request) {
        "book" => vec![json!({ "port": "SMB", "seats": 2 })],
        "both" => vec![json!({ "port": "Oban" }), json!({ "port": "Uig" })],
        "any" => vec![json!({})],
        _ => Vec::new(),
    };
    arguments
        .into_iter()
        .map(|each| ("ferry_book", each))
        .collect()
}

#[test]
fn each_category_is_a_family_that_runs_on_every_api() {
    let simulator = Simulator::start(|request| match right_calls(request).as_slice() {
        [] => request.reply("No ferry can help."),
        calls => request.call_tools(calls),
    });
    let project = with_data();
    project
        .ok(INIT)
        .says("Wrote a suite of 4 tasks")
        .says("not single-turn Python: simple_java")
        .says("repeval run suite --model PROVIDER/MODEL");
    assert!(!project.path("suite/left-out.txt").exists());
    for provider in ONE_PROVIDER_PER_API {
        let model = model_of(provider, provider, &simulator, "");
        append(&project, "suite/suite.toml", &model);
    }
    project.ok("validate suite").never_says("no fixture covers");
    project.ok(RUN);

    assert_eq!(project.count("trials"), 16);
    assert_eq!(project.count("trials WHERE success"), 16);
    assert_eq!(
        fields(&project.trial("both"), "family condition"),
        "parallel native"
    );
    for body in bodies(&simulator) {
        assert!(body.contains(r#""weight":{"type":"number"}"#), "{body}");
        assert!(body.contains(r#""note":{"type":"string"}"#), "{body}");
        assert!(!body.contains("ferry.book"), "{body}");
    }
}

#[test]
fn prompted_calls_join_the_tasks_own_system_message() {
    let simulator = Simulator::start(|request| {
        let mut text = "As you wish.".to_owned();
        for (name, arguments) in right_calls(request) {
            let call = json!({ "name": name, "arguments": arguments });
            text += &format!("<tool_call>{call}</tool_call>");
        }
        request.reply(text)
    });
    let project = with_data();
    project.ok(INIT);
    append(&project, "suite/prompted.toml", &model("m", &simulator, ""));
    project.ok("run suite/prompted.toml --out run.db");
    assert_eq!(project.count("trials WHERE success"), 4);

    let requests = simulator.requests();
    let chat = requests.iter().find(|request| id_of(request) == "chat");
    let body = chat.unwrap().json();
    let messages = items(&body["messages"]);
    let roles = fields_of_each(messages, "role");
    assert_eq!(roles, ["system", "user", "assistant", "user"]);
    let system = fields(&messages[0], "content");
    assert!(system.starts_with("Be {{ brief }}.\n\nYou can call these tools:"));
    assert_eq!(body.get("tools"), None);
}

/// Gives the task `id` each of `replies`, which are the arguments of its calls. Returns whether
/// each succeeds.
fn successes(id: &'static str, replies: Vec<Vec<Value>>) -> Vec<bool> {
    let repeats = replies.len();
    let simulator = Simulator::start(move |request| {
        let repeat = request.json()["seed"].as_u64().unwrap() as usize;
        let call = |arguments: &Value| ("ferry_book", arguments.clone());
        match replies[repeat]
            .iter()
            .map(call)
            .collect::<Vec<_>>()
            .as_slice()
        {
            [] => request.reply("No ferry can help."),
            calls => request.call_tools(calls),
        }
    });
    let project = with_data();
    project.ok(INIT);
    let seeded = model("m", &simulator, "sample_seed = 0");
    append(&project, "suite/suite.toml", &seeded);
    project.ok(&format!("{RUN} --repeats {repeats}"));

    let mut trials = project.rows("trials");
    trials.retain(|trial| trial["task"] == id);
    trials.sort_by_key(|trial| trial["repeat"].as_u64());
    trials
        .iter()
        .map(|trial| trial["success"] == true)
        .collect()
}

#[test]
fn arguments_are_judged_by_the_lists_of_right_values() {
    let cases = [
        ("port", json!("st marys bay"), false),
        ("port", json!("ST MARY\"S-BAY"), true),
        ("port", json!("SMB!"), false),
        ("port", json!(""), false),
        ("seats", json!(2.0), false),
        ("seats", json!("2"), false),
        ("deck", json!(null), true),
        ("deck", json!("upper"), true),
        ("deck", json!(""), true),
        ("deck", json!("Lower"), false),
        ("weight", json!(3), true),
        ("weight", json!(""), false),
        ("weight", json!(null), false),
        ("stops", json!(["iona", "MULL"]), true),
        ("stops", json!([]), true),
        ("stops", json!(["Mull", "Iona"]), false),
        ("car", json!({ "plate": "ab 12" }), true),
        ("car", json!({ "plate": "AB-12", "towing": false }), true),
        ("car", json!({ "plate": "AB-12", "towing": true }), false),
        ("car", json!({ "plate": "AB-12", "colour": "red" }), false),
        ("car", json!({}), false),
        ("year", json!("whenever"), true),
        ("year", json!(""), true),
        ("note", json!(null), false),
        ("undeclared", json!(1), false),
        ("unknown", json!(1), false),
    ];
    let least = json!({ "port": "SMB", "seats": 2 });
    let replies = cases
        .iter()
        .map(|(key, value, _)| vec![with(least.clone(), key, value.clone())]);
    let found = successes("book", replies.collect());
    assert_eq!(found.len(), cases.len());
    for ((key, value, succeeds), found) in cases.iter().zip(found) {
        assert_eq!(found, *succeeds, "{key}: {value}");
    }

    let without_the_default = vec![json!({ "port": "SMB" })];
    let without_the_required = vec![json!({ "seats": 2 })];
    let replies = vec![without_the_default, without_the_required];
    assert_eq!(successes("book", replies), [false, false]);
}

#[test]
fn calls_count_in_any_order_and_relevance_asks_only_whether_there_is_one() {
    let oban = || json!({ "port": "Oban" });
    let uig = || json!({ "port": "Uig" });
    let replies = vec![
        vec![oban(), uig()],
        vec![uig(), oban()],
        vec![uig(), uig()],
        vec![oban()],
        vec![oban(), uig(), oban()],
    ];
    assert_eq!(
        successes("both", replies),
        [true, true, false, false, false]
    );
    let none_and_one = || vec![Vec::new(), vec![json!({ "seats": "many" })]];
    assert_eq!(successes("chat", none_and_one()), [true, false]);
    assert_eq!(successes("any", none_and_one()), [false, true]);
}

#[test]
fn a_task_that_cannot_be_used_is_named_and_does_not_stop_the_rest() {
    let two_turns = json!([[{ "role": "user", "content": "a" }], []]);
    let no_schema = with(ferry(), "parameters", json!({ "type": "HashMap" }));
    let odd_questions = [
        ("turns", "question", two_turns),
        ("toolless", "function", json!([])),
        ("nameless", "function", json!([{}])),
        ("twins", "function", json!([ferry(), ferry()])),
        ("typed", "function", json!([no_schema])),
    ];
    let odd_answers = [
        json!({ "id": "plain", "ground_truth": ["ferry.book(port='Oban')"] }),
        json!({ "id": "other", "ground_truth": [{ "bus.book": {} }] }),
        answer("pets", &[json!({ "port": ["Oban"], "pets": [1] })]),
        answer("portless", &[json!({ "seats": [1] })]),
        answer("valueless", &[json!({ "port": ["Oban"], "seats": [] })]),
        answer(
            "dollar",
            &[json!({ "port": ["Oban"], "car": [{ "$any": [1] }] })],
        ),
    ];
    let project = with_data();
    for (id, key, value) in odd_questions {
        append_lines(&project, SIMPLE, [with(question(id), key, value)]);
        append_lines(&project, SIMPLE_ANSWERS, [to_oban(id)]);
    }
    for answer in odd_answers {
        append_lines(&project, SIMPLE, [question(&fields(&answer, "id"))]);
        append_lines(&project, SIMPLE_ANSWERS, [answer]);
    }
    append_lines(&project, SIMPLE, ["book", "open", "last"].map(question));
    append_lines(&project, SIMPLE_ANSWERS, ["last", "unasked"].map(to_oban));

    let output = project
        .ok(INIT)
        .says("Wrote a suite of 5 tasks")
        .says("BFCL_v4_simple_python.json:3: `toolless` is left out: it offers no function");
    let listed = project.read("suite/left-out.txt");
    assert_eq!(listed.lines().count(), 14);
    for reason in [
        "`turns` is left out: its `question` is not one turn",
        "`nameless` is left out: one of its functions has no name",
        "`twins` is left out: it offers two functions named `ferry.book`",
        "`typed` is left out: the parameters of `ferry.book`: this is not a valid JSON Schema",
        "`plain` is left out: its `ground_truth` is not a list of calls",
        "`other` is left out: no reply can pass, since its answer calls `bus.book`",
        "`pets` is left out: no reply can pass, since its answer needs `pets`",
        "`portless` is left out: no reply can pass, since `port` is needed",
        "`valueless` is left out: no reply can pass, since `seats` is needed",
        "`dollar` is left out: its answer has the key `$any`",
        "`book` is left out: an earlier line has the same id",
        "`open` is left out: it has a question, but no answer",
        "`unasked` is left out: it has an answer, but no question",
    ] {
        assert!(listed.contains(reason), "{listed}");
        assert!(output.stderr.contains(reason), "{}", output.stderr);
    }
}

#[test]
fn a_missing_or_broken_file_is_an_error_and_nothing_is_written() {
    let refused = |spoil: fn(&Project)| {
        let project = with_data();
        spoil(&project);
        let output = project.exits(2, INIT);
        assert!(!project.path("suite").exists());
        output
    };
    refused(|project| fs::remove_dir_all(project.path("data")).unwrap())
        .says("data: cannot read this folder");
    refused(|project| fs::remove_file(project.path(SIMPLE_ANSWERS)).unwrap())
        .says("possible_answer/BFCL_v4_simple_python.json is missing");
    refused(|project| append(project, SIMPLE_ANSWERS, r#"{"id": "cut"#))
        .says(&format!("{SIMPLE_ANSWERS}:2: this is not JSON"));
    refused(|project| append(project, SIMPLE, "{}")).says(&format!("{SIMPLE}:2: `id` is missing"));
    refused(|project| _ = project.write(SIMPLE, "\n"))
        .says(&format!("{SIMPLE}: the file is empty"));
    refused(|project| _ = project.write("data/BFCL_v3_parallel.json", ""))
        .says("BFCL_v3_parallel.json and BFCL_v4_parallel.json are two versions");

    let project = with_data();
    project
        .exits(2, "init suite --from-bfcl .")
        .says("give the folder `data` of the package");
    let toolless = with(question("a"), "function", json!([]));
    project
        .write_lines("unusable/BFCL_v4_irrelevance.json", [toolless])
        .exits(2, "init suite --from-bfcl unusable")
        .says("none of its tasks can be used");
    project
        .exits(2, &format!("{INIT} --schema s.json"))
        .says("cannot be used with");
}

#[test]
fn the_files_of_version_3_make_a_suite_too() {
    let project = Project::empty();
    project
        .write_lines("data/BFCL_v3_simple.json", [question("a")])
        .write_lines("data/possible_answer/BFCL_v3_simple.json", [to_oban("a")])
        .ok(INIT)
        .never_says("left out");
    assert!(
        project
            .read("suite/suite.toml")
            .contains("[families.simple]")
    );
}
