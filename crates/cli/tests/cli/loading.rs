//! Mistakes in a suite, and files as people save them.

use serde_json::json;

use crate::support::*;

#[test]
fn all_mistakes_are_reported_at_once_with_their_lines_and_before_any_call() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    project.manifest(
        "repeets = 3\nseed = 'x'",
        &(model("m", &simulator, "params = { temperature = 1 }")
            + "[conditions.c]\noutput = 'json_shema'"),
    );
    project.write(
        "suite/tasks.jsonl",
        [
            r#"{"id": "a", "input": {"text": "x"}}"#,
            r#"{"id": "a", "input": {"text": "x"}, "expected": {}}"#,
            "",
            r#"{"id": "b", "input": {"text": "x"},}"#,
            r#"{"id": "c", "input": {"txt": "x"}}"#,
            r#"{"id": "d", "input": {"text": "x"}, "expect": {"teem": "billing"}}"#,
            r#"{"id": "e", "input": {"text": "x"}, "expect": {"team": {"$anny": ["billing"]}}}"#,
            r#"{"input": {"text": "x"}, "decision": "refuse"}"#,
            r#"{"id": "g", "input": {"text": "x"}, "decision": "refuse"}"#,
        ]
        .join("\n"),
    );
    let mut output = project.exits(2, RUN);
    for mistake in [
        "suite/suite.toml:3: `repeets` is not a key of the file: did you mean `repeats`?",
        "suite/suite.toml:4: `seed` must be a whole number",
        "suite/suite.toml:13: `params` may not set `temperature`",
        "suite/suite.toml:15: `json_shema` is not known here: did you mean `json_schema`?",
        "suite/tasks.jsonl:2: `expected` is not a key of a task: did you mean `expect`?",
        "suite/tasks.jsonl:2: the id `a` is used twice",
        "suite/tasks.jsonl:4: this is not JSON: trailing comma",
        "suite/tasks.jsonl:5: suite/prompt.md:1: `input.text` is not defined: did you mean `txt`?",
        "suite/tasks.jsonl:6: there is a label for /teem, which the schema lacks: did you mean `team`?",
        "suite/tasks.jsonl:7: expect/team: `$anny` is not an operator",
        "suite/tasks.jsonl:8: `id` is missing",
        "suite/tasks.jsonl:9: the decision `refuse` is not among",
    ] {
        output = output.says(mistake);
    }
    assert_eq!(
        (simulator.count(), project.path("run.db").exists()),
        (0, false)
    );
}

