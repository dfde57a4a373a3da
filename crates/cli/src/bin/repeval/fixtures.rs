//! Runs a suite's fixtures, for `validate` and before a run.
use std::collections::BTreeSet;

use repeval_core::Verifier;
use repeval_runner::{Verifying, check_fixture};
use repeval_scorer::{Case, Contracts, Toolbox};
use repeval_suite::Suite;

use crate::exit::Failure;
use crate::scorings::files_in;

#[derive(Default)]
pub(crate) struct Fixtures {
    pub(crate) ran: usize,
    pub(crate) failures: Vec<String>,
    /// What no fixture puts to the test.
    pub(crate) gaps: Vec<String>,
}

pub(crate) async fn run_fixtures(suite: &Suite, allow_commands: bool) -> Result<Fixtures, Failure> {
    let (experiment, verifier, mut fixtures) =
        (&suite.experiment, &suite.verifier, Fixtures::default());
    let runnable = Verifier {
        commands: if allow_commands {
            verifier.commands.clone()
        } else {
            Vec::new()
        },
        ..verifier.clone()
    };
    let verifying = Verifying::new(runnable, &files_in(&suite.files()), allow_commands)?;
    let (toolbox, contracts) = (Toolbox::new(&experiment.tools)?, Contracts::default());
    let (mut branches, mut rules, mut skipped) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for fixture in &suite.fixtures {
        let (task, prompts) = suite.task(fixture.task);
        let Some(family) = experiment.family(&task.family) else {
            continue;
        };
        if !allow_commands && verifier.commands_of(&family.name).next().is_some() {
            skipped.insert(family.name.as_str());
            continue;
        }
        let contract = contracts.get(&prompts[fixture.condition].setup.schema)?;
        let result = check_fixture(
            fixture,
            Case {
                family,
                task: &task,
                contract: &contract,
            },
            experiment,
            &toolbox,
            &verifying,
        )
        .await;
        fixtures.ran += 1;
        if !result.mismatches.is_empty() {
            fixtures.failures.push(format!(
                "{}: the fixture `{}` does not hold: {}",
                fixture.place,
                fixture.id,
                result.mismatches.join("; ")
            ));
        }
        branches.extend(
            result
                .stated_decision
                .map(|branch| (family.name.as_str(), branch)),
        );
        rules.extend(result.rules);
    }

    let families = || {
        experiment
            .families
            .iter()
            .map(|family| family.name.as_str())
            .filter(|family| !skipped.contains(family))
    };
    for family in families() {
        let declared = verifier
            .decisions_of(family)
            .iter()
            .map(|branch| branch.name.clone());
        let uncovered: Vec<_> = declared
            .filter(|branch| !branches.contains(&(family, branch.clone())))
            .collect();
        if !uncovered.is_empty() {
            fixtures.gaps.push(format!(
                "no fixture of `{family}` covers the branch `{}`",
                uncovered.join("`, `")
            ));
        }
    }
    let applicable: BTreeSet<_> = families()
        .flat_map(|family| verifier.rules_of(family))
        .map(|rule| &rule.name)
        .collect();
    fixtures.gaps.extend(
        applicable
            .into_iter()
            .filter(|name| !rules.contains(*name))
            .map(|name| format!("no fixture covers the rule `{name}`")),
    );
    fixtures.gaps.extend(skipped.iter().map(|family| {
        format!("the fixtures of `{family}` need the verifier's commands, and were not run; pass --allow-commands")
    }));
    Ok(fixtures)
}
