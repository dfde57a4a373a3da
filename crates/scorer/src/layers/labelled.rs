//! Holds an output against the task's `expect`, for its findings and its grades.

use repeval_core::{Label, LabelError, Layer};
use serde_json::Value;

use crate::labels::{Root, Terms};
use crate::{Case, Judgement, Scorer, labels};

impl Scorer {
    pub(super) fn judge_labels(
        &self,
        case: Case<'_>,
        output: &Value,
        judgement: &mut Judgement<'_>,
    ) {
        match label_of(case) {
            Ok(Some(label)) => self.compare(case, &label, Some(output), judgement),
            Ok(None) => {}
            Err(error) => judgement.could_not_check(Layer::Semantics, "expect", &error.to_string()),
        }
    }

    /// A trial that was never compared with its label still counts for every value that it wants.
    pub(crate) fn count_unmet_labels(&self, case: Case<'_>, judgement: &mut Judgement<'_>) {
        if judgement.grading.marked.is_some() {
            return;
        }
        if let Ok(Some(label)) = label_of(case) {
            self.compare(case, &label, None, judgement);
        }
    }

    fn compare(
        &self,
        case: Case<'_>,
        label: &Label<'_>,
        output: Option<&Value>,
        judgement: &mut Judgement<'_>,
    ) {
        let calls_are_the_answer = !case.task.extras.functions.is_empty();
        let root = if calls_are_the_answer {
            self.compile_wanted(case, label, judgement);
            Root::Calls(&judgement.parameters)
        } else {
            Root::Output(case.contract)
        };
        let terms = Terms {
            checks: self.verifier.fields_of(&case.family.name),
            defaulted: &judgement.defaulted,
            unlabelled: self.verifier.unlabelled,
        };
        let vote = self.verifier.vote.as_deref();
        let held = match output {
            Some(output) => labels::compare(label, output, terms, root, vote),
            None => Ok(labels::unmet(label, terms, root, vote)),
        };
        match held {
            Ok(held) => {
                judgement.add(held.findings);
                judgement.grading.marked = Some(held.marked);
                judgement.grading.vote = held.vote;
                judgement.grading.calls_are_the_answer = calls_are_the_answer;
            }
            Err(error) => judgement.give_up("expect", &error.to_string()),
        }
    }

    /// The parameters of a function that was not called still tell which arguments are classes.
    fn compile_wanted(&self, case: Case<'_>, label: &Label<'_>, judgement: &mut Judgement<'_>) {
        let Label::List(calls) = label else {
            return;
        };
        for name in calls.iter().filter_map(labels::wanted_function) {
            let mut specs = case.task.extras.functions.iter().map(|each| &each.spec);
            if !judgement.parameters.contains_key(name)
                && let Some(spec) = specs.find(|spec| spec.name == name)
                && let Ok(contract) = self.parameter_contracts.of_value(&spec.parameters)
            {
                judgement.parameters.insert(name.to_owned(), contract);
            }
        }
    }
}

/// The part of the task's `expect` that is judged under this condition, if there is any.
fn label_of(case: Case<'_>) -> Result<Option<Label<'_>>, LabelError> {
    let Some(expect) = &case.task.labels.expect else {
        return Ok(None);
    };
    let label = Label::parse(expect)?;
    if case.family.skip_unknown_labels {
        return Ok(labels::known_part(label, &case.contract.shape()));
    }
    Ok(Some(label))
}
