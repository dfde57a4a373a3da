//! Takes one trial through the four layers.

use std::collections::{BTreeSet, HashMap};

use repeval_core::text::excerpt;
use repeval_core::{
    Cause, Ending, Family, Finding, Gate, Layer, OutputMode, Reply, Stop, Task, ToolRecord,
    Transcript, Verifier, Word,
};
use serde_json::Value;

use crate::expression::{Expression, to_cel};
use crate::{Contract, Contracts, Judgement, Scope, decision};

/// A verifier, compiled.
pub struct Scorer {
    pub(crate) verifier: Verifier,
    /// By their source text.
    pub(crate) expressions: HashMap<String, Expression>,
    decision_always_applies: bool,
    /// Of the functions' parameters.
    pub(crate) contracts: Contracts,
}

/// What a transcript is judged against.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub family: &'a Family,
    pub task: &'a Task,
    pub contract: &'a Contract,
}

impl Scorer {
    pub fn new(verifier: Verifier) -> Result<Self, String> {
        let own_decisions = verifier
            .families
            .values()
            .filter_map(|family| family.decisions.as_ref())
            .flatten();
        let conditions = verifier
            .decisions
            .iter()
            .chain(own_decisions)
            .map(|decision| &decision.when);
        let rules = verifier
            .rules
            .iter()
            .flat_map(|rule| rule.when.iter().chain([&rule.assert]));
        let compile = |source: &String| {
            Ok((
                source.clone(),
                Expression::compile(source, Scope::Verifier)?,
            ))
        };
        let expressions = conditions
            .chain(rules)
            .map(compile)
            .collect::<Result<_, String>>()?;
        Ok(Self {
            verifier,
            expressions,
            decision_always_applies: false,
            contracts: Contracts::default(),
        })
    }

    /// For outputs that come without tasks: each must state some declared decision, and keep to it.
    pub fn without_tasks(self) -> Self {
        Self {
            decision_always_applies: true,
            ..self
        }
    }

    pub fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    /// Depends on the task and the verifier, never on the reply.
    pub fn layers(&self, family: &Family, task: &Task) -> BTreeSet<Layer> {
        let name = &family.name;
        let applies = |layer: &Layer| match layer {
            Layer::Structure => true,
            Layer::Semantics => {
                task.labels.expect.is_some()
                    || self
                        .verifier
                        .fields_of(name)
                        .iter()
                        .any(|check| !check.grounded.is_empty() || check.cites_documents)
                    || self
                        .verifier
                        .rules_of(name)
                        .any(|rule| rule.layer == *layer)
                    || self
                        .verifier
                        .commands_of(name)
                        .any(|(_, command)| command.layer == *layer)
            }
            Layer::Decision => {
                task.labels.decision.is_some()
                    || (self.decision_always_applies
                        && !self.verifier.decisions_of(name).is_empty())
            }
            Layer::Protocol => {
                !family.tools.is_empty()
                    || family.deliver.is_some()
                    || !task.extras.functions.is_empty()
            }
        };
        Layer::all().filter(applies).collect()
    }

    /// Everything but the verifier's commands, whose findings the caller adds.
    pub fn judge(&self, case: Case<'_>, transcript: &Transcript) -> Judgement<'_> {
        let mut judgement =
            Judgement::new(&self.verifier.tolerate, self.layers(case.family, case.task));
        let reply = match &transcript.ending {
            Ending::Reply(reply) if reply.is_whole() => reply,
            Ending::Reply(reply) => return self.judge_stop(case, reply, judgement),
            Ending::Error { cause, message } => {
                judgement.unscored.extend(Layer::all());
                judgement.add([Finding::new(*cause, "", message)]);
                return judgement;
            }
        };
        if transcript.mode == OutputMode::ToolCalls {
            self.judge_calls(case, reply, &mut judgement);
            return judgement;
        }
        // A trial that ended in a call which could not be answered has a fault of protocol, and no output to judge.
        let ends_in_call = reply.work_calls(transcript.mode).next().is_some()
            && reply.answer(transcript.mode).trim().is_empty();
        if transcript
            .tool_calls
            .iter()
            .any(|record| record.gate == Gate::TurnLimit)
            || (ends_in_call && judgement.applies(Layer::Protocol))
        {
            judgement.unscored.extend(Layer::all());
        } else {
            self.judge_structure(case, transcript, reply, &mut judgement);
            self.judge_content(case, &transcript.tool_calls, &mut judgement);
        }
        self.judge_protocol(case, &transcript.tool_calls, &mut judgement);
        judgement
    }

    /// A reply that did not run to its end: its text is no evidence of how the model formats.
    fn judge_stop<'a>(
        &self,
        case: Case<'_>,
        reply: &Reply,
        mut judgement: Judgement<'a>,
    ) -> Judgement<'a> {
        judgement.unscored.extend(Layer::all());
        let said = if reply.text.is_empty() {
            String::new()
        } else {
            format!(": {}", excerpt(&reply.text, 200))
        };
        match reply.stop {
            Stop::Refusal => {
                judgement.add([Finding::new(
                    Cause::ProviderRefusal,
                    "",
                    format!("the provider signalled a refusal{said}"),
                )]);
                let branches = self.verifier.decisions_of(&case.family.name);
                let expected = case.task.labels.decision.as_deref();
                let refusals = || {
                    branches
                        .iter()
                        .filter(|branch| branch.refusal)
                        .map(|branch| branch.name.as_str())
                };
                let stated = refusals()
                    .find(|name| Some(*name) == expected)
                    .or(refusals().next())
                    .unwrap_or("refuse");
                judgement.add(expected.and_then(|expected| {
                    decision::compare(Some((stated, true)), expected, branches)
                }));
                judgement.stated_decision = Some(stated.to_owned());
                judgement.unscored.remove(&Layer::Decision);
            }
            Stop::Filtered => {
                let filter = reply.raw_stop.as_deref().unwrap_or("content filter");
                judgement.add([Finding::new(
                    Cause::ContentFilter,
                    "",
                    format!("the provider withheld the reply ({filter})"),
                )]);
            }
            _ => {
                let spent = match reply.usage {
                    Some(usage) if usage.reasoning_tokens > 0 => {
                        format!(
                            " after {} tokens, {} of them reasoning",
                            usage.output_tokens, usage.reasoning_tokens
                        )
                    }
                    Some(usage) => format!(" after {} tokens", usage.output_tokens),
                    None => String::new(),
                };
                judgement.add([Finding::new(
                    Cause::Truncated,
                    "",
                    format!("the reply was cut off{spent}"),
                )]);
            }
        }
        judgement
    }
}

pub(crate) fn variables<'a>(
    case: Case<'a>,
    output: &'a Value,
    tool_calls: &'a [ToolRecord],
) -> impl Fn(&str) -> cel::Value + 'a {
    move |name| match name {
        "output" => to_cel(output, Some(&case.contract.shape())),
        "input" => to_cel(&case.task.input, None),
        "expect" => to_cel(
            case.task.labels.expect.as_ref().unwrap_or(&Value::Null),
            Some(&case.contract.shape()),
        ),
        "task" => to_cel(&case.task.to_json(), None),
        _ => to_cel(&tool_calls.iter().map(ToolRecord::to_json).collect(), None),
    }
}
