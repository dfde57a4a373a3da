//! The part of a suite that a run covers, and the one way in which that is worded.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::count;
use crate::{Cell, Experiment};

/// A description names so many values of one flag, and counts the others.
const MOST_NAMED: usize = 5;

/// What the flags ask for. A task or cell must meet every kind of flag and every tag's name, each
/// by any one of its values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// Each is `ID` or `FAMILY/ID`.
    pub tasks: Vec<String>,
    pub families: Vec<String>,
    pub conditions: Vec<String>,
    /// The values that each tag may have.
    pub tags: BTreeMap<String, Vec<String>>,
    pub sample: Option<usize>,
}

/// How a run was narrowed, and what that left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subset {
    pub choice: Choice,
    pub failed_in: Option<FailedIn>,
    /// Dev tasks are not counted.
    pub tasks: Portion,
    pub families: Portion,
    pub cells: Portion,
    /// Of the names of the tasks that are run, unless `--limit` alone chose among them.
    pub tasks_hash: Option<String>,
    /// The cells that send the same as an earlier one of the whole suite. Their ids tell them from
    /// that one, even if it was dropped.
    pub twins: Vec<usize>,
}

/// The run whose failures were taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedIn {
    pub run: String,
    pub created_at: String,
    pub scoring: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Portion {
    pub kept: usize,
    pub of: usize,
}

impl Experiment {
    pub fn is_subset(&self) -> bool {
        self.subset.is_some() || self.task_limit.is_some()
    }

    /// Such as `a subset of the suite, 3 of its 40 tasks (family tickets)`. `None` for a whole run.
    pub fn describe_subset(&self) -> Option<String> {
        if !self.is_subset() {
            return None;
        }
        let mut text = "a subset of the suite".to_owned();
        // A run of the first release has only its limit on record.
        if let Some(subset) = &self.subset {
            text += &format!(", {}", subset.describe_size());
        }
        Some(format!("{text} ({})", self.subset_criteria().join("; ")))
    }

    /// What a reader of the figures must know, as clauses. `subject` is what to call the run.
    pub fn subset_notes(&self, subject: &str) -> Vec<String> {
        let Some(description) = self.describe_subset() else {
            return Vec::new();
        };
        let mut notes = vec![format!("{subject} covers {description}")];
        if let Some(FailedIn { run, .. }) = self.failed_in() {
            notes.push(format!(
                "some tasks that failed in {run} would pass another try by chance alone, so a \
                 rate on them, or a gain over that run, is biased upward"
            ));
        }
        notes
    }

    pub fn failed_in(&self) -> Option<&FailedIn> {
        self.subset.as_ref()?.failed_in.as_ref()
    }

    /// False if a subset has left no cell of this kind.
    pub fn covers(&self, is_of_kind: impl Fn(&Cell) -> bool) -> bool {
        self.subset.is_none() || self.cells.iter().any(is_of_kind)
    }

    /// Those that have tasks in the run.
    pub fn family_count(&self) -> usize {
        match &self.subset {
            Some(subset) => subset.families.kept,
            None => self.families.len(),
        }
    }

    /// In the order in which they apply.
    fn subset_criteria(&self) -> Vec<String> {
        let subset = self.subset.as_ref();
        let mut criteria = subset.map(Subset::filters).unwrap_or_default();
        if let Some(limit) = self.task_limit {
            let tasks = count(limit, "task");
            criteria.push(format!("limited to the first {tasks} of each family"));
        }
        if let Some(size) = subset.and_then(|subset| subset.choice.sample) {
            criteria.push(format!("a sample of {size} with seed {}", self.seed));
        }
        criteria
    }
}

impl Subset {
    fn describe_size(&self) -> String {
        let tasks = self.tasks.describe("task");
        if self.cells.kept == self.cells.of {
            return tasks;
        }
        format!("{tasks} in {}", self.cells.describe("cell"))
    }

    fn filters(&self) -> Vec<String> {
        let choice = &self.choice;
        let mut filters = Vec::new();
        filters.extend(any_of("task ", &choice.tasks));
        filters.extend(any_of("family ", &choice.families));
        filters.extend(any_of("condition ", &choice.conditions));
        for (name, values) in &choice.tags {
            filters.extend(any_of(&format!("tag {name}="), values));
        }
        if let Some(FailedIn { run, .. }) = &self.failed_in {
            filters.push(format!("those that did not succeed in {run}"));
        }
        filters
    }
}

impl Portion {
    fn describe(self, noun: &str) -> String {
        format!("{} of its {}", self.kept, count(self.of, noun))
    }
}

/// `None` without any value.
fn any_of(opening: &str, values: &[String]) -> Option<String> {
    if values.is_empty() {
        return None;
    }
    let (named, others) = values.split_at(values.len().min(MOST_NAMED));
    let mut text = format!("{opening}{}", named.join(" or "));
    if !others.is_empty() {
        text += &format!(" or {}", count(others.len(), "other"));
    }
    Some(text)
}
