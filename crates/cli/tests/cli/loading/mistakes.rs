//! Mistakes in a suite, each named with its place and a remedy.

use crate::support::*;

/// Validates a sound suite with one file replaced, which must fail.
#[track_caller]
fn refused(file: &str, content: &str) -> Output {
    Project::new(&always_right(), 1)
        .write("secret", "x")
        .write(&format!("suite/{file}"), content)
        .exits(2, "validate suite")
}

#[test]
fn all_mistakes_are_reported_at_once_with_their_lines_and_before_any_call() {
    let simulator = always_right();
    let manifest = format!(
        "
        format = 1
        name = 'test'
        repeets = 3
        seed = 'x'
        [families.tickets]
        prompt = 'prompt.md'
        schema = 'schema.json'
        tasks = 'tasks.jsonl'
        [models.m]
        provider = 'openai-compatible'
        model = 'm-id'
        base_url = '{base_url}'
        params = {{ temperature = 1 }}
        [conditions.c]
        output = 'json_shema'
        ",
        base_url = simulator.base_url()
    );
    let tasks = r#"
        {"id": "a", "input": {"text": "x"}}
        {"id": "a", "input": {"text": "x"}, "expected": {}}

        {"id": "b", "input": {"text": "x"},}
        {"id": "c", "input": {"txt": "x"}}
        {"id": "d", "input": {"text": "x"}, "expect": {"teem": "billing"}}
        {"id": "e", "input": {"text": "x"}, "expect": {"team": {"$anny": ["billing"]}}}
        {"input": {"text": "x"}, "decision": "refuse"}
        {"id": "g", "input": {"text": "x"}, "decision": "refuse"}
    "#;
    let project = Project::new(&simulator, 0);
    project
        .write_text("suite/suite.toml", &manifest)
        .write_text("suite/tasks.jsonl", tasks);

    project
        .exits(2, RUN)
        .says("suite/suite.toml:3: `repeets` is not a key of the file: did you mean `repeats`?")
        .says("suite/suite.toml:4: `seed` must be a whole number")
        .says("suite/suite.toml:13: `params` may not set `temperature`")
        .says("suite/suite.toml:15: `json_shema` is not known here: did you mean `json_schema`?")
        .says("suite/tasks.jsonl:2: `expected` is not a key of a task: did you mean `expect`?")
        .says("suite/tasks.jsonl:2: the id `a` is used twice")
        .says("suite/tasks.jsonl:4: this is not JSON: trailing comma")
        .says(
            "suite/tasks.jsonl:5: suite/prompt.md:1: `input.text` is not defined: \
             did you mean `txt`?",
        )
        .says(
            "suite/tasks.jsonl:6: there is a label for /teem, which the schema lacks: \
             did you mean `team`?",
        )
        .says("suite/tasks.jsonl:7: expect/team: `$anny` is not an operator")
        .says("suite/tasks.jsonl:8: `id` is missing")
        .says("suite/tasks.jsonl:9: the decision `refuse` is not among");
    assert_eq!(simulator.count(), 0);
    assert!(!project.path("run.db").exists());
}

#[test]
fn a_broken_manifest_is_named() {
    let manifest = |content| refused("suite.toml", content);
    manifest("format = 1\nname = ").says("suite.toml:2: this is not TOML");
    manifest("format = 2").says("reads `format = 1`");
    manifest("format = 1\nname = 'x'").says("the suite has no family");
}

#[test]
fn a_broken_or_endless_template_is_named() {
    let prompt = |content| refused("prompt.md", content);
    prompt("ok\n{{ expect.team }}").says("prompt.md:2: there is no `expect`");
    prompt("{% for %}").says("prompt.md:1: this is not a valid template");
    prompt("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}")
        .says("more than 2000000 steps");
    prompt("{% for a in range(9999) %}{{ 'x' * 99999 }}{% endfor %}")
        .says("expands to more than 32 MiB");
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
fn a_broken_schema_is_named() {
    let schema = |content: &str| refused("schema.json", content);
    let trailing_comma = r#"
        {
        "type": "object",
        }"#;
    schema(&unindent(trailing_comma)).says("schema.json:3: this is not JSON");
    schema(r#"{"type": "text"}"#).says("not a valid JSON Schema: at /type");
    schema(r#"{"type": "object", "type": "string"}"#).says("the key /type is given twice");
    schema(&"[".repeat(5000)).says("nested more than 100 levels");
}

#[test]
fn a_reference_to_the_network_is_refused_and_not_fetched() {
    let host = always_right();
    let schema = format!(r#"{{"$ref": "{}/s.json"}}"#, host.base_url());
    refused("schema.json", &schema).says("never fetched from the network");
    assert_eq!(host.count(), 0);
}

#[test]
fn a_broken_file_of_tasks_is_named() {
    let tasks = |content| refused("tasks.jsonl", content);
    tasks("\n").says("tasks.jsonl: the file has no tasks");
    tasks(r#"{"id": "a", "input": {"text": {"$file": "../secret"}}}"#)
        .says("outside the suite's folder");
    tasks(r#"{"id": "a", "input": {"text": {"$file": "promt.md"}}}"#)
        .says("did you mean `prompt.md`?");
}

#[test]
fn what_a_provider_cannot_do_is_a_mistake() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);

    let anthropic = model_of("anthropic", "m", &simulator, "");
    project.manifest("", &(anthropic + &only_condition("json_object")));
    project
        .exits(2, "validate suite")
        .says("has no `json_object` mode");

    project.manifest("", &model("m", &simulator, "upstream = 'x'"));
    project
        .exits(2, "validate suite")
        .says("`upstream` has no meaning");
}

#[test]
fn a_run_needs_a_model_with_a_known_provider_and_an_address() {
    let project = Project::new(&always_right(), 1);
    project.manifest("", "");
    project.exits(2, RUN).says("pass --model");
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
