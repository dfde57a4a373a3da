//! Takes one trial through the four layers.

use std::collections::{BTreeSet, HashMap};

use repeval_core::text::excerpt;
use repeval_core::{
    ANSWER_TOOL, Cause, Decision, Ending, Family, Finding, Gate, Label, Layer, OutputMode, Reply, Stop, Task,
    ToolRecord, Transcript, Verifier, Word, pointer,
};
use serde_json::Value;

use crate::expression::{Bindings, Expression, to_cel};
use crate::extract::{Extraction, extract};
use crate::gate::{Deliverable, summarize};
use crate::{Contract, Contracts, Judgement, Scope, calls, decision, evidence, labels, protocol};

/// A verifier, compiled.
pub struct Scorer {
    verifier: Verifier,
    /// By their source text.
    expressions: HashMap<String, Expression>,
    decision_always_applies: bool,
    /// Of the functions' parameters.
    contracts: Contracts,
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
        let own_decisions = verifier.families.values().filter_map(|family| family.decisions.as_ref()).flatten();
        let conditions = verifier.decisions.iter().chain(own_decisions).map(|decision| &decision.when);
        let rules = verifier.rules.iter().flat_map(|rule| rule.when.iter().chain([&rule.assert]));
        let compile = |source: &String| Ok((source.clone(), Expression::compile(source, Scope::Verifier)?));
        let expressions = conditions.chain(rules).map(compile).collect::<Result<_, String>>()?;
        Ok(Self { verifier, expressions, decision_always_applies: false, contracts: Contracts::default() })
    }

    /// For outputs that come without tasks: each must state some declared decision, and keep to it.
    pub fn without_tasks(self) -> Self {
        Self { decision_always_applies: true, ..self }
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
                    || self.verifier.rules_of(name).any(|rule| rule.layer == *layer)
                    || self.verifier.commands_of(name).any(|(_, command)| command.layer == *layer)
            }
            Layer::Decision => {
                task.labels.decision.is_some()
                    || (self.decision_always_applies && !self.verifier.decisions_of(name).is_empty())
            }
            Layer::Protocol => {
                !family.tools.is_empty() || family.deliver.is_some() || !task.extras.functions.is_empty()
            }
        };
        Layer::all().filter(applies).collect()
    }

    /// Everything but the verifier's commands, whose findings the caller adds.
    pub fn judge(&self, case: Case<'_>, transcript: &Transcript) -> Judgement<'_> {
        let mut judgement = Judgement::new(&self.verifier.tolerate, self.layers(case.family, case.task));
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
        let ends_in_call =
            reply.work_calls(transcript.mode).next().is_some() && reply.answer(transcript.mode).trim().is_empty();
        if transcript.tool_calls.iter().any(|record| record.gate == Gate::TurnLimit)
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

    /// The final output as a product would hand it on: only valid JSON, in no wrapper but a tolerated one.
    pub fn deliverable(&self, contract: &Contract, reply: &Reply, mode: OutputMode) -> Deliverable {
        let Extraction { output, mut findings } = find_output(contract, reply.answer(mode));
        findings.retain(|finding| !(finding.cause.is_wrapper() && self.verifier.tolerate.contains(&finding.cause)));
        let Some(output) = output.filter(|_| findings.is_empty()) else {
            return Deliverable {
                text: reply.answer(mode).to_owned(),
                fault: Some((Gate::Unparsable, summarize(&findings))),
            };
        };
        let faults = contract.findings(&output.value);
        Deliverable {
            text: output.text.to_owned(),
            fault: (!faults.is_empty()).then(|| (Gate::Invalid, summarize(&faults))),
        }
    }

    /// A reply that did not run to its end: its text is no evidence of how the model formats.
    fn judge_stop<'a>(&self, case: Case<'_>, reply: &Reply, mut judgement: Judgement<'a>) -> Judgement<'a> {
        judgement.unscored.extend(Layer::all());
        let said = if reply.text.is_empty() { String::new() } else { format!(": {}", excerpt(&reply.text, 200)) };
        match reply.stop {
            Stop::Refusal => {
                judgement.add([Finding::new(
                    Cause::ProviderRefusal,
                    "",
                    format!("the provider signalled a refusal{said}"),
                )]);
                let branches = self.verifier.decisions_of(&case.family.name);
                let expected = case.task.labels.decision.as_deref();
                let refusals = || branches.iter().filter(|branch| branch.refusal).map(|branch| branch.name.as_str());
                let stated = refusals().find(|name| Some(*name) == expected).or(refusals().next()).unwrap_or("refuse");
                judgement
                    .add(expected.and_then(|expected| decision::compare(Some((stated, true)), expected, branches)));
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
                        format!(" after {} tokens, {} of them reasoning", usage.output_tokens, usage.reasoning_tokens)
                    }
                    Some(usage) => format!(" after {} tokens", usage.output_tokens),
                    None => String::new(),
                };
                judgement.add([Finding::new(Cause::Truncated, "", format!("the reply was cut off{spent}"))]);
            }
        }
        judgement
    }

    /// Structure is the arguments' shape, protocol is which calls were made, and semantics is the arguments' values.
    fn judge_calls<'a>(&'a self, case: Case<'_>, reply: &Reply, judgement: &mut Judgement<'a>) {
        let (output, faults) = calls::read(&reply.tool_calls, &case.task.extras.functions, &self.contracts);
        judgement.breaks_schema = !faults.is_empty();
        judgement.add(faults.iter().cloned());
        if reply.malformed && faults.is_empty() {
            judgement.add([Finding::new(
                Cause::SchemaOther,
                "",
                "the provider reported a call that it could not read",
            )]);
        }
        let branch = self.stated_branch(case, &output, &[], judgement);
        self.judge_decision(case, branch, judgement);
        (judgement.output_text, judgement.output) = (Some(output.to_string()), Some(output));
        self.judge_content(case, &[], judgement);
        // One fault counts once, and what was not called, or cannot be read, has no values to judge.
        let is_counted = |finding: &Finding| {
            faults.iter().any(|fault| match fault.cause {
                Cause::UnknownTool => finding.cause == Cause::ExtraCall && finding.path == fault.path,
                Cause::NotJson => finding.cause == Cause::WrongValue && finding.path == fault.path,
                _ => false,
            })
        };
        judgement.findings.retain(|finding| !is_counted(finding));
        if judgement.findings.iter().any(|finding| matches!(finding.cause, Cause::MissingCall | Cause::NotJson)) {
            judgement.unscored.insert(Layer::Semantics);
        }
    }

    fn judge_decision(&self, case: Case<'_>, branch: Option<&Decision>, judgement: &mut Judgement<'_>) {
        let branches = self.verifier.decisions_of(&case.family.name);
        let stated = branch.map(|branch| (branch.name.as_str(), branch.refusal));
        let expected = case.task.labels.decision.as_deref().or(stated.is_none().then_some("any declared decision"));
        if !judgement.unscored.contains(&Layer::Decision) {
            judgement.add(expected.and_then(|expected| decision::compare(stated, expected, branches)));
        }
        judgement.stated_decision = branch.map(|branch| branch.name.clone());
    }

    /// Also finds the stated decision, since filler is a fault of structure only under its branch.
    fn judge_structure(&self, case: Case<'_>, transcript: &Transcript, reply: &Reply, judgement: &mut Judgement<'_>) {
        let Extraction { output, findings } = find_output(case.contract, reply.answer(transcript.mode));
        judgement.add(answer_call_fault(reply, transcript.mode));
        judgement.add(findings);
        let Some(output) = output else { return };
        let mut value = output.value;
        let mut violations = case.contract.violations(&value);
        judgement.breaks_schema = !violations.is_empty();
        for violation in &mut violations {
            if let Some((listed, given)) = violation.listed.take().zip(value.pointer_mut(&violation.finding.path)) {
                *given = listed;
            }
        }

        let branch = self.stated_branch(case, &value, &transcript.tool_calls, judgement);
        let settled = branch.map(|branch| decision::settle_branch(branch, &mut value)).unwrap_or_default();
        let is_filler = |path: &str| {
            settled
                .iter()
                .any(|finding| finding.cause == Cause::PlaceholderValue && pointer::is_within(path, &finding.path))
        };
        judgement
            .add(violations.into_iter().map(|violation| violation.finding).filter(|finding| !is_filler(&finding.path)));
        judgement.add(settled);
        if reply.malformed && judgement.findings.is_empty() {
            let message = "the provider reported that the output broke the schema it was sent";
            judgement.add([Finding::new(Cause::SchemaOther, "", message)]);
        }
        self.judge_decision(case, branch, judgement);
        let confidence = self.verifier.confidence.as_ref().and_then(|field| value.pointer(field)?.as_f64());
        judgement.confidence = confidence.filter(|confidence| (0.0..=1.0).contains(confidence));
        judgement.output_text = Some(output.text.to_owned());
        judgement.output_is_reply = output.text == reply.text;
        judgement.output = Some(value);
    }

    fn stated_branch(
        &self,
        case: Case<'_>,
        output: &Value,
        tool_calls: &[ToolRecord],
        judgement: &mut Judgement<'_>,
    ) -> Option<&Decision> {
        let provide = variables(case, output, tool_calls);
        let mut bindings = Bindings::new(&provide);
        for branch in self.verifier.decisions_of(&case.family.name) {
            match self.expressions[&branch.when].test(&mut bindings) {
                Ok(true) => return Some(branch),
                Err(error) if !judgement.breaks_schema => {
                    let error = format!("the `when` of this decision could not be evaluated: {error}");
                    judgement.could_not_check(Layer::Decision, &branch.name, &error);
                    return None;
                }
                _ => {}
            }
        }
        None
    }

    /// Labels, grounding and rules.
    fn judge_content<'a>(&'a self, case: Case<'_>, tool_calls: &[ToolRecord], judgement: &mut Judgement<'a>) {
        let family = &case.family.name;
        let Some(output) = judgement.output.take() else {
            judgement.unscored.extend([Layer::Semantics, Layer::Decision]);
            judgement.unscored.extend(self.verifier.rules_of(family).map(|rule| rule.layer));
            judgement.unscored.extend(self.verifier.commands_of(family).map(|(_, command)| command.layer));
            return;
        };
        let checks = self.verifier.fields_of(family);
        match case.task.labels.expect.as_ref().map(Label::parse) {
            Some(Ok(label)) => {
                let label = if case.family.skip_unknown_labels {
                    labels::known_part(label, &case.contract.shape())
                } else {
                    Some(label)
                };
                let outcome = match (&label, &output) {
                    (Some(Label::List(wanted)), Value::Array(calls)) if !case.task.extras.functions.is_empty() => {
                        labels::compare_calls(wanted, calls, checks)
                    }
                    (Some(label), _) => labels::compare(label, &output, checks),
                    (None, _) => labels::Outcome::default(),
                };
                judgement.fields = outcome.tally();
                judgement.add(outcome.findings);
            }
            Some(Err(error)) => judgement.could_not_check(Layer::Semantics, "expect", &error),
            None => {}
        }
        for check in checks {
            judgement.add(evidence::ungrounded(check, &output, case.task, tool_calls));
            judgement.add(evidence::invented(check, &output, case.task, tool_calls));
        }
        self.apply_rules(case, &output, tool_calls, judgement);
        judgement.output = Some(output);
    }

    fn apply_rules<'a>(
        &'a self,
        case: Case<'_>,
        output: &Value,
        tool_calls: &[ToolRecord],
        judgement: &mut Judgement<'a>,
    ) {
        let provide = variables(case, output, tool_calls);
        let mut bindings = Bindings::new(&provide);
        for rule in self.verifier.rules_of(&case.family.name) {
            if !judgement.applies(rule.layer) {
                continue;
            }
            let outcome = match rule.when.as_ref().map_or(Ok(true), |when| self.expressions[when].test(&mut bindings)) {
                Ok(false) => continue,
                Err(_) if judgement.breaks_schema => continue,
                Err(error) => Err(error),
                Ok(true) => {
                    judgement.rules_applied.push(&rule.name);
                    self.expressions[&rule.assert].test(&mut bindings)
                }
            };
            match outcome {
                Ok(true) => {}
                Ok(false) => {
                    let message = format!("`{}` does not hold: {}", rule.name, excerpt(rule.assert.trim(), 200));
                    judgement
                        .add([Finding::new(Cause::Rule, &rule.path, message).in_layer(rule.layer).of_rule(&rule.name)]);
                }
                Err(error) => {
                    judgement.could_not_check(
                        rule.layer,
                        &rule.name,
                        &format!("the rule could not be evaluated: {error}"),
                    );
                }
            }
        }
    }

    fn judge_protocol(&self, case: Case<'_>, records: &[ToolRecord], judgement: &mut Judgement<'_>) {
        judgement.add(protocol::stopped_calls(records));
        if records.iter().any(|record| record.gate == Gate::RuleError) {
            judgement.unscored.insert(Layer::Protocol);
        }
        let unsent = |record: &&ToolRecord| record.delivery && matches!(record.gate, Gate::Unparsable | Gate::Invalid);
        if let Some(record) = records.iter().find(unsent) {
            // A fault that structure has already counted is not counted again.
            if judgement.findings.iter().any(|finding| finding.layer == Some(Layer::Structure)) {
                judgement.unscored.insert(Layer::Protocol);
            } else {
                judgement.add([protocol::stopped(Cause::BadArguments, record)]);
            }
        }
        for (tool, wanted) in self.verifier.calls_of(&case.family.name) {
            if !case.task.tools_withheld && case.family.tools.contains(tool) {
                judgement.add(protocol::miscounted(tool, *wanted, records));
            }
        }
    }
}

