//! A suite's files, parted by lines of `===`. Any suite is refused with its mistakes, or can be planned and scored.
#![no_main]

use std::sync::LazyLock;

use repeval_core::Transcript;
use repeval_scorer::{Case, Contract, Scorer};
use repeval_suite::{Options, Suite};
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
    for (name, content) in FILES.into_iter().zip(text.split("\n===\n").chain([""; 6])) {
        std::fs::write(FOLDER.path().join(name), content).unwrap();
    }
    let Ok(suite) = Suite::load(
        FOLDER.path(),
        &Options {
            repeats: Some(1),
            ..Options::default()
        },
    ) else {
        return;
    };
    assert!(suite.trials().count() as u64 >= suite.trial_count());
    let scorer = Scorer::new(suite.verifier.clone()).unwrap();
    for fixture in &suite.fixtures {
        let (task, prompts) = suite.task(fixture.task);
        let contract = Contract::compile(prompts[fixture.condition].setup.schema.clone()).unwrap();
        let case = Case {
            family: suite.experiment.family(&task.family).unwrap(),
            task: &task,
            contract: &contract,
        };
        for reply in &fixture.replies {
            scorer.judge(case, &Transcript::of(reply.clone())).finish();
        }
    }
});
