//! Any schema that compiles can be fitted, sampled and judged by.
//!
//! The input has a schema on its first line, and a reply after it.
#![no_main]

use repeval_core::{Family, Platform, Reply, Schema, Task, Transcript, Verifier, Word, json};
use repeval_scorer::{Case, Contract, Scorer};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (first_line, reply) = text.split_once('\n').unwrap_or((text, "{}"));
    let Ok(parsed) = json::parse(first_line) else {
        return;
    };
    let schema = parsed.value;
    let Ok(contract) = Contract::compile(Schema::new(schema.clone()).into()) else {
        return;
    };
    fit_to_every_platform(&schema);
    check_samples(&contract);
    judge(&contract, reply);
});

fn fit_to_every_platform(schema: &Value) {
    for platform in Platform::all() {
        repeval_schema::fit(schema, platform);
        let adapted = repeval_schema::adapt(schema, platform);
        repeval_schema::gaps(&adapted, schema);
    }
}

/// An output is valid exactly when it has no findings.
fn check_samples(contract: &Contract) {
    for row in repeval_schema::matrix(contract) {
        let findings = contract.findings(&row.output);
        assert_eq!(contract.is_valid(&row.output), findings.is_empty());
    }
}

fn judge(contract: &Contract, reply: &str) {
    let case = Case {
        family: &Family::default(),
        task: &Task::default(),
        contract,
        form: Default::default(),
    };
    let transcript = Transcript::of(Reply {
        text: reply.to_owned(),
        ..Reply::default()
    });
    let scorer = Scorer::new(Verifier::default()).unwrap();
    scorer.judge(case, &transcript).finish();
}
