//! Runs a suite's fixtures, for `validate` and before a run.

use std::collections::BTreeSet;

use repeval_runner::{Verifying, check_fixture};
use repeval_scorer::{Case, Contracts, Toolbox};
use repeval_suite::{RenderedTask, Suite};

use super::files_in;
use crate::Error;

#[derive(Default)]
pub struct Fixtures {
    pub ran: usize,
    pub failures: Vec<FixtureFailure>,
    pub gaps: Vec<FixtureGap>,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: the fixture `{id}` does not hold: {}", mismatches.join("; "))]
pub struct FixtureFailure {
    place: String,
    id: String,
    mismatches: Vec<String>,
}

/// Something that no fixture puts to the test.
pub enum FixtureGap {
    Branches {
        family: String,
        branches: Vec<String>,
    },
    Rule(String),
    /// The family's fixtures were not run, since commands are not allowed.
    NeedsCommands {
        family: String,
    },
}

/// What the fixtures have put to the test.
#[derive(Default)]
struct Coverage<'a> {
    branches: BTreeSet<Branch<'a>>,
    rules: BTreeSet<String>,
    skipped_families: BTreeSet<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Branch<'a> {
    family: &'a str,
    name: String,
}

pub(crate) async fn run_fixtures(suite: &Suite, allow_commands: bool) -> Result<Fixtures, Error> {
    let experiment = &suite.experiment;
    let mut runnable = suite.verifier.clone();
    if !allow_commands {
        runnable.commands.clear();
    }
    let verifying = Verifying::new(runnable, &files_in(&suite.files()), allow_commands)?;
    let toolbox = Toolbox::new(&experiment.tools)?;
    let contracts = Contracts::default();

    let mut fixtures = Fixtures::default();
    let mut coverage = Coverage::default();
    for fixture in &suite.fixtures {
        let RenderedTask { task, prompts } = suite.task(fixture.task);
        let Some(family) = experiment.family(&task.family) else {
            continue;
        };
        let needs_commands = suite.verifier.commands_of(&family.name).next().is_some();
        if needs_commands && !allow_commands {
            coverage.skipped_families.insert(&family.name);
            continue;
        }
        let schema = &prompts[fixture.condition].setup.schema;
        let contract = contracts.get(schema)?;
        let case = Case {
            family,
            task: &task,
            contract: &contract,
            form: family.form_under(&experiment.conditions[fixture.condition]),
        };
        let result = check_fixture(fixture, case, experiment, &toolbox, &verifying).await;

        fixtures.ran += 1;
        if !result.mismatches.is_empty() {
            fixtures.failures.push(FixtureFailure {
                place: fixture.place.clone(),
                id: fixture.id.clone(),
                mismatches: result.mismatches,
            });
        }
        if let Some(name) = result.stated_decision {
            let family = &family.name;
            coverage.branches.insert(Branch { family, name });
        }
        coverage.rules.extend(result.rules);
    }
    fixtures.gaps = coverage.gaps(suite);
    Ok(fixtures)
}

impl Coverage<'_> {
    fn gaps(&self, suite: &Suite) -> Vec<FixtureGap> {
        let mut gaps = Vec::new();
        let mut applicable_rules = BTreeSet::new();
        for family in &suite.experiment.families {
            let family = family.name.as_str();
            if self.skipped_families.contains(family) {
                continue;
            }
            let branches = self.uncovered_branches(suite, family);
            if !branches.is_empty() {
                let family = family.to_owned();
                gaps.push(FixtureGap::Branches { family, branches });
            }
            applicable_rules.extend(suite.verifier.rules_of(family).map(|rule| &rule.name));
        }
        for rule in applicable_rules {
            if !self.rules.contains(rule) {
                gaps.push(FixtureGap::Rule(rule.clone()));
            }
        }
        for &family in &self.skipped_families {
            let family = family.to_owned();
            gaps.push(FixtureGap::NeedsCommands { family });
        }
        gaps
    }

    fn uncovered_branches(&self, suite: &Suite, family: &str) -> Vec<String> {
        let mut uncovered = Vec::new();
        for declared in suite.verifier.decisions_of(family) {
            let name = declared.name.clone();
            let branch = Branch { family, name };
            if !self.branches.contains(&branch) {
                uncovered.push(branch.name);
            }
        }
        uncovered
    }
}
