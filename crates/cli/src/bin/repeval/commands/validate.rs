//! `repeval validate`: its flags, and the plan in words.

use repeval::ops::{self, Group, Plan, SuiteFit, ValidateOptions, Validation};
use repeval::suite::FixtureGap;
use repeval_core::text::count;
use repeval_core::{ListPrice, Price, Usd};
use repeval_report::{Block, Document, Table};

use crate::exit::{CommandResult, Exit};
use crate::flags::{SubsetFlags, SuiteFlags};
use crate::wording::fit::{self, Rows};
use crate::{console, live};

/// Find mistakes in a suite, and print its plan and worst-case cost
///
/// It also plays the fixtures, and makes no call.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval validate suites/starter --model openai/gpt-4.1-mini --repeats 5")]
pub(super) struct Flags {
    #[command(flatten)]
    suite: SuiteFlags,
    /// Run the verifier's commands on the fixtures
    #[arg(long)]
    allow_commands: bool,
    #[command(flatten)]
    subset: SubsetFlags,
}

pub(super) async fn execute(flags: Flags) -> CommandResult {
    let options = ValidateOptions {
        suite: flags.suite.narrowed_by(flags.subset),
        allow_commands: flags.allow_commands,
    };
    let validation = ops::validate(options, &live::events()).await?;
    console::print_verdict(&describe(&validation).to_text())?;
    let fixtures = validation.fixtures;
    for gap in &fixtures.gaps {
        console::warn(describe_gap(gap));
    }
    for failure in &fixtures.failures {
        console::error(failure);
    }
    Ok(Exit::of_check(fixtures.failures.is_empty()))
}

fn describe(validation: &Validation) -> Document {
    let mut document = Document::default();
    describe_suite(&validation.plan, &mut document);
    describe_plan(&validation.plan, &mut document);
    describe_least_margins(&validation.plan.groups, &mut document);
    describe_fit(&validation.fit, &mut document);
    let ran = validation.fixtures.ran;
    if ran > 0 {
        let holding = ran - validation.fixtures.failures.len();
        document.paragraph(format!("Fixtures: {holding} of {ran} hold."));
    }
    document
}

fn describe_suite(plan: &Plan, document: &mut Document) {
    let experiment = &plan.experiment;
    let tasks = count(plan.tasks, "task");
    let families = count(experiment.family_count(), "family");
    let mut heading = format!("Suite {}: {tasks} in {families}", experiment.name);
    if plan.dev_tasks > 0 {
        heading += &format!(", and {}", count(plan.dev_tasks, "dev task"));
    }
    document.push(Block::Heading(heading));
    document.paragraph(format!("Hash {}", plan.suite_hash));
    if let Some(skipped) = experiment.describe_skipped() {
        document.paragraph(skipped);
    }
    if let Some(subset) = experiment.describe_subset() {
        document.paragraph(format!("The plan covers {subset}."));
    }
}

fn describe_plan(plan: &Plan, document: &mut Document) {
    let experiment = &plan.experiment;
    if experiment.cells.is_empty() {
        document.paragraph(
            "The suite names no model. Add one under [models], or pass --model PROVIDER/MODEL.",
        );
        return;
    }
    document.push(Block::Table(cell_table(plan)));
    for exclusion in &experiment.exclusions {
        document.paragraph(format!(
            "Left out: {} × {}: {}",
            exclusion.model, exclusion.condition, exclusion.reason
        ));
    }
    document.push(Block::Heading(format!(
        "Plan: {} × {} × {} = {}{}",
        count(experiment.cells.len(), "cell"),
        count(plan.tasks, "task"),
        count(experiment.repeats, "repeat"),
        count(plan.trials, "trial"),
        trials_by_group(plan)
    )));
    if experiment.has_only_applications() && plan.worst_costs.contains(&None) {
        document.paragraph("A target's cost is known only from what it reports.");
        return;
    }
    let cost = total_cost(&plan.worst_costs);
    document.paragraph(format!("Worst-case cost: {cost}"));
    for model in &experiment.models {
        if let Some(listed) = &model.list_price {
            document.paragraph(describe_list_price(&model.name, listed));
        }
    }
}

fn describe_list_price(name: &str, listed: &ListPrice) -> String {
    let mut text = format!("{name} is counted at {}.", listed.origin());
    for tier in &listed.tiers {
        let calls = match tier.from_input_tokens {
            0 => "A million tokens cost".to_owned(),
            tokens => format!("In a call of {tokens} input tokens or more, they cost"),
        };
        let Price { input, output, .. } = tier.price;
        text += &format!(" {calls} ${input} as input and ${output} as output.");
    }
    text
}

