//! Sampling on conditions, seeds, tags on cells, and conditions that are crossed from factors.

use std::collections::BTreeSet;

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// The values at `pointers` in each request, as one line a request.
fn sent(simulator: &Simulator, pointers: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    for request in simulator.requests() {
        let body = request.json();
        let at = |pointer: &&str| body.pointer(pointer).map_or("-".into(), Value::to_string);
        lines.push(Vec::from_iter(pointers.iter().map(at)).join(" "));
    }
    lines.sort();
    lines
}

#[test]
fn the_nearest_setting_wins_and_each_repeat_has_its_own_seed() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let settings = "temperature = 0.2\nparams = { a = { b = 1, c = 2 } }";
    let conditions = "
        [conditions.inherits]
        output = 'prompt_only'

        [conditions.changes]
        output = 'prompt_only'
        temperature = 0.9
        max_output_tokens = 50
        params = { a = { c = 3 } }
        sample_seed = 100

        [conditions.omits]
        output = 'prompt_only'
        temperature = 'omit'
        sample_seed = 'omit'
    ";
    let rest = model("m", &simulator, settings) + conditions;
    project.manifest("repeats = 2\nsample_seed = 7", &rest);
    project.ok(RUN);
    assert_eq!(
        sent(&simulator, &["/temperature", "/max_tokens", "/a", "/seed"]),
        [
            r#"- 2048 {"b":1,"c":2} -"#,
            r#"- 2048 {"b":1,"c":2} -"#,
            r#"0.2 2048 {"b":1,"c":2} 7"#,
            r#"0.2 2048 {"b":1,"c":2} 8"#,
            r#"0.9 50 {"b":1,"c":3} 100"#,
            r#"0.9 50 {"b":1,"c":3} 101"#,
        ]
    );
}

#[test]
fn gemini_has_its_own_place_for_the_seed() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.manifest("", &model_of("gemini", "m", &simulator, "sample_seed = 7"));
    project.with_variable("GEMINI_API_KEY", "key", RUN).exits(0);
    assert_eq!(
        sent(&simulator, &["/seed", "/generationConfig/seed"]),
        ["- 7"]
    );
}

#[test]
fn a_setting_keeps_its_trials_when_it_moves_to_the_condition_and_tags_change_none() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    let settings = "temperature = 0.5\nmax_output_tokens = 9\nparams = { a = 1 }\nsample_seed = 3";
    let condition = only_condition("prompt_only");
    project.manifest("", &(model("m", &simulator, settings) + &condition));
    project.ok(RUN);

    let tagged = model("m", &simulator, "tags = { size = 7 }");
    project.manifest(
        "",
        &format!("{tagged}{condition}{settings}\ntags.kind = 'a'"),
    );
    project.ok("run suite --out moved.db --reuse run.db");
    assert_eq!(simulator.requests().len(), 2);

    project.edit("suite/suite.toml", "sample_seed = 3", "sample_seed = 4");
    project.ok("run suite --out seeded.db --reuse run.db");
    assert_eq!(simulator.requests().len(), 4);
}

#[test]
fn a_conditions_cap_is_what_is_priced_and_what_a_repair_doubles() {
    let simulator = Simulator::start(|request| match request.number {
        0 => Response::chat(json!({ "role": "assistant", "content": "{" }), "length"),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 1);
    let priced = model("m", &simulator, "price = { input = 0, output = 500 }");
    let condition = only_condition("prompt_only") + "max_output_tokens = 20\nrepairs = 1";
    project.manifest("", &(priced + &condition));
    project
        .ok("validate suite")
        .prints("Worst-case cost: $0.03");
    project.ok("run suite --out run.db --budget 0.04");
    assert_eq!(sent(&simulator, &["/max_tokens"]), ["20", "40"]);
}

#[test]
fn factors_are_crossed_with_each_other_and_with_the_conditions() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let factors = "
        [factors.tone]
        curt = { vars.lead = 'Go', params.a = 1 }
        kind = { vars.lead = 'Please', params.a = 2 }

        [factors.heat]
        cold = {}
        warm = { temperature = 1, params.b = 3 }
    ";
    project
        .write("suite/prompt.md", "{{ vars.lead }}")
        .manifest(
            "",
            &(model("m", &simulator, "") + PLAIN_AND_STRICT + factors),
        );
    project.ok(RUN).never_says("warning");

    let names = BTreeSet::from_iter(fields_of_each(&project.rows("trials"), "condition"));
    assert_eq!(names.len(), 8);
    assert!(names.contains("strict+kind+warm"), "{names:?}");
    let places = [
        "/response_format/type",
        "/messages/0/content",
        "/temperature",
        "/a",
        "/b",
    ];
    let requests = sent(&simulator, &places);
    assert_eq!(BTreeSet::from_iter(&requests).len(), 8);
    assert!(requests.contains(&r#""json_schema" "Please" 1 2 3"#.to_owned()));
    assert!(requests.contains(&r#"- "Go" 0 1 -"#.to_owned()));
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_place_and_a_remedy() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let rest = "tags = { lang = 'en' }
        [models.claude]
        provider = 'anthropic'
        model = 'x'
        tags = { heat = 'none', lang = 'de' }

        [models.twice]
        provider = 'openai'
        model = 'x'
        params = { seed = 1 }

        [models.small]
        provider = 'local'
        model = 'x'

        [factors.heat]
        warm = { temperature = 1, vars.a = 1, params.top_p = 1 }

        [factors.other]
        cold = { temperature = 0, vars.a = 2, params.n = 2, sample_seed = -1, tags.heat = 1 }

        [factors.empty]
    ";
    project.manifest("sample_seed = 7\ncluster = 'tags.heat'", rest);
    project
        .exits(2, "validate suite")
        .says("suite.toml:4: `cluster` gathers tasks, but `heat` is a tag of a model")
        .says(
            "takes no seed, so `sample_seed` cannot be sent; give `claude` sample_seed = \"omit\"",
        )
        .says("`twice × warm+cold` has both a `sample_seed` and a seed in `params`")
        .says("the model `claude` and the condition `warm+cold` both have the tag `heat`")
        .says("tasks.jsonl:1: this task has the tag `lang`, and so has a model or a condition")
        .says("`params` has no meaning for the provider `local`; leave the cell out")
        .says("`warm` and `cold` are crossed, and both set `temperature`")
        .says("both set `vars.a`")
        .says("`cold` sets `tags.heat`, which the factor of that name sets")
        .says("`params` may not set `n`")
        .says("`sample_seed` must be a whole number from 0 to 2000000000")
        .says("the factor `empty` has no level");

    let many: String = (0..40)
        .map(|factor| format!("[factors.f{factor}]\na = {{}}\nb = {{}}\n"))
        .collect();
    project.manifest("", &many);
    project
        .exits(2, "validate suite")
        .says("with `f9` the factors make 1024 conditions, and the most is 1000");
}
