//! Any reply gets a verdict, and the JSON that is judged stands in the reply as it is.
#![no_main]

use std::sync::LazyLock;

use repeval_core::{Family, Reply, Schema, Task, Transcript, Verdict, Verifier};
use repeval_scorer::{Case, Contract, Scorer};
use serde_json::json;

static SCORER: LazyLock<Scorer> = LazyLock::new(|| Scorer::new(Verifier::default()).unwrap());

static CONTRACT: LazyLock<Contract> = LazyLock::new(|| {
    let schema = json!({
        "properties": { "team": { "enum": ["billing"] }, "total": { "multipleOf": 0.01 } },
    });
    Contract::compile(Schema::new(schema).into()).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let case = Case {
        family: &Family::default(),
        task: &Task::default(),
        contract: &CONTRACT,
        form: Default::default(),
    };
    let transcript = Transcript::of(Reply {
        text: text.to_owned(),
        ..Reply::default()
    });
    let score = SCORER.judge(case, &transcript).finish();

    let has_valid_structure = score.verdicts.structure == Verdict::Pass;
    assert_eq!(has_valid_structure, score.findings.is_empty());
    if let Some(output) = score.output {
        assert!(text.contains(&output));
    }
});
