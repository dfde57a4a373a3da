//! What is refused before any call.

use super::*;

#[test]
fn each_mistake_is_named_with_its_place() {
    let service = "provider = 'http'\nurl = 'http://localhost:1/";
    for (target, words) in [
        ("provider = 'command'".to_owned(), "`run`"),
        (
            format!("{ONCE}url = 'x'"),
            "`url` has no meaning for the provider `command`",
        ),
        (
            format!("{ONCE}version = {{ files = ['no/*'] }}"),
            "matches no file",
        ),
        (
            format!("{ONCE}version = {{ env = 'API_KEY' }}"),
            "seems to hold a secret",
        ),
        (
            format!("{ONCE}folder = 'absent'"),
            "there is no folder `absent`",
        ),
        (FUNCTION.replace("app:", "app.py:"), "is not MODULE:NAME"),
        (
            format!("{service}?api_key=abc'"),
            "may hold no password or key",
        ),
        (
            format!("{service}'\nbody = '{{{{ expect }}}}'"),
            "there is no `expect`",
        ),
        (
            service.replace("localhost", "{{ input.text }}") + "'",
            "must be written out",
        ),
    ] {
        project_of(&target, 1)
            .exits(2, "validate suite")
            .says("suite.toml:")
            .says(words);
    }
    project_of(&format!("{service}'\nbody = '{{{{ input.txet }}}}'"), 1)
        .exits(2, "validate suite")
        .says("tasks.jsonl:1")
        .says("did you mean `text`?");
}

#[test]
fn a_program_runs_only_when_it_is_allowed() {
    let project = project_of("provider = 'command'\nrun = ['touch', 'ran']", 1);
    project
        .ok("validate suite")
        .prints("known only from what it reports");
    project
        .exits(2, RUN)
        .says("runs `touch ran`: if you trust it, pass --allow-commands");
    assert!(!project.path("suite/ran").exists() && !project.path("run.db").exists());
}

#[test]
fn a_target_does_not_stand_in_for_everything() {
    let project = project_of(FUNCTION, 1);
    project
        .exits(2, "validate suite --model ollama/x")
        .says("`prompt` is missing");
    project
        .exits(2, "validate suite --model python/app")
        .says("set up under [models]");
    project.exits(2, "probe suite").says("a target has none");
    project
        .exits(2, &format!("{RUN_IT} --batch"))
        .says("--batch works only with");
}
