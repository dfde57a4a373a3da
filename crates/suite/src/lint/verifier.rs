//! Finds checks of the verifier that would do nothing, or less than they seem to.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use repeval_core::{
    Cause, Family, Ground, Labels, Layer, Reply, Task, Transcript, Verifier, pointer,
};
use repeval_scorer::{Case, Contract, Scorer, Shape};
use serde_json::Value;

use crate::problems::{Log, Place};

/// A schema, and the family whose outputs it judges.
pub struct FamilySchema<'a> {
    pub family: &'a str,
    pub schema: &'a Value,
}

/// A pointer that no schema has would switch a check off unnoticed.
pub(crate) fn warn_of_idle_pointers(
    verifier: &Verifier,
    schemas: &[FamilySchema<'_>],
    place: &Place,
    log: &Log,
) {
    let patterns: IndexSet<_> = schemas
        .iter()
        .flat_map(|each| patterns_of(verifier, each.family))
        .collect();
    for pattern in patterns {
        let is_used = schemas.iter().any(|each| {
            patterns_of(verifier, each.family).contains(&pattern) && has_field(each.schema, pattern)
        });
        if !is_used {
            let message = format!(
                "no schema has the field {pattern}, so the verifier's check of it does nothing"
            );
            log.warn(place, message);
        }
    }
}

/// Every pointer into the outputs of `family` that the verifier has.
fn patterns_of<'a>(verifier: &'a Verifier, family: &str) -> Vec<&'a String> {
    let mut patterns = Vec::new();
    for check in verifier.fields_of(family) {
        patterns.push(&check.pattern);
    }
    for branch in verifier.decisions_of(family) {
        patterns.extend(&branch.null);
        patterns.extend(&branch.empty);
    }
    if let Some(confidence) = &verifier.confidence {
        patterns.push(confidence);
    }
    if let Some(judge) = verifier.judge_of(family) {
        patterns.extend(judge.fields());
    }
    patterns
}

fn has_field(schema: &Value, pattern: &str) -> bool {
    let mut shape = Shape::of(schema);
    for key in pointer::keys(pattern) {
        if key != "*" && shape.lacks(&key) {
            return false;
        }
        shape = shape.step(&key);
    }
    true
}

/// Holds one family against the verifier.
pub(crate) struct FamilyLint<'a> {
    pub(crate) scorer: &'a Scorer,
    pub(crate) family: &'a Family,
    /// One of its tasks, which stands for all.
    pub(crate) example: &'a Task,
    pub(crate) place: &'a Place,
    pub(crate) log: &'a Log,
}

impl FamilyLint<'_> {
    /// For a family in which no task names its decision.
    pub(crate) fn warn_of_unjudged_decisions(&self) {
        let name = &self.family.name;
        if !self.scorer.verifier().decisions_of(name).is_empty() {
            let message =
                format!("no task of `{name}` names its `decision`, so that layer is not judged");
            self.log.warn(self.place, message);
        }
    }

    pub(crate) fn warn_of_idle_protocol_rules(&self) {
        let layers = self.scorer.layers(self.family, self.example);
        if layers.contains(&Layer::Protocol) {
            return;
        }
        let name = &self.family.name;
        for rule in self.scorer.verifier().rules_of(name) {
            if rule.layer == Layer::Protocol {
                let message = format!(
                    "`{name}` has no tools, so the protocol rule `{}` is not applied",
                    rule.name
                );
                self.log.warn(self.place, message);
            }
        }
    }

    pub(crate) fn warn_of_missing_grounds(&self) {
        let checks = self.scorer.verifier().fields_of(&self.family.name);
        for ground in checks.iter().flat_map(|check| &check.grounded) {
            if let Ground::Input(path) = ground
                && self.example.input.pointer(path).is_none()
            {
                let message = format!(
                    "the verifier grounds a field in input{}, which `{}` lacks",
                    path.replace('/', "."),
                    self.example.id
                );
                self.log.warn(self.place, message);
            }
        }
    }

    pub(crate) fn warn_of_unforced_branches(&self, contract: &Contract) {
        let branches = self.scorer.verifier().decisions_of(&self.family.name);
        let has_fields_to_force = branches
            .iter()
            .any(|branch| !branch.null.is_empty() || !branch.empty.is_empty());
        if !has_fields_to_force {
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
            },
            ..self.example.clone()
        };
        let case = Case {
            family: self.family,
            task: &task,
            contract,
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
