use std::collections::BTreeSet;

use repeval_core::text::count;
use repeval_core::{Split, Usd, Verifier};
use repeval_report::{Block, Document, Table};
use repeval_runner::{Verifying, check_fixture, worst_case};
use repeval_schema::{Item, Support};
use repeval_scorer::{Case, Contracts, Toolbox};
use repeval_suite::Suite;

use crate::args::Plan;
use crate::exit::{Exit, Failure, Outcome};
use crate::{console, fit};

/// A suite may have a schema for each of thousands of tasks.
const MOST_FITS_SHOWN: usize = 20;

/// Check a suite and run its fixtures; print the plan and its worst-case cost. Uses no network
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval validate suites/starter --model openai/gpt-4.1-mini --repeats 5")]
pub(crate) struct Flags {
    #[command(flatten)]
    plan: Plan,
    /// Run the verifier's commands on the fixtures
    #[arg(long)]
    allow_commands: bool,
}

pub(crate) async fn execute(flags: &Flags) -> Outcome {
    let suite = flags.plan.load(true)?;
    let mut document = plan(&suite);
    fits(&suite, &mut document);
    let fixtures = run_fixtures(&suite, flags.allow_commands).await?;
    if fixtures.ran > 0 {
        document.paragraph(format!("Fixtures: {} of {} hold.", fixtures.ran - fixtures.failures.len(), fixtures.ran));
    }
    console::print_verdict(&document.to_text())?;
    fixtures.gaps.iter().for_each(console::warn);
    fixtures.failures.iter().for_each(console::error);
    Ok(if fixtures.failures.is_empty() { Exit::Done } else { Exit::Failed })
}

/// How each schema that is sent fits its platform, where the platform has known rules.
fn fits(suite: &Suite, document: &mut Document) {
    let (experiment, mut seen, mut clean) = (&suite.experiment, BTreeSet::new(), 0);
    let (mut unshown, mut refused) = (0, 0);
    for cell in (0..experiment.cells.len()).filter(|cell| experiment.cells[*cell].output.sends_schema()) {
        let Some(platform) = experiment.model_of(cell).platform else { continue };
        let is_adapted = experiment.adapts_to(cell).is_some();
        let schemas = suite.schemas_of(cell);
        let are_too_many = schemas.len() > MOST_FITS_SHOWN;
        for (schema, families) in
            schemas.into_iter().filter(|(schema, _)| seen.insert((platform, schema.hash.clone(), is_adapted)))
        {
            let (items, title) =
                (repeval_schema::fit(&schema.value, platform), format!("The schema of {}", families.join(", ")));
            if items.iter().all(|item| item.support == Support::Enforced) {
                clean += 1;
                continue;
            }
            if are_too_many {
                unshown += 1;
                refused += usize::from(
                    items.iter().any(|item| item.support == Support::Refused && !(is_adapted && item.can_be_adapted())),
                );
                continue;
            }
            fit::describe(&title, &items, platform, false, document);
            let remaining: Vec<_> = items.into_iter().filter(|item| !is_adapted || !item.can_be_adapted()).collect();
            if fit::is_refused(&remaining) {
                let remedy =
                    if remaining.iter().all(Item::can_be_adapted) { "set adapt_schema = true" } else { "rewrite it" };
                console::warn(format!(
                    "{platform} will refuse the schema of {} under `{}`; {remedy}",
                    families.join(", "),
                    experiment.condition_of(cell).name
                ));
            }
        }
    }
    if unshown > 0 {
        document.paragraph(format!(
            "Not wholly enforced: {}, of which {refused} would be refused. `repeval schema fit` says why, for any one.",
            count(unshown, "schema")
        ));
    }
    if clean > 0 {
        document.paragraph(format!(
            "Wholly enforced, by the platform rules of {}: {}.",
            repeval_schema::rules_date(),
            count(clean, "schema")
        ));
    }
}

