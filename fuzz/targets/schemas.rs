//! A schema on the first line, and a reply on the second. Any schema that compiles can be fitted, sampled and judged by.
#![no_main]

use repeval_core::{Family, Platform, Reply, Schema, Task, Transcript, Verifier, Word, json};
use repeval_scorer::{Case, Contract, Scorer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (schema, reply) = text.split_once('\n').unwrap_or((text, "{}"));
    let Ok(schema) = json::parse(schema).map(|parsed| parsed.value) else {
        return;
    };
    let Ok(contract) = Contract::compile(Schema::new(schema.clone()).into()) else {
        return;
    };
    for platform in Platform::all() {
        repeval_schema::fit(&schema, platform);
        repeval_schema::gaps(&repeval_schema::adapt(&schema, platform), &schema);
    }
    for row in repeval_schema::matrix(&contract) {
        assert_eq!(
            contract.is_valid(&row.output),
            contract.findings(&row.output).is_empty()
        );
    }
    let case = Case {
        family: &Family::default(),
        task: &Task::default(),
        contract: &contract,
    };
    let transcript = Transcript::of(Reply {
        text: reply.to_owned(),
        ..Reply::default()
    });
    Scorer::new(Verifier::default())
        .unwrap()
        .judge(case, &transcript)
        .finish();
});
