//! What has been released, held as snapshots: ids and hashes, and what each command prints.
//!
//! A snapshot of `identities` may never change, but for a scoring's hash when the scorer's version
//! is raised. One of `outputs` may, where the change is meant. To rewrite those, run
//! `INSTA_UPDATE=always cargo test --workspace pinned::outputs`.

mod canonical;
mod identities;
mod outputs;
mod transcript;

use crate::support::{Project, copy_folder, repository};

/// A scratch project with the suites of `files/pinned` in `suite/`, and a copy of each committed
/// run in `runs/`.
fn pinned_project() -> Project {
    let project = Project::empty();
    let suites = repository("crates/cli/tests/files/pinned");
    copy_folder(&suites, &project.path("suite"));
    for (name, source) in [
        ("example", "runs/example.db"),
        ("format-1", "crates/cli/tests/files/format-1.db"),
        ("varied", "crates/cli/tests/files/varied.db"),
    ] {
        let bytes = std::fs::read(repository(source)).unwrap();
        project.write(&format!("runs/{name}.db"), bytes);
    }
    project
}
