//! Words how a schema fits a platform.

use std::collections::BTreeSet;

use repeval_core::text::count;
use repeval_core::{Platform, Word};
use repeval_report::{Block, Document, Table};
use repeval_schema::{Item, Support, rules_date};
use repeval_suite::Suite;
use serde_json::{Value, json};

use crate::console;

/// A suite may have a schema for each of thousands of tasks.
const MOST_FITS_SHOWN: usize = 20;

/// With `all`, also what is enforced.
pub(crate) fn describe(
    title: &str,
    items: &[Item],
    platform: Platform,
    all: bool,
    document: &mut Document,
) {
    let tally = Support::all().map(|support| {
        format!(
            "{} {support}",
            items.iter().filter(|item| item.support == support).count()
        )
    });
    let heading = format!(
        "{title} on {platform}, by the rules of {}: {}",
        rules_date(),
        tally.collect::<Vec<_>>().join(", ")
    );
    let mut table = Table::new(["support"]).texts(["where", "feature", "what to do"]);
    let shown: Vec<_> = items
        .iter()
        .filter(|item| all || item.support != Support::Enforced)
        .collect();
    for item in &shown {
        table.row(
            [item.support],
            [
                if item.path.is_empty() {
                    "(root)"
                } else {
                    &item.path
                },
                &item.feature,
                item.action(),
            ]
            .map(Into::into),
        );
    }
    if shown.is_empty() {
        document.push(Block::Paragraph(heading));
    } else {
        document.section(heading, table);
    }
}

pub(crate) fn to_json(items: &[Item], platform: Platform) -> Value {
    json!({ "platform": platform, "rules_date": rules_date(), "items": items })
}

pub(crate) fn is_refused(items: &[Item]) -> bool {
    items.iter().any(|item| item.support == Support::Refused)
}

/// How each schema that is sent fits its platform, where the platform has known rules.
pub(crate) fn describe_suite(suite: &Suite, document: &mut Document) {
    let (experiment, mut seen, mut clean) = (&suite.experiment, BTreeSet::new(), 0);
    let (mut unshown, mut refused) = (0, 0);
    for cell in
        (0..experiment.cells.len()).filter(|cell| experiment.cells[*cell].output.sends_schema())
    {
        let Some(platform) = experiment.model_of(cell).platform else {
            continue;
        };
        let is_adapted = experiment.adapts_to(cell).is_some();
        let schemas = suite.schemas_of(cell);
        let are_too_many = schemas.len() > MOST_FITS_SHOWN;
        for (schema, families) in schemas
            .into_iter()
            .filter(|(schema, _)| seen.insert((platform, schema.hash.clone(), is_adapted)))
        {
            let (items, title) = (
                repeval_schema::fit(&schema.value, platform),
                format!("The schema of {}", families.join(", ")),
            );
            if items.iter().all(|item| item.support == Support::Enforced) {
                clean += 1;
                continue;
            }
            if are_too_many {
                unshown += 1;
                refused += usize::from(items.iter().any(|item| {
                    item.support == Support::Refused && !(is_adapted && item.can_be_adapted())
                }));
                continue;
            }
            describe(&title, &items, platform, false, document);
            let remaining: Vec<_> = items
                .into_iter()
                .filter(|item| !is_adapted || !item.can_be_adapted())
                .collect();
            if is_refused(&remaining) {
                let remedy = if remaining.iter().all(Item::can_be_adapted) {
                    "set adapt_schema = true"
                } else {
                    "rewrite it"
                };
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
