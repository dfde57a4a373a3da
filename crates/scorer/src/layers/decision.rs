//! Finds the decision that a reply states, and holds it against the one that the task expects.

use repeval_core::{Cause, Decision, Finding, Layer, Transcript};
use serde_json::Value;

use crate::expression::Bindings;
use crate::{Case, Judgement, Scorer};

/// What a provider's refusal states where the verifier has no branch for refusals.
const DEFAULT_REFUSAL: &str = "refuse";

/// The decision that a reply states.
#[derive(Clone, Copy)]
struct Stated<'a> {
    name: &'a str,
    is_refusal: bool,
}

impl Scorer {
    /// The first branch whose `when` holds.
    pub(super) fn stated_branch(
        &self,
        case: Case<'_>,
        output: &Value,
        transcript: &Transcript,
        judgement: &mut Judgement<'_>,
    ) -> Option<&Decision> {
        if !self.can_decide(case) {
            return None;
        }
        let mut bindings = Bindings::of_output(case, output, &self.keys_read, transcript);
        for branch in self.verifier.decisions_of(&case.family.name) {
            match self.expressions[&branch.when].test(&mut bindings) {
                Ok(true) => return Some(branch),
                Ok(false) => {}
                // A broken output may lack what one `when` reads, and yet meet the next.
                Err(_) if judgement.breaks_schema => {}
                Err(error) => {
                    let message =
                        format!("the `when` of this decision could not be evaluated: {error}");
                    judgement.could_not_check(Layer::Decision, &branch.name, &message);
                    return None;
                }
            }
        }
        None
    }

    pub(super) fn judge_decision(
        &self,
        case: Case<'_>,
        branch: Option<&Decision>,
        judgement: &mut Judgement<'_>,
    ) {
        judgement.stated_decision = branch.map(|branch| branch.name.clone());
        if judgement.unscored.contains(&Layer::Decision) {
            return;
        }
        let Some(branch) = branch else {
            judgement.add([no_decision(case)]);
            return;
        };
        let stated = Stated {
            name: &branch.name,
            is_refusal: branch.refusal,
        };
        if let Some(fault) = self.wrong_decision(case, stated) {
            judgement.add([fault]);
        }
    }

    /// Judges a refusal that the provider signalled as if the output had stated one.
    pub(super) fn judge_refusal(&self, case: Case<'_>, judgement: &mut Judgement<'_>) {
        let stated = Stated {
            name: self.refusal_name(case),
            is_refusal: true,
        };
        if let Some(fault) = self.wrong_decision(case, stated) {
            judgement.add([fault]);
        }
        judgement.stated_decision = Some(stated.name.to_owned());
    }

    /// A provider does not say which refusal it means, so the expected one is preferred.
    fn refusal_name(&self, case: Case<'_>) -> &str {
        let expected = case.task.labels.decision.as_deref();
        let branches = self.verifier.decisions_of(&case.family.name);
        let mut refusals = branches
            .iter()
            .filter(|branch| branch.refusal)
            .map(|branch| branch.name.as_str());
        let first = refusals.clone().next().unwrap_or(DEFAULT_REFUSAL);
        refusals
            .find(|name| Some(*name) == expected)
            .unwrap_or(first)
    }

    fn wrong_decision(&self, case: Case<'_>, stated: Stated<'_>) -> Option<Finding> {
        let expected = case.task.labels.decision.as_deref()?;
        if stated.name == expected {
            return None;
        }
        let branches = self.verifier.decisions_of(&case.family.name);
        let should_refuse = branches
            .iter()
            .any(|branch| branch.name == expected && branch.refusal);
        let cause = if stated.is_refusal == should_refuse {
            Cause::WrongDecision
        } else if should_refuse {
            Cause::MissedRefusal
        } else {
            Cause::UnnecessaryRefusal
        };
        let message = format!(
            "expected `{expected}`, but the decision was `{}`",
            stated.name
        );
        Some(Finding::new(cause, "", message))
    }
}

fn no_decision(case: Case<'_>) -> Finding {
    let label = case.task.labels.decision.as_deref();
    let expected = label.unwrap_or("any declared decision");
    let message = format!("expected `{expected}`, but the output matches no declared decision");
    Finding::new(Cause::NoDecision, "", message)
}
