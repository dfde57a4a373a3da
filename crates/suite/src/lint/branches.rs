//! Finds decisions whose null and empty fields a schema does not force.

use std::collections::BTreeSet;

use repeval_core::{Cause, Family, Labels, Reply, ReplyForm, Task, Transcript};
use repeval_scorer::{Case, Contract, Scorer};

use super::idle::has_blanks;
use crate::problems::{Log, Place};

/// Holds one family's schemas against the verifier's decisions.
pub(crate) struct BranchLint<'a> {
    pub(crate) scorer: &'a Scorer,
    pub(crate) family: &'a Family,
    /// One of its tasks, which stands for all.
    pub(crate) example: &'a Task,
    pub(crate) place: &'a Place,
    pub(crate) log: &'a Log,
}

impl BranchLint<'_> {
    pub(crate) fn warn_of_unforced_branches(&self, contract: &Contract) {
        let branches = self.scorer.verifier().decisions_of(&self.family.name);
        if !branches.iter().any(has_blanks) {
            return;
        }
        let unforced = self.unforced_branches(contract);
        if unforced.is_empty() {
            return;
        }
        let names = Vec::from_iter(unforced).join("`, `");
        let message = format!(
            "this family's schema does not force the null and empty fields of the branch \
             `{names}`, so a model held to it may still fill them; to rule that out, write each \
             branch as a member of `anyOf` (below the root, for OpenAI)"
        );
        self.log.warn(self.place, message);
    }

    /// Tries valid outputs on the verifier. One that breaks its own branch shows that the schema
    /// does not force that branch.
    fn unforced_branches(&self, contract: &Contract) -> BTreeSet<String> {
        // Branches are judged only for a task that names a decision, whichever it is.
        let task = Task {
            labels: Labels {
                expect: None,
                decision: Some(String::new()),
                draft: None,
            },
            ..self.example.clone()
        };
        let case = Case {
            family: self.family,
            task: &task,
            contract,
            form: ReplyForm::default(),
        };
        let mut unforced = BTreeSet::new();
        for row in repeval_schema::matrix(contract) {
            if !contract.is_valid(&row.output) {
                continue;
            }
            let transcript = Transcript::of(Reply {
                text: row.output.to_string(),
                ..Reply::default()
            });
            let score = self.scorer.judge(case, &transcript).finish();
            let mut causes = score.findings.iter().map(|finding| finding.cause);
            let breaks_its_branch =
                causes.any(|cause| matches!(cause, Cause::MixedResponse | Cause::PlaceholderValue));
            if breaks_its_branch && let Some(branch) = score.stated_decision {
                unforced.insert(branch);
            }
        }
        unforced
    }
}
