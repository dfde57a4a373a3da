//! `init`, starting from an application.

use repeval_simulator::{Response, Simulator};

use super::*;

/// `Routed` has the two methods of a Pydantic class that are used, so that no package is needed.
fn product() -> Project {
    let project = Project::empty();
    let code = format!(
        "
        import json
        print('loading')
        class Routed:
            @classmethod
            def model_json_schema(cls, mode):
                return json.loads('{SCHEMA}')
            def model_dump(self, mode, by_alias):
                return {{'team': 'billing'}}
        def route(text: str, lang: str) -> Routed:
            assert (text, lang) == ('Refund me', 'en')
            return Routed()
        def untyped(input):
            return None
        "
    );
    project.write_text("triage/app.py", &code).write(
        "tickets.csv",
        "Message,Lang,Expected team\nRefund me,en,billing\n",
    );
    project
}

#[test]
fn a_function_gives_its_schema_and_names_its_input() {
    let project = product();
    project
        .ok("init suite --function triage.app:route --tasks tickets.csv")
        .says("input.text")
        .says("repeval run suite --allow-commands");
    project.ok(RUN_IT);
    assert_eq!(outcomes(&project), ["ok"; 3]);

    project.edit("triage/app.py", "'billing'}", "'sales'}");
    project
        .ok("run suite --allow-commands --reuse run.db")
        .prints("wrong_value");
}

#[test]
fn a_command_and_a_service_take_a_file_or_a_class() {
    let project = product();
    project
        .write("contract.json", SCHEMA)
        .write("answer.json", RIGHT);
    let mut init = project.command("init suite --schema contract.json --tasks tickets.csv");
    Output::of(
        init.args(["--command", "cat 'answer.json'"])
            .spawn()
            .unwrap(),
    )
    .exits(0);
    project.ok(RUN_IT).prints("3/3");

    let service = Simulator::start(|_| Response::raw(200, RIGHT));
    let url = origin(&service);
    project.ok(&format!(
        "init served --url {url} --schema triage.app:Routed --tasks tickets.csv"
    ));
    project.ok("run served").prints("3/3");
    assert_eq!(
        service.requests()[0].json(),
        json!({ "message": "Refund me", "lang": "en" })
    );
}

#[test]
fn what_is_missing_is_named_and_nothing_is_written() {
    let project = product();
    project.write("unclear.csv", "Subject,Body,Lang\na,b,en\n");
    for (flags, words) in [
        ("--function triage.app:untyped", "pass --schema"),
        (
            "--function triage.absent:route",
            "No module named 'triage.absent'",
        ),
        ("--function triage/app.py", "is not MODULE:NAME"),
        (
            "--function triage.app:route --tasks unclear.csv",
            "--map input.text=COLUMN",
        ),
    ] {
        project.exits(2, &format!("init suite {flags}")).says(words);
        assert!(!project.path("suite").exists());
    }
}
