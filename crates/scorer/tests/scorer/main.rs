//! Many small replies through the scorer's one entry.

mod decisions;
mod properties;
mod semantics;
mod structure;

use repeval_core::{Family, Labels, Reply, Schema, Score, Task, Transcript, Verifier};
use repeval_scorer::{Case, Contract, Scorer};
use serde_json::{Value, json};

struct Setting {
    schema: Value,
    verifier: Verifier,
    task: Task,
}

impl Setting {
    fn new(schema: Value) -> Self {
        Self {
            schema,
            verifier: Verifier::default(),
            task: Task {
                input: json!({}),
                ..Task::default()
            },
        }
    }

    fn expecting(mut self, expect: Value) -> Self {
        self.task.labels = Labels {
            expect: Some(expect),
            ..self.task.labels
        };
        self
    }

    fn judge(&self, reply: Reply) -> Score {
        let contract = Contract::compile(Schema::new(self.schema.clone()).into()).unwrap();
        let case = Case {
            family: &Family::default(),
            task: &self.task,
            contract: &contract,
        };
        Scorer::new(self.verifier.clone())
            .unwrap()
            .judge(case, &Transcript::of(reply))
            .finish()
    }

    fn score(&self, text: impl ToString) -> Score {
        self.judge(Reply {
            text: text.to_string(),
            ..Reply::default()
        })
    }

    /// `expected` has each finding's cause and path, as in `wrong_type/a code_fence`.
    #[track_caller]
    fn finds(&self, text: impl ToString, expected: &str) -> Score {
        let score = self.score(text.to_string());
        let mut found: Vec<_> = score
            .findings
            .iter()
            .map(|finding| format!("{}{}", finding.cause, finding.path))
            .collect();
        found.sort();
        assert_eq!(
            found.join(" "),
            expected,
            "for {:.200}: {:#?}",
            text.to_string(),
            score.findings
        );
        score
    }
}

/// Structure, semantics and decision.
fn verdicts(score: &Score) -> String {
    format!(
        "{} {} {}",
        score.verdicts.structure, score.verdicts.semantics, score.verdicts.decision
    )
}

/// JSON with numbers that no Rust literal can hold.
fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
