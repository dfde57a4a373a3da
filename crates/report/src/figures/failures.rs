//! Sorts failed trials into those that were wrong, only misshapen, or never answered.

use repeval_core::{Cause, Status, Verdict, Verdicts};
use repeval_storage::Outcome;
use serde::Serialize;

/// Every failed trial is one of these.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Failures {
    pub(crate) no_reply: u64,
    /// The provider refused the request, for its schema or its length, so the model wrote nothing.
    pub(crate) request_refused: u64,
    /// Structure failed, and all else passed.
    pub(crate) representation_only: u64,
    pub(crate) wrong_in_substance: u64,
    /// There was a reply, but its substance could not be judged.
    pub(crate) not_judged: u64,
}

impl Failures {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let verdicts = &outcome.verdicts;
        if verdicts.success() {
            return;
        }
        let substance = substance(verdicts);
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
        } else if substance == Verdict::Unscored || verdicts.structure == Verdict::Unscored {
            self.not_judged += 1;
        } else {
            self.representation_only += 1;
        }
    }
}

/// The worst verdict of the layers other than structure.
pub(super) fn substance(verdicts: &Verdicts) -> Verdict {
    let layers = [verdicts.semantics, verdicts.decision, verdicts.protocol];
    let worst_first = [Verdict::Fail, Verdict::Unscored, Verdict::Pass];
    worst_first
        .into_iter()
        .find(|verdict| layers.contains(verdict))
        .unwrap_or(Verdict::NotApplicable)
}
