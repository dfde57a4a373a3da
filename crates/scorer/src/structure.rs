//! Judges the form of a reply, and finds the decision that it states.

use repeval_core::{
    ANSWER_TOOL, Cause, Decision, Finding, Gate, Layer, OutputMode, Reply, ToolRecord, Transcript,
    pointer,
};
use serde_json::Value;

use crate::expression::Bindings;
use crate::extract::{Extraction, extract};
use crate::gate::{Deliverable, summarize};
use crate::scorer::variables;
use crate::{Case, Contract, Judgement, Scorer, decision};

impl Scorer {
    /// The final output as a product would hand it on: only valid JSON, in no wrapper but a tolerated one.
    pub fn deliverable(&self, contract: &Contract, reply: &Reply, mode: OutputMode) -> Deliverable {
        let Extraction {
            output,
            mut findings,
        } = find_output(contract, reply.answer(mode));
        findings.retain(|finding| {
            !(finding.cause.is_wrapper() && self.verifier.tolerate.contains(&finding.cause))
        });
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

    pub(crate) fn judge_decision(
        &self,
        case: Case<'_>,
        branch: Option<&Decision>,
        judgement: &mut Judgement<'_>,
    ) {
        let branches = self.verifier.decisions_of(&case.family.name);
        let stated = branch.map(|branch| (branch.name.as_str(), branch.refusal));
        let expected = case
            .task
            .labels
            .decision
            .as_deref()
            .or(stated.is_none().then_some("any declared decision"));
        if !judgement.unscored.contains(&Layer::Decision) {
            judgement
                .add(expected.and_then(|expected| decision::compare(stated, expected, branches)));
        }
        judgement.stated_decision = branch.map(|branch| branch.name.clone());
    }

    /// Also finds the stated decision, since filler is a fault of structure only under its branch.
    pub(crate) fn judge_structure(
        &self,
        case: Case<'_>,
        transcript: &Transcript,
        reply: &Reply,
        judgement: &mut Judgement<'_>,
    ) {
        let Extraction { output, findings } =
            find_output(case.contract, reply.answer(transcript.mode));
        judgement.add(answer_call_fault(reply, transcript.mode));
        judgement.add(findings);
        let Some(output) = output else { return };
        let mut value = output.value;
        let violations = case.contract.settle(&mut value);
        judgement.breaks_schema = !violations.is_empty();
        let branch = self.stated_branch(case, &value, &transcript.tool_calls, judgement);
        let settled = branch
            .map(|branch| decision::settle_branch(branch, &mut value))
            .unwrap_or_default();
        let is_filler = |path: &str| {
            settled.iter().any(|finding| {
                finding.cause == Cause::PlaceholderValue && pointer::is_within(path, &finding.path)
            })
        };
        judgement.add(
            violations
                .into_iter()
                .filter(|finding| !is_filler(&finding.path)),
        );
        judgement.add(settled);
        if reply.malformed && judgement.findings.is_empty() {
            let message = "the provider reported that the output broke the schema it was sent";
            judgement.add([Finding::new(Cause::SchemaOther, "", message)]);
        }
        self.judge_decision(case, branch, judgement);
        let confidence = self
            .verifier
            .confidence
            .as_ref()
            .and_then(|field| value.pointer(field)?.as_f64());
        judgement.confidence = confidence.filter(|confidence| (0.0..=1.0).contains(confidence));
        judgement.output_text = Some(output.text.to_owned());
        judgement.output_is_reply = output.text == reply.text;
        judgement.output = Some(value);
    }

    pub(crate) fn stated_branch(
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
                    let error =
                        format!("the `when` of this decision could not be evaluated: {error}");
                    judgement.could_not_check(Layer::Decision, &branch.name, &error);
                    return None;
                }
                _ => {}
            }
        }
        None
    }
}

fn find_output<'a>(contract: &Contract, text: &'a str) -> Extraction<'a> {
    extract(text, &|value| contract.shape().allows_kind_of(value))
}

fn answer_call_fault(reply: &Reply, mode: OutputMode) -> Option<Finding> {
    let (cause, message) = match reply.answer_calls(mode).count() {
        0 if mode == OutputMode::StrictTool => (
            Cause::MissingCall,
            "was not called; the reply's text was judged",
        ),
        2.. => (
            Cause::RepeatedCall,
            "was called more than once; the first call was judged",
        ),
        _ => return None,
    };
    Some(Finding::new(cause, "", format!("`{ANSWER_TOOL}` {message}")).in_layer(Layer::Structure))
}
