//! The examples in the README, the manual and each command's help.

use std::fs;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let manual = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = manual
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([repository("README.md")]);
    pages
        .map(|path| {
            (
                path.file_name().unwrap().display().to_string(),
                fs::read_to_string(path).unwrap(),
            )
        })
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("\n```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("\n```\n").next().unwrap())
        .collect()
}

/// A finished run under `runs/`, and every file that an example names. All its models are the simulator.
fn workplace(simulator: &Simulator) -> Project {
    let project = Project::empty();
    let variables =
        ["OPENAI", "OLLAMA"].map(|name| format!("{name}_BASE_URL={}\n", simulator.base_url()));
    project.write(".env", variables.concat()).ok("init evals");
    project.edit(
        "evals/suite.toml",
        "\"local\"",
        "\"openai\"\nprice = { input = 1, output = 1 }",
    );
    project
        .edit(
            "evals/tickets.jsonl",
            r#""input""#,
            r#""tags": {"lang": "en"}, "input""#,
        )
        .ok("run evals --out runs/example.db");
    copy_folder(&repository("docs/examples"), &project.path("docs/examples"));
    project.edit(
        "docs/examples/judge/verifier.toml",
        "\"local\"",
        "\"openai\"",
    );
    for (copy, original) in [
        ("contract.json", "evals/ticket.schema.json"),
        ("tickets.jsonl", "evals/tickets.jsonl"),
        ("baseline.db", "runs/example.db"),
        ("judged.toml", "docs/examples/judge/verifier.toml"),
        ("rubric.md", "docs/examples/judge/rubric.md"),
        ("labelled.jsonl", "docs/examples/judge/labelled.jsonl"),
    ] {
        fs::copy(project.path(original), project.path(copy)).unwrap();
    }
    project
        .write("tickets.csv", "id,text,expect.team\n1,Refund me,billing")
        .write("responses.jsonl", RIGHT);
    project
        .write("lenient.toml", "format = 1\ntolerate = ['code_fence']")
        .ok("rescore --verifier lenient.toml");
    let sheet = project.ok("review export --sample 2").stdout;
    for (name, verdict) in [
        ("first.csv", "pass"),
        ("second.csv", "fail"),
        ("third.csv", "pass"),
    ] {
        project.write(name, crate::review::filled(&sheet, |_| verdict));
    }
    project
}

#[test]
fn every_command_in_the_manual_runs() {
    let output = json!({ "team": "billing", "customer": null, "fields": { "/team": "right", "/customer": "right" } });
    let (simulator, mut ran) = (Simulator::start(move |request| request.reply(&output)), 0);
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_repeval"))
        .parent()
        .unwrap();
    for (name, page) in pages() {
        let lines: Vec<_> = blocks(&page, "sh")
            .into_iter()
            .flat_map(str::lines)
            .filter(|line| line.starts_with("repeval ") || line.starts_with("cp "))
            .collect();
        let Some(project) = (!lines.is_empty()).then(|| workplace(&simulator)) else {
            continue;
        };
        for line in lines {
            let mut command = project.program("sh", &["-c", line]);
            command
                .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
                .env("HF_HUB_OFFLINE", "1")
                .env("SLURM_ARRAY_TASK_ID", "1");
            let output = Output::of(command.spawn().unwrap());
            assert!(
                matches!(output.code, Some(0 | 1)),
                "{name}: {line}\n{}",
                output.stderr
            );
            ran += 1;
        }
    }
    assert!(ran > 30, "{ran}");
}

#[test]
fn every_toml_example_and_suite_follows_the_schemas_for_editors() {
    let project = Project::empty();
    for file in ["suite", "verifier"] {
        // An example may be a part of a file.
        project.write(
            file,
            project
                .ok(&format!("schema of {file}"))
                .stdout
                .replace("\"required\"", "\"x-required\""),
        );
    }
    let suites = fs::read_dir(repository("suites"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = suites.flat_map(|suite| {
        ["suite.toml", "verifier.toml"].map(|name| fs::read_to_string(suite.join(name)).unwrap())
    });
    for text in pages()
        .iter()
        .flat_map(|(_, page)| blocks(page, "toml"))
        .map(str::to_owned)
        .chain(files)
    {
        let value: Value =
            serde_json::to_value(toml::from_str::<toml::Table>(&text).unwrap()).unwrap();
        project.write("value.json", value.to_string());
        let results = ["suite", "verifier"]
            .map(|file| Output::of(project.spawn(&format!("check value.json --schema {file}"))));
        assert!(
            results.iter().any(|output| output.code == Some(0)),
            "{text}\n{}{}",
            results[0].stdout,
            results[1].stdout
        );
    }
}

#[test]
fn every_query_in_the_manual_runs() {
    let project = Project::empty();
    fs::copy(repository("runs/example.db"), project.path("run.db")).unwrap();
    let page = fs::read_to_string(repository("docs/run-file.md")).unwrap();
    let queries: Vec<_> = blocks(&page, "sql")[0].lines().collect();
    assert!(queries.len() > 2);
    // `writefile` belongs to the sqlite3 shell.
    queries.iter().for_each(|query| {
        drop(
            project
                .database()
                .prepare(&query.replace("writefile", "coalesce"))
                .unwrap(),
        )
    });
}

#[test]
fn every_command_is_in_the_manual_and_has_examples_whose_flags_exist() {
    let (project, manual) = (
        Project::empty(),
        fs::read_to_string(repository("docs/commands.md")).unwrap(),
    );
    let (mut open, mut examples) = (vec![String::new()], 0);
    while let Some(command) = open.pop() {
        let help = project.ok(&format!("{command} -h")).stdout;
        let listed = help
            .split_once("Commands:\n")
            .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let names = listed
            .lines()
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        open.extend(
            names
                .filter(|name| *name != "help")
                .map(|name| format!("{command} {name}").trim().to_owned()),
        );
        assert!(
            manual.contains(&format!("`{command}")),
            "docs/commands.md lacks {command}"
        );
        assert!(
            help.contains(&format!("\n  repeval {command}")),
            "{command} has no example"
        );
        for example in help
            .lines()
            .filter_map(|line| line.strip_prefix("  repeval "))
        {
            // Arguments are checked in order, so this fails on any that comes before.
            project.ok(&format!(
                "{} -h",
                example.split(" > ").next().unwrap().replace('\'', "")
            ));
            examples += 1;
        }
    }
    assert!(examples > 25, "{examples}");
}