fn find_output<'a>(contract: &Contract, text: &'a str) -> Extraction<'a> {
    extract(text, &|value| contract.shape().allows_kind_of(value))
}

fn answer_call_fault(reply: &Reply, mode: OutputMode) -> Option<Finding> {
    let (cause, message) = match reply.answer_calls(mode).count() {
        0 if mode == OutputMode::StrictTool => (Cause::MissingCall, "was not called; the reply's text was judged"),
        2.. => (Cause::RepeatedCall, "was called more than once; the first call was judged"),
        _ => return None,
    };
    Some(Finding::new(cause, "", format!("`{ANSWER_TOOL}` {message}")).in_layer(Layer::Structure))
}

fn variables<'a>(case: Case<'a>, output: &'a Value, tool_calls: &'a [ToolRecord]) -> impl Fn(&str) -> cel::Value + 'a {
    move |name| match name {
        "output" => to_cel(output, Some(&case.contract.shape())),
        "input" => to_cel(&case.task.input, None),
        "expect" => to_cel(case.task.labels.expect.as_ref().unwrap_or(&Value::Null), Some(&case.contract.shape())),
        "task" => to_cel(&case.task.to_json(), None),
        _ => to_cel(&tool_calls.iter().map(ToolRecord::to_json).collect(), None),
    }
}
