//! Holds the manual's TOML, and the suites', against the schemas that `schema of` prints.

use std::fs;

use super::Page;
use crate::support::{Output, Project, repository};

const KINDS: [&str; 2] = ["suite", "verifier"];

#[test]
fn every_toml_example_and_suite_follows_the_schemas_for_editors() {
    let project = Project::empty();
    for kind in KINDS {
        let schema = project.ok(&format!("schema of {kind}")).stdout;
        // An example may be a part of a file, so no key is required.
        project.write(kind, schema.replace("\"required\"", "\"x-required\""));
    }

    for page in Page::all() {
        for example in page.blocks("toml") {
            assert_follows_a_schema(&project, example);
        }
    }
    for suite in fs::read_dir(repository("suites")).unwrap() {
        let folder = suite.unwrap().path();
        for kind in KINDS {
            let text = fs::read_to_string(folder.join(format!("{kind}.toml"))).unwrap();
            assert_follows_a_schema(&project, &text);
        }
    }
}

#[track_caller]
fn assert_follows_a_schema(project: &Project, text: &str) {
    let table: toml::Table = toml::from_str(text).unwrap();
    project.write("value.json", serde_json::to_string(&table).unwrap());

    let mut complaints = String::new();
    for kind in KINDS {
        let output = Output::of(project.spawn(&format!("check value.json --schema {kind}")));
        if output.code == Some(0) {
            return;
        }
        complaints += &output.stdout;
    }
    panic!("{text}\n{complaints}");
}
