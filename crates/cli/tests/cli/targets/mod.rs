//! The user's own command, function or service, where a model would stand.

mod commands;
mod costs;
mod example;
mod functions;
mod init;
mod misbehaving;
mod mistakes;
mod services;
mod tools;
mod verifying;
mod versions;

use serde_json::{Value, json};

use crate::support::*;

const RUN_IT: &str = "run suite --out run.db --allow-commands";
const RESUME_IT: &str = "resume run.db --allow-commands";

const ONCE: &str = "provider = 'command'\nrun = ['python3', 'app.py']\n";
const KEPT_ALIVE: &str = "provider = 'command'\nrun = ['python3', 'app.py']\nkeep_alive = true\n";
const FUNCTION: &str = "provider = 'python'\nfunction = 'app:answer'\n";

/// Tasks `t0`, `t1`, … that expect `billing`, with no prompt. `target` has the keys of the target
/// `app`, and further tables may follow them.
fn project_of(target: &str, tasks: usize) -> Project {
    let project = Project::empty();
    let manifest = format!(
        "\
format = 1
name = 'test'

[families.tickets]
schema = 'schema.json'
tasks = 'tasks.jsonl'

[models.app]
{target}"
    );
    let texts = (0..tasks).map(|number| format!("t{number}"));
    project
        .write("suite/suite.toml", manifest)
        .write("suite/schema.json", SCHEMA);
    write_tasks(&project, texts);
    project
}

fn write_tasks(project: &Project, texts: impl IntoIterator<Item = impl Into<Value>>) {
    let tasks = texts.into_iter().enumerate().map(|(number, text)| {
        let input = json!({ "text": text.into() });
        json!({ "id": format!("t{number}"), "input": input, "expect": { "team": "billing" } })
    });
    project.write_lines("suite/tasks.jsonl", tasks);
}

/// Each of the three kinds of program, around one function `answer(input)` in `code`.
fn each_kind_of_program(code: &str, more: &str, tasks: usize) -> [Project; 3] {
    let once = "print(json.dumps(answer(json.load(sys.stdin)['input'])))";
    let kept_alive = "\
for line in sys.stdin:
    print(json.dumps({'output': answer(json.loads(line)['input'])}))";
    [(ONCE, once), (KEPT_ALIVE, kept_alive), (FUNCTION, "")].map(|(target, ending)| {
        let project = project_of(&format!("{target}{more}"), tasks);
        let code = unindent(code);
        let program = format!("import json, os, subprocess, sys, time\n{code}\n{ending}\n");
        project.write("suite/app.py", program);
        project
    })
}

/// For each trial, by its task: `ok`, or its causes.
#[track_caller]
fn outcomes(project: &Project) -> Vec<String> {
    let mut trials = project.rows("trials");
    trials.sort_by_key(|trial| fields(trial, "task"));
    let outcome = |trial: &Value| match trial["success"] == true {
        true => "ok".to_owned(),
        false => causes(trial).join(" "),
    };
    trials.iter().map(outcome).collect()
}

#[track_caller]
fn show(project: &Project, task: &str) -> Output {
    let trial = fields(&project.trial(task), "id");
    project.ok(&format!("show run.db {trial}"))
}
