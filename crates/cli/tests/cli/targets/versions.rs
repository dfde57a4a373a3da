//! What `version` means for ids, reuse, resume and comparisons.

use super::*;

const BY_FILES: &str = "version = { files = ['app.py', 'prompts/**'] }";

fn counting_project(version: &str) -> Project {
    let project = project_of(&format!("{FUNCTION}{version}"), 6);
    project.write("suite/prompts/deep/team.txt", "billing");
    project.write_text(
        "suite/app.py",
        r#"
        import helper
        def answer(input):
            print("called", file=open("calls", "a"))
            return {"team": open("prompts/deep/team.txt").read()}
        "#,
    );
    project.write("suite/helper.py", "");
    project
}

/// How often the function was called for a new run, which reuses `run.db`.
#[track_caller]
fn calls_with_reuse(project: &Project, name: &str) -> usize {
    project.write("suite/calls", "");
    project.ok(&format!(
        "run suite --allow-commands --reuse run.db --out {name}"
    ));
    project.read("suite/calls").lines().count()
}

#[test]
fn reuse_takes_only_the_same_input_to_the_same_version() {
    let project = counting_project(BY_FILES);
    project.ok(RUN_IT);
    assert_eq!(calls_with_reuse(&project, "same.db"), 0);
    project.edit("suite/tasks.jsonl", r#""text":"t1""#, r#""text":"other""#);
    assert_eq!(calls_with_reuse(&project, "input.db"), 1);
    project.write("suite/prompts/deep/team.txt", "sales");
    assert_eq!(calls_with_reuse(&project, "changed.db"), 6);

    project.exits(1, "report changed.db --gate success>=0.9");
    project
        .ok("compare run.db changed.db")
        .prints("version: ")
        .prints("/team");
}

#[test]
fn reuse_takes_nothing_without_a_version() {
    let project = counting_project("");
    project.ok(RUN_IT);
    project
        .ok("run suite --allow-commands --reuse run.db --out second.db")
        .says("give it a `version`");
    assert_eq!(project.read("suite/calls").lines().count(), 12);
}

#[test]
fn resume_refuses_another_version() {
    let project = counting_project("version = { env = 'GIT_SHA' }");
    project.exits(2, RUN_IT).says("GIT_SHA, which is not set");
    project.write("suite/helper.py", "raise ImportError");
    project.with_variable("GIT_SHA", "abc", RUN_IT).exits(3);
    project.write("suite/helper.py", "");
    project
        .with_variable("GIT_SHA", "def", RESUME_IT)
        .exits(2)
        .says("had the version abc when this run began, and has def now");
    project.with_variable("GIT_SHA", "abc", RESUME_IT).exits(0);
    project
        .ok("report run.db --format md")
        .prints("version abc");
}

#[test]
fn rescoring_needs_no_program() {
    let project = counting_project(BY_FILES);
    project.ok(RUN_IT);
    project.relabel_as_sales("t0");
    std::fs::remove_file(project.path("suite/app.py")).unwrap();
    project.ok("rescore run.db --labels suite/tasks.jsonl");
    assert_eq!(project.trials_by_task("latest")[0]["success"], false);
}

/// `--reuse` finds earlier runs by these, so none may change.
#[test]
fn ids_last() {
    let service = "provider = 'http'\nurl = 'http://127.0.0.1:1/a'\nbody = { t = '{{ task }}' }\n";
    let mut ids = Vec::new();
    for target in [ONCE, KEPT_ALIVE, FUNCTION, service] {
        // The budget stops the run before any call.
        let keys = "version = { files = ['app.py'] }\nprice = { input = 1, output = 1 }";
        let project = project_of(&format!("{target}{keys}"), 1);
        project.write("suite/app.py", "");
        project.exits(3, &format!("{RUN_IT} --budget 0"));
        assert_eq!(project.count("calls"), 0);
        ids.push(project.query::<String>("SELECT id FROM trials"));
    }
    insta::assert_snapshot!(ids.join("\n"));
}
