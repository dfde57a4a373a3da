//! Any reply gets a verdict, and the JSON that is judged stands in the reply as it is.
#![no_main]

use std::sync::LazyLock;

use repeval_core::{Family, Reply, Schema, Task, Transcript, Verdict, Verifier};
use repeval_scorer::{Case, Contract, Scorer};
use serde_json::json;

static TERMS: LazyLock<(Scorer, Contract)> = LazyLock::new(|| {
    let schema = json!({ "properties": { "team": { "enum": ["billing"] }, "total": { "multipleOf": 0.01 } } });
    (
        Scorer::new(Verifier::default()).unwrap(),
        Contract::compile(Schema::new(schema).into()).unwrap(),
    )
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let case = Case {
        family: &Family::default(),
        task: &Task::default(),
        contract: &TERMS.1,
    };
    let score = TERMS
        .0
        .judge(
            case,
            &Transcript::of(Reply {
                text: text.to_owned(),
                ..Reply::default()
            }),
        )
        .finish();
    assert_eq!(
        score.verdicts.structure == Verdict::Pass,
        score.findings.is_empty()
    );
    assert!(score.output.is_none_or(|output| text.contains(&output)));
});
