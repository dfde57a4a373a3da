//! A schema, a verifier and a task, set up in a line, and what they make of a reply.

use repeval_core::{
    Compare, Family, FieldCheck, Layer, Reply, Rule, Schema, Score, Task, Transcript, Verifier,
};
use repeval_scorer::{Case, Contract, Scorer};
use serde_json::{Value, json};

pub(crate) struct Setting {
    schema: Value,
    pub(crate) verifier: Verifier,
    pub(crate) task: Task,
}

impl Setting {
    pub(crate) fn new(schema: Value) -> Self {
        Self {
            schema,
            verifier: Verifier::default(),
            task: Task {
                input: json!({}),
                ..Task::default()
            },
        }
    }

    /// With a schema that accepts anything.
    pub(crate) fn any() -> Self {
        Self::new(json!(true))
    }

    pub(crate) fn expecting(mut self, expect: Value) -> Self {
        self.task.labels.expect = Some(expect);
        self
    }

    /// Adds a check of the fields that `pattern` names, as `configure` sets it.
    pub(crate) fn field(mut self, pattern: &str, configure: impl FnOnce(&mut FieldCheck)) -> Self {
        let mut check = FieldCheck {
            pattern: pattern.into(),
            compare: None,
            tolerance: None,
            grounded: Vec::new(),
            cites_documents: false,
        };
        configure(&mut check);
        self.verifier.fields.push(check);
        self
    }

    pub(crate) fn compare(self, pattern: &str, compare: Compare) -> Self {
        self.field(pattern, |check| check.compare = Some(compare))
    }

    pub(crate) fn rule(mut self, when: Option<&str>, assert: &str) -> Self {
        self.verifier.rules.push(Rule {
            name: "r".into(),
            layer: Layer::Semantics,
            when: when.map(str::to_owned),
            assert: assert.to_owned(),
            path: String::new(),
            families: Vec::new(),
        });
        self
    }

    pub(crate) fn judge(&self, reply: Reply) -> Score {
        let scorer = Scorer::new(self.verifier.clone()).unwrap();
        let contract = Contract::compile(Schema::new(self.schema.clone()).into()).unwrap();
        let case = Case {
            family: &Family::default(),
            task: &self.task,
            contract: &contract,
        };
        scorer.judge(case, &Transcript::of(reply)).finish()
    }

    pub(crate) fn score(&self, text: impl ToString) -> Score {
        self.judge(Reply {
            text: text.to_string(),
            ..Reply::default()
        })
    }

    /// Asserts each finding's cause and path, sorted, as in `code_fence wrong_type/a`.
    #[track_caller]
    pub(crate) fn finds(&self, text: impl ToString, expected: &str) -> Score {
        let text = text.to_string();
        let score = self.score(&text);
        let findings = &score.findings;
        let mut found: Vec<_> = findings
            .iter()
            .map(|finding| format!("{}{}", finding.cause, finding.path))
            .collect();
        found.sort();
        assert_eq!(found.join(" "), expected, "for {text:.200}: {findings:#?}");
        score
    }
}

/// Those of structure, semantics and decision, as in `pass fail n/a`.
pub(crate) fn verdicts(score: &Score) -> String {
    let verdicts = score.verdicts;
    format!(
        "{} {} {}",
        verdicts.structure, verdicts.semantics, verdicts.decision
    )
}

/// For JSON with numbers that no Rust literal can hold.
pub(crate) fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
