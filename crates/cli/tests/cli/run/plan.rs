//! Which trials a run has, in what order, and under what ids.

use std::collections::BTreeSet;

use repeval_simulator::{Request, Simulator};

use crate::support::*;

struct Trials {
    /// The tasks, in the order in which they were asked.
    order: Vec<usize>,
    /// Each with its task and repeat.
    ids: BTreeSet<String>,
}

fn run_twelve_tasks(simulator: &Simulator, top: &str, model_settings: &str) -> Trials {
    let calls_before = simulator.count();
    let project = Project::new(simulator, 12);
    project.manifest(top, &model("m", simulator, model_settings));
    project.ok("run suite --out run.db --concurrency 1");
    Trials {
        order: simulator.requests()[calls_before..]
            .iter()
            .map(task_of)
            .collect(),
        ids: BTreeSet::from_iter(fields_of_each(&project.rows("trials"), "task repeat id")),
    }
}

#[test]
fn the_seed_fixes_the_order() {
    let simulator = always_right();
    let order = |seed| run_twelve_tasks(&simulator, seed, "").order;
    let first = order("seed = 1");
    assert!(!first.is_sorted());
    assert_eq!(order("seed = 1"), first);
    assert_ne!(order("seed = 2"), first);
}

#[test]
fn an_id_depends_only_on_what_is_sent() {
    let simulator = always_right();
    let ids = |top, model_settings| run_twelve_tasks(&simulator, top, model_settings).ids;
    let first = ids("seed = 1", "");
    assert_eq!(first.len(), 12);
    assert_eq!(ids("seed = 2", "price = { input = 1, output = 1 }"), first);
    assert!(ids("repeats = 2", "").is_superset(&first));
    assert!(ids("max_output_tokens = 9", "").is_disjoint(&first));
}

fn system_and_prompt(request: &Request) -> String {
    let body = request.json();
    fields_of_each(items(&body["messages"]), "content").join(" ")
}

#[test]
fn defaults_variants_vars_and_exclusions_shape_the_plan() {
    let simulator = always_right();
    let manifest = "
        format = 1
        name = 'x'

        [defaults]
        system = 'system.md'
        prompt = 'prompt.md'
        schema = 'schema.json'
        tasks = 'tasks.jsonl'

        [families.one]

        [families.one.variants.terse]
        prompt = 'terse.md'

        [families.two]

        [conditions.kind]
        output = 'prompt_only'
        vars = { tone = 'kind' }

        [conditions.terse]
        output = 'prompt_only'
        variant = 'terse'
        vars = { tone = 'brief' }

        [[exclude]]
        model = 'b'
        condition = 'terse'
        reason = 'too dear'
    ";
    let models = model("a", &simulator, "") + &model("b", &simulator, "");
    let terse = "<{{ input.text }}> {{ schema }} {{ input }} {{ none }}";
    let project = Project::new(&simulator, 1);
    project
        .write("suite/system.md", "Be {{ vars.tone }}.")
        .write("suite/terse.md", terse)
        .write("suite/suite.toml", unindent(manifest) + &models);

    project
        .ok("validate suite")
        .prints("3 cells × 2 tasks × 1 repeat = 6 trials");
    project
        .ok("validate suite --model b")
        .prints("1 cell × 2 tasks");
    project.ok(RUN).prints("Left out: b × terse: too dear");

    let sent: BTreeSet<_> = simulator.requests().iter().map(system_and_prompt).collect();
    let expected = BTreeSet::from([
        "Be kind. Route <t0> as JSON.".to_owned(),
        "Be brief. Route <t0> as JSON.".to_owned(),
        format!(r#"Be brief. <t0> {SCHEMA} {{"text":"t0"}} null"#),
    ]);
    assert_eq!(sent, expected);
}

#[test]
fn dev_tasks_and_those_beyond_the_limit_are_not_run() {
    let simulator = always_right();
    let project = Project::new(&simulator, 5);
    project.set_aside_for_dev("t0");
    project.ok("run suite --out run.db --limit 2");
    let asked: BTreeSet<_> = simulator.requests().iter().map(task_of).collect();
    assert_eq!(asked, [1, 2].into());
}
