//! Plays a fixture through the real tool loop, gate and verifier. No model is called and no tool's command runs.

use std::collections::BTreeSet;

use repeval_core::text::count;
use repeval_core::{
    ANSWER_TOOL, Cause, Ending, Experiment, Fixture, Message, OutputMode, Reply, Score, Tool,
    ToolRecord, Word,
};
use repeval_scorer::{Case, Toolbox};

use crate::Verifying;
use crate::conversation::{Conversation, Party, Rules};

#[derive(Default)]
pub struct FixtureResult {
    /// How the outcome differs from what the fixture demands.
    pub mismatches: Vec<String>,
    pub stated_decision: Option<String>,
    /// The rules that the fixture put to the test.
    pub rules: Vec<String>,
}

struct Scripted<'a>(std::slice::Iter<'a, Reply>);

impl Party for Scripted<'_> {
    type Halt = &'static str;

    async fn ask(&mut self, _: u32, _: &[Message]) -> Result<Reply, Self::Halt> {
        self.0
            .next()
            .cloned()
            .ok_or("its replies end before the model's final answer")
    }

    async fn record(&mut self, _: usize, _: &ToolRecord) -> Result<(), Self::Halt> {
        Ok(())
    }

    async fn execute(&mut self, _: &Tool, _: &str) -> Result<String, String> {
        Ok("{}".to_owned())
    }
}

pub async fn check_fixture(
    fixture: &Fixture,
    case: Case<'_>,
    experiment: &Experiment,
    toolbox: &Toolbox,
    verifying: &Verifying,
) -> FixtureResult {
    // A fixture says by its own replies how the answer is given, so that it holds under every condition.
    let calls_answer_tool = fixture
        .replies
        .iter()
        .flat_map(|reply| &reply.tool_calls)
        .any(|call| call.name == ANSWER_TOOL);
    let functions = &case.task.extras.functions;
    let mode = match calls_answer_tool {
        _ if !functions.is_empty() => OutputMode::ToolCalls,
        true => OutputMode::StrictTool,
        false => OutputMode::PromptOnly,
    };
    let mut replies = fixture.replies.clone();
    for call in replies.iter_mut().flat_map(|reply| &mut reply.tool_calls) {
        if let Some(function) = functions
            .iter()
            .find(|function| function.spec.name == call.name)
        {
            call.name = function.wire_name.clone();
        }
    }
    let rules = Rules {
        case,
        mode,
        toolbox,
        scorer: verifying.scorer(),
        max_turns: experiment.max_turns,
        deliveries: fixture.deliveries,
    };
    let (mut conversation, mut script) = (
        Conversation::new(rules, Vec::new()),
        Scripted(replies.iter()),
    );
    let reply = match conversation.converse(&mut script).await {
        Ok(reply) => reply,
        Err(reason) => {
            return FixtureResult {
                mismatches: vec![reason.to_owned()],
                ..FixtureResult::default()
            };
        }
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
    if let Some(wanted) = fixture.executions.filter(|wanted| *wanted != executions) {
        mismatches.push(format!(
            "{} expected, but there were {executions}",
            count(wanted, "execution")
        ));
    }
    if script.0.len() > 0 {
        mismatches.push(format!(
            "the trial ended, at an answer or a call that no tool was offered for, with {} left over",
            count(script.0.len(), "reply")
        ));
    }
    FixtureResult {
        mismatches,
        stated_decision: score.stated_decision,
        rules,
    }
}

fn compare(fixture: &Fixture, score: &Score) -> Vec<String> {
    let wrong = fixture
        .verdicts
        .iter()
        .filter(|(layer, wanted)| score.verdicts.of(*layer) != *wanted);
    let mut mismatches: Vec<_> = wrong
        .map(|(layer, wanted)| {
            format!(
                "{layer} should be `{wanted}`, but is `{}`",
                score.verdicts.of(*layer)
            )
        })
        .collect();
    let found: BTreeSet<_> = score.findings.iter().map(|finding| finding.cause).collect();
    let is_asserted = |layer| {
        fixture.verdicts.is_empty() || fixture.verdicts.iter().any(|(named, _)| *named == layer)
    };
    let explains_a_verdict = fixture.causes.is_none() && !mismatches.is_empty();
    for finding in &score.findings {
        let is_unexpected = match &fixture.causes {
            Some(causes) => {
                !causes.contains(&finding.cause) && finding.layer.is_none_or(is_asserted)
            }
            None => explains_a_verdict || finding.cause == Cause::VerifierError,
        };
        mismatches.extend(
            is_unexpected.then(|| format!("found {}: {}", finding.title(), finding.message)),
        );
    }
    let missing = fixture
        .causes
        .iter()
        .flatten()
        .filter(|cause| !found.contains(cause));
    mismatches.extend(missing.map(|cause| format!("did not find {}", cause.as_str())));
    mismatches
}