fn describe_least_margins(groups: &[Group], document: &mut Document) {
    let of_group = |group: &Group| match &group.name {
        Some(name) => format!("{} for {name}", least_margin(group)),
        None => format!("{} without a group", least_margin(group)),
    };
    let margins = match groups {
        [] => return,
        [only] if only.least_margin() >= 1.0 => {
            return document.paragraph("The tasks are too few for `compare --no-worse` to pass.");
        }
        [only] => least_margin(only),
        [others @ .., last] => {
            let others: Vec<_> = others.iter().map(of_group).collect();
            format!("{} and {}", others.join(", "), of_group(last))
        }
    };
    document.paragraph(format!(
        "If you gate on regressions, the smallest margin that `compare --no-worse` could pass is \
         {margins}, even if no verdict changes."
    ));
}

/// Rounded up, so that the flag takes it as it stands.
fn least_margin(group: &Group) -> String {
    let margin = (group.least_margin() * 1000.0).ceil() / 1000.0;
    if margin >= 1.0 {
        return "none".to_owned();
    }
    margin.to_string()
}

fn cell_table(plan: &Plan) -> Table {
    let experiment = &plan.experiment;
    let trials = plan.tasks * u64::from(experiment.repeats);
    let mut table = Table::new(["model", "condition"])
        .texts(["output"])
        .figures(["trials", "worst case"]);
    for (cell, cost) in plan.worst_costs.iter().enumerate() {
        let model = experiment.model_of(cell);
        let condition = experiment.condition_of(cell);
        let mut output = experiment.cells[cell].output.to_string();
        if condition.output.is_none() {
            output += " (auto)";
        }
        let cost = match cost {
            Some(cost) => cost.rounded(),
            None if model.provider.is_application() => "unknown".to_owned(),
            None => "no price".to_owned(),
        };
        let cells = [output.into(), trials.into(), cost.into()];
        table.row([&model.name, &condition.name], cells);
    }
    table
}

/// In brackets, where there are several groups.
fn trials_by_group(plan: &Plan) -> String {
    if plan.groups.len() <= 1 {
        return String::new();
    }
    let experiment = &plan.experiment;
    let trials_per_task = experiment.cells.len() as u64 * u64::from(experiment.repeats);
    let mut parts = Vec::new();
    for group in &plan.groups {
        let name = group.name.as_deref().unwrap_or("without a group");
        parts.push(format!("{} {name}", group.tasks * trials_per_task));
    }
    format!(" ({})", parts.join(", "))
}

fn total_cost(costs: &[Option<Usd>]) -> String {
    let known = costs.iter().flatten().copied();
    let Some(total) = known.reduce(|total, cost| total + cost) else {
        return "unknown without a `price`".to_owned();
    };
    let total = total.rounded();
    if costs.contains(&None) {
        return format!("{total} for the models that have a price, before retries");
    }
    format!("{total}, before retries")
}

fn describe_fit(suite_fit: &SuiteFit, document: &mut Document) {
    for schema in &suite_fit.in_detail {
        let title = format!("The schema of {}", schema.families.join(", "));
        fit::describe(&title, &schema.fit, Rows::NotEnforced, document);
    }
    if suite_fit.only_counted > 0 {
        document.paragraph(format!(
            "Not wholly enforced: {}, of which {} would be refused. `repeval schema fit` says \
             why, for any one.",
            count(suite_fit.only_counted, "schema"),
            suite_fit.counted_as_refused
        ));
    }
    if suite_fit.wholly_enforced > 0 {
        document.paragraph(format!(
            "Wholly enforced, by the platform rules of {}: {}.",
            repeval_schema::rules_date(),
            count(suite_fit.wholly_enforced, "schema")
        ));
    }
}

fn describe_gap(gap: &FixtureGap) -> String {
    match gap {
        FixtureGap::Branches { family, branches } => format!(
            "no fixture of `{family}` covers the branch `{}`",
            branches.join("`, `")
        ),
        FixtureGap::Rule(rule) => format!("no fixture covers the rule `{rule}`"),
        FixtureGap::NeedsCommands { family } => format!(
            "the fixtures of `{family}` need the verifier's commands, and were not run; pass \
             --allow-commands"
        ),
    }
}