fn plan(suite: &Suite) -> Document {
    let experiment = &suite.experiment;
    let mut costs = vec![Some(Usd::ZERO); experiment.cells.len()];
    let mut groups = Vec::<(Option<String>, u64)>::new();
    for index in suite.planned_tasks().iter().chain(suite.dev_tasks().iter().filter(|_| experiment.preflight)) {
        let (task, prompts) = suite.task(*index);
        let trials = if task.split == Split::Dev { 1 } else { experiment.repeats };
        for (cell, cost) in costs.iter_mut().enumerate() {
            let each = worst_case(experiment, cell, &task, &prompts[experiment.cells[cell].condition]);
            *cost = cost.zip(each).map(|(total, each)| total + each.times(trials.into()));
        }
        match groups.iter_mut().find(|(group, _)| *group == task.group) {
            _ if task.split == Split::Dev => {}
            Some((_, tasks)) => *tasks += 1,
            None => groups.push((task.group, 1)),
        }
    }

    let mut document = Document::default();
    let (tasks, repeats) = (suite.planned_tasks().len() as u64, u64::from(experiment.repeats));
    let dev = if suite.dev_tasks().is_empty() {
        String::new()
    } else {
        format!(", and {}", count(suite.dev_tasks().len(), "dev task"))
    };
    document.push(Block::Heading(format!(
        "Suite {}: {} in {}{dev}",
        experiment.name,
        count(tasks, "task"),
        count(experiment.families.len(), "family")
    )));
    document.paragraph(format!("Hash {}", suite.hash()));
    experiment.describe_skipped().into_iter().for_each(|line| document.paragraph(line));
    if experiment.cells.is_empty() {
        document.paragraph("The suite names no model. Add one under [models], or pass --model PROVIDER/MODEL.");
        return document;
    }
    let mut table = Table::new(["model", "condition"]).texts(["output"]).figures(["trials", "worst case"]);
    for (cell, cost) in costs.iter().enumerate() {
        let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
        let cost = cost.map_or("no price".to_owned(), Usd::rounded);
        let output =
            format!("{}{}", experiment.cells[cell].output, if condition.output.is_none() { " (auto)" } else { "" });
        table.row([&model.name, &condition.name], [output.into(), (tasks * repeats).into(), cost.into()]);
    }
    document.push(Block::Table(table));
    for out in &experiment.exclusions {
        document.paragraph(format!("Left out: {} × {}: {}", out.model, out.condition, out.reason));
    }
    let cells = experiment.cells.len() as u64;
    let by_group = groups
        .iter()
        .map(|(group, tasks)| format!("{} {}", tasks * repeats * cells, group.as_deref().unwrap_or("without a group")));
    let by_group =
        if groups.len() > 1 { format!(" ({})", by_group.collect::<Vec<_>>().join(", ")) } else { String::new() };
    let priced = costs.iter().flatten().fold(Usd::ZERO, |total, cost| total + *cost).rounded();
    let cost = match (costs.iter().any(Option::is_some), costs.contains(&None)) {
        (false, _) => "unknown without a `price`".to_owned(),
        (true, true) => format!("{priced} for the models that have a price, before retries"),
        (true, false) => format!("{priced}, before retries"),
    };
    let trials = count(suite.trial_count(), "trial");
    document.push(Block::Heading(format!(
        "Plan: {} × {} × {} = {trials}{by_group}",
        count(cells, "cell"),
        count(tasks, "task"),
        count(repeats, "repeat")
    )));
    document.paragraph(format!("Worst-case cost: {cost}"));
    document
}

#[derive(Default)]
pub(super) struct Fixtures {
    ran: usize,
    pub(super) failures: Vec<String>,
    /// What no fixture puts to the test.
    gaps: Vec<String>,
}

pub(super) async fn run_fixtures(suite: &Suite, allow_commands: bool) -> Result<Fixtures, Failure> {
    let (experiment, verifier, mut fixtures) = (&suite.experiment, &suite.verifier, Fixtures::default());
    let runnable =
        Verifier { commands: if allow_commands { verifier.commands.clone() } else { Vec::new() }, ..verifier.clone() };
    let verifying = Verifying::new(runnable, &super::files_in(&suite.files()), allow_commands)?;
    let (toolbox, contracts) = (Toolbox::new(&experiment.tools)?, Contracts::default());
    let (mut branches, mut rules, mut skipped) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for fixture in &suite.fixtures {
        let (task, prompts) = suite.task(fixture.task);
        let Some(family) = experiment.family(&task.family) else { continue };
        if !allow_commands && verifier.commands_of(&family.name).next().is_some() {
            skipped.insert(family.name.as_str());
            continue;
        }
        let contract = contracts.get(&prompts[fixture.condition].setup.schema)?;
        let result =
            check_fixture(fixture, Case { family, task: &task, contract: &contract }, experiment, &toolbox, &verifying)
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
        branches.extend(result.stated_decision.map(|branch| (family.name.as_str(), branch)));
        rules.extend(result.rules);
    }

    let families =
        || experiment.families.iter().map(|family| family.name.as_str()).filter(|family| !skipped.contains(family));
    for family in families() {
        let declared = verifier.decisions_of(family).iter().map(|branch| branch.name.clone());
        let uncovered: Vec<_> = declared.filter(|branch| !branches.contains(&(family, branch.clone()))).collect();
        if !uncovered.is_empty() {
            fixtures.gaps.push(format!("no fixture of `{family}` covers the branch `{}`", uncovered.join("`, `")));
        }
    }
    let applicable: BTreeSet<_> =
        families().flat_map(|family| verifier.rules_of(family)).map(|rule| &rule.name).collect();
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
