use repeval_core::text::count;
use repeval_core::{Split, Usd};
use repeval_report::{Block, Document, Table};
use repeval_runner::worst_case;
use repeval_suite::Suite;

use crate::args::Plan;
use crate::exit::{CommandResult, Exit};
use crate::fixtures::run_fixtures;
use crate::{console, fit};

/// Check a suite and run its fixtures; print the plan and its worst-case cost. Uses no network
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  repeval validate suites/starter --model openai/gpt-4.1-mini --repeats 5"
)]
pub(crate) struct Flags {
    #[command(flatten)]
    plan: Plan,
    /// Run the verifier's commands on the fixtures
    #[arg(long)]
    allow_commands: bool,
}

pub(crate) async fn execute(flags: &Flags) -> CommandResult {
    let suite = flags.plan.load(true)?;
    let mut document = plan(&suite);
    fit::describe_suite(&suite, &mut document);
    let fixtures = run_fixtures(&suite, flags.allow_commands).await?;
    if fixtures.ran > 0 {
        document.paragraph(format!(
            "Fixtures: {} of {} hold.",
            fixtures.ran - fixtures.failures.len(),
            fixtures.ran
        ));
    }
    console::print_verdict(&document.to_text())?;
    fixtures.gaps.iter().for_each(console::warn);
    fixtures.failures.iter().for_each(console::error);
    Ok(if fixtures.failures.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}

fn plan(suite: &Suite) -> Document {
    let experiment = &suite.experiment;
    let mut costs = vec![Some(Usd::ZERO); experiment.cells.len()];
    let mut groups = Vec::<(Option<String>, u64)>::new();
    for index in suite
        .planned_tasks()
        .iter()
        .chain(suite.dev_tasks().iter().filter(|_| experiment.preflight))
    {
        let (task, prompts) = suite.task(*index);
        let trials = if task.split == Split::Dev {
            1
        } else {
            experiment.repeats
        };
        for (cell, cost) in costs.iter_mut().enumerate() {
            let each = worst_case(
                experiment,
                cell,
                &task,
                &prompts[experiment.cells[cell].condition],
            );
            *cost = cost
                .zip(each)
                .map(|(total, each)| total + each.times(trials.into()));
        }
        match groups.iter_mut().find(|(group, _)| *group == task.group) {
            _ if task.split == Split::Dev => {}
            Some((_, tasks)) => *tasks += 1,
            None => groups.push((task.group, 1)),
        }
    }

    let mut document = Document::default();
    let (tasks, repeats) = (
        suite.planned_tasks().len() as u64,
        u64::from(experiment.repeats),
    );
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
    experiment
        .describe_skipped()
        .into_iter()
        .for_each(|line| document.paragraph(line));
    if experiment.cells.is_empty() {
        document.paragraph(
            "The suite names no model. Add one under [models], or pass --model PROVIDER/MODEL.",
        );
        return document;
    }
    let mut table = Table::new(["model", "condition"])
        .texts(["output"])
        .figures(["trials", "worst case"]);
    for (cell, cost) in costs.iter().enumerate() {
        let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
        let cost = cost.map_or("no price".to_owned(), Usd::rounded);
        let output = format!(
            "{}{}",
            experiment.cells[cell].output,
            if condition.output.is_none() {
                " (auto)"
            } else {
                ""
            }
        );
        table.row(
            [&model.name, &condition.name],
            [output.into(), (tasks * repeats).into(), cost.into()],
        );
    }
    document.push(Block::Table(table));
    for out in &experiment.exclusions {
        document.paragraph(format!(
            "Left out: {} × {}: {}",
            out.model, out.condition, out.reason
        ));
    }
    let cells = experiment.cells.len() as u64;
    let by_group = groups.iter().map(|(group, tasks)| {
        format!(
            "{} {}",
            tasks * repeats * cells,
            group.as_deref().unwrap_or("without a group")
        )
    });
    let by_group = if groups.len() > 1 {
        format!(" ({})", by_group.collect::<Vec<_>>().join(", "))
    } else {
        String::new()
    };
    let priced = costs
        .iter()
        .flatten()
        .fold(Usd::ZERO, |total, cost| total + *cost)
        .rounded();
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
