//! The application that the manual shows.

use std::io::{BufRead, BufReader};

use super::*;

#[test]
fn the_function_and_the_service_give_the_same_results() {
    let project = Project::empty();
    copy_folder(
        &repository("docs/examples/application"),
        &project.path("suite"),
    );
    project.ok(RUN_IT).prints("8/10");
    let of_function = outcomes(&project);
    std::fs::remove_file(project.path("run.db")).unwrap();

    let mut service = project
        .program("python3", &["suite/service.py", "0"])
        .spawn()
        .unwrap();
    let mut address = String::new();
    BufReader::new(service.stdout.as_mut().unwrap())
        .read_line(&mut address)
        .unwrap();
    project.edit(
        "suite/service.toml",
        "http://127.0.0.1:8000",
        address.trim(),
    );
    let run = Output::of(project.spawn("run suite/service.toml --out run.db"));
    service.kill().unwrap();
    service.wait().unwrap();

    run.exits(0);
    assert_eq!(outcomes(&project), of_function);
}