#[test]
fn each_broken_file_is_named_with_a_remedy() {
    let simulator = always_right();
    for (file, content, message) in [
        (
            "suite.toml",
            "format = 1\nname = ",
            "suite.toml:2: this is not TOML",
        ),
        ("suite.toml", "format = 2", "reads `format = 1`"),
        (
            "suite.toml",
            "format = 1\nname = 'x'",
            "the suite has no family",
        ),
        (
            "prompt.md",
            "ok\n{{ expect.team }}",
            "prompt.md:2: there is no `expect`",
        ),
        (
            "prompt.md",
            "{% for %}",
            "prompt.md:1: this is not a valid template",
        ),
        (
            "prompt.md",
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            "more than 2000000 steps",
        ),
        (
            "prompt.md",
            "{% for a in range(9999) %}{{ 'x' * 99999 }}{% endfor %}",
            "expands to more than 32 MiB",
        ),
        (
            "schema.json",
            "{\n\"type\": \"object\",\n}",
            "schema.json:3: this is not JSON",
        ),
        (
            "schema.json",
            r#"{"type": "text"}"#,
            "not a valid JSON Schema: at /type",
        ),
        (
            "schema.json",
            r#"{"type": "object", "type": "string"}"#,
            "the key /type is given twice",
        ),
        (
            "schema.json",
            &format!(r#"{{"$ref": "{}/s.json"}}"#, simulator.base_url()),
            "never fetched from the network",
        ),
        (
            "schema.json",
            &"[".repeat(5000),
            "nested more than 100 levels",
        ),
        ("tasks.jsonl", "\n", "tasks.jsonl: the file has no tasks"),
        (
            "tasks.jsonl",
            r#"{"id": "a", "input": {"text": {"$file": "../secret"}}}"#,
            "outside the suite's folder",
        ),
        (
            "tasks.jsonl",
            r#"{"id": "a", "input": {"text": {"$file": "promt.md"}}}"#,
            "did you mean `prompt.md`?",
        ),
    ] {
        let project = Project::new(&simulator, 1);
        project
            .write("secret", "x")
            .write(&format!("suite/{file}"), content)
            .exits(2, "validate suite")
            .says(message);
    }
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_pasted_character_is_named_where_it_breaks_the_syntax() {
    let simulator = always_right();
    let (space, quote) = (
        "U+00A0 here only looks like a space",
        "U+201C here is a curly quote",
    );
    for (file, content, line, hint) in [
        ("suite.toml", "format = 1\nname\u{a0}= 'x'", 2, Some(space)),
        ("suite.toml", "format = 1\nname =\u{a0}'x'", 2, Some(space)),
        ("suite.toml", "format = 1\nname = 'x'\u{a0}", 2, Some(space)),
        (
            "suite.toml",
            "format = 1\n\u{a0} name = 'x'",
            2,
            Some(space),
        ),
        ("suite.toml", "format = 1\nname = “x”", 2, Some(quote)),
        (
            "suite.toml",
            "format = 1\u{200b}",
            1,
            Some("U+200B here is invisible"),
        ),
        ("suite.toml", "format = 1\nname = '“x”' y", 2, None),
        (
            "schema.json",
            "{\n\u{a0} \"type\": \"object\"}",
            2,
            Some(space),
        ),
        (
            "tasks.jsonl",
            r#"{"id": "é", "input": “x”}"#,
            1,
            Some(quote),
        ),
        (
            "tasks.jsonl",
            r#"[{"id": "é", "input": “x”}]"#,
            1,
            Some(quote),
        ),
        ("tasks.jsonl", r#"{"id": "a", "input": "“x”",}"#, 1, None),
        ("tasks.yaml", "- id:\u{a0}a\n  input: x", 1, Some(space)),
        ("tasks.yaml", "- id: a\n\u{a0} input: x", 2, Some(space)),
        ("tasks.yaml", "- id: a\u{a0}b\n  input: x: y", 2, None),
    ] {
        let project = Project::new(&simulator, 1);
        project.edit(
            "suite/suite.toml",
            "tasks.jsonl",
            if file == "tasks.yaml" {
                file
            } else {
                "tasks.jsonl"
            },
        );
        let output = project
            .write(&format!("suite/{file}"), content)
            .exits(2, "validate suite");
        let said = output.says(&format!("{file}:{line}: this is not")).stderr;
        assert!(
            hint.map_or(!said.contains("U+"), |hint| said.contains(hint)),
            "{content}: {said}"
        );
    }
}

#[test]
fn what_a_provider_cannot_do_is_a_mistake() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let object = "[conditions.c]\noutput = 'json_object'";
    project
        .manifest("", &(model_of("anthropic", "m", &simulator, "") + object))
        .exits(2, "validate suite")
        .says("has no `json_object` mode");
    project
        .manifest("", &model("m", &simulator, "upstream = 'x'"))
        .exits(2, "validate suite")
        .says("`upstream` has no meaning");
    project.manifest("", "").exits(2, RUN).says("pass --model");
    project
        .exits(2, "run suite --model olama/x")
        .says("did you mean `ollama`?");
    project
        .exits(2, "run suite --model openai-compatible/x")
        .says("give it a `base_url`");
}

#[test]
fn a_plan_beyond_the_limit_is_refused_without_being_built() {
    Project::new(&always_right(), 51)
        .exits(2, "run suite --repeats 1000000")
        .says("51000000 trials");
}

#[test]
fn a_byte_order_mark_crlf_and_utf16_change_nothing_that_is_sent() {
    let simulator = always_right();
    let saved_as: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for save in saved_as {
        let project = Project::new(&simulator, 1);
        project
            .write("suite/prompt.md", "Line één\n<{{ input.text }}>\n")
            .write(".env", "# keys\nOPENAI_COMPATIBLE_API_KEY=from-file\n");
        for file in [
            "suite/suite.toml",
            "suite/prompt.md",
            "suite/schema.json",
            "suite/tasks.jsonl",
            ".env",
        ] {
            project.write(file, save(project.read(file)));
        }
        project.ok(RUN).prints("100% 1/1");
    }
    for request in simulator.requests() {
        assert_eq!(request.json()["messages"][0]["content"], "Line één\n<t0>");
        assert_eq!(request.header("authorization"), Some("Bearer from-file"));
    }
}

#[test]
fn tasks_may_be_a_json_array_and_bring_in_files() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let tasks = json!([{ "id": "a", "input": { "text": { "$file": "long.txt" } } }, { "id": "b", "input": { "text": { "$literal": { "$file": 1 } } } }]);
    project
        .write("suite/long.txt", "{{ as is }}")
        .write("suite/tasks.jsonl", format!("{tasks:#}"))
        .ok(RUN);
    let mut sent: Vec<_> = simulator
        .requests()
        .iter()
        .map(|request| fields(&request.json()["messages"][0], "content"))
        .collect();
    sent.sort();
    assert_eq!(
        sent,
        [
            r#"Route <{"$file":1}> as JSON."#,
            "Route <{{ as is }}> as JSON."
        ]
    );
}

#[test]
fn validate_prices_the_worst_case_and_its_hash_follows_the_plan() {
    let simulator = always_right();
    let project = Project::new(&simulator, 10);
    project.manifest(
        "max_output_tokens = 1000",
        &model("m", &simulator, "price = { input = 0, output = 10 }"),
    );
    let hash = |flags: &str| {
        project
            .ok(&format!("validate suite {flags}"))
            .stdout
            .lines()
            .nth(1)
            .unwrap()
            .to_owned()
    };
    project
        .ok("validate suite --repeats 3")
        .prints("Worst-case cost: $0.30");
    let before = hash("");
    assert_eq!(hash(""), before);
    assert_ne!(hash("--repeats 2"), before);
    project
        .ok("run suite --out run.db --concurrency 3")
        .prints(&before[5..17]);
    project.edit("suite/prompt.md", "Route", "Send");
    assert_ne!(hash(""), before);
}

#[test]
fn init_writes_a_suite_that_runs_and_overwrites_nothing() {
    let simulator = always_right();
    let project = Project::empty();
    project.ok("init mine");
    assert_eq!(
        project
            .ok("validate mine")
            .prints("48 trials")
            .prints("5 of 5 hold")
            .stderr,
        ""
    );
    let run = project
        .command("run mine --model vllm/x")
        .env("VLLM_BASE_URL", simulator.base_url())
        .spawn()
        .unwrap();
    Output::of(run).exits(0).prints("missing_field");
    project
        .write("mine/prompt.md", "edited")
        .exits(2, "init mine")
        .says("nothing was written");
    assert_eq!(
        (simulator.count(), project.read("mine/prompt.md").as_str()),
        (48, "edited")
    );
}

#[test]
fn a_template_that_keeps_going_over_its_limit_is_not_tried_on_every_task() {
    let project = Project::new(&always_right(), 100);
    project.write("suite/prompt.md", "{{ input.text * 99999999999 }}");
    project
        .exits(2, RUN)
        .says("tasks.jsonl:1: suite/prompt.md:1: the template takes more")
        .says("not tried on this one (and on 96 more");
}

#[test]
fn a_percent_encoded_reference_gives_a_label_its_type() {
    let simulator = always_right();
    let project = Project::new(&simulator, 0);
    let schema = json!({ "$ref": "#/$defs/Page%3CT%3E", "$defs": { "Page<T>": { "properties": { "code": { "type": "string" } } } } });
    project
        .write("suite/schema.json", schema.to_string())
        .write("suite/t.csv", "id,text,expect.code\n1,a,12");
    project
        .edit("suite/suite.toml", "tasks.jsonl", "t.csv")
        .ok(RUN);
    assert_eq!(project.trial("1")["expect"], json!({ "code": "12" }));
}
