//! Sorts trials by what the verifier and the judge said of them, whatever reviewers said later.
//!
//! A random sample is spread over these strata, and its reviews stand for the rest of each.

use std::collections::HashMap;

use indexmap::IndexSet;
use repeval_core::{Cause, Finding, Layer, Status, Verdict};
use repeval_storage::{Outcome, RunFile, Scoring};

use crate::Error;
use crate::wording::standing::judge_counts;

/// The trials of one verdict in one row of the default report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stratum {
    cell: usize,
    group: Option<usize>,
    pub(crate) has_passed: bool,
}

pub(crate) struct Strata<'a> {
    scoring: &'a Scoring,
    /// A number for the group of each task that has one, by the task's index.
    groups: HashMap<usize, usize>,
}

impl<'a> Strata<'a> {
    pub(crate) fn load(run: &RunFile, scoring: &'a Scoring) -> Result<Self, Error> {
        let mut names = IndexSet::new();
        let mut groups = HashMap::new();
        run.each_task_facets(scoring.id, |task| {
            if let Some(name) = task.group {
                let (number, _) = names.insert_full(name);
                groups.insert(task.index, number);
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { scoring, groups })
    }

    /// `None` for a trial that no review could make a success.
    pub(crate) fn of(&self, outcome: &Outcome) -> Option<Stratum> {
        let holds = |verdict| matches!(verdict, Verdict::Pass | Verdict::NotApplicable);
        let is_well_formed = holds(outcome.verdicts.structure) && holds(outcome.verdicts.protocol);
        if outcome.status != Status::Replied || !is_well_formed {
            return None;
        }
        Some(Stratum {
            cell: outcome.cell,
            group: self.groups.get(&outcome.task).copied(),
            has_passed: self.passes_unreviewed(outcome),
        })
    }

    /// A review replaces the verdicts but leaves the findings, so this goes by those.
    fn passes_unreviewed(&self, outcome: &Outcome) -> bool {
        if judge_counts(self.scoring) && outcome.judged == Verdict::Unscored {
            return false;
        }
        !outcome.findings.iter().any(|finding| self.fails(finding))
    }

    fn fails(&self, finding: &Finding) -> bool {
        if self.scoring.verifier.tolerate.contains(&finding.cause) {
            return false;
        }
        match finding.cause {
            Cause::Review => false,
            Cause::Judge => judge_counts(self.scoring),
            Cause::VerifierError | Cause::RecordedVerdict => true,
            _ => matches!(finding.layer, Some(Layer::Semantics | Layer::Decision)),
        }
    }
}
