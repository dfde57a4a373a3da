//! Sorts failed trials into those that were wrong, only misshapen, or never answered.

use repeval_core::{Cause, Finding, Layer, Repair, Status, Verdict, Verdicts, pointer};
use repeval_storage::Outcome;
use serde::Serialize;

/// Every failed trial is one of these.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Failures {
    pub(crate) no_reply: u64,
    /// The provider refused the request, for its schema or its length, so the model wrote nothing.
    pub(crate) request_refused: u64,
    /// Only structure failed, and none of its faults leaves the content in doubt.
    pub(crate) representation_only: u64,
    pub(crate) wrong_in_substance: u64,
    /// There was a reply, but its substance could not be judged, or nothing checks the part that
    /// broke the contract.
    pub(crate) not_judged: u64,
}

impl Failures {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let verdicts = &outcome.verdicts;
        if verdicts.success() {
            return;
        }
        let substance = substance(verdicts);
        let is_unscored = [substance, verdicts.structure].contains(&Verdict::Unscored);
        let was_refused = outcome
            .findings
            .iter()
            .any(|finding| finding.cause == Cause::RequestRejected);
        if was_refused {
            self.request_refused += 1;
        } else if outcome.status == Status::Error {
            self.no_reply += 1;
        } else if substance == Verdict::Fail {
            self.wrong_in_substance += 1;
        } else if is_unscored || has_content_in_doubt(outcome) {
            self.not_judged += 1;
        } else {
            self.representation_only += 1;
        }
    }
}

/// Whether some fault of structure may be one of content too, for all that the labels show.
pub(super) fn has_content_in_doubt(outcome: &Outcome) -> bool {
    outcome
        .findings
        .iter()
        .filter(|finding| finding.layer == Some(Layer::Structure) && !finding.tolerated)
        .any(|fault| !is_wrapper_or_spelling(fault) && !is_cleared_by_labels(fault, outcome))
}

/// A missing call of this layer is an answer that came as text, and filler is a way to spell null.
fn is_wrapper_or_spelling(fault: &Finding) -> bool {
    fault.cause.repair() == Repair::Free
        || matches!(fault.cause, Cause::MissingCall | Cause::PlaceholderValue)
}

/// Whether the labels all hold, and the fault lies in a labelled value or only adds to the answer.
fn is_cleared_by_labels(fault: &Finding, outcome: &Outcome) -> bool {
    if outcome.verdicts.semantics != Verdict::Pass {
        return false;
    }
    let is_surplus = matches!(fault.cause, Cause::ExtraField | Cause::RepeatedCall);
    let mut labelled = outcome.fields.keys();
    labelled.any(|field| is_surplus || pointer::matches(field, &fault.path))
}

/// The worst verdict other than that of structure.
pub(super) fn substance(verdicts: &Verdicts) -> Verdict {
    let layers = [
        verdicts.semantics,
        verdicts.decision,
        verdicts.protocol,
        verdicts.recorded,
    ];
    let worst_first = [Verdict::Fail, Verdict::Unscored, Verdict::Pass];
    worst_first
        .into_iter()
        .find(|verdict| layers.contains(verdict))
        .unwrap_or(Verdict::NotApplicable)
}
