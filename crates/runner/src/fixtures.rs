//! Plays a fixture through the real tool loop, gate and verifier. No model is called, and no
//! tool's command runs.

use std::collections::VecDeque;

use repeval_core::text::count;
use repeval_core::{
    ANSWER_TOOL, Cause, Ending, Experiment, Finding, Fixture, Message, OutputMode, Reply, Score,
    Task, Tool, ToolRecord,
};
use repeval_scorer::{Case, Toolbox};

use crate::scoring::Verifying;
use crate::trials::{Conversation, Execution, Party, Rules};

#[derive(Default)]
pub struct FixtureResult {
    /// How the outcome differs from what the fixture demands.
    pub mismatches: Vec<String>,
    pub stated_decision: Option<String>,
    /// The rules that the fixture put to the test.
    pub rules: Vec<String>,
}

/// A fixture's replies, in place of a model.
struct Script {
    replies: VecDeque<Reply>,
}

struct OutOfReplies;

pub async fn check_fixture(
    fixture: &Fixture,
    case: Case<'_>,
    experiment: &Experiment,
    toolbox: &Toolbox,
    verifying: &Verifying,
) -> FixtureResult {
    let rules = Rules {
        case,
        mode: mode_of(fixture, case.task),
        toolbox,
        scorer: verifying.scorer(),
        max_turns: experiment.max_turns,
        deliveries: fixture.deliveries,
        calls_are_reported: experiment.has_only_applications(),
    };
    let mut conversation = Conversation::new(rules, Vec::new());
    let mut script = Script::new(fixture, case.task);
    let Ok(reply) = conversation.converse(&mut script).await else {
        return FixtureResult {
            mismatches: vec!["its replies end before the model's final answer".to_owned()],
            ..FixtureResult::default()
        };
    };
    let transcript = conversation.transcript(Ending::Reply(reply.into()));
    let judgement = verifying.judge(&fixture.id, case, &transcript);
    let rules = judgement
        .rules_applied()
        .iter()
        .map(|name| (*name).to_owned())
        .collect();
    let score = judgement.finish();

    let mut mismatches = compare(fixture, &score);
    let executions = ToolRecord::executions(&transcript.tool_calls);
    if let Some(wanted) = fixture.executions
        && wanted != executions
    {
        let wanted = count(wanted, "execution");
        mismatches.push(format!("{wanted} expected, but there were {executions}"));
    }
    if !script.replies.is_empty() {
        let unused = count(script.replies.len(), "reply");
        mismatches.push(format!(
            "the trial ended, at an answer or a call that no tool was offered for, \
             with {unused} left over"
        ));
    }
    FixtureResult {
        mismatches,
        stated_decision: score.stated_decision,
        rules,
    }
}

/// A fixture says by its own replies how the answer is given, so that it holds under every
/// condition.
fn mode_of(fixture: &Fixture, task: &Task) -> OutputMode {
    if !task.extras.functions.is_empty() {
        return OutputMode::ToolCalls;
    }
    let mut calls = fixture.replies.iter().flat_map(|reply| &reply.tool_calls);
    if calls.any(|call| call.name == ANSWER_TOOL) {
        return OutputMode::StrictTool;
    }
    OutputMode::PromptOnly
}

fn compare(fixture: &Fixture, score: &Score) -> Vec<String> {
    let mut mismatches = Vec::new();
    for (layer, wanted) in &fixture.verdicts {
        let found = score.verdicts.of(*layer);
        if found != *wanted {
            mismatches.push(format!("{layer} should be `{wanted}`, but is `{found}`"));
        }
    }
    let has_wrong_verdict = !mismatches.is_empty();
    for finding in &score.findings {
        let is_worth_showing = match &fixture.causes {
            Some(causes) => !causes.contains(&finding.cause) && is_asserted(fixture, finding),
            // The findings explain a wrong verdict.
            None => has_wrong_verdict || finding.cause == Cause::VerifierError,
        };
        if is_worth_showing {
            mismatches.push(format!("found {}: {}", finding.title(), finding.message));
        }
    }
    for cause in fixture.causes.iter().flatten() {
        if !score.findings.iter().any(|finding| finding.cause == *cause) {
            mismatches.push(format!("did not find {cause}"));
        }
    }
    mismatches
}

/// A fixture that names some layers says nothing of the others.
fn is_asserted(fixture: &Fixture, finding: &Finding) -> bool {
    let Some(layer) = finding.layer else {
        return true;
    };
    fixture.verdicts.is_empty() || fixture.verdicts.iter().any(|(named, _)| *named == layer)
}

impl Script {
    /// A fixture calls a function by the task's name for it, and a model by the name that is sent.
    fn new(fixture: &Fixture, task: &Task) -> Self {
        let functions = &task.extras.functions;
        let mut replies = VecDeque::from(fixture.replies.clone());
        for call in replies.iter_mut().flat_map(|reply| &mut reply.tool_calls) {
            if let Some(function) = functions
                .iter()
                .find(|function| function.spec.name == call.name)
            {
                call.name = function.wire_name.clone();
            }
        }
        Self { replies }
    }
}

impl Party for Script {
    type Halt = OutOfReplies;

    async fn ask(&mut self, _: u32, _: &[Message]) -> Result<Reply, OutOfReplies> {
        self.replies.pop_front().ok_or(OutOfReplies)
    }

    async fn record(&mut self, _: usize, _: &ToolRecord) -> Result<(), OutOfReplies> {
        Ok(())
    }

    async fn execute(&mut self, _: &Tool, _: &str) -> Execution {
        Execution::Printed("{}".to_owned())
    }
}
