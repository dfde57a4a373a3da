//! Takes one trial through the four layers.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{
    Cause, Ending, Family, Finding, Gate, Layer, OutputMode, Repair, Reply, ReplyForm, Task,
    Transcript, Verifier, Word,
};

use crate::evidence::needs_a_source;
use crate::expression::{Expression, KeysRead};
use crate::{Contract, Contracts, ExpressionError, Judgement, Scope};

/// A verifier, compiled.
pub struct Scorer {
    pub(crate) verifier: Verifier,
    /// By their source text.
    pub(crate) expressions: HashMap<String, Expression>,
    pub(crate) keys_read: KeysRead,
    /// The schemas of the functions' parameters, under `tool_calls`.
    pub(crate) parameter_contracts: Contracts,
    decision_always_applies: bool,
}

/// What a transcript is judged against.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub family: &'a Family,
    pub task: &'a Task,
    pub contract: &'a Contract,
    pub form: ReplyForm<'a>,
}

impl Scorer {
    pub fn new(verifier: Verifier) -> Result<Self, ExpressionError> {
        let mut expressions = HashMap::new();
        for source in expression_sources(&verifier) {
            let expression = Expression::compile(source, Scope::Verifier)?;
            expressions.insert(source.to_owned(), expression);
        }
        Ok(Self {
            verifier,
            keys_read: KeysRead::by(expressions.values()),
            expressions,
            parameter_contracts: Contracts::default(),
            decision_always_applies: false,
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

    /// The layers that apply. They depend on the task and the verifier, never on the reply.
    pub fn layers(&self, family: &Family, task: &Task) -> BTreeSet<Layer> {
        Layer::all()
            .filter(|layer| match layer {
                Layer::Structure => true,
                Layer::Semantics => self.semantics_applies(family, task),
                Layer::Decision => self.decision_applies(family, task),
                Layer::Protocol => protocol_applies(family, task),
            })
            .collect()
    }

    /// Everything but the verifier's commands, whose findings the caller adds.
    pub fn judge(&self, case: Case<'_>, transcript: &Transcript) -> Judgement<'_> {
        match &transcript.imported {
            Some(imported) => self.judge_imported(case, transcript, imported),
            None => self.judge_transcript(case, transcript),
        }
    }

    pub(crate) fn judge_transcript(
        &self,
        case: Case<'_>,
        transcript: &Transcript,
    ) -> Judgement<'_> {
        let narrowed_task = case.narrowed_task();
        let task = narrowed_task.as_ref().unwrap_or(case.task);
        let case = Case { task, ..case };
        let mut layers = self.layers(case.family, case.task);
        self.narrow_layers(case, &mut layers);
        let mut judgement = Judgement::new(&self.verifier.tolerate, layers);
        match &transcript.ending {
            Ending::Error { cause, message } => {
                judgement.unscored.extend(Layer::all());
                judgement.add([Finding::new(*cause, "", message)]);
            }
            Ending::Reply(reply) if !reply.is_whole() => {
                self.judge_stop(case, reply, &mut judgement);
            }
            Ending::Reply(reply) if transcript.mode == OutputMode::ToolCalls => {
                self.judge_calls(
                    case,
                    transcript,
                    &case.with_written_calls(reply),
                    &mut judgement,
                );
                self.judge_providers_report(reply, &mut judgement);
            }
            Ending::Reply(reply) => self.judge_answer(case, transcript, reply, &mut judgement),
        }
        self.count_unmet_labels(case, &mut judgement);
        for score in self.verifier.scores_of(&case.family.name) {
            if !judgement.grading.scores.contains_key(&score.name)
                && self.can_evaluate(case, &score.value)
            {
                judgement.grading.scores.insert(score.name.clone(), None);
            }
        }
        judgement
    }

    /// The usual case: a whole reply that should hold one JSON value.
    fn judge_answer<'a>(
        &'a self,
        case: Case<'_>,
        transcript: &Transcript,
        reply: &Reply,
        judgement: &mut Judgement<'a>,
    ) {
        let records = &transcript.tool_calls;
        let is_out_of_turns = records.iter().any(|record| record.gate == Gate::TurnLimit);
        // An application's calls wait for nothing, so there it is the output that is missing.
        let has_passed = records.last().is_some_and(|last| last.gate == Gate::Passed);
        let awaits_a_tool = judgement.applies(Layer::Protocol)
            && only_calls_tools(reply, transcript.mode)
            && !has_passed;
        if is_out_of_turns || awaits_a_tool {
            // The last call could not be answered: a fault of protocol, with no output to judge.
            judgement.unscored.extend(Layer::all());
        } else {
            self.judge_structure(case, transcript, reply, judgement);
            self.judge_content(case, transcript, judgement);
        }
        self.judge_providers_report(reply, judgement);
        self.judge_protocol(case, records, judgement);
    }

    /// A reply that the provider calls malformed reaches no product, whatever can be read of it.
    fn judge_providers_report(&self, reply: &Reply, judgement: &mut Judgement<'_>) {
        if !reply.malformed {
            return;
        }
        // This keeps the trial from succeeding even where `schema_other` is tolerated.
        judgement.unscored.insert(Layer::Structure);
        let is_explained = judgement
            .findings
            .iter()
            .any(|finding| finding.layer == Some(Layer::Structure) && self.is_lasting(finding));
        if !is_explained {
            let message = "the provider reported that what the model wrote was malformed";
            judgement.add([Finding::new(Cause::SchemaOther, "", message)]);
        }
    }

    /// A fault that is tolerated, or mended without the model, excuses no check: the trial could
    /// then succeed without it.
    pub(crate) fn breaks_schema(&self, faults: &[Finding]) -> bool {
        faults.iter().any(|fault| self.is_lasting(fault))
    }

    fn is_lasting(&self, fault: &Finding) -> bool {
        fault.cause.repair() != Repair::Free && !self.verifier.tolerate.contains(&fault.cause)
    }

    fn semantics_applies(&self, family: &Family, task: &Task) -> bool {
        let checks = self.verifier.fields_of(&family.name);
        let checks_evidence = checks.iter().any(needs_a_source);
        task.labels.expect.is_some()
            || checks_evidence
            || self
                .layers_of_checks(&family.name)
                .any(|layer| layer == Layer::Semantics)
    }

    fn decision_applies(&self, family: &Family, task: &Task) -> bool {
        if task.labels.decision.is_some() {
            return true;
        }
        self.decision_always_applies && !self.verifier.decisions_of(&family.name).is_empty()
    }

    /// The layer of each rule and each command that the verifier has for `family`.
    pub(crate) fn layers_of_checks(&self, family: &str) -> impl Iterator<Item = Layer> {
        let rules = self.verifier.rules_of(family);
        let commands = self.verifier.commands_of(family);
        rules
            .map(|rule| rule.layer)
            .chain(commands.map(|(_, command)| command.layer))
    }
}

/// Every expression in the verifier: those of its decisions, of its rules, and of its scores.
fn expression_sources(verifier: &Verifier) -> Vec<&str> {
    let family_decisions = verifier
        .families
        .values()
        .filter_map(|family| family.decisions.as_ref())
        .flatten();
    let mut sources = Vec::new();
    for decision in verifier.decisions.iter().chain(family_decisions) {
        sources.push(decision.when.as_str());
    }
    for rule in &verifier.rules {
        if let Some(when) = &rule.when {
            sources.push(when);
        }
        sources.push(&rule.assert);
    }
    sources.extend(verifier.scores.iter().map(|score| score.value.as_str()));
    sources
}

fn protocol_applies(family: &Family, task: &Task) -> bool {
    !family.tools.is_empty() || family.deliver.is_some() || !task.extras.functions.is_empty()
}

fn only_calls_tools(reply: &Reply, mode: OutputMode) -> bool {
    reply.work_calls(mode).next().is_some() && reply.answer(mode).trim().is_empty()
}
