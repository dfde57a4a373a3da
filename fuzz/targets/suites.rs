//! Any suite is refused with its mistakes, or can be planned and scored.
//!
//! The input has the suite's files, parted by lines of `===`.
#![no_main]

use std::sync::LazyLock;

use repeval_core::Transcript;
use repeval_scorer::{Case, Contract, Scorer};
use repeval_suite::{Options, RenderedTask, Suite};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

const FILES: [&str; 6] = [
    "suite.toml",
    "verifier.toml",
    "prompt.md",
    "schema.json",
    "tasks.jsonl",
    "fixtures.jsonl",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    write_files(text);
    let options = Options {
        repeats: Some(1),
        ..Options::default()
    };
    let Ok(suite) = Suite::load(FOLDER.path(), &options) else {
        return;
    };
    assert!(suite.trials().count() as u64 >= suite.trial_count());
    judge_fixtures(&suite);
});

/// A file that the input lacks is made empty, so that nothing is left of the input before.
fn write_files(text: &str) {
    let mut contents = text.split("\n===\n");
    for name in FILES {
        let content = contents.next().unwrap_or_default();
        std::fs::write(FOLDER.path().join(name), content).unwrap();
    }
}

fn judge_fixtures(suite: &Suite) {
    let scorer = Scorer::new(suite.verifier.clone()).unwrap();
    for fixture in &suite.fixtures {
        let RenderedTask { task, prompts } = suite.task(fixture.task);
        let schema = prompts[fixture.condition].setup.schema.clone();
        let contract = Contract::compile(schema).unwrap();
        let case = Case {
            family: suite.experiment.family(&task.family).unwrap(),
            task: &task,
            contract: &contract,
            form: Default::default(),
        };
        for reply in &fixture.replies {
            scorer.judge(case, &Transcript::of(reply.clone())).finish();
        }
    }
}
