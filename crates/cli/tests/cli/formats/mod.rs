//! Run files of every released format: how they are read, upgraded and built upon.
//!
//! The fixtures were written by the release whose format they have. They hold scripted replies, and
//! are never made again.

mod identities;
mod reading;
mod sources;
mod upgrading;

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use repeval_simulator::Simulator;
use serde_json::json;

use crate::support::*;

const CURRENT_FORMAT: u32 = 2;

/// A finished run with something in every table.
const FORMAT_1: &[u8] = include_bytes!("../../files/format-1.db");

/// A run of six tasks, each of which takes a call for a tool and a call for the answer. It was
/// killed with two trials finished, and the second call of a third in flight. All of its calls are
/// in its log, which is stored under a name that SQLite does not pick up.
const KILLED: &[u8] = include_bytes!("../../files/format-1-killed.db");
const KILLED_LOG: &[u8] = include_bytes!("../../files/format-1-killed.wal");

/// The two finished halves of the same suite.
const SHARD_1: &[u8] = include_bytes!("../../files/format-1-shard-1.db");
const SHARD_2: &[u8] = include_bytes!("../../files/format-1-shard-2.db");

/// A verifier that no fixture has, so that a rescore with it adds a scoring.
const LENIENT: &str = "
format = 1
tolerate = ['code_fence']

[[decisions]]
name = 'answer'
when = 'true'
";

const RESCORE: &str = "rescore run.db --verifier lenient.toml";

fn format_1() -> Project {
    let project = Project::empty();
    project.write("run.db", FORMAT_1);
    project.write("lenient.toml", LENIENT);
    project
}

/// What lies beside the file of a killed run.
#[derive(Clone, Copy, Debug)]
enum Remains {
    /// As the kill left it.
    LogAndIndex,
    /// As the manual says to copy it.
    Log,
    /// The log has been folded in, as the old release did on any command.
    Nothing,
}

impl Remains {
    const ALL: [Self; 3] = [Self::LogAndIndex, Self::Log, Self::Nothing];
}

/// The killed run, as `run.db`.
fn killed(remains: Remains) -> Project {
    let project = Project::empty();
    project.write("run.db", KILLED);
    project.write("run.db-wal", KILLED_LOG);
    match remains {
        Remains::LogAndIndex => {
            project.write("run.db-shm", index_of_the_killed_log());
        }
        Remains::Log => {}
        Remains::Nothing => {
            // Closing the connection of this query folds the log in.
            assert_eq!(project.count("calls"), 6);
            assert!(!project.path("run.db-wal").exists());
        }
    }
    project
}

/// An index depends on the machine, so SQLite makes it here.
fn index_of_the_killed_log() -> Vec<u8> {
    let scratch = killed(Remains::Log);
    let database = scratch.database();
    database
        .execute_batch("BEGIN; PRAGMA schema_version")
        .unwrap();
    fs::read(scratch.path("run.db-shm")).unwrap()
}

/// Answers for the suite of the killed run and the shards, as their provider did.
fn serve_the_old_suite(project: &Project) -> Simulator {
    let simulator = Simulator::start(|request| {
        if request.body.contains(r#""role":"tool""#) {
            request.reply(RIGHT)
        } else {
            request.call_tools(&[("fetch", json!({ "id": "a" }))])
        }
    });
    let address = simulator.base_url();
    project.write(".env", format!("OPENAI_COMPATIBLE_BASE_URL={address}"));
    simulator
}

fn format_of(project: &Project) -> u32 {
    project.query("PRAGMA user_version")
}

#[derive(PartialEq)]
struct FileState {
    bytes: Vec<u8>,
    modified: SystemTime,
}

/// The files of a folder at one moment, by name.
struct Listing(BTreeMap<String, FileState>);

impl Listing {
    fn of(project: &Project, folder: &str) -> Self {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(project.path(folder)).unwrap() {
            let entry = entry.unwrap();
            let metadata = entry.metadata().unwrap();
            if metadata.is_file() {
                let state = FileState {
                    bytes: fs::read(entry.path()).unwrap(),
                    modified: metadata.modified().unwrap(),
                };
                files.insert(entry.file_name().into_string().unwrap(), state);
            }
        }
        Self(files)
    }

    fn names(&self) -> Vec<&String> {
        self.0.keys().collect()
    }
}

/// Checks that `work` changes no file in `folder`, adds none and removes none.
#[track_caller]
fn assert_untouched(project: &Project, folder: &str, work: impl FnOnce()) {
    let before = Listing::of(project, folder);
    work();
    let after = Listing::of(project, folder);
    assert_eq!(after.names(), before.names());
    for (name, state) in &before.0 {
        assert!(after.0[name] == *state, "{name} has changed");
    }
}
