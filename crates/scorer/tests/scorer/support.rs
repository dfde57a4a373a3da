//! A schema, a verifier and a task, set up in a line, and what they make of a reply.

use repeval_core::{
    Compare, Family, FieldCheck, Function, Layer, OutputMode, Reply, ReplyForm, Rule, Schema,
    Score, Task, ToolCall, ToolSpec, Transcript, Verifier,
};
use repeval_scorer::{Case, Contract, Judgement, Scorer};
use serde_json::{Value, json};

pub(crate) struct Setting {
    schema: Value,
    pub(crate) verifier: Verifier,
    pub(crate) task: Task,
    pub(crate) mode: OutputMode,
    pub(crate) text_at: Option<&'static str>,
}

impl Setting {
    pub(crate) fn new(schema: Value) -> Self {
        Self {
            schema,
            verifier: Verifier::default(),
            mode: OutputMode::PromptOnly,
            text_at: None,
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

    /// Calls are the answer, and `weather.get` is offered, which is sent as `weather_get`.
    pub(crate) fn offering(parameters: Value) -> Self {
        let mut setting = Self::any();
        setting.mode = OutputMode::ToolCalls;
        setting.task.extras.functions = Function::all(vec![ToolSpec {
            name: "weather.get".into(),
            description: None,
            parameters,
        }]);
        setting
    }

    pub(crate) fn expecting(mut self, expect: Value) -> Self {
        self.task.labels.expect = Some(expect);
        self
    }

    /// Adds a check of the fields that `pattern` names, as `configure` sets it.
    pub(crate) fn field(mut self, pattern: &str, configure: impl FnOnce(&mut FieldCheck)) -> Self {
        let mut check = FieldCheck {
            pattern: pattern.into(),
            ..FieldCheck::default()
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
        self.judge_then(reply, |_| {})
    }

    /// `hear` adds what the caller of the scorer would.
    pub(crate) fn judge_then(&self, reply: Reply, hear: impl FnOnce(&mut Judgement<'_>)) -> Score {
        let scorer = Scorer::new(self.verifier.clone()).unwrap();
        let contract = Contract::compile(Schema::new(self.schema.clone()).into()).unwrap();
        let case = Case {
            family: &Family::default(),
            task: &self.task,
            contract: &contract,
            form: ReplyForm {
                text_at: self.text_at,
                ..ReplyForm::default()
            },
        };
        let transcript = Transcript {
            imported: None,
            mode: self.mode,
            ..Transcript::of(reply)
        };
        let mut judgement = scorer.judge(case, &transcript);
        hear(&mut judgement);
        judgement.finish()
    }

    pub(crate) fn score(&self, text: impl ToString) -> Score {
        self.judge(Reply {
            text: text.to_string(),
            ..Reply::default()
        })
    }

    /// Asserts the [`causes`] that `text` gets.
    #[track_caller]
    pub(crate) fn finds(&self, text: impl ToString, expected: &str) -> Score {
        let text = text.to_string();
        let score = self.score(&text);
        let findings = &score.findings;
        assert_eq!(causes(&score), expected, "for {text:.200}: {findings:#?}");
        score
    }
}

/// Each finding's cause and path, sorted, as in `code_fence wrong_type/a`.
pub(crate) fn causes(score: &Score) -> String {
    let mut found: Vec<_> = score
        .findings
        .iter()
        .map(|finding| format!("{}{}", finding.cause, finding.path))
        .collect();
    found.sort();
    found.join(" ")
}

/// It calls the function of [`Setting::offering`] once with each of `arguments`.
pub(crate) fn reply_calling(arguments: impl IntoIterator<Item = Value>) -> Reply {
    let call = |arguments: Value| ToolCall {
        id: String::new(),
        name: "weather_get".into(),
        arguments: arguments.to_string(),
    };
    Reply {
        tool_calls: arguments.into_iter().map(call).collect(),
        ..Reply::default()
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
