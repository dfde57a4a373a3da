//! Judges the form of a reply, and leaves its output in the judgement for the later layers.

use repeval_core::{ANSWER_TOOL, Cause, Finding, Layer, OutputMode, Reply, Transcript, pointer};
use serde_json::Value;

use super::placeholders::settle_branch;
use crate::extract::{Output, extract_for};
use crate::{Case, Judgement, Scorer};

impl Scorer {
    /// Also judges the decision, since filler is a fault of structure only under the stated branch.
    pub(crate) fn judge_structure(
        &self,
        case: Case<'_>,
        transcript: &Transcript,
        reply: &Reply,
        judgement: &mut Judgement<'_>,
    ) {
        if let Some(fault) = answer_call_fault(reply, transcript.mode) {
            judgement.add([fault]);
        }
        let answer = reply.answer(transcript.mode);
        let extraction = match case.form.text_at {
            Some(_) => self.read_text_answer(case, answer),
            None => extract_for(case.contract, answer),
        };
        judgement.add(extraction.findings);
        let Some(Output { text, mut value }) = extraction.output else {
            return;
        };

        let mut violations = case.contract.settle(&mut value);
        violations.retain(|violation| pointer::is_within(&violation.path, case.form.place()));
        judgement.breaks_schema = self.breaks_schema(&violations);
        if self.verifier.apply_defaults && case.form.text_at.is_none() {
            judgement.fill_defaults(case.contract, &mut value, "");
        }
        let branch = self.stated_branch(case, &value, transcript, judgement);
        let mut branch_faults = match branch {
            Some(branch) => settle_branch(branch, &mut value),
            None => Vec::new(),
        };
        // Structure is judged on what was written, which a default was not.
        branch_faults.retain(|fault| {
            fault.cause != Cause::PlaceholderValue || !judgement.defaulted.covers(&fault.path)
        });
        // Filler is one fault, however much of the schema it breaks.
        violations.retain(|violation| !lies_in_filler(&violation.path, &branch_faults));
        violations.extend(branch_faults);
        judgement.breaks_schema &= self.breaks_schema(&violations);
        judgement.add(violations);
        self.judge_decision(case, branch, judgement);

        judgement.confidence = self.stated_confidence(&value);
        judgement.output_is_reply = text == reply.text;
        judgement.output_text = Some(text.into_owned());
        judgement.output = Some(value);
    }

    fn stated_confidence(&self, output: &Value) -> Option<f64> {
        let field = self.verifier.confidence.as_ref()?;
        let confidence = output.pointer(field)?.as_f64()?;
        (0.0..=1.0).contains(&confidence).then_some(confidence)
    }
}

fn lies_in_filler(path: &str, branch_faults: &[Finding]) -> bool {
    branch_faults
        .iter()
        .filter(|fault| fault.cause == Cause::PlaceholderValue)
        .any(|filler| pointer::is_within(path, &filler.path))
}

/// Under `strict_tool`, the answer must come in exactly one call.
fn answer_call_fault(reply: &Reply, mode: OutputMode) -> Option<Finding> {
    let calls = reply.answer_calls(mode).count();
    let finding = if calls == 0 && mode == OutputMode::StrictTool {
        let message = format!("`{ANSWER_TOOL}` was not called; the reply's text was judged");
        Finding::new(Cause::MissingCall, "", message)
    } else if calls > 1 {
        let message =
            format!("`{ANSWER_TOOL}` was called more than once; the first call was judged");
        Finding::new(Cause::RepeatedCall, "", message)
    } else {
        return None;
    };
    Some(finding.in_layer(Layer::Structure))
}
